"""Typos in a sentence, as in Sadi et al., section 3.4.1: one in a short sentence, and several in a long one."""

import math
import random
import re

from ddxkit.typos import add_typo

_WORDS_A_TYPO = 8
_WORD = re.compile(r"[A-Za-z]{3,}")


def mistype(sentence: str, rng: random.Random) -> str:
    words = list(_WORD.finditer(sentence))
    count = min(math.ceil(len(sentence.split()) / _WORDS_A_TYPO), len(words))
    for word in sorted(rng.sample(words, count), key=lambda word: -word.start()):
        while (typed := add_typo(word[0], rng)) == word[0]:  # Swapping a double letter changes nothing.
            pass
        sentence = sentence[: word.start()] + typed + sentence[word.end() :]
    return sentence
