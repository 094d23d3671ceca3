"""A progress bar on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial


@contextmanager
def counter(description: str, *, hidden: bool = False) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each number of cases done. A streamed file's length is not known in advance."""
    if hidden or not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = (description, BarColumn(), "{task.completed:,.0f} cases", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield partial(progress.advance, progress.add_task(description, total=None))
