"""Importing the large libraries. The server listens before torch is imported, so the browser loads meanwhile."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector for imports. Their objects last, and searching them takes a quarter of the start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def import_torch() -> None:
    """Import torch and transformers' models, or wait for the thread that is importing them.

    Every request calls this first, because SciPy and scikit-learn fail if they find torch half imported.
    """
    import promptlab.model.loading  # noqa: F401
