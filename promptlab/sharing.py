"""A prompt and a text as a link's fragment, and as code."""

import base64
import json
import shlex
import zlib

from promptlab.errors import PromptlabError
from promptlab.prompt import MAX_TEXT, Prompt, check_text
from promptlab.prompt_file import MAX_BYTES, from_document, preset, to_document

_PREFIX = "#prompt="
_LINK_VERSION = "1"


def to_fragment(prompt: Prompt, text: str) -> str:
    """The link carries everything, so it needs no server to remember it."""
    content = json.dumps({"prompt": to_document(prompt), "text": check_text(text, "The text", MAX_TEXT, "text")})
    packed = base64.urlsafe_b64encode(zlib.compress(content.encode(), 9)).decode().rstrip("=")
    return f"{_PREFIX}{_LINK_VERSION}.{packed}"


def from_fragment(fragment: str) -> tuple[Prompt, str]:
    version, _, packed = fragment.removeprefix(_PREFIX).partition(".")
    if version != _LINK_VERSION and version.isdecimal() and packed:
        raise PromptlabError("This link comes from a newer promptlab. Upgrade to open it.")
    try:
        unpacker = zlib.decompressobj()
        content = json.loads(unpacker.decompress(base64.urlsafe_b64decode(packed + "=="), MAX_BYTES))
        document, text = content["prompt"], content["text"]
    except (ValueError, zlib.error, KeyError, TypeError, RecursionError) as error:
        raise PromptlabError("This link is damaged, or was cut short. Ask for it again.") from error
    return from_document(document), check_text(text, "The link's text", MAX_TEXT, "text")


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
