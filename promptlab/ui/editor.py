"""The prompt editor, which stays in view beside every tab."""

from typing import Any

import gradio as gr

from promptlab.datasets.task import default_task
from promptlab.engine import cautions
from promptlab.errors import PromptlabError
from promptlab.model.checkpoint import LISTED
from promptlab.prompt import CALIBRATIONS, KEEPS, RULES, Prompt, to_document
from promptlab.prompt.file import preset_names
from promptlab.prompt.pasted_words import parse_words
from promptlab.prompt.presets import preset
from promptlab.reporting.charts import colours
from promptlab.serving.loader import Loader
from promptlab.ui.context import Action, Context, Visit
from promptlab.ui.markup import button, fold, html, join, note, panel, script

OFFERED_TEMPLATES = [vars(offer) for offer in default_task().templates]


def examples_of(name: str) -> dict[str, str]:
    return default_task().examples["chinese" if name == "chinese" else "english"]


_UNDO_STEPS = 30
_SEND_MARKS = "watch('value', () => window.dispatchEvent(new CustomEvent('promptlab-marks', {detail: props.value})))"


class Editor:
    def __init__(self, context: Context) -> None:
        self._context, self.loader = context, Loader(context.engine.models)
        start = to_document(preset("baseline").prompt)
        self.notes = {}
        self.line = panel("editor-line")
        with gr.Row(elem_id="choices"):
            self.preset = gr.Dropdown(
                preset_names(), value="baseline", label="Preset", filterable=False, scale=2, min_width=130
            )
            model = gr.Dropdown(
                list(context.limits.models or LISTED),
                value=start["model"],
                label="Model",
                allow_custom_value=True,  # so that a link's or a preset's model gets a plain refusal
                scale=3,
                min_width=190,
            )
        self.notes["model"] = panel("model-note")
        self.origin = panel("origin")
        template = gr.Textbox(start["template"], label="Template", max_lines=6, lines=1, elem_id="template")
        self.notes["template"] = panel("template-note")
        self.offers = panel("templates")
        words = gr.HTML(
            start["words"], html_template=script("words.html"), js_on_load=script("words.js"),
            apply_default_css=False, elem_id="words",
        )  # fmt: skip
        self.marks = gr.HTML({}, html_template="", js_on_load=_SEND_MARKS, elem_classes="unseen")
        self.notes["words"], table_line = panel("words-note"), panel("table-line")
        with fold("Rule, calibration and length", "options"):
            options = _option_fields(start)
        self.notes["options"] = panel("options-note")
        self.settings: dict[str, Any] = {"model": model, "template": template, "words": words, **options}
        self.outputs = [self.preset, *self.settings.values()]
        context.register(
            drawn=[*self.notes.values(), self.origin, self.offers, self.marks], preset=self.preset, **self.settings
        )
        context.on(self.preset.change, self._preset_chosen, self.line, self.outputs)
        actions: dict[str, Action] = {
            "undo": self._undo,
            "reset": lambda visit, _: self.load(visit, preset(visit[self.preset]).prompt),
            "template": lambda visit, template: self.change(visit, template=template),
        }
        context.on_action([self.origin, self.offers], actions, self.line, self.outputs)
        actions = {
            "calibrate": lambda visit, _: self.change(visit, calibration="content-free"),
            "add": lambda visit, text: self.change(visit, words=[*filter(any, visit[words]), *parse_words(text)]),
            "replace": lambda visit, text: self.change(visit, words=parse_words(text)),
        }
        context.on_action([words], actions, table_line, self.outputs)

    def read(self, visit: Visit) -> Prompt:
        settings: dict[str, Any] = {
            name: "" if visit[field] is None else visit[field] for name, field in self.settings.items()
        }
        prompt = Prompt(**settings)
        self._context.limits.check_model(prompt.model)
        return prompt

    def load(self, visit: Visit, prompt: Prompt) -> None:
        document = to_document(prompt)
        self.change(visit, **{name: document[name] for name in self.settings})

    def load_preset(self, visit: Visit, name: str) -> None:
        self.load(visit, preset(name).prompt)
        visit[self.preset] = visit.memory["preset"] = name

    def change(self, visit: Visit, **settings: Any) -> None:
        """Set fields on the user's behalf, in a way that Undo takes back."""
        before = {name: visit[field] for name, field in self.settings.items()}
        step = visit.memory.get("preset", "baseline"), before
        visit.memory["undo"] = [*visit.memory.get("undo", []), step][-_UNDO_STEPS:]
        for name, value in settings.items():
            visit[self.settings[name]] = value

    def _preset_chosen(self, visit: Visit) -> None:
        name = visit[self.preset]
        if name != visit.memory.get("preset"):  # else Undo or a reload set the list, not the user
            self.load(visit, preset(name).prompt)
            visit.memory["preset"] = name

    def _undo(self, visit: Visit, _value: str) -> None:
        if visit.memory.get("undo"):
            name, settings = visit.memory["undo"].pop()
            visit[self.preset] = visit.memory["preset"] = name
            for setting, value in settings.items():
                visit[self.settings[setting]] = value

    def check(self, visit: Visit) -> None:
        """Set visit.prompt if the editor holds a usable one. If not, say why beside the field to change."""
        for line in self.notes.values():
            visit[line] = ""
        prompt = None
        try:
            prompt = self.read(visit)
            if under_way := self.loader.pending(prompt.model):
                visit[self.notes["model"]], visit.waiting = note(under_way, "busy"), True
            else:
                self._mark_long_words(visit, prompt)
                visit.prompt = prompt
        except PromptlabError as error:
            visit[self.notes.get(error.field or "", self.notes["options"])] = note(error, "error")
        self._draw_origin(visit, prompt)
        self._draw_offers(visit)

    def draw_marks(self, visit: Visit) -> None:
        """Colour the table's rows and hang the notes on them. Tabs may have added notes of their own."""
        if visit.prompt:
            palette = colours(visit.prompt.labels)
            by_word = {word: palette[label] for word, label in visit.prompt.words.pairs}
            rows = [[str(cell).strip() for cell in row] for row in visit[self.settings["words"]] if len(row) == 2]
            spellings = {label.lower(): by_word[word] for word, label in rows if label and word in by_word}
            visit[self.marks] = {"colours": list(spellings.items()), "notes": list(visit.marks.items())}

    def _mark_long_words(self, visit: Visit, prompt: Prompt) -> None:
        words = self._context.engine.resolve(prompt)[1]
        losing = set(cautions.handicapped(prompt, words))
        shortest = min(len(word.ids) for word in words)
        for word in words:
            if len(word.ids) > shortest:
                text = f"{len(word.ids)} tokens: {' '.join(word.pieces)}."
                text += " Scores far too low until calibrated." if word in losing else ""
                visit.marks[word.text] = {"text": text, "calibrate": word in losing}

    def _draw_origin(self, visit: Visit, prompt: Prompt | None) -> None:
        chosen = preset(visit[self.preset])
        edited = prompt is None or not prompt.same_as(chosen.prompt)
        actions = [button("Undo", "undo")] if visit.memory.get("undo") else []
        if edited:
            actions.append(button("Reset", "reset", hint=f"Back to the {visit[self.preset]} preset"))
        folded = f": {prompt.rule} rule, {'not ' * (prompt.calibration == 'none')}calibrated." if prompt else "."
        visit[self.origin] = note(f"Edited{folded}" if edited else chosen.description, "info", *actions)

    def _draw_offers(self, visit: Visit) -> None:
        current = visit[self.settings["template"]]
        chips = [
            button(
                offer["name"],
                "template",
                offer["template"],
                kind="on" * (offer["template"] == current),
                hint=offer["template"],
            )
            for offer in OFFERED_TEMPLATES
        ]
        lesson = next((offer["lesson"] for offer in OFFERED_TEMPLATES[1:] if offer["template"] == current), None)
        guide = lesson or "[MASK] is the blank that the model fills in. [X] is the review."
        visit[self.offers] = html('<div class="chips">{}</div>{}', join(chips), note(guide))


def _option_fields(start: dict[str, Any]) -> dict[str, Any]:
    return {
        "rule": gr.Radio(
            RULES, value=start["rule"], label="Rule", info="A label scores as its best word, or its words' mean or sum."
        ),
        "calibration": gr.Radio(
            CALIBRATIONS,
            value=start["calibration"],
            label="Calibration",
            info="Subtracts what a word scores anyway: for an empty text, or over 200 tuning texts.",
        ),
        "max_tokens": gr.Number(start["max_tokens"], label="Token limit", info="Never more than the model can read."),
        "keep": gr.Radio(KEEPS, value=start["keep"], label="Part of a long text to keep"),
        "strip_markup": gr.Checkbox(start["strip_markup"], label="Turn <br /> into a space"),
    }
