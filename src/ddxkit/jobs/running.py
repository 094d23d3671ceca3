"""Runs a job and writes its output in the order of its rows."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TextIO

from ddxkit.errors import InputError, needs_extra
from ddxkit.files.folders import is_table_name, table_files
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
        raise InputError(f"--ray needs --input to name a file or a folder, and {job.source} is neither")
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
    inputs = [*(table_files(job.source) if job.source.is_dir() else [job.source]), *job.other_inputs()]
    if output and is_table_name(output) and job.source.resolve() in output.resolve().parents:
        raise InputError(f"{output} would become part of the input: write it outside {job.source}")
    if output and is_replaceable(output) and _is_stored(job.source):
        refuse_overwriting(output, inputs)
        with open_resumable(output, lambda: identify(repr(job), [*inputs, _PACKAGE]), say) as file:
            yield file
    else:
        with open_output(output, inputs=inputs) as stream:
            yield _Stream(stream)


def _is_stored(source: Path) -> bool:
    """Unlike a pipe, it can be read again."""
    return source.is_file() or source.is_dir()
