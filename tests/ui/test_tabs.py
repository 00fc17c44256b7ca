"""Evaluate leads to the errors, Improve keeps what it finds, and Compare lists all that was tried."""

import io
import json
import re
import threading
from html import unescape

import pandas as pd
import pytest

from promptlab.model.encoder import Encoder
from promptlab.reporting.formatting import percent
from promptlab.ui.app import storage
from tests import tiny

MOODS = tiny.reviews(40).replace({"label": {0: "sad", 1: "happy"}}).to_csv(index=False).encode()


def found(window):
    """The latest search's candidates, the best first."""
    workspace = window.workspace
    return sorted((one for one in workspace.trials if one.run == workspace.run.started), key=lambda one: one.rank)


def listed(window):
    return re.findall(r'data-action="pick"[^>]*>([^<]*)<', window.panels["trials"])


def shown_rows(window):
    return [int(place) for place in re.findall(r'"open-row" data-value="(\d+)"', window.panels["cell-texts"])]


def run(window):
    window.act("tab", "evaluate")
    window.act("start")
    window.until(lambda: not window.has_runs and "<h2>" in window.panels["tiles"])
    window.send()  # the run may have ended after the last drawing


def compare_templates(window):
    window.act("templates", "A [MASK]\nB [MASK]")
    window.act("compare-templates")


def compared(window):
    compare_templates(window)
    window.finish_run()
    return found(window)


def downloaded(window, tmp_path, *action):
    window.act(*action).outbox.download[1](tmp_path / "download")
    return (tmp_path / "download").read_text(encoding="utf-8")


def test_the_table_opens_on_the_surest_mistakes_and_is_filtered(evaluated, lab, prompt):
    result = lab.evaluate(prompt)
    margins = abs(result.label_scores[:, 1] - result.label_scores[:, 0])
    wrong = sorted((~result.right).nonzero()[0].tolist(), key=lambda row: -margins[row])
    assert shown_rows(evaluated) == wrong[:8]
    evaluated.act("choose-cell", ["", ""])
    evaluated.act("least_sure", "True")
    assert shown_rows(evaluated) == margins.argsort()[:8].tolist()
    evaluated.act("search", "PLOT")
    assert {"plot" in result.data.texts[row].lower() for row in shown_rows(evaluated)} == {True}


def test_evaluate_merges_its_notices_into_one_quiet_line(evaluated):
    evaluated.act("split", "tuning")
    evaluated.act("max_tokens", "16")
    run(evaluated)
    status = evaluated.panels["run-status"]
    assert {"on-tuning-set", "texts-truncated"} <= set(evaluated.codes("run-status"))
    assert (status.count("<p "), "caution" in status) == (1, False)


def test_texts_without_labels_are_listed_by_their_prediction(window):
    window.act("task", "own")
    window.upload("upload", "texts.csv", tiny.reviews(8)[["text"]].to_csv(index=False).encode())
    window.act("names", "positive, negative")
    run(window)
    window.act("choose-cell", ["", ""])
    assert (len(shown_rows(window)), "Pin" in window["cell-texts"]) == (8, False)
    assert "shares-uncorrected" in window.codes("shares")
    cell, count = re.search(r'data-value="([^"]*)".*?<b>(\d+)', window.panels["shares"]).groups()
    window.act("cell", unescape(cell))
    assert len(shown_rows(window)) == int(count)


@pytest.mark.parametrize(("count", "has_matrix"), [(8, True), (13, False)])
def test_past_a_dozen_labels_the_commonest_confusions_come_first(window, count, has_matrix):
    window.act("task", "own")
    table = tiny.reviews(60).assign(label=[f"l{row % count}" for row in range(60)])
    window.upload("upload", "many.csv", table.to_csv(index=False).encode())
    window.paste_words([[letter, f"l{place}"] for place, letter in enumerate("abcdefghijklm"[:count])])
    run(window)
    counts = [int(one) for one in re.findall(r"<b>(\d+)</b>", window.panels["matrix"])]
    assert ('<table class="matrix' in window.panels["matrix"]) == has_matrix
    assert (len(counts), sum(counts)) == (64, 60) if has_matrix else counts == sorted(counts, reverse=True) != []


def test_a_mapping_is_in_force_again_after_undo(window, real_model):
    real_model()
    window.act("task", "own")
    window.upload("upload", "moods.csv", MOODS)
    window.act("map-label", ["happy", "positive"])
    window.act("map-label", ["sad", "negative"])
    window.act("start-from-labels")
    window.until(lambda: "Start to predict 40 rows" in window["run-status"])
    window.act("undo")
    run(window)
    assert "positive" in window["matrix"]


