"""Sentences with their gold: `fever` is present, `-fever` absent, `?fever` uncertain, `!fever` not present."""

import pytest

from ddxkit.knowledge.picture import Picture
from ddxkit.reading.reader import bundled_reader
from ddxkit.schema import Case

FILLER = "The bus was late again and the waiting room was rather full of people reading magazines. "

READINGS = [
    ("She is negative for wheeze.", "-wheeze"),
    ("ROS neg for chills and hemoptysis.", "-chills -coughing_blood"),
    ("Wheeze: no\nCough: yes\nRash:none", "-wheeze cough -rash"),
    ("Fever - Y\r\nNausea - N", "fever -nausea"),
    ("Any vomiting?\nNo.\nDo you have a headache? Yes", "-vomiting head_pain"),
    ("I don’t wheeze, I just cough", "-wheeze cough"),
    ("I dont wheeze, I just cough", "-wheeze cough"),
    ("No fever, chills or night sweats but short of breath", "-fever -chills -night_sweats shortness_of_breath"),
    ("Denies nausea, vomiting,\ndiarrhea or palpitations.", "-nausea -vomiting -diarrhea -palpitations"),
    ("Denies:\n- fever\n- cough\n\nHas a rash.", "-fever -cough rash"),
    ("Cough has not eased. Cannot exclude fever.", "cough ?fever"),
    ("The headache won't go away. Not sure if I have a fever.", "head_pain ?fever"),
    ("No appetite", "appetite_loss"),
    ("can't swallow", "difficulty_swallowing"),
    ("I can't smell anything and have no energy", "smell_loss fatigue"),
    ("Father has asthma.", "family_asthma !asthma"),
    ("My mother had breast cancer and I have diabetes.", "family_breast_cancer !breast_cancer diabetes"),
    ("Family history:\n- diabetes\n- stroke\nPMH: asthma", "family_diabetes !diabetes asthma"),
    ("I have a headache. My wife has a cough.", "head_pain !cough sick_contact"),
    ("My son is 3 and has a barking cough", "cough"),
    ("My dad has chest pain and he is sweating. I'm so worried.", "chest_pain sweating !anxiety"),
    ("58F c/o CP x2h, SOB, no N/V. T 38.6", "chest_pain shortness_of_breath fever -nausea -vomiting duration_hours"),
    ("Temp 98.6F", "-fever"),
    ("Temperature 39,2 °C, BP 82/50, sats 88% on air", "high_fever low_blood_pressure low_oxygen"),
    ("3/52 hx of cough", "cough duration_weeks"),
    ("Smoker for 30 years. Cough for two days.", "smoker duration_days !duration_years"),
    ("Headache, 8/10. Each attack lasts 20 minutes.", "head_pain severe_pain episodes_last_minutes"),
    ("Told to return if she gets chest pain", "!chest_pain"),
    ("Come back if temp 39 or any vomiting", "!fever !vomiting"),
    ("Had a fever last month, gone now", "!fever"),
    ("6-month-old, pulse 130", "-fast_pulse"),
    ("60-year-old, pulse 130", "fast_pulse"),
    ("No pain in the chest, but my left knee is swollen", "-chest_pain knee_swelling"),
    ("Pain in the chest radiating to the jaw", "chest_pain jaw_radiation !jaw_pain"),
    ("terible headahce and vomitting", "head_pain vomiting"),
    ("A man in his forties with cough", "cough !sex_between_men"),
    ("Teenage boy with knee pain", "knee_pain"),
    ("My husband snores. I have a headache.", "head_pain !snoring"),
    ("I cough. My father has asthma. He also has gout.", "family_gout !gout"),
    ("Mother reports that the child has a fever.", "fever"),
    ("Last period seven weeks ago", "missed_period"),
    ("LMP 2/52 ago", "-missed_period"),
    ("I took 30 paracetamol tablets an hour ago", "overdose"),
    ("I took 2 paracetamol tablets an hour ago", "!overdose"),
    ("No calf swelling or tenderness. The knee is tender.", "-calf_swelling -calf_tenderness knee_tenderness"),
    ("After the row at the depot he talked of hanging himself in the shed.", "suicidal_thoughts"),
    ("Low mood, denies feeling suicidal.", "!suicidal_thoughts"),
    ("Suicidal ideation: none", "!suicidal_thoughts"),
    ("Fever hasn't come down.", "fever"),
    ("no rash no cough has headache", "-rash -cough head_pain"),
    ("A faint rash and a mild cough", "rash cough !pain"),
    ("SORE THROAT AND FEVER", "throat_pain fever"),
    pytest.param(FILLER * 50 + "I am coughing up blood.", "coughing_blood", id="after 800 words"),
    pytest.param(
        FILLER.replace(".", "") * 50 + "and I have chest pain", "chest_pain", id="after 800 words without a stop"
    ),
]


