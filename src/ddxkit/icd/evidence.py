"""What speaks for each retrieved code: the reranker's features, in coding and in training."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ddxkit.icd.ragged import ranges, softmax
from ddxkit.icd.retrieval import SCALE, Retrieved
from ddxkit.icd.tables import Floats, Integers, Tables, find
from ddxkit.icd.wording import roots

SOURCE_KINDS = {"tabular": 0, "index": 0, "ontology": 1, "conditions": 1, "ciel": 2}
_UNKNOWN_WORD_WEIGHT = 10.0


class Evidence(NamedTuple):
    """Each has a row for each candidate."""

    features: Floats
    explained: Floats  # The share of the wording that the code's terms account for.
    is_listed: np.ndarray  # Whether the Index or the tabular list has this very wording for the code.


class _Overlap(NamedTuple):
    """Summed weights of a wording's words: the rarer a word, the more it weighs."""

    total: Floats
    unknown: Floats
    in_terms: Floats
    in_title: Floats


def gather(tables: Tables, found: Retrieved) -> Evidence:
    starts = found.bounds[:-1]
    total, unknown, in_terms, in_title = _overlap(tables, found.wordings, found.owners, found.labels)
    most_in_terms = np.maximum.reduceat(in_terms, starts)[found.owners]
    title, matches = tables.title_weights[found.labels].astype(np.float32), _term_matches(tables, found)
    columns = [
        *_nearness(tables, found),
        *_nearness_of_names(tables, found),
        *matches,
        *(in_terms / total, (in_terms - most_in_terms) / total, np.log1p(np.abs(total - in_terms))),
        *(in_title / total, in_title / title, np.log1p(np.abs(title - in_title))),
        *(np.log(total), unknown / total),
        *tables.code_traits[found.labels].T,
    ]
    return Evidence(np.array(columns, np.float32).T, in_terms / total, matches[0] > 0)


def explained(tables: Tables, wording: str, label: int) -> float:
    """The share of the wording that the code's terms account for."""
    overlap = _overlap(tables, [wording], np.array([0]), np.array([label]))
    return float((overlap.in_terms / overlap.total)[0])


def _nearness(tables: Tables, found: Retrieved) -> list[np.ndarray]:
    logits = SCALE * (found.cosines - found.best_cosines[found.owners])
    shares = softmax(found.owners, found.bounds[:-1], logits)
    groups = np.unique(found.owners * len(tables.codes) + tables.categories[found.labels], return_inverse=True)[1]
    category_shares = np.bincount(groups, shares)[groups]
    return [logits, found.cosines, shares, category_shares, np.log(category_shares + 1e-4)]


def _nearness_of_names(tables: Tables, found: Retrieved) -> list[np.ndarray]:
    """By the nearest common name of the code, and of its category. With none near, the furthest found stands in."""

    def nearest_with(own: Integers, of_names: Integers) -> Floats:
        is_same = own[:, None] == of_names[found.owners]
        is_same[:, -1] = True
        cosines: Floats = found.name_cosines[found.owners, is_same.argmax(1)]
        return cosines

    by_name = nearest_with(found.labels, found.name_labels)
    by_kin = nearest_with(tables.categories[found.labels], tables.categories[found.name_labels])
    nearest = found.name_cosines[found.owners, 0]
    return [by_name, by_name - nearest, by_kin - nearest]


def _term_matches(tables: Tables, found: Retrieved) -> np.ndarray:
    """Three rows for each kind of source: it gives the wording this code, a code of this category, or any code."""
    terms, bounds = found.terms, found.bounds
    term_places, candidates = ranges(bounds[terms.owners], bounds[terms.owners + 1])
    labels, starts, ends = found.labels[candidates], terms.starts[term_places], terms.ends[term_places]
    inside = ((starts <= labels) & (labels < ends)) / np.sqrt(ends - starts)
    in_category = tables.categories[labels] == tables.categories[starts]
    matches = np.zeros((3, 3, len(found.labels)))
    for row, values in enumerate((inside, in_category.astype(float), 1.0)):
        np.maximum.at(matches[:, row], (terms.kinds[term_places], candidates), values)
    return matches.reshape(9, -1)


def _overlap(tables: Tables, wordings: Sequence[str], owners: Integers, labels: Integers) -> _Overlap:
    """For each pair of a wording's place and a label."""
    all_roots = [roots(wording) or [wording] for wording in wordings]
    words, known = tables.find_words(list(chain.from_iterable(all_roots)))
    weights = np.where(known, tables.word_weights[words], _UNKNOWN_WORD_WEIGHT).astype(float)
    bounds = np.cumsum([0, *map(len, all_roots)])
    candidates, places = ranges(bounds[owners], bounds[owners + 1])
    weights, known = weights[places], known[places]
    pairs = (words[places] * len(tables.codes) + labels[candidates]).astype(np.uint32)
    in_terms = find(tables.term_pairs, pairs)[1] & known
    in_title = in_terms.copy()  # A title is one of its code's terms.
    in_title[in_terms] = find(tables.title_pairs, pairs[in_terms])[1]
    sums = (np.bincount(candidates, weights * counts) for counts in (True, ~known, in_terms, in_title))
    return _Overlap(*(each.astype(np.float32) for each in sums))
