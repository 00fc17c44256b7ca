"""Work that nobody pressed a button for, such as the Scoreboard's.

It has a queue of its own. So it counts against no visitor's runs, never reaches a borrowed GPU, takes short turns, and
stops within seconds of its page.
"""

from promptlab.serving.jobs import Jobs, Status, Subscriber, Work
from promptlab.serving.limits import Limits
from promptlab.serving.visitors import Visitors

UNWATCHED_SECONDS = 8
_TURN_SECONDS = 0.2


class UnaskedWork:
    """Each open page has one piece at most."""

    def __init__(self) -> None:
        limits = Limits(unwatched_seconds=UNWATCHED_SECONDS, idle_minutes=0.25)
        self._jobs = Jobs(limits, Visitors(limits), _TURN_SECONDS)

    def want(self, page: str, work: Work, limit: int) -> None:
        """It replaces the page's earlier work. The page must say so again every few seconds, or the work pauses."""
        status = self.status(page)
        is_under_way = status is not None and (status.work.name, status.limit) == (work.name, limit)
        if not is_under_way and not self.failure(page, work):
            self._jobs.start(_subscriber(page), work, limit)
        self._jobs.watch(page)

    def is_busy_for_others(self, page: str) -> bool:
        return any(one.visitor != page for one in self._jobs.watched_subscribers())

    def stop(self, page: str) -> None:
        self._jobs.stop(_subscriber(page))

    def status(self, page: str) -> Status | None:
        return self._jobs.status(_subscriber(page))

    def failure(self, page: str, work: Work) -> str | None:
        """Work that failed is not tried again until it has been stopped."""
        return self._jobs.failure(_subscriber(page), work)


def _subscriber(page: str) -> Subscriber:
    return Subscriber(page, "unasked")
