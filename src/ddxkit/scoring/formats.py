"""A leaderboard as a terminal table, JSON, CSV, Markdown or LaTeX."""

import re
from collections.abc import Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ddxkit.files.output import csv_text, printable
from ddxkit.scoring.results import Leaderboard, Scores, SystemScores

TITLES = {
    "top1": "Top-1",
    "top3": "Top-3",
    "top5": "Top-5",
    "hdp": "HDP",
    "hdr": "HDR",
    "hdf1": "HDF1",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "hamming_loss": "Hamming loss",
    "gtd": "GTD",
    "gtd_top1": "GTD top-1",
    "gtd_top3": "GTD top-3",
    "gtd_top5": "GTD top-5",
    "calibration_error": "Calibration error",
    "answered": "Answered",
    "unmapped": "Unmapped",
}
_RANKS = ("rank_top5", "rank_hdf1", "rank_shift")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "↑": r"$\uparrow$"}
_LATEX |= {"↓": r"$\downarrow$", "–": "--", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}

Grid = list[list[str]]


def write_leaderboard(board: Leaderboard, format_: str, stream: TextIO) -> None:
    if format_ == "json":
        stream.write(board.model_dump_json(indent=2) + "\n")
    else:
        {"table": _table, "csv": _csv, "markdown": _markdown, "latex": _latex}[format_](board, stream)


def percent(value: float | None, digits: int = 1) -> str:
    return "" if value is None else f"{100 * value:z.{digits}f}"


def span(bounds: tuple[float, float] | None) -> str:
    return "–".join(map(percent, bounds)) if bounds else ""


def shift(places: int | None) -> str:
    return "" if places is None else "0" if places == 0 else f"{'↑' if places > 0 else '↓'}{abs(places)}"


def present(rows: Sequence[Scores], metrics: Sequence[str]) -> list[str]:
    """Those of the metrics that the gold allowed."""
    return [metric for metric in metrics if any(getattr(row, metric, None) is not None for row in rows)]


def _ranking(systems: list[SystemScores], metrics: Sequence[str]) -> Grid:
    columns = {"#": [str(system.rank_hdf1 or "") for system in systems], "System": [s.name for s in systems]}
    for metric in present(systems, metrics):
        columns[TITLES[metric]] = [percent(getattr(system, metric)) for system in systems]
        if metric == "hdf1":
            columns["95% CI"] = [span(system.intervals.get(metric)) for system in systems]
            columns["Top-5 rank"] = [str(system.rank_top5 or "") for system in systems]
            columns["Shift"] = [shift(system.rank_shift) for system in systems]
    return [list(row) for row in zip(*([title, *cells] for title, cells in columns.items() if any(cells)), strict=True)]


def _breakdown(title: str, rows: Sequence[tuple[str, Scores]], metrics: Sequence[str]) -> Grid:
    shown = present([scores for _, scores in rows], metrics)
    body = [[name, f"{scores.n:,}", *(percent(getattr(scores, metric)) for metric in shown)] for name, scores in rows]
    return [[title, "Cases", *(TITLES[metric] for metric in shown)], *body]


def _grids(board: Leaderboard) -> list[Grid]:
    """Several narrow tables, which fit a terminal where one wide one would not."""
    systems = board.systems
    if len(systems) == 1:
        (system,) = systems
        figures = [
            [TITLES[m], percent(getattr(system, m)), span(system.intervals.get(m))] for m in present(systems, [*TITLES])
        ]
        grids = [[[f"{system.name}, {system.n:,} cases", "%", "95% CI"], *figures]]
        grids.append(_breakdown("Level", list(system.levels.items()), ["hdp", "hdr", "hdf1"]))
    else:
        grids = [
            _ranking(systems, ["top5", "hdp", "hdr", "hdf1"]),
            _ranking(systems, ["top1", "top3", "f1", "gtd", "answered", "unmapped"]),
        ]
    groups = [
        (f"{system.name}: {group}" if len(systems) > 1 else group, scores)
        for system in systems
        for group, scores in (system.groups or {}).items()
    ]
    return grids + ([_breakdown("Group", groups, ["f1", "gtd", "top1", "top3", "top5", "hdf1"])] if groups else [])


def console_for(stream: TextIO) -> Console:
    return Console(file=stream, width=None if stream.isatty() else 200, highlight=False, markup=False)


def print_grids(console: Console, grids: list[Grid]) -> None:
    """Names stand to the left, and figures to the right."""
    for header, *rows in grids:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for place, title in enumerate(header):
            is_name = place == (header[0] == "#")
            table.add_column(Text(printable(title)), justify="left" if is_name else "right", overflow="fold")
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        console.print(table, "")


def _table(board: Leaderboard, stream: TextIO) -> None:
    print_grids(console_for(stream), _grids(board))
    stream.write(f"Percentages over {board.systems[0].n:,} cases. Signature: {board.signature}\n")


def _csv(board: Leaderboard, stream: TextIO) -> None:
    metrics = present(board.systems, [*TITLES, *_RANKS])
    bounded = [metric for metric in metrics if metric in board.systems[0].intervals]
    bounds = [f"{metric}_{end}" for metric in bounded for end in ("low", "high")]
    rows: list[list[object]] = [["name", "n", *metrics, *bounds, "signature"]]
    for system in board.systems:
        ends = [end for metric in bounded for end in system.intervals[metric]]
        rows.append([system.name, system.n, *(getattr(system, metric) for metric in metrics), *ends, board.signature])
    stream.write(csv_text(rows))


def _paper_grid(board: Leaderboard) -> Grid:
    grid = _ranking(board.systems, ["top1", "top5", "hdp", "hdr", "hdf1", "answered", "unmapped"])
    return [[printable(cell) for cell in row] for row in grid]


def _markdown(board: Leaderboard, stream: TextIO) -> None:
    header, *rows = _paper_grid(board)
    rule = ["---" if title == "System" else "--:" for title in header]
    rows = [[re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row] for row in rows]
    stream.writelines(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])
    stream.write(f"\nPercentages over {board.systems[0].n:,} cases. Signature: `{board.signature}`\n")


def _latex(board: Leaderboard, stream: TextIO) -> None:
    grid = _paper_grid(board)
    header, *rows = (" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in grid)
    alignment = "".join("l" if title == "System" else "r" for title in grid[0])
    lines = [f"% Needs booktabs. Signature: {printable(board.signature)}", rf"\begin{{tabular}}{{{alignment}}}"]
    lines += [r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    stream.write("\n".join(lines) + "\n")
