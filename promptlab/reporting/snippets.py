"""Code that gives the answer for a prompt and a text."""

import json
import shlex
from collections.abc import Mapping

from promptlab.prompt import Prompt, changed_settings, to_document
from promptlab.prompt.text import Pair, Text

# The file holds the whole prompt, with its priors, so this needs no quoting in any shell.
SHELL_COMMAND = "promptlab predict texts.csv --prompt prompt.json --out answers.csv"


def _settings(prompt: Prompt) -> dict[str, object]:
    """Those that one text's answer depends on. The task matters only as the source of priors that are lacking."""
    needs_task = prompt.calibration == "sample" and not prompt.priors
    return changed_settings(prompt.replace(task=prompt.task if needs_task else None, chosen=None))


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


def evaluation_command(prompt: Prompt, data_options: Mapping[str, object]) -> str:
    """For a POSIX shell. Where options cannot spell the prompt, the command first writes it to a temporary file."""
    options, first = None if prompt.chosen else _options(prompt), ""
    if options is None:
        options = ['--prompt="$prompt_file"']
        document = shlex.quote(json.dumps(to_document(prompt), ensure_ascii=False))
        first = f'prompt_file=$(mktemp) &&\nprintf %s {document} > "$prompt_file" &&\n'
    for name, given in data_options.items():
        if given is not None:
            options.append(_option(name, given))
    return first + " \\\n  ".join(["promptlab evaluate", *options])


def training_command(data_options: Mapping[str, object]) -> str:
    options = [_option(name, given) for name, given in data_options.items() if given is not None]
    return " ".join(["promptlab train --prompt prompt.json", *options, "--out trained"])


def _options(prompt: Prompt) -> list[str] | None:
    settings = _settings(prompt)
    if settings.keys() & {"task", "demonstrations"} or any(
        set(word) & set(",，") or set(label) & set(",，=") for word, label in prompt.words.pairs
    ):
        return None
    if prompt.priors:
        settings["priors"] = ",".join(f"{fingerprint}={prior}" for fingerprint, prior in prompt.priors)
    words = ",".join(f"{word}={label}" for word, label in prompt.words.pairs)
    return [_option(name, value) for name, value in {"template": prompt.template, "words": words, **settings}.items()]


def _option(name: str, value: object) -> str:
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={shlex.quote(str(value))}"
