import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

import ddxkit
from ddxkit.schema import MAX_NOTE_CHARACTERS
from ddxkit.server import limits

NOTE = "Zebediah, 65M, has crushing chest pain and is sweating. No fever."
JSON = {"Content-Type": "application/json"}


def in_python(*cases, model="general", **options):
    assessments = ddxkit.load(model).assess([ddxkit.Case(**case) for case in cases], **options)
    return [each.model_dump(mode="json") for each in assessments]


def test_a_case_gets_what_python_gives(client):
    case = {"text": NOTE, "age": 70, "findings": [{"id": "cough", "status": "absent"}], "ignore": ["sweating"]}
    assert [client.post("/v1/diagnose", json=case).json()] == in_python(case)
    answer = client.post("/v1/diagnose", json=case | {"model": "ddxplus", "threshold": 0.1}).json()
    assert [answer] == in_python(case, model="ddxplus", threshold=0.1)
    assert client.post("/v1/diagnose", json={"text": ""}).json()["status"] == "insufficient"


def test_a_batch_keeps_its_order_and_reports_a_bad_case_in_place(client):
    cases = [{"id": "a", "text": NOTE}, {"findings": [{"id": "flurbic"}]}, {"findings": [{"id": "fever"}]}]
    answers = client.post("/v1/diagnose", json={"cases": cases, "top": 2}).json()
    assert [(each["id"], len(each["differential"])) for each in answers] == [("a", 2), ("2", 0), ("3", 2)]
    assert answers[1]["status"] == "error"


def test_clients_at_once_each_get_their_own_answer(client):
    bodies = [{"id": str(age), "text": f"{age}F with a cough", "top": 1 + age % 3} for age in range(20, 52)]
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda body: client.post("/v1/diagnose", json=body).json(), bodies))
    assert answers == [in_python(body, top=body["top"])[0] for body in bodies]


def test_a_client_runs_an_interview_by_sending_its_answers_back(client):
    case, asked = {"age": 30, "sex": "F", "findings": [{"id": "head_pain"}]}, []
    for _ in range(3):
        asked.append(client.post("/v1/diagnose", json=case).json()["questions"][0]["finding"])
        case["findings"].append({"id": asked[-1], "status": "absent"})
    assert len(set(asked)) == 3


