import csv
import json

import pytest


@pytest.mark.parametrize(
    ("format_", "ids"),
    [
        ("jsonl", lambda text: [json.loads(line)["id"] for line in text.splitlines()]),
        ("json", lambda text: [each["id"] for each in json.loads(text)]),
        ("csv", lambda text: [row["id"] for row in csv.DictReader(text.splitlines())]),
        ("fhir", lambda text: [each["resource"]["identifier"]["value"] for each in json.loads(text)["entry"]]),
    ],
)
def test_a_folder_is_one_table_in_every_format(ddx, write_folder, tmp_path, format_, ids):
    expected = write_folder(tmp_path, 600)
    result = ddx("diagnose", "--input", tmp_path, "--format", format_, "--top", 1)
    assert ids(result.stdout) == expected
    assert result.returncode == 1
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [
        "a.parquet, row 4",
        "day=2/d.jsonl, row 300",
    ]


def test_rows_without_ids_are_numbered_through_the_folder(ddx, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("text\ncough\nfever\n")
    result = ddx("diagnose", "--input", tmp_path, "--format", "json")
    assert [each["id"] for each in json.loads(result.stdout)] == ["1", "2", "3", "4"]


def test_names_keep_their_ids_when_only_a_later_file_has_any(ddx, tmp_path):
    (tmp_path / "a.csv").write_text("term\ngout\n")
    (tmp_path / "b.csv").write_text("id,term\n007,croup\n")
    rows = csv.DictReader(ddx("code", "--input", tmp_path, "--format", "csv").stdout.splitlines())
    assert [(row["id"], row["code"]) for row in rows] == [("", "M10.9"), ("007", "J05.0")]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"notes.docx": ""}, [], "has no Parquet, CSV"),
        ({"a.csv": "text\n"}, [], "have no rows"),
        ({"a.csv": "text\ncough\n", "b.csv": "note\ncough\n"}, [], "b.csv has no 'text' column"),
        ({"a.csv": "text\ncough\n"}, ["--output", "answers.csv"], "would become part of the input"),
    ],
)
def test_an_unusable_folder_is_refused(ddx, tmp_path, files, options, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = ddx("diagnose", "--input", ".", *options, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(files)
