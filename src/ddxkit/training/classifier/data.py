"""The training and validation examples, read and checked before any training starts."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ddxkit.ddxplus.catalogue import labels as ddxplus_labels
from ddxkit.ddxplus.modifications import Shares, modified_reports
from ddxkit.ddxplus.patients import Patient
from ddxkit.ddxplus.splits import PER_DISEASE, balanced, find_splits
from ddxkit.errors import InputError
from ddxkit.files.cases import CaseRecord, Columns, is_patient, read_cases, read_patient
from ddxkit.files.sources import read_lines
from ddxkit.models.classifier.inputs import with_person

MAX_LABELS = 10_000
_HELD_OUT, _MOST_HELD_OUT = 0.1, 5000


@dataclass(frozen=True, slots=True)
class Example:
    """`members` holds the true disease too. `is_raw` marks a report that we rendered from a DDXPlus file."""

    text: str
    truth: str | None
    members: tuple[str, ...]
    where: str
    patient: Patient | None = None
    fingerprint: int | None = None
    is_raw: bool = False


@dataclass(frozen=True)
class Source:
    """Where the examples come from. `per_disease` and `shares` apply to DDXPlus patient files only."""

    data: Path
    validation: Path | None = None
    labels: Path | None = None
    per_disease: int = PER_DISEASE["train"]
    shares: Shares = Shares()  # noqa: RUF009 - it is frozen
    columns: Columns = Columns()  # noqa: RUF009 - it is frozen
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Data:
    train: list[Example]
    validation: list[Example]
    labels: list[str]


def load_data(source: Source, seed: int) -> Data:
    splits = find_splits(source.data) if source.data.is_dir() else {"train": source.data}
    if "train" not in splits:
        raise InputError(f"{source.data} has no training split, such as train.csv or release_train_patients.zip")
    train = _read(splits["train"], source, source.per_disease, seed)
    labels = _labels(train, source)
    if path := source.validation or splits.get("validation"):
        validation = _read(path, source, PER_DISEASE["validation"], seed)
    else:
        train, validation = _hold_out(train, splits["train"], seed)
    if all(example.is_raw for example in train):
        reports = modified_reports([e.patient for e in train if e.patient], source.shares, random.Random(seed))
        train = [replace(example, text=text) for example, (text, _) in zip(train, reports, strict=True)]
    remedy = f"add it to {source.labels}" if source.labels else "add training cases of it, or list it with --labels"
    return Data(_respelt(train, labels, remedy), _respelt(validation, labels, remedy), labels)


def _read(path: Path, source: Source, per_disease: int, seed: int) -> list[Example]:
    own: list[Example] = []

    def patients() -> Iterator[Example]:
        for record in read_cases(path, columns=source.columns, encoding=source.encoding, needs_gold=True):
            example = _example(record, path, source.columns)
            if example.is_raw:
                yield example
            else:
                own.append(example)

    sampled = balanced(patients(), lambda e: e.truth, per_disease, seed) if per_disease else list(patients())
    if not (examples := sampled + own):
        raise InputError(f"{path} has no patient with a PATHOLOGY to sample by: pass --per-disease 0 to take them all")
    return examples


def _example(record: CaseRecord, path: Path, columns: Columns) -> Example:
    where, gold, case = f"{path}, row {record.row.number}", record.gold, record.case
    if case is None:
        raise InputError(f"{path}, {record.error}: correct or remove the row")
    if not case.text.strip():
        raise InputError(f"{where} has no text: correct or remove the row")
    if not (gold.diagnosis or gold.differential):
        raise InputError(
            f"{where} has no label: fill in '{columns.diagnosis}' or '{columns.differential}', "
            "or name the column with --diagnosis-column or --differential-column"
        )
    patient = None
    if "evidences" in record.row.cells and record.fingerprint is not None:
        try:
            patient = read_patient(record.row, columns, with_gold=False)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
    members = (*gold.labels, *filter(None, [gold.diagnosis]))
    text = with_person(case.text, case.age, case.sex)
    return Example(text, gold.diagnosis, members, where, patient, record.fingerprint, is_patient(record.row, columns))


def _key(label: str) -> str:
    return " ".join(label.casefold().split())


def _labels(train: Sequence[Example], source: Source) -> list[str]:
    """Each label in its first spelling: case and spacing do not make a new one."""
    if source.labels:
        names = [name for line in read_lines(source.labels, source.encoding) if (name := line.strip())]
    elif all(example.patient for example in train):
        names = [entry.label for entry in ddxplus_labels()]
    else:
        names = sorted(dict.fromkeys(label for example in train for label in example.members), key=_key)
    labels = list({_key(name): name for name in reversed(names)}.values())[::-1]
    if not 2 <= len(labels) <= MAX_LABELS:
        raise InputError(
            f"{source.labels or source.data} has {len(labels):,} labels; there must be 2 to {MAX_LABELS:,}"
        )
    return labels


def _respelt(examples: Sequence[Example], labels: Sequence[str], remedy: str) -> list[Example]:
    spellings = {_key(label): label for label in labels}

    def spelt(label: str, where: str) -> str:
        if _key(label) not in spellings:
            raise InputError(f"{where}: unknown label '{label[:60]}'; correct it, or {remedy}")
        return spellings[_key(label)]

    return [
        replace(
            example,
            truth=example.truth and spelt(example.truth, example.where),
            members=tuple(dict.fromkeys(spelt(label, example.where) for label in example.members)),
        )
        for example in examples
    ]


def _hold_out(examples: list[Example], path: Path, seed: int) -> tuple[list[Example], list[Example]]:
    """Copies of one text stay together, so that validation is never on what was trained on."""
    texts = list(dict.fromkeys(example.text for example in examples))
    if len(texts) < 2:
        raise InputError(f"{path} has one distinct case, which leaves the validation split empty: add more")
    held = set(random.Random(seed).sample(texts, min(max(round(_HELD_OUT * len(texts)), 1), _MOST_HELD_OUT)))
    return [e for e in examples if e.text not in held], [e for e in examples if e.text in held]
