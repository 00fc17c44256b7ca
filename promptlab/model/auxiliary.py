"""Finding the models that read a text with no prompt: sentence embeddings and entailment."""

from collections.abc import Iterable
from pathlib import Path

from promptlab.errors import PromptlabError
from promptlab.host import hub
from promptlab.messages import Message
from promptlab.model.checkpoint import Listed


def on_disk(listed: Listed) -> Path | None:
    return listed.on_disk()


def downloads(models: Iterable[Listed | None]) -> list[Message]:
    """Name those of the models that are not on disk, each with its size."""
    return [listed.with_size for listed in models if listed and not on_disk(listed)]


def locate(listed: Listed) -> Path:
    """Return the model's folder, and download it if need be."""
    try:
        return on_disk(listed) or hub.download(listed.repo, listed.files, listed.revision)
    except hub.HubError as error:
        message = Message(
            "{model} could not be downloaded. {reason}",
            code="auxiliary-model-not-downloaded",
            model=listed.repo,
            reason=error.message,
        )
        raise PromptlabError(message, "model") from error
