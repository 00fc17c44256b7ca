import pytest

from promptlab.serving.limits import Limits
from promptlab.serving.services import Services
from promptlab.ui.app import storage
from promptlab.ui.app.site import PromptSite
from promptlab.ui.app.workspace import Draft, Workspace
from promptlab.ui.framework.responder import Responder
from promptlab.ui.page import PAGE
from tests.ui.window import Window


@pytest.fixture
def open_window(prompt, small_imdb, tmp_path, monkeypatch):
    """Starts a server, and opens a window on it whose editor holds the tiny model's prompt."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "uploads"))

    def start(entries=None, **limits):
        entries = entries or storage.dump(Workspace(Draft.of(prompt, "imdb")))
        limits = Limits(**limits)
        return Window(Responder(PromptSite(Services(limits)), PAGE), limits, entries)

    return start


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture
def evaluated(window):
    window.act("tab", "evaluate")
    window.act("start")
    window.until(lambda: "n = 60" in window["tiles"] and "<progress" not in window.panels["run-status"])
    return window
