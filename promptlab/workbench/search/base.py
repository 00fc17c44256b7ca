"""What every search shares: the starting prompt, the models, their downloads and the time limit."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import ceil
from typing import Any

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.starting import starting_prompt
from promptlab.engine.engine import Engine
from promptlab.engine.languages import about_data_language
from promptlab.engine.measurement import Measurement
from promptlab.engine.warnings import about_minus_one
from promptlab.engine.work import Steps, Work
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model import auxiliary, checkpoint
from promptlab.model.checkpoint import Listed
from promptlab.prompt import Prompt, spelled_as
from promptlab.workbench.search.outcome import SearchResult
from promptlab.workbench.search.rows import SearchRows


class Search(Work):
    """A subclass sets `models` and `helpers`, calls `_set_time_limit`, and defines `_rounds`."""

    is_long = True
    outcome: SearchResult
    models: list[str]
    helpers: Sequence[Listed | None] = ()  # the embedding model and the entailment model, where they are needed

    def __init__(self, engine: Engine, data: Dataset, names: Sequence[str], start: Prompt | None) -> None:
        """Plan a search. The labels are the `names`, or else the starting prompt's, or else the data's."""
        start = start and start.replace(head=None, priors=())
        self._engine, self._from_names = engine, start is None
        self.rows = SearchRows.of(data, names or (start.labels if start else data.labels), start)
        self._data = self.rows.data
        start = spelled_as(start or starting_prompt(self._data, names).prompt, [*names, *data.spellings])
        self._start = start.replace(task=data.task.id or None)
        if self._start.labels != self._data.labels:
            raise PromptlabError(
                Message(
                    "The names differ from the starting prompt's labels. Give either the names or the prompt.",
                    code="search-names-differ",
                )
            )
        self.outcome = SearchResult(tuning=self.rows.tuning)
        self._spent = 0.0

    @property
    def downloads(self) -> list[Message]:
        """List the models that the search has to download, each with its size."""
        missing = [checkpoint.LISTED.get(name) for name in self.models if not checkpoint.on_disk(name)]
        return [listed.with_size for listed in missing if listed] + auxiliary.downloads(self.helpers)

    @property
    def progress(self) -> tuple[int, int]:
        return self.outcome.progress

    def steps(self) -> Steps:
        """Search for the best prompt until done or out of time, yielding often and updating `outcome`."""
        yield from self._download()
        limit, began = self.outcome.progress[1], time.monotonic()
        for _ in self._rounds():
            self._spent += time.monotonic() - began
            self._update(progress=(min(limit, int(max(self._spent, limit * self._part_done()))), limit))
            if self._spent > limit and self.outcome.prompt:
                self._note(Message("The time ran out, so this is the best prompt so far.", code="search-time-ran-out"))
                break
            yield
            began = time.monotonic()
        self._update(stage=Message("Done"), progress=(limit, limit), is_final=True)

    def _rounds(self) -> Steps:
        raise NotImplementedError

    def _part_done(self) -> float:
        """Return how much of the work is done, from 0 to 1, if the search knows that."""
        return 0.0

    def _set_time_limit(self, minutes: float) -> None:
        self.minutes = minutes
        self._update(progress=(0, ceil(60 * minutes)))

    def _download(self) -> Steps:
        """Download the missing models. This does not count towards the time limit."""
        for name in [name for name in self.models if not checkpoint.on_disk(name)]:
            self._update(stage=Message("Downloading {model} from the Hugging Face Hub", model=name))
            yield
            try:
                checkpoint.locate(name)
            except PromptlabError as error:
                if self.models == [name]:
                    raise
                self.models.remove(name)
                self._note(
                    Message(
                        "The search skipped the model {model}. {cause}",
                        code="search-skipped-model",
                        model=name,
                        cause=error.message,
                    )
                )
        for listed in [listed for listed in self.helpers if listed and not auxiliary.on_disk(listed)]:
            self._update(stage=Message("Downloading {model} from the Hugging Face Hub", model=listed.name))
            yield
            with suppress(PromptlabError):  # the search goes on without this model, and its result says so
                auxiliary.locate(listed)

    def _check_first(self, measurement: Measurement) -> None:
        """Refuse labels that the first candidate's scores contradict, and note a model that lacks the language."""
        if self._from_names and (result := measurement.result()):
            for contradiction in about_minus_one(result):
                raise PromptlabError(contradiction, "data")
        self._note(*about_data_language(measurement.model, measurement.prompt, measurement.data))

    def _note(self, *notes: Message) -> None:
        self._update(warnings=tuple(dict.fromkeys([*self.outcome.warnings, *notes])))

    def _update(self, **changes: Any) -> None:
        self.outcome = replace(self.outcome, **changes)
