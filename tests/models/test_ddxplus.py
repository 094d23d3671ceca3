import itertools

import ddxkit
from ddxkit import Case
from ddxkit.files.cases import read_cases

HAY_FEVER = "24F. Runny nose, itchy nose and very itchy eyes."


def test_the_set_is_ranked_and_holds_the_first_disease_at_any_threshold():
    usual = ddxkit.diagnose(HAY_FEVER, model="ddxplus").differential
    assert usual[0].label == "Allergic sinusitis"
    assert all(entry.membership >= 0.5 for entry in usual[1:])
    assert ddxkit.diagnose(HAY_FEVER, model="ddxplus", threshold=1).differential[0] == usual[0]
    assert len(ddxkit.diagnose(HAY_FEVER, model="ddxplus", top=49).differential) == 49


def test_denials_add_no_heart_attack():
    text = f"{HAY_FEVER} No chest pain, no shortness of breath, no palpitations, no fever."
    labels = [entry.label for entry in ddxkit.diagnose(text, model="ddxplus").differential]
    assert labels[0] == "Allergic sinusitis"
    assert "Possible NSTEMI / STEMI" not in labels


def test_a_case_outside_the_labels_is_uncertain_and_not_reassuring():
    text = "9-year-old boy, pain moved from the navel to the right lower abdomen, vomiting, fever, rebound tenderness."
    assessment = ddxkit.diagnose(text, model="ddxplus")
    assert (assessment.status, assessment.urgency) == ("uncertain", "emergency")
    assert "49 conditions" in assessment.reason


def test_results_do_not_depend_on_the_batch():
    texts = [HAY_FEVER, "", "70M, crushing chest pain and sweating", "barking cough and stridor, age 2"] * 20
    for model in map(ddxkit.load, ("ddxplus", "general")):
        cases = [Case(text=text) for text in texts]
        assert model.assess(cases)[:4] == [model.assess([case])[0] for case in cases[:4]]


def test_it_knows_its_training_patients_and_no_others(shared_data):
    model = ddxkit.load("ddxplus")
    for split, seen in (("train", True), ("test", False)):
        records = itertools.islice(read_cases(shared_data / "ddxplus" / f"{split}.csv.gz"), 300)
        assert {model.has_seen(record.fingerprint) for record in records} == {seen}
