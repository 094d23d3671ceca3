"""Small changes of wording: person, negation of a verb, and untidy typing."""

import random
import re

from ddxkit.typos import add_typo

_UNCHANGED_VERBS = frozenset(
    "can can't cannot could couldn't will won't would wouldn't should must may might did didn't was wasn't had hadn't "
    "got felt went took ate drank threw woke lost fell saw came began broke hit hurt cut put bit found gave kept "
    "left made ran sat slept spent thought told wore caught heard quit became read stood flew swam".split()
)
_IRREGULAR_VERBS = {"am": "is", "have": "has", "haven't": "hasn't", "do": "does", "don't": "doesn't", "go": "goes"}
_ADVERBS = r"(?:(?:also|just|only|still|often|always|never|sometimes|no longer|\w+ly) )?"
_PERSONS = {"F": ("she", "her", "her"), "M": ("he", "his", "him")}


def _conjugate(verb: str) -> str:
    if verb in _UNCHANGED_VERBS or (verb.endswith("ed") and not verb.endswith("eed")):
        return verb
    if verb in _IRREGULAR_VERBS:
        return _IRREGULAR_VERBS[verb]
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x")) else "s")


def third_person(text: str, sex: str, subject: str | None = None) -> str:
    """Retell first-person text, which may carry marks. The grammar is right in most cases."""
    he, his, him = _PERSONS[sex]
    he = subject or he
    text = re.sub(r"\bI'(m|ve)\b", lambda m: f"{he} {'is' if m[1] == 'm' else 'has'}", text)
    text = re.sub(rf"\bI (\[?{_ADVERBS}\[?)([a-z']+)", lambda m: f"{he} {m[1]}{_conjugate(m[2])}", text)
    pronouns = {"my": his, "me": him, "myself": f"{him}self", "i": he, "mine": his}
    return re.sub(r"\b([Mm]y|me|myself|mine|I)\b", lambda m: pronouns[m[0].lower()], text)


def denied(clause: str, rng: random.Random) -> tuple[str, str] | None:
    """A simple clause in the negative, as the words before the finding and the finding's own words."""
    if re.search(r"n't|\b(no|not|never|cannot|nothing|hardly|barely|only|without|and|but)\b", clause):
        return None
    if found := re.match(r"I(?:'m| am) (.+)", clause):
        return rng.choice(("I'm not ", "I am not ")), found[1]
    if found := re.match(r"I(?:'ve| have) ((?:been|had|got|lost|\w+ed) .+)", clause):
        return rng.choice(("I haven't ", "I have not ", "I have never ")), found[1]
    if (found := re.match(r"I (([a-z]+)\b.*)", clause)) and _conjugate(found[2]) != found[2]:
        return rng.choice(("I don't ", "I do not ", "I never ")), found[1]
    if found := re.match(r"((?:my|it|the)\b[\w ]{0,20}?) (is|are|was|has|have) (.+)", clause):
        return "", found[1] + " " + found[2] + rng.choice((" not ", "n't ")) + found[3]
    return None


def untidy(marked: str, rng: random.Random) -> str:
    """Dropped or curly apostrophes, and now and then a typo. Labels are left alone."""
    if rng.random() < 0.25:
        marked = marked.replace("'", rng.choice(("", "", "’")))
    if rng.random() < 0.1:
        words = list(re.finditer(r"(?<![|\w@^?!+-])[A-Za-z]{4,}(?![\w@+]*\])", marked))
        if words:
            word = rng.choice(words)
            marked = marked[: word.start()] + add_typo(word[0], rng) + marked[word.end() :]
    return marked
