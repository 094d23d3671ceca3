"""Takes a written diagnosis apart: `2. **Likely PE (massive)** - sudden dyspnoea` names one thing, among remarks."""

import html
import re
from functools import lru_cache
from typing import NamedTuple

from ddxkit.icd.wording import plain

_MARKUP = re.compile(r"^[\s>#*_•–-]*(?:\(?\d{1,2}\s?(?:[.):]|-(?=\s|[A-Z]{2}))(?!\d))?|[*`]")
_TAG = re.compile(r"(?i)</?(?:[abipu]|br|div|em|h[1-6]|li|[ou]l|span|strong|t[dhr])(?: [^<>]*|/)?>")
_ENTITY = re.compile(r"&#?\w{2,8};")  # With its semicolon: `ear&notch` holds no `&not`.
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)(?:[)\]]|$)")
_HEDGE = re.compile(
    r"\b(?:(?:most|less|least|more|very|highly) )?(?:possibl[ey]|probabl[ey]|(?:un)?likely|suspected|presumed"
    r"|presumptive|potential(?:ly)?|query|questionable|suspicio(?:n|us) (?:of|for)|concern for|consider|rule out|r o"
    r"|(?:cannot|cant|to) (?:exclude|rule out)|consistent with|suggestive of|diagnosis(?: of)?|newly diagnosed"
    r"|new onset|undiagnosed|underlying|early stage"
    r"|(?:signs|evidence) of|i (?:think|suspect)(?: its| it is| it)?|etc)\b"
)
# As an index writes it: `Dermatitis - radiation`.
_INVERTED = re.compile(r"([\w' ]+)(?:,| [-–]) ([\w-]+(?: [\w-]+)?)")
_ARTICLE = re.compile(r"\b(of|from|to|by|in|with) an? ")
_REMARK = re.compile(r":|\s[-–]{1,2}\s|—|;|(?<=[a-z]{3})\.\s")
_ASIDE = re.compile(r",|(?<=\w\w)\s?/|\s(?:vs\.?|versus|or|and/or|e\.?g\.?|such as|including|like)\s", re.IGNORECASE)
_ADJECTIVE = re.compile(r"\w+(?:al|ic|ous|ive|ary|lar|cute)")
_LINK = re.compile(
    r" (?:secondary to|due to|caused by|from|related to|associated with|leading to|causing|resulting (?:in|from)"
    r"|complicat(?:ed by|ing)|triggered by|because|following|after|presenting|involving|with|and|in) "
)
_MODIFIER = re.compile(
    r"\b(?:(?:left|right)(?: sided?)?(?! (?:heart|ventric|atri|bundle))|bilateral|unilateral|severe|mild|moderate|early"
    r"|acute(?! on)|(?<!on )chronic|recurrent|localized"
    r"|advanced|massive|uncomplicated|worsening|evolving|untreated|atypical|symptomatic|flare(?: up)?|episode)\b"
)
_NO_DIAGNOSIS = re.compile(
    r"(?:no|not|none|nothing|negative for|unable to|cannot|insufficient|i)\b(?! cell).*"
    r"|(?:all|any|some|both) (?:of )?(?:the )?(?:above|these)|n a|na|nan|null|nil|tbd|normal|healthy|see above"
    r"|(?:other|unknown|unclear|uncertain|undetermined|unspecified|idiopathic)(?: (?:causes?|etiology|conditions?))?"
    r"|syndrome|disease|disorder|condition|differential|acute|chronic"
)
_MAX_WORDS = 30


class Readings(NamedTuple):
    """Plain wordings of a name. `main` runs from the whole of it down to its head.

    `asides` are what was cut off, each with how far it may stand for the whole: a bracket often holds another name.
    """

    main: list[str]
    asides: dict[str, float]


def readings(text: str) -> Readings:
    text = _MARKUP.sub("", _ENTITY.sub(lambda found: html.unescape(found[0]), _TAG.sub(" ", text)))
    bare = _BRACKETS.sub(" ", text)
    whole = f"{inverted[2]} {inverted[1]}" if (inverted := _INVERTED.fullmatch(text.strip())) else None
    name, *remarks = [part for part in _REMARK.split(bare) if _unhedged(part)] or [""]
    first, *others = _ASIDE.split(name)
    if others and _ADJECTIVE.fullmatch(_unhedged(first)):  # `Viral or bacterial pharyngitis` shares its noun.
        first = f"{first} {others[-1].strip().partition(' ')[2]}"
    head, *causes = _LINK.split(_unhedged(first))
    main = _distinct([whole or text, whole or bare, name, first, head, _MODIFIER.sub("", head)])
    if _NO_DIAGNOSIS.fullmatch(_unhedged(name)):
        return Readings([], {})
    brackets = [_ASIDE.split(each)[0] for each in _BRACKETS.findall(text)[:2]]
    asides = dict.fromkeys(_distinct([*others[:1], *causes[:1], *remarks[:1]]), 0.3)
    return Readings(main, asides | dict.fromkeys(_distinct(brackets), 0.7))


@lru_cache(256)  # The parts of a name are often the same text.
def _unhedged(text: str) -> str:
    return " ".join(_HEDGE.sub("", _ARTICLE.sub(r"\1 ", plain(text))).split()[:_MAX_WORDS])


def _distinct(texts: list[str]) -> list[str]:
    return [text for text in dict.fromkeys(map(_unhedged, texts)) if text and not _NO_DIAGNOSIS.fullmatch(text)]
