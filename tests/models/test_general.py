import pytest

import ddxkit
from ddxkit import Case, Finding
from ddxkit.interview import Interview
from ddxkit.knowledge.conditions import bundled_conditions
from ddxkit.knowledge.picture import Picture
from ddxkit.models.general.model import bundled_reasoner

APPENDICITIS = (
    "12-year-old girl. Tummy pain since yesterday that began around the navel and moved to the right lower abdomen. "
    "Off her food, vomited once, T 38.2. No diarrhoea, no pain on passing urine."
)


def names(entries):
    return " / ".join(entry.name.lower() for entry in entries)


def test_a_classic_case_is_first_explained_and_urgent():
    assessment = ddxkit.diagnose(APPENDICITIS)
    first = assessment.differential[0]
    assert (assessment.status, assessment.urgency, first.icd10[:3]) == ("ok", "emergency", "K35")
    assert "appetite_loss" in first.supporting or "lower_abdomen_pain" in first.supporting
    probabilities = [entry.probability for entry in assessment.differential]
    assert len(probabilities) == 10
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) <= 1


def test_added_denials_do_not_conjure_up_disease():
    text = "Runny nose, sneezing and itchy eyes. No chest pain, no shortness of breath, no palpitations, no fever."
    assessment = ddxkit.diagnose(text)
    assert "allergic" in assessment.differential[0].name.lower()
    assert assessment.urgency in ("self_care", "routine")


def test_unmentioned_pregnancy_does_not_exclude_an_ectopic():
    assessment = ddxkit.diagnose("27F, lower abdominal pain, faint")
    assert "ectopic" in names(assessment.differential + assessment.do_not_miss)
    assert assessment.urgency == "emergency"
    man = ddxkit.diagnose("27M, lower abdominal pain, faint")
    assert "ectopic" not in names(man.differential + man.do_not_miss)


@pytest.mark.parametrize(
    "text",
    [
        "His face is drooping and his speech is slurred.",
        "I have been thinking about killing myself.",
        "3-week-old baby, temperature 38.4",
        "I can't pass any urine and my lower belly hurts",
        "Fever, and the redness on my leg is spreading fast with unbearable pain",
        "He choked on a grape and now he is wheezing",
    ],
)
def test_red_flags_hold_for_both_models(text):
    for model in ("general", "ddxplus"):
        assessment = ddxkit.diagnose(text, model=model)
        assert assessment.red_flags
        assert assessment.urgency == "emergency"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        ("Please renew my parking permit", "No present symptom"),
        ("No fever and no cough.", "No present symptom"),
        ("Tengo dolor de cabeza y fiebre desde ayer", "English"),
        ("Ich habe seit gestern Husten und Fieber", "English"),
        ("У меня болит голова и высокая температура", "English"),
    ],
)
def test_text_without_a_complaint_gets_no_diagnosis(text, reason):
    assessment = ddxkit.diagnose(text)
    assert (assessment.status, assessment.differential, assessment.urgency) == ("insufficient", [], None)
    assert reason in assessment.reason


def test_unknown_age_and_sex_are_asked_for():
    assessment = ddxkit.diagnose("cough and fever")
    assert (assessment.age, assessment.sex) == (None, None)
    assert [question.finding for question in assessment.questions[:2]] == ["age", "sex"]


def test_one_word_is_neither_an_alarm_nor_a_reassurance():
    assert ddxkit.diagnose("cough").urgency in (None, "routine")


def test_a_known_illness_is_history():
    assessment = ddxkit.diagnose("60M with hypertension and type 2 diabetes. Sore throat, runny nose and sneezing.")
    assert not {"I10", "E11"} & {entry.icd10[:3] for entry in assessment.differential}


def test_leaving_out_the_strongest_reason_lowers_the_diagnosis():
    model = ddxkit.load()
    text = "45M with cough, fever, wheeze and a headache. No sore throat."
    for entry in model.assess([Case(text=text)])[0].differential[:3]:
        [without] = model.assess([Case(text=text, ignore=entry.supporting[:1])], top=2000)
        assert next(e.probability for e in without.differential if e.name == entry.name) < entry.probability


def test_stating_what_a_finding_implies_is_not_new_evidence():
    def leader(*ids):
        belief = bundled_reasoner().weigh(Picture(Finding(id=finding) for finding in ids), 40, "F")
        return belief.probabilities.argmax(), belief.probabilities.max()

    alone, repeated = (
        leader("coughing_blood", "night_sweats"),
        leader("coughing_blood", "night_sweats", "cough", "sweating"),
    )
    assert repeated[0] == alone[0]
    assert repeated[1] <= alone[1] * 1.1


def test_a_users_file_adds_and_overrides(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text(
        "[Glassblower's hiccup]\nicd10: R06.6\nprevalence: 500\nurgency: routine\n"
        "findings: hiccups 99; tinnitus 95; nosebleed 95\n\n"
        "[acute appendicitis]\nicd10: K35.80\nprevalence: 1\nurgency: emergency\nfindings: dandruff 90\n"
    )
    model = ddxkit.load(conditions=path)
    assert (
        ddxkit.diagnose("Hiccups, tinnitus and nosebleeds", model=model).differential[0].name == "Glassblower's hiccup"
    )
    assert "acute appendicitis" not in names(ddxkit.diagnose(APPENDICITIS, model=model).differential)


def test_an_interview_finds_the_condition_that_answers_it_and_stops():
    [gout] = (condition for condition in bundled_conditions() if condition.icd10 == "M10.9")
    has = Picture(Finding(id=key.partition("@")[0]) for key, share in gout.findings.items() if share >= 0.4).implied
    interview, asked = Interview(ddxkit.load(), Case(text="My foot hurts")), []
    while question := interview.next_question():
        asked.append(question.finding)
        interview.answer(
            question, {"age": "55", "sex": "m"}.get(question.finding, "y" if question.finding in has else "n")
        )
    assert interview.assessment.differential[0].name == gout.name
    assert len(set(asked)) == len(asked) < 20


def test_a_given_finding_overrules_the_text_and_an_unknown_one_is_an_error():
    cases = [
        Case(text="dry cough and fever", findings=[Finding(id=name, status="absent")]) for name in ("cough", "koff")
    ]
    overruled, unknown = ddxkit.load().assess(cases)
    assert [(f.id, f.status) for f in overruled.findings] == [("fever", "present"), ("cough", "absent")]
    assert (unknown.status, unknown.reason) == ("error", "'koff' is not a known finding")
