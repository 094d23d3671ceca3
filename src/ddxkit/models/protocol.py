"""What the command line, the server, evaluation and the behavioural tests know of a model."""

from collections.abc import Sequence
from typing import Protocol

from ddxkit.schema import Assessment, Case


class Model(Protocol):
    """A batch of cases in, one assessment each out, in order."""

    @property
    def name(self) -> str: ...

    @property
    def labels(self) -> Sequence[str] | None:
        """The closed label set of a multi-label model; None for a model that only ranks."""

    def assess(self, cases: Sequence[Case], *, top: int | None = None, threshold: float = 0.5) -> list[Assessment]:
        """Give the `top` most probable diagnoses or, without it, the model's usual list.

        A multi-label model's usual list is its first diagnosis and every label whose membership reaches `threshold`.
        """


def shown_labels(ranking: list[int], memberships: Sequence[float], top: int | None, threshold: float) -> list[int]:
    """The places of the labels that a multi-label model gives, as `Model.assess` describes."""
    return ranking[:top] if top else [i for i in ranking if i == ranking[0] or memberships[i] >= threshold]
