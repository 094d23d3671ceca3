"""The coder's accuracy and calibration on gold names.

python benchmarks/coding.py GOLD... [--peer sentence-transformers/all-MiniLM-L6-v2]

Each gold file is split in two by a hash of the text. Errors may be studied on the tuning half only.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np

from ddxkit.icd.accuracy import measure
from ddxkit.icd.coder import Coder
from ddxkit.icd.term_files import GoldName, read_gold
from ddxkit.icd.wording import fingerprint

BANDS = (0.0, 0.5, 0.9, 1.01)


def accuracy(coder: Coder, gold: list[GoldName]) -> None:
    for each in measure(coder, gold):
        print(f"  {each.stage}: exact {each.exact:.1%}, category {each.category:.1%}, top 15 {each.top15:.1%}")


def calibration(coder: Coder, gold: list[GoldName]) -> None:
    codings = coder.code(name.text for name in gold)
    said = np.array([coding.confidence for coding in codings])
    right = np.array([coding.code in name.accepted_codes for coding, name in zip(codings, gold, strict=True)])
    for low, high in pairwise(BANDS):
        if (band := (low <= said) & (said < high)).any():
            print(f"  from {low}: {band.sum()} names, said {said[band].mean():.1%}, right {right[band].mean():.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", nargs="+", type=Path)
    parser.add_argument("--peer", help="a sentence-transformers model to compare with")
    arguments = parser.parse_args()
    coder, peer = Coder(), Coder(retriever=arguments.peer) if arguments.peer else None
    for path in arguments.gold:
        gold = read_gold(path)
        for remainder, half in enumerate(("tuning", "held-out")):
            names = [name for name in gold if fingerprint(name.text) % 2 == remainder]
            print(f"{path.name}, {half} half, {len(names)} names")
            accuracy(coder, names)
            calibration(coder, names)
            if peer:
                accuracy(peer, names)


if __name__ == "__main__":
    main()
