"""The shares of a file, the rows to check, and the columns that carry them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from benchmarks.shares import review_coverage, share_coverage
from promptlab import Prompt
from promptlab.cli import main
from promptlab.datasets.dataset import NO_LABEL, Role
from promptlab.datasets.labelling import Labelling, RowLabels
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.splits import Splits
from promptlab.engine.results import Predictions
from promptlab.engine.review import plan_review
from promptlab.engine.shares import estimate_shares
from promptlab.prompt import chosen_on, spelled_as
from promptlab.workbench.failures import cell_rows
from tests import tiny

REVIEWS = tiny.reviews(100).sample(frac=1, random_state=0, ignore_index=True)
HALF_LABELLED = REVIEWS.assign(label=REVIEWS.label.map({0: "Negative", 1: "POSITIVE"}).where(REVIEWS.index < 50))


@pytest.mark.parametrize(
    ("rows", "labelled", "classifier"), [(100, 30, "useless"), (2000, 100, "excellent"), (2000, 300, "biased")]
)
def test_the_intervals_cover_rare_and_common_shares(rows, labelled, classifier):
    assert share_coverage(rows, labelled, classifier, draws=300).ours.min() >= 0.93


def test_a_good_classifier_narrows_the_intervals():
    good, useless = (share_coverage(2000, 100, name, draws=20).width for name in ("excellent", "useless"))
    assert good < 0.6 * useless


def test_labels_alone_give_clopper_and_pearsons_interval_on_a_huge_file():
    known = np.full(1_000_000, NO_LABEL)
    known[:50] = [1] * 3 + [0] * 47
    rare = estimate_shares(known, known != NO_LABEL, None, 2)[1]
    assert (rare.share, *rare.interval) == pytest.approx((0.06, *binomtest(3, 50).proportion_ci()), abs=1e-4)


def test_shares_add_up_and_agree_with_the_known_labels():
    rng = np.random.default_rng(0)
    for _ in range(200):
        rows = rng.integers(1, 30)
        known, predicted = rng.integers(-1, 4, rows), rng.integers(0, 5, rows)
        is_sample = (known != NO_LABEL) & (rng.random(rows) < rng.random())
        shares = estimate_shares(known, is_sample, predicted, 5)
        assert sum(one.share for one in shares) == pytest.approx(1)
        for label, (share, (low, high)) in enumerate(shares):
            assert np.mean(known == label) <= low <= share <= high <= np.isin(known, [label, NO_LABEL]).mean()


def test_a_fully_labelled_file_has_exact_shares_and_an_unlabelled_one_has_none(lab, prompt):
    positive = REVIEWS.label[:33].mean()
    for limit in (None, 5):
        shares = lab.evaluate(prompt, REVIEWS[:33], limit=limit).to_dict()["shares"]
        assert shares["positive"] == {"share": positive, "interval": (positive, positive)}
    assert lab.evaluate(prompt, REVIEWS.text).to_dict()["shares"] is None


def test_picked_rows_correct_nothing(lab, prompt):
    data = own_dataset(HALF_LABELLED)
    is_picked = np.isin(np.arange(100), np.flatnonzero(data.y_true == NO_LABEL)[:5])
    picked = replace(data, y_true=np.where(is_picked, 1, data.y_true), roles=np.where(is_picked, Role.PICKED, Role.ANY))
    assert lab.evaluate(prompt, picked).shares == lab.evaluate(prompt, data).shares
    assert lab.evaluate(prompt, replace(data, roles=np.full(100, Role.PICKED))).shares is None


def test_the_later_copies_of_a_labelled_text_are_no_random_sample():
    file = own_dataset(["nothing"] * 100 + [f"text {number}" for number in range(100)])
    asked = list(file.unlabelled_texts)[:20]
    data = Labelling(file, ("a", "b"), {text: RowLabels(("a",), 1) for text in asked}).data
    assert (data.y_true != NO_LABEL).sum() == 119
    assert np.flatnonzero(Splits(data).labelled_at_random).tolist() == list(range(file.hashes.index(asked[-1]) + 1))


def test_predictions_for_rows_that_tuned_the_prompt_correct_nothing(lab, prompt):
    data = own_dataset(HALF_LABELLED)
    result = lab.evaluate(chosen_on(prompt, data.hashes[:60]), data)
    assert result.shares["positive"].share == pytest.approx(REVIEWS.label[:50].mean())


def test_true_labels_meet_only_the_held_out_predictions(lab, prompt):
    result = replace(lab.evaluate(prompt, HALF_LABELLED))
    vars(result)["held_out"] = Predictions(np.maximum(result.y_true, 0), np.ones(100))
    assert (result.accuracy, result.review.right, len(cell_rows(result, wrong=True)[0])) == (1, 50, 0)
    assert result.shares["positive"].share == pytest.approx((result.y_true == 1).mean())


@pytest.mark.parametrize(
    ("wrong", "rows", "doubted"), [(0, 0, 20), (29, 29, 20), (4, 48, 20), (1, 78, 5), (30, 48, 50)]
)
def test_more_mistakes_put_more_rows_in_doubt(wrong, rows, doubted):
    probability = np.linspace(0.5, 1, 100)
    review = plan_review(probability, np.arange(rows), np.arange(rows) >= wrong)
    assert (probability < review.threshold).sum() == doubted
    assert (review.to_dict() is None) == (rows - doubted < 30)


def test_the_accuracy_of_the_rest_is_not_overestimated():
    coverage, error = review_coverage(2000, 100, "good", draws=300)
    assert coverage >= 0.93
    assert abs(error) < 0.01


def test_the_predictions_have_the_users_spelling_and_labels(lab, prompt):
    result = lab.evaluate(prompt, HALF_LABELLED)
    table = result.to_frame(probabilities=True)
    assert table.final_label.tolist() == HALF_LABELLED.label.fillna(table.prediction).tolist()
    assert (
        table.second_prediction.tolist()
        == table.prediction.map({"Negative": "POSITIVE", "POSITIVE": "Negative"}).tolist()
    )
    by_label = table[["probability_Negative", "probability_POSITIVE"]]
    assert by_label.max(axis=1).equals(table.probability)
    assert by_label.min(axis=1).equals(table.second_probability)
    unlabelled = table[50:]
    assert table.needs_review.sum() == unlabelled.needs_review.sum() == result.to_dict()["needs_review"] > 0
    assert (
        unlabelled.probability[unlabelled.needs_review].max() <= unlabelled.probability[~unlabelled.needs_review].min()
    )


def test_a_saved_prompt_keeps_the_spelling_for_a_file_without_labels(prompt, tmp_path, capsys):
    saved, file, out = (str(tmp_path / name) for name in ("prompt.json", "mine.csv", "out.csv"))
    spelled_as(prompt, ["Positive", "Negative"]).save(saved)
    assert Prompt.load(saved) == prompt
    REVIEWS[["text"]].to_csv(file, index=False)
    assert main(["predict", file, "--prompt", saved, "--out", out, "--probabilities", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["needs_review"] == pd.read_csv(out).needs_review.sum() > 0
    assert list(pd.read_csv(out))[-2:] == ["probability_Negative", "probability_Positive"]
    assert own_dataset(out).labels == ()
