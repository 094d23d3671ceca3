import csv
import gzip
import io
import json
import random
import sys
import zipfile
from datetime import date

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from ddxkit.errors import InputError
from ddxkit.files import sources
from ddxkit.files.output import csv_text
from ddxkit.files.records import parquet_rows
from ddxkit.files.tables import read_rows

NOTE = 'Fièvre, "barking" cough;\nno rash'
RECORDS = [{"id": "007", "text": NOTE, "age": 45}, {"id": "8", "text": "=1+1", "age": None}]
EXPECTED = [("007", NOTE, "45"), ("8", "=1+1", "")]


def delimited(header=("id", "text", "age"), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows([header, *(record.values() for record in RECORDS)])
    return stream.getvalue()


def read(path, **options):
    return [(row.text("id"), row.text("text"), row.text("age")) for row in read_rows(path, ["text"], **options)]


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", delimited()),
        ("A.CSV", "\ufeff" + delimited(lineterminator="\n")),
        ("a.csv", "sep=;\n" + delimited(delimiter=";")),
        ("a.csv", delimited(delimiter="\t")),
        ("a.tsv", delimited(delimiter="\t")),
        ("a.csv", delimited(header=(" ID", "Text ", "AGE"))),
        ("a.csv", "Clinic notes, March\nExported:,today\n,,\n\n" + delimited() + ",,\n\n"),
        ("a.csv.gz", gzip.compress(delimited().encode())),
        ("a.jsonl", "\r\n\r\n".join(map(json.dumps, RECORDS))),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.jsonl", json.dumps(RECORDS, indent=1)),
        ("a.json", json.dumps({"version": 1, "cases": RECORDS}, indent=1)),
        ("a.json", json.dumps({key: {"5": RECORDS[0][key], "2": RECORDS[1][key]} for key in RECORDS[0]})),
        ("a", json.dumps(RECORDS)),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, content):
    assert read(saved(tmp_path, name, content)) == EXPECTED


@pytest.mark.parametrize("member", ["patients", "folder/patients.csv"])
def test_zip_with_one_table(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(member, delimited())
        archive.writestr("__MACOSX/._patients", "x")
    assert read(tmp_path / "a.zip") == EXPECTED


def test_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"strings_to_formulas": False}) as book:
        book.add_worksheet().write_row(0, 0, ["About", "this file"])
        sheet = book.add_worksheet()
        for number, cells in enumerate([["Notes"], ["ID", "Text", "Age"], ["007", NOTE, 45], [8, "=1+1"]], 2):
            sheet.write_row(number, 1, cells)
    assert read(tmp_path / "a.xlsx") == EXPECTED
    assert [row.number for row in read_rows(tmp_path / "a.xlsx", ["text"])] == [5, 6]


def test_parquet(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == EXPECTED


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(delimited().encode())))
    assert read("-") == EXPECTED


def test_commas_are_text_in_a_file_of_one_column(tmp_path):
    path = saved(tmp_path, "a.csv", 'text\ncough, fever\n"rash, itch"\n')
    assert [text for _, text, _ in read(path)] == ["cough, fever", "rash, itch"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    path = saved(tmp_path, "a.csv", delimited().encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert read(path, encoding=encoding) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,text\n1,a\n2,cough, fever\n3,c\n"),
        ("a.csv", 'id,text\n1,a\n2,"barking" cough\n3,c\n'),
        ("a.jsonl", '\n{"text": "a"}\n{"text": \n{"text": "c"}\n'),
        ("a.jsonl", '\n{"text": "a"}\n' + "[" * 100_000 + '\n{"text": "c"}\n'),
    ],
    ids=["unquoted comma", "stray quote", "cut line", "deep line"],
)
def test_a_bad_row_is_reported_in_place(tmp_path, name, content):
    rows = list(read_rows(saved(tmp_path, name, content), ["text"]))
    assert [(row.number, bool(row.error)) for row in rows] == [(2, False), (3, True), (4, False)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no rows"),
        ("a.csv", "id,text\n", "no rows"),
        ("a.csv", "Case;Story\n1;cough\n", "no 'text' column; its columns are: Case, Story"),
        ("a.csv", "text,Text\na,b\n", "two columns are named 'text'"),
        ("a.csv", 'id,text\n1,"cough\n2,fever\n', "line 2: a quote opens"),
        ("a.csv", "text\n" + "a" * 2_000_001, "line 2: a cell is over"),
        ("a.csv.gz", gzip.compress(delimited().encode())[:-12], "damaged"),
        ("a.zip", "id,text", "damaged"),
        ("a.xlsx", "id,text", "damaged"),
        ("a.parquet", "id,text", "damaged"),
        ("a.json", '[\n{"text": "a"},\n]', "line [23]: not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_an_unusable_file_gets_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, name, content))


def test_a_note_in_place_of_the_header_is_not_quoted(tmp_path):
    with pytest.raises(InputError) as raised:
        read(saved(tmp_path, "a.csv", "1,Mrs Okafor has had a cough for a week\n2,fever\n"))
    assert "Okafor" not in str(raised.value)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text('=+-@\t\r\n",;|é a'), min_size=1, max_size=4))
