"""Train the reader and export it. Run again with the same `--run` to resume."""

import json
from collections import Counter
from copy import deepcopy
from functools import partial
from pathlib import Path

import torch
import typer
from tokenizers import Tokenizer

from ddxkit.files.resuming import identify
from ddxkit.knowledge.markup import parse
from ddxkit.knowledge.vocabulary import PHRASING_KEYS, vocabulary
from ddxkit.reading.reader import WEIGHTS, WORDS_FILE
from ddxkit.reading.spelling import WORD
from ddxkit.training.device import best_device
from ddxkit.training.encoder import BASE_MODEL, Encoder, load_tokenizer
from ddxkit.training.pruning import prune
from ddxkit.training.reader.examples import class_names, make_composer
from ddxkit.training.reader.fitting import fit
from ddxkit.training.reader.labelled_notes import labelled_notes
from ddxkit.training.reader.losses import against_labels, against_teacher
from ddxkit.training.reader.network import TaggerNetwork

_NARROW_HEADS, _NARROW_INNER_WIDTH = 8, 768


def train(
    run: Path = Path("runs/reader"),
    out: Path = WEIGHTS,
    steps: int = 15_100,
    narrowing_steps: int = 5000,
    layers: int = 4,
    base: str = BASE_MODEL,
) -> None:
    """Train the reader on the vocabulary's phrasings and the labelled notes. A rerun resumes, on today's files."""
    torch.manual_seed(0)
    tokenizer, checkpoint = load_tokenizer(base), run / "checkpoint.pt"
    wide = TaggerNetwork(Encoder(base, layers=layers), class_names())
    if not checkpoint.exists():
        wide.start_from_phrasings(tokenizer, new_projection=True)
    fit(wide, against_labels, tokenizer, checkpoint, steps)
    teacher = identify(repr(wide.classes), [checkpoint])[:12]
    narrow = _narrowed(wide, tokenizer, run / f"narrow-{teacher}.pt", narrowing_steps)
    narrow.cpu().export(out, tokenizer, _sentences(600))
    (out / WORDS_FILE).write_text(json.dumps(_word_counts(), separators=(",", ":")), encoding="utf-8")


def _narrowed(wide: TaggerNetwork, tokenizer: Tokenizer, checkpoint: Path, steps: int) -> TaggerNetwork:
    """A pruned copy, whose layers then learn to give what the wide ones do."""
    narrow = deepcopy(wide.cpu())
    samples = [encoding.ids for encoding in tokenizer.encode_batch(_sentences(2000))]
    prune(narrow.encoder, samples, heads=_NARROW_HEADS, inner_width=_NARROW_INNER_WIDTH)
    narrow.requires_grad_(False).encoder.layers.requires_grad_(True)
    fit(narrow, partial(against_teacher, wide.to(best_device())), tokenizer, checkpoint, steps)
    return narrow


def _sentences(count: int) -> list[str]:
    composer = make_composer(seed=0)
    return [parse(composer.sentence())[0] for _ in range(count)]


def _word_counts() -> dict[str, int]:
    """The words that a typo may be mended to, with how usual each is."""
    known, composer = vocabulary(), make_composer(seed=0)
    texts = [parse(note.marked)[0] for note in labelled_notes() if not note.held_out]
    texts += (words for concept in known.concepts.values() for key in PHRASING_KEYS for words in concept.phrasings(key))
    texts += (parse(composer.tidy_sentence())[0] for _ in range(60_000))
    return dict(sorted(Counter(WORD.findall(" ".join(texts).lower())).items()))


if __name__ == "__main__":
    typer.run(train)
