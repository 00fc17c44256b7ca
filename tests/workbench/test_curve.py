import json

import numpy as np
import pytest

from promptlab import Prompt
from promptlab.cli import main
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.splits import Splits
from promptlab.datasets.task import default_task
from promptlab.engine.head import fit_on_own_guesses, without_embeddings
from promptlab.prompt import chosen_on, held_out_accuracy
from promptlab.workbench.curve import LearningCurve
from promptlab.workbench.suggest import Suggester
from tests import tiny
from tests.refusals import refused


def printed(capsys, prompt, *arguments):
    assert main([*arguments, "--model", prompt.model, "--words", "good=1,bad=0", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("shots", [1, 2, 4, 16])
def test_the_head_does_no_harm_where_one_label_is_rare(engine, real_model, real_imdb, shots):
    real_model("roberta-base")
    measurement = engine.measure(Prompt.preset("roberta"), engine.dataset(default_task(), "tuning"))
    result, h, places = measurement.result(), measurement.vectors(), np.arange(1_000)
    scores, y_true = result.label_scores, result.y_true
    scored = places[:500][(y_true[:500] == 0) | (places[:500] % 4 == 0)]
    drawn = np.concatenate(
        [places[500:][y_true[500:] == label][:count] for label, count in [(0, 4 * shots), (1, shots)]]
    )
    rows = np.concatenate([scored, drawn])  # the scored rows come without their labels, as in a user's file
    known = np.where(np.isin(rows, drawn), y_true[rows], -1)
    weights = fit_on_own_guesses(without_embeddings(scores[rows], h[rows]), known).weights
    by_head = np.hstack([scores, h]) @ weights[:-1] + weights[-1]
    before, after = ((one.argmax(axis=1) == y_true)[scored].mean() for one in (scores, by_head))
    assert after >= before - 0.01


def test_drawn_rows_are_never_scored_and_each_label_gets_its_share(engine, prompt):
    texts = tiny.reviews(60)
    tuning = Splits(own_dataset(texts.iloc[[*range(60), *range(60)]])).tuning  # every text twice
    curve = LearningCurve(engine.measure(prompt, tuning), limit=10, shots=[4])
    draws = curve.draws(4)
    assert len({tuple(rows) for rows in draws}) == 5
    for rows in draws:
        assert np.bincount(tuning.y_true[rows]).tolist() == [4, 4]
        assert len({tuning.hashes[row] for row in rows}) == 8
        assert not {tuning.hashes[row] for row in rows} & set(tuning.hashes[:10])


def test_the_curve_starts_at_the_prompt_and_reads_test_rows_only_when_asked(prompt, small_imdb, capsys, encoded):
    points = printed(capsys, prompt, "curve", "--shots", "0,4,32")
    assert [(one["shots"], one["draws"], one["n"]) for one in points] == [(0, 5, 120), (4, 5, 120), (32, 5, 120)]
    assert len(encoded) == 240
    alone = printed(capsys, prompt, "evaluate", "--split", "tuning", "--limit", "120")["accuracy"]
    assert (points[0]["mean"], points[0]["sd"], points[0]["tfidf"]) == (pytest.approx(alone), 0, None)
    assert points[2]["tfidf"]["mean"] > 0.9
    (point,) = printed(capsys, prompt, "curve", "--shots", "0", "--split", "test", "--limit", "50")
    assert point["mean"] == pytest.approx(printed(capsys, prompt, "evaluate", "--limit", "50")["accuracy"])


def test_too_many_labels_are_refused_before_any_work(engine, prompt, small_imdb, encoded):
    with refused("too-few-rows-to-draw", shots=500):
        LearningCurve(engine.measure(prompt, engine.dataset(default_task(), "tuning")), shots=[500])
    assert encoded == []


def test_the_curve_draws_from_rows_that_tuned_the_prompt_but_never_scores_them(engine, prompt):
    splits = Splits(own_dataset(tiny.reviews(60)))
    fitted = chosen_on(prompt, [*splits.tuning.hashes, *splits.test.hashes[:5]])
    tuning, test = engine.measure(fitted, splits.tuning), engine.measure(fitted, splits.test)
    with refused("curve-tuning-set-used"):
        LearningCurve(tuning)
    curve = LearningCurve(tuning, test, shots=[16])
    for measurement in curve.measurements:
        measurement.finish()
    (point,) = curve.points()
    assert (point.n, point.accuracy["tfidf"].mean > 0.8) == (7, True)


def test_words_that_fit_a_small_file_by_luck_report_their_cross_validated_accuracy(engine, lab, prompt):
    noise = tiny.reviews(40).assign(label=np.random.default_rng(1).permutation(40) % 2)
    tuning = Splits(own_dataset(noise)).tuning
    built, remark = Suggester(engine.measure(lab.evaluate(prompt, tuning).prompt, tuning)).build_and_test()
    result = lab.evaluate(built, tuning)
    assert result.accuracy == held_out_accuracy(built) < result.with_all_labels().accuracy - 0.05
    assert (remark.code, remark.values["n"]) == ("words-accuracy", 32)


def test_a_sweeps_ensemble_is_the_mean_of_the_label_scores(lab, prompt, small_imdb, capsys):
    templates = ["It was [MASK]. [X]", "[X] [MASK]", "[X] All [MASK]."]
    *singles, average = printed(capsys, prompt, "sweep", *templates, "--ensemble", "--limit", "40")
    results = [lab.evaluate(prompt.replace(template=one), "imdb-tuning", limit=40) for one in templates]
    right = sum(result.label_scores for result in results).argmax(axis=1) == results[0].y_true
    assert ([one["ensemble"] for one in singles], average["ensemble"]) == ([False] * 3, True)
    assert average["accuracy"] == pytest.approx(right.mean())
