"""Endless marked sentences: composed from frames and phrasings, or varied from the labelled notes."""

import random
import re
from collections import Counter
from pathlib import Path

from ddxkit.knowledge.blocks import read_blocks
from ddxkit.knowledge.markup import MARK, PREFIXES
from ddxkit.knowledge.vocabulary import FAMILY, vocabulary
from ddxkit.training.reader.phrases import Phrases, mark, without_article
from ddxkit.wording import denied, third_person, untidy

_MAKER_WEIGHTS = (48, 32, 7, 3, 4, 6)
_POLARITY_WEIGHTS = (68, 26, 3.5, 2.5)
_WORD_GROUPS = "eased relative yes no unsure number unit time opener vital degree joiner at spreads hurts".split()
_NEVER_SWAPPED = ("pain", "rash", "swelling", "tenderness")
_NOUN_KINDS = {"noun": ("symptom", "sign", "course", "exposure"), "illness": ("illness",), "medicine": ("medicine",)}


class Composer:
    def __init__(self, written: list[str], reports: list[str], usage: Counter[str], seed: int) -> None:
        """`written` and `reports` are marked sentences of the labelled notes and of DDXPlus's reports."""
        self.rng = random.Random(seed)
        blocks = read_blocks(
            Path(__file__).with_name("frames.txt"), ("spoken", "written", "bare", "tail", *_WORD_GROUPS)
        )
        self._frames = {block.title: {key: block.items(key) for key in block.fields} for block in blocks}
        self._phrases = Phrases(self.rng, self._frames["words"], usage)
        self._written, self._reports = written, reports
        self._filler = [sentence.rstrip(".") for sentence in written if "[" not in sentence and len(sentence) < 60]
        concepts = [concept for concept in vocabulary().concepts.values() if concept.block]
        symptoms = [concept for concept in concepts if concept.kind == "symptom" and concept.phrasings("noun")]
        self._commonest = sorted(symptoms, key=lambda concept: -usage[concept.id])[:70]
        self._asked = [concept for concept in concepts if not concept.id.startswith(FAMILY)]
        self._nouns = {(without_article(noun).lower(), c.id) for c in concepts for noun in c.phrasings("noun")}

    def sentence(self) -> str:
        return untidy(self.tidy_sentence(), self.rng)

    def tidy_sentence(self) -> str:
        makers = (self._composed, self._varied, self._report, self._answered, self._relative, self._terse)
        return self.rng.choices(makers, _MAKER_WEIGHTS)[0]()

    def _composed(self) -> str:
        rng = self.rng
        voice = rng.choice(("spoken", "spoken", "written", "written", "bare"))
        text, previous = "", "present"
        for _ in range(rng.choice((1, 1, 2, 2, 2, 3, 4))):
            polarity = rng.choices(list(PREFIXES), _POLARITY_WEIGHTS)[0]
            # A bare noun after "no fever," would read as denied too.
            clause = self._clause("written" if voice == "bare" and previous != "present" else voice, polarity)
            if polarity != "hypothetical" and rng.random() < 0.12:
                clause += " " + self._filled("time")
            joiner = self._phrases.word("joiner") if voice != "bare" or rng.random() < 0.3 else rng.choice(",,;")
            text += (f"{' ' * (joiner[0] not in ',;')}{joiner} " if text else "") + clause
            previous = polarity
        if rng.random() < 0.12:
            text = self._filled("opener") + rng.choice((" ", ", ")) + text
        if voice != "spoken" or rng.random() < 0.35:
            text = third_person(text, rng.choice("FM"), "the patient" if rng.random() < 0.1 else None)
        return text + rng.choice((".", ".", ""))

    def _clause(self, voice: str, polarity: str) -> str:
        rng, phrases, prefix = self.rng, self._phrases, PREFIXES[polarity]
        forms = ("noun", "illness", "medicine", "is", "says", "note", "site", "denial", "filler")
        weights = {
            "present": (25, 5, 3, 6, 8 if voice == "bare" else 30, 8 if voice == "spoken" else 22, 9, 0, 5),
            "absent": (46, 6, 2, 7, 10, 4, 5, 22, 0),
        }.get(polarity, (60, 8, 3, 10, 15, 0, 0, 0, 0))
        form = rng.choices(forms, weights)[0]
        if form == "filler":
            return rng.choice(self._filler) if self._filler and rng.random() < 0.7 else self._filled("vital")
        if form == "site":
            return phrases.site_clause(prefix)
        if form == "denial" or (form == "note" and polarity == "present"):
            return mark(*phrases.pick(form), prefix)
        if form == "note":
            words, key = phrases.pick("note", "course")
            return (
                rng.choice(("not ", "it is not ", "no ")) + mark(words, key, prefix)
                if denied("it is " + words, rng)
                else mark(*phrases.pick("denial"), prefix)
            )
        if form == "says":
            return self._said(polarity)
        count = rng.choice((1, 1, 2, 2, 3, 4, 6) if polarity == "absent" else (1, 1, 1, 2, 2, 3))
        if form == "is":
            items = [mark(*phrases.pick("is"), prefix) for _ in range(min(count, 2))]
        else:
            items = [phrases.noun(prefix, *_NOUN_KINDS[form]) for _ in range(count)]
        frames = self._frames.get(f"{form} {polarity}") or self._frames[f"noun {polarity}"]
        if "tail" in frames and form == "noun" and rng.random() < 0.14:
            return rng.choice(frames["tail"]).format(items[0])
        return rng.choice(frames.get(voice) or frames["written"]).format(phrases.listed(items, polarity == "absent"))

    def _said(self, polarity: str) -> str:
        words, key = self._phrases.pick("says")
        if polarity == "present":
            return mark(words, key)
        if polarity != "absent":
            return self.rng.choice(self._frames[f"says {polarity}"]["spoken"]).format(
                mark(words, key, PREFIXES[polarity])
            )
        negative = denied(words, self.rng)
        return negative[0] + mark(negative[1], key, "-") if negative else self._said(polarity)

    def _varied(self) -> str:
        """A sentence of a labelled note, often with its plain nouns swapped for other findings'."""

        def swapped(found: re.Match[str]) -> str:
            words, other, polarity, key = found.groups()
            if (without_article(words).lower(), key) not in self._nouns or key in _NEVER_SWAPPED:
                return found[0]
            concept = vocabulary()[key]
            return found[0] if concept.kind == "course" else self._phrases.noun(other + polarity, concept.kind)

        sentence = self.rng.choice(self._written)
        if self.rng.random() < 0.5:
            sentence = MARK.sub(swapped, sentence)
        return (
            third_person(sentence, self.rng.choice("FM"))
            if self.rng.random() < 0.2 and "^" not in sentence
            else sentence
        )

    def _report(self) -> str:
        sentence = self.rng.choice(self._reports)
        return third_person(sentence, self.rng.choice("FM")) if self.rng.random() < 0.25 else sentence

    def _answered(self) -> str:
        """A form's line, or a question with its answer."""
        rng, lines = self.rng, list[str]()
        for _ in range(rng.choice((1, 1, 1, 2, 3))):
            answer, prefix = rng.choices((("yes", ""), ("no", "-"), ("unsure", "?")), (5, 5, 1))[0]
            if not lines and rng.random() < 0.4:
                concept = rng.choice(self._asked)
                opening, words = re.findall(
                    r"^((?:\w+ (?:you|there) (?:have |had |been )?)?)(.*?)\??$", concept.question
                )[0]
                return f"{opening}{mark(words, concept.id, prefix)}? {self._phrases.word(answer)}"
            words, key = self._phrases.pick("noun")
            separator = rng.choice((": ", ": ", ":", " - ", "? ", " = "))
            lines.append(mark(without_article(words), key, prefix) + separator + self._phrases.word(answer))
        return rng.choice((", ", "; ")).join(lines)

    def _relative(self) -> str:
        rng, phrases = self.rng, self._phrases
        who = rng.choice(("my ", "my ", "her ", "his ", "")) + phrases.word("relative")
        if rng.random() < 0.25:
            who = f"my {phrases.word('relative')}"
            text = third_person(self._clause("spoken", "present" if rng.random() < 0.8 else "absent"), rng.choice("FM"))
            text = re.sub(r"^(\[?)s?he ", r"\1", text)
            return f"{who} {rng.choice(('', '', 'is 3 and ', 'is 72 and '))}{text}".replace("|", "|^")
        group = rng.choices(("relative present", "family present", "relative absent"), (5, 3, 2))[0]
        prefix = "^-" if group.endswith("absent") else "^"
        kind = "illness" if group == "family present" or rng.random() < 0.7 else "symptom"
        items = [phrases.noun(prefix, kind) for _ in range(rng.choice((1, 1, 2, 3)))]
        text = rng.choice(self._frames[group]["written"]).format(phrases.listed(items, prefix == "^-"), who=who)
        if rng.random() < 0.35:
            own = self._clause("spoken", rng.choice(("present", "present", "absent")))
            own = own if who.startswith("my") else third_person(own, rng.choice("FM"), "the patient")
            text = rng.choice((" and ", ", but ", "; ")).join(rng.sample((text, own), 2))
        return text + rng.choice((".", ""))

    def _terse(self) -> str:
        """A few words on the commonest symptoms, where one word decides the status and punctuation may be missing."""
        rng, phrases = self.rng, self._phrases

        def noun(prefix: str) -> str:
            concept = rng.choice(self._commonest)
            return mark(without_article(rng.choice(concept.phrasings("noun")[:3])), concept.id, prefix)

        if rng.random() < 0.35:
            verb, prefix = rng.choice(
                (("hasn't", ""), ("has not", ""), ("still hasn't", ""), ("never", ""), ("has", "-"), ("has now", "-"))
            )
            eased = rng.choice(self._frames["words"]["eased"][: 8 if prefix else None])
            return f"{rng.choice(('', 'the ', 'my ', 'her '))}{noun(prefix)} {verb} {eased}{rng.choice(('.', ''))}"
        if rng.random() < 0.35:
            starts = (("no", "-"), ("no", "-"), ("denies", "-"), ("has", ""), ("just", ""), ("c/o", ""), ("i have", ""))
            return " ".join(f"{start} {noun(prefix)}" for start, prefix in rng.choices(starts, k=rng.randint(2, 4)))
        items = [rng.choice((noun(""), phrases.site_noun(""))) for _ in range(rng.randint(0, 2))]
        items += sorted(rng.sample(self._frames["terse"]["bare"], rng.randint(1, 3)), key=lambda item: "|-" in item)
        return ", ".join([f"{rng.randint(16, 90)}{rng.choice('FM')}"] * (rng.random() < 0.5) + items)

    def _filled(self, group: str) -> str:
        word = self._phrases.word
        return word(group).format(
            n=word("number"), unit=word("unit"), d=self.rng.randint(1, 9), age=self.rng.randint(16, 90)
        )
