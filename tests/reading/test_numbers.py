"""Known numbers, written out in the ways that people write them and read back."""

import math
import random
import re

import pytest

from ddxkit.reading import scales, vitals
from ddxkit.reading.durations import durations
from ddxkit.reading.numerals import lowered
from ddxkit.reading.person import RELATIVE, read_age

NUMBERS = {
    "7": 7,
    "102": 102,
    "2.5": 2.5,
    "2,5": 2.5,
    "2½": 2.5,
    "2 1/2": 2.5,
    "４５": 45,
    "seventeen": 17,
    "Forty-five": 45,
    "sixty six": 66,
    "two and a half": 2.5,
    "a hundred": 100,
    "one hundred and two": 102,
}


def measured(text):
    return [mention.value for mention in vitals.vital_signs(lowered(text), None)]


def days(text):
    return [mention.value for mention in durations(lowered(text))]


def age(text):
    return read_age(note := lowered(text), RELATIVE.search(note))


@pytest.mark.parametrize(
    "form",
    "T{};Temp. {};temp – {};Temperature\t{};temp\u00a0{};{}℃;{}\u202f°;{} degrees;T max {};temperature (oral) {};"
    "Temp (°C): {};**Temp:** {};| temp | {} |;fever went up to {};temperature this morning was {};w/temp {}".split(";"),
)
def test_a_temperature(form):
    for written, value in {"39": 39, "38.6": 38.6, "38,5": 38.5, "38·6": 38.6, "101.4": 101.4}.items():
        assert measured(form.format(written)) == [value]


@pytest.mark.parametrize(
    "form", "HR{};P {};{}bpm;hr:{}/min;heart-rate {};HR (bpm): {};pulse {} times a minute;HR {} min-1".split(";")
)
def test_a_pulse(form):
    assert [measured(form.format(rate)) for rate in (48, 112)] == [[48], [112]]


@pytest.mark.parametrize(
    ("text", "findings"),
    [
        ("RR 24 bpm", ["fast_breathing"]),
        ("SpO₂ 91%", ["low_oxygen"]),
        ("O2 40% venturi", []),
        ("oxygen 60% via face mask", []),
        ("on O2 at 40%", []),
        ("on 60% oxygen", []),
        ("given oxygen 100%", []),
        ("started on oxygen 50%", []),
        ("oxygen 50 L/min", []),
        ("O2 88% on venturi", ["low_oxygen"]),
        ("O2 85% via mask", ["low_oxygen"]),
        ("on oxygen 89%", ["low_oxygen"]),
        ("sats on oxygen 60%", ["low_oxygen"]),
        ("needs oxygen sats 85%", ["low_oxygen"]),
        ("needs O2 sat 85%", ["low_oxygen"]),
        ("SpO2 60% via mask", ["low_oxygen"]),
        ("her oxygen dropped to 60%", ["low_oxygen"]),
        ("O2 55%", ["low_oxygen"]),
        ("102F fever", ["fever"]),
        ("glucose 1,200 mg/dl", ["high_glucose"]),
        ("took a hundred pills", ["overdose"]),
        ("took 20 500 mg tablets", ["overdose"]),
        ("39 degrees of fever after a day outside", ["high_fever"]),
        ("took 400 mg ibuprofen tablets", []),
        ("pt is 40 c/o cough", []),
        ("seen 10:38 c cough", []),
        ("at 39 c-section", []),
        ("since 38 degenerative changes", []),
        ("tachycardic at 100", []),
        ("age 38 fever and cough", []),
        ("the knee flexes to 40 degrees", []),
        ("it was 100 degrees outside", []),
        ("LMP 12 May", []),
        ("LMP 3/12/2024", []),
    ],
)
def test_what_a_number_measures(text, findings):
    assert [mention.finding for mention in vitals.vital_signs(lowered(text), None)] == findings


