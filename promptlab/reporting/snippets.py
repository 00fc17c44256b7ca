"""Code that gives the answer for a prompt and a text."""

from collections.abc import Mapping

from markupsafe import Markup

from promptlab.prompt import Prompt, changed_settings
from promptlab.prompt.text import Pair, Text
from promptlab.reporting import shell

# The file holds the whole prompt, with its priors, so this needs no quoting in any shell.
SHELL_COMMAND = "promptlab predict texts.csv --prompt prompt.json --out answers.csv"
REPORT_PROMPT = "report-prompt.json"


def _settings(prompt: Prompt) -> dict[str, object]:
    """Return the settings that affect one text's answer. The task matters only if it must supply the priors."""
    needs_task = prompt.calibration == "sample" and not prompt.priors
    return changed_settings(prompt.replace(task=prompt.task if needs_task else None, chosen=None))


def python_code(prompt: Prompt, text: Text, *, from_file: bool = False) -> str:
    """Return code that scores the text. With `from_file`, or for learned weights, it loads the downloaded prompt."""
    making = 'Prompt.load("prompt.json")' if from_file or prompt.soft or prompt.head else _constructor(prompt)
    texts = f"{text.first!r}, second={text.second!r}" if isinstance(text, Pair) else repr(text)
    return (
        f"from promptlab import Lab, Prompt\n\nprompt = {making}\n"
        f"score = Lab().score(prompt, {texts})\nprint(score.label, score.probability)"
    )


def _constructor(prompt: Prompt) -> str:
    arguments = [
        repr(str(prompt.template)),
        repr(dict(prompt.words.pairs)),
        *(f"{name}={value!r}" for name, value in _settings(prompt).items()),
    ]
    listed = "".join(f"    {argument},\n" for argument in arguments)
    return f"Prompt(\n{listed})"


def evaluation_command(data_options: Mapping[str, object]) -> Markup:
    """Return the command that repeats a report. No quoting of a whole prompt suits every shell, so it reads a file."""
    return _command("evaluate", "--prompt", REPORT_PROMPT, *_options(data_options))


def training_command(data_options: Mapping[str, object]) -> Markup:
    return _command("train", "--prompt", "prompt.json", *_options(data_options), "--out", "trained")


def _command(*arguments: str) -> Markup:
    """Return HTML with the command, or with one for each kind of shell if they need different quoting."""
    markup = Markup()
    for title, line in shell.spellings(["promptlab", *arguments]).items():
        if title != shell.ANY_SHELL:
            markup += Markup("<p>{}</p>").format(title)
        markup += Markup('<pre class="command" tabindex="0">{}</pre>').format(line)
    return markup


def _options(values: Mapping[str, object]) -> list[str]:
    return [_option(name.replace("_", "-"), value) for name, value in values.items() if value is not None]


def _option(name: str, value: object) -> str:
    if isinstance(value, bool):
        return f"--{name}" if value else f"--no-{name}"
    return f"--{name}={value}"
