"""Seeded inputs of any size for the timed benchmarks, made from public files on which no speed was tuned."""

import csv
import gzip
import json
import random
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path

from tokenizers import Tokenizer

from ddxkit.files.literals import parse_literal
from ddxkit.files.tables import read_rows
from ddxkit.icd.tree import load_tree
from ddxkit.reading.sentences import sentences

BERT = "google-bert/bert-base-uncased"
NOTE_TOKENS = 150
LIST_LENGTH = 5


def notes(data: Path, wanted: int) -> list[str]:
    """Patients' speech and report sentences, in notes of 150 BERT tokens. No sentence stands twice."""
    files = {"osce_patient_speech.jsonl.gz": "text", "negex_test_kit.jsonl.gz": "sentence"}
    texts = (row.text(key) for name, key in files.items() for row in read_rows(data / "language" / name, [key]))
    found = list(dict.fromkeys(sentence.text for text in texts for sentence in sentences(text)))
    random.Random(0).shuffle(found)
    return list(islice(_strung(_spliced([sentence.split() for sentence in found])), wanted))


def _spliced(words: list[list[str]]) -> Iterator[str]:
    """The sentences as they are, and then without end the first half of each with the second half of another."""
    seen = set()
    for shift in count():
        for first, second in zip(words, words[shift:] + words[:shift], strict=True):
            sentence = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
            if sentence.lower() not in seen:
                seen.add(sentence.lower())
                yield sentence


def _strung(stream: Iterable[str]) -> Iterator[str]:
    tokenizer, note = Tokenizer.from_pretrained(BERT), ""
    for sentence in stream:
        note += sentence + " "
        offsets = tokenizer.encode(note, add_special_tokens=False).offsets
        if len(offsets) >= NOTE_TOKENS - 2:
            yield note[: offsets[NOTE_TOKENS - 3][1]]
            note = ""


def names(data: Path, wanted: int) -> list[str]:
    """Distinct diagnosis names from CIEL."""
    with gzip.open(data / "icd" / "ciel_2018.tsv.gz", "rt", encoding="utf-8") as file:
        terms = {
            row["term"].lower(): row["term"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        }
    return random.Random(0).sample(list(terms.values()), wanted)


def coded_lists(wanted: int, codes: int, seed: int) -> list[list[str]]:
    """Lists of five, drawn from a pool of this many codes."""
    rng, pool = random.Random(seed), random.Random(0).sample(load_tree().codes, codes)
    return [rng.sample(pool, LIST_LENGTH) for _ in range(wanted)]


def write_patients(data: Path, wanted: int, path: Path) -> Path:
    """A file in the official form: training patients drawn again and again, each time with a new age and sex."""
    rng, rows = random.Random(0), [row.cells for row in read_rows(data / "ddxplus" / "train.csv.gz", ["evidences"])]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["AGE", "DIFFERENTIAL_DIAGNOSIS", "SEX", "PATHOLOGY", "EVIDENCES"])
        for row in rng.choices(rows, k=wanted):
            differential = [[name, rng.random()] for name in parse_literal(row["differential_diagnosis"])]
            writer.writerow([rng.randrange(100), differential, rng.choice("FM"), row["pathology"], row["evidences"]])
    return path


def write_lines(records: Iterable[dict], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path
