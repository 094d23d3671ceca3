"""A folder of tables, such as a partitioned data set, taken as one table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote

from ddxkit.errors import InputError
from ddxkit.files.grids import HEADER_SEARCH_ROWS
from ddxkit.files.rows import Row
from ddxkit.files.sources import Source, display_name
from ddxkit.files.tables import EmptyTableError, read_rows

_ENDINGS = (".parquet", ".pq", ".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NOT_DATA = (".", "_", "~$")  # hidden files, Spark's markers and Excel's locks
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_table_name(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((*_ENDINGS, ".zip"))


def data_files(folder: Path) -> list[Path]:
    """The files in a folder and its subfolders, in order of their paths."""

    def refuse(error: OSError) -> NoReturn:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(_NOT_DATA)]
        files += (Path(parent, name) for name in names if not name.startswith(_NOT_DATA))
    if not any(map(is_table_name, files)):
        raise InputError(f"{folder} has no Parquet, CSV, JSON Lines or other table in it")
    return sorted(files)


def read_all_rows(source: Source, expect: Sequence[str], *, encoding: str, option: str) -> Iterator[Row]:
    """As `read_rows`, but also of a folder, where a partition may be empty and `sex=F/` stands for a column."""
    if not Path(source).is_dir():
        yield from read_rows(source, expect, encoding=encoding, option=option)
        return
    row = None
    for path in filter(is_table_name, data_files(Path(source))):
        inside = path.relative_to(source)
        pairs = (map(unquote, part.split("=", 1)) for part in inside.parts[:-1] if "=" in part)
        name, shared = inside.as_posix(), Row.from_record(0, {key: text.replace(_NO_VALUE, "") for key, text in pairs})
        with suppress(EmptyTableError):
            for row in read_rows(path, expect, encoding=encoding, option=option):
                row.file = name
                if shared.cells:
                    row.cells, row.headers = shared.cells | row.cells, {**shared.headers, **row.headers}
                yield row
    if row is None:
        raise EmptyTableError(f"the tables in {source} have no rows")


def checked(rows: Iterable[Row], source: Source, check: Callable[[list[Row], str], None]) -> Iterator[Row]:
    """Pass the rows on, after giving `check` each file's first rows and its name."""
    for file, own in groupby(rows, attrgetter("file")):
        head = list(islice(own, HEADER_SEARCH_ROWS))
        check(head, str(Path(source, file)) if file else display_name(source))
        yield from chain(head, own)  # noqa: B031 - it goes on where the head ended
