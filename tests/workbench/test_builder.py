import json
import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

from promptlab import Prompt
from promptlab.cli import main
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.splits import Splits, split_by_percent
from promptlab.datasets.starting import starting_prompt
from promptlab.datasets.task import default_task
from promptlab.engine.starting import split_names
from promptlab.model import checkpoint
from promptlab.prompt import held_out_accuracy
from promptlab.workbench.search.builder import Builder
from promptlab.workbench.search.judging import CandidateScore, correct_when_held_out
from promptlab.workbench.suggest import folds_of
from tests import tiny
from tests.refusals import codes, refused

NAMES = ["bad_film", "good_film"]


def table(rows=40, labelled=None):
    """Both labels take turns, and only the first `labelled` rows keep theirs."""
    reviews = tiny.reviews(rows, sentences=(1, 2))
    reviews = reviews.iloc[np.arange(rows).reshape(2, -1).T.ravel()].reset_index(drop=True)
    labels = [NAMES[label] if labelled is None or row < labelled else "" for row, label in enumerate(reviews.label)]
    return reviews.assign(label=labels)


def built(engine, data, names=(), **options):
    builder = Builder(engine, data, names, minutes=1_000, **options)
    builder.finish()
    return builder.outcome


@pytest.mark.parametrize("family", ["roberta", "llama"])
def test_names_alone_give_a_prompt_with_its_priors_and_no_accuracy(engine, lab, tiny_model, family):
    found = built(engine, own_dataset(table().text), ["Bad_film", "good_film", "售后服务"], model=tiny_model(family))
    assert (found.is_final, found.accuracy, found.prompt.chosen) == (True, None, None)
    assert found.prompt.labels == (*NAMES, "售后服务")
    assert lab.score(found.prompt, "The film was good.").label in found.prompt.labels  # which needs its priors
    assert "search-names-alone" in codes(found.summary.values.values())
    assert pickle.loads(pickle.dumps(found)).candidates == found.candidates  # so it holds no model


@pytest.mark.parametrize(("rows", "labelled", "tuned"), [(40, 40, 32), (300, 24, 18), (40, 4, 2), (540, 530, 424)])
def test_every_labelled_tuning_row_is_used_and_recorded(engine, tiny_model, rows, labelled, tuned):
    data = own_dataset(table(rows, labelled))
    found = built(engine, data, model=tiny_model())
    is_test = np.isin(data.rows, Splits(data).test.rows)
    assert np.array_equal(found.prompt.chosen.among(data.hashes), (data.y_true >= 0) & ~is_test)
    assert (found.prompt.chosen.row_count, found.n) == (tuned, tuned if tuned >= 10 else 0)
    assert held_out_accuracy(found.prompt) == found.accuracy


def test_the_test_sets_labels_are_never_read(engine, tiny_model, small_imdb):
    data = split_by_percent(own_dataset(table(80)), 50)
    test = Splits(data).test
    flipped = replace(data, y_true=np.where(np.isin(data.rows, test.rows), 1 - data.y_true, data.y_true))
    found = built(engine, data, model=tiny_model())
    assert found.prompt == built(engine, flipped, model=tiny_model()).prompt
    assert not any(found.prompt.chosen.among(test.hashes))
    for only_test_rows, code in (
        (test, "no-train-rows"),
        (engine.dataset(default_task(), "test"), "tuning-on-test-set"),
    ):
        with refused(code):
            Builder(engine, only_test_rows)


def test_the_accuracy_for_random_labels_is_chance(engine, lab, tiny_model):
    accuracies, biased = [], []
    for seed in range(10):
        data = own_dataset(table(60).assign(label=np.random.default_rng(seed).permutation(NAMES * 30)))
        found = built(engine, data, model=tiny_model("roberta"))
        accuracies.append(found.accuracy)
        biased.append(lab.evaluate(found.prompt.replace(chosen=None), found.tuning).accuracy)
        on_tuning = lab.evaluate(found.prompt, found.tuning)
        assert (on_tuning.accuracy, on_tuning.n, lab.evaluate(found.prompt, data).n) == (found.accuracy, 48, 12)
    assert np.mean(accuracies) < 0.58 < np.mean(biased)


def test_the_choice_among_lucky_prompts_is_cross_validated(engine, prompt):
    measurement, generator = engine.measure(prompt, own_dataset(tiny.reviews(100))), np.random.default_rng(0)
    held_out, best = [], []
    for coins in generator.random((20, 200, 100)) < 0.5:
        scores = [CandidateScore(measurement, prompt, np.arange(100), 1.0 - right, right) for right in coins]
        held_out.append(correct_when_held_out(scores).mean())
        best.append(coins.mean(axis=1).max())
    assert np.mean(held_out) < 0.55 < 0.6 < np.mean(best)


