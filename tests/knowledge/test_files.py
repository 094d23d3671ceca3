from collections import Counter

import pytest
import simple_icd_10_cm

from ddxkit import InputError
from ddxkit.ddxplus.catalogue import evidences, labels
from ddxkit.ddxplus.paraphrases import all_paraphrases
from ddxkit.knowledge.conditions import bundled_conditions, with_own_conditions
from ddxkit.knowledge.markup import parse
from ddxkit.knowledge.red_flags import red_flags
from ddxkit.knowledge.vocabulary import PHRASING_KEYS, vocabulary
from ddxkit.training.reader.labelled_notes import labelled_notes


def test_every_written_finding_has_a_dozen_phrasings_and_known_parents():
    known = vocabulary()
    for concept in known.concepts.values():
        assert all(parent in known for parent in concept.parents), concept.id
        assert concept.id in known.implied(concept.id)  # A cycle would never return.
        assert concept.question.endswith("?"), concept.id
        if concept.block:
            assert sum(len(concept.phrasings(key)) for key in PHRASING_KEYS) >= 12, concept.id


def test_the_hierarchy_follows_sites_features_and_sides():
    implied = vocabulary().implied("lower_abdomen_tenderness@right")
    assert {"lower_abdomen_pain@right", "abdomen_pain", "tenderness", "pain"} <= implied
    assert "lower_abdomen_pain@left" not in implied


def test_conditions_are_complete_and_distinct():
    conditions = bundled_conditions()
    assert len(conditions) >= 700
    for condition in conditions:
        assert simple_icd_10_cm.is_valid_item(condition.icd10), condition.name
        assert 15 <= len(condition.findings) <= 35, condition.name
        assert condition.against, condition.name
        assert condition.other_names, condition.name
        assert not set(condition.against) & set(condition.findings), condition.name
    assert [name for name, count in Counter(c.name.lower() for c in conditions).items() if count > 1] == []


def test_ddxplus_labels_have_valid_codes_that_the_conditions_cover():
    categories = {condition.icd10[:3] for condition in bundled_conditions()}
    assert len(labels()) == 49
    assert [entry.label for entry in labels() if not simple_icd_10_cm.is_valid_item(entry.icd10)] == []
    assert [entry.label for entry in labels() if categories.isdisjoint(entry.categories)] == []


def test_rules_and_marks_name_known_findings():
    marked = [
        *(e.marked for e in evidences().values()),
        *all_paraphrases(),
        *(note.marked for note in labelled_notes()),
    ]
    keys = {key for text in marked for span in parse(text)[1] for key in span.keys}
    keys.update(key for flag in red_flags() for group in (*flag.groups, flag.unless) for key in group)
    assert sorted(key for key in keys if key not in vocabulary()) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("cough 90", "coughh 90"), "unknown finding 'coughh'; the nearest are cough"),
        (("cough 90", "cough 190"), "the frequency of cough must be a number from 0 to 100"),
        (("routine", "soon"), "`urgency:` must be one of"),
        (("icd10: R05.9\n", ""), "`icd10:` is missing"),
        (("prevalence", "frequency"), "line 3: expected"),
    ],
)
def test_a_faulty_file_of_ones_own_names_the_place_and_cause(tmp_path, change, message):
    path = tmp_path / "mine.txt"
    path.write_text("[Mine]\nicd10: R05.9\nprevalence: 5\nurgency: routine\nfindings: cough 90\n".replace(*change))
    with pytest.raises(InputError, match=r"mine\.txt line") as error:
        with_own_conditions(path)
    assert message in str(error.value)
