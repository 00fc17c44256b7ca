import errno
import gc
import json
import pickle
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import transformers
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from promptlab import Prompt, PromptClassifier, PromptlabError
from promptlab.cli import main
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.splits import Splits
from promptlab.engine import training
from promptlab.engine.training import Training
from promptlab.engine.training_rows import TrainingRows
from promptlab.model.learner import Learner
from promptlab.prompt import chosen_on
from promptlab.serving.jobs import Owner
from promptlab.serving.limits import Limits
from promptlab.serving.services import Services
from tests import tiny
from tests.refusals import refused

ROWS, UNSEEN = tiny.reviews(40, sentences=(2, 3)), tiny.reviews(40, seed=5, sentences=(2, 3))


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(training, "MIN_STEPS", 6)
    monkeypatch.setattr(training, "MIN_EPOCHS", 0)


@pytest.fixture
def thoroughly(monkeypatch):
    """A random model has far more to learn than a pre-trained one."""
    monkeypatch.setattr(training, "MIN_STEPS", 150)
    monkeypatch.setattr(training, "RATE", 3e-3)


@pytest.fixture
def work(engine, prompt, tmp_path):
    def make(seed=0, prompt=prompt, rows=ROWS, name="out", **options):
        return Training(engine, prompt, TrainingRows.of(prompt, own_dataset(rows)), tmp_path / name, seed, **options)

    return make


@pytest.fixture
def train(prompt, tmp_path, capsys):
    def run(rows, *options):
        prompt.save(tmp_path / "start.json")
        if rows is not None:
            rows.to_csv(tmp_path / "rows.csv", index=False)
            options = "--data", str(tmp_path / "rows.csv"), *options
        assert main(["train", f"--prompt={tmp_path}/start.json", f"--out={tmp_path}/out", "--force", *options]) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in options else printed

    return run


def finished(work):
    work.finish()
    return work.outcome


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("family", ["bert", "llama"])
def test_it_learns_with_words_of_several_tokens_and_leaves_the_first_model_alone(
    work, lab, tiny_model, thoroughly, family
):
    words = {"totally perfect": "positive", "bad": "negative"}
    start = Prompt("[X] It was [MASK]", words, model=tiny_model(family), calibration="content-free")
    before = lab.evaluate(start, UNSEEN)
    trained = finished(work(prompt=start))
    assert lab.evaluate(trained.prompt, UNSEEN).accuracy >= 0.9 > before.accuracy
    assert np.mean(trained.losses[-10:]) < np.mean(trained.losses[:10]) / 1.5
    assert lab.evaluate(start, UNSEEN, fresh=True).label_scores == pytest.approx(before.label_scores, abs=1e-4)


def test_a_rare_label_does_not_take_the_common_ones_rows(work, lab, thoroughly):
    trained = finished(work(rows=tiny.reviews(120, sentences=(2, 3))[:68]))
    assert lab.evaluate(trained.prompt, UNSEEN[:20]).accuracy >= 0.9


def test_the_folder_opens_everywhere_after_a_move(work, lab, tmp_path, monkeypatch):
    trained = finished(work())
    expected = lab.evaluate(trained.prompt, UNSEEN).to_frame()
    assert json.loads((tmp_path / "out" / "prompt.json").read_text())["model"] == "."
    (tmp_path / "elsewhere").mkdir()
    moved = trained.folder.rename(tmp_path / "elsewhere" / "moved")
    monkeypatch.chdir(moved.parent)
    UNSEEN.to_csv("texts.csv", index=False)

    assert main(["predict", "texts.csv", "--prompt", "moved/prompt.json", "--out", "out.csv"]) == 0
    assert pd.read_csv("out.csv").probability.tolist() == pytest.approx(expected.probability.tolist(), abs=1e-5)
    assert PromptClassifier.load("moved").predict(UNSEEN.text).tolist() == expected.prediction.tolist()
    loaded = Prompt.load("moved/prompt.json")
    network = transformers.AutoModelForMaskedLM.from_pretrained(moved)
    tokenizer = transformers.AutoTokenizer.from_pretrained(moved)
    plain = tiny.plain_log_probability(network, tokenizer, "It was ___. fine", [tokenizer.vocab["good"]])
    assert lab.score(loaded, "fine").words[0].log_probability == pytest.approx(plain, abs=1e-3)
    assert lab.evaluate(loaded, pd.concat([ROWS, UNSEEN])).chose_prompt == len(ROWS)

    loaded.save("copy.json")
    assert Prompt.load("copy.json") == loaded
    shutil.copy(moved / "prompt.json", "alone.json")
    with refused("bad-prompt-file", file="alone.json") as error:
        Prompt.load("alone.json")
    assert error.value.values["problem"].code == "prompt-without-its-model"


