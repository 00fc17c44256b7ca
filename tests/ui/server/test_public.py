"""The server enforces public mode, whatever the page offers."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from benchmarks.client import RefusedError, Visitor
from benchmarks.harness import App
from tests import tiny
from tests.ui.conftest import shared_app

from .steps import arrive, rows_shown, wait_for


@pytest.fixture(scope="module")
def app(real_model, real_files, tmp_path_factory):
    """With the real BERT, on which a run lasts long enough to be shared and stopped."""
    real_model()
    settings = {"PROMPTLAB_PUBLIC": "1", "PROMPTLAB_RUN_TEXTS": "1000", **real_files.data_settings("imdb")}
    with shared_app(tmp_path_factory, **settings) as app:
        yield app


def test_only_listed_models_load_and_a_refusal_tells_nothing_of_the_disk(app, tiny_model):
    visitor, notes = arrive(app), []
    for folder in (tiny_model(), tiny_model() + "-absent"):
        visitor.act("model", folder)
        visitor.act("start")
        visitor.draw()
        notes += [tuple(visitor[line].split("”")[-1] for line in ("model-note", "evaluate-line"))]
    assert len(set(notes)) == 1
    assert all("Choose one of these models: bert-base-uncased" in note for note in notes[0])


def test_no_file_of_the_server_is_read_as_an_upload(tiny_settings, tmp_path):
    (tmp_path / "secret.csv").write_text("text\nThe host's own file\n")
    settings = tiny_settings | {"PROMPTLAB_PUBLIC": "1", "PROMPTLAB_IMDB": str(tmp_path / "absent")}
    with App(tmp_path / "cache", **settings) as own_app:
        visitor = arrive(own_app, tab="playground")
        visitor.act("upload", {"name": "secret.csv", "size": 1, "path": str(tmp_path / "secret.csv")})
        refusal = visitor["data-line"]
        assert 'data-code="upload-missing"' in refusal
        assert visitor.http.get(f"/gradio_api/file={tmp_path / 'secret.csv'}").status_code == 403
        visitor.act("random")
    assert 'data-code="task-folder-without-texts"' in visitor["playground-line"]
    assert str(tmp_path) not in visitor["playground-line"] + refusal
    assert (tmp_path / "secret.csv").exists()


def test_an_upload_is_capped_private_and_deleted(app, tmp_path):
    owner, classmate, stranger = (arrive(app) for _ in range(3))
    (tmp_path / "big.csv").write_bytes(b"text\n" + b"a review\n" * 2_300_000)
    with pytest.raises(RefusedError, match="Too Large"):
        owner.upload("upload", tmp_path / "big.csv")
    tiny.reviews(7).to_csv(tmp_path / "mine.csv")
    with ThreadPoolExecutor() as pool:  # a class uploads the same file at the same moment
        stored, _ = pool.map(lambda visitor: visitor.upload("upload", tmp_path / "mine.csv"), (owner, classmate))
    for visitor in (owner, classmate, stranger):
        visitor.act("task", "own")
    assert ["mine.csv: 7 rows" in one["data-summary"] for one in (owner, classmate, stranger)] == [True, True, False]
    wait_for(owner, lambda: not stored.exists())


def test_runs_are_capped_shared_and_stopped_by_each_for_themselves(app):
    first, second, third = visitors = [arrive(app) for _ in range(3)]
    for visitor, template in zip(visitors, ["A [MASK]", "A [MASK]", "B [MASK]"], strict=True):
        visitor.act("template", template)
    first.act("start")
    assert all(part in first["evaluate-line"] for part in ('data-code="run-too-large"', "limit is 1,000"))
    for visitor in visitors:
        visitor.act("start", "1000")
    third.draw()
    assert "Waiting for 1 other run" in third["run-status"]
    first.act("stop")
    third.act("stop")
    first.draw()
    stopped_at = rows_shown(first)
    wait_for(second, lambda: rows_shown(second) > stopped_at)
    assert ("<progress" in first["run-status"], "<progress" in second["run-status"]) == (False, True)
    second.act("stop")


def test_visitors_who_edit_at_once_each_get_their_own_answer(app):
    def edit(number):
        visitor = Visitor(app.url)
        visitor.act("template", f"Seat {number} says [MASK]. [X]")
        wait_for(visitor, lambda: visitor["reading"])
        return f"seat {number} says" in visitor["reading"]

    with ThreadPoolExecutor(12) as pool:
        assert all(pool.map(edit, range(12)))


def test_no_route_goes_round_the_queue(app):
    call = {"data": ["Fine.", "[MASK]", [["good", 1], ["bad", 0]]]}
    assert Visitor(app.url).http.post("/gradio_api/run/score", json=call).status_code == 404


def test_a_password_and_a_bounded_queue(tmp_path, real_model):
    real_model()
    call = {"data": ["Fine. " * 400, "[MASK]", [["good", 1], ["bad", 0]]]}
    with (
        App(tmp_path, PROMPTLAB_PUBLIC="1", PROMPTLAB_PASSWORD="sésame", PROMPTLAB_QUEUE="2") as app,
        httpx.Client(base_url=app.url, trust_env=False, timeout=60) as http,
    ):
        assert http.post("/gradio_api/call/score", json=call).status_code == 401
        for password, status in (("sesame", 400), ("sésame", 200)):
            assert http.post("/login", data={"username": "anyone", "password": password}).status_code == status
        time.sleep(1)
        assert {http.post("/gradio_api/call/score", json=call).status_code for _ in range(30)} == {200, 503}
