"""A trained prompt's folder: where one may be written, and one that lives and travels with an object."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

from propcache import cached_property

from promptlab.errors import PromptlabError
from promptlab.model import checkpoint
from promptlab.model.loading import Model
from promptlab.prompt import Prompt
from promptlab.prompt.file import IN_FOLDER
from promptlab.prompt.labels import list_labels


def check_destination(folder: Path, model: Model) -> None:
    """Only an empty folder or an earlier training's is ever replaced."""
    folder = folder.resolve()
    name, parent = folder.name, folder.parent
    if not parent.is_dir() or not os.access(parent, os.W_OK) or (folder.exists() and not folder.is_dir()):
        raise PromptlabError(f"Cannot write {name}. Name a folder in a folder that exists and is writable.")
    if folder == Path.cwd() or os.path.ismount(folder):
        raise PromptlabError(f"Training replaces its folder, and {name} is in use. Name a new folder inside it.")
    if folder.exists():
        ours = [IN_FOLDER, *checkpoint.model_files(folder)] if _was_trained(folder) else []
        if others := sorted(path.name for path in folder.iterdir() if path.name not in (*ours, ".DS_Store")):
            raise PromptlabError(
                f"{name} holds {list_labels(others, 3)}, which training would delete. Name a new folder."
            )
    needed, free = model.encoder.bytes, shutil.disk_usage(parent).free
    if free < needed:
        raise PromptlabError(
            f"The trained model takes {needed / 1e6:,.0f} MB, and the disk of {name} has {free / 1e6:,.0f} MB free."
        )


def _was_trained(folder: Path) -> bool:
    try:
        return Prompt.load(folder).model == str(folder)
    except PromptlabError:
        return False


class TemporaryModel:
    """A place to train into. It is deleted with this object, and a pickle holds its files."""

    def __init__(self) -> None:
        parent = tempfile.mkdtemp(prefix="promptlab-")
        self.folder = Path(parent, "model")
        weakref.finalize(self, shutil.rmtree, parent, ignore_errors=True)

    @cached_property
    def prompt(self) -> Prompt:
        return Prompt.load(self.folder)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (), {path.name: path.read_bytes() for path in self.folder.iterdir()}

    def __setstate__(self, files: dict[str, bytes]) -> None:
        self.folder.mkdir()
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
