"""Each test starts a real Ray instance."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

# Every Python process that Ray starts loads this, which stops and records any attempt to leave the machine.
WATCHER = """import sys
def watch(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host not in (None, "localhost", "127.0.0.1", "::1"):
            print(host, file=open(__file__ + ".log", "a"))
            raise OSError("offline")
sys.addaudithook(watch)
"""


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    yield os.environ | {"PYTHONPATH": str(tmp_path), "OMP_NUM_THREADS": "2"}
    assert not (tmp_path / "sitecustomize.py.log").exists()


@pytest.fixture
def cluster(environment, tmp_path_factory):
    """The address of an instance that runs in another folder. Its token goes into the environment."""
    script = (
        "import os, sys\nfrom ddxkit.jobs.ray_instance import connected\n"
        "with connected('local'):\n"
        "    import ray\n"
        "    address = ray.get_runtime_context().gcs_address\n"
        "    print(address, os.environ['RAY_AUTH_TOKEN'], file=sys.__stdout__, flush=True)\n"
        "    sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=environment, cwd=tmp_path_factory.mktemp("head"), **pipes
    ) as head:
        address, token = head.stdout.readline().split()
        environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        yield address


def own_lines(stderr):
    return "".join(line for line in stderr.splitlines(keepends=True) if line.startswith("ddx: "))


def busy(process, title):
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if title in " ".join(child.cmdline()):
                return child
    return None


def test_a_killed_worker_loses_and_doubles_no_row(ddx, start, write_folder, tmp_path, environment):
    ids = write_folder(tmp_path / "cases", 9000)
    process = start("diagnose", "--ray", "--input", "cases", "--output", "ray.jsonl", cwd=tmp_path, env=environment)
    while not ((tmp_path / ".ray.jsonl.checkpoint").exists() and (worker := busy(process, "(Worker)).submit"))):
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.02)
    worker.kill()
    listening = set()
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            listening |= {each.laddr.ip for each in child.net_connections() if each.status == "LISTEN"}
    stdout, stderr = process.communicate(timeout=240)

    alone = ddx("diagnose", "--input", "cases", "--format", "jsonl", cwd=tmp_path)
    text = (tmp_path / "ray.jsonl").read_text(encoding="utf-8")
    assert [json.loads(line)["id"] for line in text.splitlines()] == ids
    assert text == alone.stdout
    assert (process.returncode, stdout) == (1, "")
    assert own_lines(stderr) == alone.stderr
    assert "I have" not in stderr
    assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}


def test_a_cluster_codes_as_one_process_does_up_to_a_damaged_file(ddx, tmp_path, environment, cluster):
    (folder := tmp_path / "names").mkdir()
    (folder / "a.csv").write_text("id,term\n" + "".join(f"{n:04},gout {n % 50}\n" for n in range(2100)))
    (folder / "b.jsonl").write_text('{"text": "my own name"}\n' * 2100)
    (folder / "c.parquet").write_text("damaged")
    (tmp_path / "overrides.csv").write_text("text,code\nmy own name,J05.0\n")
    command = ("code", "--input", "names", "--overrides", "overrides.csv", "--format", "csv")
    alone, on_ray = ddx(*command, cwd=tmp_path), ddx(*command, "--ray", cluster, cwd=tmp_path, env=environment)
    assert (on_ray.returncode, on_ray.stdout, own_lines(on_ray.stderr)) == (2, alone.stdout, alone.stderr)
    assert (alone.stdout.count("\n"), alone.stdout.count("J05.0")) == (4001, 1900)
    assert "c.parquet is damaged" in alone.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["diagnose", "cough", "--ray"], "name it with --input"),
        (["code", "--input", "-", "--ray"], "a file or a folder"),
        (["code", "--input", __file__, "--ray", "ray://localhost:10001"], "Ray Client"),
        (["code", "--input", __file__, "--ray", "names.csv"], "HOST:PORT or nothing"),
    ],
)
def test_what_cannot_run_on_ray_is_refused(ddx, arguments, message):
    result = ddx(*arguments)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_an_address_where_nothing_answers_is_refused(ddx):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = ddx("code", "--input", __file__, "--ray", f"127.0.0.1:{unused.getsockname()[1]}")
    assert (result.returncode, "cannot use Ray at 127.0.0.1" in result.stderr, "refused" in result.stderr) == (
        2,
        True,
        True,
    )
