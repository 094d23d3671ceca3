"""A DDXPlus patient as a short natural note: a clinician's prose, shorthand or the patient's own words."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from ddxkit.ddxplus.catalogue import Evidence, evidences
from ddxkit.ddxplus.modifications import plain_paraphrases, stated
from ddxkit.ddxplus.patients import Patient
from ddxkit.knowledge.markup import parse
from ddxkit.knowledge.vocabulary import FAMILY, vocabulary
from ddxkit.training.classifier.complaints import DETAILS, PAIN, RASH, SWELLING, Complaints, keys_of, listed, phrasings
from ddxkit.wording import third_person, untidy

# The symptoms that notes most often rule out.
_USUALLY_DENIED = (
    "E_91 E_91 E_91 E_201 E_201 E_66 E_66 E_148 E_211 E_155 E_51 E_94 E_129 E_159 E_214 E_45 E_162".split()
)
_OTHER_DENIALS = ("chest_pain", "chest_pain", "chest_pain", "head_pain", "abdomen_pain", "leg_swelling")
_FRAMES = {
    "prose": {
        "person": ("A {age}-year-old {noun}.", "This {noun} is {age}.", "{age}-year-old {sex}.", "{sex}, aged {age}."),
        "symptoms": ("{he} has {}.", "{he} reports {}.", "{he} describes {}.", "There is {}.", "Presents with {}."),
        "history": ("{he} has a history of {}.", "History includes {}.", "Background of {}.", "{he} has {}."),
        "denied": ("{he} denies {}.", "There is no {}.", "No {}.", "{he} has not had {}.", "Negative for {}."),
    },
    "shorthand": {
        "person": ("{age}{letter}", "{age} yo {letter}.", "{age} y/o {sex},", "{letter} {age}.", "{age}y {letter}."),
        "symptoms": ("c/o {}.", "{}.", "{}.", "Assoc {}.", "p/w {}.", "+ {}."),
        "history": ("PMH: {}.", "Hx {}.", "PMHx {}.", "h/o {}.", "{}."),
        "denied": ("No {}.", "Denies {}.", "Nil {}.", "neg {}."),
    },
    "patient": {
        "person": ("I'm a {age} year old {noun}.", "{age}, {sex}.", "I am {age}, {sex}.", "Hi, {noun} here, {age}."),
        "symptoms": ("I have {}.", "I've got {}.", "I've been having {}.", "Also {}.", "I keep getting {}."),
        "history": ("I have {}.", "I've had {}.", "My history is {}."),
        "denied": ("No {}.", "I don't have {}.", "I haven't had {}.", "No {} though."),
    },
}  # fmt: skip
_WHOLE_SENTENCES = {"prose": 0.3, "shorthand": 0.03, "patient": 0.7}
_MOST_LEFT_OUT = 0.25


def write_note(patient: Patient, rng: random.Random) -> str:
    return _Note(patient, rng).text()


class _Note:
    def __init__(self, patient: Patient, rng: random.Random) -> None:
        self._patient, self._rng = patient, rng
        self._style = rng.choice(tuple(_FRAMES))

    def text(self) -> str:
        rng, said = self._rng, stated(self._patient)
        left_out = rng.random() ** 2 * _MOST_LEFT_OUT
        details: dict[str, list[Evidence]] = defaultdict(list)
        history, symptoms = list[Evidence](), list[Evidence]()
        for evidence in said:
            if (question := evidence.code.partition("_@_")[0]) in DETAILS:
                details[question].append(evidence)
            elif not keys_of(evidence):  # It says that something is not so.
                history += [evidence] * (rng.random() < 0.1)
            elif rng.random() >= left_out:
                (history if evidence.is_history else symptoms).append(evidence)
        complaints = Complaints(details, rng, is_terse=self._style == "shorthand")
        writers = {PAIN: complaints.pain, RASH: complaints.rash, SWELLING: complaints.swelling}
        present = [self._frame("symptoms", write()) for question, write in writers.items() if question in details]
        present += self._sentences(symptoms, "symptoms")
        rng.shuffle(present)
        for denial in self._denials(said):
            present.insert(len(present) if rng.random() < 0.7 else rng.randint(0, len(present)), denial)
        past = list(self._sentences(history, "history"))
        person = [self._frame("person", "")] * (rng.random() < 0.95)
        sentences = person + (past + present if rng.random() < 0.3 else present + past)
        note = " ".join(untidy(sentence[:1].upper() + sentence[1:], rng) for sentence in sentences)
        return note.lower() if rng.random() < 0.08 else note

    def _frame(self, kind: str, content: str) -> str:
        age, female = self._patient.age, self._patient.sex == "F"
        return self._rng.choice(_FRAMES[self._style][kind]).format(
            content,
            age=age,
            letter=self._patient.sex,
            sex="female" if female else "male",
            he="she" if female else "he",
            noun=(("boy", "girl") if age < 16 else ("man", "woman"))[female],
        )

    def _sentences(self, said: list[Evidence], kind: str) -> Iterator[str]:
        """Each evidence as a sentence of its own, or as a phrase in a list."""
        rng, phrases = self._rng, []
        for evidence in rng.sample(said, len(said)):
            if keys_of(evidence) and rng.random() >= _WHOLE_SENTENCES[self._style]:
                phrases.append(" and ".join(map(self._phrase, keys_of(evidence))))
            else:
                sentence = rng.choice((evidence.sentence, *plain_paraphrases(evidence), *_sayings(evidence)))
                yield sentence if self._style == "patient" else third_person(sentence, self._patient.sex)
        while phrases:
            count = rng.randint(2, 6)
            yield self._frame(kind, listed(phrases[:count], "," if self._style == "shorthand" else " and"))
            del phrases[:count]

    def _phrase(self, key: str) -> str:
        kinds = ("noun", "is", "note") if self._style == "shorthand" else ("noun", "is")
        if key.startswith(FAMILY) and not phrasings(key, kinds):
            opening = self._rng.choice(("a family history of", "FHx", "a relative with", "a parent with"))
            return f"{opening} {self._phrase(key.removeprefix(FAMILY))}"
        return self._rng.choice((vocabulary().name(key), *phrasings(key, kinds)))

    def _denials(self, said: Sequence[Evidence]) -> Iterator[str]:
        """Only what none of the patient's evidences implies."""
        rng, known = self._rng, vocabulary()
        own = {key.partition("@")[0] for evidence in said for key in keys_of(evidence)}
        implied = frozenset[str]().union(*map(known.implied, own))
        for _ in range(rng.choice((0, 1, 1, 2))):
            drawn = [rng.choice(rng.choice(_deniable())) for _ in range(rng.choice((1, 1, 2, 2, 3, 4, 5)))]
            keys = [key for key in dict.fromkeys(drawn) if key not in implied]
            if len(keys) == 1 and (whole := phrasings(keys[0], ("denial",))) and rng.random() < 0.4:
                yield f"{rng.choice(whole)}."
            elif keys:
                nouns = [rng.choice((known.name(key), *phrasings(key, ("noun",))[:4])) for key in keys]
                nouns = [noun.removeprefix("a ").removeprefix("an ") for noun in nouns]
                yield self._frame("denied", rng.choice((listed(nouns, " or"), ", ".join(nouns), ", no ".join(nouns))))


@cache
def _sayings(evidence: Evidence) -> tuple[str, ...]:
    keys = keys_of(evidence)
    return tuple(f"{saying}." for saying in phrasings(keys[0], ("says",))) if len(keys) == 1 else ()


@cache
def _deniable() -> tuple[list[str], list[str]]:
    """The findings that are usually denied, and all that can be."""
    usual = [keys_of(evidences()[code])[0] for code in _USUALLY_DENIED]
    plain = [evidence for code, evidence in evidences().items() if "_@_" not in code and code not in DETAILS]
    spans = [span for evidence in plain for span in parse(evidence.marked)[1]]
    keys = [span.keys[0] for span in spans if not span.someone_else and "@" not in span.keys[0]]
    return [*usual, *_OTHER_DENIALS], [key for key in keys if vocabulary()[key].kind in ("symptom", "sign", "illness")]
