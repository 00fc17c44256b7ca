"""The settings that are folded away: the rule, the calibration, the length, and an unlisted model."""

from markupsafe import Markup

from promptlab.engine.calibration import carried_priors
from promptlab.messages import Message
from promptlab.prompt.settings import SETTINGS as DECLARED
from promptlab.ui.app.part import Handler, Part
from promptlab.ui.app.visit import Visit
from promptlab.ui.editor.records import keep_priors, record_comparison
from promptlab.ui.framework.components import fixed, panel, read_asset, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, checkbox, join, note, radios


def _layout() -> None:
    panel("settings")
    text_field("max_tokens", "token-limit", DECLARED["max_tokens"].title, rows=0)
    fixed(read_asset(__file__, "other_model.html"), "other-model")


def _draw(visit: Visit, drawing: Drawing) -> None:
    draft, controls = visit.draft, list[Markup]()
    drawing.fields["max_tokens"] = draft.max_tokens
    for name, setting in DECLARED.items():
        value = getattr(draft, name)
        if setting.kind == "choice":
            options = ((setting.titles[one], one) for one in setting.choices)
            controls.append(radios(setting.title, name, options, value))
            controls.append(caption(setting.choices.get(value, "")))
        elif setting.kind == "switch" and (name != "chat" or value or (visit.supports and visit.supports.chat)):
            controls.append(checkbox(setting.title, name, checked=value))
        if name == "calibration" and _has_fitting_priors(visit):
            again = button(Message("Calibrate again"), "drop-priors")
            saved = Message("The prompt keeps this calibration for any other texts.", code="calibration-kept")
            controls.append(note(saved, "info", again))
    drawing["settings"] = join(controls)


def _has_fitting_priors(visit: Visit) -> bool:
    """Return whether the prompt's saved priors are in use. An edit can outdate them, and Undo makes them fit again."""
    if visit.prompt is None:
        return False
    model, words = visit.engine.resolve(visit.prompt)
    return carried_priors(model, visit.prompt, words) is not None


def _setter(name: str) -> Handler:
    """Return a handler that writes a field's value to the prompt setting `name`."""
    kind = DECLARED[name].kind
    return lambda visit, value: visit.workspace.edit(
        burst=visit.burst, **{name: value == "true" if kind == "switch" else value}
    )


SETTINGS = Part(
    "Settings",
    _layout,
    _draw,
    {
        "editor-line": {
            **{name: _setter(name) for name, setting in DECLARED.items() if setting.kind != "other"},
            "drop-priors": lambda visit, _: visit.workspace.edit(priors=()),
        }
    },
    [keep_priors, record_comparison],
)
