import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from fhir.resources.R4B.bundle import Bundle as TypedBundle
from fhirclient.models.bundle import Bundle

import ddxkit
from ddxkit import Assessment, Case, Diagnosis, Finding
from ddxkit.formats.fhir import bundle
from ddxkit.schema import DISCLAIMER


def validated(whole):
    """fhirclient knows R4's structure. fhir.resources checks values too, by R4B, which kept these resources."""
    assert Bundle(whole, strict=True).as_json() == whole
    TypedBundle.model_validate(whole)
    text = json.dumps(whole)
    assert not re.search(r': (null|""|\[\]|\{\})', text)
    assert set(re.findall(r'"reference": "([^"]+)', text)) <= set(re.findall(r'"fullUrl": "([^"]+)', text))
    return {entry["fullUrl"]: entry["resource"] for entry in whole.get("entry", [])}


def test_the_impression_refers_to_coded_conditions_in_rank_order():
    findings = [Finding(id="head_pain"), Finding(id="fever", status="absent"), Finding(id="nausea", status="uncertain")]
    [assessment] = ddxkit.load().assess([Case(id="c1", age=0.5, sex="F", findings=findings)], top=3)
    resources = validated(bundle(assessment))
    *_, risk, impression = resources.values()
    candidates = assessment.differential + assessment.do_not_miss
    conditions = [resources[each["itemReference"]["reference"]] for each in impression["finding"]]
    assert [each["code"]["coding"] for each in conditions] == [
        [{"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": each.icd10}] for each in candidates
    ]
    assert {each["verificationStatus"]["coding"][0]["code"] for each in conditions} == {"differential"}
    assert [each["probabilityDecimal"] for each in risk["prediction"]] == [each.probability for each in candidates]
    observed = [resources[each["reference"]] for each in impression["investigation"][0]["item"]]
    assert [each.get("valueBoolean") for each in observed] == [True, False, None, None]
    assert observed[-1]["valueQuantity"]["value"] == 0.5
    assert resources[impression["subject"]["reference"]]["gender"] == "female"
    assert impression["note"][0] == {"text": DISCLAIMER}


@pytest.mark.parametrize(
    ("fields", "kinds"),
    [
        ({"status": "insufficient", "reason": "The note is empty."}, ["Patient", "ClinicalImpression"]),
        ({"status": "error", "reason": "row 2: no text"}, ["OperationOutcome"]),
        ({"status": "ok", "differential": [Diagnosis(name="Flurbic")]}, ["Patient", "Condition", "ClinicalImpression"]),
    ],
)
def test_sparse_assessments_are_valid(fields, kinds):
    resources = validated(bundle(Assessment(id=" ", model="llm:small", **fields)))
    assert [each["resourceType"] for each in resources.values()] == kinds


def test_the_command_gives_a_bundle_for_a_note_and_a_bundle_of_bundles_for_a_file(tmp_path):
    command = [Path(sys.executable).with_name("ddx"), "diagnose", "--format", "fhir"]
    output = subprocess.check_output([*command, "Zebediah has a cough and a fever"], text=True)
    assert [*validated(json.loads(output)).values()][-1]["finding"]
    assert "Zebediah" not in output
    (tmp_path / "cases.csv").write_text("id,text\na,cough\nb,headache\n")
    output = subprocess.check_output([*command, "--input", tmp_path / "cases.csv"])
    assert [each["identifier"]["value"] for each in validated(json.loads(output)).values()] == ["a", "b"]
