"""What a user can be told."""

from typing import Literal

Field = Literal["model", "template", "words", "text", "options", "data"]


class PromptlabError(ValueError):
    """A refusal. The message names the cause and the fix; `field` is the input to change."""

    def __init__(self, message: str, field: Field | None = None) -> None:
        super().__init__(message)
        self.field = field


def quoted(value: object, longest: int = 60) -> str:
    """A user's value for a message, shortened so that the message stays readable."""
    text = str(value)
    return f"“{text}”" if len(text) <= longest else f"“{text[:longest]}…”"
