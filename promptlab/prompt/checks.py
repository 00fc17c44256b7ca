"""The check that every text from a user passes."""

import re

from promptlab.errors import Field, PromptlabError

MAX_TEXT = 200_000


def check_text(value: object, what: str, limit: int, field: Field) -> str:
    """Refuse what is not text, or is too much of it."""
    if not isinstance(value, str):
        raise PromptlabError(f"{what} must be text, not {type(value).__name__}.", field)
    if len(value) > limit:
        raise PromptlabError(f"{what} has {len(value):,} characters; the limit is {limit:,}.", field)
    if re.search("[\ud800-\udfff]", value):
        raise PromptlabError(f"{what} holds bytes that are not valid Unicode text.", field)
    return value
