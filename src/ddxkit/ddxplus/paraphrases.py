"""Other ways to say each sentence of a report (model-written), with their findings marked."""

from collections.abc import Iterator
from functools import cache

from ddxkit.ddxplus.catalogue import FOLDER, Evidence, evidences
from ddxkit.knowledge.blocks import read_blocks
from ddxkit.knowledge.markup import MARK


@cache
def _written() -> dict[str, list[str]]:
    return {block.title: block.items("also") for block in read_blocks(FOLDER / "paraphrases.txt", ("also",))}


def paraphrases(evidence: Evidence) -> list[str]:
    """Marked sentences that mean the same as the evidence's own."""
    own = _written().get(evidence.code, [])
    if evidence.scale:
        answer = str(evidence.scale[1])
    elif evidence.site:
        answer = list(MARK.finditer(evidence.marked))[-1][0]
    else:
        return own
    return own + [frame.format(answer) for frame in _written().get(evidence.code.partition("_@_")[0], [])]


def all_paraphrases() -> Iterator[str]:
    """Every paraphrase of a plain evidence, and one for each site and score."""
    for index, evidence in enumerate(evidences().values()):
        options = paraphrases(evidence)
        yield from [options[index % len(options)]] if options and (evidence.site or evidence.scale) else options
