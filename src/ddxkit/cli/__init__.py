"""The `ddx` command. Each command's module imports its machinery only when it runs, to start quickly."""

import atexit
import gc
import sys

import typer

from ddxkit.cli.checklist import checklist
from ddxkit.cli.code import code
from ddxkit.cli.diagnose import diagnose
from ddxkit.cli.evaluate import evaluate
from ddxkit.cli.files import RayCommand
from ddxkit.cli.interview import interview
from ddxkit.cli.prepare import prepare
from ddxkit.cli.score import score
from ddxkit.cli.serve import serve
from ddxkit.cli.train import train
from ddxkit.errors import InputError, MissingExtraError

# Typer's own tracebacks print local variables, which would hold patient text.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def ddx() -> None:
    """Differential diagnosis from free text, ICD-10-CM coding and hierarchical scoring."""


app.command(cls=RayCommand)(diagnose)
app.command()(interview)
app.command()(evaluate)
app.command(cls=RayCommand)(code)
app.command()(score)
app.command()(prepare)
app.command()(train)
app.command()(checklist)
app.command()(serve)


def main() -> None:
    # Results hold no cycles, yet by default the collector searches them every 700 objects, and once more at exit.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (InputError, MissingExtraError, OSError) as error:
        print(f"ddx: {error}", file=sys.stderr)
        sys.exit(2)
