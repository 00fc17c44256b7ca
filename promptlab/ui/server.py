"""Putting the app together under the host's limits, and serving it."""

import os
import secrets
import threading
from contextlib import suppress
from math import inf
from typing import Any

import gradio as gr

from promptlab.datasets import public
from promptlab.datasets.task import default_task
from promptlab.engine.engine import Engine
from promptlab.errors import PromptlabError
from promptlab.host.machine import on_zero_gpu
from promptlab.model.model_cache import ModelCache
from promptlab.prompt import Prompt
from promptlab.serving.limits import Limits
from promptlab.serving.zero_gpu import borrow_gpu
from promptlab.ui.blocks import SparingBlocks
from promptlab.ui.browser import keep_in_browser
from promptlab.ui.context import QUIET, Context
from promptlab.ui.markup import STATIC
from promptlab.ui.page import Page
from promptlab.ui.theme import theme

_FILE_SECONDS = 600  # how long Gradio keeps a download, or an upload that no handler took
_PAGES = 2_000  # open pages whose undo steps and drawn figures are remembered


def build() -> gr.Blocks:
    limits = Limits.from_environment()
    models = ModelCache(limits.models_in_memory, strict=limits.public)
    engine = Engine(None, models, cache_bytes=limits.cache_mb * 1_000_000, saves_own_data=not limits.public)
    with SparingBlocks(
        title="promptlab", analytics_enabled=False, fill_width=True, delete_cache=(60, _FILE_SECONDS)
    ) as demo:
        context = Context(engine, limits)
        page = Page(context)
        context.wire()
        keep_in_browser(demo, context)
        _add_score_route(engine, limits)
        if on_zero_gpu():
            helper = borrow_gpu(context.jobs)

            def advance(visitor: str) -> None:
                if refusal := helper.advance(visitor):
                    gr.Info(refusal)

            page.pacer.click(advance, context.visitor, trigger_mode="once", **QUIET)
    demo.warm_up = lambda: _warm_up(engine, limits)
    # With the API open, Gradio has routes that go round the queue.
    return demo.queue(max_size=int(limits.queue) if limits.queue < inf else None, api_open=not limits.public)


def launch(demo: gr.Blocks, *, port: int | None = None) -> None:
    """Listen on loopback, unless GRADIO_SERVER_NAME says otherwise."""
    limits, password = Limits.from_environment(), os.environ.get("PROMPTLAB_PASSWORD", "")

    def admit(_name: str, given: str) -> bool:
        return secrets.compare_digest(given.encode(), password.encode())

    if limits.public:
        print("promptlab is in public mode: listed models only, and limits on runs and uploads.", flush=True)
    threading.Thread(target=demo.warm_up, daemon=True).start()
    demo.launch(
        server_port=port,
        theme=theme(),
        css_paths=[STATIC / "style.css", STATIC / "learn.css"],
        favicon_path=STATIC / "icon.svg",
        footer_links=["api"],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        max_file_size=limits.upload_bytes,
        state_session_capacity=_PAGES,
        auth=admit if password else None,
        auth_message="promptlab: type any name, and the password that you were given.",
    )


def _add_score_route(engine: Engine, limits: Limits) -> None:
    def score(text: str, template: str, words: list[list[Any]]) -> dict[str, Any]:
        """Label `text` with `template` and `words`, a list of [word, label]. All else is as in the baseline."""
        try:
            prompt = Prompt.preset("baseline").replace(template=template, words=words)
            limits.check_model(prompt.model)
            return engine.score(prompt, text).to_dict()
        except PromptlabError as error:
            raise gr.Error(str(error), print_exception=False) from None

    gr.api(score, api_name="score", concurrency_limit=4)


def _warm_up(engine: Engine, limits: Limits) -> None:
    """Have the opening page and the first look at Evaluate ready. A failure is reported when it is met again."""
    baseline = Prompt.preset("baseline")
    with suppress(PromptlabError):
        limits.check_model(baseline.model)
        engine.resolve(baseline)
        if public.on_disk(default_task(), "test") or engine.without_texts(default_task(), "test"):
            engine.plan(baseline, engine.dataset(default_task(), "test"))
