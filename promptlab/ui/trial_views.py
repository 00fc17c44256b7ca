"""Trials as markup: the table of all, and two side by side."""

from typing import Any

from markupsafe import Markup

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.errors import PromptlabError
from promptlab.reporting.formatting import interval, percent
from promptlab.ui.markup import button, html, join, note, shortened, table
from promptlab.ui.tools.errors import excerpt
from promptlab.workbench.compare import Comparison, compare, differences
from promptlab.workbench.trials import Trial

COLUMNS = {
    "number": "Trial",
    "data": "Data",
    "n": "n",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
_FLATTERY = (
    "The best of many trials on the test set looks better than it is, because part of its lead is luck on those "
    "rows: choose on the tuning set, and report the test set once."
)


def pair(first: Trial, second: Trial, data: Dataset | None, shown: int) -> Markup:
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


def all_trials(trials: list[Trial], picked: list[Trial], column: str, descending: bool) -> Markup:
    if not trials:
        return note(
            "No trials yet. In Evaluate, press “Save as a trial”; then change the prompt, and save another.",
            "cost",
        )
    arrow = " ↓" if descending else " ↑"
    head: list[Any] = [
        button(title + arrow * (name == column), "sort", name, kind="bare", hint="Sort")
        for name, title in COLUMNS.items()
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
