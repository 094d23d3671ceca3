"""A whole run: check everything, train or resume, then write the model's folder."""

import hashlib
import math
import random
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ddxkit.ddxplus.seen import save_seen
from ddxkit.errors import InputError
from ddxkit.models.classifier.folder import Traits, is_hub_name
from ddxkit.models.general.model import GeneralModel
from ddxkit.schema import Case
from ddxkit.training.classifier.batches import batches, steps_an_epoch
from ddxkit.training.classifier.card import Summary, Validation, describe, write_card
from ddxkit.training.classifier.checkpoints import Checkpoints, check_out
from ddxkit.training.classifier.data import Data, Source, load_data
from ddxkit.training.classifier.export import export
from ddxkit.training.classifier.network import Classifier
from ddxkit.training.classifier.recipes import ENCODERS, Recipe
from ddxkit.training.classifier.trainer import Trainer, new_accelerator

MAX_WINDOWS = 32
_SECONDS_A_REPORT = 10
_NOTES_TO_JUDGE, _LEAST_READ = 200, 0.9


@dataclass(frozen=True)
class Run:
    """`encoder` is a short name, a Hugging Face name or a folder."""

    source: Source
    encoder: str
    out: Path
    recipe: Recipe
    max_steps: int | None = None
    seed: int = 0
    overwrite: bool = False
    checkpoint_steps: int | None = None


def train(run: Run, say: Callable[[str], None] = lambda _: None) -> Summary | None:
    """Give the summary on the main process. `say` gets a line of progress now and then."""
    check_out(run.out, run.overwrite)
    encoder = _encoder_name(run.encoder)
    accelerator = new_accelerator()
    is_main = accelerator.is_main_process
    say = say if is_main else lambda _: None
    data = load_data(run.source, run.seed)
    checkpoints = Checkpoints(run.out, _identity(run, encoder, data), run.checkpoint_steps)
    saved = checkpoints.latest(run.overwrite)
    torch.manual_seed(run.seed)
    classifier = Classifier.untrained(encoder, data.labels)
    _check_lengths(classifier, data)
    trainer = Trainer(classifier, data, run.recipe, accelerator)
    if trainer.batch_size < accelerator.num_processes:
        raise InputError(f"--batch-size is shared by the {accelerator.num_processes} processes, so it cannot be less")
    progress: dict[str, Any] = {"step": 0, "seconds": 0.0, "cpu_seconds": 0.0, "validations": []}
    if saved:
        trainer.restore(saved)
        progress = saved["progress"]
    _fit(trainer, data, run, progress, checkpoints if is_main else None, say)
    accelerator.end_training()
    if not is_main:
        return None
    summary = Summary(
        encoder=Path(encoder).resolve().name if Path(encoder).is_dir() else encoder,
        recipe=run.recipe.name,
        labels=data.labels,
        examples=len(data.train),
        is_ddxplus=all(example.patient for example in data.train),
        steps=progress.pop("step"),
        batch_size=trainer.batch_size,
        learning_rate=trainer.rate,
        precision=str(trainer.precision or torch.float32).removeprefix("torch."),
        device=accelerator.device.type,
        processes=accelerator.num_processes,
        seed=run.seed,
        onnx_difference=None,
        **progress,
    )
    _write(classifier, data, run.recipe, summary, checkpoints.staging)
    checkpoints.publish()
    if summary.onnx_difference is None:
        say("This encoder could not be exported to ONNX, so the model will run through PyTorch.")
    return summary


