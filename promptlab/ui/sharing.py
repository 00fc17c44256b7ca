"""Taking a prompt elsewhere: as a file, as a link, as code."""

import time
from typing import Any

import gradio as gr

from promptlab.errors import PromptlabError, quoted
from promptlab.model.checkpoint import LISTED, short_name
from promptlab.prompt import DEFAULT_MODEL, Prompt, link
from promptlab.reporting import snippets
from promptlab.serving.uploads import uploaded_file
from promptlab.ui.context import Context, Visit
from promptlab.ui.downloads import Downloads
from promptlab.ui.editor import Editor
from promptlab.ui.markup import button, fold, html, note, panel, script

_LONGEST_SHOWN_TEXT = 3_000


class Sharing:
    def __init__(self, context: Context, editor: Editor, downloads: Downloads) -> None:
        self._context, self._editor, self._downloads = context, editor, downloads
        with fold("Save, share, use it in code", "sharing"):
            with gr.Row():
                save = gr.Button("Download", size="sm", min_width=80)
                self.upload = gr.UploadButton("Open a file", size="sm", min_width=80, elem_id="open-prompt")
                copy = gr.Button("Copy link", size="sm", min_width=80)
            self.line = panel("sharing-line")
            self.link = gr.HTML("", html_template=script("link.html"), js_on_load=script("link.js"), elem_id="link")
            self.code = panel("code")
        self.arrived = gr.HTML("", html_template="", js_on_load=script("arrival.js"), elem_classes="unseen")
        context.register(drawn=[self.code])
        context.on(save.click, self._save, self.line, [downloads.file])
        context.on(copy.click, self._copy, self.line, [self.link])
        context.on(self.upload.upload, self._open_file, editor.line, editor.outputs, [self.upload])

    def connect(self, text: gr.Textbox) -> None:
        """A link carries the Playground's text too."""
        self._text = text
        outputs, line = [*self._editor.outputs, text], self._editor.line
        self._context.on(self.arrived.change, self._open_link, line, outputs, [self.arrived])
        self._context.on_action([line], {"accept": self._accept}, line, outputs)

    def _save(self, visit: Visit) -> None:
        self._downloads.send(visit, "prompt.json", self._editor.read(visit).save)

    def _copy(self, visit: Visit) -> None:
        fragment = link.to_fragment(self._editor.read(visit), visit[self._text] or "")
        visit[self.link] = {"fragment": fragment, "click": time.time()}

    def _open_file(self, visit: Visit) -> None:
        self._offer(visit, Prompt.load(uploaded_file(visit[self.upload])), None)

    def _open_link(self, visit: Visit) -> None:
        if visit[self.arrived]:
            self._offer(visit, *link.from_fragment(str(visit[self.arrived]["fragment"])))

    def _offer(self, visit: Visit, prompt: Prompt, text: str | None) -> None:
        """Somebody else's prompt never loads an unlisted model without asking."""
        visit.memory["offered"] = prompt, text
        only = self._context.limits.models
        if short_name(prompt.model) in (only or LISTED):
            self._accept(visit, "theirs")
        else:
            question = f"This prompt asks for {quoted(prompt.model, 200)}, which is not one of the listed models."
            theirs = [] if only else [button("Load that model", "accept", "theirs")]
            ours = button(f"Use {DEFAULT_MODEL}", "accept", "ours")
            visit[self._editor.line] = note(question, "caution", *theirs, ours)

    def _accept(self, visit: Visit, whose_model: str) -> None:
        offered: tuple[Prompt, Any] | None = visit.memory.pop("offered", None)
        if offered is None:
            raise PromptlabError("The app has restarted since. Open the link or the file again.")
        prompt, text = offered
        self._editor.load(visit, prompt if whose_model == "theirs" else prompt.replace(model=DEFAULT_MODEL))
        if text is not None:
            visit[self._text] = text

    def draw(self, visit: Visit) -> None:
        if visit.prompt:
            text = visit[self._text] or ""
            text = text if len(text) <= _LONGEST_SHOWN_TEXT else "Your text here."
            pattern = '<h2>In Python</h2><pre tabindex="0">{}</pre><h2>In a shell</h2><pre tabindex="0">{}</pre>'
            visit[self.code] = html(
                pattern, snippets.python_code(visit.prompt, text), snippets.shell_command(visit.prompt, text)
            )
