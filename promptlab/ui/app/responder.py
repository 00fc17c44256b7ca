"""The page's one loop: take a request's actions, apply them to the workspace, draw it, and say what changed."""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import LRUCache
from markupsafe import Markup, escape
from plotly import graph_objects as go

from promptlab.errors import PromptlabError
from promptlab.messages import Language, Message, speaking, translated
from promptlab.model.scheduler import SCHEDULER, SupersededError
from promptlab.serving.jobs import Priority
from promptlab.serving.limits import Limits
from promptlab.serving.services import Services
from promptlab.ui.app import storage
from promptlab.ui.app.part import PAGE_LINE, Part
from promptlab.ui.app.visit import Activity, Outbox, Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, note, notes

_WATCH_SECONDS = 3  # shows the server that a run still has its visitor, whichever tab is in view
_SESSION_BYTES = 200_000_000
_MIN_SESSION_BYTES = 50_000


@dataclass(frozen=True)
class Action:
    name: str
    value: str = ""
    burst: str = ""  # the same for the keystrokes that Undo takes back together


@dataclass(frozen=True)
class Request:
    visitor: str  # one for a browser
    page: str  # one for each loading of the page
    actions: tuple[Action, ...] = ()
    stored: dict[str, str] | None = None  # the browser's entries, when the server may not have them
    changed: dict[str, str | None] = field(default_factory=dict)  # the entries that another window wrote or removed
    language: Language = "en"  # a page keeps its language until it is loaded again


@dataclass
class Reply:
    """The changes to the page since its last reply."""

    needs_stored: bool = False
    store: dict[str, str | None] = field(default_factory=dict)  # None removes an entry
    fields: dict[str, str] = field(default_factory=dict)
    panels: dict[str, str] = field(default_factory=dict)
    plots: dict[str, go.Figure | None] = field(default_factory=dict)
    again: float = 0  # ask again after so many seconds
    outbox: Outbox = field(default_factory=Outbox)


@dataclass
class Session:
    """The server's copy of what one page holds, so that a keystroke need not carry it. Losing it loses nothing."""

    activity: Activity
    workspace: Workspace = field(default_factory=Workspace)
    stored: dict[str, str] = field(default_factory=dict)
    messages: dict[str, Markup] = field(default_factory=dict)  # by panel
    drawing: Drawing = field(default_factory=Drawing)
    shown: dict[tuple[str, str], int] = field(default_factory=dict)  # a hash for each field, panel and plot

    def changed(self, kind: str, name: str, content: str) -> bool:
        """Record what a field, panel or plot shows. Return True if that differs from before."""
        earlier, self.shown[kind, name] = self.shown.get((kind, name)), hash(content)
        return earlier != hash(content)

    def size_in_bytes(self) -> int:
        return min(_SESSION_BYTES, _MIN_SESSION_BYTES + 2 * sum(map(len, self.stored.values())))


