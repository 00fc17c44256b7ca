"""Every Python example and every promptlab command in the docs runs, and prints what its comment says."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from promptlab.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, real_model, real_imdb, tmp_path, monkeypatch, capsys):
    text = page.read_text(encoding="utf-8")
    for model in ("bert-base-uncased", *re.findall(r'model="([\w-]+)"', text)):
        real_model(model)
    if "promptlab build" in text:
        real_model("SmolLM2-135M-Instruct")
        real_model("roberta-base")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / "docs" / "tickets.csv", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("promptlab.engine.training.steps_for", lambda _rows: 6)
    scope = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        capsys.readouterr()
        if language == "python":
            exec(block, scope)
            assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*  # (.*)", block, re.MULTILINE)
        for command in re.findall(r"^promptlab (.*)", block.replace("\\\n", ""), re.MULTILINE):
            assert main(shlex.split(command, comments=True)) == 0, command