def test_the_oxygen_given_does_not_hide_the_saturation():
    assert measured("SpO2 97% on O2 40% venturi") == measured("sats on 40% oxygen 97%") == [97]


@pytest.mark.parametrize(
    "form",
    ["for {} weeks", "x {} wks", "{}-week history", "{}\u00a0weeks ago", "{}  weeks", "{}+ weeks", "{} full weeks"],
)
def test_a_duration(form):
    assert [days(form.format(written)) for written in NUMBERS] == [[7 * value] for value in NUMBERS.values()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("for a week and a half", [10.5]),
        ("for 48 h", [2]),
        ("for 1/2 hour", [0.021]),
        ("for ½ day", [0.5]),
        ("for 1,000 days", [1000]),
        ("it hurts 24/7", []),
        ("fainted for a second time", []),
        ("45 yr. old man", []),
    ],
)
def test_odd_durations(text, expected):
    assert days(text) == expected


@pytest.mark.parametrize(
    "form",
    "{}-year-old;{}\u2011year\u2011old;{}–year–old;{} - year - old;{}\u00a0years old;{} year\nold;{} yr. old;{} y/o;"
    "{} y. o.;Age (years): {};I’m {};my aunt is {}".split(";"),
)
def test_an_age(form):
    assert [age(form.format(written)) for written in NUMBERS] == list(NUMBERS.values())


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("6 m.o. boy", 0.5),
        ("18 m/o", 1.5),
        ("a man in his forties", 45),
        ("in her late eighties", 85),
        ("in my 20's", 25),
        ("A 3 day old cut on the hand of a 40 year old", 40),
        ("3 year old dog bite", 3),
        ("Gestational age 32 weeks. She is 28.", 28),
        ("Cough for 3 days. Old scar.", None),
        ("Cough for 1 year\nOld scar", None),
        ("HR 80\nOld scar", None),
        ("Age: 12/03/1980", None),
        ("woman pulse 88", None),
        ("man BP 150 over 90", None),
        ("boy vomited 250", None),
        ("I'm 150 miles from a hospital", None),
        ("I am 2 metres tall", None),
        ("lives in a 200 year old house", None),
    ],
)
def test_which_number_is_the_age(text, years):
    assert age(text) == years


def test_any_jumble_gives_sound_mentions_and_no_cue_hides_one(monkeypatch):
    words = (
        "t tmax temp fever febrile pyrexia thermometer ° º ℃ ℉ deg degrees c f celsius fahrenheit hr pr p pulse "
        "heartrate tachy brady bpm beats rr resps breaths bp / over spo2 sp02 sao2 o2 sats saturating oxygen oximetry "
        "glucose bgl bsl cbg bg rbs bmi hb hgb haemoglobin w weeks along at ga lmp took ate swallowed pills rated score"
    ).split()
    words += ["blood sugar", "body mass index", "last menses", "weeks pregnant", "is a", "out of ten", "on a scale"]
    numbers = ["3", "7", "10", "24", "38.6", "40", "80", "120", "9999", "twenty", "2½", "٣", "İ"]
    rng = random.Random(0)
    texts = [
        lowered("".join(rng.choice(rng.choice([words, numbers])) + rng.choice([" ", " ", ""]) for _ in range(6)))
        for _ in range(5000)
    ]

    def read():
        return [[*vitals.vital_signs(text, None), *scales.scores(text), *durations(text)] for text in texts]

    found = read()
    for text, mentions in zip(texts, found, strict=True):
        assert all(0 <= m.start < m.end <= len(text) and math.isfinite(m.value) for m in mentions)
    monkeypatch.setattr(vitals, "_CUE", re.compile(""))
    monkeypatch.setattr(scales, "_CUE", re.compile(""))
    monkeypatch.setattr(vitals, "_PATTERNS", [({""}, *reading) for _, *reading in vitals._PATTERNS])
    assert found == read()
    assert sum(map(bool, found)) > 1000
