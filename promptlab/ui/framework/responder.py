"""The page's one loop: take a request's actions, apply them to the Workspace, draw it, and say what changed."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from cachetools import LRUCache
from markupsafe import Markup, escape
from plotly import graph_objects as go

from promptlab.errors import PromptlabError
from promptlab.model.scheduler import SCHEDULER, SupersededError
from promptlab.serving.limits import Limits
from promptlab.ui.framework import storage
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import join, note
from promptlab.ui.framework.part import Part
from promptlab.ui.framework.services import Services
from promptlab.ui.framework.visit import Activity, Outbox, Visit
from promptlab.ui.framework.workspace import Workspace

PAGE_LINE = "page-line"
_BUSY_SECONDS = 1
_WATCH_SECONDS = 3  # shows the server that a run still has its visitor, whichever tab is in view
_SESSION_BYTES = 200_000_000
_SMALLEST_SESSION = 50_000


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
    token: str = ""  # from the address that the start prints


@dataclass
class Reply:
    """Only what differs from the page's last reply."""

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

    workspace: Workspace
    stored: dict[str, str]
    activity: Activity
    messages: dict[str, Markup] = field(default_factory=dict)  # by panel
    drawing: Drawing = field(default_factory=Drawing)
    shown: dict[tuple[str, str], int] = field(default_factory=dict)  # a hash for each field, panel and plot

    def is_news(self, kind: str, name: str, content: str) -> bool:
        """Whether the page shows something else there. From now on it is taken to show `content`."""
        earlier, self.shown[kind, name] = self.shown.get((kind, name)), hash(content)
        return earlier != hash(content)

    def weight(self) -> int:
        return min(_SESSION_BYTES, _SMALLEST_SESSION + 2 * sum(map(len, self.stored.values())))


class Responder:
    def __init__(self, services: Services, page: Part) -> None:
        self.services, self._page = services, page
        self._actions = {name: (line, one) for line, named in page.actions.items() for name, one in named.items()}
        self._sessions: LRUCache[str, Session] = LRUCache(_SESSION_BYTES, Session.weight)
        self._lock = threading.Lock()

    def respond(self, request: Request, limits: Limits) -> Reply:
        self.services.jobs.watch(request.visitor)
        reply, had_jobs = Reply(), bool(self.services.jobs.of(request.visitor))
        with self._lock:
            session = self._sessions.get(request.page)
        if session and request.actions:
            session.messages.clear()
            session.activity.acted_at = time.monotonic()
        if request.stored is not None:
            session = _restore(request.page, request.stored, session, reply)
        if session is None:
            return Reply(needs_stored=True)
        new_visit = partial(Visit, self.services, limits, request.visitor)
        with SCHEDULER.serving(request.visitor):
            if not request.actions:
                self._settle(session, new_visit, reply)
            for action in request.actions:
                # What the visitor typed is not sent back, unless it may have been typed before a reload.
                if request.stored is None:
                    session.is_news("field", action.name, action.value)
                self._act(session, new_visit, reply, action)
                self._settle(session, new_visit, reply)
        stored = storage.dump(session.workspace)
        reply.store |= storage.changes(session.stored, stored)
        session.stored = stored
        is_unchanged = not (request.actions or request.stored is not None or reply.store or session.drawing.waiting)
        with self._lock:
            self._sessions[request.page] = session
        try:
            with SCHEDULER.serving(request.visitor, request.page):
                visit = new_visit(session.workspace, session.activity)
                self._draw(session, visit, reply, follow_only=is_unchanged and session.drawing.follow_in > 0)
        except SupersededError:  # the page has a newer edit, and its next request draws that one
            reply.again, session.drawing.waiting = _BUSY_SECONDS, True
        if had_jobs and not self.services.jobs.of(request.visitor):  # the next request collects what has just ended
            reply.again, session.drawing.waiting = _BUSY_SECONDS, True
        return reply

    def _act(self, session: Session, new_visit: Callable[..., Visit], reply: Reply, action: Action) -> None:
        if action.name in self._actions:
            line, handler = self._actions[action.name]
            visit = new_visit(session.workspace, session.activity, action.burst, reply.outbox)
            _attempt(session, line, lambda: handler(visit, action.value))
            if reply.outbox.message:
                session.messages[line], reply.outbox.message = reply.outbox.message, None

    def _settle(self, session: Session, new_visit: Callable[..., Visit], reply: Reply) -> None:
        for step in self._page.settle:
            visit = new_visit(session.workspace, session.activity, outbox=reply.outbox)
            _attempt(session, PAGE_LINE, partial(step, visit))

    def _draw(self, session: Session, visit: Visit, reply: Reply, *, follow_only: bool) -> None:
        drawing = Drawing(session.drawing.answered, session.drawing.figures)

        def draw() -> Workspace:
            if not follow_only:
                self._page.draw(visit, drawing)
            for follow in self._page.follow:
                follow(visit, drawing)
            return session.workspace

        _attempt(session, PAGE_LINE, draw)
        for line in self._page.actions:
            drawing[line] = session.messages.get(line, "")
        for name, value in drawing.fields.items():
            if session.is_news("field", name, value):
                reply.fields[name] = value
        for name, markup in drawing.panels.items():
            if session.is_news("panel", name, str(markup)):
                reply.panels[name] = str(escape(markup))
        for name, figure in drawing.plots.items():
            if session.is_news("plot", name, figure.to_json() if figure else ""):
                reply.plots[name] = figure
        if drawing.waiting:
            reply.again = _BUSY_SECONDS
        elif self.services.jobs.of(visit.visitor):
            reply.again = _WATCH_SECONDS
        if drawing.follow_in:
            reply.again = min(drawing.follow_in, reply.again or drawing.follow_in)
        session.drawing = Drawing(
            drawing.answered, drawing.figures, waiting=drawing.waiting, follow_in=drawing.follow_in
        )


def _restore(page: str, stored: dict[str, str], earlier: Session | None, reply: Reply) -> Session:
    """The browser's entries replace the server's copy, and everything is drawn anew."""
    loaded = storage.load(stored)
    session = replace(earlier, shown={}) if earlier else Session(loaded.workspace, {}, Activity(page))
    session.workspace, session.stored = loaded.workspace, loaded.understood
    reply.store.update(loaded.set_aside)
    if loaded.problems:
        session.messages[PAGE_LINE] = join(note(problem, "caution") for problem in dict.fromkeys(loaded.problems))
    return session


def _attempt(session: Session, line: str, work: Callable[[], Workspace]) -> None:
    """The one place where errors become messages. After one, the Workspace is as it was."""
    try:
        session.workspace = work()
    except PromptlabError as error:
        session.messages[line] = note(error, "error")
    except SupersededError:
        raise
    except Exception as error:  # the browser would send a failed request again, for ever
        logging.getLogger(__name__).exception("The page failed")
        message = f"Something went wrong ({type(error).__name__}). Your work is kept; the server's log has the details."
        session.messages[line] = note(message, "error")
