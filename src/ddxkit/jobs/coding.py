"""A file of diagnosis names to codes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from ddxkit.batches import batches
from ddxkit.formats import CodingFormat
from ddxkit.icd.choice import CoderChoice
from ddxkit.icd.coding import Coding
from ddxkit.icd.formats import layout, record_of
from ddxkit.icd.term_files import NameRow, read_names
from ddxkit.jobs.job import Part

_NAMES_A_BATCH, _CHARACTERS_A_BATCH = 2000, 1_000_000


@dataclass(frozen=True)
class CodeJob:
    source: Path = field(repr=False)
    text_column: str | None
    id_column: str | None
    encoding: str
    coder: CoderChoice
    format: CodingFormat
    on_terminal: bool = False

    @property
    def can_use_gpu(self) -> bool:
        return False

    @property
    def asks_llm(self) -> bool:
        return bool(self.coder.reranker)

    def other_inputs(self) -> list[Path]:
        return list(filter(None, [self.coder.overrides]))

    def batches(self, skip: int) -> Iterator[list[NameRow]]:
        rows = read_names(self.source, self.text_column, self.encoding, id_column=self.id_column)
        if self.format in ("csv", "table"):  # The columns are settled before a later file is seen.
            head = list(islice(rows, _NAMES_A_BATCH))
            has_ids = self.source.is_dir() or any(row.id is not None for row in head)
            rows = (row._replace(id=(row.id or "") if has_ids else None) for row in chain(head, rows))
        return batches(islice(rows, skip, None), _NAMES_A_BATCH, _CHARACTERS_A_BATCH, lambda row: len(row.text))

    def worker(self) -> Callable[[list[NameRow]], Part]:
        coder = self.coder.load()

        def work(rows: list[NameRow]) -> Part:
            """A damaged row is reported, and stays in its place as unmapped."""
            codings = coder.code("" if row.error else row.text for row in rows)
            records = [
                record_of(Coding(text=row.text, reason=row.error) if row.error else coding, row.id)
                for row, coding in zip(rows, codings, strict=True)
            ]
            pieces = layout(self.format, records[0], on_terminal=self.on_terminal)
            return Part.of(pieces, records, [row.error for row in rows if row.error])

        return work
