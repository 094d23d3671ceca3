import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from ddxkit.behaviour import perturbations
from ddxkit.behaviour.expectations import TESTS
from ddxkit.ddxplus.patients import Patient
from ddxkit.ddxplus.reports import render
from ddxkit.schema import Case

HISTORY = ["E_0", "E_2", "E_3", "E_5", "E_6", "E_8", "E_10", "E_12", "E_69", "E_79"]
REPORT = Case(text=render(Patient(40, "F", (*HISTORY, "E_53", "E_55_@_V_29", "E_56_@_7", "E_66", "E_91", "E_201"))))
LINES = REPORT.text.splitlines()


def changed(change, case=REPORT, seed=0):
    return change(case, random.Random(seed))


@pytest.mark.parametrize("seed", range(5))
def test_half_of_the_sentences_get_typos_of_one_edit_a_word(seed):
    pairs = zip(LINES, changed(perturbations.with_typos, seed=seed).splitlines(), strict=True)
    mistyped = [(old, new) for old, new in pairs if old != new]
    assert len(mistyped) == 8
    for old, new in mistyped:
        assert old.startswith("- ")
        assert max(OSA.distance(*words) for words in zip(old.split(), new.split(), strict=True)) == 1


def test_half_to_all_of_the_history_goes_and_nothing_else():
    removed = set()
    for seed in range(60):
        lines = changed(perturbations.without_history, seed=seed).splitlines()
        assert (lines[:3], lines[-7:]) == (LINES[:3], LINES[-7:])
        assert set(lines) <= set(LINES)
        removed.add(len(LINES) - len(lines))
    assert removed == {5, 6, 7, 8, 9, 10}


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("40M, cough. PMH: asthma. Wheezy today.", "40M, cough. Wheezy today."),
        ("Cough.\nPast medical history:\nasthma\nExam: wheeze", "Cough.\nPast medical history:\nExam: wheeze"),
        ("A rash. She has a history of eczema.", "A rash."),
        ("He is 9. He has a 3-day history of cough.", "He is 9. He has a 3-day history of cough."),
    ],
)
def test_history_in_prose(note, expected):
    assert changed(perturbations.without_history, Case(text=note)) == expected


def test_a_denial_never_contradicts_the_note():
    added = {changed(perturbations.with_denials, seed=seed).removeprefix(REPORT.text) for seed in range(40)}
    assert all(line.startswith(("\n- No ", "\n- Denies ")) for line in added)
    assert not any(word in line for line in added for word in ("chest", "breath", "fever", "cough"))


def test_third_person():
    assert "- She has a fever.\n" in changed(perturbations.in_third_person)
    for note in ("My son is 3 and he has a cough.", "I have a cough."):
        assert changed(perturbations.in_third_person, Case(text=note)) == note


def test_reordering_stays_within_a_section():
    lines = changed(perturbations.reordered).splitlines()
    assert lines != LINES
    assert (lines[:3], sorted(lines[3:13]), sorted(lines[13:])) == (LINES[:3], sorted(LINES[3:13]), sorted(LINES[13:]))


def test_irrelevant_sentences_are_list_items_of_their_own():
    lines = changed(perturbations.with_irrelevant_sentences).splitlines()
    assert [line for line in lines if line in LINES] == LINES
    assert len(lines) == len(LINES) + 2


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["PMH:", "\n", "- ", "I have", " ", ".", "İß", "fever", "Sex: Male", "\r\n", "aaa"])))
def test_any_text_changes_the_same_way_for_the_same_seed(words):
    case = Case(text="".join(words))
    assert all(changed(test.change, case) == changed(test.change, case) for test in TESTS)
