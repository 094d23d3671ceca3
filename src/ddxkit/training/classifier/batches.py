"""What each step trains on. It depends only on the seed and the step, so a resumed run goes on as if unbroken."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ddxkit.ddxplus.modifications import choose_sentences, other_terms, plain_paraphrases, reworded, stated
from ddxkit.training.classifier.data import Example
from ddxkit.training.classifier.notes import write_note
from ddxkit.training.classifier.recipes import Recipe
from ddxkit.typos import mistype

_BATCHES_A_POOL = 12
_PLAIN_REPORTS, _ALTERED_REPORTS = 0.14, 0.06


def steps_an_epoch(count: int, batch_size: int) -> int:
    return math.ceil(count / batch_size)


def batches(
    examples: Sequence[Example], recipe: Recipe, batch_size: int, seed: int, first_step: int = 0
) -> Iterator[list[Example]]:
    """Without end. An epoch's last batch is filled from its first, so that every process has a share."""
    per_epoch = steps_an_epoch(len(examples), batch_size)
    epoch, skipped = divmod(first_step, per_epoch)
    while True:
        order = random.Random(f"{seed} {epoch}").sample(examples, len(examples))
        for start in range(skipped - skipped % _BATCHES_A_POOL, per_epoch, _BATCHES_A_POOL):
            rng = random.Random(f"{seed} {epoch} {start}")
            places = range(start * batch_size, min(start + _BATCHES_A_POOL, per_epoch) * batch_size)
            pool = [order[place % len(order)] for place in places]
            if recipe.writes_notes:
                pool = [replace(example, text=_retold(example, rng)) for example in pool]
            if recipe.batches_by_length:
                pool.sort(key=lambda example: len(example.text))
            cut = [pool[at : at + batch_size] for at in range(0, len(pool), batch_size)]
            rng.shuffle(cut)
            yield from cut[max(skipped - start, 0) :]
        epoch, skipped = epoch + 1, 0


def _retold(example: Example, rng: random.Random) -> str:
    """A DDXPlus patient comes as a fresh note, as the report, or as the report with other words and gaps."""
    patient, draw = example.patient, rng.random()
    if patient is None or draw < _PLAIN_REPORTS:
        return example.text
    if draw >= _PLAIN_REPORTS + _ALTERED_REPORTS:
        return write_note(patient, rng)
    wording = other_terms(patient, rng) if rng.random() < 0.5 else {}
    for evidence in choose_sentences(patient, rng.random(), rng):
        wording[evidence.code] = rng.choice(plain_paraphrases(evidence) or [evidence.sentence])
    forgotten, mistyped = rng.choice((0, 0, 0.5, 1)), rng.choice((0, 0.5))
    for evidence in stated(patient):
        if evidence.is_history and rng.random() < forgotten:
            wording[evidence.code] = ""
        elif rng.random() < mistyped:
            wording[evidence.code] = mistype(wording.get(evidence.code, evidence.sentence), rng)
    return reworded(patient, wording)
