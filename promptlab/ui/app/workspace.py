"""The Workspace: everything that a visitor has made or chosen. It is frozen; a handler returns a new one."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from promptlab.datasets.dataset import text_hash
from promptlab.datasets.labelling import Records
from promptlab.datasets.options import ReadOptions
from promptlab.datasets.task import DEFAULT_TASK, default_task
from promptlab.messages import Message, joined
from promptlab.prompt import Prompt
from promptlab.prompt.head import LearnedHead
from promptlab.prompt.labels import clean_label
from promptlab.prompt.presets import preset
from promptlab.prompt.settings import PART_TITLES, SETTINGS, Settings
from promptlab.prompt.text import Pair, Text, parts_of
from promptlab.workbench.trials import Origin, Trial, with_trial

OWN_DATA = "own"  # as a task: the visitor's file
UNDO_STEPS = 100

Words = tuple[tuple[str, str], ...]
Cell = tuple[str, str] | Literal["review", "mistakes"]  # a pair is a true and a predicted label, each "" for any


@dataclass(frozen=True, kw_only=True)
class Draft(Settings):
    """The editor's fields as they were typed, so possibly not a usable prompt."""

    task: str
    preset: str  # the preset that the draft started from, if any
    template: str
    words: Words
    max_tokens: str  # type: ignore[assignment]

    @classmethod
    def of(cls, prompt: Prompt, task: str, preset_name: str = "") -> "Draft":
        """Convert a prompt to the editor's fields."""
        typed = {"template": str(prompt.template), "words": prompt.words.pairs, "max_tokens": str(prompt.max_tokens)}
        settings: dict[str, Any] = vars(prompt) | typed | {"task": task, "preset": preset_name}
        return cls(**settings)

    @classmethod
    def of_preset(cls, name: str, task: str) -> "Draft":
        return cls.of(preset(name).prompt, task, name)

    def prompt(self) -> Prompt:
        return _prompt_of(self)

    def with_label_renamed(self, old: str, new: str) -> dict[str, Any]:
        """Return the changes to the words and the demonstrations that rename a label."""
        words = ((word, new if clean_label(label) == old else label) for word, label in self.words)
        shown = (one._replace(label=new) if one.label == old else one for one in self.demonstrations)
        return {"words": tuple(words), "demonstrations": tuple(shown)}

    def for_comparing(self) -> "Draft":
        """Return a copy that gives the same `differences`, but is smaller to store, as it lacks a head's weights."""
        return replace(self, head=self.head and LearnedHead())

    def differences(self, other: "Draft") -> Message:
        """List the parts that differ, as in "Template, Rule". The list is empty if the drafts predict the same."""
        titles = (title for name, title in PART_TITLES.items() if getattr(self, name) != getattr(other, name))
        head = [SETTINGS["head"].title] if bool(self.head) != bool(other.head) else []
        return joined([*titles, *head], ", ")


@lru_cache(maxsize=512)  # one request asks for the same few many times
def _prompt_of(draft: Draft) -> Prompt:
    settings: dict[str, Any] = {name: value for name, value in vars(draft).items() if name != "preset"}
    if draft.task == OWN_DATA:
        settings["task"] = None
    if draft.max_tokens.strip().isdecimal() and len(draft.max_tokens) < 16:
        settings["max_tokens"] = int(draft.max_tokens)
    return Prompt(**settings)


def first_draft() -> Draft:
    return Draft.of_preset(default_task().presets[0], DEFAULT_TASK)


@dataclass(frozen=True)
class Sample:
    """The Playground's text. While `text` is None it is one of the task's examples, or a row of the visitor's file."""

    example: str = ""
    text: str | None = None
    second: str = ""
    truth: str = ""  # its true label, if it came from a data set
    row: str = ""  # the hash of the file's row. Its text stays out of the browser's storage

    @classmethod
    def of(cls, text: Text, truth: str = "") -> "Sample":
        first, second = (*parts_of(text), "")[:2]
        return cls(text=first, second=second, truth=truth)


@dataclass(frozen=True)
class Step:
    """What Undo or Redo puts back. It has a sample only if the change replaced the text, as a link does."""

    draft: Draft
    sample: Sample | None = None


