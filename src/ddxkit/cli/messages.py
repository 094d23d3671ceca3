"""Messages on standard error."""

import sys

_PROBLEMS_SHOWN = 20


def say(message: str) -> None:
    from ddxkit.files.output import printable

    print(f"ddx: {printable(message)}", file=sys.stderr)


def warn(notes: list[str], problems: list[str]) -> None:
    hidden = len(problems) - _PROBLEMS_SHOWN
    more = [f"{hidden:,} more problems are listed by --format json"] if hidden > 0 else []
    for message in [*notes, *problems[:_PROBLEMS_SHOWN], *more]:
        say(message)
