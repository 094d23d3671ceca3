import json

import pytest
from typer.testing import CliRunner

from ddxkit.cli import app
from ddxkit.icd.coding import Candidate, Coding
from ddxkit.icd.llm_reranker import LlmReranker
from ddxkit.llm.client import LlmClient

UNSTABLE = Candidate(code="I20.0", title="Unstable angina", confidence=0.3)
OFFLINE = Coding(text="crescendo angina", code="I20.9", title="Angina", confidence=0.6, alternatives=[UNSTABLE])


@pytest.mark.parametrize(
    ("answer", "code", "is_reranked"),
    [
        ('{"code": "I20.0"}', "I20.0", True),
        ('```json\n{"code": "i200", "why": "not I20.9"}\n```', "I20.0", True),
        ("The best code is I20.0.", "I20.0", True),
        ('{"code": "NONE"}', None, True),
        ('{"code": "J18.9"}', "I20.9", False),
        ("I20.0 or I20.9", "I20.9", False),
    ],
)
def test_only_an_offered_code_is_taken(llm_server, answer, code, is_reranked):
    llm_server.answer = lambda _: answer
    reranker = LlmReranker(LlmClient("tiny", llm_server.url))
    for _ in range(2):
        (coding,) = reranker.rerank([OFFLINE])
        assert (coding.code, "not reranked" not in (coding.reason or "")) == (code, is_reranked)
    assert len(llm_server.requests) == (1 if is_reranked else 4)


def test_the_command_offers_fifteen_candidates(llm_server):
    offered = []

    def last_candidate(request):
        offered.extend(request["response_format"]["json_schema"]["schema"]["properties"]["code"]["enum"][:-1])
        return json.dumps({"code": offered[-1]})

    llm_server.answer = last_candidate
    options = ["--reranker", "llm:tiny", "--base-url", llm_server.url, "--format", "jsonl"]
    result = CliRunner().invoke(app, ["code", "pneumonia", *options])
    assert (len(offered), json.loads(result.stdout)["code"]) == (15, offered[-1])
