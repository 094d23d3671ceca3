"""`ddx train`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from ddxkit.cli import options
from ddxkit.cli.prepare import Diversify, Overwrite, Paraphrase, PerDisease, Seed
from ddxkit.errors import needs_extra


def train(
    data: Annotated[Path, typer.Argument(help="A DDXPlus folder, a prepared one, or a file of labelled cases.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for the model. Repeat a killed command to resume.")],
    encoder: Annotated[
        str, typer.Option(metavar="NAME", help="minilm, bert, distilbert, roberta, bds-bert, a Hub name or a folder.")
    ] = "minilm",
    recipe: Annotated[Literal["default", "paper"], typer.Option(help="Ours, or Sadi et al.'s settings.")] = "default",
    max_steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after N steps; validation is shortened too.")
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, metavar="N")] = 10,
    batch_size: Annotated[int | None, typer.Option(min=1, metavar="N", help="Of all processes together.")] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=1e-9, max=1, metavar="RATE", help="By default, the recipe's.")
    ] = None,
    validation: Annotated[Path | None, typer.Option(help="Cases to validate on, in place of a held-out tenth.")] = None,
    labels: Annotated[Path | None, typer.Option(help="The allowed labels, one a line; any other is refused.")] = None,
    per_disease: PerDisease = 1000,
    paraphrase: Paraphrase = 0.15,
    diversify: Diversify = 0.15,
    seed: Seed = 0,
    checkpoint_steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Save every N steps, and not by the clock.")
    ] = None,
    overwrite: Overwrite = False,
    text_column: options.TextColumn = "text",
    age_column: options.AgeColumn = "age",
    sex_column: options.SexColumn = "sex",
    diagnosis_column: options.DiagnosisColumn = "diagnosis",
    differential_column: options.DifferentialColumn = "differential",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Fine-tune a Hugging Face encoder as a multi-label classifier, for --model DIR."""
    with needs_extra("train"):
        from ddxkit.training.classifier import run
    from ddxkit.ddxplus.modifications import Shares
    from ddxkit.files.cases import Columns
    from ddxkit.training.classifier.data import Source
    from ddxkit.training.classifier.recipes import RECIPES

    columns = Columns(text_column, "id", age_column, sex_column, diagnosis_column, differential_column)
    source = Source(data, validation, labels, per_disease, Shares(paraphrase, diversify), columns, encoding)
    chosen = RECIPES[recipe]
    chosen = replace(
        chosen,
        epochs=epochs,
        batch_size=batch_size or chosen.batch_size,
        learning_rate=learning_rate or chosen.learning_rate,
    )
    plan = run.Run(source, encoder, out, chosen, max_steps, seed, overwrite, checkpoint_steps)
    if run.train(plan, lambda line: print(line, file=sys.stderr, flush=True)):
        print(f"Wrote {out}. Try it with: ddx diagnose --model {out} TEXT")
