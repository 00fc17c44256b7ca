"""What commit f133770 wrote, in version_1/, still opens and gives the answers that it gave then."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from promptlab import Lab, Prompt, PromptClassifier
from promptlab.prompt.link import from_fragment
from promptlab.ui.app import storage
from promptlab.ui.app.responder import changes
from tests.ui.conftest import open_window  # noqa: F401 - a fixture

FILES = Path(__file__).parent / "version_1"
ANSWERS = json.loads((FILES / "answers.json").read_text())
PROMPT = Prompt(
    "[X] It was <mask>.",
    [["good", "positive"], ["not good", "negative"], ["bad", "negative"]],
    model="model",
    rule="sum",
    max_tokens=64,
    keep="both",
    strip_markup=True,
)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    """The files name their model by a relative path, and opening a cache may write to it."""
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "version_1"))


def test_a_prompt_file():
    assert Prompt.load("prompt.json") == PROMPT


def test_a_share_link():
    assert from_fragment(Path("link.txt").read_text())[:2] == (PROMPT, "Très bien.")


def test_a_browsers_fields_and_trials():
    entries = json.loads(Path("browser.json").read_text())
    loaded = storage.load(entries)
    workspace, choices = loaded.workspace, loaded.workspace.choices
    assert workspace.draft.prompt() == Prompt.preset("calibrated").replace(template="Mine: [MASK]. [X]")
    assert (workspace.draft.preset, workspace.sample.text) == ("calibrated", "A review of my own.")
    assert (choices.tab, choices.tool, choices.lesson) == ("compare", "find", "vectors")
    assert (choices.templates, choices.sentence) == ({"imdb": "One [MASK]\nTwo [MASK]"}, "A sentence of my own.")
    assert [(one.number, one.task, one.unbiased.accuracy) for one in workspace.kept_trials] == [
        (1, "imdb", 0.611),
        (2, "imdb", 0.714),
    ]
    written = changes(loaded.understood, storage.dump(workspace))
    assert set(list(written)[-2:]) == {"promptlab-page", "promptlab-trials"}
    assert storage.load({key: value for key, value in (entries | written).items() if value}).workspace == workspace


def test_a_pickled_prompt():
    prompt = pickle.loads(Path("prompt.pickle").read_bytes())
    assert prompt.same_as(PROMPT)
    assert prompt.replace(rule="mean").rule == "mean"
    assert Lab().score(prompt, "Fine.").probability == Lab().score(PROMPT, "Fine.").probability


def test_a_pickled_fitted_classifier():
    classifier = pickle.loads(Path("classifier.pickle").read_bytes())
    texts = ["The film was good.", "The plot was dull.", "Très bien."]
    assert classifier.classes_.tolist() == ["Positive", "negative"]
    assert np.allclose(classifier.predict_proba(texts), ANSWERS["classifier"], atol=1e-4)
    assert classifier.get_params().keys() == PromptClassifier().get_params().keys()


def test_new_pickles_name_the_released_paths():
    assert (Prompt.__module__, PromptClassifier.__module__) == ("promptlab.prompt", "promptlab.classifier")


def test_a_cache(small_imdb, monkeypatch):
    monkeypatch.setattr("promptlab.scoring.length_prior", lambda prior, _lengths: 0 * prior)  # as it was scored then
    result = Lab(cache="cache").evaluate(PROMPT, limit=12)
    assert result.encoded == 0
    assert result.to_frame().probability.tolist() == pytest.approx(ANSWERS["cache"], abs=1e-4)


def test_a_pack(small_imdb):
    result = Lab(cache=".").evaluate(Prompt.preset("calibrated").replace(model="model"), limit=20)
    assert (result.encoded, result.from_pack) == (0, 20)
    assert result.to_frame().probability.tolist() == pytest.approx(ANSWERS["pack"], abs=1e-4)


def test_the_page_lists_and_compares_the_trials(open_window):  # noqa: F811
    entries = json.loads(Path("browser.json").read_text().replace("bert-base-uncased", "model"))
    window = open_window(entries)
    window.tick(1, 2)
    assert "61.1% → 71.4%" in window["pair"]
    window.act("tab", "improve")
    assert window.fields["templates"] == "One [MASK]\nTwo [MASK]"
