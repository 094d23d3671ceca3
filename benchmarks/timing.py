"""Timing a call, a command and a server."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

DDX = str(Path(sys.executable).with_name("ddx"))
_ENOUGH_SECONDS, _MOST_RUNS = 4, 5
# A child's peak memory starts from its parent's, so a bare interpreter launches the command.
_LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(time.perf_counter() - start, peak)"""


def _median_run(run: Callable[[], tuple[float, float]]) -> tuple[float, float]:
    """Of five runs, or of as many as fill four seconds."""
    runs = [run()]
    while len(runs) < _MOST_RUNS and sum(seconds for seconds, _ in runs) < _ENOUGH_SECONDS:
        runs.append(run())
    return sorted(runs)[(len(runs) - 1) // 2]


def time_call(work: Callable[[], object]) -> float:
    def run() -> tuple[float, float]:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start, 0

    return _median_run(run)[0]


def time_command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of `ddx`, start-up included."""

    def run() -> tuple[float, float]:
        command = [sys.executable, "-c", _LAUNCHER, DDX, *map(str, arguments)]
        seconds, megabytes = map(float, subprocess.check_output(command).split())
        return seconds, megabytes

    return _median_run(run)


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
