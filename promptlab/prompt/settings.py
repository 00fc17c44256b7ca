"""A prompt's settings. Each is declared here, and the file, the link, the command line and the editor read that."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from math import isfinite
from numbers import Real
from typing import Any, Literal

from promptlab.errors import PromptlabError, quoted
from promptlab.prompt.checks import check_text
from promptlab.prompt.chosen import Chosen
from promptlab.prompt.demonstrations import Demonstrations, read_demonstrations

DEFAULT_MODEL = "bert-base-uncased"

Priors = tuple[tuple[str, float], ...]  # for each word: the fingerprint of what was measured, and its prior


@dataclass(frozen=True)
class Setting:
    default: Any
    title: str
    help: str
    check: Callable[[Any], Any]  # gives the value as it is kept, or refuses it
    kind: Literal["choice", "switch", "number", "other"] = "other"  # the editor draws the first three by itself
    choices: Mapping[str, str] = field(default_factory=dict)  # each with its meaning
    in_key: bool = False  # whether mask states depend on it
    decides: bool = True  # False for a record of where the prompt came from


def declare(default: Any, title: str, help_: str, check: Callable[[Any], Any], **more: Any) -> Any:
    return field(default=default, metadata={"setting": Setting(default, title, help_, check, **more)})


def choice(title: str, help_: str, meanings: Mapping[str, str], **more: Any) -> Any:
    """The first choice is the default."""
    check = partial(_one_of, tuple(meanings), title.lower())
    return declare(next(iter(meanings)), title, help_, check, kind="choice", choices=meanings, **more)


def switch(title: str, help_: str, **more: Any) -> Any:
    return declare(False, title, help_, partial(_true_or_false, title), kind="switch", **more)


def _one_of(choices: tuple[str, ...], what: str, value: str) -> str:
    if value not in choices:
        raise PromptlabError(f"The {what} must be one of {', '.join(choices)}; not {quoted(value)}.", "options")
    return value


def _true_or_false(title: str, value: bool) -> bool:
    if not isinstance(value, bool):
        raise PromptlabError(f"{quoted(title)} must be true or false, not {quoted(value)}.", "options")
    return value


def _model_name(value: str) -> str:
    name = check_text(value, "The model's name", 1_000, "model").strip()
    if not name:
        raise PromptlabError("Choose a model, or type a Hub id or a folder.", "model")
    return name


def _token_limit(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 1 or value % 1 != 0:
        raise PromptlabError(f"The token limit must be a whole number above 0, not {quoted(value)}.", "options")
    return int(value)  # type: ignore[call-overload]


def _task_id(value: str | None) -> str | None:
    return None if value is None else check_text(value, "The task", 100, "options") or None


def _priors(value: Mapping[str, float] | Iterable[tuple[str, float]] | None) -> Priors:
    try:
        priors = {str(fingerprint): float(prior) for fingerprint, prior in dict(value or ()).items()}
        if all(map(isfinite, priors.values())):
            return tuple(priors.items())
    except (TypeError, ValueError, OverflowError):
        pass
    raise PromptlabError("The priors are damaged: each must be a fingerprint with a number.", "options")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All of a prompt but its template and its words. A new setting's default must be what older prompts did."""

    model: str = declare(DEFAULT_MODEL, "Model", "a language model's Hub id or folder", _model_name)
    rule: str = choice(
        "Rule",
        "how a label's words are pooled",
        {
            "top-word": "A label scores as its best word.",
            "mean": "A label scores as the mean of its words.",
            "sum": "A label scores as the sum of its words.",
        },
    )
    calibration: str = choice(
        "Calibration",
        "what is subtracted from each word's score",
        {
            "none": "Words count as the model gives them.",
            "content-free": "Subtracts each word's score for an empty text.",
            "sample": "Subtracts each word's mean score over up to 200 texts.",
        },
    )
    max_tokens: int = declare(
        512, "Token limit", "the most tokens that the model reads", _token_limit, kind="number", in_key=True
    )
    keep: str = choice(
        "Part to keep",
        "which part of a long text is read",
        {
            "start": "A long text loses its end.",
            "end": "A long text loses its start.",
            "both": "A long text loses its middle.",
        },
        in_key=True,
    )
    strip_markup: bool = switch("Turn <br /> into a space", "turn <br /> into a space", in_key=True)
    as_clause: bool = switch(
        "Fit the text into the template as a clause",
        "fit a text's last punctuation and first letter to the template",
        in_key=True,
    )
    demonstrations: Demonstrations = declare(
        (), "Demonstrations", "labelled texts that the model reads first", read_demonstrations, in_key=True
    )
    chat: bool = switch("Use the model's chat format", "use the model's chat format", in_key=True)
    task: str | None = declare(None, "Task", "the task that the prompt was written for", _task_id, decides=False)
    priors: Priors = declare((), "Priors", "what sample calibration measured", _priors, decides=False)
    chosen: Chosen | None = declare(None, "Chosen on", "the rows whose labels chose it", Chosen.read, decides=False)


SETTINGS: dict[str, Setting] = {one.name: one.metadata["setting"] for one in fields(Settings)}
DEFAULTS = vars(Settings())
