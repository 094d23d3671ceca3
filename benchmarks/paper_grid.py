"""Sadi et al.'s grid: four encoders, with and without their data modifications, our figures beside theirs.

python benchmarks/paper_grid.py DDXPLUS OUT [--custom NOTES] [--encoder bert ...] [--max-steps N] [--sample N]

Run it again to go on after a stop: finished models and results in OUT are kept. The paper's custom set is not
public, so that table compares different notes.
"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ddxkit.behaviour.checklist import checklist
from ddxkit.behaviour.formats import write_page
from ddxkit.behaviour.results import Checklist
from ddxkit.ddxplus.modifications import Shares
from ddxkit.ddxplus.preparing import Settings, prepare
from ddxkit.errors import InputError
from ddxkit.training.classifier.data import Source
from ddxkit.training.classifier.recipes import RECIPES
from ddxkit.training.classifier.run import Run, train

VARIANTS = {"base": Shares(0, 0), "sp-mtd": Shares()}
METRICS = ("hamming_loss", "f1", "precision", "recall", "gtd_0.2", "gtd_0.5", "gtd_0.95", "top5")
# Tables 1 and 2: Hamming loss, F1, precision and recall, then GTD at 0.2 (not given), 0.5, 0.95 and in the first five.
PUBLISHED = {
    "clean": {
        "bert-base": (0.82, 97.44, 97.18, 98.24, None, 99.94, 97.04, 76.10),
        "bert-sp-mtd": (0.87, 97.31, 97.33, 97.83, None, 99.83, 95.45, 75.35),
        "distilbert-base": (0.91, 97.04, 96.98, 97.74, None, 99.83, 98.26, 77.03),
        "distilbert-sp-mtd": (0.94, 97.08, 97.15, 97.64, None, 99.83, 97.35, 77.23),
        "roberta-base": (0.88, 97.28, 97.09, 98.05, None, 99.94, 97.11, 74.69),
        "roberta-sp-mtd": (0.87, 97.26, 97.18, 97.96, None, 99.73, 96.67, 74.34),
        "bds-bert-base": (0.88, 97.36, 97.21, 98.06, None, 99.92, 95.84, 74.94),
        "bds-bert-sp-mtd": (0.88, 97.30, 97.36, 97.79, None, 99.83, 95.89, 75.48),
    },
    "typos": {
        "bert-base": (1.92, 93.70, 95.01, 94.02),
        "bert-sp-mtd": (1.88, 93.84, 95.54, 93.70),
        "distilbert-base": (2.21, 92.62, 94.39, 92.82),
        "distilbert-sp-mtd": (2.09, 92.99, 94.37, 93.39),
        "roberta-base": (1.69, 94.49, 95.54, 94.80),
        "roberta-sp-mtd": (1.56, 94.89, 96.09, 95.01),
        "bds-bert-base": (1.95, 93.57, 95.10, 93.80),
        "bds-bert-sp-mtd": (1.88, 93.91, 95.49, 93.91),
    },
    "history": {
        "bert-base": (1.03, 96.89, 96.63, 97.80),
        "bert-sp-mtd": (1.11, 96.71, 96.81, 97.33),
        "distilbert-base": (1.16, 96.49, 96.50, 97.24),
        "distilbert-sp-mtd": (1.20, 96.38, 96.61, 96.91),
        "roberta-base": (1.09, 96.73, 96.49, 97.64),
        "roberta-sp-mtd": (1.07, 96.84, 96.83, 97.50),
        "bds-bert-base": (1.10, 96.74, 96.74, 97.44),
        "bds-bert-sp-mtd": (1.08, 96.86, 96.96, 97.41),
    },
    "custom": {
        "bert-base": (13.18, 63.66, 67.27, 72.72),
        "bert-sp-mtd": (10.76, 69.95, 69.54, 78.54),
        "distilbert-base": (12.12, 61.14, 72.75, 61.32),
        "distilbert-sp-mtd": (10.16, 68.81, 72.44, 72.78),
        "roberta-base": (11.18, 65.32, 70.63, 69.54),
        "roberta-sp-mtd": (10.18, 68.42, 68.54, 74.80),
        "bds-bert-base": (11.55, 64.70, 71.72, 69.58),
        "bds-bert-sp-mtd": (10.55, 70.11, 71.48, 77.13),
    },
}


def tell(line: str) -> None:
    print(line, file=sys.stderr)


def print_tables(results: dict[str, Checklist]) -> None:
    for test, published in PUBLISHED.items():
        rows = {name: r for name, result in results.items() for r in result.tests if r.name == test}
        if rows:
            first = next(iter(rows.values()))
            print(f"\n{first.title}, {first.n:,} cases, in percent: ours (the paper's)\n")
            print(f"| Model | {' | '.join(METRICS)} |\n|---|{'--:|' * len(METRICS)}")
        for name, row in rows.items():
            theirs = dict(zip(METRICS, published.get(name, ()), strict=False))
            cells = [
                (f"{100 * row.scores[metric]:.2f}" if metric in row.scores else "")
                + (f" ({theirs[metric]:.2f})" if theirs.get(metric) else "")
                for metric in METRICS
            ]
            print(f"| {name} | {' | '.join(cells)} |")


def main(
    ddxplus: Path,
    out: Path,
    custom: Path | None = None,
    encoder: Annotated[list[str] | None, typer.Option(help="By default, the paper's four.")] = None,
    max_steps: int | None = None,
    sample: int | None = None,
) -> None:
    results = {}
    for variant, shares in VARIANTS.items():
        if not (out / variant / "train.jsonl").exists():
            prepare(ddxplus, out / variant, Settings(shares=shares))
    encoders = encoder or ["bert", "distilbert", "roberta", "bds-bert"]
    for chosen in encoders:
        for variant in VARIANTS:
            name = f"{Path(chosen).name}-{variant}"
            folder = out / (f"{name}-{max_steps}-steps" if max_steps else name)
            saved = folder / f"checklist-{sample or 'all'}-{custom.stem if custom else 'no-custom'}.json"
            try:
                if not (folder / "config.json").exists():
                    train(Run(Source(out / variant), chosen, folder, RECIPES["paper"], max_steps), tell)
            except InputError as error:
                tell(f"{name} is left out: {error}")
                continue
            if not saved.exists():
                cases = out / variant / "test.jsonl"
                result = checklist(cases, str(folder), custom=custom, tests=["typos", "history"], sample=sample)
                write_page(result, saved.with_suffix(".html"))
                saved.write_text(result.model_dump_json(), encoding="utf-8")
            results[name] = Checklist.model_validate_json(saved.read_bytes())
    if max_steps:
        print(f"Scaled down: {max_steps:,} steps a model, where the paper has 10 epochs.")
    print_tables(results)
    raise typer.Exit(0 if len(results) == len(encoders) * len(VARIANTS) else 1)


if __name__ == "__main__":
    typer.run(main)
