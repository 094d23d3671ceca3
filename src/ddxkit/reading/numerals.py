"""Numbers as people write them."""

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_ONES.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}

DECIMAL = r"[0-9]{1,4}(?:[.,][0-9]{1,2})?"
_WORDS = (
    rf"(?:{'|'.join(_TENS.split())})(?:[- ](?:{'|'.join(_ONES.split()[1:10])}))?|{'|'.join(reversed(_ONES.split()))}"
)
NUMBER = rf"(?:{DECIMAL}|(?:{_WORDS})\b)"


def number(text: str) -> float:
    """The value of what `NUMBER` matched in lower-case text."""
    if text[0].isdigit():
        return float(text.replace(",", "."))
    return sum(_VALUES[word] for word in text.replace("-", " ").split())


def lowered(text: str) -> str:
    """Lower case with every position kept, which `str.lower` does not do for the Turkish İ."""
    return text.replace("İ", "i").lower()
