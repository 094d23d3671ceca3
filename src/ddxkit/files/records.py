"""Tables of keyed records: JSON, JSON Lines and Parquet."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from ddxkit.errors import InputError
from ddxkit.files.rows import Row, column_key


def json_lines_rows(lines: Iterable[str], expect: Sequence[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield Row(number, {}, f"not valid JSON ({getattr(error, 'msg', 'too deep or too long')})")
        else:
            yield _row(number, value, expect)


def json_rows(text: str, name: str, expect: Sequence[str]) -> Iterator[Row]:
    """Read a list of records, one record, or an object that wraps the list."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is not valid JSON (too deep or too long)") from None
    if isinstance(value, dict) and not any(column_key(key) in expect for key in value):
        lists = [item for item in value.values() if isinstance(item, list)]
        value = lists[0] if len(lists) == 1 else value
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield _row(number, record, expect)


def parquet_rows(stream: IO[bytes], name: str) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(stream).iter_batches(batch_size=1024, use_threads=False)
        for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
            yield Row.from_record(number, record)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{name} is damaged, cut short or not a Parquet file") from error


def _row(number: int, value: object, expect: Sequence[str]) -> Row:
    if isinstance(value, str) and expect:
        value = {expect[0]: value}
    return Row.from_record(number, value) if isinstance(value, dict) else Row(number, {}, "not a JSON object")
