"""Evaluate's answer for a file, its samples, and the previous prompt beside the current one."""

import re

import numpy as np
import pandas as pd
import pytest

from promptlab.metrics import measure
from promptlab.reporting.formatting import interval, percent
from promptlab.states.passes import EncodingRun
from promptlab.ui.evaluate.matrix import bias
from tests import tiny
from tests.ui.test_tabs import run, shown_rows

REVIEWS = tiny.reviews(120)
PARTLY_LABELLED = REVIEWS.assign(label=REVIEWS.label.map({0: "Negative", 1: "Positive"}).where(REVIEWS.index % 2 == 0))


def test_a_file_opens_on_its_shares_and_its_rows_to_check(window, lab, prompt, tmp_path):
    window.act("task", "own")
    window.upload("upload", "mine.csv", PARTLY_LABELLED.to_csv(index=False).encode())
    run(window)
    result = lab.evaluate(prompt, PARTLY_LABELLED)
    for label, (share, ends) in result.shares.items():
        assert f"{label} {percent(share)} {interval(ends)}" in window["shares"]
    assert (window.codes("shares"), "<details" in window.panels["matrix"]) == (["shares-corrected"], True)
    doubted = np.flatnonzero(result.needs_review)
    assert f"{len(doubted)} rows to check" in window["tiles"]
    assert shown_rows(window) == doubted[result.held_out.probability[doubted].argsort()][:8].tolist()
    window.wait_for_download("download-predictions", "probabilities")(tmp_path / "out.csv")
    table, expected = pd.read_csv(tmp_path / "out.csv"), result.to_frame(probabilities=True)
    assert list(table) == list(expected)
    assert table.final_label.tolist() == expected.final_label.tolist()


def test_a_download_spells_the_labels_as_they_were_typed(window, tmp_path):
    window.act("task", "own")
    window.upload("upload", "mine.csv", REVIEWS[["text"]][:8].to_csv(index=False).encode())
    window.act("names", "Positive, NEGATIVE")
    window.wait_for_download("download-predictions")(tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert {*table.prediction, *table.second_prediction} == {"Positive", "NEGATIVE"}


def test_a_long_run_starts_with_a_sample_and_keeps_it(window, monkeypatch):
    monkeypatch.setattr(EncodingRun, "seconds_each", lambda _self, _rows: 2.5)
    window.act("task", "own")
    window.upload("upload", "mine.csv", tiny.reviews(400).to_csv(index=False).encode())
    window.act("tab", "evaluate")
    assert {"cost-of-sample", "sample-precision", "cost-of-all-rows"} <= set(window.codes("run-status"))
    assert "±13.4 points" in window["run-status"]  # Wilson's interval for 25 of 50
    window.press("data-row", "Start with 50 rows")
    window.until(lambda: "Continue to all 400" in window["data-row"] and not window.has_runs)
    assert ("50 rows scored" in window["tiles"], "other 350 rows" in window["run-status"]) == (True, True)
    window.press("data-row", "Continue to all 400")
    window.until(lambda: "400 rows scored" in window["tiles"])


def test_a_sample_fits_the_servers_limit_and_can_grow(open_window):
    window = open_window(run_texts=35)
    window.act("tab", "evaluate")
    assert "run-too-large" in window.codes("run-status")
    window.press("data-row", "Start with 30 rows")
    window.until(lambda: "Continue to all 60" in window["data-row"] and not window.has_runs)
    window.press("data-row", "Continue to all 60")
    window.until(lambda: "60 rows scored" in window["tiles"])


def test_the_previous_prompt_stands_beside_the_new_one_on_the_same_rows(evaluated, lab, prompt):
    evaluated.until(lambda: evaluated.scored)
    evaluated.act("template", "So [MASK]! [X]")
    assert " inert>" in evaluated.panels["matrix"]
    evaluated.act("start", "40")
    evaluated.until(lambda: "40 rows scored" in evaluated["tiles"])
    before = lab.evaluate(prompt, limit=40).metrics
    assert f"same 40 rows: {percent(before.accuracy)}" in evaluated["tiles"]
    assert (
        list(map(int, re.findall(r"before: (\d+)<", evaluated.panels["matrix"]))) == before.confusion.ravel().tolist()
    )
    assert " inert>" not in evaluated.panels["matrix"]


def test_evaluate_says_why_the_scoreboard_differs(evaluated):
    evaluated.until(lambda: evaluated.scored)
    assert "scoreboard-uses-tuning-set" in evaluated.codes("tiles")


@pytest.mark.parametrize(("wrong", "rows", "is_biased"), [(30, 100, True), (10, 100, False), (10, 20, False)])
def test_a_bias_is_pointed_out_only_if_it_is_large_and_sure(wrong, rows, is_biased):
    y_true = np.arange(rows) >= rows // 2
    metrics = measure(y_true.astype(int), (y_true | (np.arange(rows) < wrong)).astype(int), 2)
    assert ("“positive” for 80% of the texts" in bias(metrics, ["negative", "positive"])) == is_biased
    assert bool(bias(metrics, ["negative", "positive"])) == is_biased


def test_the_bias_leads_to_its_lesson(window):
    window.act("bias-lesson")
    assert (window.workspace.choices.tab, window.workspace.choices.lesson) == ("learn", "bias")
