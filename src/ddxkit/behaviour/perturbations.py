"""The changes made to a note: Sadi et al.'s two (section 3.4), and five more. Each is seeded by the caller."""

import math
import random
import re
from itertools import groupby

from ddxkit.behaviour.outline import outline, rewritten, separator
from ddxkit.reading.numerals import lowered
from ddxkit.reading.person import RELATIVE, read_sex
from ddxkit.schema import Case
from ddxkit.typos import mistype
from ddxkit.wording import third_person

_MISTYPED = 0.5
_EXCLUDED_TENTHS = (5, 6, 7, 8, 9, 10)
# A symptom to deny, and the words that keep it from being denied because the note may already speak of it.
_DENIABLE = {
    "chest pain": r"chest|\bcp\b|thora|breast|pector|stern|\brib|angina|pleuri",
    "shortness of breath": r"breath|dyspn|\bsob|winded|\bair\b|gasp|chok|suffoc|orthopn|wheez|stridor",
    "palpitations": r"palpit|heart|pulse|tachy|flutter|\bhr\b",
    "fever": r"fev|febr|pyrex|temp\b|temperat|\bhot\b|burning up|chill|rigor|shiver|°|\bt ?[0-9]",
    "cough": r"cough|sput|phlegm|ha?emopt|whoop",
    "vomiting": r"vomit|emesis|thr[eo]w|puk|sick|retch|n/v|d&v|d\+v",
    "diarrhea": r"diarr|stool|bowel|loose|runs|\bpoo|d&v|d\+v|n/v/d",
    "rash": r"rash|skin|lesion|spot|hive|urtic|patch|blister|erythem|papul|macul",
    "fainting": r"faint|syncop|conscious|pass(?:ed|ing) out|black|collaps|\bloc\b|seiz",
    "weight loss": r"weigh|\bkg\b|\blbs?\b|pounds|kilos|cachex",
}
_IRRELEVANT = (
    "The bus was late this morning.",
    "Parking near the clinic was hard to find.",
    "The appointment was booked through the website.",
    "The insurance card has a new address on it.",
    "A neighbour is looking after the garden today.",
    "The best number to ring is the mobile.",
    "There is a football match on television tonight.",
    "A copy of this letter should go to the front desk.",
)
_FIRST_PERSON = re.compile(r"\bI(?: [a-z]|'m|'ve)|\b[Mm]y\b")


def with_typos(case: Case, rng: random.Random) -> str:
    parts = outline(case.text)
    chosen = rng.sample(parts, math.ceil(_MISTYPED * len(parts)))
    return rewritten(case.text, {part: mistype(part.text, rng) for part in chosen})


def without_history(case: Case, rng: random.Random) -> str:
    parts = outline(case.text)
    history = [part for part in parts if part.is_history]
    if len(history) == len(parts):
        return case.text
    count = math.ceil(rng.choice(_EXCLUDED_TENTHS) * len(history) / 10)
    return rewritten(case.text, dict.fromkeys(rng.sample(history, count), ""))


def with_denials(case: Case, rng: random.Random) -> str:
    unspoken = [symptom for symptom, words in _DENIABLE.items() if not re.search(words, case.text, re.IGNORECASE)]
    parts = outline(case.text)
    if not (unspoken and parts):
        return case.text
    denied = rng.sample(unspoken, min(rng.randint(2, 4), len(unspoken)))
    last = next((part for part in reversed(parts) if not part.is_history), parts[-1])
    denial = rng.choice((f"No {', no '.join(denied)}.", f"Denies {' or '.join(denied)}."))
    return rewritten(case.text, {last: last.text + separator(case.text, last) + denial})


def in_third_person(case: Case, rng: random.Random) -> str:
    """A note by a relative, or of unknown sex, is left as it is."""
    note = lowered(case.text)
    sex = case.sex or read_sex(note, None)
    is_by_relative = RELATIVE.search(note) and re.search(r"\b(?:s?he|his|her)\b", note)
    if sex is None or is_by_relative or not _FIRST_PERSON.search(case.text):
        return case.text
    retold = {part: third_person(part.text.replace("’", "'"), sex) for part in outline(case.text)}
    return rewritten(case.text, {part: text[:1].upper() + text[1:] for part, text in retold.items()})


def reordered(case: Case, rng: random.Random) -> str:
    """Within each section. Prose keeps its opening sentence, which the others refer to."""
    changes = {}
    for section, group in groupby(outline(case.text), key=lambda part: part.section):
        parts = list(group)[section == 0 :]
        for part, other in zip(parts, rng.sample(parts, len(parts)), strict=True):
            needs_stop = part != other and part.text[-1] in ".!?" and other.text[-1] not in ".!?"
            changes[part] = other.text + "." * needs_stop
    return rewritten(case.text, changes)


def with_irrelevant_sentences(case: Case, rng: random.Random) -> str:
    parts = outline(case.text)
    added = zip(rng.sample(parts, min(len(parts), 2)), rng.sample(_IRRELEVANT, 2), strict=False)
    return rewritten(case.text, {part: part.text + separator(case.text, part) + extra for part, extra in added})


def in_one_case(case: Case, rng: random.Random) -> str:
    return rng.choice((str.upper, str.lower))(case.text)