def test_a_seed_gives_one_model_and_progress_reaches_its_end(work):
    first = work(1, name="a")
    estimate, seen = first.seconds_left(), []
    first.finish(lambda: seen.append(first.progress[0]))
    assert (seen, first.progress[0]) == (sorted(seen), first.progress[1])
    assert (estimate > 0, first.seconds_left()) == (True, 0)
    assert first.outcome.losses == finished(work(1, name="b")).losses != finished(work(2, name="c")).losses


@pytest.mark.parametrize("fault", ["stop", "full disk", "interrupt"])
def test_a_training_that_does_not_end_leaves_the_earlier_folder_as_it_was(work, tmp_path, monkeypatch, fault):
    earlier = files_in(finished(work()).folder)
    if fault == "stop":
        for _ in zip(range(4), work(1, force=True).steps(), strict=False):
            pass
    else:

        def save(_learner, folder):
            (folder / "config.json").write_text("{")
            raise KeyboardInterrupt if fault == "interrupt" else OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(Learner, "save", save)
        with pytest.raises(KeyboardInterrupt if fault == "interrupt" else PromptlabError):
            work(1, force=True).finish()
    assert files_in(tmp_path / "out") == earlier
    assert {path.name for path in tmp_path.iterdir()} <= {"out", "cache"}


def test_it_replaces_an_earlier_training_and_clears_what_a_killed_one_left(work, lab, tmp_path):
    first = finished(work()).prompt
    before = lab.score(first, "fine").words[0].log_probability
    (tmp_path / ".out.partial" / "0123").mkdir(parents=True)
    again = finished(work(prompt=first, force=True)).prompt  # it goes on from the model that it replaces
    assert lab.score(again, "fine").words[0].log_probability != before
    assert not (tmp_path / ".out.partial").exists()


def test_it_refuses_before_any_work(work, prompt, tmp_path, monkeypatch):
    (finished(work()).folder / "notes.txt").write_text("mine")
    shutil.copytree(prompt.model, tmp_path / "other")
    for options, code, values in [
        ({}, "destination-has-files", {"files": "notes.txt"}),
        ({"name": "other"}, "destination-has-files", {"files": "config.json"}),
        ({"name": "no/such"}, "destination-unwritable", {"name": "such"}),
        ({"name": "new", "rows": ROWS[:20]}, "training-lacks-labels", {"labels": "positive"}),
    ]:
        with refused(code, **values):
            work(**options)
    monkeypatch.setattr(shutil, "disk_usage", lambda _folder: SimpleNamespace(free=10))
    with refused("destination-disk-full", free=10 / 1e6):
        work(name="new")


def test_every_labelled_row_of_a_partly_labelled_file_trains_it(train, tmp_path):
    rows = pd.concat([ROWS, UNSEEN.assign(label=None), ROWS.assign(label=None)])
    printed = train(rows, "--json")
    assert (printed["rows"], printed["n"] == printed["rivals"]["n"] > 0) == (40, True)
    assert Prompt.load(printed["prompt"]).chosen.row_count == 40


def test_a_fifth_tests_the_model_before_it_learns_from_all_rows(train, lab, monkeypatch, tmp_path):
    events, add_gradient, log_probabilities = [], Learner.add_gradient, Learner.log_probabilities

    def learn(learner, texts, *others):
        events.extend(("learn", text) for text in texts)
        return add_gradient(learner, texts, *others)

    def read(learner, texts):
        events.extend(("read", text) for text in texts)
        return log_probabilities(learner, texts)

    monkeypatch.setattr(Learner, "add_gradient", learn)
    monkeypatch.setattr(Learner, "log_probabilities", read)
    monkeypatch.setattr(training, "MIN_EPOCHS", 3)
    printed, test = train(ROWS, "--json"), Splits(own_dataset(ROWS)).test.texts
    first_lesson = min(events.index(("learn", text)) for text in test)
    assert max(events.index(("read", text)) for text in test) < first_lesson
    assert {text for kind, text in events if kind == "learn"} == set(ROWS.text)
    assert (printed["rows"], printed["n"], printed["steps"]) == (40, 8, training.steps_for(40))
    baselines = printed["rivals"]
    assert [baselines[name] for name in ("n", "labelled", "majority", "cross_validated")] == [8, 32, 0.5, False]
    moved = Prompt.load(Path(printed["folder"]).rename(tmp_path / "moved"))
    again = lab.evaluate(moved, ROWS)
    assert lab.evaluate(moved.replace(rule="sum"), ROWS).accuracy is None
    assert (again.metrics, again.n, again.accuracy, again.chose_prompt) == (None, 8, printed["accuracy"], 40)


