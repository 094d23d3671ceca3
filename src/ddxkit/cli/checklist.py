"""`ddx checklist`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ddxkit.cli import options
from ddxkit.cli.messages import warn
from ddxkit.cli.prepare import Seed

_TESTS = "typos, history, denials, third_person, reordering, irrelevant, letter_case"


def checklist(
    cases: Annotated[Path, typer.Argument(help="Cases with text, best with gold answers, or DDXPlus patients.")],
    model: options.ModelName = None,
    format_: Annotated[
        Literal["table", "json"] | None,
        typer.Option("--format", "-f", help="By default, --output's ending, or a table."),
    ] = None,
    output: options.Output = None,
    report: options.Report = None,
    custom: Annotated[Path | None, typer.Option(help="A further set of cases, scored as they are.")] = None,
    tests: Annotated[str | None, typer.Option(metavar="A,B", help=f"Only some of: {_TESTS}.")] = None,
    sample: Annotated[int | None, typer.Option(min=1, metavar="N", help="Test N cases drawn at random.")] = None,
    examples: Annotated[int, typer.Option(min=0, metavar="N", help="Failing notes shown for each test.")] = 3,
    threshold: options.Threshold = 0.5,
    seed: Seed = 0,
    keep_seen: Annotated[bool, typer.Option("--keep-seen", help="Also test patients the model trained on.")] = False,
    conditions: options.Conditions = None,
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
    """Test how a model's answers stand up to typos, missing history, denials and rewording."""
    from ddxkit.behaviour import checklist as behaviour
    from ddxkit.behaviour.formats import write_page, write_tables
    from ddxkit.cli.progress import counter
    from ddxkit.files.cases import Columns
    from ddxkit.files.output import open_output
    from ddxkit.models import DEFAULT_MODEL, load
    from ddxkit.scoring.report import report_path

    page = report_path(report) if report else None
    with open_output(output, inputs=filter(None, [cases, custom, conditions])) as stream:
        with counter("Testing") as advance:
            results = behaviour.checklist(
                cases,
                load(model or DEFAULT_MODEL, conditions=conditions, base_url=base_url),
                custom=custom,
                tests=None if tests is None else tests.replace(",", " ").split(),
                sample=sample,
                threshold=threshold,
                examples=examples,
                seed=seed,
                keep_seen=keep_seen,
                columns=Columns(
                    text_column, id_column, age_column, sex_column, diagnosis_column, differential_column, code_column
                ),
                encoding=encoding,
                progress=advance,
            )
        if page:
            write_page(results, page)
        if format_ == "json" or (format_ is None and output and output.suffix.lower() == ".json"):
            stream.write(results.model_dump_json(indent=2) + "\n")
        else:
            write_tables(results, stream)
    warn(results.notes, results.problems)
    raise typer.Exit(1 if results.problems else 0)
