"""The data set that a command's options name."""

from argparse import Namespace

from promptlab.datasets.dataset import DEFAULT_TUNING_PERCENT, Dataset
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.task import tasks
from promptlab.engine.engine import Engine
from promptlab.errors import PromptlabError

_FOR_FILES = ("text_column", "label_column", "map_labels", "tuning_share")


def chosen_data(engine: Engine, options: Namespace, split: str) -> Dataset:
    """Of a file, every row, unless a tuning share is asked for or needed."""
    if task := tasks().get(options.data):
        for name in _FOR_FILES:
            if getattr(options, name) is not None:
                raise PromptlabError(f"--{name.replace('_', '-')} goes with --data FILE, not with {task.name}.")
        return engine.dataset(task, split)
    data = own_dataset(options.data, None, options.text_column, options.label_column, dict(options.map_labels or ()))
    if split == "test" and options.tuning_share is None:
        return data
    rest = data.set_aside(options.tuning_share or DEFAULT_TUNING_PERCENT)
    return rest.tuning if split == "tuning" and rest.tuning else rest
