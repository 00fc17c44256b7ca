"""Trials as markup: the table of all, and two side by side."""

from typing import Any

from markupsafe import Markup

from promptlab.datasets.dataset import NO_LABEL, Dataset
from promptlab.errors import PromptlabError, quoted
from promptlab.reporting.formatting import interval, percent, shortened
from promptlab.ui.app.remarks import excerpt
from promptlab.ui.framework.markup import button, details, html, join, note, row, table, toggle, when
from promptlab.workbench.compare import Comparison, compare, differences
from promptlab.workbench.trials import Trial

COLUMNS = {"number": "Trial", "data": "Data", "accuracy": "Accuracy", "f1": "F1"}
_FLATTERY = "The best of many test results is partly luck. Choose on the tuning rows, and report the test rows once."


def pair(first: Trial, second: Trial, data: Dataset | None, shown: int) -> Markup:
    names = f"Trial {first.number}", f"Trial {second.number}"
    settings = [
        [name, *(shortened(value, 400) or "–" for value in values)]
        for name, values in differences(first.prompt, second.prompt).items()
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
        return join([*parts, note("To read the texts that flipped, choose their task or file.")])
    labelled = (data.counted_truth(first.prompt.chosen) != NO_LABEL).nonzero()[0]
    for name, places in ((names[1], result.gained), (names[0], result.lost)):
        rows = [
            [data.labels[data.truth[place]], excerpt(data.texts[place]), button("Open", "open-flipped", place)]
            for place in labelled[places[:shown]].tolist()
        ]
        parts.append(
            table(["Truly", f"Only {name.lower()} is right ({len(places):,})", ""], rows) if rows else Markup()
        )
    more = max(len(result.gained), len(result.lost)) > shown
    return join([*parts, button("Show more", "flips", shown * 3) if more else Markup()])


def _finding(result: Comparison, first: str, second: str) -> Markup:
    low, high = (f"{end * 100:+.1f}" for end in result.interval)
    chance = "less than 1 time in 1,000" if result.p_value < 0.001 else f"{percent(result.p_value)} of the time"
    winner = second if result.difference > 0 else first
    verdict = "The difference may be luck." if result.is_noise else f"{winner} is really better on this data."
    return html(
        "<b>{}</b> On the {} texts that both have read, accuracy goes from {} to {}: {} points (95% interval {} "
        "to {}). Where they disagree, {} is right {} times, and {} is right {} times. Were they equally good, a split "
        "at least this uneven would happen {} (McNemar's test).",
        verdict, f"{result.n:,}", *map(percent, result.accuracies), f"{result.difference * 100:+.1f}", low, high,
        second.lower(), f"{len(result.gained):,}", first.lower(), f"{len(result.lost):,}", chance,
    )  # fmt: skip


def all_trials(trials: list[Trial], picked: list[Trial], column: str, descending: bool) -> Markup:
    if not trials:
        return note("No trials yet. In Evaluate, press “Save as a trial”; then change the prompt, and save another.")
    column = column if column in COLUMNS else "number"
    arrow = " ↓" if descending else " ↑"
    head = [
        button(title + when(name == column, arrow), "sort", name, kind="bare", hint="Sort")
        for name, title in COLUMNS.items()
    ]
    in_order = sorted(trials, key=lambda trial: getattr(trial, column), reverse=descending)
    rows = [_row(trial, picked=trial in picked) for trial in in_order]
    report = button("Report", "download-report", hint="Evaluate's result and these trials, as one HTML file")
    advice = note("Tick any two to compare them.", "info", button("Download as CSV", "download-trials"), report)
    flattery = note(_FLATTERY) if sum(not trial.tuning for trial in trials) > 2 else Markup()
    return table([head[0], "Prompt", *head[1:], ""], rows, "cards") + advice + flattery


def _row(trial: Trial, *, picked: bool) -> list[Any]:
    prompt, two_lines = trial.prompt, '{}<br><span class="caption">{}</span>'
    words = shortened(", ".join(word for word, _ in prompt.words.pairs), 40)
    settings = f"{words} · {prompt.model} · {prompt.rule} · {prompt.calibration}"
    others = join([f"precision {percent(trial.precision)}", f"recall {percent(trial.recall)}"], "<br>")
    return [
        toggle(f"{'☑' if picked else '☐'} {trial.number}", "pick", trial.id, pressed=picked, hint="Compare this one"),
        html(two_lines, html("<code>{}</code>", shortened(str(prompt.template), 80)), settings),
        html(two_lines, trial.data, f"n = {trial.n:,}" + when(trial.tuning, ", the rows that choose prompts")),
        html(two_lines, html("<b>{}</b>", percent(trial.accuracy)), interval(trial.interval)),
        html(two_lines, f"F1 {percent(trial.f1)}", others),
        row(button("Open in the editor", "open-trial", trial.id), button("Delete", "delete", trial.id)),
    ]


def deleted(trials: list[Trial]) -> Markup:
    """The trial that was deleted last, and the earlier ones folded away."""
    lines = [
        note(
            f"Deleted: trial {trial.number}, {quoted(trial.prompt.template)}, {percent(trial.accuracy)}.",
            "info",
            button("Bring it back", "bring-back", trial.id),
        )
        for trial in sorted(trials, key=lambda trial: -trial.deleted)
    ]
    return join(lines[:1]) + (details("Deleted earlier", join(lines[1:])) if lines[1:] else Markup())
