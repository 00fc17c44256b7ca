"""Handing a file to the browser at the moment that it is asked for."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import gradio as gr

from promptlab.ui.context import QUIET, Visit

_SAVE = """(file) => {
  if (file) Object.assign(document.createElement("a"), {href: file.url, download: file.orig_name}).click();
}"""


class Downloads:
    def __init__(self) -> None:
        self.file = gr.File(visible="hidden", elem_id="download")
        self.file.change(None, self.file, None, js=_SAVE, **QUIET)
        self._folder = tempfile.TemporaryDirectory(prefix="promptlab-")

    def send(self, visit: Visit, name: str, write: Callable[[Path], None]) -> None:
        """The visit's outputs must include `self.file`."""
        path = Path(tempfile.mkdtemp(dir=self._folder.name)) / name
        write(path)
        visit[self.file] = str(path)
