"""`ddx interview`."""

import sys
from typing import Annotated

import typer

from ddxkit.cli import options
from ddxkit.errors import InputError

_HINTS = {"age": "such as 45, or 6 months", "sex": "f/m"}


def interview(
    text: Annotated[str | None, typer.Argument(help="The complaint. Without it, it is asked for.")] = None,
    age: options.Age = None,
    sex: options.Sex = None,
    conditions: options.Conditions = None,
    max_questions: Annotated[int, typer.Option(min=0, help="Stop after this many questions.")] = 20,
) -> None:
    """Narrow a differential by answering its best questions: y, n, ? (don't know) or q (stop)."""
    from ddxkit.files.cases import make_case
    from ddxkit.formats.assessments import layout
    from ddxkit.interview import Interview
    from ddxkit.models import load

    model = load("general", conditions=conditions)
    session = Interview(model, make_case(text or _ask("What is the problem?") or "", age, sex), max_questions)
    flags: set[str] = set()
    while question := session.next_question():
        for flag in session.assessment.red_flags:
            if flag not in flags:
                flags.add(flag)
                print(f"Red flag: {flag}.", file=sys.stderr)
        reply = _ask(f"{question.text} [{_HINTS.get(question.finding, 'y/n')}, ? if unknown, q to stop]")
        if reply is None or reply.lower() in ("q", "quit", "stop"):
            break
        try:
            session.answer(question, reply)
        except InputError as error:
            print(f"  {error}", file=sys.stderr)
            continue
        leaders = (f"{entry.name} {entry.probability:.0%}" for entry in session.assessment.differential[:3])
        print(f"  Now: {', '.join(leaders)}", file=sys.stderr)
    print(file=sys.stderr)
    table = layout("table", single=True, on_terminal=sys.stdout.isatty())
    print(table.whole([session.assessment.model_copy(update={"questions": []})]), end="")


def _ask(prompt: str) -> str | None:
    """None when the input has ended."""
    print(prompt, end=" ", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    return line.strip() if line else None
