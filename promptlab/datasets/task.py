"""A task: where its texts come from, what they are called, and what to start with. Each is a file in data/tasks."""

import json
from dataclasses import dataclass, field
from functools import cache

from pydantic import TypeAdapter

from promptlab.errors import PromptlabError, quoted
from promptlab.host.paths import DATA

FOLDER = DATA / "tasks"
DEFAULT_TASK = "imdb"
SPLITS = ("test", "tuning")


@dataclass(frozen=True)
class Split:
    part: str  # the public data set's own name for it, such as "train"
    file: str  # in the Hub's repository
    rows: int  # of a tuning set, only so many are used


@dataclass(frozen=True)
class Source:
    """A public data set on the Hugging Face Hub."""

    repo: str
    revision: str
    megabytes: int
    variable: str  # the environment variable that names a local copy
    text_column: str
    label_column: str
    splits: dict[str, Split]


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
    """A user's own data is a task with a name and no source."""

    name: str
    id: str = ""  # its file's name
    noun: str = "text"  # what one text is called
    parts: tuple[str, ...] = ()  # in a task of pairs, what the two texts are called
    language: str = ""
    labels: tuple[str, ...] = ()  # in the order of the source's numbers
    credit: str = ""
    presets: tuple[str, ...] = ()
    source: Source | None = None
    examples: dict[str, dict[str, str]] = field(default_factory=dict)  # by language, then by name
    templates: tuple[StartingTemplate, ...] = ()
    published: Published | None = None

    @property
    def is_public(self) -> bool:
        return self.source is not None


@cache
def tasks() -> dict[str, Task]:
    """The default task comes first."""
    paths = sorted(FOLDER.glob("*.json"), key=lambda path: (path.stem != DEFAULT_TASK, path.stem))
    read = TypeAdapter(Task).validate_python
    return {path.stem: read(json.loads(path.read_bytes()) | {"id": path.stem}) for path in paths}


def find_task(id_: str) -> Task:
    if id_ not in tasks():
        raise PromptlabError(f"There is no task {quoted(id_)}. The tasks are {', '.join(tasks())}.", "data")
    return tasks()[id_]


def default_task() -> Task:
    return find_task(DEFAULT_TASK)
