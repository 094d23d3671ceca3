import json

import pytest

from ddxkit.errors import InputError
from ddxkit.evaluation import evaluate
from ddxkit.files.cases import read_cases
from ddxkit.schema import Assessment, Diagnosis

RANKING = [("Croup", 0.6, 0.3), ("URTI", 0.3, 0.9), ("Epiglottitis", 0.1, 0.2), ("GERD", 0.0, 0.0)]


class Fixed:
    """A multi-label model with one answer, which remembers some patients."""

    name = "fixed"
    labels = tuple(label for label, _, _ in RANKING)

    def __init__(self, seen=()):
        self.has_seen = set(seen).__contains__

    def assess(self, cases, *, top=None, threshold=0.5):
        ranking = [Diagnosis(name=label, label=label, probability=p, membership=m) for label, p, m in RANKING]
        return [Assessment(id=c.id, model=self.name, status="ok", sex="M", differential=ranking[:top]) for c in cases]


@pytest.fixture
def cases(tmp_path):
    rows = [
        {"text": "a", "style": "lay", "diagnosis": "Croup", "differential": ["Croup", "URTI"]},
        {"text": "b", "style": "terse", "diagnosis": "Epiglottitis", "differential": ["Epiglottitis", "URTI"]},
        {"text": "c", "style": "terse", "diagnosis": "GERD", "age": 300},
    ]
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_sets_are_scored_at_the_threshold_and_top_k_on_the_whole_ranking(cases):
    board = evaluate(cases, Fixed(), by="style")
    (system,) = board.systems
    assert (system.n, system.f1, system.gtd, system.hamming_loss) == (2, 0.75, 0.5, 0.25)
    assert (system.gtd_top1, system.gtd_top3) == (0.5, 1)
    assert system.top1 == 1  # Croup and epiglottitis share the category J05.
    assert system.calibration_error == pytest.approx(0.1)
    assert {group: scores.f1 for group, scores in system.groups.items()} == {"lay": 1, "terse": 0.5}
    assert board.problems == [f"{cases}, row 3: the age '300' is over 120 years; the case is left out"]
    assert "threshold:0.5" in board.signature


def test_gtd_at_any_threshold_or_length(cases):
    assert evaluate(cases, Fixed(), threshold=0.2).systems[0].gtd == 1
    assert [evaluate(cases, Fixed(), top=top).systems[0].gtd for top in (2, 3)] == [0.5, 1]


def test_groups_fall_back_on_what_the_model_read(cases):
    assert list(evaluate(cases, Fixed(), by="sex").systems[0].groups) == ["M"]
    with pytest.raises(InputError, match="no 'site' column"):
        evaluate(cases, Fixed(), by="site")


def test_patients_seen_in_training_are_left_out_and_counted(tmp_path):
    path = tmp_path / "patients.csv"
    path.write_text("AGE,SEX,EVIDENCES,PATHOLOGY\n3,M,['E_202'],Croup\n40,F,['E_91'],GERD\n")
    fingerprints = [record.fingerprint for record in read_cases(path)]
    board = evaluate(path, Fixed(fingerprints[:1]))
    assert (board.systems[0].n, board.systems[0].top1, board.systems[0].seen_in_training) == (1, 0, 1)
    assert "left out" in board.notes[0]
    assert evaluate(path, Fixed(fingerprints), keep_seen=True).systems[0].n == 2
    with pytest.raises(InputError, match="trained on all 2 patients"):
        evaluate(path, Fixed(fingerprints))
