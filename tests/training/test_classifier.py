"""Training, export and use, with tiny random encoders made on the spot."""

import csv
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import ddxkit
from ddxkit.ddxplus.patients import Patient
from ddxkit.errors import InputError
from ddxkit.models.classifier import backends
from ddxkit.models.classifier.inputs import Windows, with_person
from ddxkit.schema import Case, Finding
from ddxkit.training.classifier.batches import batches
from ddxkit.training.classifier.data import Source, load_data
from ddxkit.training.classifier.network import Classifier
from ddxkit.training.classifier.notes import write_note
from ddxkit.training.classifier.recipes import RECIPES
from ddxkit.training.classifier.run import Run, train

DDX = str(Path(sys.executable).with_name("ddx"))
CUES = {"Pneumonia": "cough", "Migraine": "headache", "Influenza": "fever", "Gastroenteritis": "diarrhea"}
CUES |= {"Eczema": "rash", "Gastritis": "nausea", "Asthma": "wheezing", "GERD": "heartburn", "Anemia": "fatigue"}
CUES |= {"Labyrinthitis": "vertigo", "Atrial fibrillation": "palpitations", "Cystitis": "dysuria"}
FILLER, OPENINGS = "we went to the market today . ", ("I have", "I have", "Has", "I have. Has")
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "i", "have", "has", *FILLER.split(), *CUES.values()]
QUICK = replace(RECIPES["default"], learning_rate=4e-3, head_rate=2, epochs=100, mixed_precision=False)


def tokenizer():
    made = Tokenizer(models.WordLevel({word: place for place, word in enumerate(WORDS)}, "[UNK]"))
    made.normalizer, made.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    made.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)])
    made.enable_truncation(8)  # As sentence-transformers' files do.
    return made


def make_encoder(folder, kind="bert", dropout=0.0):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    sizes |= {"hidden_dim": 32, "hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(WORDS), max_position_embeddings=32, pad_token_id=0)
    config.update(sizes | {"initializer_range": 0.15})
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer(), pad_token="[PAD]").save_pretrained(folder)
    return str(folder)


def assert_same_weights(actual, expected, tolerance):
    for name, weights in expected.items():
        if not name.endswith("key.bias"):  # Its true gradient is zero, and Adam magnifies the rounding noise.
            np.testing.assert_allclose(actual[name], weights, atol=tolerance, err_msg=name)


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("classifier")


@pytest.fixture(scope="module")
def encoder(folder):
    return make_encoder(folder / "encoder")


@pytest.fixture(scope="module")
def notes(folder):
    """A disease's partner is always in its differential. Some notes need several windows."""
    rng, names, rows = random.Random(0), list(CUES), [["text", "diagnosis", "differential"]]
    for place in range(240):
        before, after = (FILLER * rng.choice((0, 0, 1, 2, 3, 9)) for _ in range(2))
        name, partner = names[place % 12], names[place % 12 ^ 1]
        rows.append(
            [
                f"{before}{rng.choice(OPENINGS)} {CUES[name]}. {after}",
                name.lower() if place > 200 else name,
                f"{partner}; {name}",
            ]
        )
    return write_rows(folder / "notes.csv", rows)


@pytest.fixture(scope="module")
def trained(folder, encoder, notes):
    train(Run(Source(notes), encoder, folder / "model", QUICK, max_steps=280))
    return folder / "model"


@pytest.fixture(scope="module")
def model(trained):
    return ddxkit.load(trained)


@pytest.fixture
def patients(tmp_path):
    rows = [[age, "F", "URTI", ["URTI", "Influenza"], ["E_91", "E_201", "E_79"]] for age in range(20)]
    header = ["AGE", "SEX", "PATHOLOGY", "DIFFERENTIAL_DIAGNOSIS", "EVIDENCES"]
    (tmp_path / "ddxplus").mkdir()
    write_rows(tmp_path / "ddxplus" / "validate.csv", [header, *rows[16:]])
    return write_rows(tmp_path / "ddxplus" / "train.csv", [header, *rows[:16]]).parent


def test_it_learns_the_sets_and_puts_the_true_disease_first(model):
    names = list(CUES)
    for place, assessment in enumerate(model.assess([Case(text=f"I have {cue}.") for cue in CUES.values()])):
        assert [each.label for each in assessment.differential] == [names[place], names[place ^ 1]]
    [cough] = model.assess([Case(text="I have cough.")], top=12)
    assert cough.differential[0].icd10.startswith("J18")
    assert sum(each.probability for each in cough.differential) == pytest.approx(1, abs=0.001)
    assert len(model.assess([Case(text="I have cough.")], threshold=1)[0].differential) == 1


