"""A case's findings, age and sex."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import cast

from ddxkit.knowledge.vocabulary import vocabulary
from ddxkit.reading.mention import Mention
from ddxkit.reading.numerals import lowered
from ddxkit.reading.person import read_age, read_sex
from ddxkit.reading.sentences import Sentence, sentences
from ddxkit.reading.spelling import WORD, Speller
from ddxkit.reading.statements import Tagged
from ddxkit.reading.subject import described_relative, patients_own
from ddxkit.reading.tagger import Tagger
from ddxkit.schema import MAX_AGE, Case, Finding, Presence, Sex, Side

WEIGHTS = Path(__file__).parents[1] / "weights" / "reader"
WORDS_FILE = "words.json"

_PREAMBLE = re.compile(r":$|\bage\b|\bsex\b|\bold\b|\by/?o\b|medical history and symptoms|^\W*(?:hi|hello|thanks?)\b")
_STRENGTH = {"absent": 0, "uncertain": 1, "present": 2}


@dataclass(slots=True)
class Reading:
    age: float | None = None
    sex: Sex | None = None
    findings: list[Finding] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    foreign: bool = False
    error: str | None = None


class Reader:
    """Thread-safe. Keeps nothing of a note once it has answered."""

    def __init__(self, folder: Path = WEIGHTS, threads: int = 0) -> None:
        self._tagger = Tagger(folder, threads)
        self._speller = Speller(json.loads((folder / WORDS_FILE).read_text(encoding="utf-8")), self._tagger.whole_words)

    def read(self, cases: Sequence[Case]) -> list[Reading]:
        # A lone surrogate, which a command line can hold, is not text to the tokenizer.
        notes = [lowered(case.text).encode(errors="replace").decode() for case in cases]
        foreign = [self._speller.is_foreign(note) for note in notes]
        pieces = [
            [] if skip else [s._replace(text=note[s.start : s.start + len(s.text)]) for s in sentences(case.text)]
            for case, note, skip in zip(cases, notes, foreign, strict=True)
        ]
        tagged = self._tag(list({sentence.text: None for note in pieces for sentence in note}))
        return [
            _with_given(
                case, Reading(case.age, case.sex, foreign=True) if skip else _read_note(case, note, own, tagged)
            )
            for case, note, own, skip in zip(cases, notes, pieces, foreign, strict=True)
        ]

    def _tag(self, texts: list[str]) -> dict[str, Tagged]:
        mended = [self._speller.mend(text) for text in texts]
        tagged = self._tagger.tag([text for text, _ in mended])
        return {
            text: Tagged(fixed, original, mentions)
            for text, (fixed, original), mentions in zip(texts, mended, tagged, strict=True)
        }


@cache
def bundled_reader() -> Reader:
    return Reader()


def _read_note(case: Case, note: str, pieces: list[Sentence], tagged: dict[str, Tagged]) -> Reading:
    relative = described_relative(note, [(sentence, tagged[sentence.text].mentions) for sentence in pieces])
    age = read_age(note, relative) if case.age is None else case.age
    if age is not None and age > MAX_AGE:
        return Reading(error=f"the note gives an age of {age:g} years; the most that can be is {MAX_AGE}")
    reading = Reading(age, case.sex or read_sex(note, relative))
    strongest: dict[tuple[str, Side | None], tuple[tuple[int, bool], int, Mention]] = {}
    previous = ""
    for sentence in pieces:
        mentions = tagged[sentence.text].statements(age)
        unread = _unread(sentence.text, tagged[sentence.text].unread, mentions)
        reading.unread += (case.text[sentence.start + start : sentence.start + end] for start, end in unread)
        for mention in patients_own(sentence, previous, mentions, relative):
            key, strength = (mention.finding, mention.side), (_STRENGTH[mention.polarity], mention.value is not None)
            if key not in strongest or strength > strongest[key][0]:
                strongest[key] = strength, sentence.start, mention
        previous = sentence.text
    reading.findings = [_finding(mention, offset) for _, offset, mention in strongest.values()]
    return reading


def _unread(sentence: str, doubtful: list[tuple[int, int]], mentions: list[Mention]) -> list[tuple[int, int]]:
    """A whole sentence that gave nothing, or else its phrases that seemed to state a finding."""
    if not mentions and len(WORD.findall(sentence)) > 1 and not _PREAMBLE.search(sentence):
        return [(0, len(sentence))]
    return [
        (start, end)
        for start, end in doubtful
        if end - start > 4 and not any(mention.start < end and start < mention.end for mention in mentions)
    ]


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
