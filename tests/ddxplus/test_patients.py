import ast
import json

import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ddxkit
from ddxkit import InputError
from ddxkit.ddxplus.catalogue import evidences, labels
from ddxkit.ddxplus.patients import parse_patient
from ddxkit.ddxplus.reports import render
from ddxkit.files.cases import read_cases
from ddxkit.files.literals import parse_literal

ROW = {
    "age": "31",
    "sex": "F",
    "pathology": "Bronchitis",
    "evidences": "['E_79', 'E_91', 'E_55_@_V_108', 'E_56_@_4', 'E_204_@_V_10']",
    "differential_diagnosis": "[['URTI', 0.0], ['Bronchitis', 0.7], ['Pneumonia', 0.3]]",
}


def test_the_differential_is_ranked_and_keeps_zero_probabilities():
    assert parse_patient(ROW).differential == ("Bronchitis", "Pneumonia", "URTI")


def test_the_french_release_gives_the_same_patient():
    french = "['f17.210', 'fievre', 'douleurxx_endroitducorps_@_joue_D_', 'douleurxx_intens_@_4', 'trav1_@_N']"
    assert parse_patient(ROW | {"evidences": french, "pathology": "Bronchite"}) == parse_patient(ROW)


@pytest.mark.parametrize(
    "change",
    [
        {"age": "31.0", "sex": "Woman"},
        {"age": 31.0, "sex": " female "},
        {"age": "31 years"},
        {"evidences": ROW["evidences"].replace("'", '"')},
        {"evidences": ROW["evidences"].replace(",", "")},
        {"differential_diagnosis": "[('URTI', 0), ('bronchitis', .7), ('Pneumonia', .3),]"},
    ],
)
def test_other_spellings_give_the_same_patient(change):
    assert parse_patient(ROW | change) == parse_patient(ROW)


@pytest.mark.parametrize(
    "stored",
    [
        lambda name, share: {"name": name, "probability": share},
        lambda name, share: {"p": share, "disease": name},
        lambda name, share: [name, str(share)],
    ],
)
def test_a_differential_as_parquet_stores_it(stored, tmp_path):
    pairs = [stored(*pair) for pair in ast.literal_eval(ROW["differential_diagnosis"])]
    path = tmp_path / "patients.parquet"
    pyarrow.parquet.write_table(pa.Table.from_pylist([ROW | {"differential_diagnosis": pairs}]), path)
    [record] = read_cases(path)
    assert record.gold.labels == ("Bronchitis", "Pneumonia", "URTI")


def test_the_fingerprint_ignores_order_but_not_age():
    shuffled = str(ast.literal_eval(ROW["evidences"])[::-1])
    assert parse_patient(ROW | {"evidences": shuffled}).fingerprint == parse_patient(ROW).fingerprint
    assert parse_patient(ROW | {"age": "32"}).fingerprint != parse_patient(ROW).fingerprint


def test_a_report_has_the_papers_layout():
    assert render(parse_patient(ROW)).splitlines()[1:] == [
        "Sex: Female, Age: 31",
        "Medical History:",
        "- I am a smoker.",
        "- I have not been abroad recently.",
        "Symptoms:",
        "- I have a fever.",
        "- I have pain in my cheek(R).",
        "- On a scale of 0-10, the intensity of the pain is 4.",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"evidences": "['E_999']"}, "unknown evidence E_999"),
        ({"evidences": "['E_91', "}, "EVIDENCES is not a list"),
        ({"evidences": "[" * 5000}, "EVIDENCES is not a list"),
        ({"evidences": "['E_91', 'E_79']" + " " * 20_000}, "EVIDENCES is over 20,000 characters"),
        ({"evidences": f"[0x{'f' * 5000}]"}, "EVIDENCES is not a list"),
        ({"evidences": f"[{'9' * 400}+1j]"}, "EVIDENCES is not a list"),
        ({"evidences": "[['E_91']]"}, "EVIDENCES must hold codes"),
        ({"age": "nan"}, "AGE"),
        ({"age": "121"}, "over 120"),
        ({"sex": "unknown"}, "SEX"),
        ({"differential_diagnosis": "[['URTI', NaN]]"}, "DIFFERENTIAL_DIAGNOSIS"),
        ({"differential_diagnosis": "[['URTI', 1e999]]"}, "DIFFERENTIAL_DIAGNOSIS"),
        ({"differential_diagnosis": [["URTI", "Pneumonia"]]}, "DIFFERENTIAL_DIAGNOSIS"),
        ({"differential_diagnosis": [{"name": "URTI", "probability": None}]}, "DIFFERENTIAL_DIAGNOSIS"),
        ({"pathology": "Gout"}, "'Gout' is not one of"),
        ({"differential_diagnosis": "[1]"}, "DIFFERENTIAL_DIAGNOSIS"),
    ],
)
def test_a_bad_row_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        parse_patient(ROW | change)


@settings(derandomize=True)
@given(st.lists(st.text("ab', \"[]\\", max_size=6), max_size=4))
def test_the_quick_list_reader_agrees_with_python(items):
    assert parse_literal(repr(items)) == parse_literal(json.dumps(items)) == items


def test_every_official_evidence_and_value_is_known(shared_data):
    for folder, spelling in (("", "code"), ("french", "french")):
        release = json.loads((shared_data / "ddxplus" / folder / "release_evidences.json").read_text("utf-8"))
        official = {f"{name}_@_{value}" for name, entry in release.items() for value in entry["possible-values"]}
        official |= {name for name, entry in release.items() if not entry["possible-values"]}
        assert {getattr(evidence, spelling) for evidence in evidences().values()} == official


@pytest.mark.parametrize(("name", "count"), [("official_sample.csv", 500), ("french/sample.csv", 150)])
def test_official_files_read_whole(shared_data, name, count):
    assert [record.error for record in read_cases(shared_data / "ddxplus" / name)] == [None] * count


def test_a_label_gets_the_same_code_as_gold_and_as_prediction():
    for spelling in ("label", "name"):
        coded = ddxkit.code([getattr(entry, spelling) for entry in labels()])
        assert [coding.code for coding in coded] == [entry.icd10 for entry in labels()]
