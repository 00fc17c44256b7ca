import ast
import re
from html import unescape
from pathlib import Path

import pytest

import promptlab.ui
from promptlab.lessons.shipped import LESSONS
from tests import tiny
from tests.test_messages import calls
from tests.workbench.test_report import figures_of_its_command


def lesson(window, name):
    window.act("tab", "learn")
    window.act("lesson", name)


def test_the_first_two_lessons_need_only_the_model(window):
    lesson(window, "pretraining")
    window.act("template", "No blank")
    window.act("hide", "0")
    window.act("sentence", "She was [MASK] all.")
    assert 'title="Hidden: [MASK]"' in window.panels["hiding"]
    lesson(window, "vectors")
    window.press("vector-examples", "bank")
    assert "<b>bank</b>" in window.panels["vectors"]
    window.act("vector_word", "film")
    assert (window.codes("vectors"), "error" in window.panels["vectors"]) == (["lesson-needs-sentences"], False)


def test_back_and_next_go_through_every_lesson_in_the_menus_order(window):
    lesson(window, "a lesson of another release")
    ids, seen = re.findall('option value="([^"]+)"', window.panels["contents"]), []
    for _ in ids:
        seen.append(window.fields["lesson"])
        window.press("contents", "Next ›")
    assert (seen, ids[0], window.fields["lesson"]) == (ids, "pretraining", "glossary")
    assert 'aria-disabled="true">Next' in window.panels["contents"]
    window.press("contents", "‹ Back")
    assert window.fields["lesson"] == "exercises"


def test_the_first_lesson_offers_whole_words(window):
    lesson(window, "pretraining")
    window.act("sentence", "I don't like that well-known film’s 'plot' at 9.30 today.")
    chips = map(unescape, re.findall(r">([^<]+)</button>", window.panels["hiding"]))
    assert list(chips) == ["I", "don't", "like", "that", "well-known", "film’s", "plot", "at", "9.30", "[MASK]"]


@pytest.mark.parametrize("blank", ["【MASK】", "［mask］", "<mask>"])
def test_the_first_lesson_reads_other_spellings_of_the_blank(window, blank):
    lesson(window, "pretraining")
    window.act("sentence", "It was [MASK] all day.")
    expected = window.panels["hiding"]
    window.act("sentence", f"It was {blank} all day.")
    assert window.panels["hiding"] == expected
    window.press("hiding", "day")
    assert window.codes("hiding-line") == ["lesson-second-blank"]


def test_a_guess_that_is_clicked_twice_is_added_once(window, tiny_model, monkeypatch):
    monkeypatch.setattr("promptlab.ui.learn.chat.CHAT_MODEL", tiny_model("llama"))
    lesson(window, "chat")
    window.act("chat_message", "Good.")
    window.until(lambda: "extend-reply" in window.panels["chat"])
    guess = re.search('"extend-reply" data-value="([^"]+)"', window.panels["chat"])[1]
    for _ in range(2):
        window.act("extend-reply", guess)
    assert window.workspace.choices.chat_reply[1] == (int(guess.split()[0]),)


def test_a_lessons_text_follows_the_language_and_can_be_reset(window):
    lesson(window, "pretraining")
    example = window.fields["sentence"]
    window.act("sentence", "The film was good.")
    window.paste_words([["好", "positive"], ["差", "negative"]])
    assert window.fields["sentence"] == LESSONS["texts"]["chinese"]["sentence"]
    window.act("undo")
    assert window.fields["sentence"] == "The film was good."
    window.press("sentence-tools", "Back to the example")
    assert window.fields["sentence"] == example


def test_with_a_decoder_the_first_lesson_takes_a_masked_model(window, tiny_model, monkeypatch):
    monkeypatch.setattr("promptlab.ui.learn.lesson.DEFAULT_MODEL", tiny_model())
    window.act("model", tiny_model("llama"))
    lesson(window, "pretraining")
    window.until(lambda: f"The guesses of {tiny_model()}" in window["hiding"])


def test_every_term_has_its_entry():
    ui = Path(promptlab.ui.__file__).parent
    used = {id_ for path in ui.rglob("*.html") for id_ in re.findall(r"\[\[([a-z-]+)\|", path.read_text("utf-8"))}
    ids = [call.args[1] for path in ui.rglob("*.py") for call in calls(path, "term")]
    used |= {id_.value for id_ in ids if isinstance(id_, ast.Constant)}
    assert used | {"precision", "recall", "f1"} == set(LESSONS["glossary"])  # Evaluate links those by metric name


@pytest.mark.parametrize("name", ["paradigms", "steps", "bias", "few-labels", "in-context", "exercises"])
def test_a_lesson_draws_with_no_error_and_no_escaped_markup(window, name):
    lesson(window, name)
    drawn = window.panels[{"few-labels": "few-labels-figures", "in-context": "orders-figures"}.get(name, name)]
    assert drawn
    assert not re.search("note error|&lt;(b|span)|[{}]", drawn)


def test_the_pages_report_holds_the_trials_and_a_command_for_the_file(window, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tiny.reviews(30).to_csv("mine.csv", index=False)
    window.act("task", "own")
    window.upload("upload", "mine.csv", (tmp_path / "mine.csv").read_bytes())
    window.act("start")
    window.until(lambda: "30 rows scored" in window["tiles"])
    window.act("save-trial")
    window.act("download-report").outbox.download[1](tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    (trial,) = window.workspace.kept_trials
    assert trial.name in report
    assert figures_of_its_command(report, capsys)["accuracy"] == trial.tally.accuracy
