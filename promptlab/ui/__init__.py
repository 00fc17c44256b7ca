"""The page: the only package that imports Gradio."""

import gc
import os
from typing import Any

# Read when the libraries load. The app reports to nobody, and need not summarise its own events.
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", "1000000")


def build(*, in_notebook: bool = False) -> Any:
    """Build the Gradio app. The libraries load here, in an order that keeps both cores busy."""
    gc.disable()  # their objects last to the end, and searching them for garbage takes a quarter of the start
    try:
        import promptlab.model.loading  # noqa: F401 - here, so that no job imports torch while Gradio is imported
        from promptlab.serving.access import Access
        from promptlab.serving.services import Services

        access = Access(in_notebook=in_notebook)
        services = {limits.public: Services(limits) for limits in {access.direct, access.strangers}}
        gc.freeze()
        # The model loads while Gradio does. A notebook's memory and cores are for its other cells.
        services[access.direct.public].get_ready(prepares=not in_notebook)
        from promptlab.ui import server

        return server.build(access, services)
    finally:
        gc.enable()


def launch(demo: Any, *, port: int | None = None) -> None:
    """Start the app's server, print its address, and block until it stops."""
    from promptlab.ui import server

    server.start(demo, port)
    server.announce(demo)
    demo.block_thread()
