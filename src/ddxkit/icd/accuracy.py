"""The coder's accuracy on names whose codes are known, stage by stage, as in the H-DDx paper's table."""

from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

from ddxkit.icd.coder import Coder
from ddxkit.icd.coding import Coding
from ddxkit.icd.term_files import GoldName
from ddxkit.icd.tree import load_tree


class Accuracy(BaseModel):
    """Shares of the `n` names. An unmapped name counts as wrong."""

    stage: str
    n: int
    exact: float
    category: float
    top15: float
    unmapped: float


def measure(coder: Coder, gold: Sequence[GoldName]) -> list[Accuracy]:
    texts = [name.text for name in gold]
    nearest = coder.matcher.nearest_codes(texts)
    stages = [_accuracy(f"{coder.retriever_name} retriever", [codes[0] for codes in nearest], nearest, gold)]
    stages.append(_of_codings("+ offline reranker", coder.code(texts, offline=True), gold))
    if coder.reranker:
        stages.append(_of_codings(f"+ {coder.reranker.name}", coder.code(texts), gold))
    return stages


def _of_codings(stage: str, codings: list[Coding], gold: Sequence[GoldName]) -> Accuracy:
    candidates = [[candidate.code for candidate in coding.candidates] for coding in codings]
    return _accuracy(stage, [coding.code for coding in codings], candidates, gold)


def _accuracy(stage: str, codes: Sequence[str | None], offered: list[list[str]], gold: Sequence[GoldName]) -> Accuracy:
    # The coder gives no seventh character, so codes are compared without it.
    listed = load_tree().listed
    accepted = [{listed(code) for code in name.accepted_codes} for name in gold]
    rows = list(zip((code or "" for code in codes), offered, accepted, strict=True))
    return Accuracy(
        stage=stage,
        n=len(gold),
        exact=fmean(listed(code) in right for code, _, right in rows),
        category=fmean(code[:3] in {each[:3] for each in right if each} for code, _, right in rows),
        top15=fmean(not right.isdisjoint(map(listed, candidates)) for _, candidates, right in rows),
        unmapped=fmean(code is None for code in codes),
    )
