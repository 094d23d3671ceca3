"""`ddx diagnose`."""

import sys
from pathlib import Path
from typing import Annotated, get_args

import typer

from ddxkit.cli import options
from ddxkit.cli.files import Ray, format_of, is_terminal, run_job
from ddxkit.errors import InputError
from ddxkit.formats import AssessmentFormat


def diagnose(
    text: Annotated[str | None, typer.Argument(help="The note. Without it or --input, standard input is read.")] = None,
    cases: Annotated[
        Path | None, typer.Option("--input", "-i", help="A case file, a DDXPlus file, or a folder of them.")
    ] = None,
    output: options.Output = None,
    model: options.ModelName = None,
    top: Annotated[int | None, typer.Option(min=1, help="How many diagnoses to give.")] = None,
    form: Annotated[
        AssessmentFormat | None, typer.Option("--format", "-f", help="By default, --output's ending, or a table.")
    ] = None,
    age: options.Age = None,
    sex: options.Sex = None,
    threshold: options.Threshold = 0.5,
    conditions: options.Conditions = None,
    base_url: options.BaseUrl = None,
    ray: Ray = None,
    encoding: options.Encoding = "utf-8",
    text_column: options.TextColumn = "text",
    id_column: options.IdColumn = "id",
    age_column: options.AgeColumn = "age",
    sex_column: options.SexColumn = "sex",
) -> None:
    """Give the ranked differential diagnosis of a note, or of each case in a file."""
    from ddxkit import diagnosis
    from ddxkit.files.cases import Columns
    from ddxkit.files.output import open_output
    from ddxkit.formats.assessments import layout
    from ddxkit.models import DEFAULT_MODEL, load

    if cases and (text is not None or age or sex):
        raise InputError("--input takes its notes, ages and sexes from the file: leave out TEXT, --age and --sex")
    if ray and not cases:
        raise InputError("--ray needs a file or a folder of cases: name it with --input")
    form, model = form or format_of(output, get_args(AssessmentFormat)), model or DEFAULT_MODEL
    if cases:
        from ddxkit.jobs.diagnosing import DiagnoseJob

        columns = Columns(text=text_column, id=id_column, age=age_column, sex=sex_column)
        on_terminal = is_terminal(output) and not ray
        job = DiagnoseJob(cases, columns, encoding, model, conditions, base_url, top, threshold, form, on_terminal)
        run_job("Diagnosing", job, output, ray)
    note = _standard_input(encoding) if text is None or text == "-" else text
    chosen = load(model, conditions=conditions, base_url=base_url)
    with open_output(output, inputs=filter(None, [conditions])) as stream:
        assessment = diagnosis.diagnose(note, age=age, sex=sex, model=chosen, top=top, threshold=threshold)
        stream.write(layout(form, single=True, on_terminal=is_terminal(output)).whole([assessment]))


def _standard_input(encoding: str) -> str:
    from ddxkit.files.sources import read_lines
    from ddxkit.schema import MAX_NOTE_CHARACTERS

    if sys.stdin.isatty():
        print("Type or paste the note, then end it with Ctrl-D.", file=sys.stderr)
    note = ""
    for line in read_lines("-", encoding):
        note += line
        if len(note) > MAX_NOTE_CHARACTERS:
            break
    return note
