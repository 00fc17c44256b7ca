"""The labels that a visitor gives to their file's rows are never lost."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from promptlab.host.paths import home_folder
from promptlab.ui.app import storage
from promptlab.ui.app.responder import Action, Request
from promptlab.workbench.trials import Trial
from tests import tiny

ROWS = tiny.reviews(40, sentences=(2, 4))[["text"]]


@pytest.fixture
def start_labelling(open_window):
    def start(entries=None, rows=ROWS, **limits):
        window = open_window(entries, **limits)
        window.act("task", "own")
        window.upload("upload", "mine.csv", rows.to_csv(index=False).encode())
        window.act("names", "negative, positive")
        window.act("label-rows")
        return window

    return start


@pytest.fixture
def window(start_labelling):
    return start_labelling()


def queue(window):
    return json.loads(window.fields["label-queue"])


def give(window, label, row=None):
    row = row or queue(window)["upcoming"][0]
    window.reply = window.act("label-row", [row["id"], label])
    return row


def downloaded(window, tmp_path):
    """The labels in the predictions file, by text."""
    window.wait_for_download("download-predictions")(tmp_path / "predictions.csv")
    window.act("label-rows")
    table = pd.read_csv(tmp_path / "predictions.csv")
    return dict(table.dropna(subset="true_label")[["text", "true_label"]].to_numpy()) if "true_label" in table else {}


def saved_work(window, tmp_path):
    window.act("download-work").outbox.download[1](tmp_path / "work.json")
    return (tmp_path / "work.json").read_bytes()


def test_two_windows_that_label_at_once_keep_both_labels(start_labelling, tmp_path):
    first = start_labelling(public=True)
    second = first.reopened()
    one, other = queue(first)["upcoming"][:2]
    give(first, "positive", one)
    give(second, "negative", other)
    assert downloaded(first.reopened(), tmp_path) == {one["parts"][0]: "positive", other["parts"][0]: "negative"}


def test_a_window_follows_another_from_the_changed_entry_alone(window):
    other = window.reopened()
    row = give(window, "positive")
    reply = other.responder.respond(Request(other.visitor, other.page, changed=window.reply.store), other.limits)
    assert json.loads(reply.fields["label-queue"])["answered"] == [row]
    assert reply.store == {}


def test_a_key_stores_one_small_record_that_holds_no_text(window):
    for _ in range(20):
        row = give(window, "negative")
    ((key, record),) = window.reply.store.items()
    assert key == f"promptlab-label-{row['id']}"
    assert json.loads(record) == {"version": 1, "labels": ["negative"], "at": json.loads(record)["at"]}


def test_a_wrong_key_undo_and_the_right_key_in_one_request_label_one_text(window, tmp_path):
    row = queue(window)["upcoming"][0]
    window.send(*(Action("label-row", json.dumps([row["id"], label])) for label in ("negative", None, "positive")))
    assert downloaded(window, tmp_path) == {row["parts"][0]: "positive"}


def test_an_undone_label_makes_its_row_the_next_one(window):
    give(window, "positive")
    row = give(window, "positive")
    give(window, None, row)
    assert queue(window)["upcoming"][0] == row


def test_pinning_a_row_in_the_playground_labels_it(window, tmp_path):
    window.act("text", ROWS.text[7])
    window.act("pin", "negative")
    assert downloaded(window, tmp_path) == {ROWS.text[7]: "negative"}


def test_labels_follow_a_label_that_is_renamed_in_the_editor_and_back_at_undo(window, tmp_path):
    text = give(window, "positive")["parts"][0]
    window.act("change-label", ["positive", "happy"])
    assert downloaded(window, tmp_path) == {text: "happy"}
    window.act("undo")
    assert downloaded(window, tmp_path) == {text: "positive"}


def test_labels_and_the_verbalizer_follow_a_category_that_is_retyped(window, tmp_path):
    text = give(window, "positive")["parts"][0]
    for typed in ("negative, h", "negative, ha", "negative, Happy"):
        window.act("names", typed)
    assert window.workspace.draft.prompt().labels == ("happy", "negative")
    assert downloaded(window, tmp_path) == {text: "Happy"}


def test_labels_of_a_removed_category_wait_to_be_moved(window):
    window.act("names", "billing, delivery, other")
    row = give(window, "billing")
    window.act("names", "delivery, other")
    window.act("names", "delivery, other, payments")
    assert "You gave 1 row the label “billing”" in window["label-status"]
    window.act("move-labels", ["billing", "payments"])
    assert queue(window)["answered"] == [row]
    assert window.workspace.labels[bytes.fromhex(row["id"])].labels == ("payments",)


def test_a_row_keeps_its_label_of_one_set_of_categories_while_it_is_labelled_by_another(window, tmp_path):
    row = give(window, "positive")
    window.act("names", "billing, delivery")
    give(window, "billing", row)
    window.act("names", "negative, positive")
    assert downloaded(window, tmp_path) == {row["parts"][0]: "positive"}


@pytest.mark.parametrize("stale_label", [None, "negative"])
def test_a_label_changed_and_changed_back_returns_from_saved_work(start_labelling, tmp_path, stale_label):
    elsewhere, window = start_labelling(public=True), start_labelling(public=True)
    row = queue(window)["upcoming"][0]
    give(elsewhere, stale_label, row)
    for label in ("positive", "negative", "positive"):
        give(window, label, row)
    elsewhere.upload("open-work", "work.json", saved_work(window, tmp_path))
    assert downloaded(elsewhere, tmp_path) == {row["parts"][0]: "positive"}


def test_opening_saved_work_keeps_this_browsers_training(window, open_window, tmp_path):
    work, workspace = saved_work(window, tmp_path), window.workspace
    prompt = workspace.draft.prompt()
    training = Trial(prompt.replace(model="trained"), "", "a file", "", False, None, 1, origin="train", start=prompt)
    trained = open_window(storage.dump(replace(workspace, trials=(training,))))
    trained.upload("open-work", "work.json", work)
    assert training in trained.workspace.trials


def test_a_private_server_gives_the_labels_back_to_a_browser_that_lost_its_storage(window, start_labelling, tmp_path):
    kept, undone = give(window, "positive"), give(window, "negative")
    give(window, None, undone)
    assert downloaded(start_labelling(rows=ROWS[::-1]), tmp_path) == {kept["parts"][0]: "positive"}
    assert b"film" not in (home_folder() / "labels.sqlite").read_bytes()


def test_an_unusable_disk_copy_is_named_and_the_browser_keeps_the_label(window):
    (home_folder() / "labels.sqlite").write_text("not a database, and long enough to be read as one " * 9)
    give(window, "positive")
    assert ("label-file-unusable" in window.codes("page-line"), "labels.sqlite" in window["page-line"]) == (True, True)
    assert len(window.workspace.labels) == 1


def test_a_public_server_keeps_no_label_and_counts_those_not_yet_downloaded(start_labelling, tmp_path):
    window = start_labelling(public=True)
    give(window, "positive")
    give(window, "negative")
    assert "2 labels are saved only in this browser" in window["label-status"]
    saved_work(window, tmp_path)
    assert "labels-not-downloaded" not in window.codes("label-status")
    give(window, "negative")
    assert "1 label is saved only in this browser" in window["label-status"]
    assert not (home_folder() / "labels.sqlite").exists()
