"""The editor and the Playground's text: no action loses work, and all that is in view belongs to the task in view."""

import json
import re

import pytest

from promptlab.datasets.task import find_task
from promptlab.messages import Message
from promptlab.prompt.presets import preset
from promptlab.reporting import charts
from promptlab.ui.app.responder import Action
from tests import tiny


@pytest.fixture
def loading(window, monkeypatch):
    """From now on every model stays loading."""
    monkeypatch.setattr(type(window.services), "loading", lambda _self, _name: Message("Loading."))


def table(window):
    return {row["label"]: [word["text"] for word in row["words"]] for row in json.loads(window.fields["verbalizer"])}


def test_an_action_carries_only_its_own_change(window):
    window.paste_words([["good", "positive"], ["bad", "negative"]])
    changes = [("add-word", ["great", "positive"]), ("change-word", ["bad", "negative", "dull"])]
    window.send(*(Action(name, json.dumps(value)) for name, value in changes))
    assert table(window) == {"positive": ["good", "great"], "negative": ["dull"]}
    window.act("change-word", ["gone", "negative", "bad"])
    window.act("add-word", ["bad", "Negative "])
    assert table(window)["negative"] == ["dull", "bad"]


@pytest.mark.parametrize("words", [["bad", "dull"], ["dull", "bad"]])
def test_a_half_typed_word_that_equals_its_neighbour_leaves_the_neighbour_alone(window, words):
    window.paste_words([["good", "positive"], *([word, "negative"] for word in words)])
    for old, new in [("dull", "bad"), ("bad", "badly"), ("badly", "badly made")]:
        window.act("change-word", [old, "negative", new, words.index("dull")])
    assert table(window)["negative"] == [word.replace("dull", "badly made") for word in words]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("great, superb", ["great", "superb"]),
        ("棒，赞、", ["棒", "赞"]),
        ('"1,000", very good', ["1,000", "very good"]),
        (",", [","]),
    ],
)
def test_typed_words_are_split_at_commas(window, typed, words):
    window.paste_words([["good", "positive"], ["dull", "negative"], ["bad", "negative"]])
    window.act("add-typed-words", [typed, "positive"])
    window.act("change-word", ["dull", "negative", typed, 0])
    assert table(window) == {"positive": ["good", *words], "negative": [*words, "bad"]}


def test_a_suggested_token_keeps_its_comma(window):
    window.act("add-word", ["),", "negative"])
    assert table(window)["negative"][-1] == "),"


@pytest.mark.parametrize("again", ["BAD", "bad"])
def test_a_word_that_the_model_reads_as_an_earlier_one_gets_a_warning(window, again):
    window.paste_words([["good", "positive"], ["bad", "negative"], ["dull", "negative"]])
    assert window.codes("words-note") == []
    window.act("change-word", ["dull", "negative", again, 1])
    assert window.codes("words-note") == ["word-repeated"]
    assert re.findall("“(.+?)”", window["words-note"]) == [again, "bad"]


def test_a_row_keeps_its_place_without_words_until_its_label_is_removed(window):
    window.paste_words([["good", "positive"], ["bad", "negative"], ["fine", "so-so"], ["great", "positive"]])
    for word in ("good", "great"):
        window.act("change-word", [word, "positive", ""])
        assert list(table(window)) == ["positive", "negative", "so-so"]
    assert (window.codes("words-note"), "“positive”" in window["words-note"]) == (["label-needs-word"], True)
    window.act("change-label", ["so-so", "positive"])
    assert table(window) == {"positive": ["fine"], "negative": ["bad"]}
    window.act("change-label", ["positive", ""])
    assert table(window) == {"negative": ["bad"]}


def test_a_word_under_two_labels_is_marked_in_both_and_gives_no_link(window):
    window.paste_words([["good", "positive"], ["bad", "negative"], ["Good", "negative"]])
    words = [word for row in json.loads(window.fields["verbalizer"]) for word in row["words"]]
    assert [word["text"] for word in words if word["is_faulty"]] == ["good", "Good"]
    assert window.act("copy-link").outbox.link == ""
    assert (window.codes("words-note"), window.codes("sharing-line")) == (["same-token"], ["link-needs-valid-prompt"])
    assert window["words-note"] in window["sharing-line"]


def test_only_the_word_that_is_too_long_is_marked(window):
    long = "good bad " * 8 + "dull"
    window.paste_words([["good", "positive"], [long, "negative"]])
    words = [word for row in json.loads(window.fields["verbalizer"]) for word in row["words"]]
    assert window.codes("words-note") == ["word-too-long"]
    assert [word["text"] for word in words if word["is_faulty"]] == [long]


def test_several_warnings_share_one_line(window):
    for label in ("so-so", "unsure"):
        window.act("add-word", ["", label])
    assert (window.codes("words-note"), window.panels["words-note"].count("<p")) == (["label-needs-word"] * 2, 1)


