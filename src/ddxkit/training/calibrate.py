"""Fit the general model's settings on case files: `python -m ddxkit.training.calibrate CASES...`."""

import json
import math
import sys
from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray

from ddxkit.files.cases import read_cases
from ddxkit.knowledge.conditions import bundled_conditions
from ddxkit.knowledge.picture import Picture
from ddxkit.models.general.reasoner import Reasoner
from ddxkit.models.general.settings import FILE, Settings, is_for_tuning
from ddxkit.models.general.tables import Frequencies
from ddxkit.reading.reader import Reading, bundled_reader

_STEPS = (2.0, 1.6, 1.35, 1.2, 1.1)
_PULL_TO_DEFAULTS = 0.004
_LEAST_PROBABILITY = 1e-3  # A case that cannot be got right must not steer the fit.


class Example(NamedTuple):
    reading: Reading
    picture: Picture
    is_right: NDArray[np.bool_]


def tuning_examples(path: Path) -> list[Example]:
    records = [record for record in read_cases(path) if record.case and is_for_tuning(record.id)]
    readings = bundled_reader().read([record.case for record in records if record.case])
    return [
        Example(
            reading,
            Picture(reading.findings),
            np.array([condition.icd10.startswith(record.gold.accepted_codes) for condition in bundled_conditions()]),
        )
        for record, reading in zip(records, readings, strict=True)
    ]


def loss(settings: Settings, table: Frequencies, files: list[list[Example]]) -> float:
    """The log loss of the true disease plus the squared error of the first probability. Files count by root size."""
    reasoner, total = Reasoner(bundled_conditions(), settings, table), 0.0
    for examples in files:
        for reading, picture, is_right in examples:
            probabilities = reasoner.weigh(picture, reading.age, reading.sex).probabilities
            first = probabilities.argmax()
            truth = probabilities[is_right].sum() if is_right.any() else settings.unknown
            error = 2 * (probabilities[first] - is_right[first]) ** 2 - math.log(truth + _LEAST_PROBABILITY)
            total += error / len(examples) ** 0.5
    drift = sum(math.log(value / getattr(Settings(), name)) ** 2 for name, value in asdict(settings).items())
    return float(total / sum(len(examples) ** 0.5 for examples in files) + _PULL_TO_DEFAULTS * drift)


def descend(best: Settings, names: Iterable[str], table: Frequencies, files: list[list[Example]]) -> Settings:
    least = loss(best, table, files)
    for step, name in product(_STEPS, names):
        for factor in (step, 1 / step):
            trial = replace(best, **{name: round(getattr(best, name) * factor, 5)})
            if (trial_loss := loss(trial, table, files)) < least:
                best, least = trial, trial_loss
                break
    print(f"loss {least:.4f}", file=sys.stderr)
    return best


def calibrate(cases: list[Path], ranking_only: list[Path] | None = None, out: Path = FILE) -> None:
    """Fit by coordinate descent on case files that have `accepted_codes`.

    A `--ranking-only` file helps to weigh the evidence, but is too unlike intended use to say how sure to be.
    """
    files, table = [tuning_examples(path) for path in cases], Frequencies(bundled_conditions())
    best = descend(Settings(), asdict(Settings()), table, files + [tuning_examples(p) for p in ranking_only or ()])
    best = descend(best, ("sharpness", "softening", "unknown"), table, files)
    out.write_text(json.dumps(asdict(best), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(calibrate)
