"""`ddx diagnose` on a file of DDXPlus's size, with the memory of all its processes as it goes.

    python benchmarks/scale.py DATA [--patients 1300000] [--model ddxplus] [--ray]

It needs about 7 GB of temporary space.
"""

import hashlib
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import psutil
import typer
from timing import DDX


def megabytes(process: psutil.Process) -> float:
    """Pages that processes share are counted once."""
    total = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                memory = each.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total / 2**20


def main(data: Path, patients: int = 1_300_000, model: str = "ddxplus", ray: bool = False) -> None:
    with TemporaryDirectory() as folder:
        source, output = inputs.write_patients(data, patients, Path(folder, "train.csv")), Path(folder, "out.jsonl")
        started, samples = time.perf_counter(), []
        command = [DDX, "diagnose", "--input", source, "--output", output, "--model", model, *["--ray"] * ray]
        with subprocess.Popen(command) as process:
            watched = psutil.Process(process.pid)
            while process.poll() is None:
                samples.append(megabytes(watched))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(2)
        seconds, digest, rows = time.perf_counter() - started, hashlib.sha256(), 0
        with output.open("rb") as file:
            for rows, line in enumerate(file, 1):
                assert line.startswith(b'{"id":"%d"' % rows)
                digest.update(line)
    quarters = (max(samples[: max(len(samples) * quarter // 4, 1)]) for quarter in range(1, 5))
    print(f"{rows:,} of {patients:,} rows in {seconds:,.0f} s: {rows / seconds:,.0f} a second")
    print("Peak memory by the end of each quarter:", ", ".join(f"{each:,.0f}" for each in quarters), "MB")
    print("SHA-256 of the output:", digest.hexdigest()[:16])


if __name__ == "__main__":
    typer.run(main)
