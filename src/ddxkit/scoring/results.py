"""What scoring gives: the same in Python, in JSON and over HTTP. Scores are fractions."""

from typing import Any

from pydantic import BaseModel, Field


def _if_allowed() -> Any:
    """A figure that is left out where the gold or the model does not allow it."""
    return Field(default=None, exclude_if=lambda value: value is None)


class Scores(BaseModel):
    """Means over `n` cases. `gtd_top1` and its like count the exact label alone, where the label set is closed."""

    n: int
    hamming_loss: float | None = _if_allowed()
    precision: float | None = _if_allowed()
    recall: float | None = _if_allowed()
    f1: float | None = _if_allowed()
    gtd: float | None = _if_allowed()
    gtd_top1: float | None = _if_allowed()
    gtd_top3: float | None = _if_allowed()
    gtd_top5: float | None = _if_allowed()
    top1: float | None = _if_allowed()
    top3: float | None = _if_allowed()
    top5: float | None = _if_allowed()
    hdp: float | None = _if_allowed()
    hdr: float | None = _if_allowed()
    hdf1: float | None = _if_allowed()


class _Named(BaseModel):
    name: str


class SystemScores(Scores, _Named):
    """`rank_shift` is positive for a system that HDF1 ranks higher than top-5 does."""

    answered: float
    unmapped: float
    calibration_error: float | None = _if_allowed()
    rank_top5: int | None = _if_allowed()
    rank_hdf1: int | None = _if_allowed()
    rank_shift: int | None = _if_allowed()
    intervals: dict[str, tuple[float, float]]
    levels: dict[str, Scores]
    chapters: dict[str, Scores]
    groups: dict[str, Scores] | None = _if_allowed()
    statuses: dict[str, int] | None = _if_allowed()
    seen_in_training: int | None = _if_allowed()
    missing_ids: list[str]
    unknown_ids: list[str]


class Comparison(BaseModel):
    """A paired bootstrap test of `first` minus `second`, not adjusted for the number of pairs."""

    first: str
    second: str
    metric: str
    difference: float
    interval: tuple[float, float]
    p: float


class Leaderboard(BaseModel):
    """Systems by falling HDF1. `problems` are bad rows and invalid codes; `notes` say how to read the scores."""

    signature: str
    systems: list[SystemScores]
    comparisons: list[Comparison]
    unmapped_names: list[str]
    notes: list[str]
    problems: list[str]
