"""From an exact plan to one that estimates its states, where the model, the texts and the template suit that."""

from collections.abc import Sequence
from dataclasses import replace

from promptlab.datasets.dataset import Dataset
from promptlab.engine.plan import Plan
from promptlab.prompt.language import language_of
from promptlab.states.estimates import EstimatedPass, Preparation, reference_for
from promptlab.states.passes import Pass
from promptlab.states.prepared import PreparedTexts
from promptlab.states.store import StateStore


class Estimates:
    def __init__(self, prepared: PreparedTexts) -> None:
        self.prepared = prepared
        self._store = StateStore(None)  # apart from the exact states, and with no cache

    def preparation(self, exact: Plan) -> Preparation | None:
        """What an estimate of this plan needs; None if the exact pass must serve. Only tuning rows are estimated."""
        prompt = exact.prompt
        language = language_of(word.text for word in exact.words)
        preparation = Preparation(exact.model, reference_for(prompt, language), exact.data, self.prepared)
        return preparation if exact.data.is_tuning and preparation.suits(prompt, max(exact.passes)) else None

    def plan(self, exact: Plan) -> Plan | None:
        preparation = self.preparation(exact)
        if preparation is None:
            return None
        passes: dict[int, Pass] = {}
        for masks, one in exact.passes.items():
            table = self._store.table(f"estimate of {one.table.key}", one.data, one.table.shape)
            passes[masks] = EstimatedPass(
                one.model, one.prompt, masks, one.data, table, self._store, preparation=preparation
            )
        calibration = exact.calibration
        if calibration.sample:  # the sample is these very rows
            calibration = replace(calibration, sample=passes)
        return replace(exact, passes=passes, calibration=calibration, preparation=preparation)

    def forget_own_data(self, keep: Sequence[Dataset]) -> None:
        self._store.forget_own_data({data.identity for data in keep})
        self.prepared.forget_own_data({text for data in keep if data.is_tuning for text in data.hashes})
