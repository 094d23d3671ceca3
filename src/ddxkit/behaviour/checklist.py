"""Run a model on cases as they are and as each test changes them, and compare the answers."""

import heapq
import random
from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ddxkit.behaviour.expectations import Answer, Test, chosen_tests
from ddxkit.behaviour.results import Checklist, Failure, Result
from ddxkit.behaviour.scores import THRESHOLDS, Rankings, Scored, Scorer
from ddxkit.ddxplus.splits import balanced
from ddxkit.diagnosis import record_batches
from ddxkit.evaluation import Screen, entry_of
from ddxkit.files.cases import CaseRecord, Columns, read_cases
from ddxkit.files.rows import Row
from ddxkit.files.sources import Source, display_name
from ddxkit.models import DEFAULT_MODEL, load
from ddxkit.models.protocol import Model
from ddxkit.reading.memory import SentenceMemory
from ddxkit.schema import MAX_NOTE_CHARACTERS, Case
from ddxkit.scoring.lists import ListsBuilder, Names

_LEADERS = 5
_SENTENCES_KEPT = 200_000  # Most tests leave most of a note's sentences as they are.
_NO_ROW = Row(0, {})  # stands in for a case's cells, which need not be held


class _Baseline(NamedTuple):
    """A set of cases as they are, and what the model made of them."""

    cases: list[Case]
    answers: list[Answer]
    rankings: Rankings
    scorer: Scorer


def checklist(
    cases: Source,
    model: Model | str = DEFAULT_MODEL,
    *,
    custom: Source | None = None,
    tests: list[str] | None = None,
    sample: int | None = None,
    threshold: float = 0.5,
    examples: int = 3,
    seed: int = 0,
    keep_seen: bool = False,
    columns: Columns | None = None,
    encoding: str = "utf-8",
    progress: Callable[[int], None] = lambda _: None,
) -> Checklist:
    """Expectations need no gold; scores are given as far as the gold allows. `custom` is a second set, left unchanged.

    Patients that the model was trained on are left out, unless `keep_seen`.
    """
    chosen = chosen_tests(tests)
    run = _Run(load(model) if isinstance(model, str) else model, threshold, examples, progress)
    records = run.read(cases, columns, encoding, keep_seen, sample, seed)
    custom_records = run.read(custom, columns, encoding, keep_seen, None, seed) if custom else None

    baseline = run.baseline(records)
    scored = run.score(baseline.scorer, baseline.rankings)
    clean = _result("clean", "Clean text", scored)
    results = [clean]
    for test in chosen:
        if result := run.test(test, baseline, seed):
            results.append(result)
    if custom_records:
        results.append(run.custom(custom_records))
    for result in results[1:]:
        result.drop = {
            name: clean.scores[name] - score for name, score in result.scores.items() if name in clean.scores
        }
    return Checklist(
        model=run.model.name,
        signature=f"{scored.study.signature}|seed:{seed}",
        thresholds=THRESHOLDS if clean.curves else [],
        tests=results,
        notes=run.notes,
        problems=list(dict.fromkeys(run.problems)),
    )


