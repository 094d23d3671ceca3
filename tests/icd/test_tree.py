import random

import pytest

from ddxkit.errors import InputError
from ddxkit.icd.conventions import Conventions
from ddxkit.icd.tree import Node, load_tree


def test_paths_and_titles_agree_with_the_library_that_ships_the_list():
    import simple_icd_10_cm as oracle

    tree = load_tree()
    codes = [code for code in oracle.get_all_codes() if not oracle.is_chapter_or_block(code)]
    for code in random.Random(0).sample(codes, 3000):
        chapter, *below = tree.path(code)
        *ancestors, chapter_number = oracle.get_ancestors(code)
        assert [node.id for node in below] == [*reversed(ancestors), code]
        assert chapter.id in oracle.get_description(chapter_number)
        assert oracle.get_description(code).startswith(tree.title(code))


def test_a_section_and_a_category_of_one_name_are_two_nodes():
    tree = load_tree()
    assert tree.path("B20") == (Node("chapter", "A00-B99"), Node("section", "B20"), Node("category", "B20"))
    assert tree.title(Node("chapter", "J00-J99")) == "Diseases of the respiratory system"
    assert len(tree.chapters) == 22


@pytest.mark.parametrize(
    ("text", "code"),
    [("j189", "J18.9"), (" J18.9 ", "J18.9"), ("J18.-", "J18"), ("t782xxa", "T78.2XXA"), ("J18.7", None), ("", None)],
)
def test_codes_are_read_as_people_write_them(text, code):
    assert load_tree().normalise(text) == code


def test_a_range_of_the_code_list_is_not_a_code():
    assert "C64.-C68" not in load_tree()


def test_a_who_code_is_named_as_one():
    with pytest.raises(InputError, match=r"B23\.0 is not in ICD-10-CM.*WHO"):
        load_tree().require("B23.0")


@pytest.mark.parametrize(
    ("code", "default"),
    [
        ("J18", "J18.9"),
        ("K35", "K35.80"),
        ("H04.12", "H04.129"),
        ("T39.1", "T39.1X1"),
        ("I48", "I48.9"),
        ("I10", "I10"),
    ],
)
def test_default_codes_add_no_detail(code, default):
    assert Conventions(load_tree()).default(code) == default


def test_sides():
    conventions = Conventions(load_tree())
    assert conventions.without_side("H66.92") == "H66.90"
    assert conventions.without_side("I50.1") == "I50.1"
    assert conventions.with_side("G56.00", "bilateral") == "G56.03"
    assert conventions.with_side("J18.9", "left") == "J18.9"
