"""What commit 77d3533 wrote, in version_2/, still opens and gives the answers that it gave then."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from promptlab import Lab, Prompt, PromptClassifier
from promptlab.datasets.task import find_task
from promptlab.prompt.link import from_fragment
from promptlab.prompt.text import Pair
from promptlab.ui.app import storage
from promptlab.ui.app.responder import changes
from promptlab.ui.app.workspace import Pin
from tests.ui.conftest import open_window  # noqa: F401 - a fixture

FILES = Path(__file__).parent / "version_2"
ANSWERS = json.loads((FILES / "answers.json").read_text())
TEXTS = ["The film was good.", "The plot was dull.", "Très bien."]
PLAIN = Prompt("It was [MASK]. [X]", {"good": "positive", "bad": "negative"}, model="model")
PROMPTS = {
    "task": PLAIN.replace(
        template="[X], so [MASK].",
        words={"good": "liked", "bad": "disliked"},
        rule="mean",
        as_clause=True,
        task="films",
    ),
    "sample": PLAIN.replace(calibration="sample"),
    "sentence": PLAIN.replace(template="{sentence} It was [MASK]."),
    "pair": PLAIN.replace(template="[X]? [MASK], [Y]", as_clause=True, task="snli"),
    "unequal": PLAIN.replace(words={"good": "positive", "unwatchable": "negative", "not good": "negative"}),
}


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch, small_imdb):
    """The files name version 1's model by a relative path, and the task's rows are those of `small_imdb`."""
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "version_2"))
    shutil.copytree(FILES.parent / "version_1" / "model", "model")
    monkeypatch.setenv("PROMPTLAB_CACHE", str(Path("cache").resolve()))
    monkeypatch.setenv("PROMPTLAB_DATA", str(small_imdb.parent))


@pytest.fixture
def entries():
    return json.loads(Path("browser.json").read_text())


@pytest.mark.parametrize("name", PROMPTS)
def test_a_prompt_as_a_file_a_link_and_a_pickle(name):
    text = Pair(*TEXTS[:2]) if name == "pair" else TEXTS[0]
    assert Prompt.load(f"prompts/{name}.json") == PROMPTS[name]
    assert from_fragment(Path(f"prompts/{name}.link").read_text()) == (PROMPTS[name], text)
    assert pickle.loads(Path(f"prompts/{name}.pickle").read_bytes()) == PROMPTS[name]


@pytest.fixture
def unlevelled(monkeypatch):
    """Words of unequal length, scored as they were then."""
    monkeypatch.setattr("promptlab.scoring.length_prior", lambda prior, _lengths: 0 * prior)


@pytest.mark.parametrize("name", ["task", "pair", "unequal"])
def test_a_prompts_answer(name, unlevelled):
    score = Lab().score(Prompt.load(f"prompts/{name}.json"), TEXTS[0], second=TEXTS[1] if name == "pair" else None)
    assert [score.label, score.probability] == pytest.approx(ANSWERS["prompts"][name], abs=1e-4)


def test_a_sample_prompt_gives_its_answer_once_it_names_its_task():
    score = Lab().score(Prompt.load("prompts/sample.json").replace(task="imdb"), TEXTS[0])
    assert [score.label, score.probability] == pytest.approx(ANSWERS["prompts"]["sample"], abs=1e-4)


@pytest.mark.parametrize("name", ANSWERS["classifiers"])
def test_a_pickled_fitted_classifier(name, request):
    if not name.endswith("adapt"):  # a correction was fitted to the scores as they were, so it keeps them by itself
        request.getfixturevalue("unlevelled")
    classifier = pickle.loads(Path(f"classifiers/{name}.pickle").read_bytes())
    assert classifier.classes_.tolist() == ["negative", "positive"]
    assert classifier.get_params().keys() == PromptClassifier().get_params().keys()
    assert classifier.adapt == name.endswith("adapt")
    assert np.allclose(classifier.predict_proba(TEXTS), ANSWERS["classifiers"][name], atol=1e-4)


def test_a_task_file():
    task = find_task("films")
    assert (task.name, task.noun, task.labels, task.credit) == ("Films", "review", ("disliked", "liked"), "Made up.")
    assert task.examples == {"english": {"Plain": "The cast was great."}}
    assert [one.template for one in task.templates] == ["[X], so [MASK]."]
    assert Lab().evaluate(PROMPTS["task"], "films-tuning").rows == 40


def test_a_cache():
    result = Lab().evaluate(PROMPTS["task"], limit=12)
    assert result.encoded == 0
    assert result.to_frame().probability.tolist() == pytest.approx(ANSWERS["cache"], abs=1e-4)


def test_a_browsers_editor_undo_steps_and_choices(entries):
    workspace = storage.load(entries).workspace
    assert workspace.draft.prompt().same_as(PROMPTS["sample"].replace(template="Mine: [MASK]. [X]"))
    assert (workspace.draft.task, workspace.sample.text) == ("imdb", "A review of my own.")
    assert [step.draft.prompt().replace(task=None) for step in workspace.past] == [PLAIN, PROMPTS["sample"]]
    assert [(step.draft.preset, step.draft.template, len(step.draft.words)) for step in workspace.future] == [
        ("baseline", "Totally, it was [MASK]. [X]", 2),
        ("baseline", "Totally, it was [MASK]. [X]", 6),
        ("", "{sentence} Mine: [MASK]. [Y]", 2),
    ]
    choices = workspace.choices
    assert (choices.tab, choices.lesson) == ("compare", "exercises")
    assert (choices.sort_by, choices.descending) == ("accuracy", True)
    assert choices.templates == {"imdb": "One [MASK]\nTwo [MASK]"}
    assert choices.picked == (3,)


def test_a_browsers_history_trials_pins_and_exercises(entries):
    workspace = storage.load(entries).workspace
    prompts = [PLAIN, PROMPTS["sample"], workspace.draft.prompt().replace(task=None)]
    assert [one.prompt.replace(task=None) for one in workspace.trials] == prompts * 2
    assert [(one.number, one.task, one.unbiased.n, one.tally.right.sum(), one.kept) for one in workspace.trials] == [
        (1, "imdb", 60, 30, False),  # it was deleted
        (2, "imdb", 60, 31, True),
        (3, "imdb", 60, 30, True),
        (4, "imdb", 200, 98, False),
        (5, "imdb", 200, 89, False),
        (6, "imdb", 200, 91, False),
    ]
    assert workspace.scored == (4, 5, 6)
    assert workspace.pins == (Pin("imdb", "A review of my own.", "", "positive"),)
    assert workspace.solved == ("tip-the-bias",)


def test_a_tick_on_the_history_follows_its_entry(entries):
    entries[storage.WORKSPACE] = entries[storage.WORKSPACE].replace('"picked": [', '"picked": ["2", ')
    assert storage.load(entries).workspace.choices.picked == (5, 3)


def test_the_page_keeps_a_deleted_trial_again_and_undoes_an_old_edit(entries, open_window):  # noqa: F811
    window = open_window(entries)
    window.act("keep-trial", "1")
    window.act("undo")
    workspace = window.reopened().workspace
    assert [trial.number for trial in workspace.kept_trials] == [1, 2, 3]
    assert workspace.draft.prompt().same_as(PROMPTS["sample"])


def test_a_browsers_entries_are_all_understood_and_survive_being_written_again(entries):
    loaded = storage.load(entries)
    assert (loaded.understood, loaded.problems) == (entries, [])
    changed = replace(loaded.workspace, burst="typing")
    written = entries | changes(loaded.understood, storage.dump(changed))
    assert storage.load({key: value for key, value in written.items() if value}).workspace == changed
