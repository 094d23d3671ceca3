"""Floors a little under the figures of docs/figures.md, always through text and the bundled reader."""

import itertools
import json
from pathlib import Path

import ddxkit
from ddxkit.files.cases import read_cases
from ddxkit.models.general.settings import is_for_tuning

LAY_CASES = Path(__file__).parents[1] / "benchmarks" / "data" / "lay_cases.jsonl"


def untuned_half(path, folder):
    lines = [line for line in path.read_text("utf-8").splitlines() if not is_for_tuning(json.loads(line)["id"])]
    (folder / path.name).write_text("\n".join(lines), "utf-8")
    return folder / path.name


def test_ddxplus_on_reports(shared_data):
    records = list(itertools.islice(read_cases(shared_data / "ddxplus" / "validate.csv.gz"), 0, None, 4))
    scores = []
    for record, assessment in zip(records, ddxkit.load("ddxplus").assess([r.case for r in records]), strict=True):
        ours, gold = {entry.label for entry in assessment.differential}, set(record.gold.labels)
        scores.append(2 * len(ours & gold) / (len(ours) + len(gold)))
    assert sum(scores) / len(scores) >= 0.975


def test_both_models_on_natural_notes(shared_data):
    notes = shared_data / "notes" / "ddxplus_notes.jsonl"
    [scores] = ddxkit.evaluate(notes, "ddxplus", by="style").systems
    assert scores.f1 >= 0.92
    assert scores.gtd_top1 >= 0.96
    assert min(group.f1 for group in scores.groups.values()) >= 0.88
    assert ddxkit.evaluate(notes, "general").systems[0].top5 >= 0.8


def test_general_on_physicians_vignettes(shared_data, tmp_path):
    [scores] = ddxkit.evaluate(untuned_half(shared_data / "vignettes" / "avey.jsonl", tmp_path)).systems
    assert scores.top1 >= 0.66
    assert scores.top3 >= 0.84
    assert scores.top5 >= 0.89


def test_general_on_lay_cases(tmp_path):
    cases = untuned_half(LAY_CASES, tmp_path)
    assert ddxkit.evaluate(cases).systems[0].top1 >= 0.88
    emergencies = [record.case for record in read_cases(cases) if record.row.text("urgency") == "emergency"]
    urgencies = [assessment.urgency for assessment in ddxkit.load().assess(emergencies)]
    assert set(urgencies) <= {"emergency", "same_day"}
    assert urgencies.count("emergency") >= 0.83 * len(urgencies)