def test_each_number_in_the_playground_says_what_it_is_a_share_of(window):
    window.paste_words([["good", "positive"], ["bad", "negative"]])
    assert "probability among your label words" in window["weighing"]
    assert "probability among all words" in window["guesses"]
    answer, best, *bars = map(float, re.findall(r"([\d.]+)%", window["verdict"]))
    assert (answer, len(bars)) == (pytest.approx(100 * best / sum(bars), abs=0.2), 2)
    for rule, pooling in [("mean", "averaging"), ("sum", "adding up")]:
        window.act("rule", rule)
        assert f"probability of the label, after {pooling}" in window["verdict"]


def test_one_undo_brings_back_a_typed_text_after_any_number_of_examples(window):
    window.act("text", "Mine.")
    for name in ("Plain", "Scathing"):
        window.act("another-example")
        assert window.fields["text"] == find_task("imdb").examples["english"][name]
    window.act("random")
    window.act("undo")
    assert window.fields["text"] == "Mine."


def test_each_task_keeps_its_prompt_and_text(window, loading):
    for task in ("imdb", "snli", "own"):
        window.act("task", task)
        window.act("tab", "playground")
        assert "My" not in window.fields["text"]
        window.act("template", f"{task} [MASK]")
        window.act("text", f"My {task} text.")
    for task in ("snli", "imdb", "own"):
        window.act("task", task)
        window.act("tab", "playground")
        assert (window.fields["template"], window.fields["text"]) == (f"{task} [MASK]", f"My {task} text.")


def test_another_tasks_answer_and_question_do_not_stay(window, loading, monkeypatch):
    monkeypatch.setattr("promptlab.model.checkpoint.on_disk", lambda name: None)
    window.act("step", "roberta-large")
    assert all([window["offer"], window["verdict"]])
    window.act("task", "snli")
    assert (window["offer"], window["verdict"], window.plots["bars"]) == ("", "", None)


def test_a_step_says_what_it_changed(window, loading):
    window.act("preset", "calibrated")
    window.act("add-word", ["superb", "positive"])
    before = window.workspace.draft
    window.press("scoreboard", "Next: a better model")
    assert window.codes("step-line") == ["step-changed"]
    assert "Template, Label words, Model" in window["step-line"]
    window.press("step-line", "Take it back")
    assert window.workspace.draft == before


def test_the_chinese_preset_opens_on_the_chinese_task(window, loading):
    window.act("preset", "chinese")
    assert (window.workspace.draft.task, window.fields["text"][:2]) == ("chnsenticorp", "房间")


@pytest.mark.parametrize(
    ("rows", "offered"),
    [
        ("Fine.\t1\nDull.\t0", {"baseline", "calibrated", "roberta", "roberta-large", "built-words", "smollm", "sst2"}),
        ("很好看\tpositive\n很难看\tnegative", {"chinese", "chnsenticorp"}),
        ("Late.\tpost\nDear.\tprice", set()),
    ],
)
def test_a_file_is_offered_only_presets_that_fit_it(window, rows, offered):
    window.act("task", "own")
    window.act("paste-texts", f"text\tlabel\n{rows}")
    menu = window.panels["choices"].partition("</select>")[0]
    assert set(re.findall('option value="([^"]+)"', menu)) == offered


def test_a_files_next_move_follows_what_it_lacks(window):
    window.act("task", "own")
    assert "Next: upload your texts" in window["scoreboard"]
    window.upload("upload", "a.csv", b"text,label\nLate.,post\nDear.,price\n")
    assert "Next: find a prompt" in window["scoreboard"]
    window.upload("upload", "b.csv", tiny.reviews(50)[["text"]].to_csv(index=False).encode())
    assert window.press("scoreboard", "Next: name the categories").outbox.focus == "names-field"


def test_the_bars_are_grouped_by_label_and_every_leading_label_has_one():
    labels = {f"label {number}": 1 / (78 - number) for number in range(77)}
    words = [charts.Bar(f"{label} {k}", label, share**8 / k) for label, share in labels.items() for k in range(1, 11)]
    figure = charts.word_bars(words, labels, 10)
    assert [trace.name for trace in figure.data] == [f"label {number}" for number in range(76, 68, -1)]
    assert [row for trace in figure.data for row in trace.y] == list(range(10))


@pytest.mark.parametrize(
    ("task", "answers"), [("imdb", ["positive", "negative"]), ("snli", ["contradiction", "neutral"])]
)
def test_a_task_opens_on_examples_that_its_preset_gets_right(lab, real_model, task, answers):
    prompt = preset(find_task(task).presets[0]).prompt
    real_model(prompt.model)
    examples = list(find_task(task).examples["english"].values())[:2]
    assert [lab._engine.score(prompt, text).label for text in examples] == answers
