"""Which findings to show for or against each diagnosis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_REASONS_SHOWN = 6


def strongest(findings: Sequence[str], strengths: NDArray[np.floating[Any]], least: float = 0) -> list[list[str]]:
    """For each row of `strengths`, the findings above `least`, strongest first. Ties keep the findings' order."""
    ranked = np.array(findings, object)[(-strengths).argsort(axis=1, kind="stable")[:, :_REASONS_SHOWN]].tolist()
    return [best[:count] for best, count in zip(ranked, (strengths > least).sum(axis=1).tolist(), strict=True)]
