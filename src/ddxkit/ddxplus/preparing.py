"""DDXPlus patients to files of text reports that Hugging Face `datasets` loads, in bounded memory."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal

from ddxkit.ddxplus.modifications import Paraphraser, Shares, modified_reports, offline_paraphrases
from ddxkit.ddxplus.patients import Patient, parse_patient
from ddxkit.ddxplus.questions import Questionnaire
from ddxkit.ddxplus.splits import PER_DISEASE, balanced, find_splits
from ddxkit.errors import InputError
from ddxkit.files.rows import Row
from ddxkit.files.tables import read_rows

if TYPE_CHECKING:
    from ddxkit.ddxplus.llm_paraphrases import LlmParaphraser

Numbered = tuple[int, Patient]
Records = list[dict[str, object]]

_PATIENTS_A_CHUNK = 2000
_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Settings:
    """0 patients a disease means all. The modifications apply to the training split's reports only."""

    form: Literal["report", "qa"] = "report"
    format: Literal["jsonl", "parquet"] = "jsonl"
    per_disease: int = PER_DISEASE["train"]
    held_out_per_disease: int = PER_DISEASE["test"]
    shares: Shares = field(default_factory=Shares)
    paraphraser: str | None = None
    base_url: str | None = None
    seed: int = 0
    encoding: str = "utf-8"


@dataclass
class Split:
    path: Path
    read: int = 0
    written: int = 0


@dataclass
class Outcome:
    splits: list[Split] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bad_rows: int = 0
    problems: list[str] = field(default_factory=list)  # the first few bad rows

    def messages(self) -> list[str]:
        hidden = self.bad_rows - len(self.problems)
        return [*self.notes, *self.problems, *([f"{hidden:,} more bad rows are left out"] if hidden else [])]


def prepare(
    source: Path,
    out: Path,
    settings: Settings | None = None,
    *,
    overwrite: bool = False,
    progress: Callable[[int], None] = lambda _: None,
) -> Outcome:
    """Write a file for each split of `source`: all of them, or none. Bad rows are left out and counted."""
    settings, splits = settings or Settings(), find_splits(source)
    earlier = [path for split in splits for kind in _WRITERS if (path := out / f"{split}.{kind}").exists()]
    if any(path.samefile(given) for path in earlier for given in splits.values() if given.exists()):
        raise InputError(f"{out} holds the input: choose another --out")
    if earlier and not overwrite:
        raise InputError(f"{earlier[0]} exists: choose another --out, or pass --overwrite")
    job = _Job(settings, source if source.is_dir() else source.parent, progress)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=out) as folder:
        for name, path in splits.items():
            split = Split(out / f"{name}.{settings.format}")
            job.outcome.splits.append(split)
            _WRITERS[settings.format](job.chunks(name, path, split), Path(folder, split.path.name))
        for path in earlier:
            path.unlink()
        for split in job.outcome.splits:
            Path(folder, split.path.name).replace(split.path)
    if job.llm and (failures := job.llm.failures):
        job.outcome.notes.append(f"{len(failures):,} sentences keep our own paraphrases ({failures[0]})")
    return job.outcome


class _Job:
    def __init__(self, settings: Settings, folder: Path, progress: Callable[[int], None]) -> None:
        self._settings, self._progress, self.outcome = settings, progress, Outcome()
        self._questionnaire = Questionnaire(folder) if settings.form == "qa" else None
        self.llm = _llm_paraphraser(settings)
        self._paraphraser: Paraphraser = self.llm or offline_paraphrases

    def chunks(self, name: str, path: Path, split: Split) -> Iterator[Records]:
        settings = self._settings
        each = settings.per_disease if name == "train" else settings.held_out_per_disease
        patients = self._patients(path, split)
        if each:
            patients = iter(balanced(patients, lambda numbered: numbered[1].pathology, each, settings.seed))
        rng, shares = random.Random(settings.seed), settings.shares if name == "train" else Shares(0, 0)
        while chunk := list(islice(patients, _PATIENTS_A_CHUNK)):
            if self._questionnaire:
                texts = [(self._questionnaire.render(patient), "none") for _, patient in chunk]
            else:
                texts = [*modified_reports([patient for _, patient in chunk], shares, rng, self._paraphraser)]
            split.written += len(chunk)
            yield [_record(f"{name}-{n}", patient, *text) for (n, patient), text in zip(chunk, texts, strict=True)]
        if split.read and not split.written:
            raise InputError(f"{path} has no patient with a PATHOLOGY to sample by: pass --all to take every patient")

    def _patients(self, path: Path, split: Split) -> Iterator[Numbered]:
        outcome, first_problem = self.outcome, None
        for row in read_rows(path, ["evidences"], encoding=self._settings.encoding):
            try:
                patient = _parse(row)
            except InputError as error:
                first_problem = first_problem or f"row {row.number}: {error}"
                outcome.bad_rows += 1
                if outcome.bad_rows <= _PROBLEMS_SHOWN:
                    outcome.problems.append(f"{path}, row {row.number}: {error}; the patient is left out")
                continue
            split.read += 1
            if split.read % _PATIENTS_A_CHUNK == 0:
                self._progress(_PATIENTS_A_CHUNK)
            yield row.number, patient
        if not split.read:
            raise InputError(f"{path} has no usable patient; {first_problem}")


def _parse(row: Row) -> Patient:
    if row.error:
        raise InputError(row.error)
    return parse_patient(row.cells)


def _llm_paraphraser(settings: Settings) -> "LlmParaphraser | None":
    if settings.paraphraser is None:
        return None
    if not settings.paraphraser.startswith("llm:") or settings.form != "report":
        raise InputError("--paraphraser must be llm:NAME, and works only with --form report")
    from ddxkit.ddxplus.llm_paraphrases import LlmParaphraser
    from ddxkit.llm.client import LlmClient

    return LlmParaphraser(LlmClient(settings.paraphraser.removeprefix("llm:"), settings.base_url))


def _record(id_: str, patient: Patient, text: str, modification: str) -> dict[str, object]:
    # An unknown disease is empty, not null: `datasets` takes a column's type from the first rows.
    return {
        "id": id_,
        "text": text,
        "diagnosis": patient.pathology or "",
        "differential": patient.differential,
        "age": patient.age,
        "sex": patient.sex,
        "evidences": patient.evidences,
        "modification": modification,
        "fingerprint": patient.fingerprint,
    }


def _write_json_lines(chunks: Iterable[Records], path: Path) -> None:
    from pydantic_core import to_json

    with path.open("wb") as file:
        for chunk in chunks:
            file.writelines(to_json(record) + b"\n" for record in chunk)


def _write_parquet(chunks: Iterable[Records], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    text, texts, number = pa.string(), pa.list_(pa.string()), pa.int64()
    kinds = {"differential": texts, "evidences": texts, "age": number, "fingerprint": number}
    schema = pa.schema({name: kinds.get(name, text) for name in _record("", Patient(0, "F", ()), "", "")})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for chunk in chunks:
            writer.write_table(pa.Table.from_pylist(chunk, schema))


_WRITERS = {"jsonl": _write_json_lines, "parquet": _write_parquet}