@pytest.mark.parametrize(
    ("path", "body", "status", "field"),
    [
        ("diagnose", {}, 422, "text"),
        ("diagnose", [NOTE], 422, "body"),
        ("diagnose", {"text": [NOTE]}, 422, "text"),
        ("diagnose", {"txet": NOTE}, 422, "txet"),
        ("diagnose", {NOTE: 1}, 422, "(other)"),
        ("diagnose", {"text": NOTE, "age": True}, 422, "age"),
        ("diagnose", {"text": NOTE, "sex": NOTE}, 422, "sex"),
        ("diagnose", {"text": "Zebediah is 400 years old and coughs"}, 422, "text"),
        ("diagnose", {"findings": [{"id": NOTE}]}, 422, "findings.0.id"),
        ("diagnose", {"findings": [{"id": "fever", "absent": True}]}, 422, "findings.0.absent"),
        ("diagnose", {"findings": [{"id": "fever", "side": "left"}]}, 422, "findings.0.side"),
        ("diagnose", {"cases": [{"text": NOTE}, {"text": NOTE, "age": -1}]}, 422, "cases.1.age"),
        ("diagnose", {"text": NOTE, "model": "llm:Zebediah"}, 422, "model"),
        ("diagnose", {"text": NOTE, "model": "./Zebediah"}, 422, "model"),
        ("diagnose", {"text": NOTE.ljust(MAX_NOTE_CHARACTERS + 1)}, 413, "text"),
        ("diagnose", {"cases": [{"text": NOTE}] * (limits.CASES + 1)}, 413, "cases"),
        ("diagnose", {"text": NOTE + "\ud800"}, 400, "body"),
        ("diagnose", {"text": NOTE, "age": float("nan")}, 400, "body"),
        ("code", {"terms": NOTE}, 422, "terms"),
        ("code", {"terms": ["flu"] * (limits.TERMS + 1)}, 413, "terms"),
        ("score", {"gold": [["flu"]]}, 422, "predictions"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_names_the_field_and_does_not_echo_the_note(client, server, path, body, status, field):
    response = client.post(f"/v1/{path}", content=json.dumps(body), headers=JSON)
    assert (response.status_code, response.json()["field"]) == (status, field)
    assert "Zebediah" not in response.text + server.log.read_text()


def test_a_body_must_be_json_and_within_the_limit_even_without_a_length(client):
    assert client.post("/v1/diagnose", data={"text": NOTE}).json()["field"] == "Content-Type"
    for content in (b" " * 2_000_001, iter([b" " * 100_000] * 21)):
        response = client.post("/v1/diagnose", content=content, headers=JSON)
        assert (response.status_code, response.json()["detail"]) == (413, "body: over the limit of 2 MB")


def test_code_and_score_give_what_python_gives(client):
    terms = ["heart attack", "j189", ""]
    codings = client.post("/v1/code", json={"terms": terms}).json()
    assert codings == [each.model_dump() for each in ddxkit.code(terms)]
    body = {"gold": [["J18.9"]], "predictions": {"near": [["J18.9", "J15.9"]], "far": [["J20.9"]]}}
    systems = client.post("/v1/score", json=body).json()["systems"]
    assert [(each["name"], each["hdf1"]) for each in systems] == [("near", pytest.approx(0.8)), ("far", 0.25)]
    assessment = client.post("/v1/diagnose", json={"text": NOTE}).json()
    body = {"gold": [{"id": 1, "diagnosis": assessment["differential"][0]["icd10"]}], "predictions": [assessment]}
    assert client.post("/v1/score", json=body).json()["systems"][0]["top1"] == 1


NAMES = st.sampled_from(["J18.9", "flu", "", "1", "B23.0", "1. Gout\n2. PE", "[", "\0"])
KEYS = st.sampled_from(["id", "1", "diagnosis", "differential", "name", "icd10", "system", "rank", "accepted_codes"])
VALUES = st.recursive(
    NAMES | st.none() | st.booleans() | st.integers() | st.floats(0, 1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)
RECORDS = st.lists(st.dictionaries(KEYS, VALUES) | st.lists(VALUES, max_size=3), min_size=1, max_size=3)
TABLES = st.just([["J18.9"]]) | RECORDS | st.dictionaries(KEYS, VALUES | RECORDS, min_size=1, max_size=2)


@settings(max_examples=50, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(gold=TABLES, predictions=TABLES)
def test_odd_records_are_scored_or_refused(client, gold, predictions):
    response = client.post("/v1/score", json={"gold": gold, "predictions": predictions, "resamples": 5})
    assert response.status_code in (200, 422)


def test_score_opens_no_path_that_a_request_names(client, tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("id,differential\n1,J18.9\n")
    for predictions in (str(path), [str(path)], {"system": str(path)}, {"system": [str(path)]}):
        assert client.post("/v1/score", json={"gold": [["J18.9"]], "predictions": predictions}).status_code == 422
    assert client.post("/v1/score", json={"gold": str(path), "predictions": [["J18.9"]]}).status_code == 422


def test_uploads_give_the_report_and_leave_nothing_behind(client, server):
    def report(gold, name="gold.csv"):
        files = {"gold": (name, gold), "predictions": ("../ours.csv", "id,differential\n1,J20.9\n")}
        return client.post("/v1/score/report", files=files)

    page = report(f'id,text,diagnosis\n1,"{NOTE}",J18.9\n2,,\n').text
    assert all(part in page for part in ("ours</th>", "<b>25.0</b>", "<li>gold.csv, row 3"))
    assert "Zebediah" not in page
    assert report("id,text\n1,a\n").json()["detail"].startswith("gold.csv has no 'diagnosis' column")
    assert report("", "gold.csv.gz").json()["field"] == "gold"
    workbook = io.BytesIO()
    with zipfile.ZipFile(workbook, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.UNPACKED_BYTES + 1))
    assert report(workbook.getvalue(), "gold.xlsx").status_code == 413
    assert list(server.folder.iterdir()) == []


def test_the_lists(client):
    assert client.get("/v1/models").json() == [{"name": "general", "labels": None}, {"name": "ddxplus", "labels": 49}]
    findings = {each["id"]: each for each in client.get("/v1/findings").json()}
    assert findings["calf_pain"]["has_sides"]
    assert all(parent in findings for each in findings.values() for parent in each["parents"])
    assert {each["name"]: each["icd10"] for each in client.get("/v1/conditions").json()}["Croup"] == "J05.0"
    assert len(client.get("/v1/conditions", params={"model": "ddxplus"}).json()) == 49


def test_generated_requests_get_no_500_and_answers_fit_the_specification(client, server):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    wanted = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) == 11
    for operation in operations:

        @settings(max_examples=10, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def check(case):
            case.call_and_validate(base_url=server.url, checks=wanted)

        check()
