"""Sadi et al.'s two data modifications (section 3.2): sequence paraphrasing and medical term diversification."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ddxkit.ddxplus.catalogue import Evidence, evidences
from ddxkit.ddxplus.paraphrases import paraphrases
from ddxkit.ddxplus.patients import Patient
from ddxkit.ddxplus.reports import lay_out, render
from ddxkit.ddxplus.terms import related_terms
from ddxkit.errors import InputError
from ddxkit.knowledge.markup import parse

Modification = Literal["none", "paraphrase", "terms"]
Paraphraser = Callable[[Sequence[Evidence]], Mapping[Evidence, Sequence[str]]]


@dataclass(frozen=True)
class Shares:
    """Of the reports, those paraphrased and those with other terms; of a paraphrased report, the sentences."""

    paraphrase: float = 0.15
    diversify: float = 0.15
    sentences: float = 0.4

    def __post_init__(self) -> None:
        if min(self.paraphrase, self.diversify) < 0 or not self.paraphrase + self.diversify <= 1:
            raise InputError("no report gets both modifications, so --paraphrase and --diversify must sum to 1 or less")
        if not 0 <= self.sentences <= 1:
            raise InputError("the share of sentences must be from 0 to 1")


@cache
def plain_paraphrases(evidence: Evidence) -> tuple[str, ...]:
    return tuple(parse(marked)[0] for marked in paraphrases(evidence))


def offline_paraphrases(wanted: Sequence[Evidence]) -> dict[Evidence, Sequence[str]]:
    return {evidence: plain_paraphrases(evidence) for evidence in wanted}


def modified_reports(
    patients: Sequence[Patient], shares: Shares, rng: random.Random, paraphraser: Paraphraser = offline_paraphrases
) -> list[tuple[str, Modification]]:
    """Each patient's report, and what was done to it."""
    order = rng.sample(range(len(patients)), len(patients))
    first, second = (round(len(order) * share) for share in (shares.paraphrase, shares.paraphrase + shares.diversify))
    chosen = {place: choose_sentences(patients[place], shares.sentences, rng) for place in order[:first]}
    options = paraphraser(list({evidence.code: evidence for some in chosen.values() for evidence in some}.values()))
    reports: dict[int, tuple[str, Modification]] = {}
    for place, some in chosen.items():
        wording = {evidence.code: rng.choice(options[evidence] or [evidence.sentence]) for evidence in some}
        reports[place] = reworded(patients[place], wording), "paraphrase"
    for place in order[first:second]:
        reports[place] = reworded(patients[place], other_terms(patients[place], rng)), "terms"
    return [reports.get(place) or (render(patient), "none") for place, patient in enumerate(patients)]


def stated(patient: Patient) -> list[Evidence]:
    """The evidences that have a sentence in the report."""
    catalogue = evidences()
    return [evidence for code in patient.evidences if (evidence := catalogue[code]).sentence]


def choose_sentences(patient: Patient, share: float, rng: random.Random) -> list[Evidence]:
    said = stated(patient)
    return rng.sample(said, round(share * len(said)))


def other_terms(patient: Patient, rng: random.Random) -> dict[str, str]:
    """A new sentence for every evidence whose anatomical term has related ones."""
    return {
        evidence.code: evidence.sentence.replace(evidence.term, rng.choice(terms))
        for evidence in stated(patient)
        if evidence.term and (terms := related_terms(evidence))
    }


def reworded(patient: Patient, wording: Mapping[str, str]) -> str:
    """The report, with other sentences for some evidence codes. An empty sentence is left out."""
    history, symptoms = list[str](), list[str]()
    for evidence in stated(patient):
        if sentence := wording.get(evidence.code, evidence.sentence):
            (history if evidence.is_history else symptoms).append(sentence)
    return lay_out(patient, history, symptoms)
