"""Connects the Responder to Gradio: one event carries every request.

The panels travel inside one of its outputs. As outputs of their own they would slow every edit, because Gradio's
scripts visit each output several times a request.
"""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gradio as gr
from gradio.utils import get_upload_folder
from pydantic import TypeAdapter, ValidationError

from promptlab.errors import PromptlabError
from promptlab.messages import Message, speaking, translated
from promptlab.model.scheduler import SCHEDULER
from promptlab.serving.access import Access
from promptlab.ui.app.part import PAGE_LINE
from promptlab.ui.app.responder import Reply, Request, Responder
from promptlab.ui.framework.components import read_asset
from promptlab.ui.framework.markup import note
from promptlab.ui.libraries import import_torch

if TYPE_CHECKING:
    from promptlab.serving.zero_gpu import GpuHelper

_QUIET: dict[str, Any] = {"show_progress": "hidden", "api_visibility": "private", "trigger_mode": "multiple"}
_MAX_CONCURRENT = 32  # of Gradio's 40 threads; most of them only wait for the encoder
_REQUEST = TypeAdapter(Request)
_SAVE = """(file) => {
  const href = file?.url.slice(file.url.indexOf("gradio_api/"));  // behind a proxy, Gradio names the wrong host
  if (file) Object.assign(document.createElement("a"), {href, download: file.orig_name}).click();
  return null;  // so that the same file can be asked for again
}"""


def connect(demo: gr.Blocks, access: Access, responders: Mapping[bool, Responder], gpu: "GpuHelper | None") -> None:
    """Add the page's event to `demo`, after the layout. `responders` is keyed by whether a request is public."""
    plots = {block.elem_id: block for block in demo.blocks.values() if isinstance(block, gr.Plot)}
    file = gr.File(visible="hidden", elem_id="download")
    script = read_asset(__file__, "connect.js")
    link = gr.HTML({}, html_template="", js_on_load=script, server_functions=[waiting], elem_id="connection")

    def respond(event: gr.EventData, http: gr.Request) -> dict[Any, Any]:
        import_torch()
        try:
            request = _REQUEST.validate_python(event.request)
        except ValidationError:
            message = Message("This request is not one that the page sends.", code="malformed-request")
            raise gr.Error(translated(message), print_exception=False) from None
        limits = access.limits(http.request.scope)
        reply = responders[limits.public].respond(request, limits)
        updates: dict[Any, Any] = {}
        for name, figure in reply.plots.items():
            updates[plots[name]] = gr.update(value=figure, visible=figure is not None)
        with speaking(request.language):
            try:
                if download := _write_download(reply):
                    updates[file] = download
            except PromptlabError as error:
                reply.panels[PAGE_LINE] = str(note(error, "error"))
        payload = {name: getattr(reply, name) for name in ("needs_stored", "store", "fields", "panels", "again")}
        return updates | {link: payload | {"link": reply.outbox.link, "focus": reply.outbox.focus, "turn": event.turn}}

    outputs = {link, file, *plots.values()}
    event = link.click(respond, None, outputs, concurrency_limit=_MAX_CONCURRENT, **_QUIET)
    event.failure(None, js="() => promptlab.connection.failed()", **_QUIET)
    file.change(None, file, file, js=_SAVE, **_QUIET)

    def advance(event: gr.EventData) -> None:
        if gpu and (refusal := gpu.advance(str(event.request["visitor"]))):
            with speaking(event.request.get("language")):
                gr.Info(translated(refusal))

    if gpu:
        link.click(advance, concurrency_limit=12, **_QUIET | {"trigger_mode": "once"})


def waiting(asked: dict[str, Any]) -> dict[str, int | None]:
    """Return a slow request's place in the queue, and cancel its drawing if the page has a newer edit."""
    if asked["superseded"]:
        SCHEDULER.supersede(str(asked["page"]))
    return {"place": SCHEDULER.place(str(asked["page"]))}


def _write_download(reply: Reply) -> str | None:
    """Write a download into Gradio's folder, which Gradio clears. A gr.State would hold a connection open."""
    if reply.outbox.download is None:
        return None
    name, write = reply.outbox.download
    path = Path(get_upload_folder(), secrets.token_hex(16), name)
    try:
        path.parent.mkdir(parents=True)
        write(path)
    except OSError as error:
        message = Message(
            "The server could not write {name}: {reason}.",
            code="download-not-written",
            name=name,
            reason=error.strerror,
        )
        raise PromptlabError(message) from error
    return str(path)
