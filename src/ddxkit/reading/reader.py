"""A case's findings, age and sex."""

import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

from ddxkit.batches import batches
from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.reading.memory import SentenceMemory
from ddxkit.reading.mention import Mention
from ddxkit.reading.numerals import lowered
from ddxkit.reading.person import read_age, read_sex
from ddxkit.reading.sentences import Sentence, sentences
from ddxkit.reading.spelling import Speller
from ddxkit.reading.statements import Tagged
from ddxkit.reading.subject import described_relative, patients_own
from ddxkit.reading.tagger import Tagger
from ddxkit.schema import MAX_AGE, Case, Finding, Presence, Sex, Side

WEIGHTS = Path(__file__).parents[1] / "weights" / "reader"
WORDS_FILE = "words.json"

_CASES_A_STEP, _CHARACTERS_A_STEP = 64, 30_000
_STRENGTH = {"absent": 0, "uncertain": 1, "present": 2}


@dataclass(slots=True)
class Reading:
    age: float | None = None
    sex: Sex | None = None
    findings: list[Finding] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    foreign: bool = False
    error: str | None = None


class _Note(NamedTuple):
    """A case's text in lower case, and its sentences: none if it is `foreign`."""

    case: Case
    text: str
    foreign: bool
    sentences: list[tuple[Sentence, Tagged]]


class Reader:
    """Thread-safe. Keeps nothing of a note once it has answered."""

    def __init__(self, folder: Path = WEIGHTS) -> None:
        self._tagger = Tagger(folder)
        self._speller = Speller(json.loads((folder / WORDS_FILE).read_text(encoding="utf-8")), self._tagger.whole_words)

    def read(self, cases: Sequence[Case]) -> list[Reading]:
        return [reading for step in self.read_in_steps(cases) for _, reading in step]

    def read_in_steps(self, cases: Sequence[Case]) -> Iterator[list[tuple[Case, Reading]]]:
        """While the caller works on one step's readings, the encoder works on the next step's sentences."""
        memory = SentenceMemory.current()
        steps = batches(cases, _CASES_A_STEP, _CHARACTERS_A_STEP, lambda case: len(case.text))
        started: deque[Callable[[], list[tuple[Case, Reading]]]] = deque()
        for step in steps:
            started.append(self._start(step, memory.of(self)))
            if len(started) > 1:
                yield started.popleft()()
        yield from (finish() for finish in started)

    def _start(self, cases: list[Case], seen: dict[str, Tagged]) -> Callable[[], list[tuple[Case, Reading]]]:
        notes, fresh = [], []
        for case in cases:
            # A lone surrogate, which a command line can hold, is not text to the tokenizer.
            text = lowered(case.text).encode(errors="replace").decode()
            notes.append(note := _Note(case, text, self._speller.is_foreign(text), []))
            for start, typed, section in () if note.foreign else sentences(case.text):
                sentence = text[start : start + len(typed)]
                if sentence not in seen:
                    seen[sentence] = Tagged(sentence, *self._speller.mend(sentence))
                    fresh.append(seen[sentence])
                note.sentences.append((Sentence(start, sentence, section), seen[sentence]))
        mentions = self._tagger.start([tagged.text for tagged in fresh])

        def finish() -> list[tuple[Case, Reading]]:
            for tagged, found in zip(fresh, mentions(), strict=True):
                tagged.add(found)
            return [(note.case, _with_given(note.case, _read_note(note))) for note in notes]

        return finish


@cache
def bundled_reader() -> Reader:
    return Reader()


def _read_note(note: _Note) -> Reading:
    case = note.case
    if note.foreign:
        return Reading(case.age, case.sex, foreign=True)
    relative = described_relative(note.text, [(sentence, tagged.mentions) for sentence, tagged in note.sentences])
    age = read_age(note.text, relative) if case.age is None else case.age
    if age is not None and age > MAX_AGE:
        return Reading(error=f"the note gives an age of {age:g} years; the most that can be is {MAX_AGE}")
    reading = Reading(age, case.sex or read_sex(note.text, relative))
    strongest: dict[tuple[str, Side | None], tuple[tuple[int, bool], int, Mention]] = {}
    previous = ""
    for sentence, tagged in note.sentences:
        mentions, unread = tagged.statements(age)
        for start, end in unread:
            reading.unread.append(case.text[sentence.start + start : sentence.start + end])
        for mention in patients_own(sentence, previous, mentions, relative) if mentions else ():
            key, strength = (mention.finding, mention.side), (_STRENGTH[mention.polarity], mention.value is not None)
            if key not in strongest or strength > strongest[key][0]:
                strongest[key] = strength, sentence.start, mention
        previous = sentence.text
    reading.findings = [_finding(mention, offset) for _, offset, mention in strongest.values()]
    return reading


def _finding(mention: Mention, offset: int) -> Finding:
    return Finding(
        id=mention.finding,
        name=vocabulary().name(f"{mention.finding}@{mention.side}" if mention.side else mention.finding),
        status=cast(Presence, mention.polarity),
        start=offset + mention.start,
        end=offset + mention.end,
        side=mention.side,
        value=mention.value,
    )


def _with_given(case: Case, reading: Reading) -> Reading:
    """Let what the case states outright overrule what was read."""
    known, given = vocabulary(), []
    for finding in case.findings:
        key = f"{finding.id}@{finding.side}" if finding.side else finding.id
        if key not in known or "@" in finding.id:
            return Reading(error=f"'{key[:60]}' is not a known finding")
        given.append(finding.model_copy(update={"name": known.name(key)}))
    if given or case.ignore:
        dropped = {*case.ignore, *(finding.id for finding in given)}
        denied = {finding.id for finding in given if finding.status == "absent" and not finding.side}
        read = [f for f in reading.findings if f.id not in dropped and denied.isdisjoint(known.implied(f.id))]
        reading.findings = read + given
    return reading
