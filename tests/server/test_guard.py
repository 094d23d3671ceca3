import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice
from threading import Event

import pytest

import ddxkit
from ddxkit.server import batching, limits
from ddxkit.server.access import Access

TOKEN = "a-long-enough-test-token"
CASE = {"text": "Zebediah has a cough"}


class HeldModel:
    """The general model, but it waits to be let go, and fails on one word."""

    name, labels = "held", None

    def __init__(self):
        self.go, self.batches = Event(), []

    def assess(self, cases, **options):
        self.go.wait(30)
        self.batches.append(len(cases))
        if failing := [case.text for case in cases if "fail" in case.text]:
            raise RuntimeError(failing)
        return ddxkit.load().assess(cases, **options)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "localhost.other.example"}, 400),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers, status):
    for response in (client.post("/v1/diagnose", json=CASE, headers=headers), client.get("/", headers=headers)):
        assert response.status_code == status
        assert "access-control-allow-origin" not in response.headers
        assert response.headers["cache-control"] == "no-store"
        assert response.headers["content-security-policy"].startswith("default-src 'none'")


def test_nothing_of_a_request_is_logged_or_kept(client, server):
    client.post("/v1/diagnose", json=CASE)
    client.get("/v1/diagnose", params=CASE)
    assert "Zebediah" not in server.log.read_text()
    assert list(server.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"address": "0.0.0.0"}, "needs a token"),
        ({"address": ""}, "needs a token"),
        ({"hosts": ["ddx.example"]}, "needs a token"),
        ({"token": "short"}, "16 or more"),
        ({"token": TOKEN, "hosts": ["*"]}, "--allow-host"),
        ({"origins": ["*"]}, "--allow-origin"),
    ],
)
def test_unsafe_settings_are_refused(settings, message):
    with pytest.raises(ddxkit.InputError, match=message):
        Access(**settings)


def test_a_port_in_use_is_one_plain_message(ddx, client):
    result = subprocess.run([ddx, "serve", "--port", str(client.base_url.port)], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "choose another --port" in result.stderr


def test_a_token_guards_the_api_and_named_sites_may_call_it(serve):
    site = "https://ehr.example"
    client = serve([ddxkit.load()], Access(token=TOKEN, hosts=["ddx.example"], origins=[site]))
    assert [client.get(path).status_code for path in ("/", "/health", "/v1/models", "/cds-services")] == [
        200,
        200,
        401,
        401,
    ]
    assert client.post("/v1/diagnose", json=CASE, headers={"Authorization": f"Bearer {TOKEN}x"}).status_code == 401
    headers = {"Authorization": f"Bearer {TOKEN}", "Host": "ddx.example", "Origin": site}
    response = client.post("/v1/diagnose", json=CASE, headers=headers)
    assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, site)
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type"}
    assert client.options("/v1/diagnose", headers=asking | {"Origin": site}).status_code == 200


@pytest.mark.parametrize(("limit", "value"), [("LANES", [limits.Lane("", 1000, 6)]), ("WAITING_CHARACTERS", 2000)])
def test_overload_is_refused_while_health_answers_and_the_rest_are_batched(serve, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    model = HeldModel()
    client = serve([model])
    with ThreadPoolExecutor(20) as pool:
        calls = [pool.submit(client.post, "/v1/diagnose", json=CASE) for _ in range(20)]
        refused = [call.result() for call in islice(as_completed(calls), 8)]
        assert {(each.status_code, each.headers["retry-after"]) for each in refused} == {(503, "1")}
        assert client.get("/health").json()["status"] == "ok"
        model.go.set()
    assert sum(model.batches) == sum(call.result().status_code == 200 for call in calls) > batching.WORKERS
    assert max(model.batches) > 1
    assert client.post("/v1/diagnose", json=CASE).status_code == 200


def test_a_crash_is_logged_without_the_note(serve, caplog):
    model = HeldModel()
    model.go.set()
    response = serve([model]).post("/v1/diagnose", json={"text": "Zebediah makes it fail"})
    assert response.status_code == 500
    assert "RuntimeError" in caplog.text
    assert "Zebediah" not in caplog.text + response.text


def test_a_stalled_body_gives_up_its_place(serve, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.05)
    with socket.create_connection(("127.0.0.1", serve([ddxkit.load()]).base_url.port), timeout=30) as connection:
        connection.sendall(b"POST /v1/diagnose HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n\r\n{")
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_an_llm_that_fails_is_a_bad_gateway(serve, llm_server):
    llm_server.answer = lambda _: (401, {}, "{}")
    response = serve([ddxkit.load("llm:small", base_url=llm_server.url)]).post("/v1/diagnose", json=CASE)
    assert response.status_code == 502
    assert "refused the key" in response.json()["detail"]
