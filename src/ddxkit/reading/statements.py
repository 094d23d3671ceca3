"""What one sentence states: the tagger's mentions, tidied and joined with the numbers that are parsed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ddxkit.knowledge.vocabulary import FEATURES, vocabulary
from ddxkit.reading.durations import DURATIONS, durations
from ddxkit.reading.mention import UNREAD, Mention
from ddxkit.reading.person import PERSON
from ddxkit.reading.scales import scores
from ddxkit.reading.spelling import WORD
from ddxkit.reading.vitals import ADULT_RANGES_FROM, vital_signs

_PREAMBLE = re.compile(r":$|\bage\b|\bsex\b|\bold\b|\by/?o\b|medical history and symptoms|^\W*(?:hi|hello|thanks?)\b")
_COUNTED = re.compile(r"[0-9]|period|menses|lmp|took|taken|swallowed")
_TIME = re.compile(r"[0-9]|day|week|month|year|hour|min|sec|night|morning")
_SCORED = re.compile(r"[0-9]|ten\b|rate")
_CONDITIONAL = re.compile(r"\b(?:if|should|in case|unless|follow.?up|review in|return in)\b[^,;]*$")
_ABOUT_ILLNESS = re.compile(
    r"start|began|begun|onset|going on|since|came on|come on|sympt|hx|history|unwell|\bill\b|sick|duration"
    r"|present|\bago\b|^\W*(?:for|x)"
)
_DEGREES = ("mild_pain", "moderate_pain", "severe_pain")
_SELF_HARM = re.compile(
    r"\b(?:suicidal|(?:attempt\w*|commit\w*|considering|about) suicide|suicide (?:attempt|note|plan)"
    r"|(?:kill|hang)(?:ing)? (?:my|her|him)self|(?:end|tak)(?:e|ing)? (?:my|her|his) (?:own )?life"
    r"|(?P<cut>(?:slit|slash)\w* (?:my|her|his) wrists?))"
)
_NOT_CLAIMED = re.compile(r"n't|\b(?:no|not|never|nil|den(?:y|ies|ied)|negative|without|if|father|mother|famil\w+)\b")
_BETWEEN_FEATURE_AND_SITE = re.compile(
    r" (?:(?:in|on|at|of|over|to|into|is|are|around|across) )*(?:(?:the|my|his|her) )?"
)


Span = tuple[int, int]


@dataclass(slots=True)
class Tagged:
    """A lower-case sentence as `typed`, and as `text` with its typos mended. `original` maps positions back."""

    typed: str
    text: str
    original: Callable[[int], int] | None
    mentions: list[Mention] = field(default_factory=list)
    _doubtful: list[Span] = field(default_factory=list)
    _stated: dict[int, tuple[list[Mention], list[Span]]] = field(default_factory=dict)

    def add(self, tagged: list[Mention]) -> None:
        original = self.original or int
        self._doubtful = [(original(m.start), original(m.end)) for m in tagged if m.finding == UNREAD]
        # By itself, `man` or `girl` says who the patient is, and is no finding.
        self.mentions = [m for m in tagged if m.finding != UNREAD and not PERSON.fullmatch(self.text, m.start, m.end)]

    def statements(self, age: float | None) -> tuple[list[Mention], list[Span]]:
        """What the sentence states of a patient of this age, and its parts that were not understood."""
        years = ADULT_RANGES_FROM if age is None or age > ADULT_RANGES_FROM else int(age)
        if years not in self._stated:
            mentions = _statements(self.text, self.mentions, years)
            for mention in mentions:
                if self.original:
                    mention.start, mention.end = self.original(mention.start), self.original(mention.end)
            self._stated[years] = mentions, _unread(self.typed, self._doubtful, mentions)
        return self._stated[years]


def _unread(sentence: str, doubtful: list[Span], mentions: list[Mention]) -> list[Span]:
    """A whole sentence that gave nothing, or else its phrases that seemed to state a finding."""
    if not mentions and len(WORD.findall(sentence)) > 1 and not _PREAMBLE.search(sentence):
        return [(0, len(sentence))]
    return [
        (start, end)
        for start, end in doubtful
        if end - start > 4 and not any(mention.start < end and start < mention.end for mention in mentions)
    ]


def _statements(sentence: str, tagged: list[Mention], age: float | None) -> list[Mention]:
    mentions = _without_bare_features(sentence, _without_other_degrees(tagged))
    mentions += _missed_self_harm(sentence, mentions)
    numbers = list(vital_signs(sentence, age)) if _COUNTED.search(sentence) else []
    if _SCORED.search(sentence) and (scored := list(scores(sentence))):
        # "On a scale of 0-10, the itching is 0" names the itch without claiming it.
        if "scale" in sentence and len(scored) == 1 and not any(vocabulary()[m.finding].site for m in mentions):
            mentions = [m for m in mentions if m.start > scored[0].end]
        numbers += scored
    if _TIME.search(sentence):
        lengths = [m for m in durations(sentence) if not any(_overlap(m, other) for other in numbers)]
        numbers += (m for m in lengths if _times_the_illness(sentence, m, mentions))
        mentions = [m for m in mentions if m.finding not in DURATIONS or not any(_overlap(m, n) for n in lengths)]
    if not numbers:
        return mentions
    numbers = [_as_its_neighbour(m, mentions) for m in numbers if not _CONDITIONAL.search(sentence, 0, m.start)]
    mentions = [m for m in mentions if not any(_overruled(m, measured) for measured in numbers)]
    return sorted(mentions + numbers, key=lambda mention: mention.start)


def _missed_self_harm(sentence: str, mentions: list[Mention]) -> list[Mention]:
    """Too grave to leave to the tagger alone: plain words count unless they are denied or conditional."""
    found = _SELF_HARM.search(sentence)
    if not found or _NOT_CLAIMED.search(sentence, 0, found.start()):
        return []
    missed = Mention("self_harm" if found["cut"] else "suicidal_thoughts", *found.span())
    near = [
        m for m in mentions if m.finding.startswith(("suicid", "self_harm")) or (m.someone_else and _overlap(m, missed))
    ]
    return [] if any(m.finding != "self_harm" or found["cut"] for m in near) else [missed]


def _overlap(first: Mention, second: Mention) -> bool:
    return first.start < second.end and second.start < first.end


def _overruled(mention: Mention, measured: Mention) -> bool:
    """A number decides what the words around it mean: `temperature` in `temperature 36.8` is no fever."""
    return (
        _overlap(mention, measured)
        and (
            measured.start <= mention.start
            or not vocabulary().implied(mention.finding).isdisjoint(vocabulary().implied(measured.finding) - {"pain"})
        )
        and not measured.finding.startswith(("duration_", "episodes_"))
    )


def _nearest(number: Mention, mentions: list[Mention]) -> Mention | None:
    return min(mentions, key=lambda m: max(m.start - number.end, number.start - m.end), default=None)


def _as_its_neighbour(number: Mention, mentions: list[Mention]) -> Mention:
    nearest = _nearest(number, mentions)
    return replace(number, someone_else=True) if nearest and nearest.someone_else else number


def _times_the_illness(sentence: str, length: Mention, mentions: list[Mention]) -> bool:
    """`Cough for 3 days` does, `smoker for 30 years` does not."""
    nearest = _nearest(length, [m for m in mentions if m.finding not in DURATIONS])
    if nearest is None:
        return length.finding not in DURATIONS or bool(_ABOUT_ILLNESS.search(sentence))
    concept = vocabulary()[nearest.finding]
    return (
        nearest.polarity == "present"
        and concept.kind in ("symptom", "course", "sign")
        and concept.id != "missed_period"
    )


def _without_other_degrees(mentions: list[Mention]) -> list[Mention]:
    """`Mild` before `cough` says nothing of pain."""
    degrees = [
        degree
        for degree, noun in pairwise(mentions)
        if degree.finding in _DEGREES
        and noun.start - degree.end == 1
        and vocabulary()[noun.finding].kind != "course"
        and "pain" not in vocabulary().implied(noun.finding)
    ]
    return [mention for mention in mentions if mention not in degrees] if degrees else mentions


def _without_bare_features(sentence: str, mentions: list[Mention]) -> list[Mention]:
    """`No pain in the chest` denies chest pain, not all pain. A feature's word joins the site beside it."""
    known, kept = vocabulary(), [mention.copy() for mention in mentions]
    for before, mention in pairwise(kept):
        # In "no calf swelling or tenderness" the site is said once for both.
        site = known[before.finding].site
        if site and mention.finding in FEATURES and sentence[before.end : mention.start] in (" or ", " and ", "/"):
            following = (m for m in kept if m.start >= mention.end and known[m.finding].feature == mention.finding)
            if next(following, None) is None and mention.finding in known.sites[site].features:
                mention.finding, mention.side = f"{site}_{mention.finding}", before.side
    for bare in [mention for mention in kept if mention.finding in FEATURES]:
        sited = [m for m in kept if known[m.finding].site and bare.finding in known.implied(m.finding)]
        if nearest := _nearest(bare, [m for m in sited if m.polarity == bare.polarity or bare.polarity == "absent"]):
            first, second = sorted((bare, nearest), key=lambda mention: mention.start)
            if _BETWEEN_FEATURE_AND_SITE.fullmatch(sentence, first.end, second.start):
                nearest.start, nearest.end = first.start, second.end
            kept.remove(bare)
    return kept
