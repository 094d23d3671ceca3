"""Findings that one complaint may be written or read as, though neither implies the other."""

from collections import defaultdict
from functools import cache

from ddxkit.knowledge.blocks import FOLDER, read_blocks
from ddxkit.knowledge.vocabulary import vocabulary

_ALIKE_FEATURES = (("pain", "radiation"), ("swelling", "lump"), ("redness", "rash"))


@cache
def lookalikes() -> dict[str, list[str]]:
    blocks = read_blocks(FOLDER / "lookalikes.txt", ("near",))
    pairs = [(block.title, other) for block in blocks for other in block.items("near")]
    for site in vocabulary().sites.values():
        alike = (pair for pair in _ALIKE_FEATURES if set(pair) <= set(site.features))
        pairs += ((f"{site.id}_{first}", f"{site.id}_{second}") for first, second in alike)
    near = defaultdict(list)
    for first, second in pairs:
        near[first].append(second)
        near[second].append(first)
    return dict(near)
