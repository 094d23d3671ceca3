"""What `diagnose` and `code` share when they work through a file."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn, TypeVar

import typer
from typer.core import TyperCommand

from ddxkit.cli.messages import say
from ddxkit.cli.progress import counter
from ddxkit.errors import InputError

if TYPE_CHECKING:
    from ddxkit.jobs.job import Job

Format = TypeVar("Format", bound=str)

Ray = Annotated[
    str | None,
    typer.Option("--ray", metavar="[ADDRESS]", help="Run --input on Ray: on this machine, or at auto or HOST:PORT."),
]


class RayCommand(TyperCommand):
    """Typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_bare = (
            word == "--ray" and after.startswith("-") for word, after in zip(args, [*args[1:], "-"], strict=False)
        )
        return super().parse_args(
            ctx, ["--ray=local" if bare else word for word, bare in zip(args, is_bare, strict=True)]
        )


def format_of(output: Path | None, formats: Sequence[Format]) -> Format:
    """The one that the file's ending names, or else the first."""
    ending = Path(output.name.lower().removesuffix(".gz")).suffix[1:] if output else ""
    if ending in ("xlsx", "parquet", "tsv"):
        raise InputError(f"cannot write .{ending} files: name a .csv, .json or .jsonl file")
    return next((each for each in formats if each == ending), formats[0])


def is_terminal(output: Path | None) -> bool:
    return (output is None or str(output) == "-") and sys.stdout.isatty()


def run_job(title: str, job: "Job[Any]", output: Path | None, ray: str | None) -> NoReturn:
    from ddxkit.jobs.running import run

    with counter(title, hidden=is_terminal(output)) as advance:
        bad_rows = run(job, output, ray=ray, say=say, advance=advance)
    raise typer.Exit(1 if bad_rows else 0)
