"""Speed and peak memory of `ddx prepare` on a file of the official size, made by repeating a patient file's rows.

python benchmarks/preparing.py PATIENTS.csv [--patients 1300000]

The peer is Python's own csv reader with `ast.literal_eval` on the two list cells, and no report written.
"""

import ast
import csv
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

DDX = Path(sys.executable).with_name("ddx")


def peer_speed(path: Path) -> float:
    started = time.process_time()
    with path.open(encoding="utf-8", newline="") as file:
        rows = islice(csv.DictReader(file), 10_000)
        parsed = [[ast.literal_eval(row[cell]) for cell in ("EVIDENCES", "DIFFERENTIAL_DIAGNOSIS")] for row in rows]
    return len(parsed) / (time.process_time() - started)


def main(sample: Path, patients: int = 1_300_000) -> None:
    header, *lines = sample.read_text(encoding="utf-8").splitlines()
    with TemporaryDirectory() as folder:
        path = Path(folder, "train.csv")
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in (header, *islice(cycle(lines), patients)))
        measured = {}
        for title, options in (("balanced sample", []), ("every patient", ["--all"])):
            started = time.monotonic()
            process = subprocess.Popen([DDX, "prepare", path, "--out", Path(folder, title), *options])
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise typer.Exit(1)
            measured[title] = time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        peer = peer_speed(path)
    for title, (seconds, cpu_seconds, megabytes) in measured.items():
        print(
            f"{title}: {patients / seconds:,.0f} patients a second, {patients / cpu_seconds:,.0f} a CPU second "
            f"({patients / cpu_seconds / peer:.1f} times the peer), {megabytes:,.0f} MB"
        )


if __name__ == "__main__":
    typer.run(main)