def test_copies_of_a_text_share_a_fold():
    folds = folds_of(np.zeros(12, int), [bytes([row // 2]) for row in range(12)])
    assert (folds[::2] == folds[1::2]).all()
    assert len(set(folds)) == 5


def test_rows_that_chose_the_start_give_no_accuracy(engine, tiny_model):
    data, model = own_dataset(table()), tiny_model()
    assert built(engine, data, start=built(engine, data, model=model).prompt, model=model).accuracy is None


def test_stopping_keeps_the_best_so_far(engine, lab, tiny_model):
    builder = Builder(engine, own_dataset(tiny.reviews(40)), model=tiny_model())
    next(_ for _ in builder.steps() if builder.outcome.prompt)
    assert (builder.outcome.is_final, builder.outcome.n) == (False, 32)
    assert lab.score(builder.outcome.prompt, "Good.").label in ("0", "1")


def test_it_ends_with_a_prompt_when_the_time_is_up(engine, tiny_model, monkeypatch):
    monkeypatch.setattr(
        "promptlab.workbench.search.base.time", type("Clock", (), {"monotonic": iter(range(0, 10**6, 100)).__next__})
    )
    builder = Builder(engine, own_dataset(tiny.reviews(40)), model=tiny_model())
    builder.finish()
    assert (builder.minutes, builder.progress, builder.outcome.is_final) == (2, (120, 120), True)
    sentences = {sentence.code: sentence.values for sentence in builder.outcome.summary.values.values()}
    assert sentences["search-candidates"] == {"n": 1}
    assert {"search-time-ran-out", "search-skipped-candidates"} & set(codes(builder.outcome.warnings))


def test_long_texts_are_estimated_first_and_the_winner_is_exact(engine, lab, prompt, long_imdb, prepared):
    tuning = engine.dataset(default_task(), "tuning")
    found = built(engine, tuning, start=prompt, model=prompt.model)
    assert (bool(prepared), found.n, found.prompt.task) == (True, 80, "imdb")
    assert set(prompt.words.pairs) <= set(found.prompt.words.pairs)
    assert found.prompt.priors == engine.calibrated(found.prompt.replace(priors=()), tuning).priors


def test_a_search_on_much_text_reads_half_as_many_rows(engine, tiny_model, monkeypatch):
    monkeypatch.setattr("promptlab.workbench.search.builder.MUCH_TEXT", 1_000)
    found = built(engine, own_dataset(table(700)), model=tiny_model())
    assert {len(candidate.correct) for candidate in found.candidates} == {100}
    assert (found.prompt.chosen.row_count, found.n) == (500, 500)


def test_only_allowed_and_small_models_are_chosen(engine, monkeypatch):
    monkeypatch.setattr(checkpoint, "on_disk", lambda _: None)
    data = own_dataset(table())
    assert Builder(engine, data).downloads == ["flan-t5-base (990 MB)", "roberta-base (500 MB)"]
    assert Builder(engine, data, allowed=["roberta-large", "gpt2"]).models == ["gpt2"]
    assert Builder(engine, data, model="roberta-large").models == ["roberta-large"]
    assert Builder(engine, own_dataset(["快递太慢了"]), ["售后服务", "物流"]).models == ["bert-base-chinese"]
    with refused("search-models-too-large", megabytes=1_200):
        Builder(engine, data, allowed=["roberta-large"])


def test_names_that_share_words_are_told_apart(engine, prompt):
    names = ["good film", "bad film", "bad music", "the plot", "film"]
    split = split_names(
        engine.models.load(prompt.model).tokenizer, prompt.replace(words=zip(names, "abcde", strict=True))
    )
    assert [word for word, _ in split.words.pairs] == ["good", "bad film", "music", "plot", "film"]


def test_a_files_capitals_show_where_a_names_words_begin():
    data = own_dataset(["Some jazz.", "Will it rain?"], labels=["PlayMusic", "GetWeather"])
    assert starting_prompt(data).prompt.words.pairs == (("get weather", "getweather"), ("play music", "playmusic"))


@pytest.fixture
def command(tmp_path, capsys, tiny_model):
    def run(rows, *options):
        rows.to_csv(tmp_path / "rows.csv", index=False)
        files = ["--data", str(tmp_path / "rows.csv"), "--out", str(tmp_path / "out.json")]
        capsys.readouterr()
        return main(["build", "--no-head", *files, "--model", tiny_model(), *options]), *capsys.readouterr()

    return run


def test_the_command_saves_what_it_reports(command, tmp_path):
    status, out, err = command(table(labelled=30), "--json")
    fields, saved = json.loads(out), Prompt.load(tmp_path / "out.json")
    assert (status, fields["n"], fields["accuracy"]) == (0, 24, held_out_accuracy(saved))
    assert (fields["template"], saved.task) == (str(saved.template), None)
    assert "at most 2 min" in err
    best = fields["candidates"][0]
    assert (best["template"], best["n"], best["estimated"]) == (fields["template"], 24, False)
    assert best["interval"][0] < best["accuracy"] < best["interval"][1]


def test_the_command_prints_each_candidate_with_its_interval_and_a_verdict(command):
    _, out, _ = command(tiny.reviews(40))
    assert len(re.findall(r"%  \([\d.]+ to [\d.]+%\)  \[X\]", out)) == 4
    assert "significantly better than the second" in out


def test_a_few_texts_are_enough(command, tmp_path):
    status, out, _ = command(table(4)[["text"]], "--labels", "bad film, good film")
    assert (status, Prompt.load(tmp_path / "out.json").calibration) == (0, "content-free")
    assert "good film: good" in out


@pytest.mark.parametrize(
    ("labelled", "options", "message"),
    [
        (0, [], "--labels"),
        (0, ["--labels", "one,One"], "different labels, not 1"),
        (40, ["--labels", "good_film,other"], "Add “bad_film”"),
        (40, ["--keep", "end"], "--keep needs a starting prompt"),
        (0, ["--labels", "a,b", "--preset", "calibrated"], "differ from the starting prompt's labels"),
    ],
)
def test_the_commands_refusals(command, tmp_path, labelled, options, message):
    status, _, err = command(table(labelled=labelled), *options)
    assert (status, message in err, (tmp_path / "out.json").exists()) == (2, True, False)
