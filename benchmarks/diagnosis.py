"""Notes a second against BERT-base in PyTorch, and the cold start, in one run.

    python benchmarks/diagnosis.py CASES.jsonl [MORE...]

The files' sentences are strung into notes of 150 BERT tokens, and no sentence is used twice.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import typer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import ddxkit
from ddxkit.files.cases import read_cases
from ddxkit.reading.sentences import sentences

PEER = "google-bert/bert-base-uncased"
TOKENS = 150
DDX = str(Path(sys.executable).with_name("ddx"))
# A child's peak memory starts from its parent's, so a bare interpreter launches the command.
LAUNCHER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


def make_notes(files: list[Path]) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(PEER)
    texts = (record.case.text for file in files for record in read_cases(file, with_gold=False) if record.case)
    notes, note = [], ""
    for sentence in dict.fromkeys(sentence.text for text in texts for sentence in sentences(text)):
        note += sentence + " "
        offsets = tokenizer(note, return_offsets_mapping=True, add_special_tokens=False)["offset_mapping"]
        if len(offsets) >= TOKENS - 2:
            notes.append(note[: offsets[TOKENS - 3][1]])
            note = ""
    return notes


def rate(work: Callable[[], object], count: int) -> float:
    """The best of three runs."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return count / min(seconds)


def peer_rate(notes: list[str]) -> float:
    tokenizer = AutoTokenizer.from_pretrained(PEER)
    model = AutoModelForSequenceClassification.from_pretrained(PEER, num_labels=49).eval()

    @torch.inference_mode()
    def work(size: int) -> None:
        for start in range(0, len(notes), size):
            model(**tokenizer(notes[start : start + size], return_tensors="pt", padding=True))

    return max(rate(lambda size=size: work(size), len(notes)) for size in (1, 16))


def run_command(*arguments: str) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    result = subprocess.run([sys.executable, "-c", LAUNCHER, DDX, *arguments], capture_output=True, check=True)
    seconds, megabytes = map(float, result.stdout.split())
    return seconds, megabytes


def main(files: list[Path]) -> None:
    notes = make_notes(files)
    cases = [ddxkit.Case(id=str(place), text=note) for place, note in enumerate(notes)]
    peer = peer_rate(notes[:32])
    print(f"{len(notes)} notes of {TOKENS} tokens, {os.cpu_count()} cores. BERT-base in PyTorch: {peer:.1f} notes/s")
    for name in ("general", "ddxplus"):
        model = ddxkit.load(name)
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl", encoding="utf-8") as file:
            # A batch is far smaller than the set, so the repeats share no work.
            file.writelines(case.model_dump_json() + "\n" for case in cases * 5)
            file.flush()
            seconds, peak = run_command("diagnose", "-i", file.name, "-m", name, "-f", "jsonl")
        rates = {
            "Python, batch": rate(lambda model=model: model.assess(cases), len(cases)),
            "Python, one by one": rate(
                lambda model=model: [model.assess([case]) for case in cases[:200]], len(cases[:200])
            ),
            f"command line, {5 * len(cases)} rows, {peak:.0f} MB": 5 * len(cases) / seconds,
        }
        for way, notes_a_second in rates.items():
            print(f"{name:8} {way:36} {notes_a_second:6.0f} notes/s  {notes_a_second / peer:5.1f} times BERT-base")
        starts = [run_command("diagnose", note, "-m", name) for note in notes[:5]]
        seconds, peak = (statistics.median(column) for column in zip(*starts, strict=True))
        print(f"{name:8} cold start {seconds:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    typer.run(main)
