from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ddxkit.errors import InputError
from ddxkit.files.differentials import Entry, parse_differential

TWO = ["Pulmonary embolism", "Pneumonia"]


def names(cell):
    return [entry.name for entry in parse_differential(cell)]


@pytest.mark.parametrize(
    "cell",
    [
        TWO,
        [{"name": name, "probability": 0.5} for name in TWO],
        [["Pneumonia", 0.0], ["Pulmonary embolism", 0.8]],
        {"Pneumonia": 0.2, "Pulmonary embolism": 0.8},
        '["Pulmonary embolism", "Pneumonia"]',
        "['Pulmonary embolism', 'Pneumonia']",
        "['Pulmonary embolism' 'Pneumonia']",
        "[Pulmonary embolism, Pneumonia]",
        'Here it is:\n```json\n{"diagnoses": [{"diagnosis": "Pulmonary embolism"}, {"diagnosis": "Pneumonia"}]}\n```',
        "Pulmonary embolism; Pneumonia;",
        "Pulmonary embolism | Pneumonia",
        "Pulmonary embolism, Pneumonia",
        "Pulmonary embolism\r\nPneumonia",
        "Differential diagnosis: Pulmonary embolism, Pneumonia.",
        "1. Pulmonary embolism 2. Pneumonia",
        "My list: 1) Pulmonary embolism; 2) Pneumonia",
        "+1. Pulmonary embolism: a clot. It fits; she flew, then fell.\n\n+2. Pneumonia: fever of 39. Less likely.",
        "Sure!\n1. **Pulmonary embolism** - a flight\n   - Tests: CT\n   1. VQ\n2. **Pneumonia**: fever\nBye.",
        "### 1. Pulmonary embolism (70%)\nThe flight.\n### 2. Pneumonia – 20%\nNext steps:\n1. CT\n2. X-ray",
        "**1. Pulmonary embolism**\n**2. Pneumonia**",
        "1. **Most likely:** Pulmonary embolism\n2. Diagnosis 2: Pneumonia",
        "Consider:\n- Pulmonary embolism — sudden\n    - CT scan\n- *Pneumonia*",
        "| # | Diagnosis | Why |\n|---|---|---|\n| 1 | Pulmonary embolism | flight |\n| 2 | **Pneumonia** | fever |",
    ],
)
def test_one_list_in_many_forms(cell):
    assert names(cell) == TWO


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2. **Pulmonary embolism (PE)** - sudden dyspnoea after a flight", ["Pulmonary embolism (PE)"]),
        (
            "Pneumonia, unspecified organism, Otitis media, left",
            ["Pneumonia, unspecified organism", "Otitis media, left"],
        ),
        ("Infection (viral, bacterial; other)", ["Infection (viral, bacterial; other)"]),
        (
            "1. Type 2 diabetes\n2. 22q11.2 deletion\n3. St. Louis encephalitis",
            ["Type 2 diabetes", "22q11.2 deletion", "St. Louis encephalitis"],
        ),
        ('[["Gout", 0.1], ["Croup", NaN], ["Asthma", 0.9]]', ["Asthma", "Gout", "Croup"]),
        ("47,XYY syndrome", ["47,XYY syndrome"]),
        ("J18.9,j20.9", ["J18.9", "j20.9"]),
        ("J18.9 J20.9 I10", ["J18.9", "J20.9", "I10"]),
        ("1. Pneumonia - J18.9\n2. J20.9: Acute bronchitis", ["Pneumonia", "J20.9"]),
        *[(cell, []) for cell in ("", None, float("nan"), "[]", ["", None], "N/A", "nan")],
    ],
)
def test_names_stay_whole(cell, expected):
    assert names(cell) == expected


def test_a_code_after_a_name_is_its_code():
    assert parse_differential("HIV (initial infection) (B20); Trisomy 21 (T21)") == (
        Entry("HIV (initial infection)", "B20"),
        Entry("Trisomy 21 (T21)"),
    )
    assert parse_differential("Hand, foot and mouth disease (B08.4)") == (
        Entry("Hand, foot and mouth disease", "B08.4"),
    )


def test_objects_give_their_label_and_code():
    cell = [{"name": "Reflux", "label": "GERD", "icd10": "K21.9"}, {"code": "J18.9"}]
    assert parse_differential(cell) == (Entry("GERD", "K21.9"), Entry("J18.9", "J18.9"))


@pytest.mark.parametrize(
    "cell",
    [
        '["Asthma", "Cro',
        "[" * 50_000,
        ["a"] * 1001,
        "a" * 200_001,
        5,
        [{"rank": 1}],
        f"[{{'name': 0x{'f' * 5000}}}]",
        f"['a', {'9' * 400}+1j]",
    ],
    ids=range(8),
)
def test_damaged_or_oversized_lists_are_refused(cell):
    with pytest.raises(InputError):
        parse_differential(cell)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"[]{}()'\",;:|*_#-.%\n\t 12é", "Flu", "1. ", "```", "J18.9", "**"])).map("".join))
def test_any_text_gives_names_or_a_plain_refusal(text):
    with suppress(InputError):
        assert all(name == name.strip() != "" for name in names(text))
