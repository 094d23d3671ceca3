"""The five kinds of typo of Sadi et al., section 3.4.1."""

import math
import random
import re

_WORDS_A_TYPO = 8
_WORD = re.compile(r"[A-Za-z]{3,}")
_KINDS = ("replace", "insert", "swap", "skip", "repeat")
_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def neighbours(letter: str) -> str:
    """The keys that touch a letter's key on a QWERTY keyboard."""
    for row, keys in enumerate(_ROWS):
        if (column := keys.find(letter.lower())) >= 0:
            above = _ROWS[row - 1][column : column + 2] if row else ""
            below = _ROWS[row + 1][max(column - 1, 0) : column + 1] if row < 2 else ""
            return above + keys[max(column - 1, 0) : column] + keys[column + 1 : column + 2] + below
    return letter


def add_typo(word: str, rng: random.Random) -> str:
    """Mistype a word of two or more letters."""
    kind = rng.choice(_KINDS)
    at = rng.randrange(len(word) - (kind == "swap"))
    before, letter, after = word[:at], word[at], word[at + 1 :]
    if kind == "swap":
        return before + after[0] + letter + after[1:]
    near = rng.choice(neighbours(letter))
    return before + {"replace": near, "insert": letter + near, "skip": "", "repeat": letter * 2}[kind] + after


def mistype(sentence: str, rng: random.Random) -> str:
    """One typo in a short sentence, and several in a long one."""
    words = list(_WORD.finditer(sentence))
    count = min(math.ceil(len(sentence.split()) / _WORDS_A_TYPO), len(words))
    for word in sorted(rng.sample(words, count), key=lambda word: -word.start()):
        while (typed := add_typo(word[0], rng)) == word[0]:  # Swapping a double letter changes nothing.
            pass
        sentence = sentence[: word.start()] + typed + sentence[word.end() :]
    return sentence
