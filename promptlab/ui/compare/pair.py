"""Two entries side by side: whether one is better, what differs, and the texts that flipped."""

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.reporting.formatting import excerpt, percent, shortened
from promptlab.ui.app.visit import Visit
from promptlab.ui.compare.entries import Entry, rows_of
from promptlab.ui.framework.markup import button, caption, details, html, join, note, table, term, when
from promptlab.workbench.compare import Comparison, differences


def side_by_side(visit: Visit, first: Entry, second: Entry) -> Markup:
    names = first.name, second.name
    settings = [
        [name.replace("_", " "), *(shortened(value, 400) or "–" for value in values)]
        for name, values in differences(first.prompt, second.prompt).items()
    ]
    differing = table(["What differs", *names], settings) if settings else note("The prompts are the same.")
    result, data = _compared(visit, first, second)
    if result is None or not result.n:
        return note("These two were measured on different rows, so their answers cannot be compared.") + differing
    rough = when(first.is_estimate or second.is_estimate, caption("This rests on an estimate."))
    flipped = note("To read the texts that flipped, choose their task or file.")
    if data and data.texts:
        flipped = _flipped(result, data, names, visit.choices.flips)
    return _finding(result, first, second) + rough + differing + flipped


def _compared(visit: Visit, first: Entry, second: Entry) -> tuple[Comparison | None, Dataset | None]:
    ours, theirs = rows_of(visit, first), rows_of(visit, second)
    if ours and theirs and first.is_tuning == second.is_tuning:
        return Comparison.on_rows(first.tally, ours[1], second.tally, theirs[1]), ours[0]
    return Comparison.of(first.tally, second.tally) if first.data_id == second.data_id else None, None


def _finding(result: Comparison, first: Entry, second: Entry) -> Markup:
    names, leader = (first.name.lower(), second.name.lower()), second if result.difference > 0 else first
    figures = html("{} → <b>{}</b>, on the {:,} texts that both have read.", *map(percent, result.accuracies), result.n)
    pattern = '<div class="finding"><h2>{}</h2><p>{}</p>{}</div>'
    if leader.is_in_sample and not result.is_noise:
        advice = note("That flatters it. For a fair comparison, save both as trials on test rows in Evaluate.")
        return html(pattern, f"{leader.name} leads, but on the rows that chose it", figures, advice)
    reasons = html("{} That is {}.", result.reasons(*names), term("McNemar's test", "noise"))
    return html(pattern, result.verdict(*names), figures, details("How sure is that?", note(reasons)))


def _flipped(result: Comparison, data: Dataset, names: tuple[str, str], shown: int) -> Markup:
    texts, tables = data.texts or (), []
    for name, places in ((names[1], result.gained), (names[0], result.lost)):
        rows = [
            [excerpt(texts[place], length=170), data.labels[data.truth[place]], button("Open", "open-flipped", place)]
            for place in places[:shown].tolist()
        ]
        head = [f"Only {name.lower()} is right ({len(places):,})", "True label", ""]
        tables.append(when(rows, table(head, rows, "cards flipped")))
    more = max(len(result.gained), len(result.lost)) > shown
    return join([*tables, when(more, button("Show more", "flips", shown * 3))])
