"""Marked sentences as batches of tensors."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from ddxkit.ddxplus.catalogue import evidences
from ddxkit.ddxplus.paraphrases import all_paraphrases
from ddxkit.knowledge.conditions import bundled_conditions
from ddxkit.knowledge.markup import Span, parse
from ddxkit.knowledge.red_flags import red_flags
from ddxkit.knowledge.vocabulary import FAMILY, FEATURES, vocabulary
from ddxkit.reading.sentences import sentences
from ddxkit.reading.tagger import BEGIN, INSIDE, NO_FINDING, POLARITIES, SIDES, SITE
from ddxkit.training.reader.composer import Composer
from ddxkit.training.reader.labelled_notes import labelled_notes

IGNORED = -100
_TOKENS_A_BATCH = 900
_EDGE_WORDS = frozenset(
    "i ' ’ m ve s am is are was has have had been got a an the my his her he she it im ive patient there also".split()
)


def class_names() -> list[str]:
    known = vocabulary()
    written = [concept.id for concept in known.concepts.values() if concept.block and not concept.site]
    return [NO_FINDING, *written, *(SITE + site for site in known.sites)]


def marked_sentences(marked: str) -> Iterator[str]:
    """A marked note, cut as the reader would cut its text."""
    text, spans = parse(marked)
    for sentence in sentences(text):
        end, done, pieces = sentence.start + len(sentence.text), sentence.start, []
        for span in spans:
            if sentence.start <= span.start < end:
                words = text[span.start : min(span.end, end)]
                pieces += [text[done : span.start], f"[{words}|{span.label}]"]
                done = min(span.end, end)
        if not sentence.section:
            yield "".join([*pieces, text[done:end]])


def make_composer(seed: int) -> Composer:
    written = [s for note in labelled_notes() if not note.held_out for s in marked_sentences(note.marked)]
    plain = [evidence.marked for evidence in evidences().values() if evidence.marked]
    reports = plain + [marked for marked in plain if "@" not in marked] * 2 + list(all_paraphrases()) * 2
    usage = Counter(key.partition("@")[0] for condition in bundled_conditions() for key in condition.findings)
    usage.update({key: 40 for marked in plain for span in parse(marked)[1] for key in span.keys})
    usage.update({key: 300 for flag in red_flags() for key in flag.groups[0]})
    return Composer(written, reports, usage, seed)


class Batch(NamedTuple):
    """`pooling` is [mentions, tokens of the batch]; `targets` has each one's class, polarity, subject and side."""

    input_ids: Tensor
    boundaries: Tensor
    pooling: Tensor
    targets: Tensor
    features: Tensor


class Examples:
    def __init__(self, composer: Composer, tokenizer: Tokenizer) -> None:
        self._composer, self._rng, self._tokenizer = composer, composer.rng, tokenizer
        self._classes = {name: index for index, name in enumerate(class_names())}
        self._stray_words = sorted(word for word in tokenizer.get_vocab() if word.isascii() and word.isalpha())

    def batches(self) -> Iterator[Batch]:
        while True:
            parsed = [parse(self._with_stray_word(self._composer.sentence())) for _ in range(4000)]
            encodings = self._tokenizer.encode_batch([text for text, _ in parsed])
            examples = sorted(zip(encodings, (spans for _, spans in parsed), strict=True), key=lambda e: len(e[0]))
            groups: list[list[tuple[Encoding, list[Span]]]] = [[]]
            for example in examples:
                if len(example[0]) * len(groups[-1]) > _TOKENS_A_BATCH:
                    groups.append([])
                groups[-1].append(example)
            self._rng.shuffle(groups)
            yield from map(self._batch, groups)

    def _with_stray_word(self, marked: str) -> str:
        """Teach that a word never seen in training need not be a finding."""
        gaps = [gap.start() for gap in re.finditer(r" (?![^\[]*\])", marked)] if self._rng.random() < 0.06 else []
        if not gaps:
            return marked
        at = self._rng.choice(gaps)
        return f"{marked[:at]} {self._rng.choice(self._stray_words)}{marked[at:]}"

    def _batch(self, examples: Sequence[tuple[Encoding, list[Span]]]) -> Batch:
        length = len(examples[-1][0])
        boundaries, ranges, targets, features = [], [], [], []
        for row, (encoding, spans) in enumerate(examples):
            tags = [0] * len(encoding) + [IGNORED] * (length - len(encoding))
            for span in spans:
                first, last = _tokens(encoding, span)
                target = self._target(span)
                if first > last:
                    continue
                tags[first : last + 1] = (
                    [BEGIN] + [INSIDE] * (last - first) if target else [IGNORED] * (last - first + 1)
                )
                if target:
                    # Found edges are inexact, so a long mention sometimes loses its first or last token.
                    slip = self._rng.random() if last - first > 2 else 1
                    ranges.append((row * length + first + (slip < 0.1), row * length + last - (0.1 <= slip < 0.2)))
                    targets.append(target[0])
                    features.append(target[1])
            first = self._rng.randrange(len(encoding))
            last = min(first + self._rng.choice((0, 0, 1, 2)), len(encoding) - 1)
            if not any(tags[first : last + 1]):
                ranges.append((row * length + first, row * length + last))
                targets.append([0, IGNORED, IGNORED, IGNORED])
                features.append([0.0] * len(FEATURES))
            boundaries.append(tags)
        edges, positions = torch.tensor(ranges).view(-1, 2), torch.arange(len(examples) * length)
        pooling = ((positions >= edges[:, :1]) & (positions <= edges[:, 1:])).float()
        input_ids = torch.tensor([encoding.ids + [0] * (length - len(encoding)) for encoding, _ in examples])
        pooling /= pooling.sum(1, keepdim=True)
        return Batch(input_ids, torch.tensor(boundaries), pooling, torch.tensor(targets), torch.tensor(features))

    def _target(self, span: Span) -> tuple[list[int], list[float]] | None:
        finding, _, side = span.keys[0].partition("@")
        someone_else = span.someone_else
        if finding not in self._classes and finding.startswith(FAMILY):
            finding, someone_else = finding.removeprefix(FAMILY), True
        site, feature = _site_and_feature(finding)
        name = SITE + site if site else finding
        if name not in self._classes:
            return None
        features = {feature, *(_site_and_feature(key.partition("@")[0])[1] for key in span.keys)} if site else set()
        side_index = SIDES.index(side or None) if site else IGNORED
        labels = [self._classes[name], POLARITIES.index(span.polarity), int(someone_else), side_index]
        return labels, [float(feature in features) for feature in FEATURES]


def _site_and_feature(finding: str) -> tuple[str | None, str | None]:
    site, _, feature = finding.rpartition("_")
    return (site, feature) if site in vocabulary().sites and feature in FEATURES else (None, None)


def _tokens(encoding: Encoding, span: Span) -> tuple[int, int]:
    """A span's first and last token, without the pronouns and articles that lead it."""
    covered = [index for index, (start, end) in enumerate(encoding.offsets) if start < span.end and end > span.start]
    tokens = encoding.tokens
    while (
        len(covered) > 1 and tokens[covered[0]] in _EDGE_WORDS and not tokens[covered[1]].startswith(("##", "/", "-"))
    ):
        covered.pop(0)
    return (covered[0], covered[-1]) if covered else (1, 0)
