"""The data set that a command's options name, and the demonstrations that they draw from it."""

import re
from argparse import Namespace
from dataclasses import replace

from promptlab.datasets.dataset import DEFAULT_TUNING_PERCENT, Dataset
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.task import Task, task_of, tasks
from promptlab.engine.demonstrations import with_drawn
from promptlab.engine.engine import Engine
from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt

_FOR_FILES = (
    "text_column",
    "label_column",
    "map_labels",
    "tuning_share",
    "second_column",
    "split_column",
    "encoding",
    "header",
)
_OPTIONS = {
    "choose the text column": "--text-column",
    "choose the second column": "--second-column",
    "choose the label column": "--label-column",
    "choose the encoding": "--encoding",
    "set the header": "--header or --no-header",
}


def chosen_task(options: Namespace) -> Task | None:
    """The task that --data names, or else the prompt's. None for a file."""
    return task_of(options.prompt) if options.data is None else tasks().get(options.data)


def chosen_data(engine: Engine, options: Namespace, split: str) -> Dataset:
    """Of a file, every row, unless a tuning share is asked for or needed."""
    if task := chosen_task(options):
        for name in _FOR_FILES:
            if getattr(options, name) is not None:
                raise PromptlabError(f"--{name.replace('_', '-')} goes with --data FILE, not with {task.name}.")
        return engine.dataset(task, split)
    data = _from_file(options)
    if not data.tuning and (split == "tuning" or options.tuning_share):
        data = data.set_aside(options.tuning_share or DEFAULT_TUNING_PERCENT)
    return data.tuning if split == "tuning" and data.tuning else data


def chosen_prompt(engine: Engine, options: Namespace, data: Dataset | None = None) -> Prompt:
    """With the demonstrations that --shots draws: from `data` or its tuning rows, or else from the prompt's task."""
    prompt: Prompt = options.prompt
    if options.shots is None and options.seed is not None:
        raise PromptlabError("--seed goes with --shots.")
    if not options.shots:
        return prompt if options.shots is None else prompt.replace(demonstrations=())
    if data is None or data.task.is_public:
        data = engine.dataset(data.task if data else task_of(prompt), "tuning")
    tokenizer = engine.models.load(prompt.model).tokenizer
    return with_drawn(tokenizer, prompt, data.tuning or data, options.shots, options.seed or 0)


def file_options(options: Namespace) -> dict[str, object]:
    """Those that name a file and say how to read it, as they were typed. A task has none."""
    if chosen_task(options):
        return {}
    mapping = options.map_labels and ",".join(map("=".join, options.map_labels))
    return {name: getattr(options, name) for name in ("data", *_FOR_FILES)} | {"map_labels": mapping}


def _from_file(options: Namespace) -> Dataset:
    try:
        data = own_dataset(
            options.data,
            text_column=options.text_column,
            label_column=options.label_column,
            label_map=dict(options.map_labels or ()),
            second_column=options.second_column,
            split_column=options.split_column,
            encoding=options.encoding,
            header=options.header,
            prompt_labels=options.prompt.labels,
        )
    except PromptlabError as error:
        raise PromptlabError(_with_options(str(error)), error.field) from error
    return replace(data, notes=tuple(map(_with_options, data.notes)))


def _with_options(message: str) -> str:
    """The readers' advice is worded for the page and for Python too. Name the option that follows it here."""
    for advice, option in _OPTIONS.items():
        message = re.sub(advice, rf"\g<0> ({option})", message, flags=re.IGNORECASE)
    return message
