import csv
import json
import subprocess
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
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


def test_partition_folders_stand_for_columns(ddx, tmp_path):
    table = {"id": ["a", "b", "c"], "text": ["cough"] * 3, "Sex": ["F", "M", None], "age": ["6 months", "70", "3"]}
    pyarrow.parquet.write_to_dataset(pyarrow.table(table), tmp_path, partition_cols=["Sex", "age"])
    answers = json.loads(ddx("diagnose", "--input", tmp_path, "--format", "json").stdout)
    assert [(each["id"], each["sex"], each["age"]) for each in answers] == [
        ("a", "F", 0.5),
        ("b", "M", 70),
        ("c", None, 3),
    ]


def test_a_linked_folder_is_read_and_other_files_are_named(ddx, tmp_path):
    for name in ("cases", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.csv").write_text("text\ngout\n")
    (tmp_path / "cases" / "more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "cases" / "000000_0").write_text("text\ncroup\n")
    result = ddx("code", "--input", "cases", "--format", "jsonl", cwd=tmp_path)
    assert (result.stdout.count("\n"), "not read: cases/000000_0" in result.stderr) == (2, True)


def test_output_redirected_into_the_input_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("text\ngout\n")
    with (tmp_path / "out.csv").open("w") as file:
        command = [Path(sys.executable).with_name("ddx"), "code", "--input", tmp_path, "--format", "csv"]
        result = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, text=True, timeout=60)
    assert (result.returncode, "also an input" in result.stderr) == (2, True)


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
        ({"a.csv": "text,yrs\ncough,3\n", "b.csv": "text\ncough\n"}, ["--age-column", "yrs"], "b.csv has no 'yrs'"),
        ({"a.csv": "text\ncough\n"}, ["--output", "answers.csv"], "would become part of the input"),
    ],
)
def test_an_unusable_folder_is_refused(ddx, tmp_path, files, options, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = ddx("diagnose", "--input", ".", *options, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(files)
