"""The Scoreboard's steps. No model is loaded here but the tiny one."""

import pytest

from promptlab.lessons.shipped import recorded_steps
from promptlab.messages import Message
from promptlab.model import checkpoint
from promptlab.serving.services import Services


@pytest.fixture
def asked_for(window, monkeypatch):
    """The models that the page wants from now on. Each stays loading."""
    names = set()

    def pending(self, name):
        names.add(name)
        return Message("Loading.")

    monkeypatch.setattr(Services, "loading", pending)
    return names


def test_the_last_step_asks_before_its_download(window, asked_for, monkeypatch):
    monkeypatch.setattr(checkpoint, "on_disk", lambda name: None)
    before = window.workspace.draft
    window.act("tab", "evaluate")
    window.act("step", "roberta-large")
    assert "roberta-large, a one-time download of 1.4 GB" in window["offer"]
    window.press("offer", "Not now")
    assert (window.workspace.draft, window["offer"], asked_for) == (before, "", {before.model})
    window.act("step", "roberta-large")
    window.press("offer", "Download the model")
    assert (window.workspace.draft.preset, window.fields["tab"], window["offer"]) == ("roberta-large", "evaluate", "")
    assert "roberta-large" in asked_for
    window.act("undo")
    assert window.workspace.draft == before


def test_a_model_on_disk_needs_no_question_and_calibrate_leads_back_to_bert(window, asked_for, monkeypatch, tmp_path):
    monkeypatch.setattr(checkpoint, "on_disk", lambda name: tmp_path)
    window.act("step", "roberta-large")
    assert (window.workspace.draft.model, window["offer"]) == ("roberta-large", "")
    window.press("scoreboard", "Next: better label words")
    assert (len(window.workspace.draft.words), "Next: evaluate" in window["scoreboard"]) == (20, True)
    window.act("step", "calibrated")
    assert window.workspace.draft.model == "bert-base-uncased"


def test_a_server_without_the_large_model_says_so(open_window, prompt):
    window = open_window(models=(prompt.model,))
    window.act("step", "roberta-large")
    assert (window.codes("step-line"), "“roberta-large”" in window["step-line"]) == (["model-not-offered"], True)
    assert (window.workspace.draft.model, window["offer"]) == (prompt.model, "")


def test_a_step_on_part_of_the_test_set_says_how_many_rows(window):
    assert f"% on {recorded_steps()['roberta-large']['n']:,}" in window["ladder"]
    assert window["ladder"].count("% on ") == 2
