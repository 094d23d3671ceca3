"""A folder of tables, such as a partitioned data set, taken as one table."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ddxkit.errors import InputError
from ddxkit.files.rows import Row
from ddxkit.files.sources import Source
from ddxkit.files.tables import EmptyTableError, read_rows

_ENDINGS = (".parquet", ".pq", ".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NOT_DATA = (".", "_", "~$")  # hidden files, Spark's markers and Excel's locks


def is_table_name(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((*_ENDINGS, ".zip"))


def table_files(folder: Path) -> list[Path]:
    """The tables in a folder and its subfolders, in order of their paths."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if is_table_name(path)
        and not path.is_dir()
        and not any(part.startswith(_NOT_DATA) for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder} has no Parquet, CSV, JSON Lines or other table in it")
    return files


def read_all_rows(source: Source, expect: Sequence[str], *, encoding: str, option: str) -> Iterator[Row]:
    """As `read_rows`, but also of a folder, where a partition may be empty."""
    if not Path(source).is_dir():
        yield from read_rows(source, expect, encoding=encoding, option=option)
        return
    row = None
    for path in table_files(Path(source)):
        name = path.relative_to(source).as_posix()
        with suppress(EmptyTableError):
            for row in read_rows(path, expect, encoding=encoding, option=option):
                row.file = name
                yield row
    if row is None:
        raise EmptyTableError(f"the tables in {source} have no rows")
