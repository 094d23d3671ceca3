import random

import numpy as np
import pytest
from hiclass import metrics as hiclass
from scipy import stats
from sklearn import metrics as sklearn
from sklearn.preprocessing import MultiLabelBinarizer

from ddxkit.ddxplus.catalogue import labels
from ddxkit.icd.coder import Coder
from ddxkit.icd.tree import load_tree
from ddxkit.scoring.api import score
from ddxkit.scoring.bootstrap import intervals, resampled_means
from ddxkit.scoring.flat import calibration_error
from ddxkit.scoring.overlap import NO_NODE, Distinct
from ddxkit.scoring.paths import pack, tree_paths


def scored(gold, predictions, **rules):
    return score(gold, predictions, **{"resamples": 0, **rules}).systems[0]


def random_lists(pool, count, seed, longest=6):
    chance = random.Random(seed)
    return [chance.choices(pool, k=chance.randint(1, longest)) for _ in range(count)]


@pytest.mark.parametrize(
    ("gold", "predicted", "hdp", "hdr"),
    [
        ("J18.9", ["J18"], 1, 0.75),
        ("J18.9", ["J20.9"], 0.25, 0.25),
        ("J18.9", ["J18.9", "J15.9"], 2 / 3, 1),
        ("B20", ["A15"], 1 / 3, 1 / 3),
        ("J18.9", [], 0, 0),
        ("J18.9", ["j189", "J18.9"], 1, 1),
        ("J18.9", ["J18.9", "flurbic syndrome"], 0.5, 1),
        ("flurbic syndrome", ["Flurbic  Syndrome"], 1, 1),
        ("flurbic syndrome", ["zorblat qwix"], 0, 0),
    ],
)
def test_golden_values(gold, predicted, hdp, hdr):
    system = scored([[gold]], [predicted])
    assert (system.hdp, system.hdr) == pytest.approx((hdp, hdr))


@pytest.mark.parametrize("depth", [None, 4])
def test_hdp_and_hdr_equal_hiclass(depth):
    tree = load_tree()
    pool = random.Random(0).sample(tree.codes, 150) + tree.codes[9000:9100] + ["B20", "C50", "S22.39XA"]
    # Codes out of the alphabet's order, and those whose X is or is not a node.
    pool += 10 * ["C43.9", "C4A.9", "C45.0", "C7A.1", "C76.0", "C80.1", "T78.2", "T78.2XXA", "T78.2XXD", "T39.1X1A"]
    gold, predicted = random_lists(pool, 1100, seed=1), random_lists(pool, 1100, seed=2)

    def padded(lists):
        paths = [[[":".join(node) for node in tree.path(code)[:depth]] for code in codes] for codes in lists]
        return np.array([[path + [""] * (7 - len(path)) for path in case + [[]] * (6 - len(case))] for case in paths])

    system = scored(gold, predicted, depth=depth)
    precision = hiclass.precision(padded(gold), padded(predicted), "macro")
    recall = hiclass.recall(padded(gold), padded(predicted), "macro")
    assert (system.hdp, system.hdr) == pytest.approx((precision, recall), abs=1e-12)
    assert system.hdf1 == pytest.approx(stats.hmean([precision, recall]))
    assert scored(gold, gold, depth=depth).hdf1 == 1


def test_every_code_has_the_path_that_the_tree_gives():
    tree = load_tree()
    codes = sorted({*tree.codes, *tree.extended_codes})
    paths = tree_paths(tree, Distinct.of(pack(codes)), None)
    nodes = {code[:end] for code in codes for end in (3, 5, 6, 7, 8) if code[:end] in tree}
    nodes |= {node for group in tree.groups.values() for node in group}
    is_node = paths.nodes != NO_NODE
    # Each node stands in one run of columns, which is what the counting relies on.
    assert (is_node & (np.diff(paths.nodes, prepend=NO_NODE) != 0)).sum() == len(nodes)
    lengths = [2 + sum(code[:end] in nodes for end in range(3, len(code) + 1)) for code in codes]
    assert is_node.sum(axis=0)[paths.columns].tolist() == lengths


@pytest.mark.parametrize("seed", range(5))
def test_scores_are_fractions_and_a_list_scores_1_against_itself(seed):
    pool = [*random.Random(seed).sample(load_tree().codes, 30), "B23.0", "j189", "T78.2XXA"]
    gold = random_lists(pool, 50, seed)
    board = score(gold, {"same": gold, "other": random_lists(pool, 50, seed + 100)}, resamples=50)
    same, other = board.systems
    assert (same.name, same.f1, same.hdf1) == ("same", 1, 1)
    for scores in (other, *other.levels.values(), *other.chapters.values()):
        assert all(0 <= value <= 1 for value in (scores.hdp, scores.hdr, scores.hdf1))


def test_flat_metrics_equal_scikit_learn():
    pool = [entry.label for entry in labels()]
    gold, predicted = random_lists(pool, 300, seed=3, longest=15), [*random_lists(pool, 299, seed=4, longest=15), []]
    system = scored([{"diagnosis": names[0], "differential": names} for names in gold], predicted)
    truth, answer = map(MultiLabelBinarizer(classes=pool).fit_transform, (gold, predicted))
    expected = sklearn.precision_recall_fscore_support(truth, answer, average="samples", zero_division=0)[:3]
    assert (system.precision, system.recall, system.f1) == pytest.approx(expected)
    assert system.hamming_loss == pytest.approx(sklearn.hamming_loss(truth, answer))
    assert system.gtd == np.mean([names[0] in answer for names, answer in zip(gold, predicted, strict=True)])
    assert system.gtd_top3 == np.mean([names[0] in answer[:3] for names, answer in zip(gold, predicted, strict=True)])


