"""Racing templates by successive halving (Jamieson and Talwalkar 2016).

All templates read a few rows, and the best read twice as many, twice over; estimates serve where they can. The last
few are then measured exactly on tuning rows that the race did not use, so their figures owe nothing to its luck.
"""

import time
from collections.abc import Generator, Mapping
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.engine.engine import Engine
from promptlab.errors import PromptlabError, quoted
from promptlab.prompt import Prompt, chosen_on
from promptlab.reporting.formatting import counted
from promptlab.states.estimates import MOST_ROWS
from promptlab.states.passes import Pass
from promptlab.workbench import rewriting
from promptlab.workbench.measurement import Measurement
from promptlab.workbench.standings import Entry, Origin, Standings
from promptlab.workbench.writer import TemplateWriter

FINALISTS = 3
FEWEST_ROWS = 8
_SURVIVORS = 6  # at least so many go on to a later round, and else the best third
_GENERATIONS, _PARENTS, _CHILDREN = 3, 3, 12
_FINAL_STEP = 20  # rows
_ESTIMATE_GAIN = 10  # for the cost that is told beforehand


class Race:
    """Its `run` can be left at any yield, and goes on from there."""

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
        """With `writes` the model adds templates, and the prompt's own is sure of a place in the final."""
        self._engine, self.writes = engine, writes
        self.raced_rows, self.unused_rows = _divided(tuning, final_rows)
        self.prompt = chosen_on(prompt, [*self.raced_rows.hashes, *self.unused_rows.hashes])
        self.standings = Standings()
        self._entries = self.standings.entries
        self._measurements: dict[str, Measurement] = {}
        for template, origin in templates.items():
            try:
                self._enter(template, origin)
            except PromptlabError as error:
                if origin == "yours":
                    raise PromptlabError(f"{quoted(template)}: {error}") from error
        self._steps = self._race()

    @classmethod
    def search(
        cls, engine: Engine, prompt: Prompt, tuning: Dataset, *, final_rows: int = MOST_ROWS, task_list: bool = True
    ) -> "Race":
        """For a better template than the prompt's."""
        templates: dict[str, Origin] = {str(prompt.template): "yours"}
        for offer in tuning.task.templates if task_list else ():
            templates.setdefault(offer.template, "task")
        for moved in rewriting.moves(prompt, pairs=tuning.task.has_pairs):
            templates.setdefault(moved, "moved")
        return cls(engine, prompt, tuning, templates, final_rows=final_rows, writes=True)

    @property
    def name(self) -> int:
        return id(self)

    @property
    def done(self) -> int:
        """As a background job it is one piece of work."""
        return int(self.standings.is_final)

    @property
    def size(self) -> int:
        """How many templates it has, or will have."""
        to_come = 0 if self.done or not self.writes else _GENERATIONS * _CHILDREN
        entries = list(self._entries.values())
        return max(len(entries), sum(entry.origin != "model" for entry in entries) + to_come)

    def needs(self, _limit: int) -> list[tuple[Pass, int]]:
        """The exact passes that are known to lie ahead."""
        keys = [key for key, entry in list(self._entries.items()) if entry.final] or list(self._entries)[:1]
        return [need for key in keys for need in self._final(key).plan.needs(len(self.unused_rows))]

    def seconds(self) -> float:
        """Roughly what all of it takes on this machine."""
        plans = [measurement.plan for measurement in self._measurements.values()]
        preparations = {plan.preparation.name: plan.preparation for plan in plans if plan.preparation}
        sizes = [self.size, _survivors(self.size), _survivors(_survivors(self.size))]
        raced = float(np.dot(sizes, np.diff([0, *self._rounds()]))) / (_ESTIMATE_GAIN if preparations else 1)
        final = min(self.size, FINALISTS + self.writes) * len(self.unused_rows)
        each = sum(one.seconds_each(range(len(self.raced_rows))) for one in plans[0].passes.values())
        return each * (raced + final) + sum(preparation.seconds_left() for preparation in preparations.values())

    def run(self, _limit: int = 1) -> Generator[None, None, None]:
        for _ in self._steps:  # unlike `yield from`, this leaves the steps open when the caller stops
            yield

    def _race(self) -> Generator[None, None, None]:
        first, *later = self._rounds()
        yield from self._read(list(self._entries), first)
        if self.writes:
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
        exact = Measurement.exact(self._engine, self.prompt.replace(template=template), self.raced_rows)
        key = exact.plan.model.state_key(exact.plan.prompt, 1)
        if key in self._entries:
            return None
        self._measurements[key] = exact.estimate(self._engine) or exact
        self._entries[key] = Entry(exact.plan.prompt, origin)
        return key

    def _breed(self, rows: int) -> Generator[None, None, None]:
        """The model rewrites the best templates so far, and what it writes joins the first round."""
        writer = TemplateWriter(next(iter(self._measurements.values())).plan)
        variants: dict[str, list[str]] = {}
        for generation in range(_GENERATIONS):
            self.standings.stage, self.standings.progress = "The model writes templates", (generation, _GENERATIONS)
            parents = self.standings.best(self._entries)[:_PARENTS]
            for key in parents:
                if key not in variants:
                    variants[key] = yield from writer.variants(self._entries[key].template)
            children: list[str] = []
            for template in filter(None, chain.from_iterable(zip_longest(*map(variants.__getitem__, parents)))):
                if len(children) < _CHILDREN and (child := self._enter(template, "model")):
                    children.append(child)
            yield from self._read(children, rows)

    def _read(self, field: list[str], rows: int) -> Generator[None, None, None]:
        for place, key in enumerate(field):
            measurement = self._measurements[key].first(rows)
            self.standings.progress = place, len(field)
            if (preparation := measurement.plan.preparation) and not measurement.is_prepared:
                self.standings.stage = f"Preparing the first {counted(rows, 'row')} for estimates"
                yield from preparation.run(rows)
            self.standings.stage = f"Racing {counted(len(field), 'template')} on {counted(rows, 'row')}"
            yield from self._timed(key, measurement)
            self._entries[key] = replace(self._entries[key], raced=measurement.result())

    def _measure(self, finalists: list[str]) -> Generator[None, None, None]:
        """They advance together, so that their figures are on the same rows whenever the race is stopped."""
        finals, total = {key: self._final(key) for key in finalists}, len(self.unused_rows)
        self.standings.stage = f"Measuring the best {len(finals)} exactly, on rows that the race did not use"
        for start in range(0, total, _FINAL_STEP):
            self.standings.progress = start, total
            so_far = {key: replace(final, rows=min(total, start + _FINAL_STEP)) for key, final in finals.items()}
            for key, final in so_far.items():
                yield from self._timed(key, final)
            self._entries |= {key: replace(self._entries[key], final=final.result()) for key, final in so_far.items()}

    def _final(self, key: str) -> Measurement:
        return Measurement.exact(self._engine, self._entries[key].prompt, self.unused_rows, len(self.unused_rows))

    def _timed(self, key: str, measurement: Measurement) -> Generator[None, None, None]:
        entry, passes = self._entries[key], measurement.plan.passes.values()
        before, started = sum(one.encoded for one in passes), time.perf_counter()
        for _ in measurement.run():
            if entry.template in self.standings.dropped:
                break
            yield
        if encoded := sum(one.encoded for one in passes) - before:
            seconds = entry.seconds + time.perf_counter() - started
            self._entries[key] = replace(entry, encoded=entry.encoded + encoded, seconds=seconds)


def _survivors(field: int) -> int:
    return min(field, max(_SURVIVORS, field // 3))


def _divided(tuning: Dataset, final_rows: int) -> tuple[Dataset, Dataset]:
    """The labelled rows for the race, half of them at most, and other texts for the final."""
    labelled = np.flatnonzero(tuning.truth != NO_LABEL)
    raced = labelled[: min(MOST_ROWS, len(labelled) // 2)]
    seen = {tuning.hashes[row] for row in raced.tolist()}
    unused = np.array([row for row in labelled.tolist() if tuning.hashes[row] not in seen][:final_rows])
    if len(labelled) < FEWEST_ROWS or not len(unused):
        message = f"A race needs {FEWEST_ROWS} different tuning rows with true labels, and {tuning.name} has too few."
        raise PromptlabError(message, "data")
    return tuning.take(raced), tuning.take(unused, name=f"{tuning.name}, past the race's rows", tuning=tuning)
