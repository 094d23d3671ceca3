"""One self-contained HTML page of a leaderboard. It holds ids and diagnosis names, and never a note."""

import base64
import hashlib
from pathlib import Path

import numpy as np

from ddxkit.errors import InputError
from ddxkit.files.output import open_output
from ddxkit.icd.tree import LEVELS, Node, load_tree
from ddxkit.schema import DISCLAIMER
from ddxkit.scoring.formats import TITLES, percent, present, shift, span
from ddxkit.scoring.lists import Lists
from ddxkit.scoring.results import Leaderboard
from ddxkit.scoring.study import Study

PAGE = Path(__file__).parent / "page"
MAX_BROWSABLE_ANSWERS = 200_000  # cases times systems; keeps the page to a few megabytes


def report_path(path: str | Path) -> Path:
    """Checked before the work starts. The ending keeps a forgotten argument from overwriting an input."""
    path = Path(path)
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        raise InputError(f"the report must be an .html file in a folder that exists, which {path} is not")
    return path


def script_hash(script: str) -> str:
    """As a content security policy names an inline script."""
    return f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"


def write_html(template: Path, path: Path, **values: object) -> None:
    """A template can include the files in `PAGE`."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined  # Most runs write no page.

    loader = FileSystemLoader([template.parent, PAGE])
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters.update(percent=percent, span=span, shift=shift)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template(template.name).render(values, disclaimer=DISCLAIMER)
    with open_output(path) as stream:
        stream.write(page)


def write_report(study: Study, board: Leaderboard, path: Path) -> None:
    script = (PAGE / "report.js").read_text(encoding="utf-8")
    tree, systems = load_tree(), board.systems
    shown = min(len(study.gold), MAX_BROWSABLE_ANSWERS // len(systems))
    write_html(
        PAGE / "report.html",
        path,
        board=board,
        titles=TITLES,
        metrics=present(systems, ["top1", "top3", "top5", "f1", "hdp", "hdr", "answered", "unmapped"]),
        by_top5=sorted(systems, key=lambda system: system.rank_top5 or 0),
        chapters=sorted(systems[0].chapters, key=lambda chapter: -systems[0].chapters[chapter].n),
        chapter_titles={chapter.id: tree.title(chapter) for chapter in tree.chapters},
        shown=shown,
        data=_browsable(study, board, shown),
        style=(PAGE / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=script_hash(script),
    )


def _browsable(study: Study, board: Leaderboard, count: int) -> dict[str, object]:
    """The first `count` cases' lists as term numbers, each term's path as node numbers, and each node's title."""
    tree, gold = load_tree(), study.gold
    by_name = {system.name: system.lists.between(0, count) for system in study.systems}
    gold_lists, truths = gold.lists.between(0, count), gold.truths[:count]
    items = np.concatenate([gold_lists.items, truths[truths >= 0], *(lists.items for lists in by_name.values())])
    # A diagnosis has two numbers if it came both as text and parsed. The last place keeps -1 for no truth.
    shown, firsts = np.full(len(study.terms.codes) + 1, -1), dict[tuple[str, str | None, str], int]()
    for number in np.unique(items).tolist():
        term = study.terms[number]
        shown[number] = firsts.setdefault((term.name, term.code, term.source), number)
    uses = np.bincount(shown[items]).tolist()

    def listed(lists: Lists) -> list[list[int]]:
        return Lists(shown[lists.items], lists.starts).tolist()

    nodes: dict[Node | tuple[str, str], int] = {}
    terms = {}
    for number in firsts.values():
        term = study.terms[number]
        path = tree.path(term.code) if term.code else [(level, term.key) for level in LEVELS]
        terms[number] = {
            "name": term.name,
            "code": term.code,
            "title": tree.title(term.code) if term.code else "",
            "source": term.source,
            "confidence": term.confidence and round(term.confidence, 2),
            "alternatives": [[code, tree.title(code)] for code in term.alternatives[:3]],
            "uses": uses[number],
            "path": [nodes.setdefault(node, len(nodes)) for node in path[: study.rules.depth]],
        }
    return {
        "ids": list(gold.ids[:count]),
        "truths": shown[truths].tolist(),
        "gold": listed(gold_lists),
        "systems": [{"name": system.name, "lists": listed(by_name[system.name])} for system in board.systems],
        "terms": terms,
        "nodes": [
            [node.id, tree.title(node)] if isinstance(node, Node) else ["", f"no code ({node[0]})"] for node in nodes
        ],
    }
