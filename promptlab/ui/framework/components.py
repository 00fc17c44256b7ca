"""The Gradio components that layouts are made of. Their scripts turn what the visitor does into actions."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import gradio as gr
from gradio.utils import get_upload_folder
from jinja2 import Environment

from promptlab.errors import PromptlabError
from promptlab.messages import TRANSLATIONS, Message, current_language, speaking
from promptlab.ui.framework.markup import html, join

_IN_THE_PAGES_LANGUAGE = "${value[promptlab.language]}"
_TEMPLATES = Environment(autoescape=True, extensions=["jinja2.ext.i18n"])
_TEMPLATES.policies["ext.i18n.trimmed"] = True
_TEMPLATES.globals["gettext"] = lambda text: TRANSLATIONS.get().gettext(text)


def read_asset(beside: str, name: str) -> str:
    """Read a file in the folder of the module `beside`. An HTML file is a Jinja template with translated texts."""
    text = (Path(beside).parent / name).read_text(encoding="utf-8")
    return _TEMPLATES.from_string(text).render() if name.endswith(".html") else text


def fixed(markup: str, elem_id: str | None = None, script: str | None = None) -> None:
    """Add markup that drawing never replaces. The browser shows the version in its language."""
    gr.HTML(
        {current_language(): str(markup)},
        elem_id=elem_id,
        html_template=_IN_THE_PAGES_LANGUAGE,
        js_on_load=script,
        apply_default_css=False,
    )


def add_chinese(demo: gr.Blocks, layout: Callable[[], None]) -> None:
    """Give all fixed markup in `demo` its Chinese version, by running its `layout` again outside any app."""
    with speaking("zh"), gr.Column() as chinese:
        layout()
    for ours, theirs in zip(fixed_in(demo), fixed_in(chinese), strict=True):
        ours.value |= theirs.value


def fixed_in(block: gr.blocks.Block) -> Iterator[gr.HTML]:
    """Yield the fixed markup inside a block, in the page's order."""
    if getattr(block, "html_template", "") == _IN_THE_PAGES_LANGUAGE:
        yield block
    for child in getattr(block, "children", ()):
        yield from fixed_in(child)


def panel(*ids: str, script: str = "") -> None:
    """Add empty panels, which drawing fills by their ids."""
    for id_ in ids:
        gr.HTML(
            "",
            elem_id=id_,
            elem_classes="panel",
            html_template='<div class="content">${value}</div>',
            js_on_load=f"promptlab.panel('{id_}', element, props);\n{script}",
            apply_default_css=False,
        )


def plot(id_: str) -> None:
    """Add a hidden chart, which `Drawing.plots` fills by its id."""
    gr.Plot(show_label=False, container=False, visible=False, elem_id=id_)


def text_field(action: str, elem_id: str, label: str, *, rows: int = 1, placeholder: str = "") -> None:
    """Add a text field that sends to `action` and shows `Drawing.fields[action]`. With 0 rows it is one line.

    Drawing may also set the label, as the field ACTION_label.
    """
    attributes = html('id="{0}-field" data-field="{1}" placeholder="{2}"', elem_id, action, placeholder)
    control = html('<textarea rows="{0}" style="--rows:{0}" {1}></textarea>', rows, attributes)
    if not rows:
        control = html('<input autocomplete="off" {}>', attributes)
    fixed(html('<label for="{}-field">{}</label>{}', elem_id, label, control), elem_id, "promptlab.textField(element)")


def tab_bar(action: str, label: str, titles: Mapping[str, str]) -> None:
    pattern = '<button type="button" role="tab" id="{0}-{1}-tab" aria-controls="{0}-{1}" data-id="{1}">{2}</button>'
    tabs = join(html(pattern, action, id_, title) for id_, title in titles.items())
    bar = html('<div role="tablist" aria-label="{}" data-field="{}">{}</div>', label, action, tabs)
    fixed(bar, f"{action}-bar", "promptlab.tabBar(element)")


def file_button(action: str, text: str, suffixes: Sequence[str]) -> None:
    """Add an upload button. Pass its action's value to `received_file`."""
    pattern = '<button type="button" class="chip">{}</button><input type="file" hidden accept="{}" data-file="{}">'
    fixed(html(pattern, text, ",".join(suffixes), action), action, "promptlab.fileButton(element, upload)")


def received_file(value: str, max_bytes: int) -> Path:
    """Return the path of the upload that an action describes. Refuse one that is too large or did not arrive."""
    file = json.loads(value)
    name = file["name"]
    if file["size"] > max_bytes:
        limit = max_bytes // 1_000_000
        raise PromptlabError(
            Message("{name} is over the limit of {limit} MB.", code="upload-over-limit", name=name, limit=limit)
        )
    path = Path(file.get("path", "")).resolve()
    if not path.is_relative_to(Path(get_upload_folder()).resolve()) or not path.is_file():
        raise PromptlabError(
            Message(
                "{name} did not arrive. Upload the file again. A proxy may allow only smaller files.",
                code="upload-missing",
                name=name,
            )
        )
    return path


@contextmanager
def fold(title: str, elem_id: str) -> Iterator[None]:
    """Add a collapsed section. gr.Accordion builds its contents as it opens, and can miss an update then."""
    with gr.Column(elem_id=elem_id, elem_classes="fold", min_width=0):
        script = f"promptlab.onField('{elem_id}_summary', (text) => element.querySelector('span').textContent = text)"
        fixed(
            html('<details><summary><b>{}</b> <span class="caption"></span></summary></details>', title), None, script
        )
        with gr.Column(elem_classes="folded", min_width=0):
            yield
