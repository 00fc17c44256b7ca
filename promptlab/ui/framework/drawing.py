"""A Drawing: what the page should show. A draw function fills one in, and changes nothing else."""

from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup
from plotly import graph_objects as go


@dataclass
class Drawing:
    """A panel or a plot that is not drawn keeps what it shows."""

    kept: dict[str, Any] = field(default_factory=dict)  # the results on the screen, for the next drawing
    panels: dict[str, Markup | str] = field(default_factory=dict)  # by element id; a plain string is escaped
    headline: str = ""  # the tab's result in a few words, which a phone keeps in view
    plots: dict[str, go.Figure | None] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)  # what the visitor can type in or switch, by its action
    waiting: bool = False  # something is under way, so draw again in a moment
    wait_seconds: float = 1.0  # how long that moment is
    follow_in: float = 0  # after so many seconds, draw again only the parts that follow

    def __setitem__(self, panel: str, markup: Markup | str) -> None:
        self.panels[panel] = markup

    def clear(self, *panels: str) -> None:
        self.panels.update(dict.fromkeys(panels, ""))
