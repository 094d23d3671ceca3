import json
import subprocess
import sys
from pathlib import Path

import pytest

from ddxkit.schema import DISCLAIMER

DDX = str(Path(sys.executable).with_name("ddx"))
CASES = (
    "id,text,age,diagnosis\n"
    "007,Burning when I pee and I go very often,30,Urinary tract infection\n"
    "b,secret cough,400,Asthma\n"
    "=1+1,Sneezing and a runny nose and itchy eyes,20,Hay fever\n"
)


def ddx(*arguments, stdin=""):
    return subprocess.run([DDX, *map(str, arguments)], input=stdin, capture_output=True, text=True, check=False)


def test_a_note_gives_a_table_with_reasons_and_one_disclaimer():
    result = ddx("diagnose", "65M, crushing chest pain, sweating. No fever. Zorb [bold] wug\x1b[2J")
    assert (result.returncode, result.stderr) == (0, "")
    assert all(part in result.stdout for part in ("65 years, male", "I21", "emergency", "For", "Against", "[bold]"))
    assert result.stdout.count(DISCLAIMER) == 1
    assert "\x1b" not in result.stdout


def test_standard_input_and_json():
    assessment = json.loads(
        ddx("diagnose", "--format", "json", "--top", "2", stdin="My son is 3\nand has a fever").stdout
    )
    assert (assessment["age"], assessment["sex"], len(assessment["differential"])) == (3, "M", 2)
    assert set(assessment["differential"][0]) == {"name", "icd10", "probability", "urgency", "for", "against"}


@pytest.mark.parametrize("ending", ["jsonl", "csv", "json"])
def test_a_bad_row_is_reported_in_place_and_score_reads_the_rest(tmp_path, ending):
    cases, output = tmp_path / "cases.csv", tmp_path / f"out.{ending}"
    cases.write_text(CASES)
    result = ddx("diagnose", "--input", cases, "--output", output)
    assert result.returncode == 1
    assert "row 3" in result.stderr
    assert "secret" not in result.stderr
    assert "\n=1+1" not in output.read_text()
    [system] = json.loads(ddx("score", cases, output, "--format", "json").stdout)["systems"]
    assert (system["n"], round(system["top5"], 2)) == (3, 0.67)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a cough", "--age", "300"], "age"),
        (["--input", "missing.csv"], "missing.csv"),
        (["a cough", "--model", "ddxplus", "--conditions", "mine.txt"], "general"),
    ],
)
def test_unusable_input_exits_2_with_one_line(arguments, message):
    result = ddx("diagnose", *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


def test_an_interview_asks_again_after_a_bad_answer_and_ends_with_the_table():
    result = ddx("interview", "I have a headache", stdin="30\nf\nbanana\ny\n?\nq\n")
    assert result.returncode == 0
    assert "answer yes, no or don't know" in result.stderr
    assert "30 years, female" in result.stdout
