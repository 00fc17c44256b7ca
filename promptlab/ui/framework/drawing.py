"""A Drawing: what the page should show. Drawing fills one in, and changes nothing else."""

from dataclasses import dataclass, field

from markupsafe import Markup
from plotly import graph_objects as go

from promptlab.datasets.task import Published
from promptlab.engine.results import Evaluation
from promptlab.metrics import Metrics
from promptlab.prompt import Prompt
from promptlab.prompt.text import Text
from promptlab.reporting.formatting import counted, duration
from promptlab.serving.jobs import Status
from promptlab.ui.framework.markup import progress_bar


@dataclass(frozen=True)
class Figures:
    """An evaluation's summary. It is small enough to keep for each open page, which an Evaluation is not."""

    prompt: Prompt
    data_name: str
    data_id: str
    distribution: dict[str, int]
    metrics: Metrics | None
    published: Published | None
    held_out: float | None


@dataclass
class Drawing:
    """A panel or a plot that is not drawn keeps what it shows."""

    # Whose results are on the screen. The next drawing starts from these, to name them if they have to stay.
    answered: tuple[Prompt, Text] | None = None
    figures: Figures | None = None

    panels: dict[str, Markup | str] = field(default_factory=dict)  # by element id; a plain string is escaped
    headline: str = ""  # the tab's result in a few words, which a phone keeps in view beside the editor
    plots: dict[str, go.Figure | None] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)  # what the visitor can type in or switch, by its action
    result: Evaluation | None = None  # Evaluate's, for the parts below its matrix
    waiting: bool = False  # something is under way, so draw again in a moment
    follow_in: float = 0  # after so many seconds, draw again only the parts that follow unasked work

    def __setitem__(self, panel: str, markup: Markup | str) -> None:
        self.panels[panel] = markup

    def clear(self, *panels: str) -> None:
        self.panels.update(dict.fromkeys(panels, ""))

    def progress(self, status: Status, noun: str) -> Markup:
        self.waiting = True
        done = min(status.work.done, status.limit)
        parts = [f"{done:,} of {counted(status.limit, noun)}"]
        if status.rate:
            parts += [f"{status.rate:,.1f} a second", f"{duration((status.limit - done) / status.rate)} left"]
        if status.others:
            parts.append(f"place {status.place} of {status.others + 1} runs that take turns")
        return progress_bar(done, status.limit, " · ".join(parts))
