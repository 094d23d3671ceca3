"""Open a path, a compressed file or standard input, and explain why one cannot be read."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, cast

from ddxkit.errors import InputError

Source = str | Path
STANDARD_INPUT = "-"
MAX_LINE_CHARACTERS = 50_000_000
MAX_INFLATION, ALWAYS_UNPACKED_BYTES = 100, 100_000_000  # Real tables pack to a tenth or a twentieth.


def display_name(source: Source) -> str:
    return "standard input" if str(source) == STANDARD_INPUT else str(source)


@contextmanager
def open_bytes(source: Source) -> Iterator[tuple[IO[bytes], str]]:
    """Give the unpacked bytes, and the lower-case extension of what was unpacked."""
    path = Path(source)
    suffix = path.suffix.lower()
    try:
        with ExitStack() as stack:
            if str(source) == STANDARD_INPUT:
                yield sys.stdin.buffer, ""
            elif suffix == ".gz":
                yield cast(IO[bytes], stack.enter_context(gzip.open(path))), Path(path.stem).suffix.lower()
            elif suffix == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                member = _only_member(archive, path)
                yield stack.enter_context(archive.open(member)), PurePosixPath(member.filename).suffix.lower()
            else:
                yield stack.enter_context(path.open("rb")), suffix
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is damaged, cut short or not a {suffix} file") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _only_member(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    # macOS adds hidden files to the archives that it makes.
    members = [m for m in archive.infolist() if not m.is_dir() and not PurePosixPath(m.filename).name.startswith(".")]
    if len(members) != 1:
        raise InputError(f"{path} holds {len(members)} files: unpack it and name one")
    if members[0].flag_bits & 1:
        raise InputError(f"{path} needs a password: unpack it first")
    return members[0]


def refuse_inflated(source: Source) -> None:
    """Before a file is read whole: a small archive or workbook must not unpack to more than memory holds."""
    path = Path(source)
    if str(source) == STANDARD_INPUT or not path.is_file():
        return
    limit = max(ALWAYS_UNPACKED_BYTES, MAX_INFLATION * path.stat().st_size)
    with open_bytes(source) as (stream, _):
        stream.seek(limit)
        is_inflated = bool(stream.read(1))
        if not is_inflated and zipfile.is_zipfile(stream):
            is_inflated = sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > limit
    if is_inflated:
        raise InputError(f"{path} unpacks to over {limit // 10**6:,} MB, too much to read whole: use CSV or JSON Lines")


def decode_lines(stream: IO[bytes], name: str, encoding: str) -> Iterator[str]:
    """Give each line with its line end."""
    try:
        read_line = io.TextIOWrapper(stream, encoding=encoding, newline="").readline
        line = read_line(MAX_LINE_CHARACTERS + 1).removeprefix("\ufeff")
        while line:
            if len(line) >= MAX_LINE_CHARACTERS:
                raise InputError(f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters: use JSON Lines or CSV")
            yield line
            line = read_line(MAX_LINE_CHARACTERS)
    except LookupError:
        raise InputError(f"--encoding {encoding} is not a known encoding; try cp1252 or utf-16") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text: name its encoding with --encoding, such as cp1252 or utf-16"
        ) from None


def read_lines(source: Source, encoding: str = "utf-8") -> Iterator[str]:
    """Stream a text file's lines, each with its line end."""
    with open_bytes(source) as (stream, _):
        yield from decode_lines(stream, display_name(source), encoding)
