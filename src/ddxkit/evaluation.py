"""Diagnose a file of cases with a model, and score the answers against the file's gold."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

import numpy as np

from ddxkit.diagnosis import record_batches
from ddxkit.errors import InputError
from ddxkit.files.cases import CaseRecord, Columns, read_cases
from ddxkit.files.differentials import Entry
from ddxkit.files.sources import Source, display_name
from ddxkit.files.tables import require_column
from ddxkit.icd.coder import Coder
from ddxkit.models import DEFAULT_MODEL, load
from ddxkit.models.protocol import Model
from ddxkit.reading.memory import SentenceMemory
from ddxkit.schema import Assessment, Diagnosis
from ddxkit.scoring.answers import Answers
from ddxkit.scoring.gold import GoldBuilder, GoldSet, check_gold, group_of
from ddxkit.scoring.leaderboard import leaderboard
from ddxkit.scoring.lists import ListsBuilder, Names
from ddxkit.scoring.report import report_path, write_report
from ddxkit.scoring.results import Leaderboard
from ddxkit.scoring.study import TOPS, Rules, Study


def evaluate(
    cases: Source,
    model: Model | str = DEFAULT_MODEL,
    *,
    threshold: float = 0.5,
    top: int | None = None,
    gold_top: int | None = None,
    depth: int | None = None,
    match: Literal["category", "code"] = "category",
    resamples: int = 1000,
    by: str | None = None,
    keep_seen: bool = False,
    coder: Coder | None = None,
    report: str | Path | None = None,
    columns: Columns | None = None,
    encoding: str = "utf-8",
    progress: Callable[[int], None] | None = None,
) -> Leaderboard:
    """Give what `score` gives, with the calibration error, for one model.

    A multi-label model's top-k comes from its whole ranking, and its other scores from its set at `threshold`, or
    from its first `top`. Patients that it was trained on are left out and counted, unless `keep_seen`.
    `progress` is called with the number of cases in each finished batch.
    """
    page = report_path(report) if report else None
    model = load(model) if isinstance(model, str) else model
    uses_threshold = model.labels is not None and top is None
    rules = Rules(top, gold_top, depth, match, resamples, threshold if uses_threshold else None)
    run = _Run(model, rules, columns or Columns(), by, display_name(cases))
    screen = Screen(model, display_name(cases), keep_seen, run.problems)
    records = screen.usable(run.checked(read_cases(cases, columns=columns, encoding=encoding, needs_gold=True)))
    memory = SentenceMemory()
    for batch in record_batches(records):
        with memory.shared():
            run.assess(batch)
        if progress:
            progress(len(batch))
    study = Study.of(*run.finish(), run.names, rules, run.problems, coder, model.labels)
    board = leaderboard(study)
    board.systems[0].statuses, board.systems[0].seen_in_training = dict(run.statuses), screen.seen
    board.notes[:0] = screen.notes()
    if page:
        write_report(study, board, page)
    return board


@runtime_checkable
class RemembersPatients(Protocol):
    """A model that knows which DDXPlus patients it was trained on."""

    def has_seen(self, fingerprint: int) -> bool: ...


@dataclass
class Screen:
    """Leaves out bad rows, which it adds to `problems`, and the patients that the model has `seen` in training."""

    model: Model
    file_name: str
    keep_seen: bool
    problems: list[str]
    seen: int = 0

    def usable(self, records: Iterable[CaseRecord]) -> Iterator[CaseRecord]:
        """A file that has none is refused."""
        has_seen = self.model.has_seen if isinstance(self.model, RemembersPatients) else None
        earlier_problems, has_any = len(self.problems), False
        for record in records:
            if record.error:
                self.problems.append(f"{self.file_name}, {record.error}; the case is left out")
                continue
            is_seen = bool(has_seen and record.fingerprint is not None and has_seen(record.fingerprint))
            self.seen += is_seen
            if self.keep_seen or not is_seen:
                has_any = True
                yield record
        if self.seen and not has_any:
            raise InputError(
                f"{self.model.name} was trained on all {self.seen:,} patients in {self.file_name}, so all are left "
                "out: evaluate on others, such as DDXPlus's official validation split, or pass --keep-seen"
            )
        if not has_any:
            raise InputError(f"no case can be scored. {self.problems[earlier_problems]}")

    def notes(self, who: str = "patients") -> list[str]:
        outcome = "are kept, so these scores flatter it" if self.keep_seen else "are left out"
        return [f"{self.seen:,} {who} that {self.model.name} was trained on {outcome}."] if self.seen else []


class _Run:
    """Keeps only what scoring needs of each case and assessment."""

    def __init__(self, model: Model, rules: Rules, columns: Columns, by: str | None, file_name: str) -> None:
        self._model, self._rules, self._columns, self._by, self._file_name = model, rules, columns, by, file_name
        self.names = Names()
        self.problems: list[str] = []
        self.statuses: Counter[str] = Counter()
        self._gold = GoldBuilder(self.names)
        self._lists, self._rankings = ListsBuilder(self.names), ListsBuilder(self.names)
        self._confidences: list[float] = []

    def checked(self, records: Iterator[CaseRecord]) -> Iterator[CaseRecord]:
        """A record whose gold cannot be scored becomes an error."""
        must_find_column = self._by is not None and self._by.lower() not in ("age", "sex")
        for record in records:
            try:
                check_gold(record.gold)
            except InputError as error:
                record.error = record.error or f"{record.row.place}: {error}"
            if not record.error:
                if must_find_column:
                    require_column([record.row], [self._by or ""], self._file_name, "--by")
                    must_find_column = False
                self._gold.claim(record.id, f"{self._file_name}, {record.row.place}")
            yield record

    def assess(self, batch: list[CaseRecord]) -> None:
        labels = self._model.labels
        cases = [record.case for record in batch if record.case]
        assessments = self._model.assess(cases, top=self._rules.top or (len(labels) if labels else None))
        for record, assessment in zip(batch, assessments, strict=True):
            self._record(record, assessment)

    def _record(self, record: CaseRecord, assessment: Assessment) -> None:
        ranking, threshold = assessment.differential, self._rules.threshold
        group = self._by and group_of(record.row, self._by, self._columns, assessment.age, assessment.sex)
        self._gold.add(record.id, record.gold, group)
        others = [each for each in ranking[1:] if threshold is None or (each.membership or 0) >= threshold]
        self._lists.add(map(entry_of, ranking[:1] + others))
        self._rankings.add(map(entry_of, ranking[: max(TOPS)]))
        probability = ranking[0].probability if ranking else None
        self._confidences.append(math.nan if probability is None else probability)
        self.statuses[assessment.status] += 1
        if assessment.status == "error":
            where = f"{self._file_name}, {record.row.place}"
            self.problems.append(f"{where}: {assessment.reason}; the answer counts as empty")

    def finish(self) -> tuple[GoldSet, list[Answers]]:
        answers = Answers(self._model.name, self._lists.build(), self._rankings.build(), np.array(self._confidences))
        return self._gold.build(), [answers]


def entry_of(diagnosis: Diagnosis) -> Entry:
    return Entry(diagnosis.label or diagnosis.name, diagnosis.icd10)
