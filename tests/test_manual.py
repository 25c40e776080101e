"""The README's and the manual's commands and snippets run as written.

A block fenced as `sh` or `python` runs. One marked `sh needs-data` or `python needs-data` takes outside data, weights,
a server or hours; other tests run those in a tiny form.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from hf_covers_cli.arguments import parser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, fence):
    return re.findall(rf"^```{fence}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(block):
    parts = re.split(r"&&|\n", block.replace("\\\n", " "))
    return [words[1:] for part in parts if (words := shlex.split(part, comments=True)) and words[0] == "hf-covers"]


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "recipes", tmp_path / "recipes")
    shutil.copytree(ROOT / "model_cards", tmp_path / "model_cards")
    shutil.copytree(ROOT / "spaces", tmp_path / "spaces")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_as_written_and_its_links_lead_somewhere(page, in_a_clone, command):
    for words in (words for block in blocks(page, "sh") for words in commands(block)):
        assert command(*words)[0] == 0, words
    for words in (words for block in blocks(page, "sh needs-data") for words in commands(block)):
        assert parser().parse_args(words).command
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_notebook_runs(in_a_clone, monkeypatch):
    monkeypatch.chdir("examples")
    names = {}
    for cell in json.loads(Path("from-song-to-model.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["cover"].notes
    assert names["history"][-1]["loss"] < names["history"][0]["loss"]
