import pytest

from ddxkit.errors import InputError
from ddxkit.files.cases import Columns
from ddxkit.schema import Assessment, Diagnosis
from ddxkit.scoring.api import score

GOLD = "id,diagnosis,differential,age\n007,J18.9,J18.9; J20.9,70\n8,I10,I10,6 months\n"


@pytest.fixture
def run(tmp_path):
    def scored(*answers, gold=GOLD, **options):
        paths = [tmp_path / f"{name}.csv" for name in ("gold", "first", "second")]
        for path, text in zip(paths, [gold, *answers], strict=False):
            path.write_text(text)
        return score(paths[0], paths[1 : 1 + len(answers)], resamples=0, **options)

    return scored


def recalls(board):
    return {system.name: system.recall for system in board.systems}


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["id,differential\n8,I10\n007,J18.9\n"], {"first": 0.75}),
        (["ID;System;Answer\n8;A;I10\n8;B;\n007;A;J18.9\n007;B;J20.9\n"], {"A": 0.75, "B": 0.25}),
        (["id,GPT-4.1,Our Model,seconds\n007,J18.9,,1.5\n8,I10,I10,2\n"], {"GPT-4.1": 0.75, "Our Model": 0.5}),
        (["id,Diagnosis 2,Diagnosis 1\n007,J20.9,J18.9\n8,,I10\n"], {"first": 1}),
        (["id,rank,name\n007,1,J18.9\n007,2,J20.9\n8,1,I10\n"], {"first": 1}),
        (["differential\nJ18.9\nI10\n", "id,model,differential\n8,m,I10\n"], {"first": 0.75, "m": 0.5}),
    ],
)
def test_layouts(run, answers, expected):
    assert recalls(run(*answers)) == expected


def test_gold_and_answers_in_one_file(run):
    both = 'GT,Diagnosis 1\nJ18.9,"1. I10: unlikely\n2. J18.9: fits"\n'
    board = run(both, gold=both)
    assert (board.systems[0].top1, board.systems[0].top3, board.systems[0].f1) == (0, 1, None)
    assert "only a final diagnosis" in board.notes[0]


def test_python_objects():
    gold = {"a": ["J18.9"], "b": ["I10"]}
    assessment = Assessment(id="b", model="m", status="ok", differential=[Diagnosis(name="High BP", icd10="I10")])
    assert recalls(score(gold, [assessment])) == {"m": 0.5}
    assert recalls(score(gold, {"b": ["I10"]})) == {"system": 0.5}
    assert recalls(score(gold, {"x": gold, "y": [["J18.9"], []]})) == {"x": 1, "y": 0.5}


def test_ids_that_do_not_match_are_reported(run):
    board = run("id,differential\n7,J18.9\n8,I10\n")
    (system,) = board.systems
    assert (system.n, system.answered, system.hdr) == (2, 0.5, 0.5)
    assert (system.missing_ids, system.unknown_ids) == (["007"], ["7"])
    assert ["'007'" in note for note in board.notes] == [True, False, True]
    assert "'7' is not '007'" in board.notes[-1]


def test_bad_rows_and_codes_are_named_and_the_rest_scored(run):
    board = run('id,differential\n007,"[""J18.9"\n8,I10; B23.0\n9,I10\n', gold=GOLD + "9,,,\n")
    assert (board.systems[0].n, board.systems[0].recall, board.systems[0].unmapped) == (2, 0.5, 0.5)
    no_gold, damaged, invalid = board.problems
    assert "gold.csv, row 4" in no_gold
    assert "first.csv, row 2" in damaged
    assert "B23.0" in invalid
    assert "WHO" in invalid


@pytest.mark.parametrize(
    ("gold", "answers", "message"),
    [
        (GOLD + "8,I10,,\n", "id,differential\n8,I10\n", "row 4: the id '8' is used twice"),
        (GOLD, "id,differential\n8,I10\n8,I10\n", "row 3: first answers id '8' twice"),
        (GOLD, "id,differential\ncase-8,I10\n", "it has 'case-8', the gold has '007'"),
        (GOLD, "differential\nI10\n", "no 'id' column"),
        (GOLD, "id,seconds\n8,3\n", "its columns are: id, seconds"),
        ("id,label\n8,I10\n", "id,differential\n8,I10\n", "its columns are: id, label"),
    ],
)
def test_unusable_input(run, gold, answers, message):
    with pytest.raises(InputError, match=message):
        run(answers, gold=gold)


def test_groups(run):
    groups = run("id,differential\n8,I10\n", by="Age").systems[0].groups
    assert {group: (scores.n, scores.top1) for group, scores in groups.items()} == {"0-17": (1, 1), "65+": (1, 0)}


def test_a_comma_does_not_split_a_ranked_column(run):
    board = run('id,Dx 1,Dx 2\n8,"Hand, foot and mouth disease",I10\n')
    assert (board.systems[0].precision, board.systems[0].top1, board.systems[0].top3) == (0.25, 0, 0.5)


def test_a_stray_row_is_not_a_system(run):
    board = run("id,system,differential\n8,A,I10\nTotal,,\n")
    assert list(recalls(board)) == ["A"]
    assert "row 3: no system" in board.problems[0]


def test_ids_that_a_spreadsheet_changed_are_pointed_out(run):
    with pytest.raises(InputError, match="compared as text, so '7' is not '007'"):
        run("id,differential\n7,J18.9\n8.0,I10\n")


@pytest.mark.parametrize("ranks", [("2", "10"), ("2.0", "1e+01"), ("#2", "10"), ("2nd", "10th"), ("\uff12", "10")])
def test_ranks_are_numbers(run, ranks):
    board = run("id,rank,name\n007,{1},I10\n007,{0},J18.9\n8,,\n".format(*ranks))
    assert (board.systems[0].top1, board.systems[0].answered, board.problems) == (0.5, 0.5, [])


@pytest.mark.parametrize("rank", ["", "n/a"])
def test_a_rank_that_is_not_a_number_is_named(run, rank):
    board = run(f"id,rank,name\n007,1,J18.9\n007,{rank},J20.9\n8,1,I10\n")
    assert "row 3: the rank is not a number" in board.problems[0]


def test_ranked_rows_keep_their_id_column_when_the_golds_has_another_name(run):
    board = run("id,rank,name\n007,1,J18.9\n8,1,I10\n", gold=GOLD.replace("id", "case"), columns=Columns(id="case"))
    assert recalls(board) == {"first": 0.75}


def test_a_system_spelled_in_two_ways(run):
    assert recalls(run("id,system,differential\n007,Ren\u00e9,J18.9\n8,Rene\u0301,I10\n")) == {"Ren\u00e9": 0.75}
    board = run("id,system,differential\n007,Ada,J18.9\n8,ADA.,I10\n")
    assert "'ADA.', 'Ada' are scored as different systems" in board.notes[-1]


def test_remarks_are_not_a_system(run):
    assert recalls(run("id,A,Remarks\n007,J18.9,check this\n8,I10,\n")) == {"A": 0.75}


def test_a_first_row_of_dashes_is_an_empty_answer_and_not_units(run):
    assert recalls(run("A,B\n-,-\nI10,J45\n")) == {"A": 0.5, "B": 0}


def test_a_json_file_of_lists_by_system_and_id_is_not_scored_in_order(tmp_path):
    (tmp_path / "answers.json").write_text('{"A": {"2": ["I10"], "1": ["J18.9"]}}')
    with pytest.raises(InputError, match="no 'id' column"):
        score({"1": ["J18.9"], "2": ["I10"]}, tmp_path / "answers.json")
