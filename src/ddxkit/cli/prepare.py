"""`ddx prepare`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ddxkit.cli import options
from ddxkit.cli.messages import say

Paraphrase = Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="Training reports to paraphrase.")]
Diversify = Annotated[
    float, typer.Option(min=0, max=1, metavar="SHARE", help="Other training reports to give related anatomical terms.")
]
PerDisease = Annotated[
    int, typer.Option(min=0, metavar="N", help="DDXPlus training patients of each disease; 0 takes every patient.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier run wrote in --out.")]


def prepare(
    ddxplus: Annotated[Path, typer.Argument(help="The DDXPlus folder, or one patient file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for the train, validation and test files.")],
    form: Annotated[Literal["report", "qa"], typer.Option(help="Reports, or questions and answers.")] = "report",
    format_: Annotated[Literal["jsonl", "parquet"], typer.Option("--format", "-f")] = "jsonl",
    per_disease: PerDisease = 1000,
    held_out_per_disease: Annotated[
        int, typer.Option(min=0, metavar="N", help="The same for the validation and test splits.")
    ] = 100,
    all_: Annotated[bool, typer.Option("--all", help="Take every patient of every split.")] = False,
    paraphrase: Paraphrase = 0.15,
    diversify: Diversify = 0.15,
    sentences: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="Sentences rewritten in a paraphrased report.")
    ] = 0.4,
    paraphraser: Annotated[
        str | None, typer.Option(metavar="llm:NAME", help="An LLM that paraphrases, in place of our own phrasings.")
    ] = None,
    base_url: options.BaseUrl = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Turn DDXPlus patients into text reports, sampled and modified as in Sadi et al."""
    from ddxkit.cli.progress import counter
    from ddxkit.ddxplus import preparing
    from ddxkit.ddxplus.modifications import Shares

    settings = preparing.Settings(
        form=form,
        format=format_,
        per_disease=0 if all_ else per_disease,
        held_out_per_disease=0 if all_ else held_out_per_disease,
        shares=Shares(paraphrase, diversify, sentences),
        paraphraser=paraphraser,
        base_url=base_url,
        seed=seed,
        encoding=encoding,
    )
    with counter("Preparing") as advance:
        outcome = preparing.prepare(ddxplus, out, settings, overwrite=overwrite, progress=advance)
    for split in outcome.splits:
        print(f"{split.path}: {split.written:,} of {split.read:,} patients")
    for message in outcome.messages():
        say(message)
    raise typer.Exit(1 if outcome.bad_rows else 0)