@dataclass(frozen=True)
class Pin:
    """A text with its true label, which the Playground checks at every edit."""

    task: str
    text: str
    second: str
    label: str

    @property
    def hash(self) -> bytes:
        return text_hash(Pair(self.text, self.second) if self.second else self.text)


@dataclass(frozen=True)
class Reference:
    """A result that the Playground keeps for comparison. It holds the numbers, so its model need not stay loaded."""

    draft: Draft
    texts: tuple[str, ...]  # the text, or the two texts of a pair
    fingerprint: str  # of the model
    words: dict[str, float]  # the probabilities of the vocabulary's words, except the rare ones
    bars: dict[str, float]  # the probabilities among the label words
    answer: tuple[str, float] | None  # the label and its probability; None for a free fill-in


@dataclass(frozen=True)
class Run:
    """The latest search or training. Its results are trials."""

    origin: Origin
    source: str
    started: float  # seconds since 1970
    job: float  # when its job was due, which tells that job from a later one
    editor: Draft  # as it was at the start
    untrained: Draft | None = None  # what a training started from
    state: Literal["running", "finished", "stopped", "interrupted"] = "running"


@dataclass(frozen=True)
class Choices:
    """Settings of the tabs. A text that is None follows the task or the language."""

    tab: str = "playground"
    pasted: str | None = None  # the box for many words, while it is open
    swapped: bool = False
    all_bars: bool = False
    by_layer: bool = False  # the layers take the place of the bars
    layer: int = 0  # the layer whose numbers are shown; 0 is the last
    fill_in: bool = False  # a text that holds its own blank is filled in, not classified
    split: Literal["test", "tuning"] = "test"
    recompute: bool = False
    data_open: bool = False  # the form for the visitor's file
    names: dict[str, str] = field(default_factory=dict)  # the categories as they were typed, by the file's hash
    labels_downloaded_at: dict[str, int] = field(default_factory=dict)  # the newest record's time, by the file's hash
    detail: str = "cells"
    source: str = ""  # the task or the file that the filters and the picked trials belong to
    cell: Cell | None = None  # the texts that Evaluate lists; None is the first kind that the result has
    least_sure: bool = False
    search: str = ""
    page: int = 0
    tool: str = "find"
    templates: dict[str, str] = field(default_factory=dict)  # the typed templates to compare, by task or file
    train_shots: int = 16
    train_what: Literal["model", "soft"] = "model"
    use_labels: bool = True
    picked: tuple[int, ...] | None = None  # the numbers of the trials to compare; None is the last two
    sort_by: str = "number"
    descending: bool = True
    flips: int = 5
    lesson: str = "pretraining"
    exercise: str = ""  # the exercise that was started last
    sentence: str | None = None
    hidden: tuple[str, int] | None = None  # the word that was clicked, and where it started
    vector_word: str | None = None
    vector_sentences: str | None = None
    bias_text: str = ""
    few_shots: int = 16
    chat_message: str | None = None
    chat_reply: tuple[str, tuple[int, ...]] = ("", ())  # a message, and the tokens that were chosen as its reply
    typed_in: dict[str, str] = field(default_factory=dict)  # the prompt's language when each lesson's field was typed


