"""Joining a Ray cluster, or starting a private one that stays on this machine."""

import logging
import os
import re
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from unittest.mock import patch

from ddxkit.cores import core_count
from ddxkit.errors import InputError

LOCAL = "local"
_SECONDS_TO_ANSWER = 10
_STORE_BYTES_A_CORE = 100_000_000


@contextmanager
def connected(address: str) -> Iterator[None]:
    """`address` is `local`, `auto` or `HOST:PORT`. Ray reads its settings when imported, so import it after this."""
    if "://" in address:
        raise InputError(
            "Ray Data cannot run through Ray Client: run ddx on a node, with --ray auto or --ray HOST:PORT"
        )
    if not re.fullmatch(rf"{LOCAL}|auto|.+:\d{{1,5}}", address):
        raise InputError(f"--ray takes auto, HOST:PORT or nothing, not '{address}'")
    if address == LOCAL:
        # Left alone, Ray listens on every interface, and runs the code of whoever connects.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ["RAY_AUTH_MODE"], os.environ["RAY_AUTH_TOKEN"] = "token", secrets.token_hex(32)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # Every pool of Ray Data draws a false alarm.
    with redirect_stdout(sys.stderr):  # Ray would report a lost worker among the results.
        try:
            _connect(address)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise InputError(f"cannot use Ray at {address}: {str(error).strip().partition(chr(10))[0]}") from error
        try:
            yield
        finally:
            ray.shutdown()


def _connect(address: str) -> None:
    import ray

    start = partial(ray.init, address, logging_level=logging.ERROR, log_to_driver=False)
    if address != LOCAL:
        if address != "auto":  # Ray itself would go on trying for many minutes.
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_ANSWER).close()
        start()
        return
    # Even with the dashboard and usage statistics off, this server asks cloud metadata addresses where it runs.
    with patch("ray._private.node.Node.start_api_server"):
        store = _STORE_BYTES_A_CORE * (core_count() + 1)
        start(num_cpus=core_count(), object_store_memory=store, include_dashboard=False)
