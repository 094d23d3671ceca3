"""How soon a case needs a doctor."""

from collections.abc import Iterable, Sequence
from typing import get_args

from ddxkit.knowledge.red_flags import RedFlag
from ddxkit.schema import Urgency

LEVELS: tuple[Urgency, ...] = get_args(Urgency)

# The probability at or above a level that reaches it. Missing a level costs more than overcalling it.
_EMERGENCY, _SAME_DAY, _ROUTINE = 0.35, 0.45, 0.5
_EMERGENCY_FOR_SAME_DAY = 0.12
_FINDINGS_TO_REASSURE = 3  # "Headache" alone is too little to say that no doctor is needed.


def case_urgency(shares: Sequence[float], flags: Iterable[RedFlag], is_sure: bool, findings: int) -> Urgency | None:
    """`shares` is the probability of each of `LEVELS`. An unsure list can raise the urgency, but never reassures."""
    _, routine, same_day, emergency = shares
    levels: list[Urgency] = [flag.urgency for flag in flags]
    if emergency >= _EMERGENCY:
        levels.append("emergency")
    elif emergency >= _EMERGENCY_FOR_SAME_DAY or emergency + same_day >= _SAME_DAY:
        levels.append("same_day")
    elif is_sure:
        is_minor = emergency + same_day + routine < _ROUTINE and findings >= _FINDINGS_TO_REASSURE
        levels.append("self_care" if is_minor else "routine")
    return max(levels, key=LEVELS.index, default=None)
