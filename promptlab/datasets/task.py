"""Tasks. Each is a JSON file with a data source, labels, examples and starting templates."""

import json
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, TypeAdapter, ValidationError

from promptlab.errors import PromptlabError, quoted
from promptlab.host.paths import DATA, cache_folder
from promptlab.messages import Message, from_data
from promptlab.prompt import Prompt
from promptlab.prompt.labels import clean_label
from promptlab.prompt.text import Text

FORMAT, VERSION = "promptlab-task", 1
FOLDER = DATA / "tasks"
DEFAULT_TASK = "imdb"
SPLITS = ("test", "tuning")

Example = Annotated[Any, AfterValidator(TypeAdapter(Text).validate_python)]  # a str, or in a task of pairs a Pair


@dataclass(frozen=True)
class Split:
    part: str  # the public data set's own name for it, such as "train"
    rows: int  # the number of rows; a tuning set is limited to this many
    file: str = ""  # in the Hub's repository
    whole_sentences: bool = False  # whether a tuning set leaves out the source's sentence fragments


@dataclass(frozen=True)
class Source:
    """A public data set on the Hugging Face Hub."""

    splits: dict[str, Split]
    repo: str = ""  # without one, there is only the local copy
    revision: str = "main"
    megabytes: int = 1
    folder: str = ""  # the local copy's folder in PROMPTLAB_DATA, if that is not the task's id
    variable: str = ""  # an environment variable that names a local copy of this task alone
    text_column: str = "text"
    second_column: str = ""  # in a task of pairs
    label_column: str = "label"
    strip: bool = True  # whether the spaces around a text are dropped


@dataclass(frozen=True)
class StartingTemplate:
    name: str
    template: str
    lesson: str


@dataclass(frozen=True)
class Published:
    """Someone else's result for a preset, on the test set."""

    source: str
    preset: str
    n: int
    figures: dict[str, float]


@dataclass(frozen=True, eq=False)
class Task:
    """A classification task. The task of a user's own data has a name and no source."""

    name: str
    id: str = ""  # its file's name
    noun: str = "text"  # what one text is called
    parts: tuple[str, ...] = ()  # in a task of pairs, what the two texts are called
    language: str = ""
    labels: tuple[str, ...] = ()  # in the order of the source's numbers
    credit: str = ""
    presets: tuple[str, ...] = ()
    source: Source | None = None
    examples: dict[str, dict[str, Example]] = field(default_factory=dict)  # by language, then by name
    templates: tuple[StartingTemplate, ...] = ()
    published: Published | None = None

    @property
    def is_public(self) -> bool:
        return self.source is not None

    @property
    def is_shipped(self) -> bool:
        return (FOLDER / f"{self.id}.json").is_file()

    @property
    def has_pairs(self) -> bool:
        return bool(self.parts)


def tasks() -> dict[str, Task]:
    """Return all tasks by id: the default one, the other built-in ones, then the user's own."""
    shipped = sorted(FOLDER.glob("*.json"), key=lambda path: (path.stem != DEFAULT_TASK, path.stem))
    found: dict[str, Task] = {}
    for path in [*shipped, *sorted((cache_folder() / "tasks").glob("[!.]*.json"))]:
        if path.stem in found:
            message = Message(
                "The task file {name} has the name of a built-in task. Rename the file.",
                code="task-name-taken",
                name=path.name,
            )
            raise PromptlabError(message, "data")
        found[path.stem] = _read_task(path, path.stat().st_mtime_ns)
    return found


def find_task(id_: str) -> Task:
    if id_ not in tasks():
        message = Message(
            "There is no task {task}. The tasks are {tasks}.",
            code="unknown-task",
            task=quoted(id_),
            tasks=", ".join(tasks()),
        )
        raise PromptlabError(message, "data")
    return tasks()[id_]


def default_task() -> Task:
    return find_task(DEFAULT_TASK)


def task_of_preset(name: str) -> Task:
    """Return the task that lists this preset, or else the default task."""
    return next((task for task in tasks().values() if name in task.presets), default_task())


def task_of(prompt: Prompt) -> Task:
    """Return the task that a prompt names, or else the default task."""
    return find_task(prompt.task or DEFAULT_TASK)


@cache
def _read_task(path: Path, _modified: int) -> Task:
    """Read and validate a task's JSON file. `_modified`, the file's time, makes an edited file miss the cache."""
    try:
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or (document.get("format"), document.get("version")) != (FORMAT, VERSION):
            raise PromptlabError(
                Message(
                    'The file needs "format": "{format}" and "version": {version}.',
                    code="task-file-format",
                    format=FORMAT,
                    version=VERSION,
                )
            )
        return _translatable(_validated(TypeAdapter(Task).validate_python(document | {"id": path.stem})))
    except PromptlabError as error:
        cause: str = error.message
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."
    except OSError as error:
        cause = f"{error.strerror}."
    except ValueError as error:
        cause = f"{error}."
    message = Message("The task file {name} cannot be used. {cause}", code="bad-task-file", name=path.name, cause=cause)
    raise PromptlabError(message, "data")


def _translatable(task: Task) -> Task:
    """Turn a task's descriptions, and the names of its templates and examples, into messages."""
    templates = (replace(one, name=from_data(one.name), lesson=from_data(one.lesson)) for one in task.templates)
    examples: dict[str, dict[str, Example]] = {
        language: {from_data(name): text for name, text in named.items()} for language, named in task.examples.items()
    }
    return replace(task, credit=from_data(task.credit), templates=tuple(templates), examples=examples)


def _validated(task: Task) -> Task:
    """Validate a task, normalise its labels as a prompt does, and name the parts of a pair."""
    labels = tuple(map(clean_label, task.labels))
    if len(set(labels)) < max(2, len(labels)):
        raise PromptlabError(Message('The task needs two or more "labels", all different.', code="task-file-labels"))
    if task.source is None or task.source.splits.keys() != set(SPLITS):
        message = Message('The task needs a "source" with the splits "test" and "tuning".', code="task-file-source")
        raise PromptlabError(message)
    columns = (task.source.text_column, task.source.second_column) if task.source.second_column else ()
    if task.parts and len(task.parts) != len(columns):
        message = Message(
            '"parts" must be two names, and needs a "second_column" in the source.', code="task-file-parts"
        )
        raise PromptlabError(message)
    return replace(task, labels=labels, parts=task.parts or columns)
