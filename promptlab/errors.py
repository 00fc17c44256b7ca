"""The error that promptlab raises when it refuses an input."""

from typing import Any, Literal

from markupsafe import Markup

from promptlab.messages import Message, translated

Field = Literal["model", "template", "words", "text", "options", "data"]


class PromptlabError(ValueError):
    """A refusal. The message names the cause and the fix, and `field` is the input to change.

    `code` tells refusals apart, and `values` holds what the message quotes. Neither changes with the wording.
    """

    def __init__(self, message: Message, field: Field | None = None) -> None:
        super().__init__(message)
        self.message, self.field = message, field

    @property
    def code(self) -> str:
        return self.message.code

    @property
    def values(self) -> dict[str, Any]:
        return self.message.values

    def translated(self) -> str:
        return translated(self.message)

    def __html__(self) -> Markup:
        return Markup("{}").format(self.message)


def quoted(value: object, longest: int = 60) -> str:
    """Put a user's value in quotation marks, and shorten it so that the message stays readable."""
    text = str(value)
    return f"“{text}”" if len(text) <= longest else f"“{text[:longest]}…”"
