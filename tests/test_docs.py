"""The manual's examples run and do what they say, its links resolve, and its words are the field's own."""

import json
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

from promptlab import Prompt
from promptlab.cli import main
from tests.real import SEARCH_MODELS

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "README.zh.md", *sorted((ROOT / "docs").glob("*.md"))]
TICKETS = pd.read_csv(ROOT / "docs" / "tickets.csv")
WRITING_OPTIONS = ("--out", "--save", "--build", "--predictions", "--report")
OTHER_PAGES = [ROOT / "CHANGELOG.md", ROOT / "data" / "README.md"]
AVOIDED = re.compile(
    r"used for choosing|tuning rows?\b|held[- ]back|order's share|\b(?:rivals?|figures?|cuts?)\b|flatter"
    r"|could be luck|really better|give or take|picked for doubt|mask states?\b|preparations?\b",
    re.IGNORECASE,
)


def prose_of(page):
    """Return a page's text without its code, whose names may be anything."""
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    return re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)


def links_in(page):
    """Return the file and the anchor of each link and picture that points into the repository."""
    targets = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def anchors_of(page):
    """Return the anchors that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples_in(page):
    """Return each Python block and each command of a page, with its language."""
    examples = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        commands = re.findall(r"^promptlab (.*)", block.replace("\\\n", ""), re.MULTILINE)
        examples += [(language, block)] if language == "python" else [("sh", command) for command in commands]
    return examples


def check_written(path):
    """Open what a command has written: a prompt, a trained folder, predictions for the tickets, or a report."""
    if path.suffix in ("", ".json"):
        assert len(Prompt.load(path if path.suffix else path / "prompt.json").labels) >= 2
    elif path.suffix == ".html":
        assert re.search(r"<h1>.*\d%", path.read_text(encoding="utf-8"))
    else:
        table = pd.read_csv(path) if path.suffix == ".csv" else pd.read_excel(path)
        assert table.text.tolist() == TICKETS.text.tolist()
        assert table.probability.between(0, 1).all()
        if not set(table.prediction) <= {"negative", "positive"}:  # one example tries a sentiment prompt on the tickets
            assert (table.prediction == TICKETS.category).mean() >= 0.75


def check_command(command, capsys):
    arguments = shlex.split(command, comments=True)
    assert main(arguments) == 0, command
    printed = capsys.readouterr().out
    written = [Path(value) for option, value in pairwise(arguments) if option in WRITING_OPTIONS]
    assert printed.strip() or written, command
    if "--json" in arguments:
        assert json.loads(printed)
    for path in written:
        check_written(path)


@pytest.mark.parametrize("page", PAGES + OTHER_PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    links = links_in(page)
    assert [path for path, _ in links if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in links if anchor and anchor not in anchors_of(path)] == []


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {path for path, _ in links_in(ROOT / "README.md")}
    assert set(ROOT.glob("docs/images/*")) <= {path for page in PAGES for path, _ in links_in(page)}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "data/README.md", ROOT / "docs/tour.ipynb"], ids=lambda page: page.name
)
def test_the_words_are_plain(page):
    assert AVOIDED.findall(" ".join(prose_of(page).split())) == []


def test_the_unlabelled_tickets_are_the_tickets_without_their_labels():
    assert pd.read_csv(ROOT / "docs" / "tickets-unlabelled.csv").equals(TICKETS[["text"]])


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=lambda page: page.name)
def test_examples(page, real_model, real_imdb, tmp_path, monkeypatch, capsys):
    text = page.read_text(encoding="utf-8")
    for model in ("bert-base-uncased", *re.findall(r'model="([\w-]+)"', text)):
        real_model(model)
    if "promptlab build" in text or "lab.build" in text:
        for model in SEARCH_MODELS:
            real_model(model)
    (tmp_path / "docs").mkdir()
    for file in ROOT.glob("docs/*.csv"):
        shutil.copy(file, tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("promptlab.engine.training.steps_for", lambda _rows: 6)
    scope = {}
    for language, example in examples_in(page):
        if language == "python":
            exec(example, scope)
            assert capsys.readouterr().out.splitlines() == re.findall(r"^print\(.*  # (.*)", example, re.MULTILINE)
        else:
            check_command(example, capsys)
