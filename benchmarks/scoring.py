"""Time the scoring of coded lists against hiclass, and measure `ddx score` on a large file.

python benchmarks/scoring.py [--cases 10000] [--codes 2000] [--file-cases 1000000]
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
from hiclass import metrics

from ddxkit.icd.tree import load_tree
from ddxkit.scoring.api import score
from ddxkit.scoring.hierarchical import MAX_DEPTH, count_overlaps, path_table
from ddxkit.scoring.lists import ListsBuilder, Names

LIST_LENGTH = 5


def hdp_and_hdr(gold: list[list[str]], predicted: list[list[str]]) -> list[float]:
    """Only what hiclass computes, starting from lists of codes."""
    names = Names()
    builders = ListsBuilder(names), ListsBuilder(names)
    for builder, lists in zip(builders, (gold, predicted), strict=True):
        builder.add_cells(lists)
    codes = [entry.name for entry in names.entries]
    paths = path_table(load_tree(), codes, np.arange(len(codes)), None)
    return [float(each.mean()) for each in count_overlaps(builders[0].build(), builders[1].build(), paths).scores()]


def against_hiclass(pool: list[str], cases: int) -> None:
    gold, predicted = ([random.sample(pool, LIST_LENGTH) for _ in range(cases)] for _ in range(2))
    paths = {code: [f"{node.level[:2]}{node.id}" for node in load_tree().path(code)] for code in pool}
    padded = {code: path + [""] * (MAX_DEPTH - len(path)) for code, path in paths.items()}
    truth, answer = (np.array([[padded[code] for code in codes] for codes in lists]) for lists in (gold, predicted))
    runs = {
        "hiclass: HDP and HDR, from ready paths": lambda: [
            metric(truth, answer, "macro") for metric in (metrics.precision, metrics.recall)
        ],
        "ddxkit: HDP and HDR": lambda: hdp_and_hdr(gold, predicted),
        "ddxkit.score: every metric and breakdown": lambda: score(gold, predicted, resamples=0),
        "ddxkit.score: with intervals too": lambda: score(gold, predicted),
    }
    peer, ours = (run() for run in list(runs.values())[:2])
    np.testing.assert_allclose(ours, peer)
    seconds = {name: min(timeit.repeat(run, number=1, repeat=3, timer=time.process_time)) for name, run in runs.items()}
    print(f"{cases:,} cases, {len(pool):,} distinct codes; processor time, best of three")
    for name, taken in seconds.items():
        print(f"{name:45}{taken:8.3f} s{next(iter(seconds.values())) / taken:7.1f}x")


def from_files(pool: list[str], cases: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("gold.jsonl", "answers.jsonl")]
        for path in paths:
            with path.open("w") as file:
                for case in range(cases):
                    codes = random.sample(pool, LIST_LENGTH)
                    print(json.dumps({"id": f"case-{case}", "diagnosis": codes[0], "differential": codes}), file=file)
        subprocess.run([Path(sys.executable).with_name("ddx"), "score", *paths], check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"ddx score on {cases:,} cases in files: {used.ru_utime + used.ru_stime:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--codes", type=int, default=2_000)
    parser.add_argument("--file-cases", type=int, default=1_000_000)
    arguments = parser.parse_args()
    random.seed(0)
    sampled = random.sample(load_tree().codes, arguments.codes)
    if arguments.file_cases:  # First, since a child's peak memory is never below its parent's.
        from_files(sampled, arguments.file_cases)
    against_hiclass(sampled, arguments.cases)