def _fit(
    trainer: Trainer,
    data: Data,
    run: Run,
    progress: dict[str, Any],
    checkpoints: Checkpoints | None,
    say: Callable[[str], None],
) -> None:
    per_epoch = steps_an_epoch(len(data.train), trainer.batch_size)
    steps = min(run.recipe.epochs * per_epoch, run.max_steps or 2**63)
    validation = data.validation
    if run.max_steps:
        count = min(max(steps * trainer.batch_size // 50, 16), len(validation))
        validation = random.Random(run.seed).sample(validation, count)
    say(f"{len(data.train):,} cases, {len(data.labels):,} labels, {steps:,} steps of {trainer.batch_size}")
    if progress["step"]:
        say(f"Resuming after step {progress['step']:,}")
    stream = batches(data.train, run.recipe, trainer.batch_size, run.seed, progress["step"])
    losses, reported = [], -math.inf
    for step in range(progress["step"] + 1, steps + 1):
        started, cpu_started = time.monotonic(), time.process_time()
        losses.append(trainer.step(next(stream), run.recipe.rate_share(step - 1, steps), f"{run.seed} {step}"))
        progress["step"] = step
        progress["seconds"] += time.monotonic() - started
        progress["cpu_seconds"] += time.process_time() - cpu_started
        if not math.isfinite(losses[-1]):
            raise InputError(f"training diverged at step {step:,}: try a --learning-rate below {trainer.rate:g}")
        if time.monotonic() - reported > _SECONDS_A_REPORT or step == steps:
            pace = progress["seconds"] / step
            say(
                f"step {step:,}/{steps:,}  loss {sum(losses) / len(losses):.4f}  "
                f"{trainer.batch_size / pace:,.1f} cases a second  {(steps - step) * pace / 60:,.0f} min left"
            )
            losses, reported = [], time.monotonic()
        if step % per_epoch == 0 or step == steps:
            scores = trainer.validate(validation)
            progress["validations"].append(Validation(step=step, n=len(validation), scores=scores).model_dump())
            say(f"epoch {step / per_epoch:.3g}, {len(validation):,} validation cases: {describe(scores)}")
        if checkpoints and checkpoints.is_due(step):
            checkpoints.save(trainer.state() | {"progress": progress})


def _write(classifier: Classifier, data: Data, recipe: Recipe, summary: Summary, folder: Path) -> None:
    ranks = recipe.rank_weight > 0 and any(example.truth for example in data.train)
    traits = Traits(window=classifier.windows.size, ranks=ranks, readable=summary.is_ddxplus or _is_readable(data))
    classifier.model.config.ddxkit = traits.model_dump()
    shutil.rmtree(folder, ignore_errors=True)
    classifier.save(folder)
    save_seen((example.fingerprint for example in data.train if example.fingerprint is not None), folder)
    summary.onnx_difference = export(classifier, folder, ["Fever.", *(example.text for example in data.validation[:3])])
    write_card(summary, folder)


def _is_readable(data: Data) -> bool:
    sample = random.Random(0).sample(data.train, min(_NOTES_TO_JUDGE, len(data.train)))
    assessments = GeneralModel().assess([Case(text=example.text[:5000]) for example in sample], top=1)
    return sum(assessment.status != "insufficient" for assessment in assessments) >= _LEAST_READ * len(sample)


def _encoder_name(name: str) -> str:
    if name.lower() in ENCODERS:
        return ENCODERS[name.lower()]
    if name and Path(name).expanduser().is_dir():
        return str(Path(name).expanduser())
    # Older Hub names have no owner, such as bert-base-uncased.
    if is_hub_name(name) or ("-" in name and is_hub_name(f"owner/{name}")):
        return name
    raise InputError(f"unknown encoder '{name}': use {', '.join(ENCODERS)}, a Hugging Face name or a folder")


def _check_lengths(classifier: Classifier, data: Data) -> None:
    """All of a note's windows are in memory at once in training."""
    for example in data.train:
        is_long = len(example.text) > MAX_WINDOWS * classifier.windows.size // 4
        if is_long and len(classifier.windows.of([example.text])[0]) > MAX_WINDOWS:
            raise InputError(
                f"{example.where}: the note needs over {MAX_WINDOWS} windows of {classifier.windows.size} tokens, "
                "the limit in training: shorten or remove it"
            )


def _identity(run: Run, encoder: str, data: Data) -> str:
    digest = hashlib.sha256(repr((encoder, run.recipe, run.max_steps, run.seed, data.labels)).encode())
    for example in data.train:
        digest.update(repr((example.text, example.truth, example.members)).encode())
    return digest.hexdigest()[:16]
