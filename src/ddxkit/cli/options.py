"""Options that several commands share. Give each its default where it is used."""

from pathlib import Path
from typing import Annotated, Literal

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
CodeColumn = Annotated[
    str, typer.Option("--code-column", metavar="NAME", help="Column that holds the accepted ICD-10-CM codes.")
]

ScoreFormat = Annotated[
    Literal["table", "json", "csv", "markdown", "latex"] | None,
    typer.Option("--format", "-f", help="By default, --output's ending, or a table."),
]
Report = Annotated[Path | None, typer.Option("--report", metavar="FILE.html", help="Also write an HTML report.")]
Top = Annotated[int | None, typer.Option("--top", min=1, metavar="N", help="Keep the first N diagnoses of an answer.")]
GoldTop = Annotated[int | None, typer.Option("--gold-top", min=1, metavar="N", help="Keep the first N of a gold list.")]
Depth = Annotated[
    int | None,
    typer.Option("--depth", min=1, max=7, metavar="N", help="ICD levels counted; 4 ends at the subcategory."),
]
Match = Annotated[
    Literal["category", "code"], typer.Option("--match", help="What must agree for a top-k hit under another name.")
]
Resamples = Annotated[int, typer.Option("--resamples", min=0, metavar="N", help="Bootstrap resamples; 0 for none.")]
By = Annotated[
    str | None, typer.Option("--by", metavar="COLUMN", help="Also score each value of this column; age is in bands.")
]

Age = Annotated[str | None, typer.Option("--age", metavar="AGE", help="Such as 45 or '6 months'; overrules the note.")]
Sex = Annotated[str | None, typer.Option("--sex", metavar="F|M", help="Overrules the note.")]
Conditions = Annotated[
    Path | None, typer.Option("--conditions", help="Your own conditions, added to the general model's.")
]

Overrides = Annotated[
    Path | None, typer.Option("--overrides", help="A table of text and code that overrules the coder.")
]
Retriever = Annotated[
    str | None,
    typer.Option("--retriever", metavar="NAME", help="A sentence-transformers model, in place of the bundled one."),
]
Reranker = Annotated[
    str | None, typer.Option("--reranker", metavar="llm:NAME", help="An LLM that picks among the top 15 codes.")
]
