"""The settings that are folded away: the rule, the calibration, the length, and an unlisted model."""

from promptlab.prompt import CALIBRATIONS, KEEPS, RULES
from promptlab.ui.framework.components import fixed, fold, panel, read_asset, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import checkbox, join, note, radios
from promptlab.ui.framework.part import Part
from promptlab.ui.framework.visit import Visit

_MEANINGS = {
    "top-word": "A label scores as its best word.",
    "mean": "A label scores as the mean of its words.",
    "sum": "A label scores as the sum of its words.",
    "none": "Words count as the model gives them.",
    "content-free": "Subtracts each word's score for an empty text.",
    "sample": "Subtracts each word's mean score over 200 tuning texts.",
}


def _layout() -> None:
    with fold("Rule, calibration and length", "options"):
        panel("settings")
        text_field("max_tokens", "token-limit", "Token limit", rows=0)
        fixed(read_asset(__file__, "other_model.html"), "other-model")
    panel("options-note")


def _draw(visit: Visit, drawing: Drawing) -> None:
    draft = visit.draft
    drawing.fields["max_tokens"] = draft.max_tokens
    drawing["settings"] = join(
        [
            radios("Rule", "rule", zip(RULES, RULES, strict=True), draft.rule),
            note(_MEANINGS.get(draft.rule, "")),
            radios("Calibration", "calibration", zip(CALIBRATIONS, CALIBRATIONS, strict=True), draft.calibration),
            note(_MEANINGS.get(draft.calibration, "")),
            radios("Part of a long text to keep", "keep", zip(KEEPS, KEEPS, strict=True), draft.keep),
            checkbox("Turn <br /> into a space", "strip_markup", checked=draft.strip_markup),
            checkbox("Fit the text into the template as a clause", "as_clause", checked=draft.as_clause),
        ]
    )


SETTINGS = Part(
    "Settings",
    _layout,
    _draw,
    {
        "editor-line": {
            "rule": lambda visit, rule: visit.workspace.edit(rule=rule),
            "calibration": lambda visit, calibration: visit.workspace.edit(calibration=calibration),
            "keep": lambda visit, keep: visit.workspace.edit(keep=keep),
            "strip_markup": lambda visit, flag: visit.workspace.edit(strip_markup=flag == "true"),
            "as_clause": lambda visit, flag: visit.workspace.edit(as_clause=flag == "true"),
            "max_tokens": lambda visit, typed: visit.workspace.edit(max_tokens=typed, burst=visit.burst),
        }
    },
)