@dataclass(frozen=True)
class Workspace:
    draft: Draft = field(default_factory=first_draft)
    sample: Sample = Sample()
    past: tuple[Step, ...] = ()
    future: tuple[Step, ...] = ()
    left: tuple[Step, ...] = ()  # the prompt and the text of each other task, as they were when it was left
    burst: str = ""  # names the run of keystrokes that made the last edit
    offered: Step | None = None  # someone's prompt that waits for an answer about its model
    choices: Choices = Choices()
    pins: tuple[Pin, ...] = ()
    reference: Reference | None = None
    labels: Records = field(default_factory=dict)  # the labels that the visitor gave to rows of their files
    solved: tuple[str, ...] = ()
    trials: tuple[Trial, ...] = ()
    scored: tuple[int, ...] = ()  # the numbers of the trials that the Scoreboard has shown, the latest last
    scored_burst: str = ""  # the typing that made the latest of those
    deleted: str = ""  # the document of the trial that was deleted last, which can be brought back
    run: Run | None = None
    old_curves: tuple[dict[str, Any], ...] = ()  # an earlier release's learning curves, kept in saved work
    files: dict[str, ReadOptions] = field(default_factory=dict)  # by the hash of their content

    @property
    def kept_trials(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.kept]

    def trial(self, number: int) -> Trial | None:
        return next((trial for trial in self.trials if trial.number == number), None)

    def with_trial(self, new: Trial) -> tuple["Workspace", Trial]:
        """Add a trial. Return the new workspace, and the trial with its number."""
        if not new.kept and new.prompt.head and new.prompt.head.source:  # it is large, and its file fits it again
            new = replace(new, prompt=new.prompt.replace(head=LearnedHead()))
        trials, listed = with_trial(self.trials, new)
        return replace(self, trials=trials), listed

    def without_trial(self, number: int) -> "Workspace":
        """Remove a trial and its tick, because a later trial may get its number."""
        trials = tuple(trial for trial in self.trials if trial.number != number)
        picked = self.choices.picked and tuple(one for one in self.choices.picked if one != number)
        scored = tuple(one for one in self.scored if one != number)
        return replace(self.choose(picked=picked), trials=trials, scored=scored)

    def on_source(self, source: str) -> "Workspace":
        """Switch to a task or a file. If it is another one, clear the row filters and the selected trials."""
        if self.choices.source in ("", source):
            return self.choose(source=source)
        return self.choose(source=source, cell=None, search="", page=0, picked=None)

    def choose(self, **changes: Any) -> "Workspace":
        """Return a copy with some of the page's choices changed, such as the open tab."""
        return replace(self, choices=replace(self.choices, **changes))

    def with_names(self, source: str, typed: str) -> "Workspace":
        """Return a copy that stores the category names typed for the file `source`."""
        return self.choose(names=self.choices.names | {source: typed})

    def with_labels_downloaded(self, source: str) -> "Workspace":
        newest = max((record.changed_at for record in self.labels.values()), default=0)
        return self.choose(labels_downloaded_at=self.choices.labels_downloaded_at | {source: newest})

    def edit(self, *, burst: str = "", **changes: Any) -> "Workspace":
        """Change the editor's fields. Consecutive edits with the same `burst` (an id for typing) undo together."""
        draft = replace(self.draft, **changes)
        if burst and burst == self.burst:
            return replace(self, draft=draft)
        return self if draft == self.draft else replace(self.take(Step(draft)), burst=burst)

    def show(self, sample: Sample) -> "Workspace":
        """Put another text into the Playground. If that replaces a typed one, Undo brings it back."""
        was_typed = self.sample.text is not None and not self.sample.truth
        return self.take(Step(self.draft, sample)) if was_typed else replace(self, sample=sample)

    def left_at(self, task: str) -> Step | None:
        """Return the draft and the Playground text that the visitor last had on a task, or None."""
        return next((step for step in (Step(self.draft, self.sample), *self.left) if step.draft.task == task), None)

    def step_to(self, draft: Draft) -> Step:
        """Return the undoable change that loads a draft, with its task's Playground text if the task differs."""
        if draft.task == self.draft.task:
            return Step(draft)
        left = self.left_at(draft.task)
        return Step(draft, left.sample if left else Sample())

    def take(self, step: Step) -> "Workspace":
        """Apply a change to the draft or the Playground's text, and record it for Undo."""
        if step == self._inverse(step):
            return self
        past = (*self.past, self._inverse(step))
        if len(past) > UNDO_STEPS:
            past = (past[0], *past[2:])  # the first prompt always stays
        return self._apply(step, past, ())

    def undo(self) -> "Workspace":
        if not self.past:
            return self
        step = self.past[-1]
        return self._apply(step, self.past[:-1], (*self.future, self._inverse(step)))

    def redo(self) -> "Workspace":
        if not self.future:
            return self
        step = self.future[-1]
        return self._apply(step, (*self.past, self._inverse(step)), self.future[:-1])

    def _inverse(self, step: Step) -> Step:
        """Return the step that undoes `step`."""
        return Step(self.draft, self.sample if step.sample else None)

    def _apply(self, step: Step, past: tuple[Step, ...], future: tuple[Step, ...]) -> "Workspace":
        moved = replace(self, draft=step.draft, sample=step.sample or self.sample, past=past, future=future, burst="")
        if step.draft.task == self.draft.task:
            return moved
        others = (one for one in self.left if one.draft.task != step.draft.task)
        return replace(moved, left=(*others, Step(self.draft, self.sample)), offered=None)
