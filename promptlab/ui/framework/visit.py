"""A Visit: one visitor's Workspace beside the server's services, and what follows from the two."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import texts_of
from promptlab.datasets.task import Task, tasks
from promptlab.engine.engine import Engine
from promptlab.engine.plan import Plan
from promptlab.errors import PromptlabError
from promptlab.model.loading import Model
from promptlab.prompt import Prompt
from promptlab.prompt.language import language_of
from promptlab.prompt.slots import SECOND_SLOT, understood
from promptlab.prompt.template import MAX_TEMPLATE
from promptlab.prompt.text import Pair, Text
from promptlab.serving.jobs import Status, Subscriber, Work
from promptlab.serving.limits import Limits
from promptlab.serving.uploads import Upload
from promptlab.ui.framework.services import Runs, Services
from promptlab.ui.framework.workspace import OWN_DATA, Choices, Draft, Workspace


class NoTuningShareError(PromptlabError):
    """A user's file has no tuning rows until they set some aside."""


@dataclass
class Outbox:
    """What a handler sends to the browser once, beside the new Workspace."""

    message: Markup | None = None  # stands beside the button until the next action
    download: tuple[str, Callable[[Path], None]] | None = None  # a file's name, and how to write it
    link: str = ""  # a fragment to copy
    focus: str = ""  # an element's id


@dataclass
class Activity:
    """What one open page has done lately. It lasts until the page is reloaded, and is not stored."""

    page: str
    acted_at: float = field(default_factory=time.monotonic)
    has_work: bool = False  # at its latest request the server had unasked work for it, or was loading its rows
    exact_for: Draft | None = None  # the visitor asked for this prompt's exact figure
    prepare_for: Draft | None = None  # the template field had the focus while the editor held this

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self.acted_at


@dataclass(frozen=True)
class Checked:
    """The editor's prompt if its model can take it now; else the reason, or what is being loaded."""

    prompt: Prompt | None = None
    error: PromptlabError | None = None
    loading: str | None = None


@dataclass(frozen=True)
class Visit:
    services: Services
    limits: Limits  # of this request
    visitor: str
    workspace: Workspace
    activity: Activity
    burst: str = ""  # of the action that is being handled
    outbox: Outbox = field(default_factory=Outbox)

    @property
    def engine(self) -> Engine:
        return self.services.engine

    @property
    def draft(self) -> Draft:
        return self.workspace.draft

    @property
    def choices(self) -> Choices:
        return self.workspace.choices

    @property
    def runs(self) -> Runs:
        return self.services.runs(self.visitor)

    def read_prompt(self) -> Prompt:
        """For a handler, which passes a refusal on."""
        prompt = self.draft.prompt()
        self.limits.check_model(prompt.model)
        return prompt

    def load_model(self, name: str) -> Model:
        """For a handler that cannot go on without it."""
        self.limits.check_model(name)
        return self.engine.models.load(name)

    @cached_property
    def checked(self) -> Checked:
        try:
            prompt = self.read_prompt()
            prompt.template.check(pairs=True)  # whether [Y] has a text is up to the text or the data
            if loading := self.services.loader.pending(prompt.model):
                return Checked(loading=loading)
            self.engine.resolve(prompt)
        except PromptlabError as error:
            return Checked(error=error)
        return Checked(prompt)

    @property
    def prompt(self) -> Prompt | None:
        return self.checked.prompt

    @cached_property
    def task(self) -> Task:
        """One that this server does not have counts as the visitor's own data."""
        if task := tasks().get(self.draft.task):
            return task
        upload = self.services.uploads.get(self.visitor)
        return Task("Your file", OWN_DATA, parts=("text", "second text") if upload and upload.second_column else ())

    @property
    def language(self) -> str:
        return language_of((word for word, _ in self.draft.words), self.draft.model)

    @property
    def examples(self) -> dict[str, Text]:
        """The task's, in the prompt's language if it has them. A user's file has none."""
        by_language = self.task.examples
        return by_language.get(self.language) or next(iter(by_language.values()), {})

    @property
    def text(self) -> Text:
        sample = self.workspace.sample
        if sample.text is None:
            return self.examples.get(sample.example) or next(iter(self.examples.values()), self._first_own_text)
        return Pair(sample.text, sample.second) if sample.second and self.takes_pairs else sample.text

    @property
    def _first_own_text(self) -> Text:
        data = self.own_data
        return texts_of(data.tuning or data)[0] if data else ""

    @property
    def takes_pairs(self) -> bool:
        return bool(SECOND_SLOT.search(understood(self.draft.template[:MAX_TEMPLATE]))) or self.task.has_pairs

    @property
    def upload(self) -> Upload | None:
        return None if self.task.is_public else self.services.uploads.get(self.visitor)

    def data(self, split: str) -> Dataset:
        if self.task.is_public:
            try:
                return self.engine.dataset(self.task, split)
            except PromptlabError:  # a pack still gives figures, and a run says what is wrong when it needs the texts
                if packed := self.engine.without_texts(self.task, split):
                    return packed
                raise
        if self.upload is None:
            raise PromptlabError("Upload a file, or paste some texts, in Evaluate.", "data")
        data = self.upload.data
        if split == "test":
            return data
        if data.tuning is None:
            raise NoTuningShareError(f"This needs tuning rows, and all of {data.name} is for testing.", "data")
        return data.tuning

    @property
    def own_data(self) -> Dataset | None:
        """The visitor's own data, if it is chosen and ready."""
        with suppress(PromptlabError):
            return self.upload.data if self.upload else None
        return None

    @property
    def sample_data(self) -> Dataset | None:
        """The data whose texts a single text's calibration sample comes from, if the prompt has one."""
        if self.draft.calibration != "sample":
            return None
        return self.data("tuning") if self.task.is_public else self.own_data

    def plan(self, prompt: Prompt, split: str) -> Plan:
        return self.engine.plan(prompt, self.data(split), packs=not self.choices.recompute)

    # A visitor has one background job at most for each purpose.

    def start(self, purpose: str, work: Work, limit: int) -> Workspace:
        self.services.jobs.start(Subscriber(self.visitor, purpose), work, limit)
        return self.workspace

    def stop(self, purpose: str) -> Workspace:
        self.services.jobs.stop(Subscriber(self.visitor, purpose))
        return self.workspace

    def status(self, purpose: str) -> Status | None:
        return self.services.jobs.status(Subscriber(self.visitor, purpose))

    def failure(self, purpose: str, work: Work | None = None) -> str | None:
        """Why the last job ended early. Given some work, only if it was for that."""
        return self.services.jobs.failure(Subscriber(self.visitor, purpose), work)
