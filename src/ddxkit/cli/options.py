"""Options that several commands share. Give each its default where it is used."""

from pathlib import Path
from typing import Annotated

import typer

Encoding = Annotated[str, typer.Option("--encoding", metavar="NAME", help="Encoding of text files, such as cp1252.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file, whole or not at all.")]
ModelName = Annotated[
    str | None,
    typer.Option(
        "--model", "-m", metavar="M", help="general, ddxplus, a classifier's folder or Hugging Face name, or llm:NAME."
    ),
]
Threshold = Annotated[
    float, typer.Option("--threshold", min=0, max=1, help="Membership that puts a label in a multi-label model's set.")
]
BaseUrl = Annotated[
    str | None,
    typer.Option(
        "--base-url",
        metavar="URL",
        envvar="DDX_LLM_BASE_URL",
        help="OpenAI-compatible server for llm:NAME, such as http://localhost:11434/v1. Text is sent there.",
    ),
]

TextColumn = Annotated[str, typer.Option("--text-column", metavar="NAME", help="Column that holds the text.")]
IdColumn = Annotated[str, typer.Option("--id-column", metavar="NAME", help="Column that holds the case's id.")]
AgeColumn = Annotated[str, typer.Option("--age-column", metavar="NAME", help="Column that holds the age.")]
SexColumn = Annotated[str, typer.Option("--sex-column", metavar="NAME", help="Column that holds the sex.")]
DiagnosisColumn = Annotated[
    str, typer.Option("--diagnosis-column", metavar="NAME", help="Column that holds the true disease.")
]
DifferentialColumn = Annotated[
    str, typer.Option("--differential-column", metavar="NAME", help="Column that holds the gold differential.")
]
