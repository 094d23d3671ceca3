import json
import random

import numpy as np
import pytest
from sklearn import metrics
from typer.testing import CliRunner

from ddxkit.behaviour.checklist import checklist
from ddxkit.behaviour.formats import write_page
from ddxkit.cli import app
from ddxkit.errors import InputError
from ddxkit.evaluation import evaluate
from ddxkit.schema import DISCLAIMER, Assessment, Diagnosis

CUES = {"Croup": "barking", "GERD": "heartburn", "Influenza": "fever", "Anemia": "pale", "PSVT": "palpitations"}
CUES |= {"Bronchitis": "cough", "SLE": "rash", "Ebola": "vomiting"}


class WordSpotter:
    """Blind to denials, typos and capitals, and to nothing else."""

    name, labels = "spotter", tuple(CUES)

    def has_seen(self, fingerprint):
        return fingerprint == 7

    def memberships(self, text):
        return [(0.97 if cue in text else 0.4) - 0.06 * place for place, cue in enumerate(CUES.values())]

    def assess(self, cases, *, top=None, threshold=0.5):
        return [Assessment(id=c.id, model=self.name, status="ok", differential=self._ranked(c.text)) for c in cases]

    def _ranked(self, text):
        scored = sorted(zip(self.memberships(text), CUES, strict=True), reverse=True)
        return [Diagnosis(name=label, label=label, membership=score) for score, label in scored]


@pytest.fixture
def cases(tmp_path):
    rng, rows = random.Random(0), []
    for place in range(30):
        first, second, third = rng.sample(list(CUES), 3)
        text = f"I am a woman of 30. I have {CUES[first]}. Also {CUES[second]} <script>x()</script>. PMH: gout."
        rows.append({"text": text, "diagnosis": rng.choice((first, third)), "differential": [first, third]})
        rows[-1]["fingerprint"] = place
    (tmp_path / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / "cases.jsonl"


def test_scores_and_curves_agree_with_scikit_learn_and_with_evaluate(cases):
    model, rows = WordSpotter(), [json.loads(line) for line in cases.read_text().splitlines()]
    result = checklist(cases, model, tests=[], keep_seen=True)
    [clean] = result.tests
    gold = np.array([[label in row["differential"] for label in CUES] for row in rows])
    scores = np.array([model.memberships(row["text"]) for row in rows])
    truths = [list(CUES).index(row["diagnosis"]) for row in rows]
    for place, threshold in enumerate(result.thresholds):
        chosen = (scores >= threshold) | (scores == scores.max(axis=1, keepdims=True))
        assert clean.curves["f1"][place] == pytest.approx(metrics.f1_score(gold, chosen, average="samples"))
        assert clean.curves["hamming_loss"][place] == pytest.approx(metrics.hamming_loss(gold, chosen))
        assert clean.curves["gtd"][place] == pytest.approx(chosen[range(30), truths].mean())
    assert clean.scores["gtd_0.2"] > clean.scores["gtd_0.5"] > clean.scores["gtd_0.95"]
    assert clean.scores["top5"] == pytest.approx(metrics.top_k_accuracy_score(truths, scores, k=5, labels=range(8)))
    [evaluated] = evaluate(cases, model, keep_seen=True, resamples=0).systems
    assert all(clean.scores[name] == getattr(evaluated, name) for name in ("precision", "recall", "f1", "gtd"))


def test_a_model_fails_just_the_tests_that_it_should(cases):
    result = checklist(cases, WordSpotter(), custom=cases)
    tests = {test.name: test for test in result.tests}
    assert {name for name, test in tests.items() if test.failed} == {"typos", "denials", "letter_case", "custom"}
    assert all(tests[name].tested == 29 for name in ("history", "third_person", "irrelevant", "custom"))
    assert tests["typos"].drop["f1"] == tests["clean"].scores["f1"] - tests["typos"].scores["f1"] > 0
    assert tests["custom"].failed == round(29 * (1 - tests["custom"].scores["top5"]))
    assert "1 patients" in result.notes[0]
    assert (
        result == checklist(cases, WordSpotter(), custom=cases) != checklist(cases, WordSpotter(), custom=cases, seed=1)
    )


def test_a_note_that_a_test_leaves_alone_is_assessed_once_and_still_counts(tmp_path):
    rows = [{"text": "heartburn", "diagnosis": "GERD"}, {"text": "I am pale. PMH: barking.", "diagnosis": "Anemia"}]
    rows.append({"text": "I have a fever.", "diagnosis": "Influenza"})
    (tmp_path / "cases.json").write_text(json.dumps(rows))
    batches = []
    _, history = checklist(tmp_path / "cases.json", WordSpotter(), tests=["history"], progress=batches.append).tests
    assert (batches, history.n, history.tested, history.scores["top1"]) == ([3, 1], 3, 1, 1)


def test_the_page_draws_the_curves_and_keeps_notes_as_text(cases, tmp_path):
    from html.parser import HTMLParser

    write_page(checklist(cases, WordSpotter(), tests=["typos", "denials"]), tmp_path / "page.html")
    page, tags, parser = (tmp_path / "page.html").read_text(encoding="utf-8"), [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(page)
    assert (tags.count("polyline"), tags.count("script"), page.count(DISCLAIMER)) == (4 * 3, 0, 1)
    assert "&lt;script&gt;" in page
    assert "ins" in tags


def test_the_command_tests_the_general_model_without_gold_and_names_a_bad_row(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("text,age\nBurning when I pee and I go very often.,30\nsecret cough,400\n")
    result = CliRunner().invoke(app, ["checklist", str(path), "--tests", "letter_case,history"])
    assert result.exit_code == 1
    assert "Letter case       1       0  0.00" in result.stdout
    assert all(part in result.stderr for part in ("row 3", "History excluded: no note"))
    assert "secret" not in result.output


def test_unusable_requests_are_refused(cases):
    with pytest.raises(InputError, match="choose from typos"):
        checklist(cases, WordSpotter(), tests=["typo"])
    cases.write_text('{"text": "fever", "fingerprint": 7}\n')
    with pytest.raises(InputError, match="trained on all 1"):
        checklist(cases, WordSpotter())