@pytest.mark.parametrize(
    ("gold", "predicted", "match", "top1", "top3"),
    [
        ({"diagnosis": "J18.9"}, ["I10", "J18.1"], "category", 0, 1),
        ({"diagnosis": "J18.9"}, ["J18.1", "J18.9"], "code", 0, 1),
        ({"diagnosis": "J18.9"}, ["I10", "I10", "I10", "J18.9"], "category", 0, 0),
        ({"diagnosis": "J18.9", "accepted_codes": ["J15", "J18.9"]}, ["J18.1", "J15.4"], "category", 0, 1),
        ({"diagnosis": "Croup", "accepted_codes": ["J38"]}, ["croup"], "category", 1, 1),
        ({"accepted_codes": "I20.0"}, ["I20", "I20.0"], "category", 0, 1),
    ],
)
def test_what_counts_as_a_hit(gold, predicted, match, top1, top3):
    system = scored([gold], [predicted], match=match)
    assert (system.top1, system.top3) == (top1, top3)


def test_a_name_gets_the_same_code_as_gold_and_as_answer():
    assert scored([["Pneumonia"]], [[{"name": "pneumonia", "icd10": "J15.9"}]]).hdf1 == 1
    assert scored([[{"name": "Our term", "icd10": "J18.9"}]], [["our term"]]).hdf1 == 1
    assert scored([[{"name": "x", "icd10": "J18.9"}]], [[{"name": "x", "icd10": "J20.9"}]]).hdf1 == 0.25


def test_levels_chapters_and_cuts():
    gold, predicted = [["J18.9", "I10"], ["J45.909"]], [["J18.1", "K35.80"], ["I10"]]
    system = scored(gold, predicted)
    assert {level: scores.hdr for level, scores in system.levels.items()} == {
        "chapter": 0.25,
        "section": 0.25,
        "category": 0.25,
        "subcategory": 0,
    }
    by_chapter = {chapter: (scores.n, scores.hdp, scores.hdr) for chapter, scores in system.chapters.items()}
    assert by_chapter == {"I00-I99": (1, 0, 0), "J00-J99": (2, 0.375, 0.375)}
    cut = score(gold, predicted, top=1, gold_top=1, resamples=0)
    assert cut.systems[0].hdf1 == 0.375
    assert "top:1|gold-top:1" in cut.signature


@pytest.mark.parametrize("count", [400, 20_000])
def test_intervals_agree_with_the_normal_approximation(count):
    values = np.random.default_rng(5).beta(2, 3, count)
    [(low, high)] = intervals(resampled_means({"f1": values}, 1000)["f1"][None])
    assert (low + high) / 2 == pytest.approx(values.mean(), abs=0.3 * stats.sem(values))
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


def test_tests_are_paired_and_ranks_shift():
    gold = [{"diagnosis": "J18.9", "differential": ["J18.9", "J20.9", "I10"]}] * 100
    wide = [["J18.9"]] * 50 + [["K35.80"]] * 50
    near = [["J18.9", "J20.9", "I10"]] * 42 + [["J15.9", "J20.9", "I10"]] * 58
    board = score(gold, {"wide": wide, "near": near, "twin": wide})
    assert [(s.name, s.rank_top5, s.rank_hdf1, s.rank_shift) for s in board.systems] == [
        ("near", 3, 1, 2),
        ("twin", 1, 2, -1),
        ("wide", 1, 2, -1),
    ]
    tests = {(each.first, each.second, each.metric): each for each in board.comparisons}
    assert tests["twin", "wide", "hdf1"].p == 1
    assert tests["near", "wide", "top5"].difference == pytest.approx(-0.08)
    assert tests["near", "wide", "top5"].p < 0.02 < stats.fisher_exact([[42, 58], [50, 50]]).pvalue
    assert board == score(gold, {"wide": wide, "near": near, "twin": wide})


def test_calibration_error():
    confidences, right = np.array([0.95, 0.95, 1.0, 0.25, np.nan]), np.array([1, 0, 1, 1, 0.0])
    assert calibration_error(confidences, right) == pytest.approx((0.9 + 0.75) / 4)


def test_overrides_overrule_labels_and_given_codes():
    coder = Coder(overrides={"croup": "J38.5", "our term": "J38.5"})
    board = score([["Croup"]], [[{"name": "Our term", "icd10": "I10"}]], coder=coder)
    assert board.systems[0].hdf1 == 1
    assert "overrides" in board.signature


def test_real_answers_are_read_and_coded(shared_data):
    board = score(shared_data / "vignettes/avey.jsonl", shared_data / "differentials/avey_systems.jsonl")
    assert (len(board.systems), board.problems) == (11, [])
    assert min(system.answered for system in board.systems) == 16 / 200
    assert max(system.unmapped for system in board.systems) < 0.05
