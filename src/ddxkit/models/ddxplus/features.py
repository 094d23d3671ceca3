"""The network's inputs, by name."""

from collections.abc import Iterator

from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.reading.scales import SCALES
from ddxkit.schema import Sex, Side

_SCALE_OF = {finding.lstrip("-"): scale for scale, findings in SCALES.items() for finding in findings}
_AGE_STEPS = (0, 1, 2, 3, 5, 8, 12, 15, 18, 21, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 90)


def finding_features(finding: str, status: str, side: Side | str | None, value: float | None) -> Iterator[str]:
    """`fever` if implied, `=fever` if stated, `-fever` if denied; a side; a score as a thermometer code."""
    if value is not None and finding in _SCALE_OF:
        yield from (f"{_SCALE_OF[finding]}>={step}" for step in range(int(value) + 1))
    if status == "absent":
        yield f"-{finding}"
    elif status == "present":
        yield f"={finding}"
        yield from vocabulary().implied(finding)
        yield from (f"{finding}@{one}" for one in ("left", "right") if side in (one, "both"))


def person_features(age: float | None, sex: Sex | None) -> Iterator[str]:
    if age is not None:
        yield from (f"age>={step}" for step in _AGE_STEPS if age >= step)
    if sex:
        yield f"sex={sex}"
