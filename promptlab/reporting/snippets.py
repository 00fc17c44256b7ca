"""Code that gives the answer for a prompt and a text."""

import json
import shlex
from collections.abc import Mapping

from promptlab.datasets.task import DEFAULT_TASK
from promptlab.prompt import Prompt, to_document
from promptlab.prompt.file import preset_names
from promptlab.prompt.presets import preset
from promptlab.prompt.text import Pair, Text

_PROMPT_FILE = "report-prompt.json"


def _settings(prompt: Prompt, start: str = "baseline") -> dict[str, object]:
    """Those that differ from a preset's. The baseline's are the defaults."""
    default = vars(preset(start).prompt)
    return {
        name: value
        for name, value in vars(prompt).items()
        if name not in ("template", "words") and value != default[name]
    }


def python_code(prompt: Prompt, text: Text) -> str:
    words = dict(prompt.words.pairs)
    arguments = [
        repr(str(prompt.template)),
        repr(words),
        *(f"{name}={value!r}" for name, value in _settings(prompt).items()),
    ]
    listed = "".join(f"    {argument},\n" for argument in arguments)
    texts = f"{text.first!r}, second={text.second!r}" if isinstance(text, Pair) else repr(text)
    return (
        f"from promptlab import Lab, Prompt\n\nprompt = Prompt(\n{listed})\n"
        f"score = Lab().score(prompt, {texts})\nprint(score.label, score.probability)"
    )


def shell_command(prompt: Prompt, text: Text) -> str:
    """For a POSIX shell. A prompt that options cannot spell needs the downloaded prompt file."""
    options = _options(prompt) or ["--prompt prompt.json"]
    if isinstance(text, Pair):
        options.append(_option("second", text.second))
        text = text.first
    return " \\\n  ".join(["promptlab score", *options, f"-- {shlex.quote(text)}"])


def evaluation_command(prompt: Prompt, data_options: Mapping[str, object]) -> str:
    """For a POSIX shell. Where options cannot spell the prompt, the command first writes it to a file."""
    options, first = _options(prompt.replace(task=None)), ""
    if options is None:
        options = [f"--prompt={_PROMPT_FILE}"]
        first = f"printf %s {shlex.quote(json.dumps(to_document(prompt), ensure_ascii=False))} > {_PROMPT_FILE} &&\n"
    for name, given in data_options.items():
        if given is not None:
            options.append(_option(name, given))
    return first + " \\\n  ".join(["promptlab evaluate", *options])


def _options(prompt: Prompt) -> list[str] | None:
    if any(set(word) & set(",，") or set(label) & set(",，=") for word, label in prompt.words.pairs):
        return None
    if prompt.calibration != "sample" or prompt.task == DEFAULT_TASK:
        prompt = prompt.replace(task=None)
    # Where the task decides the answer, one of its presets brings it.
    start = next((name for name in ("baseline", *preset_names()) if preset(name).prompt.task == prompt.task), None)
    if start is None:
        return None
    words = ",".join(f"{word}={label}" for word, label in prompt.words.pairs)
    settings = {"preset": start} if prompt.task else {}
    wanted = {**settings, "template": prompt.template, "words": words, **_settings(prompt, start)}
    return [_option(name, value) for name, value in wanted.items()]


def _option(name: str, value: object) -> str:
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={shlex.quote(str(value))}"
