"""The page: the only package that imports Gradio."""

import os
from typing import Any

from promptlab.ui.libraries import without_garbage_collection

# Read when the libraries load. The app reports to nobody, and need not summarise its own events.
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", "1000000")


def build(*, in_notebook: bool = False) -> Any:
    """Build the Gradio app. Gradio is imported here, but torch is not."""
    with without_garbage_collection():
        from promptlab.serving.access import Access
        from promptlab.ui import server

        return server.build(Access(in_notebook=in_notebook))


def launch(demo: Any, *, port: int | None = None) -> None:
    """Start the app's server, print its address, load the default model, and block until it stops."""
    from promptlab.ui import server

    server.start(demo, port)
    server.announce(demo)
    server.get_ready(demo)
    demo.block_thread()
