"""Numbers as people write them."""

import re

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}

_THOUSANDS = r"[1-9],[0-9]{3}(?![0-9/])"
DECIMAL = rf"(?:{_THOUSANDS}|[0-9]{{1,4}}(?:[.,·][0-9]{{1,2}})?)"
_WORDS = (
    rf"(?:{'|'.join(_TENS.split())})(?:[- –](?:{'|'.join(_ONES.split()[1:10])}))?|{'|'.join(reversed(_ONES.split()))}"
)
HALF = r"[ -]and[ -]a[ -]half\b| ?½| 1/2\b"
NUMBER = rf"(?:(?:{DECIMAL}|(?:(?:a|one)[ -]hundred(?:(?:[ -]and)?[ -](?:{_WORDS}))?|{_WORDS})\b)(?:{HALF})?)"
GAP = r"[\s–-]{0,3}"  # Between a number and its unit.

_ENDS_IN_HALF = re.compile(rf"(?:{HALF})$")
# What word processors, web pages and East Asian keyboards put in place of a space, a hyphen or a digit.
_PLAIN = str.maketrans("İ\u00a0\u2007\u2009\u202f\u3000\u2010\u2011₂０１２３４５６７８９", "i     --20123456789")


def number(text: str) -> float:
    """The value of what `NUMBER` matched in lower-case text."""
    if text.isdecimal():
        return float(text)
    if half := _ENDS_IN_HALF.search(text):
        return number(text[: half.start()]) + 0.5
    if text[0].isdigit():
        return float(re.sub("[,·]", "" if re.fullmatch(_THOUSANDS, text) else ".", text))
    _, hundred, rest = text.rpartition("hundred")
    return 100 * bool(hundred) + sum(_VALUES.get(word, 0) for word in re.split("[- –]", rest))


def lowered(text: str) -> str:
    """Plain lower case with every position kept, which `str.lower` does not do for the Turkish İ."""
    return (text if text.isascii() else text.translate(_PLAIN)).replace("\t", " ").lower()
