import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The public data that the quality floors are measured on; those tests are skipped without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no measuring data beside the checkout")
    return folder


class LlmServer(ThreadingHTTPServer):
    """A loopback chat server. `answer` maps a request's body to its text, or to (status, headers, body)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ChatHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.answer = None


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"path": self.path, "authorization": self.headers["Authorization"]})
        answer = self.server.answer(request)
        if isinstance(answer, str):
            answer = 200, {}, json.dumps({"choices": [{"message": {"role": "assistant", "content": answer}}]})
        status, headers, body = answer
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def llm_server(monkeypatch, tmp_path):
    monkeypatch.setenv("DDX_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("DDX_LLM_BASE_URL", "DDX_LLM_API_KEY", "DDX_LLM_CONCURRENCY"):
        monkeypatch.delenv(name, raising=False)
    with LlmServer() as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
