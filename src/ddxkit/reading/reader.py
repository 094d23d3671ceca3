"""A case's findings, age and sex."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ddxkit.knowledge.vocabulary import FAMILY, vocabulary
from ddxkit.reading.mention import Mention
from ddxkit.reading.numerals import lowered
from ddxkit.reading.person import RELATIVE, read_age, read_sex
from ddxkit.reading.sentences import Sentence, sentences
from ddxkit.reading.spelling import WORD, Speller
from ddxkit.reading.statements import Tagged
from ddxkit.reading.tagger import Tagger
from ddxkit.schema import MAX_AGE, Case, Finding, Sex

WEIGHTS = Path(__file__).parents[1] / "weights" / "reader"
WORDS_FILE = "words.json"

_WRITER = re.compile(r"\b(?:i|i['’]?m|i['’]?ve|my|me)\b")
_THIRD_PERSON = re.compile(r"\b(?:s?he['’]?s?|his|her|him|they)\b")
_CATCHING = frozenset(
    ("cough", "fever", "vomiting", "diarrhea", "blocked_or_runny_nose", "throat_pain", "recent_infection")
)
_WORRIES = frozenset(("anxiety", "excessive_worry", "health_anxiety", "stress", "frightening_pain"))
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
            _with_given(case, Reading(foreign=True) if skip else _read_note(case, note, own, tagged))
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
    relative = _described_relative(note, pieces, tagged)
    age = read_age(note, relative) if case.age is None else case.age
    if age is not None and age > MAX_AGE:
        return Reading(error=f"the note gives an age of {age:g} years; the most that can be is {MAX_AGE}")
    reading = Reading(age, case.sex or read_sex(note, relative))
    strongest: dict[tuple[str, str | None], Finding] = {}
    for sentence in pieces:
        mentions = tagged[sentence.text].statements(age)
        if not mentions and len(WORD.findall(sentence.text)) > 1 and not _PREAMBLE.search(sentence.text):
            reading.unread.append(case.text[sentence.start : sentence.start + len(sentence.text)])
        for finding in _patients_findings(sentence, mentions, relative):
            known = strongest.get((finding.id, finding.side))
            rank = _STRENGTH[finding.status], finding.value is not None
            if known is None or rank > (_STRENGTH[known.status], known.value is not None):
                strongest[finding.id, finding.side] = finding
    reading.findings = list(strongest.values())
    return reading


def _described_relative(note: str, pieces: list[Sentence], tagged: dict[str, Tagged]) -> re.Match[str] | None:
    """Where a writer with no complaint of their own names the person whom the note is about."""
    relative = RELATIVE.search(note)
    if not relative:
        return None
    described = False
    for sentence in pieces:
        mentions = [m for m in tagged[sentence.text].mentions if m.polarity == "present" and m.finding not in _WORRIES]
        complaints = [m for m in mentions if vocabulary()[m.finding].kind in ("symptom", "sign")]
        names_them = sentence.start <= relative.start() < sentence.start + len(sentence.text)
        about_another = bool(_THIRD_PERSON.search(sentence.text))
        if any(not m.someone_else for m in complaints):
            before = sentence.start + len(sentence.text) <= relative.start()
            writer = _WRITER.search(RELATIVE.sub("", sentence.text))
            if before or (writer and not about_another and not described):
                return None
        is_aged = names_them and read_age(sentence.text, RELATIVE.search(sentence.text)) is not None
        described |= (is_aged and not mentions) or (bool(complaints) and (names_them or about_another))
    return relative if described and not _has_own_complaint(note) else None


def _has_own_complaint(note: str) -> bool:
    return bool(
        re.search(
            r"\b(?:now i|i (?:also|too|now)) (?:have|am|feel|got)\b(?! (?:noticed|worried|concerned))|\bme too\b", note
        )
    )


def _patients_findings(
    sentence: Sentence, mentions: list[Mention], relative: re.Match[str] | None
) -> Iterator[Finding]:
    known = vocabulary()
    named = RELATIVE.search(sentence.text) if relative else None
    is_patient = bool(relative and (named is None or named["kin"] == relative["kin"]) and "famil" not in sentence.text)
    for mention in mentions:
        finding, status = mention.finding, mention.polarity
        if status == "hypothetical" or (relative and finding in _WORRIES and not _THIRD_PERSON.search(sentence.text)):
            continue
        if sentence.section == "denied":
            status = "absent"
        elsewhere = mention.someone_else and not (is_patient and (named or known[finding].kind != "illness"))
        if (elsewhere or sentence.section == "family") and not finding.startswith((FAMILY, "contact_", "sick_contact")):
            if FAMILY + finding in known.concepts:
                finding = FAMILY + finding
            elif elsewhere and status == "present" and not _CATCHING.isdisjoint(known.implied(finding)):
                finding = "sick_contact"
            elif elsewhere or known[finding].kind == "symptom":
                continue
        side = mention.side if finding == mention.finding else None
        yield Finding(
            id=finding,
            name=known.name(f"{finding}@{side}" if side else finding),
            status=status,
            start=sentence.start + mention.start,
            end=sentence.start + mention.end,
            side=side,
            value=mention.value if finding == mention.finding else None,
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
    if reading.foreign:
        reading.age, reading.sex = case.age, case.sex
    return reading