def test_written_cells_are_never_formulas_and_read_back(tmp_path_factory, texts):
    written = csv_text([["id", "text"], *(["x", text] for text in texts)])
    assert not any(row[1].startswith(tuple("=+-@\t\r")) for row in csv.reader(io.StringIO(written, newline="")))
    path = saved(tmp_path_factory.getbasetemp(), "round.csv", written)
    assert [row.text("text") for row in read_rows(path, ["text"])] == [text.strip() for text in texts]


def test_units_totals_and_fences_are_no_records_but_an_empty_note_is(tmp_path):
    content = 'ID,Text,Age (years)\n,,years\n1,,30\n2,"```\ncough\n```",\nTotal,rash,\n,,-\nTotal:,,30\n```\n'
    assert read(saved(tmp_path, "a.csv", "```csv\n" + content)) == [
        ("1", "", "30"),
        ("2", "```\ncough\n```", ""),
        ("Total", "rash", ""),
        ("", "", "-"),
    ]
    assert read(saved(tmp_path, "a.jsonl", '```json\n{"text": "a"}\n```\n')) == [("", "a", "")]


def test_a_row_of_words_is_no_total(tmp_path):
    assert read(saved(tmp_path, "a.csv", "text,health,id\ncough,poor,a\n,average,b\n"))[1] == ("b", "", "")


def test_columns_keyed_by_row_number_lose_no_row(tmp_path):
    content = '{"id": {"0": "a"}, "text": {"0": "cough", "1": "rash"}}'
    assert read(saved(tmp_path, "a.json", content)) == [("a", "cough", ""), ("", "rash", "")]


def test_a_unit_that_changes_the_meaning_is_not_passed_over(tmp_path):
    assert read(saved(tmp_path, "a.csv", "text,age\n,months\ncough,6\n"))[0] == ("", "", "months")


def test_a_title_with_a_comma_above_one_column(tmp_path):
    assert read(saved(tmp_path, "a.csv", "Notes, March\ntext\ncough, fever\n")) == [("", "cough, fever", "")]


def test_workbook_cells_of_every_type(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet()
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text", "age"])
        sheet.write_datetime(1, 0, date(2024, 1, 2), book.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.write_formula(1, 1, '="dry "&"cough"', None, "dry cough")
        sheet.write_formula(1, 2, "=40+5", None, 45)
        sheet.write_row(2, 0, [123456789012, "rash"])
        sheet.write_formula(2, 2, "=1/0", None, "#DIV/0!")
    assert read(tmp_path / "a.xlsx") == [("2024-01-02", "dry cough", "45"), ("123456789012", "rash", "")]


def test_a_late_byte_of_another_encoding(tmp_path):
    with pytest.raises(InputError, match="--encoding"):
        read(saved(tmp_path, "a.csv", ("text\n" + "cough\n" * 20_000 + "fièvre\n").encode("cp1252")))


def test_a_byte_order_mark_is_no_part_of_the_header_in_any_encoding(tmp_path):
    assert (
        read(saved(tmp_path, "a.csv", ("\ufeff" + delimited()).encode("utf-16-le")), encoding="utf-16-le") == EXPECTED
    )


@pytest.mark.parametrize("name", ["a.json.gz", "a.zip", "a.xlsx"])
def test_a_small_file_that_unpacks_to_a_huge_one_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(sources, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    content = b"[" + b"\n" * 2_000_000 + b"]"
    if name.endswith(".gz"):
        saved(tmp_path, name, gzip.compress(content))
    else:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.json", content)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        read(tmp_path / name)


def test_a_stray_cell_far_from_the_table(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="spans too many cells"):
        read(tmp_path / "a.xlsx")


def test_parquet_is_read_in_pieces_of_a_row_group(tmp_path):
    notes = [random.Random(seed).randbytes(500).hex() for seed in range(20_000)]
    pyarrow.parquet.write_table(pyarrow.table({"text": notes}), tmp_path / "a.parquet")
    with (tmp_path / "a.parquet").open("rb") as file:
        rows = parquet_rows(file, "a.parquet")
        assert next(rows).text("text") == notes[0]
        assert file.tell() < (tmp_path / "a.parquet").stat().st_size / 4
