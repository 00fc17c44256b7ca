"""Code that gives the answer for a prompt and a text."""

import shlex

from promptlab.prompt import Prompt
from promptlab.prompt.presets import preset


def _settings(prompt: Prompt) -> dict[str, object]:
    """Those that differ from the defaults, which are the baseline's."""
    default = vars(preset("baseline").prompt)
    return {
        name: value
        for name, value in vars(prompt).items()
        if name not in ("template", "words") and value != default[name]
    }


def python_code(prompt: Prompt, text: str) -> str:
    words = dict(prompt.words.pairs)
    arguments = [
        repr(str(prompt.template)),
        repr(words),
        *(f"{name}={value!r}" for name, value in _settings(prompt).items()),
    ]
    listed = "".join(f"    {argument},\n" for argument in arguments)
    return (
        f"from promptlab import Lab, Prompt\n\nprompt = Prompt(\n{listed})\n"
        f"score = Lab().score(prompt, {text!r})\nprint(score.label, score.probability)"
    )


def shell_command(prompt: Prompt, text: str) -> str:
    """For a POSIX shell. Words that --words cannot spell need the downloaded prompt file."""
    if any(set(word) & set(",，") or set(label) & set(",，=") for word, label in prompt.words.pairs):
        options = ["--prompt prompt.json"]
    else:
        words = ",".join(f"{word}={label}" for word, label in prompt.words.pairs)
        settings = {"template": prompt.template, "words": words, **_settings(prompt)}
        options = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={shlex.quote(str(value))}")
            for name, value in settings.items()
        ]
    return " \\\n  ".join(["promptlab score", *options, f"-- {shlex.quote(text)}"])