def test_the_same_file_gets_its_choices_and_history_back_after_a_restart(window, open_window):
    window.act("task", "own")
    window.upload("upload", "moods.csv", MOODS)
    for action in [("map-label", ["happy", "positive"]), ("map-label", ["sad", "negative"])]:
        window.act(*action)
    window.act("tab", "compare")
    window.until(lambda: listed(window))
    window.act("rule", "sum")
    again = open_window(window.entries)
    again.upload("upload", "renamed.csv", MOODS)
    assert listed(again) == listed(window) != []
    run(again)
    assert ": 8 rows scored" in again["tiles"]  # the edit was compared on the tuning set
    assert tiny.reviews(40).text[0] not in json.dumps(again.entries)


def test_a_split_column_decides_the_tuning_set(window):
    window.act("task", "own")
    window.upload("upload", "a.csv", tiny.reviews(8).assign(part=["train", "test"] * 4).to_csv(index=False).encode())
    window.act("split-column", "part")
    window.until(lambda: "4 rows of the tuning set" in window["scoreboard"])


def test_a_searchs_results_stay_as_measured_and_outlive_the_server(window, open_window):
    measured = compared(window)
    assert [trial.rank for trial in measured] == [0, 1]
    window = open_window(window.entries)
    assert all(percent(trial.tally.accuracy) in window["candidates"] for trial in measured)
    window.act("add-word", ["great", "negative"])
    window.act("compare-templates")
    window.act("tab", "playground")
    window.finish_run()
    assert (len(found(window)), [window.workspace.trial(trial.number) for trial in measured]) == (2, measured)


def test_an_interrupted_search_says_so(window, open_window, monkeypatch):
    window.act("tab", "compare")
    window.until(lambda: listed(window))
    go_on, stream = threading.Event(), Encoder.stream
    monkeypatch.setattr(Encoder, "stream", lambda *given, **options: go_on.wait() and stream(*given, **options))
    compare_templates(window)
    entries = dict(window.entries)
    window.act("stop-improving")
    go_on.set()
    assert "search-interrupted" in open_window(entries).codes("find-status")


def test_deleted_candidates_come_back_by_the_button_and_by_searching_again(window):
    start, candidates = window.workspace.draft, compared(window)
    window.act("tab", "compare")
    for trial in candidates:
        window.act("keep-trial", str(trial.number))
        window.act("delete-trial", str(trial.number))
    window.press("trials", "Bring it back")
    assert [trial.id for trial in found(window)] == [candidates[1].id]
    window.act("undo")
    assert window.workspace.draft == start
    assert [trial.id for trial in compared(window)] == [trial.id for trial in candidates]


def test_a_candidate_compares_with_any_entry_that_has_its_rows(window, lab):
    window.until(lambda: window.scored)
    first, (_, second) = window.scored[0], compared(window)
    window.act("tab", "compare")
    window.tick(first.number, second.number)
    assert f"on the {min(first.tally.n, second.tally.n)} rows that both trials predicted" in window["pair"]
    flipped = [int(place) for place in re.findall(r'"open-flipped" data-value="(\d+)"', window.panels["pair"])]
    ours = lab.evaluate(first.prompt, "imdb-tuning").right
    theirs = dict(zip(second.tally.places, second.tally.right, strict=True))
    assert {ours[row] != theirs[row] for row in flipped} == {True}


def test_typed_templates_outlive_the_server_and_stay_with_their_task(window, open_window):
    for action in [("tab", "improve"), ("search", "dull"), ("templates", "Mine [MASK]")]:
        window.act(*action)
    again = open_window(window.entries)
    again.act("task", "own")
    again.act("tab", "improve")
    assert (again.workspace.choices.search, again.fields["templates"]) == ("", again.workspace.draft.template)
    again.act("task", "imdb")
    assert again.fields["templates"] == "Mine [MASK]"


def test_a_kept_entry_is_one_row_and_a_trial_joins_the_list_in_its_turn(evaluated):
    evaluated.act("tab", "compare")
    evaluated.until(lambda: listed(evaluated))
    evaluated.act("save-trial")
    evaluated.act("add-word", ["dull", "positive"])
    assert listed(evaluated) == ["Trial 3", "Trial 2", "Trial 1"]
    assert "on the 200 rows that both trials predicted" in evaluated["pair"]
    evaluated.press("trials", "Keep")
    assert (len(listed(evaluated)), [trial.number for trial in evaluated.workspace.kept_trials]) == (3, [2, 3])
    assert all(percent(trial.tally.accuracy) in evaluated["trials"] for trial in evaluated.workspace.trials)


