"""What a classifier reads, in training and afterwards: one text a case, in windows of tokens."""

import re
from collections.abc import Sequence

from tokenizers import Tokenizer

from ddxkit.schema import Sex

MAX_TOKENS = 512
_PERSON_LINE = re.compile(r"^Sex: (Female|Male), Age: (\d+)\r?$", re.MULTILINE)


def with_person(text: str, age: float | None, sex: Sex | None) -> str:
    """Put a given age and sex in a report's own line for them, or else before the note."""
    if age is None and sex is None:
        return text
    line = _PERSON_LINE.search(text)
    sex_word = {"F": "Female", "M": "Male", None: line and line[1]}[sex]
    years = line and line[2] if age is None else str(int(age))
    person = ", ".join(f"{name}: {value}" for name, value in (("Sex", sex_word), ("Age", years)) if value)
    return text[: line.start()] + person + text[line.end() :] if line else f"{person}\n{text}"


class Windows:
    """Cuts a long text into overlapping windows, each with the encoder's special tokens."""

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        self._tokenizer, self.size = Tokenizer.from_str(tokenizer.to_str()), size
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        sample = self._tokenizer.encode("a").sequence_ids
        self._before, self._after = sample.index(0), sample[::-1].index(0)

    def of(self, texts: Sequence[str]) -> list[list[list[int]]]:
        # A lone surrogate, which a command line can hold, is not text to the tokenizer.
        valid = [text.encode(errors="replace").decode() for text in texts]
        return [self._cut(encoding.ids) for encoding in self._tokenizer.encode_batch(valid)]

    def _cut(self, ids: list[int]) -> list[list[int]]:
        if len(ids) <= self.size:
            return [ids]
        end = len(ids) - self._after
        head, body, tail = ids[: self._before], ids[self._before : end], ids[end:]
        room = self.size - self._before - self._after
        starts = [*range(0, len(body) - room, room - room // 8), len(body) - room]
        return [head + body[start : start + room] + tail for start in starts]
