"""The folder that a training saves into: check it before the work, reserve it, and move the finished model in."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.model import checkpoint
from promptlab.prompt import Prompt
from promptlab.prompt.file import IN_FOLDER
from promptlab.prompt.labels import list_labels


class Destination:
    """A training's output folder. The model is saved in a hidden folder beside it, and renamed when complete.

    With `force`, it replaces an earlier trained model. It never replaces anything else.
    """

    def __init__(self, folder: Path, *, force: bool = False) -> None:
        self.folder, self._force = folder.resolve(), force
        self._scratch = self.folder.parent / f".{self.folder.name}.partial"
        self._earlier = self._scratch / "earlier"  # where the replaced model waits between the two renames

    def check(self, needed_bytes: int = 0) -> None:
        """Refuse a folder that cannot take the trained model, or whose files training must not replace."""
        folder, name, parent = self.folder, self.folder.name, self.folder.parent
        if not parent.is_dir() or not os.access(parent, os.W_OK) or (folder.exists() and not folder.is_dir()):
            raise PromptlabError(
                Message(
                    "Cannot write {name}. Choose a folder whose parent folder exists and is writable.",
                    code="destination-unwritable",
                    name=name,
                )
            )
        if folder == Path.cwd() or os.path.ismount(folder):
            raise PromptlabError(
                Message(
                    "Training replaces the whole folder, and {name} is in use. Choose a new folder inside {name}.",
                    code="destination-in-use",
                    name=name,
                )
            )
        if folder.exists():
            self._check_contents()
        free = shutil.disk_usage(parent).free
        if free < needed_bytes:
            raise PromptlabError(
                Message(
                    "The trained model needs {needed:,.0f} MB, and the disk of {name} has {free:,.0f} MB free. "
                    "Free some space, or choose another disk.",
                    code="destination-disk-full",
                    needed=needed_bytes / 1e6,
                    name=name,
                    free=free / 1e6,
                )
            )

    def _check_contents(self) -> None:
        folder = self.folder
        ours = _trained_files(folder)
        if others := sorted(path.name for path in folder.iterdir() if path.name not in (*ours, ".DS_Store")):
            raise PromptlabError(
                Message(
                    "{name} holds {files}, which training would delete. Choose a new folder.",
                    code="destination-has-files",
                    name=folder.name,
                    files=list_labels(others, 3),
                )
            )
        if ours and not self._force:
            raise PromptlabError(
                Message(
                    "{name} already holds a trained model. Choose a new folder, or add --force to replace the model.",
                    code="destination-has-model",
                    name=folder.name,
                )
            )

    @contextmanager
    def reserved(self) -> Iterator[Path]:
        """Keep other trainings out of the folder, and yield an empty one to save the model in."""
        lock = FileLock(self._scratch / "lock", blocking=False, thread_local=False)
        try:
            self._scratch.mkdir(exist_ok=True)
            with lock:
                self._clean_up()  # after a process that was killed
                try:
                    (new := self._scratch / secrets.token_hex(4)).mkdir()
                    yield new
                finally:
                    self._clean_up()
                    with suppress(OSError):  # on Windows, the lock deletes its own file
                        Path(lock.lock_file).unlink()
        except Timeout as error:
            message = Message(
                "Another training is writing to {name}. Choose a new folder.",
                code="destination-locked",
                name=self.folder.name,
            )
            raise PromptlabError(message) from error
        except OSError as error:
            raise PromptlabError(self._write_failure(error)) from error
        finally:
            with suppress(OSError):  # it still holds a finished model, or another training's work
                self._scratch.rmdir()

    def move_in(self, finished: Path) -> None:
        """Move the finished model into the folder. If that fails, keep it under another name and raise an error."""
        try:
            self.check()  # minutes have passed
            if self.folder.exists():
                self.folder.rename(self._earlier)
            finished.rename(self.folder)
        except (PromptlabError, OSError) as error:
            cause = self._write_failure(error) if isinstance(error, OSError) else error.message
            kept = self._set_aside(finished).relative_to(self.folder.parent)
            message = Message(
                "{cause} The new model is complete, and was saved in {path} instead.",
                code="model-saved-elsewhere",
                cause=cause,
                path=kept,
            )
            raise PromptlabError(message) from error

    def _write_failure(self, error: OSError) -> Message:
        reason = error.strerror or str(error)
        return Message(
            "Cannot write {name}: {reason}.", code="destination-write-failed", name=self.folder.name, reason=reason
        )

    def _set_aside(self, finished: Path) -> Path:
        """Rename the trained model's folder to an unused name beside the destination, and return its path."""
        candidates = (self.folder.with_name(f"new-{number}-{self.folder.name}") for number in count(1))
        try:
            return finished.rename(next(path for path in candidates if not path.exists()))
        except OSError:
            return finished

    def _clean_up(self) -> None:
        """Put back a replaced model if the new one did not arrive, and delete whatever is unfinished."""
        if self._earlier.exists() and not self.folder.exists():
            self._earlier.rename(self.folder)
        for path in self._scratch.iterdir():
            is_finished = (path / checkpoint.CHECKSUM_FILE).exists()  # training writes this file last
            if path.is_dir() and (path == self._earlier or not is_finished):
                shutil.rmtree(path, ignore_errors=True)


def _trained_files(folder: Path) -> list[str]:
    """Return the names of the folder's files that an earlier training wrote."""
    with_model = [IN_FOLDER, *checkpoint.model_files(folder)]
    try:
        prompt = Prompt.load(folder)
    except PromptlabError:  # a damaged model may be replaced too
        return with_model if (folder / checkpoint.CHECKSUM_FILE).exists() else []
    if prompt.model == str(folder):
        return with_model
    return [IN_FOLDER] if prompt.soft else []
