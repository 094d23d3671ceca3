"""What a checklist gives: the same in Python and in JSON. Scores are fractions."""

from pydantic import BaseModel


class Failure(BaseModel):
    """`original` is null in the custom set, whose notes are not changed."""

    id: str
    fault: str
    original: str | None
    text: str


class Result(BaseModel):
    """`scores` are over all `n` cases, and `drop` is the clean score less this one. `failed` is out of `tested`.

    A multi-label model has `curves`: each metric at each of the checklist's thresholds.
    """

    name: str
    title: str
    expectation: str | None = None
    n: int
    tested: int = 0
    failed: int = 0
    scores: dict[str, float]
    drop: dict[str, float] = {}
    curves: dict[str, list[float]] = {}
    examples: list[Failure] = []


class Checklist(BaseModel):
    """The first of `tests` is the clean text."""

    model: str
    signature: str
    thresholds: list[float]
    tests: list[Result]
    notes: list[str]
    problems: list[str]
