"""The bundled models' accuracy, as the Markdown tables of docs/figures.md.

    python benchmarks/accuracy.py general DATA    DATA holds vignettes/, notes/ and differentials/
    python benchmarks/accuracy.py ddxplus DATA    DATA holds ddxplus/ and notes/

The general model is measured on the half of each file that its calibration did not use.
"""

import json
import random
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import typer

import ddxkit
from ddxkit.ddxplus.catalogue import evidences
from ddxkit.ddxplus.patients import parse_patient
from ddxkit.ddxplus.reports import lay_out
from ddxkit.files.tables import read_rows
from ddxkit.knowledge.conditions import bundled_conditions
from ddxkit.models.general.settings import is_for_tuning
from ddxkit.scoring.results import Scores, SystemScores

OWN_DATA = Path(__file__).with_name("data")
app = typer.Typer(add_completion=False)


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def untuned(path: Path) -> list[dict]:
    return [row for row in rows_of(path) if not is_for_tuning(row["id"])]


@contextmanager
def as_file(rows: Iterable[dict]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cases.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        yield path


def evaluated(rows: Iterable[dict], model: str, by: str | None = None) -> SystemScores:
    with as_file(rows) as path:
        return ddxkit.evaluate(path, model, by=by).systems[0]


def print_row(name: str, scores: Scores, metrics: Iterable[str], *more: str, digits: int = 1) -> None:
    cells = []
    for metric in metrics:
        interval = getattr(scores, "intervals", {}).get(metric) if digits == 1 else None
        spread = f" ({100 * interval[0]:.0f}–{100 * interval[1]:.0f})" if interval else ""
        cells.append(f"{100 * getattr(scores, metric):.{digits}f}{spread}")
    print("|", " | ".join([name, f"{scores.n:,}", *cells, *more]), "|")


@app.command()
def general(data: Path) -> None:
    tops, vignettes = ("top1", "top3", "top5"), data / "vignettes"
    sets = {name: untuned(vignettes / f"{name}.jsonl") for name in ("avey", "medqa", "primock")}
    sets["primock, patient's speech"] = [row | {"text": row["patient_speech"]} for row in sets["primock"]]
    sets["lay cases"] = untuned(OWN_DATA / "lay_cases.jsonl")
    sets["ddxplus notes"] = rows_of(data / "notes" / "ddxplus_notes.jsonl")
    sets["figure 3"] = rows_of(vignettes / "paper_figure3.jsonl")
    codes = [condition.icd10 for condition in bundled_conditions()]
    for name, rows in sets.items():
        scores = evaluated(rows, "general")
        accepted = [tuple(row["accepted_codes"]) for row in rows if "accepted_codes" in row]
        covered = [any(code.startswith(prefixes) for code in codes) for prefixes in accepted]
        coverage = f"{100 * sum(covered) / len(covered):.1f}" if covered else ""
        print_row(name, scores, tops, coverage, f"{scores.calibration_error:.3f}")
    for by in ("sex", "age"):
        for name in ("avey", "medqa", "primock"):
            for group, scores in (evaluated(sets[name], "general", by).groups or {}).items():
                print_row(f"{name}, {group}", scores, tops)
    print_urgency(sets["lay cases"])
    print_leaderboard(sets["avey"], untuned(data / "differentials" / "avey_systems.jsonl"))


def print_urgency(rows: list[dict]) -> None:
    given = [each.urgency for each in ddxkit.load().assess([ddxkit.Case(text=row["text"]) for row in rows])]
    pairs, today = list(zip((row["urgency"] for row in rows), given, strict=True)), ("emergency", "same_day")
    right_side = sum(ours is not None and (true in today) == (ours in today) for true, ours in pairs)
    emergencies = [ours for true, ours in pairs if true == "emergency"]
    print(f"right side of today: {right_side}/{len(pairs)}; exact level: {sum(a == b for a, b in pairs)}/{len(pairs)}")
    print(f"emergencies called so: {emergencies.count('emergency')}/{len(emergencies)}")
    print(f"emergencies below same_day: {sum(ours not in today for ours in emergencies)}")


def print_leaderboard(cases: list[dict], answers: list[dict]) -> None:
    for top in (10, 5, 3):
        for each in ddxkit.load().assess([ddxkit.Case(id=row["id"], text=row["text"]) for row in cases], top=top):
            listed = [{"name": entry.name, "icd10": entry.icd10} for entry in each.differential]
            answers.append({"id": each.id, "system": f"general, top {top}", "differential": listed})
    with as_file(cases) as gold, as_file(answers) as predictions:
        for system in ddxkit.score(gold, predictions).systems:
            print_row(system.name, system, ("top1", "top3", "top5", "hdf1"))


def reworded(path: Path) -> Iterator[dict]:
    """Reports in sentences that were written apart from everything that the reader was trained on."""
    wording, rng = json.loads((OWN_DATA / "other_wording.json").read_text(encoding="utf-8")), random.Random(0)

    def sentence(code: str) -> str:
        question, _, answer = code.partition("_@_")
        options = wording["evidences"].get(code) or wording["evidences"][question]
        return rng.choice(options).format(wording["sites"].get(answer, answer))

    for row in read_rows(path, ["evidences"]):
        patient = parse_patient(row.cells)
        said = [evidences()[code] for code in patient.evidences if evidences()[code].sentence]
        history, symptoms = ([sentence(e.code) for e in said if e.is_history == part] for part in (True, False))
        text = lay_out(patient, history, symptoms)
        yield {"text": text, "diagnosis": patient.pathology, "differential": patient.differential}


@app.command()
def ddxplus(data: Path, split: str = "test") -> None:
    metrics = ("f1", "precision", "recall", "hamming_loss", "gtd", "gtd_top1", "gtd_top5")
    patients = data / "ddxplus" / f"{split}.csv.gz"
    print_row("reports", ddxkit.evaluate(patients, "ddxplus").systems[0], metrics, digits=2)
    print_row("other wording", evaluated(reworded(patients), "ddxplus"), metrics, digits=2)
    notes = evaluated(rows_of(data / "notes" / "ddxplus_notes.jsonl"), "ddxplus", "style")
    for name, scores in {"notes": notes, **(notes.groups or {})}.items():
        print_row(name, scores, metrics, digits=2)


if __name__ == "__main__":
    app()
