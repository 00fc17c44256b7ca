"""Which sentences decide: each is left out in turn, and the text is scored again."""

import re
from collections.abc import Generator
from dataclasses import dataclass, field
from math import ceil, log

from promptlab.datasets.dataset import Dataset
from promptlab.engine.engine import Engine
from promptlab.engine.results import Score
from promptlab.prompt import Prompt
from promptlab.states.passes import Pass

MOST_PARTS = 30
_SENTENCE_END = re.compile(r"(?<=[.!?]\s)|(?<=[。！？\n])|(?<=<br /><br />)")


def sentences(text: str) -> list[str]:
    """Parts that join to exactly `text`. In a very long text, neighbouring sentences share a part.

    >>> sentences("Slow. But good! 真好。Yes")
    ['Slow. ', 'But good! ', '真好。', 'Yes']
    """
    parts = [""]
    for piece in _SENTENCE_END.split(text):
        if re.search(r"\w", piece.replace("<br />", "")) and parts[-1].strip():
            parts.append("")
        parts[-1] += piece
    size = ceil(len(parts) / MOST_PARTS)
    return ["".join(parts[start : start + size]) for start in range(0, len(parts), size)]


@dataclass(eq=False)
class Explanation:
    """Work for a background job, a sentence a step."""

    engine: Engine
    prompt: Prompt
    text: str
    data: Dataset | None = None  # for the calibration sample
    without: list[Score] = field(default_factory=list)

    @property
    def name(self) -> object:
        return self

    @property
    def done(self) -> int:
        return len(self.without)

    def needs(self, limit: int) -> list[tuple[Pass, int]]:
        return []

    def run(self, limit: int) -> Generator[None, None, None]:
        parts = sentences(self.text)
        for place in range(self.done, limit):
            self.without.append(self.engine.score(self.prompt, "".join(parts[:place] + parts[place + 1 :]), self.data))
            yield


def support(whole: Score, without: Score) -> float:
    """How much a sentence adds to the log-odds of the whole text's label."""

    def odds(score: Score) -> float:
        rest = sum(share for label, share in score.probabilities.items() if label != whole.label)
        return log(max(score.probabilities[whole.label], 1e-300)) - log(max(rest, 1e-300))

    return odds(whole) - odds(without)