def test_the_pipeline_the_export_and_the_fallback_agree(trained, model, tmp_path):
    pipeline = transformers.pipeline("text-classification", model=str(trained), top_k=None)
    expected = {entry["label"]: entry["score"] for entry in pipeline(["I have rash."])[0]}
    fallback = shutil.copytree(trained, tmp_path / "copy", ignore=shutil.ignore_patterns("*.onnx"))
    cases = [Case(text="I have rash."), Case(text=FILLER * 30 + "I have vertigo.")]
    exported, direct = (
        [{each.label: each.membership for each in assessment.differential} for assessment in one.assess(cases, top=12)]
        for one in (model, ddxkit.load(fallback))
    )
    assert exported[0] == pytest.approx(expected, abs=2e-4)
    assert exported == [pytest.approx(scores, abs=2e-4) for scores in direct]
    assert "pipeline_tag: text-classification" in (trained / "README.md").read_text()


@pytest.mark.parametrize("windows_a_pass", [1, 8], ids=["as on a CPU", "as on a GPU"])
def test_pytorch_gives_a_note_the_same_logits_in_any_batch(trained, monkeypatch, windows_a_pass):
    monkeypatch.setattr(Classifier, "_windows_a_pass", lambda *_: windows_a_pass)
    classifier = Classifier.trained(str(trained))
    texts = [
        f"{FILLER * (place % 7)}I have {cue}" + " ." * (place % 5) for place, cue in enumerate([*CUES.values()] * 3)
    ]
    together = classifier.predict(texts)
    np.testing.assert_array_equal(together, [classifier.predict([text])[0] for text in texts])
    np.testing.assert_allclose(together, backends.onnx_backend(trained, classifier.windows.size)(texts), atol=1e-3)


@pytest.mark.parametrize(("device", "choice", "moves"), [("cuda", "", 1), ("cuda", "onnx", 0), ("cpu", "", 0)])
def test_a_gpu_is_used_where_there_is_one(trained, monkeypatch, device, choice, moves):
    moved = []
    monkeypatch.setenv("DDX_CLASSIFIER_BACKEND", choice)
    monkeypatch.setattr(shutil, "which", lambda tool: tool == "nvidia-smi")
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device(device))
    monkeypatch.setattr(Classifier, "to", lambda self, target: moved.append(target.type) or self)
    assert ddxkit.diagnose("I have rash.", model=ddxkit.load(trained)).differential[0].label == "Eczema"
    assert moved == ["cuda"] * moves


def test_a_symptom_counts_wherever_it_stands_in_a_long_note(model):
    cases = [Case(text=FILLER * before + "I have wheezing. " + FILLER * (100 - before)) for before in (0, 47, 100)]
    assert [assessment.differential[0].label for assessment in model.assess(cases)] == ["Asthma"] * 3


def test_windows_overlap_and_cover_every_token():
    for count in range(1, 70):
        words = [WORDS[4 + place % 20] for place in range(count)]
        [windows] = Windows(tokenizer(), 18).of([" ".join(words)])
        assert all((ids[0], ids[-1]) == (2, 3) and len(ids) <= 18 for ids in windows)
        found = {tuple(WORDS[i] for i in ids[at : at + 2]) for ids in windows for at in range(len(ids))}
        assert all(tuple(words[at : at + 2]) in found for at in range(count - 1))


def test_it_keeps_the_contract_of_every_model(model):
    texts = ["", "Please renew my parking permit", "65M, crushing chest pain spreading to the left arm. I have rash."]
    empty, permit, attack, rash = model.assess([Case(text=text) for text in [*texts, "I have rash."]])
    assert [(each.status, each.differential, each.urgency) for each in (empty, permit)] == [
        ("insufficient", [], None)
    ] * 2
    assert (attack.urgency, attack.age, attack.model) == ("emergency", 65, model.name)
    assert rash.urgency not in ("routine", "self_care")
    answered = Case(text="I have rash.", ignore=["rash"], findings=[Finding(id="cough")])
    assert model.assess([answered])[0].differential[0].label == "Pneumonia"


def test_a_given_age_and_sex_overrule_the_report_s():
    assert with_person("x\nSex: Male, Age: 40\ny", 0.5, None) == "x\nSex: Male, Age: 0\ny"
    assert with_person("cough", None, "F") == "Sex: Female\ncough"


