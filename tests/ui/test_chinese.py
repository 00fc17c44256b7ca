"""The page in Chinese: each visitor has a language of their own, and no part shows English that was never marked."""

import json
import re
from html import unescape

import gradio as gr
import pytest

from promptlab.datasets.task import tasks
from promptlab.engine import training
from promptlab.host.paths import trained_folder
from promptlab.lessons.shipped import LESSONS
from promptlab.messages import CHINESE_CATALOGUE, speaking
from promptlab.model.checkpoint import LISTED
from promptlab.prompt.file import preset_names
from promptlab.ui.framework.components import fixed_in
from promptlab.ui.learn import _LESSONS
from promptlab.ui.page import PAGE
from tests import tiny

CHINESE = re.compile("[\u4e00-\u9fff]")
WORD = re.compile(r"\b[a-z]{3,}\b(?!…)", re.ASCII)  # not a truncated word


def words_in(*texts):
    return set(WORD.findall(" ".join(texts).lower()))


def text_of(markup):
    """Return what a visitor reads or hears of some markup, apart from code, quotations and links to papers."""
    markup = re.sub(r'<(code|pre|style|script)\b.*?</\1>|<a href="https.*?</a>|“.*?”', " ", markup, flags=re.DOTALL)
    spoken = re.findall(r'\b(?:title|aria-label|placeholder)="([^"]*)"', markup)
    return unescape(" ".join([re.sub("<[^>]*>", " ", markup), *spoken]))


def texts_in(window):
    """Yield the texts of the panels, the fields' labels and the charts."""
    yield from map(text_of, window.panels.values())
    yield from (text for name, text in window.fields.items() if name.endswith(("_label", "_summary")))
    for figure in filter(None, window.plots.values()):
        chart = json.dumps(json.loads(figure.to_json()), ensure_ascii=False)
        yield from map(text_of, re.findall(r'"(?:text|name|ticktext)": ("[^"]*"|\[.*?])', chart))


@pytest.fixture
def unmarked(prompt):
    """`unmarked(texts)` gives the English words that are neither data, nor names, nor kept by a translation."""
    translations = re.findall("^msgstr.*", CHINESE_CATALOGUE.read_text(encoding="utf-8"), re.MULTILINE)
    known = words_in(
        *(re.sub(r"{.*?}|\[\[.*?\||%\(\w+\)|“.*?”|`.*?`", "", one) for one in translations),
        *tiny.wordpiece().vocab,
        *LISTED,
        *preset_names(),
        *(task.name for task in tasks().values()),
        *(text for examples in tasks()["imdb"].examples.values() for text in examples.values()),
        *(one.template for one in tasks()["imdb"].templates),
        *LESSONS["texts"]["english"].values(),
        *LESSONS["other_vector_words"]["english"],
        tasks()["imdb"].source.repo,
        prompt.model,
        str(trained_folder()),
        "English lab mine.csv",  # the switch, the logo's second half, and the walk's file
    )
    return lambda texts: sorted(words_in(*texts) - known)


def test_two_windows_share_a_run_and_each_reads_it_in_its_own_language(window):
    chinese = window.reopened("zh")
    for one in (window, chinese):
        one.act("tab", "evaluate")
    window.act("start")
    chinese.until(lambda: "已评估 60 条" in chinese["tiles"])
    window.until(lambda: "60 rows scored" in window["tiles"])
    assert not CHINESE.search("".join(window.panels.values()))


def test_a_translated_name_goes_back_to_the_server_in_english_and_is_stored_so(window):
    chinese = window.reopened("zh")
    chinese.press("text-tools", "反讽")
    assert chinese.fields["text"] == tasks()["imdb"].examples["english"]["Sarcastic"]
    assert not CHINESE.search(json.dumps([json.loads(entry) for entry in chinese.own.values()], ensure_ascii=False))


@pytest.mark.slow
def test_the_layout_has_no_english(unmarked):
    with speaking("zh"), gr.Column() as page:
        PAGE.layout()
    texts = [text_of(block.value["zh"]) for block in fixed_in(page)]
    assert len(texts) > 30
    assert unmarked([*texts, "Forgotten"]) == ["forgotten"]


@pytest.mark.slow
def test_no_part_draws_english(open_window, prompt, unmarked, monkeypatch, tmp_path):
    monkeypatch.setattr(training, "MIN_STEPS", 6)
    monkeypatch.setattr(training, "MIN_EPOCHS", 1)
    window, texts = open_window(models=(prompt.model,)).reopened("zh"), set()
    with gr.Column() as page:
        PAGE.layout()
    layout = "".join(block.value["en"] for block in fixed_in(page))
    panes = re.findall(r'role="tab" id="(\w+)-[^>]*data-id="([^"]*)"', layout)
    panes += [("lesson", name) for name in _LESSONS]
    tab_of = {"tool": "improve", "lesson": "learn"}

    def do(action, value=""):
        window.act(action, value)
        window.until(lambda: texts.update(texts_in(window)) or not window.has_runs)
        window.send()
        texts.update(texts_in(window))

    def walk():
        for bar, pane in panes:
            window.act("tab", tab_of.get(bar, pane))
            do(bar, pane)
        do("tab", "evaluate")
        do("start")
        do("save-trial")
        window.wait_for_download("download-report")(tmp_path / "report.html")
        texts.add(text_of((tmp_path / "report.html").read_text(encoding="utf-8")))

    window.until(lambda: window.scored)
    do("template", "[X] It was [MASK].")
    do("calibration", "content-free")
    walk()
    do("template", "[X]")
    do("undo")
    do("task", "own")
    rows = tiny.reviews(120, sentences=(2, 4)).replace({"label": {0: "bad", 1: "good"}})
    window.upload("upload", "mine.csv", rows.to_csv(index=False).encode())
    do("tab", "improve")
    for tool in ("find", "train"):
        do("tool", tool)
        do(tool)
        window.finish_run()
    walk()
    assert len(panes) > 15
    assert unmarked(texts) == []
