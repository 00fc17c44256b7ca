"""The ways into promptlab that a benchmark needs besides Python: the page's requests, and a command."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable

from promptlab.serving.jobs import Priority
from promptlab.serving.limits import Limits
from promptlab.serving.services import Services
from promptlab.ui.app.responder import Action, Reply, Request, Responder
from promptlab.ui.page import PAGE

_POLL_SECONDS = 0.5


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def python(*arguments: object) -> None:
    """Run Python in a new process, so that the time includes the imports."""
    subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True)


def command(*arguments: object) -> None:
    python("-m", "promptlab", *arguments)


class Page:
    """One visitor's requests to a server that has loaded its model. The time excludes a browser's drawing."""

    def __init__(self) -> None:
        gc.collect()  # an earlier page's models
        self._responder = Responder(Services(Limits()), PAGE)
        self.fields: dict[str, str] = {}
        self.panels: dict[str, str] = {}
        self._keep(self._responder.respond(Request("visitor", "page", (), {}), Limits()))
        while "%" not in self.panels["scoreboard"]:
            time.sleep(_POLL_SECONDS)
            self.send()

    def send(self, *actions: tuple[str, str]) -> Reply:
        request = Request("visitor", "page", tuple(Action(*action) for action in actions))
        return self._keep(self._responder.respond(request, Limits()))

    def run(self, action: str) -> None:
        """Press a button, and poll as the browser does until every run has ended."""
        self.send((action, ""))
        while self._responder.services.jobs.running(Priority.RUN):
            time.sleep(_POLL_SECONDS)
            self.send()
        self.send()

    def close(self) -> None:
        """Stop the visitor's jobs, which would slow the next measurement."""
        for owner in ("visitor", "page"):
            self._responder.services.jobs.forget(owner)

    def _keep(self, reply: Reply) -> Reply:
        self.fields |= reply.fields
        self.panels |= reply.panels
        if failed := [panel for panel in self.panels.values() if "note error" in panel]:
            raise RuntimeError(failed[0])
        return reply
