import json
from base64 import b64encode

import pytest
from fhirclient.models.bundle import Bundle
from fhirclient.models.patient import Patient
from markdown_it import MarkdownIt

import ddxkit
from ddxkit.schema import DISCLAIMER
from ddxkit.server.prefetch import Prefetch, read_case

PATIENT = {"resourceType": "Patient", "id": "7", "gender": "male", "birthDate": "1955-03-01"}
HEART = "Crushing chest pain spreading to the left arm, with sweating and shortness of breath."


def note(text=HEART, kind="text/plain", encoding="utf-8", **fields):
    return {
        "resourceType": "DocumentReference",
        "status": "current",
        "date": "2020-03-01T09:00:00Z",
        "subject": {"reference": "Patient/7"},
        "content": [{"attachment": {"contentType": kind, "data": b64encode(text.encode(encoding)).decode()}}],
    } | fields


def found(*notes):
    return {"resourceType": "Bundle", "type": "searchset", "entry": [{"resource": each} for each in notes]}


def call(client, **prefetch):
    body = {"hook": "patient-view", "hookInstance": "1", "context": {"patientId": "7", "userId": "Practitioner/1"}}
    return client.post("/cds-services/differential", json=body | {"prefetch": prefetch})


def test_discovery_names_what_the_call_needs_and_the_card_follows_the_specification(client):
    [service] = client.get("/cds-services").json()["services"]
    assert (service["id"], service["hook"], list(service["prefetch"])) == (
        "differential",
        "patient-view",
        ["patient", "note"],
    )
    [card] = call(client, patient=Patient(PATIENT).as_json(), note=Bundle(found(note())).as_json()).json()["cards"]
    leader = ddxkit.diagnose(HEART, age=65, sex="M").differential[0]
    assert (card["indicator"], card["source"]) == ("critical", {"label": "ddxkit (general)"})
    assert leader.name in card["summary"]
    assert len(card["summary"]) < 140
    assert all(part in card["detail"] for part in (leader.icd10, "2020-03-01", DISCLAIMER))


def test_the_newest_valid_note_is_read_with_the_age_on_its_day():
    notes = found(
        note("old", date="2020-03-01T10:00:00+05:00"),
        note("38 °C", "text/plain; charset=ISO-8859-1", "latin-1"),
        note("wrong", date="2021-01-01T00:00:00Z", status="entered-in-error"),
        {"resourceType": "OperationOutcome"},
    )
    for born, age in (("2019-09-01", 0.5), ("2019-03", 0.96), ("1980", 39.67), ("2020", 0)):
        case, _ = read_case(Prefetch(patient=PATIENT | {"birthDate": born}, note=notes), "7")
        assert (case.text, case.sex, round(case.age, 2)) == ("38 °C", "M", age)


@pytest.mark.parametrize("notes", [None, found(), note("Please renew my parking permit")])
def test_no_advice_is_no_cards(client, notes):
    assert call(client, patient=PATIENT, note=notes).json() == {"cards": []}


@pytest.mark.parametrize(
    ("prefetch", "status", "field"),
    [
        ({}, 412, "patient"),
        ({"patient": PATIENT}, 412, "note"),
        ({"patient": PATIENT, "note": {"resourceType": "OperationOutcome"}}, 412, "note"),
        ({"patient": PATIENT, "note": note(kind="application/pdf")}, 412, "note"),
        ({"patient": PATIENT, "note": note(content=[{"attachment": {"url": "Binary/1"}}])}, 412, "note"),
        ({"patient": PATIENT, "note": note("38 °C", encoding="latin-1")}, 422, "note"),
        ({"patient": PATIENT, "note": note(subject={"reference": "Patient/77"})}, 422, "note"),
        ({"patient": PATIENT | {"id": "8"}, "note": note()}, 422, "patient.id"),
        ({"patient": PATIENT | {"birthDate": "2021-02-01"}, "note": note()}, 422, "patient.birthDate"),
    ],
)
def test_missing_or_mismatched_data_is_refused(client, prefetch, status, field):
    response = call(client, **prefetch)
    assert (response.status_code, response.json()["field"]) == (status, f"prefetch.{field}")


def test_a_name_stays_text_in_the_cards_markdown(serve, llm_server):
    llm_server.answer = lambda _: json.dumps({"differential": ["Flu ![x](x.png) <img src=x>"]})
    [card] = call(serve([ddxkit.load("llm:small", base_url=llm_server.url)]), patient=None, note=note()).json()["cards"]
    assert "Flu ![x](x.png) &lt;img src=x&gt;" in MarkdownIt().render(card["detail"])
