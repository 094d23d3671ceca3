"""An output file that a killed run can go on writing."""

import gzip
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from ddxkit.errors import InputError

_SECONDS_BETWEEN_CHECKPOINTS = 1


class Checkpoint(BaseModel):
    """The first `size` bytes of the partial file hold the answers to `rows` rows of the run called `identity`.

    `tail` would close the file.
    """

    identity: str = ""
    size: int = 0
    rows: int = 0
    bad_rows: int = 0
    tail: str = ""


def identify(settings: str, paths: Iterable[Path]) -> str:
    """A hash of the settings, and of what the files and the folders hold."""
    digest = hashlib.sha256(settings.encode(errors="backslashreplace"))
    for path in (each for top in paths for each in (top, *sorted(top.rglob("[!.]*")))):
        if path.is_file() and path.parent.name != "__pycache__":
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class ResumableFile:
    """`resumed` is what an earlier run left in the file, if that run had the same identity."""

    def __init__(self, file: BinaryIO, record: Path, identity: str, compress: bool) -> None:
        self._file, self._record, self._identity, self._compress = file, record, identity, compress
        self._saved_at, self._has_begun = time.monotonic(), False
        self.resumed = Checkpoint()
        if (saved := _read(record)) and saved.size <= file.seek(0, os.SEEK_END) and saved.identity == identity:
            self.resumed = saved

    def write(self, text: str) -> None:
        if not self._has_begun:  # Until now, a mistyped command has cost an earlier run nothing.
            if not self.resumed.rows:
                self._record.unlink(missing_ok=True)
            self._file.truncate(self._file.seek(self.resumed.size))
            self._has_begun = True
        data = text.encode(errors="backslashreplace")
        # Gzip members in a row are one valid file, so it can be cut after any write.
        self._file.write(gzip.compress(data, 4, mtime=0) if self._compress else data)

    def mark(self, rows: int, bad_rows: int, tail: str) -> None:
        """Note that all which was written answers this many rows."""
        if time.monotonic() - self._saved_at < _SECONDS_BETWEEN_CHECKPOINTS:
            return
        self._file.flush()
        os.fsync(self._file.fileno())
        checkpoint = Checkpoint(
            identity=self._identity, size=self._file.tell(), rows=rows, bad_rows=bad_rows, tail=tail
        )
        draft = self._record.with_suffix(".draft")
        draft.write_text(checkpoint.model_dump_json(), encoding="utf-8")
        draft.replace(self._record)
        self._saved_at = time.monotonic()


def _read(record: Path) -> Checkpoint | None:
    try:
        return Checkpoint.model_validate_json(record.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


@contextmanager
def open_resumable(path: Path, identity: str, say: Callable[[str], None]) -> Iterator[ResumableFile]:
    """Write beside `path`, and replace it when the block ends well. Otherwise keep what reached a checkpoint."""
    from filelock import FileLock, Timeout

    target = path.resolve()
    partial, record, lock = (target.with_name(f".{target.name}.{kind}") for kind in ("partial", "checkpoint", "lock"))
    with ExitStack() as stack:
        try:
            partial.touch()
            stack.enter_context(FileLock(lock, timeout=0))
        except Timeout:
            raise InputError(f"another run is writing {path}") from None
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from error
        stack.callback(_remove, lock)
        try:
            with partial.open("r+b") as file:
                if target.exists():
                    partial.chmod(target.stat().st_mode | stat.S_IWUSR)
                was_begun = record.exists()
                resumable = ResumableFile(file, record, identity, path.suffix.lower() == ".gz")
                if rows := resumable.resumed.rows:
                    say(f"resuming after {rows:,} rows, {resumable.resumed.bad_rows:,} of them bad")
                elif was_begun:
                    say(f"an unfinished run of {path} had other input or options: starting over")
                yield resumable
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
            _remove(record)
        except BaseException:
            if saved := _read(record):
                say(f"{saved.rows:,} rows are kept in {partial.name}: the command that wrote them goes on from there")
            else:
                _remove(partial)
            raise


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open.
        path.unlink()
