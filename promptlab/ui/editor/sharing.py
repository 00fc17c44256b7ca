"""Taking a prompt elsewhere, as a file, a link or code, and opening someone else's."""

from dataclasses import replace

import gradio as gr
from markupsafe import Markup

from promptlab.datasets.task import DEFAULT_TASK, tasks
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt
from promptlab.prompt.file import preset_names
from promptlab.prompt.link import from_fragment, to_fragment
from promptlab.prompt.presets import preset
from promptlab.prompt.text import Text, parts_of
from promptlab.reporting import snippets
from promptlab.reporting.formatting import counted
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import OWN_DATA, Sample, Step, Workspace
from promptlab.ui.editor.offer import ask_about, is_listed
from promptlab.ui.editor.presets import draft_of
from promptlab.ui.editor.records import to_take_away
from promptlab.ui.framework.components import file_button, fixed, panel, read_asset
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, note, when
from promptlab.ui.framework.part import Part

_LONGEST_SHOWN_TEXT = 20_000


def _layout() -> None:
    panel("holds")
    with gr.Row(elem_classes="buttons"):
        fixed(button("Download", "download-prompt"))
        file_button("open-prompt", "Open a file", [".json"])
        fixed(button("Copy link", "copy-link"))
    panel("sharing-line")
    fixed(read_asset(__file__, "link.html"), "link", read_asset(__file__, "link.js"))
    panel("code")


def _download(visit: Visit, _value: str) -> Workspace:
    visit.outbox.download = "prompt.json", to_take_away(visit).save
    return visit.workspace


def _copy_link(visit: Visit, _value: str) -> Workspace:
    if error := visit.checked.error:
        raise PromptlabError(f"There is no link until the prompt is mended. {error}")
    visit.outbox.link = to_fragment(to_take_away(visit), visit.text)
    return visit.workspace


def _open_file(visit: Visit, file: str) -> Workspace:
    return _arrive(visit, Prompt.load(visit.receive(file)), None)


def _arrive(visit: Visit, prompt: Prompt, text: Text | None) -> Workspace:
    """Somebody else's prompt never loads an unlisted model without asking."""
    task = prompt.task or (DEFAULT_TASK if visit.task.is_public else OWN_DATA)
    if task not in tasks():
        task = OWN_DATA
    draft = draft_of(prompt, task)
    step = visit.workspace.step_to(draft) if text is None else Step(draft, Sample.of(text))
    if is_listed(visit, prompt.model):
        workspace = replace(visit.workspace, offered=None).take(step)
    else:
        workspace = ask_about(visit, step)
    return workspace.choose(tab="playground")


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing["holds"] = _texts_held(visit)
    try:
        drawing["code"] = _code(to_take_away(visit), visit.text) if visit.prompt else ""
    except PromptlabError as error:
        drawing["code"] = note(error, "caution")


def _texts_held(visit: Visit) -> str:
    """A demonstration can come from the visitor's file, or be typed, whatever the task is now."""
    shipped = {one for name in preset_names() for one in preset(name).prompt.demonstrations}
    count, source = len(set(visit.draft.demonstrations) - shipped), when(not visit.task.is_public, " from your file")
    held = f"As demonstrations, this prompt holds {counted(count, 'text')}{source} in full."
    return when(count, note(f"{held} Whoever gets the download, the link or the code can read that.", "caution"))


def _code(prompt: Prompt, text: Text) -> Markup:
    remark = Markup()
    if sum(map(len, parts_of(text))) > _LONGEST_SHOWN_TEXT:
        text = "Your text here."
        remark = note("Your text is too long to show here. Put it in, or the code gives another answer.", "caution")
    return remark + html(
        '<h2>In Python</h2><pre tabindex="0">{}</pre><h2>In a shell, with the download</h2><pre tabindex="0">{}</pre>',
        snippets.python_code(prompt, text),
        snippets.SHELL_COMMAND,
    )


SHARING = Part(
    "Sharing",
    _layout,
    _draw,
    {
        "sharing-line": {"download-prompt": _download, "copy-link": _copy_link, "open-prompt": _open_file},
        "page-line": {"open-link": lambda visit, fragment: _arrive(visit, *from_fragment(fragment))},
    },
)
