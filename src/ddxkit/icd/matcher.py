"""Ranks codes for written diagnoses: each reading is ranked, and detail counts where a code accounts for it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from ddxkit.icd.coding import CANDIDATES
from ddxkit.icd.common_names import EVERYDAY_WORDS, abbreviations, common_names
from ddxkit.icd.evidence import explained
from ddxkit.icd.named_retriever import NamedRetriever
from ddxkit.icd.offline_reranker import EXPLAINED, LIKELY, OfflineReranker, Ranking
from ddxkit.icd.readings import Readings, readings
from ddxkit.icd.retrieval import Retriever
from ddxkit.icd.spelling import Speller
from ddxkit.icd.wording import loose_key, name_key, plain, roots

# How often a common name's code was an accepted one, on the tuning half of the names that LLMs wrote.
_COMMON_NAME_CONFIDENCE = 0.97
_PLAUSIBLE = 0.3
_ENDING_WEIGHT = 0.4
_SURELY_NONSENSE = 0.9
# Codes that say next to nothing, as the heads of `Trauma (rib fracture)` and `Pain from kidney stones` would get.
_CATCH_ALL = ("A49.9", "B34.9", "B99", "C80.1", "D49.9", "E34.9", "E88.9", "M35.9", "R52", "R58", "T14", "T65.91")
_CATCH_ALL_WEIGHT = 0.12
_LONGEST_ABBREVIATION = 6
_REMEMBERED = 4096
_DISPUTED = 0.8  # What is left of a head's confidence when the fuller wording points elsewhere.


class Matcher:
    def __init__(self, folder: Path, other_retriever: str | None = None) -> None:
        self._retriever = Retriever(folder)
        self._other = NamedRetriever(other_retriever, self._retriever.tables.codes) if other_retriever else None
        self._reranker = OfflineReranker(folder, self._retriever.tables)
        wordings = {plain(name): code for name, code in common_names()}
        names = [] if self._other else wordings.items()
        self._common = {name_key(wording): code for wording, code in names}
        self._loosely_common = {loose_key(wording): code for wording, code in names}
        self._common_code = lru_cache(_REMEMBERED)(self._find_common_code)
        self._first_names = {code: wording for wording, code in reversed(wordings.items())}
        self._abbreviations = abbreviations(wordings)
        self._speller = Speller(wordings, self._is_word)

    def match(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """For each text, codes and their chances, the answer first; none where it names no diagnosis."""
        parts = [self._read(text) for text in texts]
        wordings = list(dict.fromkeys(wording for main, asides in parts for wording in (*main, *asides)))
        batches = self._retriever.retrieve(wordings, self._other.nearest(wordings) if self._other else None)
        ranked = chain.from_iterable(map(self._reranker.rank, batches))
        rankings = dict(zip(wordings, map(self._with_common_name, wordings, ranked), strict=True))
        return [self._decide(each, rankings) for each in parts]

    def nearest_codes(self, texts: Sequence[str]) -> list[list[str]]:
        """Retrieval alone: the 15 codes nearest to each whole text."""
        if self._other:
            rows = list(self._other.nearest(texts))
        else:
            batches = self._retriever.retrieve([plain(text) for text in texts])
            rows = [found.labels[start : start + CANDIDATES] for found in batches for start in found.bounds[:-1]]
        return [[self._retriever.tables.codes[label] for label in labels] for labels in rows]

    def _read(self, text: str) -> Readings:
        """The readings worth ranking: a common name needs none that is shorter."""
        whole = plain(text)
        if (code := self._common_code(whole)) and (whole not in EVERYDAY_WORDS or whole.upper() in text):
            # The neighbours of an abbreviation merely look like it; those of the full name are real alternatives.
            return Readings([self._first_names[code] if len(whole) <= _LONGEST_ABBREVIATION else whole], {})
        parts, mend = readings(text), self._spelt_out
        main = [mend(wording) for wording in parts.main if wording not in EVERYDAY_WORDS or wording.upper() in text]
        last = next((place for place, wording in enumerate(main) if self._common_code(wording)), len(main))
        asides = {mend(aside): weight for aside, weight in parts.asides.items() if aside not in EVERYDAY_WORDS}
        if main and last == len(main):
            # An eponym or a cause often stands before a common name, as in `Fuchs heterochromic anterior uveitis`.
            words = main[-1].split()
            endings = (" ".join(words[start:]) for start in range(1, len(words) - 1))
            asides |= dict.fromkeys(islice(filter(self._common_code, endings), 1), _ENDING_WEIGHT)
        return Readings(main[: last + 1], asides if last else {})

    def _spelt_out(self, wording: str) -> str:
        if self._common_code(wording):
            return wording
        words = wording.split()
        # An abbreviation beside its own long form is left alone.
        longer = (self._abbreviations.get(word, word) for word in words)
        return self._speller.mend(
            " ".join(w if long in wording else long for w, long in zip(words, longer, strict=True))
        )

    def _decide(self, parts: Readings, rankings: Mapping[str, Ranking]) -> dict[str, float]:
        main = [wording for wording in parts.main if rankings[wording].nonsense < _SURELY_NONSENSE]
        weights = {
            aside: weight
            for aside, weight in parts.asides.items()
            if rankings[aside].is_listed or (main and rankings[aside].nonsense < LIKELY)
        } | dict.fromkeys(main, 1.0)
        if not weights:
            return {}
        if len(weights) > 1 and not all(rankings[wording].code.startswith(_CATCH_ALL) for wording in weights):
            main = [wording for wording in main if not rankings[wording].code.startswith(_CATCH_ALL)]
            weights |= {each: _CATCH_ALL_WEIGHT for each in weights if rankings[each].code.startswith(_CATCH_ALL)}
        pooled: defaultdict[str, float] = defaultdict(float)
        for wording, weight in weights.items():
            for code, chance in rankings[wording].chances.items():
                pooled[code] += weight * chance

        head = next((wording for wording in main if rankings[wording].is_sound), None)
        if head is None:
            code = max(pooled, key=pooled.__getitem__)
            chance = max(weight * rankings[wording].chances.get(code, 0) for wording, weight in weights.items())
            return _led_by(code, chance, pooled)
        fuller = main[: main.index(head)]
        aside_categories = {rankings[aside].code[:3] for aside in parts.asides}
        for wording in fuller:
            if self._refines(wording, rankings[wording], head, rankings[head].code, aside_categories):
                return _led_by(rankings[wording].code, rankings[wording].confidence, pooled)
        is_disputed = any(rankings[wording].code != rankings[head].code for wording in fuller)
        return _led_by(rankings[head].code, rankings[head].confidence * (_DISPUTED if is_disputed else 1), pooled)

    def _refines(self, wording: str, ranking: Ranking, head: str, head_code: str, aside_categories: set[str]) -> bool:
        """Whether the fuller wording's code is still a kind of the head, and accounts for more than the head's does."""
        # A code that is neither the head's nor an aside's may stand for the two together.
        if ranking.code[:3] == head_code[:3] or (aside_categories and ranking.code[:3] not in aside_categories):
            is_kind = ranking.confidence > _PLAUSIBLE
        else:
            is_kind = ranking.confidence > LIKELY and self._explained(head, ranking.code) > EXPLAINED
        return is_kind and ranking.explained > self._explained(wording, head_code) + 0.05

    def _explained(self, wording: str, code: str) -> float:
        tables = self._retriever.tables
        return explained(tables, wording, bisect_left(tables.codes, code))

    def _find_common_code(self, wording: str) -> str | None:
        return self._common.get(name_key(wording)) or self._loosely_common.get(loose_key(wording))

    def _with_common_name(self, wording: str, ranking: Ranking) -> Ranking:
        code = self._common_code(wording)
        if code is None:
            return ranking
        return Ranking(_led_by(code, _COMMON_NAME_CONFIDENCE, ranking.chances), 0.0, explained=1.0, is_listed=True)

    def _is_word(self, word: str) -> bool:
        in_english = self._retriever.encoder.tokenizer.token_to_id(word) is not None
        return in_english or bool(self._retriever.tables.find_words(roots(word))[1].all())


def _led_by(code: str, chance: float, scores: Mapping[str, float]) -> dict[str, float]:
    """The code with its chance, then the others by score, shrunk to fit in what is left."""
    others = sorted([other for other in scores if other != code], key=scores.__getitem__, reverse=True)
    share = min(1.0, (1 - chance) / max(sum(map(scores.__getitem__, others)), 1e-9))
    return {code: chance} | {
        other: shrunk if (shrunk := scores[other] * share) < chance else chance for other in others
    }
