"""Related terms for DDXPlus's anatomical terms, from our own list of sites."""

from collections import defaultdict
from functools import cache

from ddxkit.ddxplus.catalogue import Evidence, evidences
from ddxkit.knowledge.vocabulary import vocabulary

MOST_TERMS = 4


def with_side(noun: str, side: str) -> str:
    """`left knee`, `back of the left knee`, `left side of the neck`."""
    part, of_the, whole = noun.rpartition(" of the ")
    site = vocabulary().sites.get(whole)
    if side and part and site and site.sides == "pair":
        return f"{part}{of_the}{side} {whole}"
    return f"{side} {noun}".strip()


def bare_term(evidence: Evidence) -> str:
    """The term without its `(L)` or `(R)`."""
    return (evidence.term or "").partition("(")[0]


@cache
def related_terms(evidence: Evidence) -> tuple[str, ...]:
    """Up to four other terms for an evidence's site, each with its side spelt out."""
    if not evidence.site:
        return ()
    site, _, side = evidence.site.partition("@")
    nouns = vocabulary().sites[site].nouns
    # Where terms share a site, its later nouns name the other parts: the triceps is no term for the biceps.
    shared = len(_terms_by_site()[site]) > 1
    terms = dict.fromkeys(with_side(noun, side) for noun in (bare_term(evidence), *(nouns[:1] if shared else nouns)))
    return tuple(term for term in terms if term != evidence.term)[:MOST_TERMS]


@cache
def _terms_by_site() -> dict[str, set[str]]:
    terms = defaultdict(set)
    for evidence in evidences().values():
        if evidence.site:
            terms[evidence.site.partition("@")[0]].add(bare_term(evidence))
    return terms
