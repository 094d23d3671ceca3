import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from ddxkit.server.app import create_app
from ddxkit.server.listening import listen


@pytest.fixture(scope="session")
def ddx():
    return str(Path(sys.executable).with_name("ddx"))


@pytest.fixture(scope="session")
def server(ddx, tmp_path_factory):
    """`ddx serve` as a user starts it. It works, and keeps its temporary files, in `folder`."""
    folder, log = tmp_path_factory.mktemp("server"), tmp_path_factory.mktemp("log") / "output"
    environment = {name: value for name, value in os.environ.items() if name != "DDX_TOKEN"} | {"TMPDIR": str(folder)}
    with log.open("w") as output:
        process = subprocess.Popen(
            [ddx, "serve", "--port", "0"], cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        while not (url := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.05)
        yield SimpleNamespace(url=url[0], folder=folder, log=log)
    finally:
        process.terminate()
        process.wait()


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def serve():
    """Starts a server on other models or with other access, and gives its client."""
    with ExitStack() as stack:

        def start(models, access=None):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            running = uvicorn.Server(uvicorn.Config(create_app(models, access), log_config=None, ws="none"))
            thread = Thread(target=running.run, args=[[listener]], daemon=True)
            thread.start()
            stack.callback(thread.join, 10)
            stack.callback(setattr, running, "should_exit", True)
            return stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))

        yield start
