"""`ddx serve` on loopback: one client's latency, then many clients against the Python batch rate, in one run.

    python benchmarks/serving.py DATA [--seconds 120] [--clients 32]

The notes are those of speed.py, sent in turn. The server keeps nothing, so a later round shares no work.
The clients run on the same cores as the server, and their cost counts against it.
"""

import asyncio
import json
import os
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import aclosing
from itertools import cycle
from pathlib import Path
from typing import Annotated

import inputs
import psutil
import typer
from timing import serving, time_call

import ddxkit

NOTES = 1000
LONE_REQUESTS = 200


class Client:
    """One kept-alive connection. An HTTP library would take a good share of the cores that are being measured."""

    def __init__(self, port: int) -> None:
        self._port, self._streams = port, None
        self.milliseconds: list[float] = []
        self.statuses = Counter[int]()

    async def send(self, line: str, body: bytes = b"") -> None:
        start = time.perf_counter()
        reader, writer = self._streams = self._streams or await asyncio.open_connection("127.0.0.1", self._port)
        head = f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(head.encode() + b"\r\n\r\n" + body)
        async with asyncio.timeout(60):
            answer = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1]))
        self.statuses[int(answer.split()[1])] += 1
        self.milliseconds.append(1000 * (time.perf_counter() - start))

    async def aclose(self) -> None:
        if self._streams:
            self._streams[1].close()


def spread(milliseconds: list[float]) -> str:
    p95 = statistics.quantiles(milliseconds, n=20, method="inclusive")[-1]
    return f"median {statistics.median(milliseconds):.0f} ms, p95 {p95:.0f} ms, most {max(milliseconds):.0f} ms"


async def diagnose_until(deadline: float, port: int, bodies: Iterator[bytes], most: int = 1_000_000) -> Client:
    async with aclosing(Client(port)) as client:
        while time.perf_counter() < deadline and len(client.milliseconds) < most:
            await client.send("POST /v1/diagnose", next(bodies))
    return client


async def watch_until(deadline: float, port: int, server: psutil.Process) -> tuple[Client, list[float]]:
    megabytes = []
    async with aclosing(Client(port)) as client:
        while time.perf_counter() < deadline:
            await client.send("GET /health")
            megabytes.append(server.memory_info().rss / 2**20)
            await asyncio.sleep(0.25)
    return client, megabytes


async def measure(port: int, server: psutil.Process, notes: list[str], seconds: int, clients: int) -> float:
    """Prints the figures, and gives the notes answered a second under load."""
    bodies = cycle([json.dumps({"text": note}).encode() for note in notes])
    lone = await diagnose_until(time.perf_counter() + seconds, port, bodies, LONE_REQUESTS)
    print(f"One client: {spread(lone.milliseconds)}; statuses {dict(lone.statuses)}")
    start = time.perf_counter()
    (health, megabytes), *crowd = await asyncio.gather(
        watch_until(start + seconds, port, server),
        *(diagnose_until(start + seconds, port, bodies) for _ in range(clients)),
    )
    elapsed, statuses = time.perf_counter() - start, sum((client.statuses for client in crowd), Counter())
    waits = [each for client in crowd for each in client.milliseconds]
    print(f"{clients} clients for {seconds} s: {spread(waits)}; statuses {dict(statuses)}")
    print(f"Health meanwhile: {spread(health.milliseconds)}; statuses {dict(health.statuses)}")
    quarters = (megabytes[(len(megabytes) - 1) * quarter // 4] for quarter in range(5))
    print("Memory at the start and after each quarter:", ", ".join(f"{each:.0f}" for each in quarters), "MB")
    return statuses[200] / elapsed


def main(
    data: Path,
    seconds: Annotated[int, typer.Option(min=5, max=600)] = 120,
    clients: Annotated[int, typer.Option(min=1, max=256)] = 32,
    model: str = "general",
) -> None:
    notes = inputs.notes(data, NOTES)
    cases, loaded = [ddxkit.Case(text=note) for note in notes], ddxkit.load(model)
    batch_rate = len(cases) / time_call(lambda: loaded.assess(cases))
    print(f"{len(notes)} notes, {os.cpu_count()} cores, model {model}. Python batch: {batch_rate:.0f} notes/s")
    with serving(model) as (port, process):
        served_rate = asyncio.run(measure(port, psutil.Process(process), notes, seconds, clients))
    print(f"Served: {served_rate:.0f} notes/s, {served_rate / batch_rate:.0%} of the Python batch rate")


if __name__ == "__main__":
    typer.run(main)
