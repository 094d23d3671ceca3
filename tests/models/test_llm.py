import json

import pytest
from typer.testing import CliRunner

import ddxkit
from ddxkit.cli import app
from ddxkit.schema import Case


@pytest.mark.parametrize(
    ("answer", "status", "codes"),
    [
        ('{"differential": ["Pneumonia", "pneumonia", "Acute bronchitis", "Asthma"]}', "ok", ["J18.9", "J20.9"]),
        ("Certainly:\n1. **Pneumonia** - fever\n2. Acute bronchitis: cough", "ok", ["J18.9", "J20.9"]),
        ('{"differential": []}', "insufficient", []),
        ("I am sorry, I cannot give medical advice.", "error", []),
        ('{"error": "overloaded"}', "error", []),
        ('{"differential": ["Pneumo', "error", []),
    ],
)
def test_answers_are_checked_and_coded(llm_server, answer, status, codes):
    llm_server.answer = lambda _: answer
    model = ddxkit.load("llm:tiny:1b", base_url=llm_server.url)
    empty, assessment = model.assess([Case(text=" ", age=3), Case(text="Cough and fever.", age=70, sex="F")], top=2)
    assert (assessment.status, [each.icd10 for each in assessment.differential]) == (status, codes)
    assert (empty.status, assessment.urgency, assessment.model) == ("insufficient", None, "llm:tiny:1b")
    sent = {(request["model"], request["messages"][1]["content"]) for request in llm_server.requests}
    assert sent == {("tiny:1b", "Age: 70 years\nSex: female\nCough and fever.")}


def test_what_diagnose_writes_scores_as_evaluate_does(llm_server, tmp_path):
    llm_server.answer = lambda _: '{"differential": ["Acute bronchitis", "Pneumonia"]}'
    cases = tmp_path / "cases.csv"
    cases.write_text("text,diagnosis\nCough and fever,pneumonia\nHeartburn,acid reflux\n")
    model = ["--model", "llm:tiny", "--base-url", llm_server.url]

    def scores(*arguments):
        (system,) = json.loads(CliRunner().invoke(app, [*map(str, arguments), "--format", "json"]).stdout)["systems"]
        return system["name"], system["top1"], system["top3"], system["hdr"]

    assert scores("evaluate", cases, *model) == ("llm:tiny", 0, 0.5, 0.5)
    for answers in (tmp_path / f"answers.{ending}" for ending in ("csv", "json", "jsonl")):
        CliRunner().invoke(app, ["diagnose", "--input", str(cases), "--output", str(answers), *model])
        assert scores("score", cases, answers) == ("llm:tiny", 0, 0.5, 0.5)
    assert len(llm_server.requests) == 2