def read(text):
    return bundled_reader().read([Case(text=text)])[0]


@pytest.mark.parametrize(("text", "expected"), READINGS)
def test_findings(text, expected):
    picture = Picture(read(text).findings)
    holds = {
        "-": picture.is_denied,
        "?": lambda finding: finding in picture.uncertain,
        "!": lambda finding: finding not in picture.implied,
    }
    wrong = [x for x in expected.split() if not (holds[x[0]](x[1:]) if x[0] in holds else x in picture.implied)]
    assert not wrong, read(text).findings


@pytest.mark.parametrize(
    ("text", "age", "sex"),
    [
        ("58F c/o CP x2h", 58, "F"),
        ("Temp 98.6F", None, None),
        ("Fever of 102F and a cough", None, None),
        ("6-month-old with a cough", 0.5, None),
        ("A twenty-two-year-old woman has a cough.", 22, "F"),
        ("72 y/o M, cough", 72, "M"),
        ("45yoF with a cough", 45, "F"),
        ("45, F, headache", 45, "F"),
        ("2 y 6 m old boy with a rash", 2.5, "M"),
        ("Baby boy, 3 weeks old, with a fever", 0.058, "M"),
        ("Mother reports that he has a fever.", None, None),
        ("F/34 cough", 34, "F"),
        ("Sex: Male, Age: 40\nI have a cough.", 40, "M"),
        ("I'm 47, female, and I have a cough", 47, "F"),
        ("I am 8 weeks pregnant and feel sick", None, None),
        ("I'm 5 ft 4 and I have a cough", None, None),
        ("My son is 3 and has a barking cough", 3, "M"),
        ("our 18 month old has a fever and she won't eat", 1.5, "F"),
        ("My 80-year-old mother is confused", 80, "F"),
        ("I have a cough. My daughter is 4 and she has a fever.", None, None),
        ("Cough for a week. Father died at age 50.", None, None),
        ("Her 3-year-old son has a cold. She is a 31-year-old teacher with a cough.", 31, "F"),
        ("He has a cough.", None, "M"),
        ("Cough and fever", None, None),
    ],
)
def test_age_and_sex(text, age, sex):
    reading = read(text)
    assert (reading.age, reading.sex) == (age, sex)


def test_an_impossible_age_is_an_error():
    assert "250" in read("250-year-old man with a cough").error


def test_spans_survive_mended_typos_and_odd_capitals():
    text = "İİ 😷 terrrible sweatng and a headahce"
    assert [text[f.start : f.end] for f in read(text).findings if f.id == "head_pain"] == ["headahce"]


def test_what_is_not_understood_is_given_back():
    assert read("I have a cough. The zorbulator keeps flanging.").unread == ["The zorbulator keeps flanging."]


def test_a_reading_does_not_depend_on_its_batch():
    texts = [row[0] for row in READINGS[:-2]]
    assert bundled_reader().read([Case(text=text) for text in texts]) == [read(text) for text in texts]
