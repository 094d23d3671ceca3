import json

import pytest

from ddxkit.errors import InputError
from ddxkit.files.cases import Columns, read_cases
from ddxkit.files.demographics import parse_age, parse_sex
from ddxkit.icd.term_files import read_gold, read_names


@pytest.mark.parametrize(
    ("cell", "years"),
    [
        *[(cell, 45) for cell in (45, 45.0, "45", "45.0", "45,0", " 45 y/o", "45 Years", "45-year-old", "４５")],
        *[(cell, 7) for cell in ("7e+00", "7.00E+00", "70e-1")],
        (".5", 0.5),
        ("6 months", 0.5),
        ("2y 3m", 2.25),
        ("3 wks", 0.057),
        (0, 0),
        *[(cell, None) for cell in ("", None, "N/A", float("nan"))],
    ],
)
def test_ages(cell, years):
    assert parse_age(cell) == years


@pytest.mark.parametrize("cell", [-1, 121, "45-50", "old", "1,234", True, "inf", "2021-03-04", "45 kg"])
def test_impossible_ages(cell):
    with pytest.raises(InputError, match="age"):
        parse_age(cell)


def test_sexes():
    assert [parse_sex(cell) for cell in ("F", "female", "Woman ", "m", "MALE.", "", "unknown")] == [
        *"FFFMM",
        None,
        None,
    ]
    with pytest.raises(InputError, match="sex '1'"):
        parse_sex(1)


def test_bad_rows_stand_in_place_and_never_quote_the_note(tmp_path):
    rows = [
        {
            "text": "cough",
            "age": "6 months",
            "gender": "Girl",
            "differential": "Croup; Asthma",
            "accepted_codes": "j05, J38",
        },
        {"text": "private words", "age": 450},
        {"text": "private words " * 20_000},
        {"id": 7.0, "text": None},
        {"id": "x"},
    ]
    path = tmp_path / "cases.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    first, old, long, empty, missing = read_cases(path)
    assert (first.case.id, first.case.age, first.case.sex) == ("1", 0.5, "F")
    assert (first.gold.labels, first.gold.accepted_codes) == (("Croup", "Asthma"), ("J05", "J38"))
    assert old.failure("m").reason == "row 2: the age '450' is over 120 years"
    assert long.error == "row 3: the note has 280,000 characters; the limit is 200,000"
    assert (empty.case.id, empty.case.text) == ("7", "")
    assert missing.error == "row 5: 'text' is missing"


def test_chosen_columns(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text("Case No,Clinical Note\n007,cough\n")
    (record,) = read_cases(path, columns=Columns(text="clinical note", id="Case No"))
    assert (record.case.id, record.case.text) == ("007", "cough")
    with pytest.raises(InputError, match=r"no 'years' column; its columns are: Case No, Clinical Note.*--age-column"):
        next(read_cases(path, columns=Columns(text="clinical note", age="years")))


@pytest.mark.parametrize(
    ("headers", "cells", "chosen", "years"),
    [
        ("Age (months)", "6", "age", 0.5),
        ("Age (in months)", "2 years", "age", 2),
        ("ageMonths", "N/A", "age", None),
        ("age_in_days,Age [years]", "3,40", "age", 40),
        ("age_years,age_months", ",18", "age", 1.5),
        ("Child (mo)", "18", "child (mo)", 1.5),
        ("gestational_age_weeks,age_group", "32,4", "age", None),
    ],
)
def test_a_header_gives_the_unit_of_age(tmp_path, headers, cells, chosen, years):
    path = tmp_path / "cases.csv"
    path.write_text(f"text,{headers}\ncough,{cells}\n")
    (record,) = read_cases(path, columns=Columns(age=chosen))
    assert record.case.age == years


def test_ddxplus_patients_are_rendered(tmp_path):
    path = tmp_path / "patients.csv"
    path.write_text(
        "AGE,SEX,EVIDENCES,PATHOLOGY,DIFFERENTIAL_DIAGNOSIS\n"
        "3,M,\"['E_91', 'E_202']\",Croup,\"[['URTI', 0.0], ['Croup', 1.0]]\"\n"
        "3,M,\"['E_999']\",Croup,[]\n"
    )
    good, bad = read_cases(path)
    assert "barking" in good.case.text
    assert (good.gold.diagnosis, good.gold.labels) == ("Croup", ("Croup", "URTI"))
    assert good.fingerprint is not None
    assert bad.error == "row 3: unknown evidence E_999"


def test_a_file_without_gold_is_refused_where_gold_is_needed(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text("text,Final Dx\ncough,Asthma\n")
    with pytest.raises(InputError, match="its columns are: text, Final Dx; choose one with --diagnosis-column"):
        next(read_cases(path, needs_gold=True))


def test_chosen_columns_of_names(tmp_path):
    path = tmp_path / "names.csv"
    path.write_text("Case No,Final Dx,Billed\n007,Croup,j05.0\n")
    assert list(read_names(path, "final dx", id_column="case no")) == [("Croup", "007", None)]
    assert read_gold(path, text_column="Final Dx", code_column="Billed") == [("Croup", ("J05.0",))]
    with pytest.raises(InputError, match="Case No, Final Dx, Billed; choose one with --id-column"):
        next(read_names(path, "final dx", id_column="mrn"))
    with pytest.raises(InputError, match="Case No, Final Dx, Billed; choose one with --code-column"):
        read_gold(path, text_column="final dx")
