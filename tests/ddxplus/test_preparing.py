import csv
import json
import random
import zipfile
from collections import Counter

import pytest
from typer.testing import CliRunner

from ddxkit.cli import app
from ddxkit.ddxplus.catalogue import evidences
from ddxkit.ddxplus.modifications import Shares, modified_reports
from ddxkit.ddxplus.patients import Patient
from ddxkit.ddxplus.preparing import Settings, prepare
from ddxkit.ddxplus.reports import render
from ddxkit.ddxplus.splits import balanced
from ddxkit.ddxplus.terms import related_terms
from ddxkit.errors import InputError
from ddxkit.files.cases import read_cases

CODES = ["E_79", "E_69", "E_53", "E_55_@_V_104", "E_55_@_V_197", "E_56_@_7", "E_91", "E_148", "E_201", "E_66"]


def write_patients(path, counts, extra=()):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["AGE", "DIFFERENTIAL_DIAGNOSIS", "SEX", "PATHOLOGY", "EVIDENCES"])
        for disease, count in counts.items():
            differential = [["Anemia", 0.25], [disease or "URTI", 0.75]]
            writer.writerows([place % 100, differential, "FM"[place % 2], disease, CODES] for place in range(count))
        writer.writerows(extra)
    return path


@pytest.fixture
def download(tmp_path):
    folder = tmp_path / "ddxplus"
    folder.mkdir()
    for split, counts in (("train", {"GERD": 150, "Ebola": 40}), ("validate", {"GERD": 9}), ("test", {"Croup": 3})):
        with zipfile.ZipFile(folder / f"release_{split}_patients.zip", "w") as archive:
            archive.write(write_patients(tmp_path / "rows.csv", counts), f"release_{split}_patients")
    return folder


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_datasets_loads_balanced_splits_with_only_training_modified(download, tmp_path, kind):
    from datasets import load_dataset

    prepare(download, tmp_path / "out", Settings(format=kind, per_disease=60, held_out_per_disease=5))
    loaded = load_dataset(
        {"jsonl": "json"}.get(kind, kind), data_dir=str(tmp_path / "out"), cache_dir=str(tmp_path / "c")
    )
    assert {name: len(split) for name, split in loaded.items()} == {"train": 100, "validation": 5, "test": 3}
    assert Counter(loaded["train"]["diagnosis"]) == {"GERD": 60, "Ebola": 40}
    assert Counter(loaded["train"]["modification"]) == {"none": 70, "paraphrase": 15, "terms": 15}
    first = loaded["test"][0]
    assert (first["differential"], first["text"]) == (["Croup", "Anemia"], render(Patient(0, "F", tuple(CODES))))
    prepared, raw = tmp_path / "out" / f"test.{kind}", download / "release_test_patients.zip"
    assert [(r.fingerprint, r.gold) for r in read_cases(prepared)] == [(r.fingerprint, r.gold) for r in read_cases(raw)]


def test_the_seed_decides_the_files_and_nothing_is_overwritten_unasked(download, tmp_path):
    def written(seed, **options):
        prepare(download, tmp_path / "out", Settings(per_disease=50, seed=seed), **options)
        return (tmp_path / "out" / "train.jsonl").read_bytes()

    first = written(1)
    with pytest.raises(InputError, match="--overwrite"):
        written(2)
    assert written(2, overwrite=True) != first == written(1, overwrite=True)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "test.jsonl",
        "train.jsonl",
        "validation.jsonl",
    ]


def test_every_patient_is_equally_likely_to_be_sampled():
    drawn = Counter(item for seed in range(2000) for item in balanced(range(10), lambda _: "a", 3, seed))
    assert all(520 < drawn[item] < 680 for item in range(10))


def test_paraphrasing_rewrites_four_sentences_in_ten_and_terms_change_only_sites():
    patient = Patient(30, "F", tuple(CODES))
    plain = render(patient).splitlines()
    for text, kind in modified_reports([patient] * 40, Shares(0.5, 0.5), random.Random(0)):
        changed = [(old, new) for old, new in zip(plain, text.splitlines(), strict=True) if old != new]
        if kind == "paraphrase":
            assert len(changed) == 4
        else:
            assert [old[20:] for old, _ in changed] == ["hypochondrium(L).", "epigastrium."]
            assert "left " in changed[0][1]


def test_related_terms_spell_out_the_side_and_never_name_a_sibling():
    terms = {evidence.term: related_terms(evidence) for evidence in evidences().values() if evidence.term}
    for term, related in terms.items():
        assert len(related) <= 4
        assert term not in related
        if side := {"(L)": "left", "(R)": "right"}.get(term[-3:]):
            assert related
            assert all(side in other and "(" not in other for other in related)
    assert terms["biceps(R)"] == ("right biceps", "right upper arm")
    assert terms["back of the knee(L)"][0] == "back of the left knee"


def test_an_llm_paraphrases_and_a_changed_number_falls_back(download, tmp_path, llm_server):
    llm_server.answer = lambda request: json.dumps({"paraphrases": ["Put\nanother way."]})
    settings = Settings(shares=Shares(1, 0, 1), paraphraser="llm:small", base_url=llm_server.url)
    outcome = prepare(download, tmp_path / "out", settings)
    assert {row["text"].count("- Put another way.") for row in rows(tmp_path / "out" / "train.jsonl")} == {9}
    assert len(llm_server.requests) == 9 + 2
    assert outcome.messages()[0].startswith("1 sentences keep our own")


def test_questions_and_answers_use_the_download_s_own_words(tmp_path):
    path = write_patients(tmp_path / "test.csv", {"GERD": 1})
    with pytest.raises(InputError, match=r"release_evidences\.json"):
        prepare(path, tmp_path / "out", Settings(form="qa"))
    described = {code.partition("_@_")[0]: {"question_en": f"Asking {code[:4]}?"} for code in CODES}
    described["E_55"]["value_meaning"] = {"V_104": {"en": "left side"}, "V_197": {"en": "middle"}}
    (tmp_path / "release_evidences.json").write_text(json.dumps(described))
    prepare(path, tmp_path / "out", Settings(form="qa"))
    text = rows(tmp_path / "out" / "test.jsonl")[0]["text"]
    assert "History:\n- Q: Asking E_79? A: Yes\n" in text
    assert "- Q: Asking E_55? A: left side, middle\n- Q: Asking E_56? A: 7\n" in text


def test_a_bad_row_is_named_and_the_rest_are_written(tmp_path):
    path = write_patients(tmp_path / "some.csv", {"GERD": 2, "": 1}, [[5, ["GERD"], "F", "GERD", ["E_999"]]])
    result = CliRunner().invoke(app, ["prepare", str(path), "--out", str(tmp_path / "out"), "--all"])
    assert result.exit_code == 1
    assert "row 5: unknown evidence E_999" in result.stderr
    assert [row["diagnosis"] for row in rows(tmp_path / "out" / "train.jsonl")] == ["GERD", "GERD", ""]


def test_an_empty_split_leaves_nothing_behind(download, tmp_path):
    write_patients(download / "test.csv", {})
    with pytest.raises(InputError, match=r"test\.csv has no rows"):
        prepare(download, tmp_path / "out")
    assert not any((tmp_path / "out").iterdir())
    with pytest.raises(InputError, match="sum to 1 or less"):
        Shares(0.6, 0.6)
