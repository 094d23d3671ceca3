"""`ddx code`."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ddxkit.cli import options
from ddxkit.cli.coders import chosen_coder
from ddxkit.errors import InputError

if TYPE_CHECKING:
    from ddxkit.icd.coder import Coder
    from ddxkit.icd.formats import Record
    from ddxkit.icd.term_files import NameRow

_BATCH = 2000
_FORMATS = {".jsonl": "jsonl", ".json": "json", ".csv": "csv"}


def code(
    terms: Annotated[list[str] | None, typer.Argument(metavar="[TERM]...", help="Diagnosis names.")] = None,
    input_: Annotated[
        Path | None, typer.Option("--input", "-i", help="A table of names; or .txt, or - for stdin, with one a line.")
    ] = None,
    gold: Annotated[Path | None, typer.Option(help="Measure accuracy on a table of text and accepted_codes.")] = None,
    format_: Annotated[
        Literal["table", "jsonl", "json", "csv"] | None,
        typer.Option("--format", "-f", help="By default, --output's ending, or a table."),
    ] = None,
    output: options.Output = None,
    overrides: options.Overrides = None,
    retriever: options.Retriever = None,
    reranker: options.Reranker = None,
    base_url: options.BaseUrl = None,
    text_column: Annotated[str | None, typer.Option(metavar="NAME", help="Column that holds the names.")] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Give diagnosis names their ICD-10-CM codes."""
    if sum(map(bool, (terms, input_, gold))) != 1:
        raise InputError("give names to code, or --input FILE, or --gold FILE: one of the three")
    from ddxkit.files.output import open_output
    from ddxkit.icd.accuracy import measure
    from ddxkit.icd.coder import bundled_coder
    from ddxkit.icd.formats import write_records
    from ddxkit.icd.term_files import NameRow, read_gold, read_names

    problems: list[str] = []
    with open_output(output, inputs=filter(None, (input_, gold, overrides))) as stream:
        coder = chosen_coder(overrides, retriever, reranker, base_url, encoding) or bundled_coder()
        records: Iterable[Record]
        if gold:
            records = [stage.model_dump() for stage in measure(coder, read_gold(gold, encoding))]
        else:
            rows = read_names(input_, text_column, encoding) if input_ else map(NameRow, terms or ())
            records = _coded(rows, coder, problems)
        suffix = Path(output.name.lower().removesuffix(".gz")).suffix if output else ""
        write_records(records, format_ or _FORMATS.get(suffix, "table"), stream)
    raise typer.Exit(1 if problems else 0)


def _coded(rows: Iterator["NameRow"], coder: "Coder", problems: list[str]) -> Iterator["Record"]:
    """A record for every row: a damaged one is reported, and stays in its place as unmapped."""
    while batch := list(islice(rows, _BATCH)):
        for row, coding in zip(batch, coder.code("" if row.error else row.text for row in batch), strict=True):
            record = ({} if row.id is None else {"id": row.id}) | coding.model_dump()
            if row.error:
                problems.append(row.error)
                print(f"ddx: {row.error}", file=sys.stderr)
                record |= {"text": row.text, "reason": row.error}
            yield record
