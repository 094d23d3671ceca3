"""Whom a note is about, and whose each finding is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ddxkit.knowledge.vocabulary import FAMILY, vocabulary
from ddxkit.reading.mention import Mention
from ddxkit.reading.person import FIRST_PERSON, RELATIONS, RELATIVE, read_age
from ddxkit.reading.sentences import Sentence

_OTHERS = re.compile(
    rf"\b(?:{RELATIONS}|famil|fh|relative|parent|sibling|twin|cousin|grand|[mp]aternal|spouse|fianc|contact|colleague"
    r"|co-?worker|classmate|neighbo|people|others|everyone|anyone|someone|no one|nobody|house|children|kids|run[s ])"
)
_THIRD_PERSON = re.compile(r"\b(?:s?he['’]?s?|his|her|him|they)\b")
_OWN_COMPLAINT = re.compile(
    r"\b(?:i(?: (?:also|too|now|still))?(?: have| am| feel| get| got| had| keep| can|['’]?ve|['’]?m)\b"
    r"(?! (?:just )?(?:noticed|seen|see|hear|worried|concerned|given|tried|been giving|not sure|scared|afraid))"
    r"|my |me too)"
)
_CATCHING = frozenset("cough fever vomiting diarrhea blocked_or_runny_nose throat_pain recent_infection".split())
_WORRIES = frozenset("anxiety excessive_worry health_anxiety stress frightening_pain".split())


def described_relative(note: str, tagged: Sequence[tuple[Sentence, list[Mention]]]) -> re.Match[str] | None:
    """Where a writer with no complaint of their own names the person whom the lower-case note is about."""
    relative = RELATIVE.search(note)
    if not relative:
        return None
    described, is_the_writers = False, bool(FIRST_PERSON.match(relative[0]) or relative[0].startswith("our"))
    for sentence, mentions in tagged:
        mentions = [m for m in mentions if m.polarity == "present" and m.finding not in _WORRIES]
        complaints = [m for m in mentions if vocabulary()[m.finding].kind in ("symptom", "sign")]
        is_before = sentence.start + len(sentence.text) <= relative.start()
        names_them = sentence.start <= relative.start() and not is_before
        about_another = bool(_THIRD_PERSON.search(sentence.text))
        if any(not m.someone_else for m in complaints) and (
            is_before or (_OWN_COMPLAINT.search(RELATIVE.sub("", sentence.text)) and not about_another)
        ):
            return None
        if is_the_writers:
            is_aged = (
                names_them and not mentions and read_age(sentence.text, RELATIVE.search(sentence.text)) is not None
            )
            described |= is_aged or (bool(complaints) and (names_them or about_another))
        else:  # "Mother reports a fever" is not about the mother.
            described |= names_them and any(m.someone_else for m in complaints)
    return relative if described else None


def patients_own(
    sentence: Sentence, previous: str, mentions: list[Mention], relative: re.Match[str] | None
) -> Iterator[Mention]:
    """The mentions that bear on the patient. Someone else's illness becomes family history or a sick contact."""
    known, text = vocabulary(), sentence.text
    named = RELATIVE.search(text)
    is_patient = relative and (named is None or named["kin"] == relative["kin"]) and "famil" not in text
    # "My father has asthma. He also has gout."
    carries_on = (
        not relative and text.startswith(("he ", "she ")) and previous.startswith("my ") and RELATIVE.match(previous)
    )
    for mention in mentions:
        finding = mention.finding
        if mention.polarity == "hypothetical" or (relative and finding in _WORRIES and not _THIRD_PERSON.search(text)):
            continue
        if sentence.section == "denied":
            mention = replace(mention, polarity="absent")
        elsewhere = carries_on or (
            mention.someone_else
            and (named or _OTHERS.search(text))
            and not (is_patient and (named or known[finding].kind != "illness"))
        )
        if not (elsewhere or sentence.section == "family") or finding.startswith((FAMILY, "contact_", "sick_contact")):
            yield mention
        elif FAMILY + finding in known.concepts:
            yield Mention(FAMILY + finding, mention.start, mention.end, mention.polarity)
        elif elsewhere and mention.polarity == "present" and not _CATCHING.isdisjoint(known.implied(finding)):
            yield Mention("sick_contact", mention.start, mention.end)
        elif not elsewhere and known[finding].kind != "symptom":
            yield mention
