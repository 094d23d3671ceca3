"""Runs a job and writes its output in the order of its rows."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TextIO

from ddxkit.errors import InputError, needs_extra
from ddxkit.files.folders import data_files, is_table_name
from ddxkit.files.output import is_replaceable, open_output, refuse_overwriting
from ddxkit.files.resuming import Checkpoint, ResumableFile, identify, open_resumable
from ddxkit.jobs.job import Job, Part

_PACKAGE = Path(__file__).parents[1]


def run(
    job: Job[Any], output: Path | None, *, ray: str | None, say: Callable[[str], None], advance: Callable[[int], None]
) -> int:
    """Give the number of bad rows. `say` is told of each, and `advance` of the rows done.

    `ray` is a cluster's address, or `local`. A run from a file or folder to a file resumes where it was stopped.
    """
    if ray and not _is_stored(job.source):
        raise InputError(f"--ray needs --input to name a file or a folder that exists, not {job.source}")
    with _destination(job, output, say) as file:
        rows, bad_rows, tail = file.resumed.rows, file.resumed.bad_rows, file.resumed.tail
        advance(rows)
        with closing(_parts(job, rows, ray)) as parts:
            for part in parts:
                for problem in part.problems:
                    say(problem)
                file.write((part.separator if rows else part.head) + part.text)
                rows, bad_rows, tail = rows + part.rows, bad_rows + len(part.problems), part.tail
                file.mark(rows, bad_rows, tail)
                advance(part.rows)
        file.write(tail)
    return bad_rows


def _parts(job: Job[Any], skip: int, ray: str | None) -> Generator[Part, None, None]:
    if ray is None:
        yield from map(job.worker(), job.batches(skip))
        return
    from ddxkit.jobs.ray_instance import connected

    with needs_extra("ray"), connected(ray):
        from ddxkit.jobs.ray_data import parts_on_ray

        yield from parts_on_ray(job, skip)


class _Stream:
    """An output that cannot be resumed."""

    resumed = Checkpoint()

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        self._stream.write(text)

    def mark(self, rows: int, bad_rows: int, tail: str) -> None:
        self._stream.flush()


@contextmanager
def _destination(job: Job[Any], output: Path | None, say: Callable[[str], None]) -> Iterator[ResumableFile | _Stream]:
    tables = _tables(job.source, output, say) if job.source.is_dir() else [job.source]
    inputs = [*tables, *job.other_inputs()]
    # An LLM's cache resumes better: it asks again for the rows that failed.
    if output and is_replaceable(output) and _is_stored(job.source) and not job.asks_llm:
        refuse_overwriting(output, inputs)
        names = [path.relative_to(job.source) for path in tables]
        with open_resumable(output, identify(repr((job, names)), [*inputs, _PACKAGE]), say) as file:
            yield file
    else:
        with open_output(output, inputs=inputs) as stream:
            yield _Stream(stream)


def _tables(folder: Path, output: Path | None, say: Callable[[str], None]) -> list[Path]:
    if output and is_table_name(output) and folder.resolve() in output.resolve().parents:
        raise InputError(f"{output} would become part of the input: write it outside {folder}")
    files = data_files(folder)
    if others := [path for path in files if not is_table_name(path)]:
        say(
            f"files without a table's ending are not read: {others[0]}"
            + f" and {len(others) - 1:,} more" * (len(others) > 1)
        )
    return [path for path in files if is_table_name(path)]


def _is_stored(source: Path) -> bool:
    """Unlike a pipe, it can be read again."""
    return source.is_file() or source.is_dir()
