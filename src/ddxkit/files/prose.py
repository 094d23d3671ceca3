"""Pick the diagnoses out of a written answer: numbered, bulleted, Markdown or separated by semicolons."""

import re

BRACKETED_CODE = re.compile(r"\((?:ICD[-\w]{0,7}:? )?([A-Z]\d[\dAB](?:\.[\dA-Z]{1,4})?)\)")
_LEAD = r"[ \t>#*_+]{0,12}"
_NUMBERED = re.compile(rf"({_LEAD})\(?(\d{{1,3}})(?:[.):]|\s?[-–](?=\s))(?!\d)(.*)")
_BULLETED = re.compile(r"([ \t]{0,12})(?:[-*+][ \t]|[•‣◦▪–])(.*)")
_INLINE_NUMBER = re.compile(r"(?=[(\d])(?<![^\s,;:])\(?(\d{1,3})[.)]\s")
_BOLD = re.compile(r"(\*\*|__)(.+?)\1( ?\([^()]{1,80}\))?")
_RANK_LABEL = re.compile(
    r"(?:(?:most|less|least) likely|primary|final|leading|possible|differential|other|top)?"
    r" ?(?:diagnos[ie]s|differentials?|ddx|dx)? ?\d{0,2}[*_]{0,2}:[*_]{0,2} ?",
    re.IGNORECASE,
)
_REMARK = re.compile(r":(?:\s|$)|\s[-–]{1,2}\s|—|(?<=[a-z)]{3})\.\s")
_PERCENT = re.compile(r"\([^()]{0,30}\d ?%[^()]{0,30}\)|[~≈]?\b\d{1,3}(?:\.\d{1,3})? ?%$")
_MORE_THAN_A_NAME = re.compile(r"[:*`_%—–]|\. | -|\((?![^()]*\))")
_TRAILING_CODE = re.compile(r"\b[A-Z]\d\d\.[0-9A-Z]{1,4}\b")
# Not inside brackets, and not the comma of a karyotype.
_SEPARATORS = [
    re.compile(rf"{marks}(?![^()]{{0,80}}\))") for marks in (r"[;|\n]", r"(?:,\s|(?<!\b\d\d),|,(?![XY]))\s?")
]
_ONLY_CODES = re.compile(r"(?:[A-Za-z]\d\d[\w.]{0,5}\s+)+")
_PUNCTUATION = ' .,;:"'
_NO_ANSWER = ("n/a", "#n/a", "na", "nan", "none", "null", "-")
# After a comma these words go on describing the same diagnosis, as in ICD titles.
_QUALIFIER = re.compile(
    r"\s*(?:(?:un|not |other )specified|not |with(?:out)? |due |secondary to|likely|possibly|probably|e\.g|i\.e|such as"
    r"|includ|especially|(?:initial|subsequent) enc|(?:type|stage|grade) \w{1,3}\s*$|(?:site|part|organism) "
    r"|(?:acute|chronic|left|right|bilateral|viral|bacterial|mild|moderate|severe|recurrent|uncomplicated|nos"
    r"|intractable|single episode|primary|secondary)\s*$)",
    re.IGNORECASE,
)


def split_prose(text: str) -> list[str]:
    """Give the names in order, without their numbers, emphasis and explanations."""
    if text.lower() in _NO_ANSWER:
        return []
    if _ONLY_CODES.fullmatch(f"{text} "):
        return text.split()
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    items = _numbered(lines) or _bulleted(lines) or _table_cells(lines) or _separated(lines)
    return [name for item in items if (name := _name(item))]


def _numbered(lines: list[str]) -> list[str]:
    matches = [match for line in lines if (match := _NUMBERED.match(line))]
    if len(matches) > 1:
        depth = min(_indent(match[1]) for match in matches)
        items: list[str] = []
        last = 0
        for match in (match for match in matches if _indent(match[1]) <= depth + 1):
            if int(match[2]) < last:  # A second list, such as the next steps.
                break
            last = int(match[2])
            items.append(("**" if "**" in match[1] else "") + match[3])
        return items
    for line in lines:
        marks: list[re.Match[str]] = []
        marks.extend(mark for mark in _INLINE_NUMBER.finditer(line) if int(mark[1]) == len(marks) + 1)
        if len(marks) > 1 and (marks[0].start() < 2 or line[: marks[0].start()].rstrip().endswith(":")):
            ends = [mark.start() for mark in marks[1:]] + [len(line)]
            return [line[mark.end() : end] for mark, end in zip(marks, ends, strict=True)]
    return [match[3] for match in matches]


def _bulleted(lines: list[str]) -> list[str]:
    matches = [match for line in lines if (match := _BULLETED.match(line))]
    depth = min((_indent(match[1]) for match in matches), default=0)
    return [match[2] for match in matches if _indent(match[1]) <= depth + 1]


def _table_cells(lines: list[str]) -> list[str]:
    """In a Markdown table, the first cell with a word in it."""
    rows = [line.split("|") for line in lines if line.lstrip().startswith("|")]
    return [next((cell for cell in row if re.search(r"[A-Za-z]", cell)), "") for row in rows[2:]]


def _separated(lines: list[str]) -> list[str]:
    text = "\n".join(line for line in lines if not line.rstrip("*").endswith(":") and not line.startswith("#"))
    items = _SEPARATORS[0].split(text)
    if len(items) > 1:
        return items
    text = _without_rank_label(text)
    if _REMARK.search(text) or ((code := BRACKETED_CODE.search(text)) and code.end() == len(text)):
        return [text]
    items = []
    for part in _SEPARATORS[1].split(text):
        if items and _QUALIFIER.match(part):
            items[-1] += f", {part}"
        else:
            items.append(part.removeprefix("and ").removeprefix("or "))
    return items


def _indent(lead: str) -> int:
    expanded = lead.expandtabs(4)
    return len(expanded) - len(expanded.lstrip())


def _without_rank_label(item: str) -> str:
    label = _RANK_LABEL.match(item.lstrip("*_ "))
    return item.lstrip("*_ ")[label.end() :] if label else item


def _name(item: str) -> str:
    item = " ".join(item[:1000].split())
    if not _MORE_THAN_A_NAME.search(item):  # Most items need none of the slower steps.
        return item.strip(_PUNCTUATION)
    item = _without_rank_label(item)
    bold = _BOLD.match(item)
    head = bold[2] + (bold[3] or "") if bold else item
    name, *remark = _REMARK.split(re.sub(r"[*`]|^_+|_+$", "", head), maxsplit=1)
    if name.count("(") > name.count(")"):  # The remark began inside brackets.
        name = name[: name.rindex("(")]
    name = _PERCENT.sub("", name).strip(_PUNCTUATION)
    code = _TRAILING_CODE.search(" ".join(remark)[:30])
    return f"{name} ({code[0]})" if code and name else name
