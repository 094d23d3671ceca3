"""`ddx code`."""

from pathlib import Path
from typing import Annotated, get_args

import typer

from ddxkit.cli import options
from ddxkit.cli.files import Ray, format_of, is_terminal, run_job
from ddxkit.errors import InputError
from ddxkit.formats import CodingFormat
from ddxkit.icd.choice import CoderChoice


def code(
    terms: Annotated[list[str] | None, typer.Argument(metavar="[TERM]...", help="Diagnosis names.")] = None,
    input_: Annotated[
        Path | None,
        typer.Option(
            "--input", "-i", help="A table of names or a folder of them; or .txt, or - for stdin, with one a line."
        ),
    ] = None,
    gold: Annotated[Path | None, typer.Option(help="Measure accuracy on a table of text and accepted_codes.")] = None,
    format_: Annotated[
        CodingFormat | None,
        typer.Option("--format", "-f", help="By default, --output's ending, or a table."),
    ] = None,
    output: options.Output = None,
    overrides: options.Overrides = None,
    retriever: options.Retriever = None,
    reranker: options.Reranker = None,
    base_url: options.BaseUrl = None,
    text_column: Annotated[str | None, typer.Option(metavar="NAME", help="Column that holds the names.")] = None,
    id_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Column that holds an id to carry along.")
    ] = None,
    code_column: Annotated[str | None, typer.Option(metavar="NAME", help="Column that holds --gold's codes.")] = None,
    ray: Ray = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Give diagnosis names their ICD-10-CM codes."""
    if sum(map(bool, (terms, input_, gold))) != 1:
        raise InputError("give names to code, or --input FILE, or --gold FILE: one of the three")
    if ray and not input_:
        raise InputError("--ray needs a file or a folder of names: name it with --input")
    format_ = format_ or format_of(output, get_args(CodingFormat))
    choice = CoderChoice(overrides, retriever, reranker, base_url, encoding)
    if input_:
        from ddxkit.jobs.coding import CodeJob

        job = CodeJob(input_, text_column, id_column, encoding, choice, format_, is_terminal(output) and not ray)
        run_job("Coding", job, output, ray)
    from ddxkit.files.output import open_output
    from ddxkit.icd.accuracy import measure
    from ddxkit.icd.formats import layout, record_of
    from ddxkit.icd.term_files import read_gold

    with open_output(output, inputs=filter(None, (gold, overrides))) as stream:
        if gold:
            names = read_gold(gold, encoding, text_column=text_column, code_column=code_column)
            records = [stage.model_dump() for stage in measure(choice.load(), names)]
        else:
            records = [record_of(coding) for coding in choice.load().code(terms or ())]
        stream.write(layout(format_, records[0], on_terminal=is_terminal(output)).whole(records))
