"""promptlab.launch: the page inside a notebook, or from a script."""

import sys
from functools import cache
from string import Template
from typing import Any

from promptlab import ui
from promptlab.errors import PromptlabError
from promptlab.messages import Message


def launch(*, port: int | None = None, height: int = 680) -> None:
    """Show the page. A process has one server, which the first call starts.

    In a notebook the page appears under the cell, `height` pixels tall, and the other cells stay free to run. Elsewhere
    its address is printed, and a script waits here until Ctrl+C.
    """
    demo = _app()
    from promptlab.ui import server
    from promptlab.ui.framework.components import read_asset

    if not demo.is_running:
        server.start(demo, port)
        server.get_ready(demo)
    elif port not in (None, demo.server_port):
        raise PromptlabError(
            Message(
                "The page is already served on port {port}. Restart Python to use another port.",
                code="already-served",
                port=demo.server_port,
            )
        )
    if _is_notebook():
        from IPython.display import display

        query = "" if demo.access.direct.public else f"?ticket={demo.access.issue_ticket()}"
        frame = Template(read_asset(__file__, "notebook.html"))
        markup = frame.substitute(
            port=demo.server_port, server_id=demo.access.server_id, query=query, height=int(height)
        )
        display({"text/html": markup, "text/plain": demo.local_url + query}, raw=True)
        return
    server.announce(demo)
    if not hasattr(sys, "ps1"):  # Python's and IPython's prompts set it
        demo.block_thread()
        demo.close(verbose=False)


@cache
def _app() -> Any:
    return ui.build(in_notebook=_is_notebook())


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
