"""A Visit: one visitor's Workspace beside the server's services, and what follows from the two."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup
from propcache import cached_property

from promptlab.datasets import public
from promptlab.datasets.dataset import Dataset
from promptlab.datasets.labelling import Labelling
from promptlab.datasets.public import texts_of
from promptlab.datasets.splits import Splits
from promptlab.datasets.task import Task, tasks
from promptlab.engine.engine import Engine
from promptlab.engine.measurement import Measurement
from promptlab.engine.results import Evaluation
from promptlab.engine.work import Work
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model.model import Model, Supports
from promptlab.prompt import Prompt
from promptlab.prompt.labels import clean_label, labels_fit, sort_labels, split_list
from promptlab.prompt.language import language_of
from promptlab.prompt.slots import SECOND_SLOT, understood
from promptlab.prompt.template import MAX_TEMPLATE
from promptlab.prompt.text import Pair, Text
from promptlab.prompt.verbalizer import Verbalizer
from promptlab.serving.jobs import Job, Owner
from promptlab.serving.limits import Limits
from promptlab.serving.services import Services
from promptlab.serving.uploads import FILE_SECONDS, Upload, delete_upload
from promptlab.ui.app.board import Board
from promptlab.ui.app.workspace import OWN_DATA, Choices, Draft, Workspace
from promptlab.ui.framework.components import received_file
from promptlab.workbench.trials import Trial


class NotHereYetError(PromptlabError):
    """The tuning set, or a lesson's model, is still being downloaded or loaded."""


@dataclass
class Outbox:
    """What a handler sends to the browser once, beside the new workspace."""

    message: Markup | None = None  # stands beside the button until the next action
    download: tuple[str, Callable[[Path], None]] | None = None  # a file's name, and how to write it
    link: str = ""  # a fragment to copy
    focus: str = ""  # an element's id


@dataclass
class Activity:
    """What one open page has done lately. It lasts until the page is reloaded, and is not stored."""

    page: str
    acted_at: float = field(default_factory=time.monotonic)
    exact_for: Draft | None = None  # the visitor asked for this prompt's exact result
    labels_restored_for: bytes = b""  # the identity of the file whose labels were last read from the disk
    predicts_next: bool = False  # the whole file is to be predicted once the editor's model is loaded
    awaited_download: str = ""  # the kind of predictions file that is sent once every row is predicted
    board: Board = field(default_factory=Board)

    def act(self) -> None:
        """Record that the visitor has just done something on the page."""
        self.acted_at = time.monotonic()

    @property
    def quiet_seconds(self) -> float:
        return time.monotonic() - self.acted_at


@dataclass(frozen=True)
class Checked:
    """The editor's prompt if its model can take it now; else the reason, or what is being loaded."""

    prompt: Prompt | None = None
    error: PromptlabError | None = None
    loading: Message | None = None