def test_notes_that_the_reader_cannot_read_still_get_the_user_s_labels(encoder, tmp_path):
    rows = [["text", "diagnosis"], *([f"market {place}", "AB"[place % 2]] for place in range(6))]
    train(Run(Source(write_rows(tmp_path / "own.csv", rows)), encoder, tmp_path / "model", QUICK, max_steps=1))
    scored, empty = ddxkit.load(tmp_path / "model").assess([Case(text="market"), Case(text=" ")])
    assert (scored.status, scored.urgency, empty.status) == ("uncertain", None, "insufficient")
    assert scored.differential[0].label in "AB"


def test_the_command_line_uses_the_folder_without_torch(trained):
    script = "import sys; sys.modules['torch'] = sys.modules['transformers'] = None; import ddxkit.cli as c; c.main()"

    def ddx(*arguments):
        return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False)

    answer = ddx("diagnose", "I have dysuria.", "--model", trained, "--format", "json")
    assert json.loads(answer.stdout)["differential"][0]["label"] == "Cystitis"
    refusal = ddx("train", "notes.csv", "--out", "unused")
    assert (refusal.returncode, "pip install '.[train]'" in refusal.stderr) == (2, True)


def test_a_hub_name_downloads_only_what_the_export_needs(trained, tmp_path, monkeypatch):
    def snapshot_download(name, allow_patterns):
        for file in allow_patterns:
            shutil.copy(trained / file, tmp_path)
        return str(tmp_path)

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    assert ddxkit.diagnose("I have fever.", model=ddxkit.load("someone/ddx")).differential[0].label == "Influenza"
    assert not (tmp_path / "model.safetensors").exists()


@pytest.mark.parametrize("name", ["genral", "", "./missing", "encoder/typo", "/no/such"])
def test_a_mistyped_model_names_the_choices_without_the_network(name, encoder, monkeypatch):
    monkeypatch.chdir(Path(encoder).parent)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: pytest.fail("went to the network"))
    with pytest.raises(InputError, match="use general, ddxplus"):
        ddxkit.load(name)
    with pytest.raises(InputError, match="not a trained text classifier"):
        ddxkit.load(encoder)


@pytest.mark.parametrize(("kind", "recipe"), [("distilbert", "default"), ("roberta", "paper")])
def test_a_ddxplus_folder_trains_and_its_patients_are_remembered(patients, tmp_path, kind, recipe):
    out = tmp_path / "model"
    summary = train(Run(Source(patients), make_encoder(tmp_path / kind, kind), out, RECIPES[recipe], max_steps=2))
    assert (len(summary.labels), summary.steps, summary.onnx_difference < 1e-4) == (49, 2, True)
    if recipe == "paper":
        assert (summary.batch_size, summary.learning_rate, summary.precision) == (16, 2e-5, "float32")
    assert ddxkit.evaluate(patients / "validate.csv", str(out), resamples=0).systems[0].n == 4
    with pytest.raises(InputError, match="trained on all 16"):
        ddxkit.evaluate(patients / "train.csv", str(out))


def test_the_paper_s_recipe_is_a_plain_adamw_loop(encoder, notes, tmp_path):
    short = [row for row in csv.reader(notes.read_text().splitlines()) if len(row[0]) < 80]
    source, recipe = Source(write_rows(tmp_path / "short.csv", short)), RECIPES["paper"]
    train(Run(source, encoder, tmp_path / "model", recipe, max_steps=5))
    data = load_data(source, 0)
    torch.manual_seed(0)
    plain = Classifier.untrained(encoder, data.labels)
    optimiser = torch.optim.AdamW(plain.parameters(), lr=2e-5, weight_decay=0.01)
    for batch in islice(batches(data.train, recipe, 16, 0), 5):
        inputs = plain.tokenizer([example.text for example in batch], padding=True, return_tensors="pt")
        targets = torch.tensor([[float(label in example.members) for label in data.labels] for example in batch])
        plain.model(**inputs, labels=targets).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    ours = load_file(tmp_path / "model" / "model.safetensors")
    assert_same_weights(ours, plain.model.state_dict(), 1e-6)


def command(notes, encoder, out, steps):
    options = ["--encoder", encoder, "--out", out, "--recipe", "paper", "--learning-rate", 0.003, "--max-steps", steps]
    return [DDX, "train", *map(str, [notes, *options])]


def in_process(notes, encoder, out, steps, **options):
    lines, recipe = [], replace(RECIPES["paper"], learning_rate=0.003)
    train(Run(Source(notes), encoder, out, recipe, steps, **options), lines.append)
    return load_file(out / "model.safetensors"), lines


