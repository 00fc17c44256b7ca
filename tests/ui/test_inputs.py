"""What people type, paste and upload."""

import json

import pytest

from promptlab.prompt.link import from_fragment
from promptlab.prompt.text import Pair
from promptlab.reporting.charts import colours
from promptlab.reporting.formatting import percent
from promptlab.ui.framework.responder import Action
from tests import tiny


@pytest.mark.parametrize(
    ("typed", "button", "mended"),
    [
        ("{sentence} It was [MASK].", "Make {sentence} [X]", "[X] It was [MASK]."),
        ("[X] So [Z]", "Make [Z] [MASK]", "[X] So [MASK]"),
    ],
)
def test_another_tools_slot_is_mended_in_one_click(window, typed, button, mended):
    window.act("template", typed)
    window.press("template-note", button)
    assert (window.fields["template"], window["template-note"]) == (mended, "")


def test_a_paste_is_shown_before_it_is_applied_and_can_be_swapped(window):
    before = window.workspace.draft
    window.act("open-paste", "fine: positive\ndull: negative")
    assert ("finepositive" in window["understood"], window.workspace.draft) == (True, before)
    window.press("understood", "Swap")
    window.press("understood", "Replace the table")
    assert json.loads(window.fields["words"]) == [["positive", "fine"], ["negative", "dull"]]


def test_a_second_text_is_read_shared_and_scored_as_in_python(window, lab, prompt):
    assert window.fields["second_label"] == ""
    for action, typed in (("template", "[X] [MASK] [Y]"), ("text", "The film"), ("second", "was dull")):
        window.act(action, typed)
    score = lab.score(prompt.replace(template="[X] [MASK] [Y]"), "The film", second="was dull")
    assert (window.fields["second_label"], percent(score.probability) in window["verdict"]) == ("Second text", True)
    assert from_fragment(window.act("copy-link").outbox.link)[1] == Pair("The film", "was dull")


def own_data(window):
    return window.responder.services.uploads.get("someone").data


def test_the_encoding_and_the_header_can_be_set(window):
    window.act("task", "own")
    window.upload("upload", "a.csv", "text,label\nОтличный фильм,1\nСкучный фильм,0\n".encode("cp1251"))
    assert ("unfolded" in window.panels["data-summary"], "is not Unicode" in window["run-status"]) == (True, True)
    window.act("encoding", "cp1251")
    assert sorted(own_data(window).texts) == ["Отличный фильм", "Скучный фильм"]
    window.upload("upload", "b.csv", b"What did you think of the film today?\nIt was fine\nIt was dull\n")
    for header, rows in (("true", 2), ("false", 3)):
        window.act("header", header)
        assert len(own_data(window)) == rows


def test_a_file_that_cannot_be_read_leaves_the_earlier_one(window):
    window.act("task", "own")
    window.act("paste-texts", "one\ntwo")
    window.upload("upload", "empty.csv", b"")
    assert ("empty.csv" in window["data-line"], len(own_data(window))) == (True, 2)


def test_columns_are_joined_offered_paired_and_split(window):
    rows = [f"t{row},b{row},o{row},{'AB'[row % 2]}x,{'test' if row < 6 else 'train'}" for row in range(10)]
    window.act("task", "own")
    window.upload("upload", "a.csv", "\n".join(["title,body,other,Team,part", *rows]).encode())
    window.act("text-columns", ["title", "body"])
    window.press("label-map", "Take the labels from “Team”")
    window.act("second-column", "other")
    window.act("split-column", "part")
    data = own_data(window)
    assert (len(data), len(data.tuning), data.labels, min(data.texts)) == (6, 4, ("ax", "bx"), ("t0 b0", "o0"))


def test_a_sixth_task_is_one_data_file(window, own_cache, tmp_path, monkeypatch, prompt):
    source = {"splits": {"test": {"part": "test", "rows": 12}, "tuning": {"part": "train", "rows": 8}}}
    task = {"format": "promptlab-task", "version": 1, "name": "Notes", "noun": "note", "labels": ["bad", "good"]}
    (own_cache / "tasks").mkdir(parents=True)
    (own_cache / "tasks" / "notes.json").write_text(json.dumps(task | {"source": source}))
    (tmp_path / "notes").mkdir()
    tiny.reviews(12, 7).to_parquet(tmp_path / "notes" / "test.parquet")
    tiny.reviews(8, 8).to_parquet(tmp_path / "notes" / "train.parquet")
    monkeypatch.setenv("PROMPTLAB_DATA", str(tmp_path))
    window.send(Action("task", "notes"), Action("model", prompt.model))
    assert ("Notes" in window["choices"], window.fields["text_label"]) == (True, "Note")
    window.act("tab", "evaluate")
    window.act("start")
    window.until(lambda: "Notes test set, n = 12" in window["tiles"])
    window.act("save-trial")
    assert window.workspace.trials[0].task == from_fragment(window.act("copy-link").outbox.link)[0].task == "notes"


def test_every_label_has_a_colour_of_its_own():
    assert len(set(colours([str(number) for number in range(100)]).values())) == 100
