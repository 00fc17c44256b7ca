"""Nothing that a user passes on holds a row of their file unless they ask, and only the owner can train."""

from urllib.parse import unquote

import pytest

from promptlab import Prompt
from promptlab.prompt.link import from_fragment, to_fragment
from promptlab.serving.access import Access
from tests import tiny
from tests.serving.test_access import request

SECRET = "confidential"
ROWS = tiny.reviews(40).assign(text=lambda rows: [f"{SECRET} {row} {text}" for row, text in enumerate(rows.text)])
DOWNLOADS = ("download-prompt", "download-report", "download-trials")


@pytest.fixture
def own_file(window):
    window.act("task", "own")
    window.upload("upload", "mine.csv", ROWS.to_csv(index=False).encode())
    return window


def evaluate(window):
    window.act("tab", "evaluate")
    window.act("start")
    window.until(lambda: "rows scored" in window["tiles"] and "<progress" not in window.panels["run-status"])
    window.until(lambda: "stale-results" not in window.codes("run-status"))
    window.act("save-trial")


def leaks(window, folder):
    """Press every button that passes something on, and return those whose result holds a row."""
    link = window.act("copy-link").outbox.link
    passed_on = {"code": window["code"], "link": link and repr(from_fragment(link))}
    for action in DOWNLOADS:
        if download := window.act(action).outbox.download:
            download[1](folder / action)
            passed_on[action] = unquote((folder / action).read_text(encoding="utf-8"))
    assert {"download-report", "download-trials"} <= set(passed_on)
    return [name for name, content in passed_on.items() if SECRET in content]


def test_a_row_in_the_playground_stays_there(own_file, tmp_path):
    evaluate(own_file)
    edited = ("text", ROWS.text[0] + " More.")
    for action in [("tab", "playground"), ("another-example",), ("open-row", "3"), edited]:
        own_file.act(*action)
        assert SECRET in own_file.fields["text"]
        assert leaks(own_file, tmp_path) == []


@pytest.mark.parametrize("action", [("another-example",), ("open-row", "3")])
def test_an_opened_row_stays_out_of_the_browsers_storage_and_saved_work(own_file, open_window, tmp_path, action):
    own_file.act("tab", "playground")
    own_file.act(*action)
    row = own_file.fields["text"]
    assert (SECRET in row, own_file.reopened().fields["text"], "True label" in own_file["truth"]) == (True, row, True)
    restarted = open_window(dict(own_file.entries))
    assert (restarted.fields["text"], restarted["truth"]) == ("", "")
    own_file.act("open-link", to_fragment(own_file.workspace.draft.prompt(), "Their text."))
    own_file.act("download-work").outbox.download[1](tmp_path / "work.json")
    assert SECRET not in "".join([*own_file.entries.values(), (tmp_path / "work.json").read_text()])


def test_a_link_holds_the_text_on_request(own_file):
    own_file.act("text", "My own words.")
    assert from_fragment(own_file.act("copy-link").outbox.link)[1] == ""
    link = own_file.press("sharing-line", "Copy the link with this text").outbox.link
    assert from_fragment(link)[1] == "My own words."


def test_demonstrations_from_a_file_leave_only_on_request(own_file, tmp_path):
    own_file.sample_demonstrations(1)
    evaluate(own_file)
    assert leaks(own_file, tmp_path) == []
    demonstrations = own_file.workspace.draft.demonstrations
    own_file.act("download-prompt")
    own_file.press("sharing-line", "Download with 2 texts").outbox.download[1](tmp_path / "prompt.json")
    assert Prompt.load(tmp_path / "prompt.json").demonstrations == demonstrations
    own_file.act("copy-link")
    prompt, text = from_fragment(own_file.press("sharing-line", "Copy the link with 2 texts").outbox.link)
    assert (prompt.demonstrations, text) == (demonstrations, "")


def test_the_code_for_a_prompt_with_private_demonstrations_runs_beside_the_download(own_file, tmp_path, monkeypatch):
    own_file.sample_demonstrations(1)
    own_file.act("download-prompt", "demonstrations").outbox.download[1](tmp_path / "prompt.json")
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec(own_file["code"].removeprefix("In Python").partition("In a shell")[0], scope)
    assert scope["prompt"].demonstrations == own_file.workspace.draft.demonstrations


def test_private_demonstrations_stay_private_on_a_shipped_task(window, prompt, tmp_path):
    prompt.replace(demonstrations=[(ROWS.text[0], "positive")], task="imdb").save(tmp_path / "mine.json")
    window.upload("open-prompt", "mine.json", (tmp_path / "mine.json").read_bytes())
    window.act("accept", prompt.model)
    evaluate(window)
    assert leaks(window, tmp_path) == []


def test_a_shipped_tasks_texts_need_no_question(window):
    window.sample_demonstrations(1)
    prompt, text = from_fragment(window.act("copy-link").outbox.link)
    assert (len(prompt.demonstrations), text) == (2, window.fields["text"])


@pytest.mark.parametrize(
    ("has_token", "setting", "trains"), [(False, "", False), (True, "", True), (False, "1", True), (True, "0", False)]
)
def test_training_needs_the_token_or_the_hosts_setting(own_file, prompt, monkeypatch, has_token, setting, trains):
    monkeypatch.setenv("PROMPTLAB_TRAINING", setting)
    monkeypatch.setenv("PROMPTLAB_MODELS", prompt.model)
    access = Access()
    own_file.limits = access.limits(request(access.token if has_token else ""))
    own_file.act("train")
    assert (own_file.workspace.run is not None) == trains
    assert ("training-needs-token" in own_file.codes("train-line")) == (not has_token and not trains)