def test_a_fully_labelled_file_needs_no_option_to_give_a_good_model_and_its_accuracy(train, lab, thoroughly):
    printed = train(ROWS, "--json")
    assert printed["interval"][0] < 0.75 <= printed["accuracy"]
    assert lab.evaluate(Prompt.load(printed["prompt"]), UNSEEN).accuracy >= 0.9


def test_a_search_leaves_the_test_fifth_for_the_training(prompt, tmp_path, capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--data", str(tmp_path / "rows.csv"), "--model", prompt.model]) == 0
        return capsys.readouterr().out

    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    run("build", "--no-head", "--out", tmp_path / "built.json")
    chosen = Prompt.load(tmp_path / "built.json").chosen
    assert (chosen.row_count, any(chosen.among(Splits(own_dataset(ROWS)).test.hashes))) == (32, False)
    printed = run("train", "--prompt", tmp_path / "built.json", "--out", tmp_path / "out")
    for part in ("Trained on 40 labelled rows", "on 8 held-out rows", "TF-IDF", "too few to tell", "also trained on"):
        assert part in printed


def test_a_prompt_that_every_row_has_tuned_gets_no_accuracy(train, prompt, tmp_path):
    chosen_on(prompt, own_dataset(ROWS).hashes).save(tmp_path / "fitted.json")
    printed = train(ROWS, f"--prompt={tmp_path}/fitted.json", "--json")
    assert (printed["rows"], printed["accuracy"], printed["rivals"]["cross_validated"]) == (40, None, True)
    assert "For an accuracy, run" in train(ROWS, f"--prompt={tmp_path}/fitted.json")


def test_progress_reaches_its_end_where_few_rows_are_held_out(engine, prompt, tmp_path):
    work = Training(engine, prompt, TrainingRows.split(prompt, Splits(own_dataset(ROWS[15:25]))), tmp_path / "out")
    assert (len(finished(work).correct), work.progress[0]) == (2, work.progress[1])


def test_test_rows_never_train_it_and_the_baselines_get_the_same_ones(train, lab, tmp_path):
    rows = pd.concat([ROWS.assign(part="train"), UNSEEN[5:].assign(part="test")])
    printed = train(rows, "--split-column", "part", "--json")
    assert (printed["rows"], printed["n"], printed["rivals"]["n"], printed["rivals"]["labelled"]) == (40, 35, 35, 40)
    assert printed["accuracy"] == lab.evaluate(Prompt.load(tmp_path / "out"), UNSEEN[5:]).accuracy
    assert "significantly worse than the best baseline (TF-IDF" in train(rows, "--split-column", "part")
    drawn = train(ROWS, "--shots", "4", "--json")
    assert (drawn["rows"], drawn["n"]) == (8, 32)


def test_a_task_trains_on_its_tuning_rows(train, small_imdb, tmp_path):
    printed = train(None, "--data", "imdb", "--shots", "3", "--limit", "20", "--json")
    assert (printed["rows"], printed["n"], Prompt.load(tmp_path / "out").task) == (6, 20, "imdb")


def test_a_trained_estimator_travels_in_its_pickle(prompt, thoroughly):
    estimator = PromptClassifier(str(prompt.template), {"good": 1, "bad": 0}, model=prompt.model, train=True)
    with pytest.raises(NotFittedError):
        estimator.predict(UNSEEN.text)
    with refused("training-lacks-labels"):
        estimator.fit(ROWS.text)
    assert estimator.fit(ROWS.text, ROWS.label).score(UNSEEN.text, UNSEEN.label) >= 0.9
    assert not hasattr(clone(estimator), "trained_")
    expected, stored, folder = estimator.predict_proba(UNSEEN.text), pickle.dumps(estimator), estimator.trained_.folder
    del estimator
    gc.collect()
    assert not Path(folder).exists()
    assert pickle.loads(stored).predict_proba(UNSEEN.text) == pytest.approx(expected)


def test_public_mode_trains_only_if_the_host_allows_it(work, monkeypatch):
    with refused("training-off"):
        Services(Limits.from_environment(public=True)).start_run(Owner("a", "train"), work())
    monkeypatch.setenv("PROMPTLAB_TRAINING", "1")
    services, first, second = Services(Limits.from_environment(public=True)), work(), work(name="other")
    with services.jobs._changed:  # so that the first is still under way
        job = services.start_run(Owner("a", "train"), first)
        with refused("training-busy"):
            services.start_run(Owner("b", "train"), second)
    assert job.ended.wait(120)
    assert Prompt.load(job.outcome.folder) == job.outcome.prompt
