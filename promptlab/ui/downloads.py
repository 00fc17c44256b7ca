"""Handing a file to the browser at the moment that it is asked for."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import gradio as gr

from promptlab.errors import PromptlabError
from promptlab.ui.context import QUIET, Visit

_SAVE = """(file) => {
  if (file) Object.assign(document.createElement("a"), {href: file.url, download: file.orig_name}).click();
  return null;  // so that the same file can be asked for again
}"""


class Downloads:
    def __init__(self) -> None:
        self.file = gr.File(visible="hidden", elem_id="download")
        self.file.change(None, self.file, self.file, js=_SAVE, **QUIET)

    def send(self, visit: Visit, name: str, write: Callable[[Path], None]) -> None:
        """The visit's outputs must include `self.file`."""
        if earlier := visit.memory.get("download"):
            earlier.cleanup()
        try:
            folder = visit.memory["download"] = tempfile.TemporaryDirectory(prefix="promptlab-")  # goes with the visit
            write(Path(folder.name) / name)
        except OSError as error:
            raise PromptlabError(f"The server could not write {name}: {error.strerror}.") from error
        visit[self.file] = str(Path(folder.name) / name)