@dataclass(frozen=True)
class Visit:
    services: Services
    limits: Limits  # the limits for this request
    visitor: str
    workspace: Workspace
    before: Workspace  # as it was before this request's actions
    activity: Activity
    burst: str = ""  # names the run of keystrokes that the current action belongs to
    outbox: Outbox = field(default_factory=Outbox)
    acts: bool = False  # whether the request has any action

    @property
    def engine(self) -> Engine:
        return self.services.engine

    @property
    def draft(self) -> Draft:
        return self.workspace.draft

    @property
    def choices(self) -> Choices:
        return self.workspace.choices

    def read_prompt(self) -> Prompt:
        """Return the editor's prompt. Raise an error if the prompt is invalid or its model is not allowed."""
        prompt = self.draft.prompt()
        self.limits.check_model(prompt.model)
        return prompt

    def load_model(self, name: str) -> Model:
        """Load a model if this request may use it, and wait until it is ready."""
        self.limits.check_model(name)
        return self.engine.models.load(name)

    @cached_property
    def checked(self) -> Checked:
        """Validate the editor's prompt. The result holds the prompt, its error, or a model-loading message."""
        try:
            prompt = self.read_prompt()
            prompt.template.check(pairs=True)  # whether [Y] has a text is up to the text or the data
            if loading := self.services.loading(prompt.model) or self.services.downloading_embeddings(prompt):
                return Checked(loading=loading)
            self.engine.resolve(prompt)
        except PromptlabError as error:
            return Checked(error=error)
        return Checked(prompt)

    @property
    def prompt(self) -> Prompt | None:
        """Return the editor's prompt, or None if it is invalid or its model is still loading."""
        return self.checked.prompt

    @cached_property
    def supports(self) -> Supports | None:
        """What the editor's model can do, once it is in memory."""
        with suppress(PromptlabError):
            self.limits.check_model(name := self.draft.model)
            return self.engine.models.load(name).supports if name in self.engine.models else None
        return None

    @cached_property
    def task(self) -> Task:
        """The current task. A task that this server does not have counts as the visitor's own data."""
        if task := tasks().get(self.draft.task):
            return task
        upload = self.services.uploads.get(self.visitor)
        parts = ("text", "second text") if upload and upload.second_column else ()
        return Task(Message("Your file"), OWN_DATA, parts=parts)

    @property
    def language(self) -> str:
        return language_of((word for word, _ in self.draft.words), self.draft.model)

    @property
    def examples(self) -> dict[str, Text]:
        """The task's example texts, in the prompt's language if possible. A user's file has none."""
        by_language = self.task.examples
        return by_language.get(self.language) or next(iter(by_language.values()), {})

    @property
    def text(self) -> Text:
        """Return the text or the pair of texts that the Playground shows."""
        sample = self.workspace.sample
        if self.opened_row is not None:
            return self.opened_row
        if sample.text is None:
            return self.examples.get(sample.example) or next(iter(self.examples.values()), self._first_own_text)
        return Pair(sample.text, sample.second) if sample.second and self.takes_pairs else sample.text

    @property
    def opened_row(self) -> Text | None:
        """The row of the visitor's file that was opened in the Playground, while the server has that file."""
        row = self.workspace.sample.row
        data = self.own_data if row else None
        places = data.rows_by_hash.get(bytes.fromhex(row)) if data else None
        return texts_of(data)[places[0]] if data and places else None

    @property
    def _first_own_text(self) -> Text:
        data = self.own_data
        return texts_of(data)[0] if data and not self.lacks_categories else ""

    @property
    def takes_pairs(self) -> bool:
        return bool(SECOND_SLOT.search(understood(self.draft.template[:MAX_TEMPLATE]))) or self.task.has_pairs

    @property
    def upload(self) -> Upload | None:
        upload = None if self.task.is_public else self.services.uploads.get(self.visitor)
        return upload and upload.for_labels([clean_label(label) for _, label in self.draft.words if label.strip()])

    @property
    def source(self) -> str:
        """The id of the current task, or the hash of the current file."""
        return self.upload.digest if self.upload else self.draft.task

    @property
    def labels(self) -> tuple[str, ...]:
        """The verbalizer's labels, even while the rest of the prompt is invalid."""
        with suppress(PromptlabError):
            return Verbalizer.parse(self.draft.words).labels
        return ()

    @property
    def typed_names(self) -> list[str]:
        """The categories that the visitor typed for the file in view."""
        return split_list(self.choices.names.get(self.source, ""))

    @property
    def categories(self) -> tuple[str, ...]:
        """The labels that the visitor's rows can get: the typed ones, or else the editor's, or else the file's own.

        A file with no labels does not take over a shipped task's labels, which are in the editor only by chance.
        """
        if self.typed_names:
            return sort_labels(map(clean_label, self.typed_names))
        try:
            own = self.upload.data.labels if self.upload else ()
        except PromptlabError:  # its columns are still to be chosen
            own = ()
        if own:
            return self.labels if labels_fit(self.labels, own) else own
        return () if any(set(self.labels) == set(task.labels) for task in tasks().values()) else self.labels

    @property
    def lacks_categories(self) -> bool:
        """Whether a file is ready, but nobody has said what to sort it into. Nothing runs on it until then."""
        return self.own_data is not None and len(self.categories) < 2

    @property
    def lacks_prompt(self) -> bool:
        """Whether a file is ready, but the editor's prompt sorts texts into other categories than the file's."""
        if self.own_data is None or self.lacks_categories:
            return self.lacks_categories
        is_related = labels_fit(self.labels, self.categories) or labels_fit(self.categories, self.labels)
        return not (is_related and labels_fit(self.labels, self.own_data.labels))

    @property
    def splits(self) -> Splits:
        return self.labelling.splits

    @property
    def trials(self) -> list[Trial]:
        """The trials on the task or the file in view."""
        sources = ("", self.source)  # a task's trials have none, nor have those of an earlier release
        return [one for one in self.workspace.trials if one.task == self.task_id and one.source in sources]

    @property
    def task_id(self) -> str:
        """The task as a trial names it, which is empty for the visitor's own data."""
        return self.task.id if self.task.is_public else ""

    def trial_of(self, result: Evaluation, **more: Any) -> Trial:
        return Trial.of(result, source="" if self.task.is_public else self.source, **more)

    @cached_property
    def labelling(self) -> Labelling:
        """Return the visitor's file combined with the labels that they gave. Raise an error if there is no file."""
        if self.upload is None:
            raise PromptlabError(
                Message("Upload a file, or paste some texts, in Evaluate.", code="no-file-yet"), "data"
            )
        return self.upload.labelling(self.categories, self.workspace.labels)

    @property
    def is_labelling(self) -> bool:
        return (self.choices.tab, self.choices.tool) == ("improve", "label") and self.own_data is not None

    def data(self, split: str) -> Dataset:
        """Return a split of the current task or file. For a file, "test" means the whole file."""
        if self.task.is_public:
            try:
                return self.engine.dataset(self.task, split)
            except PromptlabError:  # a pack still gives results, and a run says what is wrong when it needs the texts
                if packed := self.engine.without_texts(self.task, split):
                    return packed
                raise
        return self.labelling.data if split == "test" else self.splits.tuning

    @property
    def own_data(self) -> Dataset | None:
        """The visitor's own data, if it is chosen and ready."""
        with suppress(PromptlabError):
            return self.labelling.data
        return None

    @property
    def sample_data(self) -> Dataset | None:
        """The data that a calibration sample is drawn from, if the prompt is calibrated on a sample."""
        if self.draft.calibration != "sample":
            return None
        return self.data("tuning") if self.task.is_public else self.own_data

    def tuning_rows(self, *, with_texts: bool = False) -> Dataset:
        """Return the tuning set. A job loads a public task's, so that a download never blocks the page."""
        task = self.task
        if not task.is_public:
            return self.data("tuning")
        is_on_disk = public.on_disk(task, "tuning")
        packed = None if with_texts else self.engine.without_texts(task, "tuning")
        if packed and not is_on_disk:
            return packed
        job = self.services.tuning_set(task)
        if job.is_running and is_on_disk:
            raise NotHereYetError(Message("Loading {task}", code="loading-tuning-set", task=task.name))
        if job.is_running:
            raise NotHereYetError(Message("Downloading {task}", code="downloading-tuning-set", task=task.name))
        if job.error and not packed:
            raise job.error.with_traceback(None)
        return packed if packed and job.error else job.outcome

    def measure(self, prompt: Prompt, split: str, rows: int | None = None) -> Measurement:
        """Set up a measurement of the prompt on a split of the current data, without running it."""
        if self.lacks_categories:
            raise PromptlabError(Message("Name the categories first, in Improve.", code="no-categories-yet"), "data")
        data = self.data(split) if self.task.is_public or split == "tuning" else self.splits.to_evaluate(rows)
        return self.engine.measure(prompt, data, rows, packs=not self.choices.recompute)

    def chosen_measurement(self, prompt: Prompt) -> Measurement:
        """Measure a prompt on the rows that are chosen in Evaluate."""
        return self.measure(prompt, self.choices.split)

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """The result that Evaluate shows. It uses only hidden states that are already computed."""
        with suppress(PromptlabError):  # Evaluate says why there is none
            return self.chosen_measurement(self.prompt).result() if self.prompt else None
        return None

    def receive(self, file: str) -> Path:
        """Return the path of an uploaded file, and schedule its deletion."""
        path = received_file(file, self.limits.upload_bytes)
        self.services.later(str(path), "delete", partial(delete_upload, path), FILE_SECONDS)
        return path

    # A visitor has one job at most for each purpose.

    def start(self, purpose: str, work: Work) -> Workspace:
        """Start `work` as the visitor's background job for this purpose, and return the workspace unchanged."""
        self.services.start_run(Owner(self.visitor, purpose), work)
        return self.workspace

    def stop(self, purpose: str) -> Workspace:
        self.services.jobs.stop(Owner(self.visitor, purpose))
        return self.workspace

    def job(self, purpose: str) -> Job | None:
        """Return the visitor's latest job for this purpose, which may have ended."""
        return self.services.jobs.find(Owner(self.visitor, purpose))

    def running(self, purpose: str, work: Work | None = None) -> Job | None:
        """Return the running job for this purpose. If `work` is given, the job must be doing that work."""
        job = self.job(purpose)
        return job if job and job.is_running and (work is None or work.key == job.key) else None

    def failure(self, purpose: str, work: Work | None = None) -> PromptlabError | None:
        """Return the error that ended the latest job. If `work` is given, the job must be for that work."""
        job = self.job(purpose)
        return job.error if job and (work is None or work.key == job.key) else None
