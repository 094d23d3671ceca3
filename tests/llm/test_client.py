import json
import socket
import time
from threading import Barrier

import pytest
from pydantic import BaseModel

from ddxkit.errors import InputError
from ddxkit.llm.client import Failure, LlmClient, Request, object_schema

SOON = {"retry-after-ms": 1}


class Length(BaseModel):
    length: int


def ask(url, prompts, **options):
    schema = object_schema(length={"type": "integer"})
    requests = [Request("Count.", prompt, schema, Length.model_validate_json) for prompt in prompts]
    answers = LlmClient("tiny", url, **options).ask(requests)
    return [answer if isinstance(answer, Failure) else answer.length for answer in answers]


def counted(request):
    prompt = request["messages"][1]["content"]
    return f"<think>{prompt}</think>" + json.dumps({"length": len(prompt), "echo": prompt})


def in_turn(*answers):
    waiting = list(answers)
    return lambda request: waiting.pop(0) if waiting else counted(request)


def test_requests_run_together_and_come_back_in_order(llm_server):
    together = Barrier(4, timeout=10)
    llm_server.answer = lambda request: (together.wait(), counted(request))[1]
    assert ask(llm_server.url, ["aaa", "a", "aaaa", "a", "aa"], retries=0) == [3, 1, 4, 1, 2]
    assert len(llm_server.requests) == 4
    assert llm_server.requests[0]["response_format"]["json_schema"]["schema"]["required"] == ["length"]


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503])
def test_passing_faults_are_retried(llm_server, status):
    llm_server.answer = in_turn((status, SOON, "{}"), (status, SOON, "{}"))
    assert ask(llm_server.url, ["aa"]) == [2]


def test_retry_after_is_honoured(llm_server):
    llm_server.answer = in_turn((429, {"Retry-After": 1}, "{}"))
    client_ready = time.monotonic()
    assert ask(llm_server.url, ["aa"]) == [2]
    assert time.monotonic() - client_ready >= 1


@pytest.mark.parametrize(
    "faults",
    [
        ["I cannot count.", '{"length": "long"}'],
        [(200, {"Content-Type": "text/html"}, "<html>")],
        [(200, {}, '{"choices": []}')],
        [(200, {}, '{"choi')],
        [(400, {}, '{"error": {"message": "too long: secret"}}')],
    ],
)
def test_a_failure_stays_in_its_place_and_is_not_cached(llm_server, faults):
    llm_server.answer = in_turn(*faults)
    failure, second = ask(llm_server.url, ["secret", "a"], concurrency=1)
    assert ("secret" in failure.reason, second) == (False, 1)
    assert ask(llm_server.url, ["secret"]) == [6]


def test_a_stopped_run_resumes_without_paying_twice_or_storing_prompts(llm_server, tmp_path):
    prompts = ["private a", "private bb", "private ccc", "private dddd"]
    llm_server.answer = lambda request: (401, {}, "{}") if len(llm_server.requests) == 3 else counted(request)
    with pytest.raises(InputError, match="refused the key"):
        ask(llm_server.url, prompts, concurrency=1)
    assert len(llm_server.requests) == 3
    assert ask(llm_server.url, prompts) == [9, 10, 11, 12]
    assert len(llm_server.requests) == 5
    assert b"private" not in (tmp_path / "cache" / "llm.sqlite").read_bytes()


def test_a_refused_parameter_is_dropped(llm_server):
    refusal = 400, {}, '{"error": {"message": "Unsupported value", "param": "temperature"}}'
    llm_server.answer = lambda request: refusal if "temperature" in request else counted(request)
    assert ask(llm_server.url, ["a", "aa"], concurrency=1) == [1, 2]
    assert len(llm_server.requests) == 3


def test_only_a_model_that_reasons_gets_more_tokens(llm_server):
    llm_server.answer = in_turn((200, {}, '{"choices": [{"message": {"content": null}, "finish_reason": "length"}]}'))
    assert ask(llm_server.url, ["a", "aa"], concurrency=1) == [1, 2]
    assert [request["max_completion_tokens"] for request in llm_server.requests] == [1024, 16_384, 16_384]


def test_text_and_keys_go_only_where_the_user_said(llm_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    monkeypatch.setenv("OPENAI_BASE_URL", llm_server.url)
    with pytest.raises(InputError, match="--base-url"):
        ask(None, ["a"])
    llm_server.answer = in_turn((307, {"Location": f"{llm_server.url}/elsewhere"}, ""))
    with pytest.raises(InputError, match="HTTP 307"):
        ask(llm_server.url, ["a"])
    assert [(each["path"], each["authorization"]) for each in llm_server.requests] == [
        ("/v1/chat/completions", "Bearer none")
    ]


@pytest.mark.usefixtures("llm_server")
def test_an_unreachable_server_is_named():
    with socket.socket() as deaf:  # Ours, and bound but not listening.
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(InputError, match=f"{url} cannot be reached"):
            ask(url, ["a"], retries=0)
