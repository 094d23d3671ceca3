"""`ddx score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from ddxkit.cli import options
from ddxkit.cli.messages import warn
from ddxkit.icd.choice import CoderChoice

if TYPE_CHECKING:
    from ddxkit.scoring.results import Leaderboard

_FORMATS = {".json": "json", ".csv": "csv", ".md": "markdown", ".tex": "latex"}


def score(
    gold: Annotated[Path, typer.Argument(help="Cases with a diagnosis or a differential, or DDXPlus patients.")],
    predictions: Annotated[list[Path], typer.Argument(help="Answers by id: a row or a column for each system.")],
    format_: options.ScoreFormat = None,
    output: options.Output = None,
    report: options.Report = None,
    top: options.Top = None,
    gold_top: options.GoldTop = None,
    depth: options.Depth = None,
    match: options.Match = "category",
    resamples: options.Resamples = 1000,
    by: options.By = None,
    overrides: options.Overrides = None,
    retriever: options.Retriever = None,
    reranker: options.Reranker = None,
    base_url: options.BaseUrl = None,
    id_column: options.IdColumn = "id",
    diagnosis_column: options.DiagnosisColumn = "diagnosis",
    differential_column: options.DifferentialColumn = "differential",
    code_column: options.CodeColumn = "accepted_codes",
    answer_column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Column that holds the answers; repeat for more systems.")
    ] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Score and rank systems' differentials by top-k accuracy and hierarchical F1."""
    from ddxkit.files.cases import Columns
    from ddxkit.files.output import open_output
    from ddxkit.scoring import api

    with open_output(output, inputs=filter(None, [gold, *predictions, overrides])) as stream:
        board = api.score(
            gold,
            predictions,
            top=top,
            gold_top=gold_top,
            depth=depth,
            match=match,
            resamples=resamples,
            by=by,
            coder=CoderChoice(overrides, retriever, reranker, base_url, encoding).own(),
            report=report,
            columns=Columns(
                id=id_column, diagnosis=diagnosis_column, differential=differential_column, code=code_column
            ),
            answer_columns=answer_column or (),
            encoding=encoding,
        )
        show(board, format_, output, stream)
    raise typer.Exit(1 if board.problems else 0)


def show(board: "Leaderboard", format_: str | None, output: Path | None, stream: TextIO) -> None:
    """Write the scores, and put their notes and problems on standard error."""
    from ddxkit.scoring.formats import write_leaderboard

    write_leaderboard(board, format_ or _FORMATS.get(output.suffix.lower() if output else "", "table"), stream)
    stream.flush()
    warn(board.notes, board.problems)
