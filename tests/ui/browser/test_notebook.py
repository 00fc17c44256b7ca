"""`promptlab.launch()` in a real kernel, and its output in Chromium."""

import re
import stat
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

# The kernel notes which work it is asked for, and loads no model.
SETUP = """
import promptlab
from promptlab.messages import Message
from promptlab.serving.services import Services
from promptlab.ui import notebook
idle_work = []
Services._warm_up = lambda *_: None
Services._get_ready = lambda *_: idle_work.append("prepare")
Services.loading = lambda *_: Message("Loading.")
"""


@pytest.fixture(scope="module")
def run_cell(tmp_path_factory):
    """Runs code in one kernel, and returns the cell's last output."""
    folder = tmp_path_factory.mktemp("notebook")
    client = NotebookClient(nbformat.v4.new_notebook(), timeout=300, resources={"metadata": {"path": folder}})

    def run(code):
        client.nb.cells.append(cell := nbformat.v4.new_code_cell(code))
        client.execute_cell(cell, len(client.nb.cells) - 1)
        return cell.outputs[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROMPTLAB_CACHE", str(folder))
        patch.setenv("TMPDIR", str(folder))
        with client.setup_kernel():
            run(SETUP + "promptlab.launch()")
            yield run


@contextmanager
def serving(folder, markup):
    """Serve a page that holds `markup`. Yields its address, and the paths that were asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as site:
        (folder / "index.html").write_text(markup(site.server_port), encoding="utf-8")
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}/", asked
        site.shutdown()


def test_the_first_browser_gets_the_token_and_the_saved_output_gives_it_to_nobody(run_cell, browser, tmp_path):
    token = run_cell("print(notebook._app().access.token)").text.strip()
    output = run_cell("promptlab.launch()").data
    assert token not in str(output)
    with serving(tmp_path, lambda _port: output["text/html"]) as (address, _), browser.new_page() as owner:
        for _ in range(2):  # the owner keeps the token when the notebook is opened again
            with owner.expect_request("**/gradio_api/queue/join*") as sent:
                owner.goto(address)
            assert sent.value.headers["x-promptlab-token"] == token
        with browser.new_page() as reader, reader.expect_request("**/gradio_api/queue/join*") as sent:
            reader.goto(address)
            assert "x-promptlab-token" not in sent.value.headers


def test_the_link_to_a_tab_of_its_own_has_the_token(run_cell, browser, tmp_path):
    output = run_cell("promptlab.launch()").data
    with serving(tmp_path, lambda _port: output["text/html"]) as (address, _), browser.new_page() as page:
        page.goto(address)
        expect(page.get_by_role("link")).to_have_attribute("href", re.compile(r"/\?token=\w{48}$"))


def test_another_program_on_the_port_gets_no_secret(run_cell, browser, tmp_path):
    output = run_cell("promptlab.launch()").data
    port, secret = re.search(r":(\d+)/\?\w+=(\w+)", output["text/plain"]).groups()
    (tmp_path / "favicon.ico").write_bytes(b"")
    with (
        serving(tmp_path, lambda own: output["text/html"].replace(f":{port}/", f":{own}/")) as (address, asked),
        browser.new_page() as page,
    ):
        page.goto(address)
        expect(page.locator(".promptlab-frame")).to_contain_text("does not answer")
    assert secret not in "".join(asked)


def test_a_notebook_prepares_nothing_ahead(run_cell):
    assert run_cell("print(idle_work)").text.strip() == "[]"


def test_uploads_and_downloads_are_in_a_private_folder(run_cell):
    address = run_cell("print(notebook._app().local_url)").text.strip()
    answer = httpx.post(f"{address}gradio_api/upload", files={"files": ("mine.csv", b"text")}, trust_env=False)
    folder = Path(run_cell("import gradio.utils; print(gradio.utils.get_upload_folder())").text.strip())
    assert Path(answer.json()[0]).is_relative_to(folder)
    assert (folder.parent.name.startswith("promptlab-"), stat.S_IMODE(folder.parent.stat().st_mode)) == (True, 0o700)
