"""A patient's pain, rash or swelling, which DDXPlus spreads over many evidences, as one phrase each."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from ddxkit.ddxplus.catalogue import Evidence
from ddxkit.ddxplus.terms import bare_term, with_side
from ddxkit.knowledge.markup import parse
from ddxkit.knowledge.vocabulary import FAMILY, FEATURES, vocabulary
from ddxkit.reading.scales import SCALES

PAIN, _QUALITY, _PAIN_SITE, _INTENSITY, _RADIATION, _PRECISION, _ONSET = (f"E_{n}" for n in range(53, 60))
RASH, _COLOUR, _PEELING, _RAISED, _RASH_SITE, _RASH_PAIN, _SIZE, _ITCH = (f"E_{n}" for n in range(129, 137))
SWELLING, _SWELLING_SITE = "E_151", "E_152"
DETAILS = frozenset(f"E_{n}" for n in (*range(53, 60), *range(129, 137), 151, 152))


@cache
def keys_of(evidence: Evidence) -> tuple[str, ...]:
    """The findings that an evidence states as present, without a bare feature that a fuller finding holds."""
    keys = [
        FAMILY + key if span.someone_else and FAMILY + key in vocabulary() else key
        for span in parse(evidence.marked)[1]
        if span.polarity == "present"
        for key in span.keys
    ]
    return tuple([key for key in keys if key not in FEATURES] or keys)


@cache
def phrasings(key: str, kinds: tuple[str, ...]) -> tuple[str, ...]:
    """None for a finding with a side, since phrasings do not say it."""
    return () if "@" in key else tuple(phrase for kind in kinds for phrase in vocabulary()[key].phrasings(kind))


def listed(items: Sequence[str], last: str = " and") -> str:
    return f"{', '.join(items[:-1])}{last} {items[-1]}" if len(items) > 1 else "".join(items)


class Complaints:
    """`details` has the patient's evidences by question."""

    def __init__(self, details: Mapping[str, list[Evidence]], rng: random.Random, is_terse: bool) -> None:
        self._details, self._rng, self._is_terse = details, rng, is_terse

    def pain(self) -> str:
        rng, answers = self._rng, self._details
        qualities = listed(self._words(_QUALITY, 0.85), ",")
        parts = [self._placed(qualities, _PAIN_SITE, ("pain", "pain", "pain", "ache", "discomfort"))]
        for evidence in answers.get(_INTENSITY, ()):
            if evidence.scale and rng.random() < 0.8:
                parts.append(rng.choice(("{}/10", "{}/10", "rated {}/10", "{} out of 10")).format(evidence.scale[1]))
            else:
                parts += self._words(_INTENSITY, 0.8)
        parts += self._words(_ONSET, 0.8, ("noun", "note", "says")) + self._words(_PRECISION, 0.2)
        if sites := self._sites(_RADIATION):
            parts.append(f"{rng.choice(('radiating to', 'spreading to', 'going into', 'rad to'))} {sites}")
        elif rng.random() < 0.3:
            parts.append(rng.choice(("no radiation", "non-radiating", "it does not spread")))
        return ", ".join(parts[:1] + rng.sample(parts[1:], len(parts) - 1))

    def rash(self) -> str:
        looks = [word for question in (_COLOUR, _RAISED, _ITCH, _PEELING) for word in self._words(question, 0.75)]
        rash = self._placed(", ".join(looks), _RASH_SITE, ("rash", "rash", "lesions", "patches", "spots"))
        return ", ".join([rash, *self._words(_RASH_PAIN, 0.4), *self._words(_SIZE, 0.5)])

    def swelling(self) -> str:
        return self._placed("", _SWELLING_SITE, ("swelling", "swelling", "edema", "oedema", "puffiness"))

    def _words(self, question: str, share: float, kinds: tuple[str, ...] = ("adjective",)) -> list[str]:
        words = []
        for evidence in self._details.get(question, ()):
            keys = (SCALES[evidence.scale[0]][evidence.scale[1]],) if evidence.scale else keys_of(evidence)
            if keys and keys[0][0] != "-" and keys[0] not in FEATURES and self._rng.random() < share:
                options = phrasings(keys[0], kinds) or phrasings(keys[0], ("noun",)) or [vocabulary().name(keys[0])]
                words.append(self._common(options))
        return words

    def _common(self, options: Sequence[str]) -> str:
        """Earlier phrasings are the more usual ones."""
        return options[int(self._rng.random() ** 2 * len(options))]

    def _placed(self, adjectives: str, question: str, nouns: Sequence[str]) -> str:
        rng, noun = self._rng, self._rng.choice(nouns)
        if not (sites := self._sites(question)):
            return f"{adjectives} {noun}".strip()
        if rng.random() < 0.35:  # Such as "headache", which names a wider site and the feature at once.
            keys = keys_of(rng.choice([evidence for evidence in self._details[question] if evidence.site]))
            wider = sorted(key for key in vocabulary().implied(keys[0]) if "@" not in key and vocabulary()[key].site)
            if wider:
                key = rng.choice(wider)
                noun = self._common((vocabulary().name(key), *phrasings(key, ("noun",)))).removeprefix("a ")
        link = "" if self._is_terse and rng.random() < 0.6 else rng.choice(("in ", "over ", "across ", "on "))
        return f"{adjectives} {noun} {link}{sites}".strip()

    def _sites(self, question: str) -> str:
        rng, sides, terms = self._rng, defaultdict(set), {}
        for evidence in self._details.get(question, ()):
            if evidence.site:
                site_id, _, side = evidence.site.partition("@")
                sides[site_id].add(side)
                terms[site_id] = bare_term(evidence)
        named = []
        for place, site_id in enumerate(rng.sample(list(sides), len(sides))):
            if place > 1 and rng.random() < 0.15:
                continue
            site = vocabulary().sites[site_id]
            noun = terms[site_id] if rng.random() < 0.25 else self._common(site.nouns)
            if {"left", "right"} <= sides[site_id]:
                plural = self._common(site.plurals) if site.plurals else noun
                named.append(rng.choice(("both {}", "both {}", "bilateral {}", "{}")).format(plural))
            else:
                side = max(sides[site_id])
                named.append(with_side(noun, side[:1].upper() if self._is_terse else side))
        return listed(named, rng.choice((",", " +")) if self._is_terse else " and")