class Responder:
    def __init__(self, services: Services, page: Part) -> None:
        self.services, self._page = services, page
        self._actions = {
            name: (panel_id, one) for panel_id, named in page.actions.items() for name, one in named.items()
        }
        self._sessions: LRUCache[str, Session] = LRUCache(_SESSION_BYTES, Session.size_in_bytes)
        self._lock = threading.Lock()

    def respond(self, request: Request, limits: Limits) -> Reply:
        """Run the actions in a browser's request, and return what the page must redraw and store."""
        with speaking(request.language):
            return self._respond(request, limits)

    def _respond(self, request: Request, limits: Limits) -> Reply:
        reply, had_runs = Reply(), self._has_runs(request.visitor)
        session = self._session(request, reply)
        if session is None:
            return Reply(needs_stored=True)
        self._record_request(request, session.activity)
        before = session.workspace

        def visit(burst: str = "") -> Visit:
            state = session.workspace, before, session.activity
            return Visit(self.services, limits, request.visitor, *state, burst, reply.outbox, bool(request.actions))

        with SCHEDULER.serving(request.visitor):
            for action in request.actions:
                # What the visitor typed is not sent back, unless it may have been typed before a reload.
                if request.stored is None:
                    session.changed("field", action.name, action.value)
                if action.name in self._actions:
                    panel_id, handler = self._actions[action.name]
                    _run_handler(session, reply, panel_id, handler, visit(action.burst), action.value)
            for step in self._page.settle:
                _run_handler(session, reply, PAGE_LINE, step, visit())
        stored = storage.dump(session.workspace)
        reply.store |= changes(session.stored, stored)
        session.stored = stored
        has_input = request.actions or request.changed or request.stored is not None
        is_unchanged = not (has_input or reply.store or session.drawing.waiting)
        with self._lock:
            self._sessions[request.page] = session
        try:
            with SCHEDULER.serving(request.visitor, request.page):
                self._draw(session, visit(), reply, follow_only=is_unchanged and session.drawing.follow_in > 0)
        except SupersededError:  # the page has a newer edit, and its next request draws that one
            session.drawing.waiting = True
        has_runs = self._has_runs(request.visitor)
        if had_runs and not has_runs:  # the next request collects what has just ended
            session.drawing.waiting = True
        drawing = session.drawing
        waits = (drawing.wait_seconds * drawing.waiting, _WATCH_SECONDS * has_runs, drawing.follow_in)
        reply.again = min(filter(None, waits), default=0)
        return reply

    def _record_request(self, request: Request, activity: Activity) -> None:
        self.services.record_request(request.visitor, acts=bool(request.actions) or request.stored is not None)
        self.services.jobs.watch(request.page)
        if request.actions:
            activity.act()

    def _has_runs(self, visitor: str) -> bool:
        return bool(self.services.jobs.running(Priority.RUN, visitor))

    def _session(self, request: Request, reply: Reply) -> Session | None:
        """Return the page's session. Entries that the browser sent replace the server's copy."""
        with self._lock:
            session = self._sessions.get(request.page)
        if session and request.actions:
            session.messages.clear()
        if request.stored is not None:
            session = replace(session, shown={}) if session else Session(Activity(request.page))
            entries = request.stored
        elif session and request.changed:
            entries = {key: value for key, value in (session.stored | request.changed).items() if value is not None}
        else:
            return session
        loaded = storage.load(entries)
        session.workspace, session.stored = loaded.workspace, loaded.understood
        reply.store.update(loaded.set_aside)
        if loaded.problems:
            session.messages[PAGE_LINE] = notes(dict.fromkeys(loaded.problems), "caution")
        return session

    def _draw(self, session: Session, visit: Visit, reply: Reply, *, follow_only: bool) -> None:
        drawing = Drawing(session.drawing.kept)

        def draw() -> Workspace:
            for one in self._page.follow if follow_only else [self._page.draw, *self._page.follow]:
                one(visit, drawing)
            return session.workspace

        _run_handler(session, reply, PAGE_LINE, draw)
        for panel_id in self._page.actions:
            drawing[panel_id] = (
                html('<div class="message">{}</div>', session.messages[panel_id])
                if panel_id in session.messages
                else ""
            )
        for name, value in drawing.fields.items():
            if session.changed("field", name, translated(value)):
                reply.fields[name] = translated(value)
        for name, markup in drawing.panels.items():
            if session.changed("panel", name, str(markup)):
                reply.panels[name] = str(escape(markup))
        for name, figure in drawing.plots.items():
            if session.changed("plot", name, figure.to_json() if figure else ""):
                reply.plots[name] = figure
        session.drawing = replace(drawing, panels={}, plots={}, fields={})


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str | None]:
    """Return the entries to write. Removals come last, so that a full storage fails before anything is lost."""
    written = {key: value for key, value in after.items() if before.get(key) != value}
    return {**written, **dict.fromkeys(before.keys() - after.keys())}


def _run_handler(
    session: Session, reply: Reply, panel_id: str, work: Callable[..., Workspace], *arguments: Any
) -> None:
    """Run a handler, and turn any error into a message in a panel. An error leaves the workspace unchanged."""
    try:
        session.workspace = work(*arguments)
    except PromptlabError as error:
        reply.outbox.message = note(error, "error")
    except SupersededError:
        raise
    except Exception as error:  # the browser would send a failed request again, for ever
        logging.getLogger(__name__).exception("The page failed")
        message = Message(
            "Something went wrong ({error}). Your work is kept; the server's log has the details.",
            code="page-failed",
            error=type(error).__name__,
        )
        reply.outbox.message = note(message, "error")
    if reply.outbox.message:
        session.messages[panel_id], reply.outbox.message = reply.outbox.message, None
