"""Training a soft prompt in the page, and what the editor does with it."""

import re

import pytest

from promptlab import Lab, Prompt
from promptlab.engine import training
from promptlab.host.trained_models import stored_models
from promptlab.ui.app import storage
from promptlab.ui.app.workspace import OWN_DATA, Draft, Workspace
from tests.test_soft_prompts import ROWS


@pytest.fixture
def trained(open_window, prompt, tiny_model, monkeypatch):
    monkeypatch.setattr(training, "MIN_STEPS", 6)
    monkeypatch.setattr(training, "MIN_EPOCHS", 0)
    entries = storage.dump(Workspace(Draft.of(prompt, OWN_DATA)))
    window = open_window(entries, models=(prompt.model, tiny_model(seed=1)))
    window.upload("upload", "rows.csv", ROWS.to_csv(index=False).encode())
    window.act("train_what", "soft")
    window.act("train")
    window.finish_run()
    return window


def marked(window):
    return re.findall("<mark>(.*?)</mark>", window.panels["soft"])


def test_the_vectors_enter_the_editor_and_its_download_with_no_model_folder(trained, prompt, tmp_path):
    (trial,) = (one for one in trained.workspace.trials if one.origin == "train")
    assert (marked(trained), marked(trained.reopened())) == (["it", "was", "."], ["it", "was", "."])
    assert (trial.tally.n, trial.prompt.model, list(stored_models())) == (8, prompt.model, [])
    trained.act("download-prompt").outbox.download[1](tmp_path / "prompt.json")
    assert Lab().score(Prompt.load(tmp_path), "Fine.") == Lab().score(trial.prompt, "Fine.")


def test_an_edit_retires_the_vectors_and_undo_brings_them_back(trained, tiny_model):
    soft = trained.workspace.draft.soft
    for action, value in (("template", "It is [MASK]. [X]"), ("model", tiny_model(seed=1))):
        trained.act(action, value)
        trained.until(lambda: trained.codes("soft") == ["soft-prompt-retired"])
        draft = trained.workspace.draft
        assert (draft.soft, draft.calibration, (draft.chosen and draft.chosen.rows) or "") == (None, "none", "")
        trained.act("undo")
        assert (trained.workspace.draft.soft, len(marked(trained))) == (soft, 3)
    trained.act("rule", "mean")
    assert trained.workspace.draft.soft == soft
    trained.press("soft", "Remove the vectors")
    assert (trained.workspace.draft.soft, trained["soft"]) == (None, "")
