import csv
import io
import json

import pytest
from typer.testing import CliRunner

from ddxkit.cli import app
from ddxkit.errors import InputError


def run(*arguments, stdin=None):
    return CliRunner().invoke(app, ["code", *map(str, arguments)], input=stdin, catch_exceptions=False)


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_line_for_each_term_in_order():
    result = run("gout", "flurbic syndrome", "gout", "--format", "jsonl")
    first, second, third = records(result)
    assert result.exit_code == 0
    assert list(first) == ["text", "code", "title", "confidence", "alternatives"]
    assert (first["code"], len(first["alternatives"]), second["code"], third) == ("M10.9", 14, None, first)


def test_a_byte_that_is_not_text_is_written_as_its_escape():
    assert records(run("caf\udce9 gout", "--format", "jsonl"))[0]["text"] == "caf\\udce9 gout"


def test_the_table_keeps_markup_as_text_and_explains_the_unmapped():
    table = run("[red]gout", "B23.0").stdout
    assert "[red]gout" in table
    assert "WHO" in table


def test_lines_on_standard_input_keep_their_commas():
    result = run("--input", "-", "--format", "jsonl", stdin="hand, foot and mouth disease\r\n\r\ngout\r\n")
    assert [record["code"] for record in records(result)] == ["B08.4", "M10.9"]


def test_a_damaged_row_keeps_its_place_and_exits_1(tmp_path):
    path = tmp_path / "names.jsonl"
    path.write_text('{"id": 7, "text": "gout"}\n{"text": \n{"id": 9, "text": "croup"}\n')
    result = run("--input", path, "--format", "jsonl")
    assert [(each.get("id"), each["code"]) for each in records(result)] == [
        ("7", "M10.9"),
        (None, None),
        ("9", "J05.0"),
    ]
    assert result.exit_code == 1
    assert "row 2" in result.stderr


def test_corrected_csv_output_serves_as_overrides(tmp_path):
    path = tmp_path / "codes.csv"
    run("=gout", "angina", "--output", path)
    assert next(csv.DictReader(io.StringIO(path.read_text())))["text"] == "'=gout"
    path.write_text(path.read_text().replace("I20.9", "i200", 1))
    result = run("Angina", "=gout", "--overrides", path, "--format", "jsonl")
    assert [(record["code"], record["confidence"]) for record in records(result)] == [("I20.0", 1), ("M10.9", 1)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("text,code\ngout,M10.9\nAIDS,B23.0\n", r"row 3: B23\.0 is not in ICD-10-CM"),
        ("text,code\ngout,M10.9\nGout,M10.00\n", "row 3: an earlier row"),
        ("text,note\ngout,M10.9\n", "no 'code' column"),
    ],
)
def test_bad_overrides_are_refused_by_row(tmp_path, rows, message):
    (tmp_path / "overrides.csv").write_text(rows)
    with pytest.raises(InputError, match=message):
        run("gout", "--overrides", tmp_path / "overrides.csv")


def test_gold_gives_the_accuracy_of_each_stage(tmp_path):
    path = tmp_path / "gold.csv"
    path.write_text("text,accepted_codes\nanaphylaxis,T78.2XXA\npneumonia,J18.1\ncroup,S72.009\nflurbic syndrome,R69\n")
    retrieval, reranked = records(run("--gold", path, "--format", "jsonl"))
    assert retrieval["stage"] == "bundled retriever"
    assert [reranked[key] for key in ("n", "exact", "category", "top15", "unmapped")] == [4, 0.25, 0.5, 0.5, 0.25]


def test_a_named_retriever_supplies_the_candidates(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import BoW

    monkeypatch.setenv("DDX_CACHE_DIR", str(tmp_path / "cache"))
    SentenceTransformer(modules=[BoW(["gout", "cholera"])]).save(str(tmp_path / "model"), create_model_card=False)
    (record,) = records(run("cholera", "--retriever", tmp_path / "model", "--format", "jsonl"))
    assert record["code"] == "A00.9"
    assert len(list((tmp_path / "cache").iterdir())) == 1
