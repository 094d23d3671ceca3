"""A file of cases to assessments."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ddxkit.diagnosis import assess_records, record_batches
from ddxkit.files.cases import CaseRecord, Columns, read_cases
from ddxkit.formats import AssessmentFormat
from ddxkit.formats.assessments import layout
from ddxkit.jobs.job import Part
from ddxkit.models import is_classifier, load
from ddxkit.reading.memory import SentenceMemory


@dataclass(frozen=True)
class DiagnoseJob:
    source: Path = field(repr=False)
    columns: Columns
    encoding: str
    model: str
    conditions: Path | None
    base_url: str | None
    top: int | None
    threshold: float
    format: AssessmentFormat
    on_terminal: bool = False

    @property
    def can_use_gpu(self) -> bool:
        return is_classifier(self.model)

    @property
    def asks_llm(self) -> bool:
        return self.model.startswith("llm:")

    def other_inputs(self) -> list[Path]:
        return [Path(self.model).expanduser()] if is_classifier(self.model) else list(filter(None, [self.conditions]))

    def batches(self, skip: int) -> Iterator[list[CaseRecord]]:
        records = read_cases(self.source, columns=self.columns, encoding=self.encoding, with_gold=False, or_folder=True)
        return record_batches(islice(records, skip, None))

    def worker(self) -> Callable[[list[CaseRecord]], Part]:
        model = load(self.model, conditions=self.conditions, base_url=self.base_url)
        pieces, memory = layout(self.format, on_terminal=self.on_terminal), SentenceMemory()

        def work(records: list[CaseRecord]) -> Part:
            with memory.shared():
                assessments = assess_records(records, model, top=self.top, threshold=self.threshold)
            return Part.of(pieces, assessments, [each.reason or "" for each in assessments if each.status == "error"])

        return work
