"""The manual's Python examples run, where they need no file or server of the reader's own."""

import re
from pathlib import Path

import pytest

import ddxkit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("code", [code for page in PAGES for code in blocks(page, "python") if "assert " in code])
def test_example(code):
    exec(code, {})


def test_the_example_condition_is_found(tmp_path):
    (tmp_path / "mine.txt").write_text(blocks(ROOT / "docs" / "knowledge.md", "ini")[0], encoding="utf-8")
    model = ddxkit.load(conditions=tmp_path / "mine.txt")
    assessment = ddxkit.diagnose("Welder, breathed in fumes today, now fever and chills", model=model)
    assert "Metal fume fever" in [entry.name for entry in assessment.differential]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
