"""Putting the app together under the host's limits, and serving it."""

import os
import secrets
import tempfile
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr
from starlette.middleware import Middleware

from promptlab.errors import PromptlabError
from promptlab.host.machine import network_addresses, on_zero_gpu
from promptlab.host.trained_models import move_out_of_cache
from promptlab.messages import Message, joined, speaking
from promptlab.model.scheduler import SCHEDULER
from promptlab.prompt import Prompt
from promptlab.serving.access import Access
from promptlab.serving.limits import wants_tunnel
from promptlab.serving.model_download import DOWNLOAD_ROUTE
from promptlab.serving.private_folder import PrivateFolder
from promptlab.serving.services import Services
from promptlab.ui.app.responder import Responder
from promptlab.ui.framework.components import add_chinese
from promptlab.ui.framework.markup import html
from promptlab.ui.gate import Gate
from promptlab.ui.libraries import import_torch, without_garbage_collection
from promptlab.ui.page import PAGE
from promptlab.ui.theme import theme
from promptlab.ui.wiring import connect

if TYPE_CHECKING:
    from promptlab.serving.zero_gpu import GpuHelper

_FILE_SECONDS = 600  # how long Gradio keeps a download, or an upload that no handler took
_FOLDER = Path(__file__).parent
_SCRIPTS = ("token.js", "language.js", "storage.js", "connection.js", "controls.js")  # each uses those before it


class App(gr.Blocks):
    access: Access
    files: PrivateFolder
    services: dict[bool, Services]  # by whether they serve public mode


def build(access: Access) -> App:
    """Build the Gradio app and its API."""
    services = {limits.public: Services(limits) for limits in {access.direct, access.strangers}}
    files = PrivateFolder(Path(os.environ.get("GRADIO_TEMP_DIR") or tempfile.gettempdir()))
    os.environ["GRADIO_TEMP_DIR"] = str(files.path)  # by default, all accounts share one folder that anyone can read
    move_out_of_cache()
    responders = {is_public: Responder(one, PAGE) for is_public, one in services.items()}
    with App(title="promptlab", analytics_enabled=False, fill_width=True, delete_cache=(60, _FILE_SECONDS)) as demo:
        PAGE.layout()
        connect(demo, access, responders, _gpu_helper(services[True]) if on_zero_gpu() else None)
        _add_score_route(demo)
    add_chinese(demo, PAGE.layout)
    demo.access, demo.files, demo.services = access, files, services
    waiting = access.strangers.queue  # Gradio has one queue for everybody
    return demo.queue(max_size=int(waiting) if waiting < inf else None)


def start(demo: App, port: int | None) -> None:
    """Listen on loopback, unless GRADIO_SERVER_NAME says otherwise."""
    limits, password = demo.access.direct, os.environ.get("PROMPTLAB_PASSWORD", "")

    def admit(_name: str, given: str) -> bool:
        return secrets.compare_digest(given.encode(), password.encode())

    scripts = "".join((_FOLDER / "framework" / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    settings = f"window.promptlab = {{uploadBytes: {limits.upload_bytes}}};"
    shared = _FOLDER / "framework" / "page.css"
    demo.launch(
        server_port=port,
        share=wants_tunnel(),  # on Colab and Kaggle, Gradio would open a public one unasked
        inline=False,
        theme=theme(),
        css_paths=sorted(_FOLDER.glob("*/*.css"), key=lambda path: (path != shared, path)),
        head=f"<script>{settings}\n{scripts}</script>{_preload_plotly()}",
        favicon_path=_FOLDER / "framework" / "icon.svg",
        footer_links=["api"],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        max_file_size=limits.upload_bytes,
        auth=admit if password else None,
        auth_message=_login_message(),
        app_kwargs={"middleware": [Middleware(Gate, demo.access)], "routes": [DOWNLOAD_ROUTE]},
        quiet=True,  # Gradio would print the address without the token
        prevent_thread_lock=True,
    )


def get_ready(demo: App) -> None:
    """Import torch, and start loading the default model. Outside a notebook, also precompute what estimates need."""
    with without_garbage_collection():
        import_torch()
    prepares = not demo.access.in_notebook  # a notebook's memory and cores are for its other cells
    demo.services[demo.access.direct.public].get_ready(prepares=prepares)


def announce(demo: App) -> None:
    """Print the server's address, and a note on public mode or on keeping the token secret."""
    query = "" if demo.access.direct.public else f"?token={demo.access.token}"  # a public server has no owner
    print(f"* Running on local URL:  {demo.local_url}{query}")
    if os.environ.get("GRADIO_SERVER_NAME") in ("0.0.0.0", "[::]"):
        addresses = [f"http://{host}:{demo.server_port}" for host in network_addresses()]
        print(f"* Others on your network open:  {' or '.join(addresses)}")
    if demo.access.direct.public:
        print("promptlab is in public mode: listed models only, and limits on runs and uploads.", flush=True)
    else:
        print("Keep the token to yourself: whoever has it can train, and load any model or folder.", flush=True)


def _gpu_helper(services: Services) -> "GpuHelper":
    from promptlab.serving.zero_gpu import borrow_gpu  # here, because it imports torch

    return borrow_gpu(services.jobs)


def _preload_plotly() -> str:
    """Return tags that load Plotly early. Gradio would load its 4 MB only when the first chart arrives."""
    files = Path(gr.__file__).parent.glob("templates/frontend/assets/PlotlyPlot-*.js")
    return "".join(f'<script type="module" src="assets/{file.name}"></script>' for file in files)


def _login_message() -> str:
    """Return the login form's text in both languages. A Space's frame drops the login cookie, so add its address."""
    message = Message("promptlab: type any name, and the password that you were given.")
    if host := os.environ.get("SPACE_HOST", "").split(",")[0]:
        address = html('<a href="https://{0}" target="_blank">{0}</a>', host)
        message = joined([message, Message("If this form comes back, log in at {address}.", address=address)])
    with speaking("zh"):
        chinese = html('<span lang="zh-Hans">{}</span>', message)
    return str(html("{}<br>{}", message, chinese))


def _add_score_route(demo: App) -> None:
    def score(text: str, template: str, words: list[list[Any]], http: gr.Request) -> dict[str, Any]:
        """Label `text` with `template` and `words`, a list of [word, label]. Other settings are the defaults."""
        import_torch()
        limits = demo.access.limits(http.request.scope)
        try:
            prompt = Prompt.preset("baseline").replace(template=template, words=words)
            limits.check_model(prompt.model)
            with SCHEDULER.serving("/score"):
                return demo.services[limits.public].engine.score(prompt, text).to_dict()
        except PromptlabError as error:
            raise gr.Error(str(error), print_exception=False) from None

    gr.api(score, api_name="score", concurrency_limit=4)
