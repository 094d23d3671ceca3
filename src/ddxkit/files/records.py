"""Tables of keyed records: JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from pydantic_core import from_json

from ddxkit.errors import InputError
from ddxkit.files.rows import CODE_FENCE, Row, column_key


def json_lines_rows(lines: Iterable[str], expect: Sequence[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        try:
            value = from_json(line)
        except (ValueError, TypeError):  # The slower parser takes half a surrogate pair, and explains a fault better.
            if not line.strip() or re.fullmatch(CODE_FENCE, line.strip()):
                continue
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                yield Row(number, {}, f"not valid JSON ({getattr(error, 'msg', 'too deep or too long')})")
                continue
        yield _row(number, value, expect)


def json_rows(text: str, name: str, expect: Sequence[str]) -> Iterator[Row]:
    """Read a list of records, one record, an object that wraps the list, or a data frame's columns."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is not valid JSON (too deep or too long)") from None
    if isinstance(value, dict) and not any(column_key(key) in expect for key in value):
        lists = [item for item in value.values() if isinstance(item, list)]
        value = lists[0] if len(lists) == 1 else value
    elif isinstance(value, dict) and all(map(_is_indexed, value.values())):
        indexes = dict.fromkeys(index for column in value.values() for index in column)
        value = [{header: column.get(index) for header, column in value.items()} for index in indexes]
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield _row(number, record, expect)


def parquet_rows(stream: IO[bytes], name: str) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        # Without a buffer of its own, a column is read a whole row group at a time.
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        batches = file.iter_batches(batch_size=1024, use_threads=False)
        for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
            yield Row.from_record(number, record)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name} is damaged, cut short or not a Parquet file") from error


def _is_indexed(column: object) -> bool:
    """pandas writes a column as an object keyed by row number."""
    return isinstance(column, dict) and bool(column) and all(map(str.isdecimal, column))


def _row(number: int, value: object, expect: Sequence[str]) -> Row:
    if isinstance(value, str) and expect:
        value = {expect[0]: value}
    return Row.from_record(number, value) if isinstance(value, dict) else Row(number, {}, "not a JSON object")
