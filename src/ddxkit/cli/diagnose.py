"""`ddx diagnose`."""

import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from ddxkit.cli import options
from ddxkit.errors import InputError

if TYPE_CHECKING:
    from ddxkit.schema import Assessment


class Format(StrEnum):
    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"
    fhir = "fhir"


def diagnose(
    text: Annotated[str | None, typer.Argument(help="The note. Without it or --input, standard input is read.")] = None,
    cases: Annotated[Path | None, typer.Option("--input", "-i", help="A case file or a DDXPlus patient file.")] = None,
    output: options.Output = None,
    model: options.ModelName = None,
    top: Annotated[int | None, typer.Option(min=1, help="How many diagnoses to give.")] = None,
    form: Annotated[
        Format | None, typer.Option("--format", "-f", help="By default, --output's ending, or a table.")
    ] = None,
    age: options.Age = None,
    sex: options.Sex = None,
    threshold: options.Threshold = 0.5,
    conditions: options.Conditions = None,
    base_url: options.BaseUrl = None,
    encoding: options.Encoding = "utf-8",
    text_column: options.TextColumn = "text",
    id_column: options.IdColumn = "id",
    age_column: options.AgeColumn = "age",
    sex_column: options.SexColumn = "sex",
) -> None:
    """Give the ranked differential diagnosis of a note, or of each case in a file."""
    from ddxkit import diagnosis
    from ddxkit.files.cases import Columns, read_cases
    from ddxkit.files.output import open_output
    from ddxkit.models import DEFAULT_MODEL, load

    if cases and (text is not None or age or sex):
        raise InputError("--input takes its notes, ages and sexes from the file: leave out TEXT, --age and --sex")
    form = form or _format_of(output)
    note = None if cases else _standard_input(encoding) if text in (None, "-") else text
    chosen = load(model or DEFAULT_MODEL, conditions=conditions, base_url=base_url)
    failed: list[str] = []
    with open_output(output, inputs=[path for path in (cases, conditions) if path]) as stream:
        if cases:
            columns = Columns(text=text_column, id=id_column, age=age_column, sex=sex_column)
            records = read_cases(cases, columns=columns, encoding=encoding, with_gold=False)
            assessments = diagnosis.diagnose_records(records, chosen, top=top, threshold=threshold)
            _write(_watched(assessments, failed, quiet=stream.isatty()), stream, form, single=False)
        else:
            assessment = diagnosis.diagnose(note or "", age=age, sex=sex, model=chosen, top=top, threshold=threshold)
            _write([assessment], stream, form, single=True)
    if failed:
        raise typer.Exit(1)


def _format_of(output: Path | None) -> Format:
    ending = Path(output.name.lower().removesuffix(".gz")).suffix[1:] if output else ""
    if ending in ("xlsx", "parquet", "tsv"):
        raise InputError(f"cannot write .{ending} files: name a .csv, .json or .jsonl file")
    return Format(ending) if ending in Format.__members__ else Format.table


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


def _watched(assessments: Iterable["Assessment"], failed: list[str], quiet: bool) -> Iterator["Assessment"]:
    from ddxkit.cli.progress import counter

    with counter("Diagnosing", hidden=quiet) as advance:
        for assessment in assessments:
            if assessment.status == "error":
                failed[:] = [assessment.id]
                print(f"ddx: {assessment.reason}", file=sys.stderr)
            advance(1)
            yield assessment


def _write(assessments: Iterable["Assessment"], stream: TextIO, form: Format, single: bool) -> None:
    from ddxkit.formats import streams

    if form is Format.table:
        from ddxkit.formats.terminal import write_tables

        write_tables(assessments, stream, with_ids=not single)
    elif form is Format.fhir:
        from ddxkit.formats.fhir import write_fhir

        write_fhir(assessments, stream, single=single)
    elif form is Format.json and single:
        stream.writelines(assessment.model_dump_json(indent=2) + "\n" for assessment in assessments)
    else:
        writers = {
            Format.json: streams.write_json_array,
            Format.jsonl: streams.write_jsonl,
            Format.csv: streams.write_csv,
        }
        writers[form](assessments, stream)
