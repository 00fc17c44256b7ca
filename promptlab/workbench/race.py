"""Racing templates by successive halving (Jamieson and Talwalkar 2016).

All templates read a few rows, and the best read twice as many, twice over; estimates serve where they can. The last
few are then measured exactly on tuning rows that the race did not use, so their figures owe nothing to its luck.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.engine.engine import Engine
from promptlab.engine.measurement import Measurement
from promptlab.engine.work import Steps, Work
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt, chosen_on
from promptlab.reporting.formatting import counted
from promptlab.states.estimate import MOST_ROWS, EstimatedPass
from promptlab.states.passes import Pass
from promptlab.workbench import rewriting
from promptlab.workbench.standings import Entry, Origin, Standings
from promptlab.workbench.writer import TemplateWriter

FINALISTS = 3
FEWEST_ROWS = 8
FINAL_ROWS = (100, 200, 1_000)  # that the page offers
_SURVIVORS = 6  # at least so many go on to a later round, and else the best third
_GENERATIONS, _PARENTS, _CHILDREN = 3, 3, 12
_FINAL_STEP = 20  # rows


class Race(Work):
    def __init__(
        self,
        engine: Engine,
        prompt: Prompt,
        tuning: Dataset,
        templates: Mapping[str, Origin],
        *,
        final_rows: int = MOST_ROWS,
        writes: bool = False,
    ) -> None:
        """With `writes` the model adds templates if it can, and the prompt's own is sure of a place in the final."""
        self._engine, self.writes = engine, writes
        self.raced_rows, self.unused_rows = divided_for_race(tuning, prompt, final_rows)
        self._breeds = writes and engine.models.load(prompt.model).supports.holes
        self.prompt = chosen_on(prompt, [*self.raced_rows.hashes, *self.unused_rows.hashes])
        self.standings = self.outcome = Standings(self.prompt, tuning.name)
        self._entries = self.standings.entries
        self._measurements: dict[str, Measurement] = {}
        for template, origin in templates.items():
            try:
                self._enter(template, origin)
            except PromptlabError as error:
                if origin == "yours":
                    raise PromptlabError(f"{quoted(template)}: {error}") from error

    @classmethod
    def search(
        cls,
        engine: Engine,
        prompt: Prompt,
        tuning: Dataset,
        own: Sequence[str] = (),
        *,
        final_rows: int = MOST_ROWS,
        task_list: bool = True,
    ) -> "Race":
        """For a better template than the prompt's. The user's `own` templates take part."""
        templates: dict[str, Origin] = dict.fromkeys([str(prompt.template), *own], "yours")
        for offer in tuning.task.templates if task_list else ():
            templates.setdefault(offer.template, "task")
        for moved in rewriting.moves(prompt, pairs=tuning.task.has_pairs):
            templates.setdefault(moved, "moved")
        return cls(engine, prompt, tuning, templates, final_rows=final_rows, writes=True)

    @property
    def size(self) -> int:
        """How many templates it has, or will have."""
        to_come = 0 if self.standings.is_final or not self._breeds else _GENERATIONS * _CHILDREN
        entries = list(self._entries.values())
        return max(len(entries), sum(entry.origin != "model" for entry in entries) + to_come)

    def needs(self) -> list[tuple[Pass, int]]:
        """The exact passes that are known to lie ahead."""
        keys = [key for key, entry in list(self._entries.items()) if entry.final] or list(self._entries)[:1]
        return [need for key in keys for need in self._final(key).needs()]

    def seconds(self) -> float:
        """Roughly what all of it takes on this machine."""
        sizes = [self.size, _survivors(self.size), _survivors(_survivors(self.size))]
        raced_rows = float(np.dot(sizes, np.diff([0, *self._rounds()])))
        final_rows = min(self.size, FINALISTS + self.writes) * len(self.unused_rows)
        key, first = next(iter(self._measurements.items()))
        passes = [one for measurement in self._measurements.values() for one in measurement.passes.values()]
        by_reference = {one.reference: one for one in passes if isinstance(one, EstimatedPass)}
        preparing = sum(one.seconds_to_prepare() for one in by_reference.values())
        return preparing + raced_rows * _seconds_each(first) + final_rows * _seconds_each(self._final(key))

    def steps(self) -> Steps:
        first, *later = self._rounds()
        yield from self._read(list(self._entries), first)
        if self._breeds:
            yield from self._breed(first)
        field = list(self._entries)
        for rows in later:
            field = self.standings.best(field)[: _survivors(len(field))]
            yield from self._read(field, rows)
        own = list(self._entries)[:1] if self.writes else []
        yield from self._measure(list(dict.fromkeys([*self.standings.best(field)[:FINALISTS], *own])))
        self.standings.is_final = True

    def _rounds(self) -> list[int]:
        """The rows that have been read by the end of each."""
        rows = min(measurement.rows for measurement in self._measurements.values())
        return [max(rows // share, min(rows, FEWEST_ROWS)) for share in (4, 2, 1)]

    def _enter(self, template: str, origin: Origin) -> str | None:
        """Returns its key, unless the race has it already."""
        exact = self._engine.measure(self.prompt.replace(template=template), self.raced_rows)
        key = exact.model.state_key(exact.prompt, 1)
        if key in self._entries:
            return None
        self._measurements[key] = self._engine.estimate(exact) or exact
        self._entries[key] = Entry(exact.prompt, origin)
        return key

    def _breed(self, rows: int) -> Steps:
        """The model rewrites the best templates so far, and what it writes joins the first round."""
        writer = TemplateWriter(next(iter(self._measurements.values())))
        variants: dict[str, list[str]] = {}
        for generation in range(_GENERATIONS):
            self.standings.stage, self.standings.progress = "The model writes templates", (generation, _GENERATIONS)
            parents = self.standings.best(self._entries)[:_PARENTS]
            for key in parents:
                if key not in variants:
                    variants[key] = yield from writer.variants(self._entries[key].template)
            children: list[str] = []
            for template in filter(None, chain.from_iterable(zip_longest(*map(variants.__getitem__, parents)))):
                with suppress(PromptlabError):  # in every demonstration too, it may leave the text no room
                    if len(children) < _CHILDREN and (child := self._enter(template, "model")):
                        children.append(child)
            yield from self._read(children, rows)

    def _read(self, field: list[str], rows: int) -> Steps:
        for place, key in enumerate(field):
            measurement = self._measurements[key].first(rows)
            self.standings.progress = place, len(field)
            self.standings.stage = f"Racing {counted(len(field), 'template')} on {counted(rows, 'row')}"
            if measurement.is_estimate and not measurement.is_prepared:
                self.standings.stage = f"Preparing the first {counted(rows, 'row')} for estimates"
            yield from self._unless_dropped(key, measurement)
            self._entries[key] = replace(self._entries[key], raced=measurement.result())

    def _measure(self, finalists: list[str]) -> Steps:
        """They advance together, so that their figures are on the same rows whenever the race is stopped."""
        finals, total = {key: self._final(key) for key in finalists}, len(self.unused_rows)
        self.standings.stage = f"Measuring the best {len(finals)} exactly, on rows that the race did not use"
        for start in range(0, total, _FINAL_STEP):
            self.standings.progress = start, total
            so_far = {key: replace(final, rows=min(total, start + _FINAL_STEP)) for key, final in finals.items()}
            for key, final in so_far.items():
                yield from self._unless_dropped(key, final)
            self._entries |= {key: replace(self._entries[key], final=final.result()) for key, final in so_far.items()}

    def _final(self, key: str) -> Measurement:
        return self._engine.measure(self._entries[key].prompt, self.unused_rows)

    def _unless_dropped(self, key: str, measurement: Measurement) -> Steps:
        for _ in measurement.steps():
            if self._entries[key].template in self.standings.dropped:
                break
            yield


def _seconds_each(measurement: Measurement) -> float:
    return sum(one.seconds_each(range(measurement.rows)) for one in measurement.passes.values())


def _survivors(field: int) -> int:
    return min(field, max(_SURVIVORS, field // 3))


def divided_for_race(tuning: Dataset, prompt: Prompt, final_rows: int) -> tuple[Dataset, Dataset]:
    """The labelled rows for the race, half of them at most, and other texts for the final."""
    if not tuning.is_tuning:
        raise PromptlabError("Choosing a prompt needs a tuning set. Test rows are never read for it.", "data")
    labelled = np.flatnonzero((tuning.truth != NO_LABEL) & ~tuning.shown_by(prompt))
    raced = labelled[: min(MOST_ROWS, len(labelled) // 2)]
    seen = {tuning.hashes[row] for row in raced.tolist()}
    unused = np.array([row for row in labelled.tolist() if tuning.hashes[row] not in seen][:final_rows])
    if len(labelled) < FEWEST_ROWS or not len(unused):
        message = f"A race needs {FEWEST_ROWS} different tuning rows with true labels, and {tuning.name} has too few."
        raise PromptlabError(message, "data")
    return tuning.take(raced), tuning.take(unused, name=f"{tuning.name}, past the race's rows", tuning=tuning)
