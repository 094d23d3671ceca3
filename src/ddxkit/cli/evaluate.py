"""`ddx evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from ddxkit.cli import options
from ddxkit.cli.score import show
from ddxkit.icd.choice import CoderChoice


def evaluate(
    cases: Annotated[Path, typer.Argument(help="Cases with text and gold answers, or DDXPlus patients.")],
    model: options.ModelName = None,
    format_: options.ScoreFormat = None,
    output: options.Output = None,
    report: options.Report = None,
    threshold: options.Threshold = 0.5,
    top: options.Top = None,
    gold_top: options.GoldTop = None,
    depth: options.Depth = None,
    match: options.Match = "category",
    resamples: options.Resamples = 1000,
    by: options.By = None,
    keep_seen: Annotated[bool, typer.Option("--keep-seen", help="Also score patients the model trained on.")] = False,
    conditions: options.Conditions = None,
    overrides: options.Overrides = None,
    retriever: options.Retriever = None,
    reranker: options.Reranker = None,
    base_url: options.BaseUrl = None,
    text_column: options.TextColumn = "text",
    id_column: options.IdColumn = "id",
    age_column: options.AgeColumn = "age",
    sex_column: options.SexColumn = "sex",
    diagnosis_column: options.DiagnosisColumn = "diagnosis",
    differential_column: options.DifferentialColumn = "differential",
    code_column: options.CodeColumn = "accepted_codes",
    encoding: options.Encoding = "utf-8",
) -> None:
    """Diagnose a file of cases, and score the answers against its gold."""
    from ddxkit import evaluation
    from ddxkit.cli.progress import counter
    from ddxkit.files.cases import Columns
    from ddxkit.files.output import open_output
    from ddxkit.models import DEFAULT_MODEL, load

    with open_output(output, inputs=filter(None, [cases, conditions, overrides])) as stream:
        with counter("Evaluating") as advance:
            board = evaluation.evaluate(
                cases,
                load(model or DEFAULT_MODEL, conditions=conditions, base_url=base_url),
                threshold=threshold,
                top=top,
                gold_top=gold_top,
                depth=depth,
                match=match,
                resamples=resamples,
                by=by,
                keep_seen=keep_seen,
                coder=CoderChoice(overrides, retriever, reranker, base_url, encoding).own(),
                report=report,
                columns=Columns(
                    text_column, id_column, age_column, sex_column, diagnosis_column, differential_column, code_column
                ),
                encoding=encoding,
                progress=advance,
            )
        show(board, format_, output, stream)
    raise typer.Exit(1 if board.problems else 0)
