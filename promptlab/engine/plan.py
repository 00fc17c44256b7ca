"""A plan: the passes that one prompt needs over one data set, and the evaluation that they allow so far."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.engine.calibration import SAMPLE_SIZE, Calibration
from promptlab.engine.results import Evaluation
from promptlab.model.loading import Model
from promptlab.model.words import Word
from promptlab.prompt import Prompt
from promptlab.prompt.labels import match_labels
from promptlab.scoring import Floats, Ints
from promptlab.states.estimates import Preparation
from promptlab.states.passes import Pass, advance


@dataclass(frozen=True, eq=False)
class Plan:
    model: Model
    prompt: Prompt
    words: tuple[Word, ...]
    data: Dataset
    passes: Mapping[int, Pass]  # by number of masks
    calibration: Calibration
    preparation: Preparation | None = None  # only a plan that estimates its states has one

    def __post_init__(self) -> None:
        self.truth(0)  # refuse labels that the data lacks before any work is done

    @property
    def name(self) -> tuple[object, ...]:
        """Equal for plans that need the same work, whatever their words and rule."""
        return self.calibration.name, *(one.name for one in self.passes.values())

    @property
    def done(self) -> int:
        """How many of the first rows can be scored now."""
        return min(one.done for one in self.passes.values()) if self.calibration.ready else 0

    @property
    def long_words(self) -> tuple[str, ...]:
        """Those of several tokens whose pass is behind that of the shortest words."""
        ahead = self.passes[min(self.passes)].done
        return tuple(word.text for word in self.words if self.passes[len(word.ids)].done < ahead)

    def sampling(self, rows: int) -> "Plan":
        """With a calibration sample of at most so many rows, so that a first figure need not wait for all of it."""
        return replace(self, calibration=replace(self.calibration, most=min(rows, SAMPLE_SIZE)))

    def seconds_for(self, limit: int) -> float:
        return self.calibration.seconds_left() + sum(one.seconds_for(limit) for one in self.passes.values())

    def needs(self, limit: int) -> list[tuple[Pass, int]]:
        return [*self.calibration.needs(), *((one, limit) for one in self.passes.values())]

    def run(self, limit: int) -> Generator[None, None, None]:
        yield from self.calibration.run()
        yield from advance(list(self.passes.values()), limit)

    def vectors(self, rows: int) -> Floats:
        """(rows, d): the first rows' vectors at the blank; with several masks, their mean."""
        return np.concatenate([part.h.mean(axis=1) for part in self.passes[min(self.passes)].states(rows)])

    def truth(self, rows: int) -> Ints:
        """The true labels that count, as indexes into the prompt's."""
        return np.array([*self._places, NO_LABEL])[self.data.counted_truth(self.prompt.chosen)[:rows]]

    @property
    def labels(self) -> tuple[str, ...]:
        """In the prompt's order. A public task's are spelled as it spells them."""
        if not self.data.task.is_public:
            return self.prompt.labels
        return tuple(label for _, label in sorted(zip(self._places, self.data.labels, strict=True)))

    @property
    def _places(self) -> list[int]:
        return match_labels(self.prompt.labels, self.data.labels, self.data.name, both_ways=self.data.task.is_public)

    def evaluate(self, limit: int | None = None) -> Evaluation | None:
        """Score the rows that have states, up to `limit`. This never starts the encoder on the data."""
        rows = min(self.done, limit or len(self.data))
        if not rows:
            return None
        scorer = self.calibration.scorer()
        scores = scorer.score(lambda masks: self.passes[masks].states(rows))
        first = self.passes[min(self.passes)]
        return Evaluation(
            prompt=self.prompt if self.preparation else self.calibration.calibrated(),
            data=self.data,
            labels=self.labels,
            words=tuple(word.text for word in self.words),
            word_labels=scorer.word_labels,
            word_scores=scores.words,
            label_scores=scores.labels,
            truth=self.truth(rows),
            truncated=np.concatenate([part.kept < part.tokens for part in self.passes[max(self.passes)].states(rows)]),
            from_pack=first.from_pack(rows),
            source="Mask states estimated on this machine." if self.preparation else _source(first, rows),
            estimated=self.preparation is not None,
        )


def _source(one: Pass, rows: int) -> str:
    packed = one.from_pack(rows)
    if not packed or not one.pack:
        return "Mask states computed on this machine" + (" (cache)." if one.store else ".")
    about = one.pack.about
    which = "Mask states" if packed == rows else f"The first {packed:,} mask states"
    rest = "" if packed == rows else " The rest were computed on this machine."
    return (
        f"{which} precomputed by “promptlab pack build” (pack {one.pack.name}: {about['model']}, "
        f"{about['processor']}, {about['date']}).{rest}"
    )
