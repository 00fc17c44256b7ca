"""Writing a file or a folder so that it is either whole or untouched."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from promptlab.errors import PromptlabError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` once the writing has succeeded."""
    if path.is_fifo() or path.is_char_device():  # such as /dev/stdout, which must not be replaced
        yield path
        return
    target = path.resolve()
    partial = target.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        yield partial
        partial.replace(target)
    except OSError as error:
        raise PromptlabError(f"Cannot write {path.name}: {error.strerror or error}.") from error
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yields an empty, hidden folder, which takes the place of `path` and all in it once the writing has succeeded."""
    target = path.resolve()
    scratch = target.with_name(f".{target.name}.partial")
    new, earlier = scratch / secrets.token_hex(4), scratch / "earlier"

    def clear() -> None:
        if earlier.exists() and not target.exists():  # it was interrupted between the two renames
            earlier.rename(target)
        shutil.rmtree(scratch, ignore_errors=True)

    try:
        clear()  # what a killed process left
        new.mkdir(parents=True)
        yield new
        if target.exists():
            target.rename(earlier)
        new.rename(target)
    except OSError as error:
        raise PromptlabError(f"Cannot write {target.name}: {error.strerror or error}.") from error
    finally:
        clear()
