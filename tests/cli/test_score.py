import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from ddxkit.cli import app

NAME = "=A_1 | [red]<b>50%"


@pytest.fixture
def files(tmp_path):
    gold, answers = tmp_path / "gold.csv", tmp_path / "answers.csv"
    gold.write_text("id,diagnosis\n1,J18.9\n2,I10\n")
    answers.write_text(f"id,{NAME},other\n1,J18.9,J20.9\n2,I10,\n")
    return [str(gold), str(answers)]


def printed(*arguments):
    result = CliRunner().invoke(app, ["score", *arguments])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_every_format_has_the_scores_and_keeps_names_as_text(files):
    best, other = json.loads(printed(*files, "--format", "json"))["systems"]
    assert (best["name"], best["n"], best["hdf1"], other["hdf1"], other["answered"]) == (NAME, 2, 1, 0.125, 0.5)
    assert "f1" not in best
    rows = list(csv.DictReader(printed(*files, "--format", "csv").splitlines()))
    assert [(row["name"], row["hdf1"]) for row in rows] == [(f"'{NAME}", "1.0"), ("other", "0.125")]
    html = MarkdownIt("js-default").render(printed(*files, "--format", "markdown"))
    assert "<td>=A_1 | [red]&lt;b&gt;50%</td>" in html
    assert r"=A\_1 $|$ {[}red]$<$b$>$50\% & 100.0" in printed(*files, "--format", "latex")
    assert NAME in printed(*files)


@pytest.mark.parametrize(("row", "status", "message"), [("1,B23.0", 1, "B23.0 is not in"), ("2,I10", 2, "'2' twice")])
def test_exit_status(files, tmp_path, row, status, message):
    Path(files[1]).write_text(f"id,differential\n2,I10\n{row}\n")
    output = tmp_path / "scores.json"
    command = [Path(sys.executable).with_name("ddx"), "score", *files, "--output", output]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, output.exists()) == (status, status == 1)
    assert message in result.stderr
    if output.exists():
        assert json.loads(output.read_text())["systems"][0]["top1"] == 0.5


def test_the_report_never_replaces_an_input(files):
    result = CliRunner().invoke(app, ["score", *files, "--report", files[1]])
    assert ".html" in str(result.exception)
    assert Path(files[1]).read_text().startswith("id,")