def test_a_killed_run_resumes_to_the_very_same_weights(notes, tmp_path):
    encoder, out = make_encoder(tmp_path / "encoder", dropout=0.1), tmp_path / "killed"
    with subprocess.Popen([*command(notes, encoder, out, 60), "--checkpoint-steps", "5"]) as process:
        while process.poll() is None and not any(out.glob("checkpoint/*.pt")):
            time.sleep(0.005)
        process.kill()
    with pytest.raises(InputError, match="training is unfinished"):
        ddxkit.load(out)
    with pytest.raises(InputError, match="unfinished run with other data or settings"):
        in_process(notes, encoder, out, 60, seed=1)
    resumed, lines = in_process(notes, encoder, out, 60)
    assert lines[1].startswith("Resuming after step")
    assert not (out / "checkpoint").exists()
    assert_same_weights(resumed, in_process(notes, encoder, tmp_path / "unbroken", 60)[0], 1e-6)


def test_two_processes_learn_what_one_does(encoder, notes, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    launcher += ["--nproc-per-node=2", "--no-python"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    subprocess.run([*launcher, *command(notes, encoder, tmp_path / "two", 6)], check=True, env=environment)
    assert json.loads((tmp_path / "two" / "training.json").read_text())["processes"] == 2
    one, two = in_process(notes, encoder, tmp_path / "one", 6)[0], load_file(tmp_path / "two" / "model.safetensors")
    assert_same_weights(two, one, 1e-4)


def test_composed_batches_resume_at_any_step(patients):
    examples = load_data(Source(patients), 0).train
    unbroken = list(islice(batches(examples, RECIPES["default"], 1, 0), 40))
    for step in (1, 12, 15, 16, 30):
        assert list(islice(batches(examples, RECIPES["default"], 1, 0, step), 40 - step)) == unbroken[step:]
    assert len({batch[0].text for batch in unbroken}) > 30


def test_notes_deny_only_what_the_patient_lacks():
    patient = Patient(50, "M", ("E_53", "E_55_@_V_29", "E_56_@_7", "E_91", "E_45"))
    notes = [write_note(patient, random.Random(seed)).lower() for seed in range(300)]
    denials = [part for note in notes for part in note.split(". ") if part.startswith(("no ", "denies", "he denies"))]
    assert len(denials) > 50
    assert not any(re.search(r"chest pain|no fever\b|no cough\b", denial) for denial in denials)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "has no rows"),
        ([["cough", "A"], ["secret fever", ""]], "row 3 has no label"),
        ([["cough", "A"], [" ", "B"]], "row 3 has no text"),
        ([["cough", "A"], ["fever", " a"]], "has 1 labels"),
        ([["cough", "A"], ["cough", "B"]], "validation split empty"),
        ([["secret " * 2000, "A"], ["secret " * 3000, "B"]], "needs over 32 windows"),
    ],
)
def test_bad_data_is_refused_before_training(encoder, tmp_path, rows, message):
    source = Source(write_rows(tmp_path / "bad.csv", [["text", "diagnosis"], *rows]))
    with pytest.raises(InputError, match=message) as caught:
        train(Run(source, encoder, tmp_path / "model", QUICK))
    assert "secret" not in str(caught.value)
    assert not (tmp_path / "model").exists()


def test_an_unknown_label_or_encoder_is_refused_with_the_remedy(encoder, notes, tmp_path):
    other = write_rows(tmp_path / "other.csv", [["text", "diagnosis"], ["cough", "Pnemonia"]])
    run = Run(Source(notes), encoder, tmp_path / "model", QUICK)
    with pytest.raises(InputError, match=r"other\.csv, row 2: unknown label 'Pnemonia'"):
        train(replace(run, source=Source(notes, validation=other)))
    with pytest.raises(InputError, match="use bert, distilbert"):
        train(replace(run, encoder="brt"))
    with pytest.raises(InputError, match="download it and name its folder"):
        train(replace(run, encoder=str(tmp_path)))


def test_a_model_is_replaced_only_when_asked_and_other_files_stay(encoder, notes, trained, tmp_path):
    out = shutil.copytree(trained, tmp_path / "model")
    (out / "mine.txt").write_text("keep")
    with pytest.raises(InputError, match="--overwrite"):
        in_process(notes, encoder, out, 1)
    assert (out / "model.onnx").read_bytes() == (trained / "model.onnx").read_bytes()
    in_process(notes, encoder, out, 1, overwrite=True)
    assert (out / "model.onnx").read_bytes() != (trained / "model.onnx").read_bytes()
    assert (out / "mine.txt").read_text() == "keep"
