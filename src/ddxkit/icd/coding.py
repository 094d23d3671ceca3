"""What the coder answers for one name."""

from collections.abc import Sequence
from typing import Protocol

from pydantic import BaseModel, Field

from ddxkit.schema import optional

CANDIDATES = 15


class Candidate(BaseModel):
    code: str
    title: str
    confidence: float


class Coding(BaseModel):
    """`code` is null for an unmapped name, and `reason` says why. `confidence` is the chance that it is right."""

    text: str
    code: str | None = None
    title: str | None = None
    confidence: float = 0.0
    alternatives: list[Candidate] = Field(default_factory=list)
    reason: str | None = optional()

    @property
    def candidates(self) -> list[Candidate]:
        """The code, if there is one, and then the alternatives: 15 at most."""
        if self.code is None or self.title is None:
            return self.alternatives
        return [Candidate(code=self.code, title=self.title, confidence=self.confidence), *self.alternatives]

    def choosing(self, code: str | None) -> "Coding":
        """The same candidates with `code` as the answer; None rejects them all."""
        others = [candidate for candidate in self.candidates if candidate.code != code]
        for chosen in self.candidates:
            if chosen.code == code:
                return Coding(text=self.text, alternatives=others, **chosen.model_dump())
        return Coding(text=self.text, alternatives=others, reason="no code fits")


class Reranker(Protocol):
    """A second opinion on the top candidates. It is not asked about overrides, or names that carry their own code."""

    name: str

    def rerank(self, codings: Sequence[Coding]) -> list[Coding]:
        """For each coding, in order, `coding.choosing(code)`, or the coding itself to leave it as it is."""
        ...
