"""The two recipes side by side: one encoder, the same device, and the steps that fill the same time.

python benchmarks/training.py DDXPLUS NOTES OUT --default-steps 480 --paper-steps 66 [--encoder minilm] [--sample 400]

NOTES is a case file of natural notes. A model that is already in OUT is measured and not trained again.
"""

import os
from pathlib import Path

import typer

from ddxkit.behaviour.checklist import checklist
from ddxkit.ddxplus.splits import find_splits
from ddxkit.training.classifier.card import Summary
from ddxkit.training.classifier.data import Source
from ddxkit.training.classifier.recipes import RECIPES
from ddxkit.training.classifier.run import Run, train


def main(
    ddxplus: Path,
    notes: Path,
    out: Path,
    default_steps: int | None = None,
    paper_steps: int | None = None,
    encoder: str = "minilm",
    sample: int | None = None,
) -> None:
    speeds = {}
    for recipe, steps in (("default", default_steps), ("paper", paper_steps)):
        folder = out / recipe
        if not (folder / "config.json").exists():
            train(Run(Source(ddxplus), encoder, folder, RECIPES[recipe], steps), print)
        summary = Summary.model_validate_json((folder / "training.json").read_bytes())
        # Other work on a CPU stretches the clock, but not the process's own time.
        unit, seconds = ("CPU second", summary.cpu_seconds) if summary.device == "cpu" else ("second", summary.seconds)
        speeds[recipe] = summary.steps * summary.batch_size / seconds
        print(f"{recipe}: {summary.steps:,} steps in {seconds:,.0f} {unit}s, {speeds[recipe]:.1f} cases a {unit}")
        for title, cases, backend in (
            ("reports", find_splits(ddxplus)["test"], ""),
            ("notes", notes, ""),
            ("notes through PyTorch", notes, "torch"),
        ):
            os.environ["DDX_CLASSIFIER_BACKEND"] = backend
            [result] = checklist(cases, str(folder), tests=[], sample=sample).tests
            figures = ", ".join(f"{name} {100 * result.scores[name]:.2f}" for name in ("f1", "top1", "top5"))
            print(f"  {result.n:,} {title}: {figures}", flush=True)
    print(f"The default recipe trains {speeds['default'] / speeds['paper']:.1f} times as many cases a {unit}.")


if __name__ == "__main__":
    typer.run(main)
