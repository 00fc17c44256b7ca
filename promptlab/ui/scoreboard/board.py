"""What the Scoreboard knows about the editor's prompt now. Nothing here starts the encoder on the data."""

from dataclasses import dataclass
from functools import cached_property

from promptlab.datasets import public
from promptlab.datasets.dataset import Dataset
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.ui.framework.visit import Visit
from promptlab.workbench.measurement import Measurement
from promptlab.workbench.trials import data_id


class NotHereYetError(PromptlabError):
    """The tuning rows are being downloaded or read."""


def loading_name(visit: Visit) -> str:
    return f"{visit.task.id} tuning set"


def is_loading(visit: Visit) -> bool:
    loading = visit.services.shared_work.get(loading_name(visit))
    return loading is not None and not loading.done()


def tuning_rows(visit: Visit, *, with_texts: bool = False) -> Dataset:
    """A public task's are loaded in the background, so that a download never holds up the page."""
    task = visit.task
    if not task.is_public:
        return visit.data("tuning")
    is_on_disk = public.on_disk(task, "tuning")
    packed = None if with_texts else visit.engine.without_texts(task, "tuning")
    if packed and not is_on_disk:
        return packed
    loading = visit.services.once(loading_name(visit), lambda: public.load_split(task, "tuning"))
    if not loading.done():
        raise NotHereYetError(f"{'Reading' if is_on_disk else 'Downloading'} {task.name}.")
    return packed if packed and loading.exception() else loading.result()


@dataclass(frozen=True)
class Board:
    visit: Visit
    exact: Measurement

    @classmethod
    def of(cls, visit: Visit) -> "Board | None":
        """None while the editor holds no usable prompt."""
        if visit.prompt is None:
            return None
        board = cls(visit, Measurement.exact(visit.engine, visit.prompt, tuning_rows(visit)))
        if board.data.texts is None and not board.exact.is_complete:
            return cls(visit, Measurement.exact(visit.engine, visit.prompt, tuning_rows(visit, with_texts=True)))
        return board

    @property
    def data(self) -> Dataset:
        return self.exact.plan.data

    @cached_property
    def data_id(self) -> str:
        return data_id(self.data)

    @cached_property
    def estimate(self) -> Measurement | None:
        return None if self.data.texts is None else self.exact.estimate(self.visit.engine)

    @cached_property
    def first_to_finish(self) -> Measurement:
        return self.exact if self.exact.is_complete else self.estimate or self.exact

    @cached_property
    def result(self) -> Evaluation | None:
        """The figure to show, so far."""
        return self.first_to_finish.result()
