import json
import random
import string
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file

import ddxkit
from ddxkit.ddxplus.catalogue import labels
from ddxkit.encoder import TextEncoder
from ddxkit.icd.accuracy import measure
from ddxkit.icd.coder import WEIGHTS, Coder, bundled_coder
from ddxkit.icd.common_names import common_names
from ddxkit.icd.retrieval import NAME_KEYS_FILE, embed
from ddxkit.icd.search import Space
from ddxkit.icd.tables import Tables, quantised
from ddxkit.icd.term_files import read_gold
from ddxkit.icd.tree import load_tree
from ddxkit.icd.wording import fingerprint, name_key, plain

NAMES = """
Viral Upper Respiratory Infection = J06.9
Upper Respiratory Tract Infection = J06.9
URTI = J06.9
angina = I20.9
unstable angina = I20.0
ALL = C91.00
2. **Pulmonary embolism (PE)** - sudden dyspnoea after a flight = I26.99
<li><b>Gout</b>&nbsp;</li> = M10.9
j189 = J18.9
Pneumonia (J18.9) = J18.9
Trisomy 21 (T21) = Q90.9
vitamin B12 deficiency = E53.8
Iron-deficiency anaemia = D50.9
Ménière’s disease = H81.09
Anemia, iron deficiency = D50.9
r/o acute appendicitis = K35.80
Most likely: gout = M10.9
Syncope secondary to dehydration = R55
Pneumonia due to Klebsiella = J15.0
Migraine (less likely given the fever) = G43.909
cholecystitus = K81.9
hyperthyrodism = E05.90
left carpal tunnel syndrome = G56.02
Right acute otitis media = H66.91
left ventricular failure = I50.1
Viral or bacterial pharyngitis = J02.9
UTI in pregnancy = O23.40
Heart failure, systolic = I50.20
Trauma (rib fracture) = S22.39
Pain from kidney stones = N20.0
ca prostate = C61
colchicine poisoning = T50.4X1
type II diabetes = E11.9
Malignant neoplasm of the trigone of the bladder = C67.0
"""
CASES = [line.split(" = ") for line in NAMES.strip().splitlines()]


@pytest.mark.parametrize(("text", "code"), CASES)
def test_names_get_their_default_codes(text, code):
    (coding,) = ddxkit.code([text])
    assert (coding.text, coding.code, coding.title) == (text, code, load_tree().title(code))


@pytest.mark.parametrize(
    "text",
    ["all of the above", "all", "flurbic syndrome", "", "???", "N/A", "No evidence of pneumonia", "asdf qwerty",
     "Please renew my parking permit", "banana", "12345", "肺炎", "cough " * 1000],
    ids=lambda text: text[:30],
)  # fmt: skip
def test_what_names_no_diagnosis_is_unmapped(text):
    (coding,) = ddxkit.code([text])
    assert (coding.code, coding.confidence) == (None, 0)
    assert coding.reason


def test_a_who_code_is_unmapped_and_explained():
    (coding,) = ddxkit.code(["B23.0"])
    assert coding.code is None
    assert "WHO" in coding.reason


def test_ddxplus_labels_and_their_plain_names_agree_with_the_catalogue():
    for label in labels():
        as_label, as_name = ddxkit.code([label.label, label.name])
        assert as_label.code == as_name.code
        assert as_label.code[:3] == label.icd10[:3], label.label


def test_common_names_have_one_valid_code_each():
    codes, listed = {}, set(load_tree().codes)
    for name, code in common_names():
        assert code in listed, name
        assert codes.setdefault(name_key(plain(name)), code) == code, name


def test_an_answer_depends_on_nothing_but_the_name():
    texts = random.Random(0).sample([load_tree().title(code) for code in load_tree().codes[::50]], 150)
    with ThreadPoolExecutor(4) as pool:
        alone = [coding for (coding,) in pool.map(lambda text: ddxkit.code([text]), texts)]
    assert ddxkit.code(texts) == alone == ddxkit.code(texts[::-1])[::-1]


