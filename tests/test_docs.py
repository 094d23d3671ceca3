"""The manual's examples run, in a copy of examples/."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import ddxkit
from ddxkit.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a download, a cluster or data that is not ours, or never end. Their options are still checked.
NOT_RUN = re.compile(r"ddx (train|serve)|--model models/|--ray \w|avey|\.csv\.gz")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [found[0] for line in lines if (found := re.search(r"\bddx .*", line))]


def llm_answer(request):
    if "code" in request["response_format"]["json_schema"]["schema"]["properties"]:
        return json.dumps({"code": re.search(r"[A-Z]\d\d[.\w]*", request["messages"][-1]["content"])[0]})
    return json.dumps({"differential": ["Pneumonia"]})


@pytest.mark.parametrize("code", [code for page in PAGES for code in blocks(page, "python")])
def test_python_example(code):
    assert "assert " in code
    exec(code, {})


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, tmp_path, llm_server):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    llm_server.answer = llm_answer
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "DDX_LLM_BASE_URL": llm_server.url}
    for command in commands(page):
        if NOT_RUN.search(command):
            _, name, *arguments = shlex.split(command, comments=True)
            typer.main.get_command(app).commands[name].make_context(name, arguments)
            continue
        files = set(folder.iterdir())
        result = subprocess.run(
            command, shell=True, cwd=folder, env=environment, input="", capture_output=True, text=True
        )
        assert result.returncode == 0, f"{command}: {result.stderr}"
        assert result.stdout or set(folder.iterdir()) > files, command


def test_the_example_condition_is_the_manual_s_and_is_found():
    path = ROOT / "examples" / "mine.txt"
    assert blocks(ROOT / "docs" / "knowledge.md", "ini") == [path.read_text(encoding="utf-8")]
    model = ddxkit.load(conditions=path)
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
