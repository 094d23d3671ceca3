"""Rewords a term as people do: other words for the same thing, hedges, causes, other orders and typing slips."""

from random import Random

from ddxkit.icd.wording import SYNONYMS
from ddxkit.training.coder.terms import Term

_OTHER_WORDS = {word: group for group in SYNONYMS for word in group}
_BEFORE = ["possible", "likely", "suspected", "early", "mild", "severe", "acute", "new onset", "worsening", "left"]
_BEFORE += ["right", "bilateral", "recurrent", "atypical", "underlying", "uncomplicated", "symptomatic", "evolving"]
_AFTER = ["flare", "syndrome", "disease", "episode", "likely", "suspected", "early stage", "left side", "right side"]
_LINKS = ["secondary to", "due to", "with possible", "from", "related to", "or", "e g"]


def reword(term: Term, causes: list[str], random: Random) -> str:
    words = random.choice(term.wordings).split()
    words = [random.choice(_OTHER_WORDS[w]) if w in _OTHER_WORDS and random.random() < 0.3 else w for w in words]
    if term.modifiers and random.random() < 0.35:
        words.insert(0, random.choice(term.modifiers))
    chance = random.random()
    if chance < 0.08:
        words.insert(0, random.choice(_BEFORE))
    elif chance < 0.11:
        words.append(random.choice(_AFTER))
    elif chance < 0.15 and term.source == "own":
        words += [random.choice(_LINKS), random.choice(causes)]
    elif chance < 0.23 and 1 < len(words) < 5:
        words = [words[-1], *(["of"] if random.random() < 0.5 else []), *words[:-1]]
    if random.random() < 0.06:
        place = random.randrange(len(words))
        words[place] = misspell(words[place], random)
    return " ".join(words)


def misspell(word: str, random: Random) -> str:
    if len(word) < 6:
        return word
    place = random.randrange(1, len(word) - 1)
    here, after = word[place], word[place + 1]
    slip = random.choice([after, after + here, here + here + after, random.choice("aeiouy") + after])
    return word[:place] + slip + word[place + 2 :]
