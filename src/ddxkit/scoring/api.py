"""Score any systems' differentials against a gold."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ddxkit.files.cases import Columns
from ddxkit.scoring.answers import AnswerReader
from ddxkit.scoring.gold import read_gold_set
from ddxkit.scoring.inputs import Data
from ddxkit.scoring.leaderboard import leaderboard
from ddxkit.scoring.lists import Names
from ddxkit.scoring.report import report_path, write_report
from ddxkit.scoring.results import Leaderboard
from ddxkit.scoring.study import Rules, Study

if TYPE_CHECKING:
    from ddxkit.icd.coder import Coder


def score(
    gold: Data,
    predictions: Data,
    *,
    top: int | None = None,
    gold_top: int | None = None,
    depth: int | None = None,
    match: Literal["category", "code"] = "category",
    resamples: int = 1000,
    by: str | None = None,
    coder: "Coder | None" = None,
    report: str | Path | None = None,
    columns: Columns | None = None,
    answer_columns: Sequence[str] = (),
    encoding: str = "utf-8",
) -> Leaderboard:
    """Rank systems by HDF1 and top-5, with intervals and breakdowns, and write the HTML `report` if one is named.

    `gold` and `predictions` are each a file, a list of records with a file's columns, one list of names or codes a
    case, or a mapping from id to such a list. `predictions` may also be assessments, several files, or a mapping
    from each system's name to any of these. `top` cuts the answers, `gold_top` the gold and `depth` the ICD paths.
    """
    page = report_path(report) if report else None
    rules = Rules(top=top, gold_top=gold_top, depth=depth, match=match, resamples=resamples)
    names, columns = Names(), columns or Columns()
    problems: list[str] = []
    gold_set = read_gold_set(gold, names, problems, columns, by, encoding)
    systems = AnswerReader(gold_set, names, problems, columns, answer_columns, encoding).read(predictions)
    study = Study.of(gold_set, systems, names, rules, problems, coder)
    board = leaderboard(study)
    if page:
        write_report(study, board, page)
    return board
