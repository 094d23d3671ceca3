"""Timing a call, a command and a server."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

Peers = dict[str, tuple[int, list[Callable[[], object]]]]

DDX = str(Path(sys.executable).with_name("ddx"))
# A child's peak memory starts from its parent's, so a bare interpreter launches the command.
_LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(time.perf_counter() - start, peak)"""


def run_call(work: Callable[[], object]) -> tuple[float, float]:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start, 0


def run_command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of `ddx`, start-up included."""
    command = [sys.executable, "-c", _LAUNCHER, DDX, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)
    seconds, megabytes = map(float, result.stdout.split())
    return seconds, megabytes


def medians(runs: dict[str, Callable[[], tuple[float, float]]]) -> dict[str, tuple[float, float]]:
    """Of three rounds. The runs take turns, since a machine's speed drifts."""
    rounds = [{name: run() for name, run in runs.items()} for _ in range(3)]
    return {name: sorted(each[name] for each in rounds)[1] for name in runs}


def time_call(work: Callable[[], object]) -> float:
    return medians({"": partial(run_call, work)})[""][0]


@contextmanager
def serving(*models: str) -> Iterator[tuple[int, int]]:
    """The port and the process id of `ddx serve` on loopback."""
    command = [DDX, "serve", "--port", "0", *(f"--model={model}" for model in models)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"DDX_TOKEN": ""}) as server:
        try:
            ports = (int(found[1]) for line in server.stderr if (found := re.search(r"127\.0\.0\.1:(\d+)", line)))
            yield next(ports), server.pid
        finally:
            server.terminate()
