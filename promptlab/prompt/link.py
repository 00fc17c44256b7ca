"""A prompt and a text as a link's fragment."""

import base64
import json
import zlib

from promptlab.errors import PromptlabError
from promptlab.prompt import Prompt, from_document, to_document
from promptlab.prompt.checks import MAX_TEXT, check_text
from promptlab.prompt.file import MAX_BYTES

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