class _Run:
    def __init__(self, model: Model, threshold: float, examples: int, progress: Callable[[int], None]) -> None:
        self.model, self._threshold, self._examples, self._progress = model, threshold, examples, progress
        self._memory = SentenceMemory(_SENTENCES_KEPT)
        self.notes: list[str] = []
        self.problems: list[str] = []

    def read(
        self, source: Source, columns: Columns | None, encoding: str, keep_seen: bool, sample: int | None, seed: int
    ) -> list[CaseRecord]:
        screen = Screen(self.model, display_name(source), keep_seen, self.problems)
        usable = screen.usable(read_cases(source, columns=columns, encoding=encoding))
        light = (replace(record, row=_NO_ROW) for record in usable)
        records = balanced(light, lambda _: "", sample, seed) if sample else list(light)
        self.notes += screen.notes(f"patients in {screen.file_name}")
        return records

    def baseline(self, records: Sequence[CaseRecord]) -> _Baseline:
        cases = [record.case for record in records if record.case]
        scorer = Scorer(records, self.model.labels, self._threshold)
        return _Baseline(cases, *self._assess(cases, scorer.names), scorer)

    def _assess(self, cases: Sequence[Case], names: Names) -> tuple[list[Answer], Rankings]:
        labels, answers = self.model.labels, []
        lists, memberships, top = ListsBuilder(names), array("d"), len(labels) if labels else None
        for batch in record_batches(CaseRecord(case.id, _NO_ROW, case) for case in cases):
            with self._memory.shared():
                assessments = self.model.assess([each.case for each in batch if each.case], top=top)
            for assessment in assessments:
                ranking = assessment.differential
                lists.add(map(entry_of, ranking))
                memberships.extend([each.membership or 0 for each in ranking])
                members = ranking[:1] + [each for each in ranking if (each.membership or 0) >= self._threshold]
                in_set = frozenset(each.name for each in members if labels)
                answers.append(Answer(tuple(each.name for each in ranking[:_LEADERS]), in_set, assessment.urgency))
                if assessment.status == "error":
                    self.problems.append(f"case {assessment.id}: {assessment.reason}; the answer counts as empty")
            self._progress(len(batch))
        return answers, Rankings(lists.build(), np.frombuffer(memberships))

    def score(self, scorer: Scorer, rankings: Rankings) -> Scored:
        scored = scorer.score(rankings)
        self.problems += scored.study.problems
        return scored

    def test(self, test: Test, before: _Baseline, seed: int) -> Result | None:
        """A note that the test leaves as it is keeps its answer, and is not assessed again."""
        changed = {place: new for place, case in enumerate(before.cases) if (new := _changed(test, case, seed))}
        if not changed:
            self.notes.append(f"{test.title}: no note could be changed in this way, so the test is left out.")
            return None
        answers, rankings = self._assess(list(changed.values()), before.scorer.names)
        scored = self.score(before.scorer, before.rankings.replaced(list(changed), rankings))
        failures = [
            Failure(id=case.id, fault=fault, original=before.cases[place].text, text=case.text)
            for (place, case), answer in zip(changed.items(), answers, strict=True)
            if (fault := test.fault(before.answers[place], answer))
        ]
        return self._judged(_result(test.name, test.title, scored), test.expectation, len(changed), failures)

    def custom(self, records: Sequence[CaseRecord]) -> Result:
        cases, answers, rankings, scorer = self.baseline(records)
        scored = self.score(scorer, rankings)
        failures = [
            Failure(
                id=case.id,
                fault=f"{record.gold.diagnosis or 'the truth'} is not in: {', '.join(answer.leaders) or 'no answer'}",
                original=None,
                text=case.text,
            )
            for record, case, answer, rank in zip(records, cases, answers, scored.ranks, strict=True)
            if rank > _LEADERS
        ]
        expectation, tested = "The true disease is among the first five.", int((scored.ranks > 0).sum())
        return self._judged(_result("custom", "Custom set", scored), expectation, tested, failures)

    def _judged(self, result: Result, expectation: str, tested: int, failures: list[Failure]) -> Result:
        """The shortest failures are the easiest to read."""
        result.expectation, result.tested, result.failed = expectation, tested, len(failures)
        result.examples = heapq.nsmallest(self._examples, failures, key=lambda failure: len(failure.text))
        return result


def _changed(test: Test, case: Case, seed: int) -> Case | None:
    """Seeded by the note, so that it changes in the same way in any file, sample or order."""
    text = test.change(case, random.Random(f"{seed} {test.name} {case.text}"))
    return case.model_copy(update={"text": text}) if text != case.text and len(text) <= MAX_NOTE_CHARACTERS else None


def _result(name: str, title: str, scored: Scored) -> Result:
    return Result(name=name, title=title, n=len(scored.ranks), scores=scored.scores(), curves=scored.curves())
