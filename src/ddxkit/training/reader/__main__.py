"""Train the reader and export it. Run again with the same `--run` to resume."""

import json
import sys
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import torch
import typer
from tokenizers import Tokenizer

from ddxkit.knowledge.markup import parse
from ddxkit.knowledge.vocabulary import PHRASING_KEYS, vocabulary
from ddxkit.reading.reader import WEIGHTS, WORDS_FILE
from ddxkit.reading.spelling import WORD
from ddxkit.training.device import best_device
from ddxkit.training.encoder import BASE_MODEL, Encoder, load_tokenizer
from ddxkit.training.reader.examples import Batch, Examples, class_names, make_composer
from ddxkit.training.reader.labelled_notes import labelled_notes
from ddxkit.training.reader.network import TaggerNetwork

_RATES = {"encoder": 2.5e-4, "heads": 1.5e-3, "words": 5e-4}
_WARM_UP = 200
_CHECKPOINT_EVERY = 250


def train(
    run: Path = Path("runs/reader"), out: Path = WEIGHTS, steps: int = 15_100, layers: int = 4, base: str = BASE_MODEL
) -> None:
    """Train the reader on the vocabulary's phrasings and the labelled notes. A rerun resumes, on today's files."""
    torch.manual_seed(0)
    device = best_device()
    tokenizer, checkpoint = load_tokenizer(base), run / "checkpoint.pt"
    network = TaggerNetwork(Encoder(base, layers=layers), class_names())
    saved = torch.load(checkpoint, map_location="cpu") if checkpoint.exists() else None
    if saved:
        _restore(network, saved, tokenizer)
    else:
        network.start_from_phrasings(tokenizer, new_projection=True)
    network.to(device)
    optimisers = _optimisers(network)
    if saved and saved["classes"] == network.classes:
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)

    done, started, losses = saved["step"] if saved else 0, time.monotonic(), []
    batches = Examples(make_composer(seed=done), tokenizer).batches()
    for step, batch in enumerate(islice(batches, max(steps - done, 0)), done + 1):
        # Level, then falling over the last half: `steps` can be changed until then.
        pace = min((step - done) / _WARM_UP, 1, 2 * (steps - step + 1) / steps)
        loss = network(Batch(*(tensor.to(device) for tensor in batch)))
        loss.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.encoder.dense_parameters(), 5.0)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = _RATES[group["part"]] * pace
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.detach().cpu())
        if step % _CHECKPOINT_EVERY == 0 or step == steps:
            states = [optimiser.state_dict() for optimiser in optimisers]
            run.mkdir(parents=True, exist_ok=True)
            state = {"step": step, "classes": network.classes, "weights": network.state_dict(), "optimisers": states}
            torch.save(state, run / "partial.pt")
            (run / "partial.pt").replace(checkpoint)
            means = " ".join(f"{mean:.3f}" for mean in torch.stack(losses).mean(0))
            print(f"step {step}/{steps}  {time.monotonic() - started:.0f} s  losses {means}", file=sys.stderr)
            losses.clear()

    composer = make_composer(seed=0)
    network.cpu().export(out, tokenizer, [parse(composer.sentence())[0] for _ in range(600)])
    (out / WORDS_FILE).write_text(json.dumps(_word_counts(), separators=(",", ":")), encoding="utf-8")


def _optimisers(network: TaggerNetwork) -> list[torch.optim.Optimizer]:
    dense = [
        {"params": network.encoder.dense_parameters(), "part": "encoder"},
        {"params": [*network.head.parameters(), network.class_vectors], "part": "heads"},
    ]
    sparse = [{"params": [network.encoder.words.weight], "part": "words"}]
    return [torch.optim.AdamW(dense, betas=(0.9, 0.98), fused=True), torch.optim.SparseAdam(sparse)]


def _restore(network: TaggerNetwork, saved: dict[str, Any], tokenizer: Tokenizer) -> None:
    """Load a checkpoint by class name, so that findings can be added or removed without starting over."""
    vectors = dict(zip(saved["classes"], saved["weights"].pop("class_vectors"), strict=True))
    network.load_state_dict(saved["weights"], strict=False)
    if not vectors.keys() >= set(network.classes):
        network.start_from_phrasings(tokenizer, new_projection=False)
    typical = torch.stack(list(vectors.values())).norm(dim=1).mean()
    for index, name in enumerate(network.classes):
        network.class_vectors.data[index] = vectors.get(name, network.class_vectors.data[index] * typical)


def _word_counts() -> dict[str, int]:
    """The words that a typo may be mended to, with how usual each is."""
    known, composer = vocabulary(), make_composer(seed=0)
    texts = [parse(note.marked)[0] for note in labelled_notes() if not note.held_out]
    texts += (words for concept in known.concepts.values() for key in PHRASING_KEYS for words in concept.phrasings(key))
    texts += (parse(composer.tidy_sentence())[0] for _ in range(60_000))
    return dict(sorted(Counter(WORD.findall(" ".join(texts).lower())).items()))


if __name__ == "__main__":
    typer.run(train)
