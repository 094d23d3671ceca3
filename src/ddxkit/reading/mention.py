"""One finding at one place in a sentence."""

from dataclasses import dataclass
from typing import Literal

from ddxkit.schema import Side

UNREAD = "unread"  # In place of a finding: words that seem to state one, though none fits.

Polarity = Literal["present", "absent", "uncertain", "hypothetical"]


@dataclass(slots=True)
class Mention:
    finding: str
    start: int
    end: int
    polarity: Polarity = "present"
    side: Side | None = None
    value: float | None = None
    someone_else: bool = False

    def copy(self) -> "Mention":
        return Mention(self.finding, self.start, self.end, self.polarity, self.side, self.value, self.someone_else)


def from_number(finding: str, span: tuple[int, int], value: float) -> Mention:
    """A leading minus marks the finding as absent."""
    return Mention(finding.lstrip("-"), *span, "absent" if finding[0] == "-" else "present", value=value)
