"""The Compare tab. Trials live in the browser and can be large, so it has events of its own, and edits carry none."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gradio as gr
from markupsafe import Markup

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.errors import PromptlabError
from promptlab.export import write_table
from promptlab.results import Evaluation
from promptlab.ui.context import Action, Context, Visit
from promptlab.ui.downloads import Downloads
from promptlab.ui.editor import Editor
from promptlab.ui.evaluate import Evaluate
from promptlab.ui.markup import button, html, join, note, panel, script, shortened, table
from promptlab.ui.playground import Playground
from promptlab.ui.tools.errors import excerpt
from promptlab.wording import interval, percent
from promptlab.workbench import trials as stored
from promptlab.workbench.compare import Comparison, compare, differences
from promptlab.workbench.trials import Trial

_COLUMNS = {
    "number": "Trial",
    "data": "Data",
    "n": "n",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_FLIPS_A_PAGE = 5
_FLATTERY = (
    "The best of many trials on the test set looks better than it is, because part of its lead is luck on those "
    "rows: choose on the tuning set, and report the test set once."
)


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
        self._evaluate, self._downloads = evaluate, downloads
        self.store = gr.HTML("", html_template="", js_on_load=script("trials.js"), elem_classes="unseen")
        line, self.table, self.pair = panel("compare-line"), panel("trials"), panel("pair")
        actions: dict[str, Action] = {
            "sort": self._sort,
            "pick": self._pick,
            "more": lambda visit, count: visit.memory.update(flips=int(count)),
            "load": lambda visit, number: [
                editor.load(visit, one.prompt) for one in self._trials(visit) if str(one.number) == number
            ],
            "delete": lambda visit, number: self._keep(
                visit, [one for one in self._trials(visit) if str(one.number) != number]
            ),
            "csv": self._download,
            "open": lambda visit, row: (
                (data := self._data(visit, self._picked(visit)[0])) and playground.open_row(visit, data, int(row))
            ),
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

    def _download(self, visit: Visit, _value: str) -> None:
        self._downloads.send(
            visit, "trials.csv", lambda path: write_table(stored.trials_table(self._trials(visit)), path)
        )

    def _sort(self, visit: Visit, column: str) -> None:
        if column in _COLUMNS:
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
            data = (
                (data.tuning or self._evaluate.choice.data(visit, "tuning"))
                if trial.tuning and (data.tuning or data.pack_split)
                else data
            )
            if data.texts is not None and stored.data_id(data) == trial.data_id:
                return data
        return None

    def _then_draw(self, action: Action) -> Action:
        def act(visit: Visit, value: str) -> None:
            action(visit, value)
            picked = sorted(self._picked(visit), key=lambda trial: trial.number)
            visit[self.table] = _table(self._trials(visit), picked, *visit.memory.get("order", ("number", False)))
            visit[self.pair] = self._pair(visit, *picked) if len(picked) == 2 else ""

        return act

    def _pair(self, visit: Visit, first: Trial, second: Trial) -> Markup:
        names = f"Trial {first.number}", f"Trial {second.number}"
        settings = [
            [name, *(shortened(value, 400) or "–" for value in values)]
            for name, values in differences(first, second).items()
        ]
        parts = [
            html("<h2>{} against {}</h2>", *names),
            table(["What differs", *names], settings) if settings else note("The prompts are the same."),
        ]
        try:
            result = compare(first, second)
        except PromptlabError as error:
            return join([*parts, note(error, "caution")])
        parts.append(html('<p class="finding">{}</p>', _finding(result, *names)))
        data, shown = self._data(visit, first), visit.memory.get("flips", _FLIPS_A_PAGE)
        if data is None or data.texts is None:
            return join([*parts, note("To read the texts that flipped, choose their data in Evaluate.")])
        labelled = (data.truth != NO_LABEL).nonzero()[0]
        for name, places in ((names[1], result.gained), (names[0], result.lost)):
            rows = [
                [data.labels[data.truth[row]], excerpt(data.texts[row]), button("Open", "open", row)]
                for row in labelled[places[:shown]].tolist()
            ]
            parts.append(
                table(["Truly", f"Only {name.lower()} is right ({len(places):,})", ""], rows) if rows else Markup()
            )
        more = max(len(result.gained), len(result.lost)) > shown
        return join([*parts, button("Show more", "more", shown * 3) if more else Markup()])


def _finding(result: Comparison, first: str, second: str) -> Markup:
    low, high = (f"{end * 100:+.1f}" for end in result.interval)
    chance = "less than 1 time in 1,000" if result.p_value < 0.001 else f"{percent(result.p_value)} of the time"
    winner = second if result.difference > 0 else first
    verdict = f"{winner} is really better on this data." if result.p_value < 0.05 else "The difference may be luck."
    return html(
        "<b>{}</b> On the {} texts that both have read, accuracy goes from {} to {}: {} points (95% interval {} "
        "to {}). Where they disagree, {} is right {} times, and {} is right {} times. Were they equally good, a split "
        "at least this uneven would happen {} (McNemar's test).",
        verdict, f"{result.n:,}", *map(percent, result.accuracies), f"{result.difference * 100:+.1f}", low, high,
        second.lower(), f"{len(result.gained):,}", first.lower(), f"{len(result.lost):,}", chance,
    )  # fmt: skip


def _table(trials: list[Trial], picked: list[Trial], column: str, descending: bool) -> Markup:
    if not trials:
        return note(
            "No trials yet. In Evaluate, press “Save as a trial”; then change the prompt, and save another.",
            "cost",
        )
    arrow = " ↓" if descending else " ↑"
    head: list[Any] = [
        button(title + arrow * (name == column), "sort", name, kind="bare", hint="Sort")
        for name, title in _COLUMNS.items()
    ]
    rows = [
        _row(trial, trial in picked)
        for trial in sorted(trials, key=lambda trial: getattr(trial, column), reverse=descending)
    ]
    advice = note("Tick any two to compare them.", "info", button("Download as CSV", "csv"))
    return table([head[0], "Prompt", *head[1:], ""], rows) + advice + note(_FLATTERY)


def _row(trial: Trial, picked: bool) -> list[Any]:
    prompt, small = trial.prompt, "{}<br><small>{}</small>"
    words = shortened(", ".join(word for word, _ in prompt.words.pairs), 60)
    settings = f"{words} · {prompt.model} · {prompt.rule} · {prompt.calibration}"
    return [
        button(
            f"{'☑' if picked else '☐'} {trial.number}",
            "pick",
            trial.number,
            kind="on" * picked,
            hint="Compare this one",
        ),
        html(small, html("<code>{}</code>", shortened(str(prompt.template), 80)), settings),
        html(small, trial.data, "the rows that choose prompts" * trial.tuning),
        f"{trial.n:,}",
        html('<b>{}</b><br><small class="whole">{}</small>', percent(trial.accuracy), interval(trial.interval)),
        *map(percent, (trial.precision, trial.recall, trial.f1)),
        join(
            [
                button("Edit", "load", trial.number, hint="Put it into the editor"),
                button("Delete", "delete", trial.number),
            ],
            " ",
        ),
    ]
