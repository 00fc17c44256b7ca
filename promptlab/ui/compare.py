"""The Compare tab. Trials live in the browser and can be large, so it has events of its own, and edits carry none."""

from collections.abc import Callable
from contextlib import suppress

import gradio as gr

from promptlab.datasets.dataset import Dataset
from promptlab.engine.results import Evaluation
from promptlab.errors import PromptlabError
from promptlab.reporting.export import write_table
from promptlab.reporting.formatting import percent
from promptlab.ui import trial_views
from promptlab.ui.context import Action, Context, Visit
from promptlab.ui.downloads import Downloads
from promptlab.ui.editor import Editor
from promptlab.ui.evaluate import Evaluate
from promptlab.ui.markup import note, panel, script
from promptlab.ui.playground import Playground
from promptlab.workbench import trials as stored
from promptlab.workbench.trials import Trial

_FLIPS_A_PAGE = 5


class Compare:
    def __init__(
        self,
        context: Context,
        tab: gr.Tab,
        editor: Editor,
        evaluate: Evaluate,
        playground: Playground,
        downloads: Downloads,
        collect: Callable[[Visit], list[Evaluation]],
    ) -> None:
        self._editor, self._evaluate, self._playground, self._downloads = editor, evaluate, playground, downloads
        self.store = gr.HTML("", html_template="", js_on_load=script("trials.js"), elem_classes="unseen")
        line, self.table, self.pair = panel("compare-line"), panel("trials"), panel("pair")
        actions: dict[str, Action] = {
            "sort": self._sort,
            "pick": self._pick,
            "more": lambda visit, count: visit.memory.update(flips=int(count)),
            "load": self._load,
            "delete": self._delete,
            "csv": self._download,
            "open": self._open,
        }
        outputs = [self.store, self.table, self.pair]
        drawing = {name: self._then_draw(action) for name, action in actions.items()}
        context.on_action(
            [self.table, self.pair],
            drawing,
            line,
            [*outputs, *editor.outputs, *playground.outputs, downloads.file],
            [self.store],
        )
        opened = self._then_draw(lambda visit, _: self._add(visit, collect(visit)))
        context.on([tab.select, self.store.change], lambda visit: opened(visit, ""), line, outputs, [self.store])
        context.on_action([evaluate.offers], {"save": self._save}, evaluate.saved, [self.store], [self.store])

    def _trials(self, visit: Visit) -> list[Trial]:
        return stored.load_trials(visit.updates.get(self.store, visit[self.store]))

    def _keep(self, visit: Visit, trials: list[Trial]) -> None:
        visit[self.store] = stored.dump_trials(trials)

    def _add(self, visit: Visit, results: list[Evaluation]) -> None:
        if results:
            self._keep(visit, stored.with_results(self._trials(visit), results))
            visit.memory.pop("picked", None)

    def _save(self, visit: Visit, _value: str) -> None:
        result = self._evaluate.shown(visit)
        self._add(visit, [result])
        saved = next(trial for trial in self._trials(visit) if trial == Trial.of(result, 0))
        visit[self._evaluate.saved] = note(f"Saved as trial {saved.number} ({percent(saved.accuracy)}), in Compare.")

    def _load(self, visit: Visit, number: str) -> None:
        for trial in self._trials(visit):
            if str(trial.number) == number:
                self._editor.load(visit, trial.prompt)

    def _delete(self, visit: Visit, number: str) -> None:
        self._keep(visit, [trial for trial in self._trials(visit) if str(trial.number) != number])

    def _open(self, visit: Visit, row: str) -> None:
        if data := self._data(visit, self._picked(visit)[0]):
            self._playground.open_row(visit, data, int(row))

    def _download(self, visit: Visit, _value: str) -> None:
        self._downloads.send(
            visit, "trials.csv", lambda path: write_table(stored.trials_table(self._trials(visit)), path)
        )

    def _sort(self, visit: Visit, column: str) -> None:
        if column in trial_views.COLUMNS:
            visit.memory["order"] = column, visit.memory.get("order") != (column, True)

    def _pick(self, visit: Visit, number: str) -> None:
        others = [trial.number for trial in self._picked(visit) if trial.number != int(number)]
        visit.memory["picked"] = others if len(others) < len(self._picked(visit)) else [*others[-1:], int(number)]

    def _picked(self, visit: Visit) -> list[Trial]:
        trials, picked = self._trials(visit), visit.memory.get("picked")
        return (
            trials[-2:]
            if picked is None
            else [trial for number in picked for trial in trials if trial.number == number]
        )

    def _data(self, visit: Visit, trial: Trial) -> Dataset | None:
        """The trial's data, if Evaluate has it at hand."""
        with suppress(PromptlabError):
            data = self._evaluate.choice.data(visit, "test")
            if trial.tuning and (data.task.is_public or data.tuning):
                data = self._evaluate.choice.data(visit, "tuning")
            if data.texts is not None and stored.data_id(data) == trial.data_id:
                return data
        return None

    def _then_draw(self, action: Action) -> Action:
        def act(visit: Visit, value: str) -> None:
            action(visit, value)
            picked = sorted(self._picked(visit), key=lambda trial: trial.number)
            visit[self.table] = trial_views.all_trials(
                self._trials(visit), picked, *visit.memory.get("order", ("number", False))
            )
            visit[self.pair] = ""
            if len(picked) == 2:
                shown = visit.memory.get("flips", _FLIPS_A_PAGE)
                visit[self.pair] = trial_views.pair(picked[0], picked[1], self._data(visit, picked[0]), shown)

        return act