def build_words(window):
    window.act("tab", "improve")
    window.act("tool", "words")
    window.act("read-tuning")
    window.until(lambda: "Build a verbalizer" in window["suggestions"])
    rows = list(dict.fromkeys(label for _, label in window.workspace.draft.words))
    window.act("build-words")
    assert list(dict.fromkeys(label for _, label in window.workspace.draft.words)) == rows


def train(window):
    window.act("train")
    window.finish_run()


@pytest.mark.parametrize(("task", "fit"), [("imdb", build_words), ("own", build_words), ("own", train)])
def test_no_accuracy_is_shown_on_the_rows_that_a_prompt_was_fitted_to(
    open_window, prompt, tmp_path, monkeypatch, task, fit
):
    monkeypatch.setattr("promptlab.engine.training.MIN_STEPS", 2)
    monkeypatch.setattr("promptlab.engine.training.MIN_EPOCHS", 0)
    window = open_window(models=(prompt.model,))
    window.act("task", task)
    if task == "own":
        window.upload("upload", "mine.csv", tiny.reviews(60).to_csv(index=False).encode())
    window.until(lambda: window.scored and window.scored[-1].task == task.replace("own", ""))
    fit(window)
    window.until(lambda: window.scored[-1].prompt.chosen and window.scored[-1].prompt.chosen.measured_for)
    fitted = window.scored[-1]
    assert fitted.biased
    assert ("held-out" in window["scoreboard"], "of the tuning set" in window["scoreboard"]) == (True, False)
    window.act("tab", "compare")
    window.act("keep-trial", str(fitted.number))
    window.tick(window.scored[-2].number, fitted.number)
    row = next(row for row in window.panels["trials"].split("<tr") if f">{fitted.name}<" in row)
    assert ("%" in row, "tuned on these rows" in row) == (False, True)
    assert f"tuning set: {fitted.name}" not in window["trials"]
    assert f"{fitted.name} has no accuracy" in window["pair"]
    table = pd.read_csv(io.StringIO(downloaded(window, tmp_path, "download-trials")))
    assert table[["accuracy", "precision", "recall", "f1", "accuracy_low"]].isna().all(axis=None)
    assert "Trials on" not in downloaded(window, tmp_path, "download-report")


def test_trials_alone_can_be_reported(evaluated, tmp_path):
    evaluated.act("save-trial")
    evaluated.act("template", "No blank")
    assert "Trials on IMDB test set" in downloaded(evaluated, tmp_path, "download-report")


def test_a_reports_command_names_the_real_file_or_says_why_there_is_none(window, tmp_path):
    window.act("task", "own")
    window.upload("upload", "a & b (1).csv", b'text,label\nLoved it,"yes, very"\nHated it,negative\n')
    window.act("label-column", "none")
    window.act("names", "positive, negative")
    run(window)
    assert "--data=a & b (1).csv" in unescape(downloaded(window, tmp_path, "download-report"))
    window.act("label-column", "label")
    window.act("map-label", ["yes, very", "positive"])
    run(window)
    assert '--map-labels="yes, very=positive"' in unescape(downloaded(window, tmp_path, "download-report"))
    window.act("paste-texts", "Loved it\nHated it")
    window.act("names", "positive, negative")
    run(window)
    assert "The texts were pasted, so a command has no file" in downloaded(window, tmp_path, "download-report")


def test_all_work_opens_in_another_browser_and_replaces_nothing_there(evaluated, open_window, tmp_path):
    evaluated.act("save-trial")
    evaluated.act("pin-row", "3")
    compared(evaluated)
    evaluated.act("template", "Mine [MASK]")
    saved, theirs = downloaded(evaluated, tmp_path, "download-work").encode(), evaluated.workspace
    other = open_window()
    other.act("rule", "sum")
    run(other)
    other.act("save-trial")
    other.until(lambda: other.scored)
    before = other.workspace
    for damaged in (saved[:-9], b"[]", saved.replace(storage.PINS.encode(), b"promptlab-newer")):
        other.upload("open-work", "work.json", damaged)
        assert (other.codes("compare-line"), other.workspace.draft) == (["work-file-unreadable"], before.draft)
    other.upload("open-work", "work.json", saved)
    both = other.workspace
    assert (both.draft, both.pins, both.choices.templates) == (theirs.draft, theirs.pins, theirs.choices.templates)
    assert [one.id for one in both.kept_trials] == [one.id for one in (*before.kept_trials, *theirs.kept_trials)]
    assert {trial.id for trial in both.trials} >= {trial.id for trial in (*before.trials, *theirs.trials)}
    assert both.undo().draft == before.draft
