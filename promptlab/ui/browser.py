"""What the browser keeps: a random visitor id, and the fields' values, so that a reload finds everything as it was."""

import json
from typing import Any

import gradio as gr

from promptlab.ui.context import QUIET, Context, Values

VERSION = 1

_READ = """() => {
  const fresh = [...crypto.getRandomValues(new Uint32Array(4))].join("-");
  try {
    if (!localStorage.getItem("promptlab-visitor")) localStorage.setItem("promptlab-visitor", fresh);
    return [localStorage.getItem("promptlab-visitor"), localStorage.getItem("promptlab-page") ?? ""];
  } catch { return [fresh, ""]; }  // storage is switched off
}"""
_ANNOUNCE = "() => { window.promptlabRestored = true; window.dispatchEvent(new Event('promptlab-restored')); }"
_WRITE = """(...values) => {
  const fields = Object.fromEntries(%s.map((name, index) => [name, values[index]]));
  try { localStorage.setItem("promptlab-page", JSON.stringify({version: %d, fields})); } catch {}
}"""


def keep_in_browser(demo: gr.Blocks, context: Context) -> None:
    fields, stored = context.fields, gr.Textbox(visible=False)
    changes = [field.change for field in fields.values()]
    gr.on(
        changes,
        None,
        list(fields.values()),
        js=_WRITE % (json.dumps(list(fields)), VERSION),
        trigger_mode="multiple",
        **QUIET,
    )

    def restore(visitor: str, page: str, memory: dict[str, Any]) -> Values:
        values = {
            name: value for name, value in stored_fields(page).items() if name in fields and _fits(fields[name], value)
        }
        memory["preset"] = values.get("preset", "baseline")
        return {context.visitor: visitor, context.nudge: -1, **{fields[name]: value for name, value in values.items()}}

    read = demo.load(None, None, [context.visitor, stored], js=_READ, **QUIET)
    inputs, outputs = [context.visitor, stored, context.memory], {context.visitor, context.nudge, *fields.values()}
    read.then(restore, inputs, outputs, **QUIET).then(None, js=_ANNOUNCE, **QUIET)


def stored_fields(page: str) -> dict[str, Any]:
    try:
        document = json.loads(page)
        return dict(document["fields"]) if document["version"] == VERSION else {}
    except (ValueError, KeyError, TypeError):
        return {}


def _fits(field: Any, value: object) -> bool:
    if hasattr(field, "choices") and not getattr(field, "allow_custom_value", False):
        return value in [choice for _, choice in field.choices]
    return isinstance(value, type(field.value)) if field.value is not None else isinstance(value, str)
