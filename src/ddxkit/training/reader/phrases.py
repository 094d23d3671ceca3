"""Marked phrases for the composer: a finding's own phrasings, and findings put together from a site and a feature."""

import random
import re
from collections import Counter
from itertools import accumulate

from ddxkit.knowledge.vocabulary import FEATURES, Concept, Site, vocabulary

_SIDE_WORDS = {"left": ("left", "left", "left", "L", "lt"), "right": ("right", "right", "right", "R", "rt")}
_ORS = (" or ", " or ", " or ", ", or ", ", ", " nor ", " and ")
_ANDS = (" and ", " and ", " and ", " and ", ", and ", ", ", ", ", " + ", " & ")
_FEATURE_WEIGHTS = {"pain": 7, "rash": 2.5, "swelling": 2.5, "tenderness": 1.5}


def mark(words: str, key: str, prefix: str = "") -> str:
    return f"[{words}|{prefix}{key}]"


def without_article(noun: str) -> str:
    return re.sub(r"^(an?|the) ", "", noun)


class Phrases:
    """`prefix` is always the label's prefix: whose finding it is, and its polarity."""

    def __init__(self, rng: random.Random, words: dict[str, list[str]], usage: Counter[str]) -> None:
        self.rng, self.words, self.vocabulary = rng, words, vocabulary()
        self._usage = usage
        self._pools: dict[tuple[str, ...], tuple[list[tuple[str, str]], list[float]]] = {}
        self._qualities = {feature: self._of_feature(feature, "adjective") for feature in FEATURES}
        self._carriers = {feature: self._of_feature(feature, "at") for feature in FEATURES}
        sites = self.vocabulary.sites.values()
        self._sites = {feature: [site for site in sites if feature in site.features] for feature in FEATURES}

    def pick(self, form: str, *kinds: str) -> tuple[str, str]:
        """A phrasing of one form and its finding. Every phrasing gets its turn, those of common findings more often."""
        if (form, *kinds) not in self._pools:
            concepts = [c for c in self.vocabulary.concepts.values() if not kinds or c.kind in kinds]
            pool = [(words, c.id) for c in concepts for words in c.phrasings(form)]
            weights = accumulate(1 + self._usage[finding] ** 0.5 / 6 for _, finding in pool)
            self._pools[form, *kinds] = pool, list(weights)
        pool, cumulative = self._pools[form, *kinds]
        return self.rng.choices(pool, cum_weights=cumulative)[0]

    def noun(self, prefix: str, *kinds: str) -> str:
        if "symptom" in kinds and self.rng.random() < 0.25:
            return self.site_noun(prefix)
        words, key = self.pick("noun", *kinds)
        if self.rng.random() < (0.85 if prefix.endswith("-") else 0.3):
            words = without_article(words)
        concept = self.vocabulary[key]
        if concept.kind != "symptom" or words != without_article(words) or self.rng.random() > 0.25:
            return mark(words, key, prefix)
        if concept.site and self.vocabulary.has_sides(key) and self.rng.random() < 0.5:
            side = self.rng.choice(("left", "right", "one", "both"))
            word = {"one": "unilateral", "both": "bilateral"}.get(side, side + self.rng.choice(("-sided", "")))
            return mark(f"{word} {words}", f"{key}@{side}", prefix)
        if concept.feature:
            return self.qualities(concept.feature, prefix) + mark(words, key, prefix)
        return f"{self.word('degree')} {mark(words, key, prefix)}"

    def site_noun(self, prefix: str) -> str:
        """Such as `sharp pain in the left knee and both wrists`, `knee swelling` or `a red, swollen ankle`."""
        rng, feature = self.rng, self._feature()
        chance, qualities = rng.random(), self.qualities(feature, prefix)
        if chance < 0.3:
            place, key = self._place(feature, attributive=True)
            own = self.vocabulary[feature].phrasings("at") or [feature]
            phrase = qualities + mark(f"{place} {without_article(rng.choice([feature, *own]))}", key, prefix)
        elif chance < 0.4:
            adjectives, place = self._described(feature, prefix)
            phrase = f"{rng.choice(('a ', ''))}{adjectives} {place}"
        else:
            words, carrier = self._carrier(feature)
            carried = mark(without_article(words) if qualities else words, carrier, prefix)
            features = feature
            if rng.random() < 0.15 and (second := self._feature()) != feature:
                carried += rng.choice((" and ", ", ", " + ")) + mark(*self._carrier(second), prefix)
                features += f"+{second}"
            at = self.word("at") + " " if rng.random() < 0.85 else ""
            phrase = f"{qualities}{carried} {at}{self.places(features, prefix, bare=not at)}"
        if feature == "pain" and rng.random() < 0.25 and not prefix.endswith("-"):
            phrase += rng.choice((" ", ", ")) + self.radiation(prefix)
        return phrase

    def site_clause(self, prefix: str) -> str:
        """Such as `my knee hurts`, `my ankle is not swollen` or `the pain is sharp`."""
        rng, feature = self.rng, self._feature()
        denied, chance = prefix.endswith("-"), rng.random()
        verb = rng.choice(("is not", "isn't", "are not") if denied else ("is", "is", "are", "feels", "has become"))
        if chance < 0.15:
            hurts = rng.choice(("doesn't hurt", "does not ache")) if denied else self.word("hurts")
            return f"{self.places('pain', prefix)} {mark(hurts, 'pain', prefix)}"
        if chance < 0.45:
            adjectives, place = self._described(feature, prefix)
            return f"{rng.choice(('my', 'my', 'the'))} {place} {verb} {adjectives}"
        words, _ = self._carrier(feature, plain=True)
        subject = f"{rng.choice(('the', 'my'))} {mark(without_article(words), feature, prefix.rstrip('-'))}"
        subject = "it" if rng.random() < 0.3 and feature == "pain" else subject
        if chance < 0.6:
            pain = rng.choice(("it", "the [pain|pain]", "[pain|pain]"))
            return f"{pain} {'does not ' * denied}{self.radiation(prefix)}"
        if chance < 0.75 or not self._qualities[feature]:
            return f"{subject} {verb} {self.word('at')} {self.places(feature, prefix)}"
        qualities = [mark(*rng.choice(self._qualities[feature]), prefix) for _ in range(rng.choice((1, 1, 2, 3)))]
        return f"{subject} {verb} {self.listed(qualities, denied)}"

    def radiation(self, prefix: str) -> str:
        return f"{mark(self.word('spreads'), 'radiation', prefix)} {self.places('radiation', prefix)}"

    def qualities(self, feature: str, prefix: str) -> str:
        count = self.rng.choice((0, 0, 0, 1, 1, 2)) if self._qualities[feature] else 0
        chosen = [mark(*self.rng.choice(self._qualities[feature]), prefix) for _ in range(count)]
        return self.rng.choice((" ", ", ", " and ", "/")).join(chosen) + " " * bool(count)

    def places(self, features: str, prefix: str, bare: bool = False) -> str:
        owner = "" if bare else self.rng.choice(("the ", "the ", "my ", "my ", ""))
        places = []
        for index in range(self.rng.choice((1, 1, 1, 1, 2, 2, 3, 4, 5))):
            words, key = self._place(features)
            owned = not words.startswith(("both", "one", "each")) and (index == 0 or self.rng.random() < 0.2)
            places.append(owner * owned + mark(words, key, prefix))
        return self.listed(places, prefix.endswith("-"))

    def listed(self, items: list[str], denied: bool = False) -> str:
        if len(items) == 1:
            return items[0]
        if self.rng.random() < 0.08:
            return self.rng.choice(("/", " / ")).join(items)
        last = _ORS if denied else _ANDS
        return ", ".join(items[:-1]) + self.rng.choice(last) + items[-1]

    def word(self, group: str) -> str:
        return self.rng.choice(self.words[group])

    def _feature(self) -> str:
        features = [feature for feature in FEATURES if feature != "radiation"]
        return self.rng.choices(features, [_FEATURE_WEIGHTS.get(feature, 0.8) for feature in features])[0]

    def _carrier(self, feature: str, plain: bool = False) -> tuple[str, str]:
        if self._carriers[feature] and not plain and self.rng.random() < (0.6 if feature in ("rash", "lump") else 0.2):
            return self.rng.choice(self._carriers[feature])
        own = self.vocabulary[feature].phrasings("at")
        return self.rng.choice(own) if own and self.rng.random() < 0.6 else feature, feature

    def _described(self, feature: str, prefix: str) -> tuple[str, str]:
        features = list(dict.fromkeys([feature, *(self._feature() for _ in range(self.rng.choice((0, 0, 1, 2))))]))
        features = [f for f in features if self.vocabulary[f].phrasings("adjective")] or ["pain"]
        adjectives = [mark(self.rng.choice(self.vocabulary[f].phrasings("adjective")), f, prefix) for f in features]
        return self.listed(adjectives, prefix.endswith("-")), mark(*self._place("+".join(features)), prefix)

    def _place(self, features: str, attributive: bool = False) -> tuple[str, str]:
        """A site's words, and its label for features joined by `+`."""
        first = features.partition("+")[0]
        sites = self._sites[first]
        site = self.rng.choices(sites, [len(s.nouns) + 1.5 * self._usage[f"{s.id}_{first}"] ** 0.5 for s in sites])[0]
        names = (site.nouns[0], *site.nouns, *(site.adjectives * 2 if attributive else ()))
        words, side = self._sided(site, self.rng.choice(names))
        return words, "+".join(f"{site.id}_{feature}{side}" for feature in features.split("+"))

    def _sided(self, site: Site, name: str) -> tuple[str, str]:
        rng, chance = self.rng, self.rng.random()
        if site.id.endswith("er_abdomen") and chance < 0.2:
            side, upper = rng.choice(("left", "right")), site.id == "upper_abdomen"
            short = rng.choice(("UQ",) if upper else ("LQ", "IF"))
            return side[0].upper() + short, f"@{side}"
        if not site.sides or chance > (0.75 if site.sides == "pair" else 0.3):
            return name, ""
        if rng.random() < 0.3:
            plural = rng.choice(site.plurals or (f"sides of the {name}",))
            both = (f"both {plural}",) * 4 + (plural,) * 2 + (f"bilateral {name}", f"left and right {name}")
            return rng.choice(
                (*both, f"{plural} bilaterally", f"{name} on both sides", f"b/l {name}", f"{name} bilat")
            ), "@both"
        if rng.random() < 0.08:
            return rng.choice((f"one {name}", f"one side of the {name}", f"{name} on one side")), "@one"
        side = rng.choice(("left", "right"))
        word, letter = rng.choice(_SIDE_WORDS[side]), side[0].upper()
        usual = f"{word} {name}" if site.sides == "pair" else f"{word} side of the {name}"
        others = (
            f"{name}({letter})",
            f"{name} ({word})",
            f"{name} on the {side}",
            f"{side}-sided {name}",
            f"{word} {name}",
        )
        return usual if rng.random() < 0.65 else rng.choice(others), f"@{side}"

    def _of_feature(self, feature: str, form: str) -> list[tuple[str, str]]:
        def belongs(concept: Concept) -> bool:
            return concept.id != feature and not concept.site and feature in self.vocabulary.implied(concept.id)

        return [(words, c.id) for c in self.vocabulary.concepts.values() if belongs(c) for words in c.phrasings(form)]