@pytest.mark.parametrize("spread", [0.02, 0.3, 10])
def test_the_search_finds_what_comparing_with_every_vector_does(spread):
    rng = np.random.default_rng(0)
    # Crowded vectors near the int8 limit, with twins; the opposite queries have only negative cosines.
    vectors = quantised(1 + spread * rng.normal(size=(1500, 192)))[rng.integers(1500, size=2001)]
    queries = np.vstack([vectors[:10], -vectors[:10], quantised(rng.normal(size=(10, 192)))])
    rows, columns = queries.astype(np.float32), vectors.astype(np.float32)
    expected = rows @ columns.T / np.linalg.norm(columns, axis=1) / np.linalg.norm(rows, axis=1)[:, None]
    places, cosines = Space(vectors, WEIGHTS).nearest(queries, 20)
    assert (places == np.argsort(-expected, kind="stable")[:, :20]).all()
    assert (cosines == np.take_along_axis(expected, places, 1)).all()


def test_the_stored_vectors_of_common_names_are_the_encoders():
    keys = load_file(WEIGHTS / NAME_KEYS_FILE)["keys"].tolist()
    stored = dict(zip(keys, Tables.load(WEIGHTS).name_vectors.astype(int), strict=True))
    wordings = [plain(name) for name, _ in list(common_names())[::70] if fingerprint(plain(name)) in stored]
    errors = embed(TextEncoder(WEIGHTS), wordings) - np.array([stored[fingerprint(each)] for each in wordings])
    assert len(wordings) > 100
    assert np.abs(errors).mean(1).max() < 5  # Processors round differently; another name is some 50 away.


def test_any_text_gives_distinct_valid_candidates_whose_chances_sum_to_one_at_most():
    rng = random.Random(0)
    pieces = [*string.punctuation, "\n", "\ud800", "é", "left", "due to", "fracture", "MI", "of", "knee", "1.", "no"]
    for coding in ddxkit.code(" ".join(rng.choices(pieces, k=rng.randint(1, 12))) for _ in range(300)):
        codes = [candidate.code for candidate in coding.candidates]
        assert len(set(codes)) == len(codes) <= 15
        assert all(code in load_tree() for code in codes)
        assert sum(candidate.confidence for candidate in coding.candidates) <= 1.01


def test_overrides_win_and_a_reranker_sees_only_the_rest():
    class Second:
        name = "second"

        def rerank(self, codings):
            return [coding.choosing(coding.candidates[1].code) for coding in codings]

    coder = Coder(overrides={"Angina": "i200", "gout": None}, reranker=Second())
    angina, gout, given, asthma = coder.code(["angina.", "Gout", "J18.9", "asthma"])
    assert [angina.code, gout.code, given.code] == ["I20.0", None, "J18.9"]
    assert asthma.code == ddxkit.code(["asthma"])[0].alternatives[0].code
    assert asthma.alternatives[0].code == "J45.909"
    assert coder.name.startswith("bundled+second+overrides-")


def test_a_term_that_is_not_text_is_named():
    with pytest.raises(ddxkit.InputError, match="term 2 is float"):
        ddxkit.code(["gout", float("nan")])


def test_quality_floors(shared_data):
    written = measure(bundled_coder(), read_gold(shared_data / "icd" / "gold_llm_terms.jsonl"))[-1]
    assert written.exact >= 0.85
    assert written.category >= 0.93
    assert written.top15 >= 0.97
    with (shared_data / "icd" / "gold_nlm_conditions.jsonl").open() as file:
        rows = [json.loads(line) for line in file]
    codings = ddxkit.code(row["text"] for row in rows)
    right = [
        (c.code or "")[:3] in {code[:3] for code in r["accepted_codes"]} for c, r in zip(codings, rows, strict=True)
    ]
    assert sum(right) / len(right) >= 0.85
