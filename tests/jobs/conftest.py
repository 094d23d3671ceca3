import csv
import json
import random
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

COMPLAINTS = ["cough", "fever", "chest pain", "headache", "a rash", "vomiting", "back pain", "a sore throat", "wheeze"]


@pytest.fixture(scope="session")
def start():
    # A shell's background job ignores SIGINT, and its children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def start(*arguments, **options):
        command = [Path(sys.executable).with_name("ddx"), *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    return start


@pytest.fixture(scope="session")
def ddx(start):
    def ddx(*arguments, **options):
        process = start(*arguments, **options)
        stdout, stderr = process.communicate(timeout=240)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    return ddx


@pytest.fixture(scope="session")
def write_folder():
    def write_folder(folder, count):
        """Three formats, an empty partition and Spark's leavings. The rows at places 4 and `count` are bad."""
        rng = random.Random(0)
        rows = [
            {"id": f"{place:05}", "text": "I have {} and {}. No {}.".format(*rng.sample(COMPLAINTS, 3)), "age": "30"}
            for place in range(1, count + 1)
        ]
        rows[3]["age"] = rows[-1]["age"] = "old"
        (folder / "day=2").mkdir(parents=True)
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows[: count // 3]), folder / "a.parquet")
        with (folder / "b.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=";")
            writer.writeheader()
            writer.writerows(rows[count // 3 : count // 2])
        (folder / "c.csv").write_text("id,text\n")
        (folder / "day=2" / "d.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[count // 2 :]))
        for name in ("_SUCCESS", ".a.parquet.crc", "_metadata.json"):
            (folder / name).write_text("not data")
        return [row["id"] for row in rows]

    return write_folder
