"""A prompt's settings. The prompt file, the link, the command line and the editor all use these declarations."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from math import isfinite
from numbers import Real
from typing import Any, Literal

from promptlab.errors import PromptlabError, quoted
from promptlab.messages import Message
from promptlab.prompt.checks import check_text
from promptlab.prompt.chosen import Chosen
from promptlab.prompt.demonstrations import Demonstrations, read_demonstrations
from promptlab.prompt.head import LearnedHead
from promptlab.prompt.soft import Soft

DEFAULT_MODEL = "bert-base-uncased"

Priors = tuple[tuple[str, float], ...]  # for each word: the fingerprint of what was measured, and its prior


@dataclass(frozen=True)
class Setting:
    default: Any
    title: Message
    help: Message
    check: Callable[[Any], Any]  # returns the cleaned value, or refuses it
    kind: Literal["choice", "switch", "number", "other"] = "other"  # the editor draws the first three by itself
    choices: Mapping[str, Message] = field(default_factory=dict)  # each choice with a sentence that explains it
    titles: Mapping[str, Message] = field(default_factory=dict)  # each choice with its name in the page
    in_key: bool = False  # whether hidden states depend on the setting
    decides: bool = True  # whether it is part of the prompt's identity; False for a record of its origin


def declare(default: Any, title: Message, help_: Message, check: Callable[[Any], Any], **more: Any) -> Any:
    """Return a dataclass field for a prompt setting, with its title, help text and validation function."""
    return field(default=default, metadata={"setting": Setting(default, title, help_, check, **more)})


def choice(title: Message, help_: Message, options: Mapping[str, tuple[Message, Message]], **more: Any) -> Any:
    """Declare a setting with fixed choices, each with its title and its meaning. The first choice is the default."""
    titles = {name: choice_title for name, (choice_title, _) in options.items()}
    meanings = {name: meaning for name, (_, meaning) in options.items()}
    check = partial(_one_of, tuple(options), title)
    return declare(next(iter(options)), title, help_, check, kind="choice", choices=meanings, titles=titles, **more)


def switch(title: Message, help_: Message, **more: Any) -> Any:
    """Declare a true-or-false prompt setting that is off by default."""
    return declare(False, title, help_, partial(_true_or_false, title), kind="switch", **more)


def _one_of(choices: tuple[str, ...], title: Message, value: str) -> str:
    if value not in choices:
        raise PromptlabError(
            Message(
                "The setting “{setting}” must be one of {choices}, not {value}.",
                code="unknown-choice",
                setting=title,
                choices=", ".join(choices),
                value=quoted(value),
            ),
            "options",
        )
    return value


def _true_or_false(title: Message, value: bool) -> bool:
    if not isinstance(value, bool):
        raise PromptlabError(
            Message(
                "The setting “{setting}” must be true or false, not {value}.",
                code="not-true-or-false",
                setting=title,
                value=quoted(value),
            ),
            "options",
        )
    return value


def _model_name(value: str) -> str:
    name = check_text(value, Message("The model's name"), 1_000, "model").strip()
    if not name:
        raise PromptlabError(Message("Choose a model, or type a Hub id or a folder.", code="no-model"), "model")
    return name


def _token_limit(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 1 or value % 1 != 0:
        raise PromptlabError(
            Message(
                "The token limit must be a whole number above 0, not {value}.",
                code="bad-token-limit",
                value=quoted(value),
            ),
            "options",
        )
    return int(value)  # type: ignore[call-overload]


def _task_id(value: str | None) -> str | None:
    return None if value is None else check_text(value, Message("The task"), 100, "options") or None


def _priors(value: Mapping[str, float] | Iterable[tuple[str, float]] | None) -> Priors:
    """Convert saved priors to (fingerprint, number) pairs, and refuse damaged ones."""
    try:
        priors = {str(fingerprint): float(prior) for fingerprint, prior in dict(value or ()).items()}
        if all(map(isfinite, priors.values())):
            return tuple(priors.items())
    except (TypeError, ValueError, OverflowError):
        pass
    raise PromptlabError(
        Message(
            "The prompt's priors are damaged. Each prior must be a fingerprint with a number.", code="damaged-priors"
        ),
        "options",
    )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The parts of a prompt besides its template and words. A new setting's default must match older prompts."""

    model: str = declare(DEFAULT_MODEL, Message("Model"), Message("a language model's Hub id or folder"), _model_name)
    rule: str = choice(
        Message("Rule"),
        Message("how the scores of a label's words are combined"),
        {
            "top-word": (Message("Best word"), Message("A label's score is the score of its best word.")),
            "mean": (Message("Mean"), Message("A label's score is the mean of its words' scores.")),
            "sum": (Message("Sum"), Message("A label's score is the sum of its words' probabilities.")),
        },
    )
    calibration: str = choice(
        Message("Calibration"),
        Message("what is subtracted from each word's score"),
        {
            "none": (Message("None"), Message("Word scores are used as the model gives them.")),
            "content-free": (Message("Empty text"), Message("Subtracts each word's score for an empty text.")),
            "sample": (Message("Sample of texts"), Message("Subtracts each word's mean score over up to 200 texts.")),
        },
    )
    max_tokens: int = declare(
        512,
        Message("Token limit"),
        Message("the most tokens in the model's input"),
        _token_limit,
        kind="number",
        in_key=True,
    )
    keep: str = choice(
        Message("Part to keep"),
        Message("which part of a long text is kept"),
        {
            "start": (Message("Beginning"), Message("A text over the token limit loses its end.")),
            "end": (Message("End"), Message("A text over the token limit loses its beginning.")),
            "both": (Message("Both ends"), Message("A text over the token limit loses its middle.")),
        },
        in_key=True,
    )
    strip_markup: bool = switch(Message("Turn <br /> into a space"), Message("turn <br /> into a space"), in_key=True)
    as_clause: bool = switch(
        Message("Fit the text into the template as a clause"),
        Message("fit a text's last punctuation and first letter to the template"),
        in_key=True,
    )
    demonstrations: Demonstrations = declare(
        (),
        Message("Demonstrations"),
        Message("labelled examples that stand before the text"),
        read_demonstrations,
        in_key=True,
    )
    chat: bool = switch(Message("Use the model's chat format"), Message("use the model's chat format"), in_key=True)
    soft: Soft | None = declare(  # `Model.state_key` adds it to the key, unless an edit has retired it
        None, Message("Soft prompt"), Message("learned vectors for the template's tokens"), Soft.read
    )
    task: str | None = declare(
        None, Message("Task"), Message("the task that the prompt was written for"), _task_id, decides=False
    )
    priors: Priors = declare((), Message("Priors"), Message("what sample calibration measured"), _priors, decides=False)
    chosen: Chosen | None = declare(
        None, Message("Tuned on"), Message("the rows that the prompt was tuned on"), Chosen.read, decides=False
    )
    # Fitting a head again is no edit, so only a head's presence is part of the prompt's identity.
    head: LearnedHead | None = declare(
        None, Message("Learned head"), Message("a verbalizer learned from data"), LearnedHead.read, decides=False
    )


SETTINGS: dict[str, Setting] = {one.name: one.metadata["setting"] for one in fields(Settings)}
DEFAULTS = vars(Settings())
PART_TITLES = {  # the parts of a prompt that affect its predictions
    "template": Message("Template"),
    "words": Message("Label words"),
    **{name: setting.title for name, setting in SETTINGS.items() if setting.decides},
}
