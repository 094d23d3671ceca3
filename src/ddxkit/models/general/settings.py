"""The reasoner's few numbers, which `python -m ddxkit.training.calibrate` fits."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

FILE = Path(__file__).parents[2] / "weights" / "general.json"


@dataclass(frozen=True, slots=True)
class Settings:
    # How much each part of the prior counts.
    prevalence: float = 0.3
    prominence: float = 0.5
    age: float = 1.0
    # The chance of a finding that a condition does not list: at least `floor`, plus shares of how common the finding
    # is in all conditions, in similar conditions, and under a parent finding that the condition does list.
    floor: float = 0.004
    floor_course: float = 0.015
    floor_history: float = 0.01
    incidental: float = 0.2
    incidental_history: float = 0.5
    borrowed: float = 0.2
    inherited: float = 0.5
    # The chance that a finding is written or read as one of its look-alikes.
    lookalike: float = 0.25
    # How much each sort of evidence counts.
    symptom: float = 0.8
    sign: float = 0.8
    course: float = 0.5
    history: float = 0.6
    duration: float = 0.6
    detail: float = 0.8
    side: float = 0.7
    absent: float = 0.6
    against: float = 0.7
    first_complaint: float = 0.5
    # Unmentioned findings count a little against a condition that expects them, and more so in a long note.
    unmentioned_symptom: float = 0.25
    unmentioned_other: float = 0.1
    cardinal: float = 1.0
    # Findings that tend to come together share their weight.
    correlation: float = 0.3
    # Calibration: scores are divided by the number of findings to the power `softening`.
    sharpness: float = 1.5
    softening: float = 0.2
    unknown: float = 0.05


def is_for_tuning(case_id: str) -> bool:
    """Half of every file tunes; published figures come from the other half."""
    return zlib.crc32(case_id.encode()) % 2 == 0


def fitted() -> Settings:
    return Settings(**json.loads(FILE.read_text(encoding="utf-8")))
