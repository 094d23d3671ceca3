"""The model-written notes in `notes/`, with their findings marked."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "notes"


@dataclass(frozen=True, slots=True)
class LabelledNote:
    diagnosis: str
    marked: str

    @property
    def held_out(self) -> bool:
        """One note in twelve measures the reader and never trains it."""
        return zlib.crc32(self.marked[:12].encode() + self.diagnosis.encode()) % 12 == 0


def read_notes(path: Path) -> Iterator[LabelledNote]:
    """Notes, each under a `# diagnosis | urgency` line."""
    for section in re.split(r"^# ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        header, _, marked = section.partition("\n")
        if marked.strip():
            yield LabelledNote(header.partition(" | ")[0].strip(), marked.strip())


def labelled_notes() -> list[LabelledNote]:
    return [note for path in sorted(FOLDER.glob("*.txt")) for note in read_notes(path)]
