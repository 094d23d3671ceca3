"""What scoring gives: the same in Python, in JSON and over HTTP. Scores are fractions."""

from pydantic import BaseModel

from ddxkit.schema import optional


class Scores(BaseModel):
    """Means over `n` cases. `gtd_top1` and its like count the exact label alone, where the label set is closed."""

    n: int
    hamming_loss: float | None = optional()
    precision: float | None = optional()
    recall: float | None = optional()
    f1: float | None = optional()
    gtd: float | None = optional()
    gtd_top1: float | None = optional()
    gtd_top3: float | None = optional()
    gtd_top5: float | None = optional()
    top1: float | None = optional()
    top3: float | None = optional()
    top5: float | None = optional()
    hdp: float | None = optional()
    hdr: float | None = optional()
    hdf1: float | None = optional()


class _Named(BaseModel):
    name: str


class SystemScores(Scores, _Named):
    """`rank_shift` is positive for a system that HDF1 ranks higher than top-5 does."""

    answered: float
    unmapped: float
    calibration_error: float | None = optional()
    rank_top5: int | None = optional()
    rank_hdf1: int | None = optional()
    rank_shift: int | None = optional()
    intervals: dict[str, tuple[float, float]]
    levels: dict[str, Scores]
    chapters: dict[str, Scores]
    groups: dict[str, Scores] | None = optional()
    statuses: dict[str, int] | None = optional()
    seen_in_training: int | None = optional()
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
