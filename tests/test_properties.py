"""What must hold for any input, tried on seeded random ones."""

import random

import pytest

import ddxkit
from ddxkit import Case, Finding
from ddxkit.ddxplus.catalogue import labels
from ddxkit.icd.tree import load_tree
from ddxkit.knowledge.conditions import bundled_conditions
from ddxkit.knowledge.picture import Picture
from ddxkit.models.general.model import bundled_reasoner
from ddxkit.scoring.results import Scores

SCRIPTS = [
    "e\u0301a\u0308\u0323 z\u0351\u036b",  # combining marks
    "😷👩🏽‍⚕️ 𝐁𝐨𝐥𝐝 𠮷 𐐀",  # beyond the basic plane
    "\u202bحرارة ٣٩\u202c \u200fשָׁלוֹם",  # right to left
    "İİİ ẞ ŉ ǅ ΟΔΟΣ ﬁﬂ",  # other lengths in another case or form
    "頭痛がします 한국어 한",
    "बुखार है ปวดหัว",
    "\ufeff\u200b\u00ad\0\x1b\ufffd",  # dropped by the tokenizer
    "３８ ½ ℃ ²\u00a0\u2011\t",
]
# A statement, its finding, and the words that the finding's span must cover.
STATEMENTS = [
    ("I have a cough", "cough", "cough"),
    ("There is no FEVER", "fever", "FEVER"),
    ("I am vomitting and I have a headahce", "head_pain", "headahce"),
    ("Her pulse is 130", "fast_pulse", "pulse is 130"),
    ("It began 3 weeks ago", "duration_weeks", "3 weeks"),
    ("The pain is 8/10", "severe_pain", "8/10"),
]
PADDING = "The bus was late again and the room was full of people. " * 2


def noise(rng):
    if rng.random() < 0.25:
        return "".join(chr(rng.choice([rng.randrange(0xA0, 0xD800), rng.randrange(0xE000, 0x20000)])) for _ in range(5))
    return "".join(rng.choices(rng.choice(SCRIPTS), k=5)) if rng.random() < 0.3 else rng.choice(SCRIPTS)


@pytest.mark.parametrize("model", ["general", "ddxplus"])
def test_spans_index_the_text_as_given_in_any_script(model):
    rng, notes = random.Random(0), []
    for _ in range(200):
        chosen = rng.sample(STATEMENTS, 3)
        parts = [noise(rng) + rng.choice([" ", ". ", "\n", "\r\n"]) + statement for statement, _, _ in chosen]
        notes.append((". ".join([*parts, PADDING + noise(rng)]), chosen))
    checked = 0
    for (text, chosen), found in zip(notes, ddxkit.load(model).assess([Case(text=t) for t, _ in notes]), strict=True):
        assert all(0 <= f.start < f.end <= len(text) and text[f.start : f.end].strip() for f in found.findings)
        assert all(phrase in text for phrase in found.unread)
        spans = {finding.id: text[finding.start : finding.end] for finding in found.findings}
        for _, finding, words in chosen:
            if finding in spans:
                assert spans[finding] == words, ascii(text)
                checked += 1
    assert checked > 0.9 * 3 * len(notes)


def metrics(system):
    """Every mean of a system, overall and in each breakdown."""
    for scores in (system, *system.levels.values(), *system.chapters.values()):
        yield from (
            (name, value)
            for name in Scores.model_fields
            if name != "n" and (value := getattr(scores, name)) is not None
        )


@pytest.mark.parametrize("seed", range(12))
def test_scores_lie_in_0_to_1_and_a_list_scores_1_against_itself(seed):
    rng, is_closed = random.Random(seed), seed % 3 == 0
    strange = ["heart attack", "flurbic syndrome", "頭痛", "Pneumonia (J18.9)", "j189", "J18", "B20"]
    pool = [entry.label for entry in labels()] if is_closed else rng.sample(load_tree().codes, 30) + strange
    count = rng.choice([1, 2, 40])
    lists = [rng.choices(pool, k=rng.randint(1, 20)) for _ in range(count)]
    gold = [{"diagnosis": names[0], "differential": names} for names in lists]
    answers = {
        "itself": lists,
        "random": [rng.choices(pool, k=rng.randint(0, 20)) for _ in lists],
        "mute": [[]] * count,
    }
    top = rng.choice([None, 1, 5])
    rules = {"depth": rng.choice([None, 1, 3, 7]), "match": rng.choice(["category", "code"]), "top": top}
    board = ddxkit.score(gold, answers, **rules, gold_top=top, resamples=50)
    for system in board.systems:
        bounds = [bound for interval in system.intervals.values() for bound in interval]
        assert all(
            0 <= value <= 1 for value in [*(v for _, v in metrics(system)), *bounds, system.answered, system.unmapped]
        )
    assert all(0 <= test.p <= 1 and -1 <= test.difference <= 1 for test in board.comparisons)
    itself, mute = (next(system for system in board.systems if system.name == name) for name in ("itself", "mute"))
    assert {(name == "hamming_loss", value) for name, value in metrics(itself)} <= {(True, 0), (False, 1)}
    assert {value for name, value in metrics(mute) if name != "hamming_loss"} == {0}
    reported = {name for name, _ in metrics(itself)}
    assert reported >= (Scores.model_fields.keys() - {"n"} if is_closed else {"top1", "top5", "hdp", "hdr", "hdf1"})


def test_denying_a_typical_finding_never_raises_a_conditions_score():
    rng, reasoner, conditions = random.Random(0), bundled_reasoner(), bundled_conditions()
    anything = sorted({key.partition("@")[0] for condition in conditions for key in condition.findings})
    lowered = tried = 0
    for column, condition in enumerate(conditions):
        shares = {key.partition("@")[0]: share for key, share in condition.findings.items()}
        typical = [key for key, share in shares.items() if share >= 0.3]
        for denied in rng.sample(typical, min(3, len(typical))):
            others = {*rng.choices(list(shares), k=rng.randint(0, 12)), *rng.sample(anything, rng.randint(0, 8))}
            statuses = ["present"] * 3 + ["absent", "uncertain"]
            findings = [
                Finding(id=other, status=rng.choice(statuses), start=0, end=1) for other in sorted(others - {denied})
            ]
            person = rng.choice([None, 0.1, 7, 40, 90]), rng.choice([None, "F", "M"])
            pictures = Picture(findings), Picture([*findings, Finding(id=denied, status="absent")])
            before, after = (reasoner.weigh(picture, *person).scores[column] for picture in pictures)
            assert after <= before + 1e-4, (condition.name, denied, [(f.id, f.status) for f in findings])
            lowered += after < before
            tried += 1
    assert lowered > 0.7 * tried > 1000


def test_a_wide_denial_after_narrow_ones_does_not_raise_the_score():
    column = [condition.name for condition in bundled_conditions()].index("Cervical ectropion")
    denials = [Finding(id=key, status="absent") for key in ("bleeding_after_sex", "bleeding_between_periods")]
    before, after = (
        bundled_reasoner().weigh(Picture([Finding(id="painless"), *findings]), 40, "F").scores[column]
        for findings in (denials, [*denials, Finding(id="vaginal_bleeding", status="absent")])
    )
    assert after <= before + 1e-4
