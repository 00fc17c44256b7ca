"""Sentences and pieces of markup that several tabs show."""

import json

from markupsafe import Markup

from promptlab.datasets.splits import DEFAULT_TEST_PERCENT
from promptlab.errors import quoted
from promptlab.host.trained_models import title_of
from promptlab.messages import Message, Plural, joined
from promptlab.metrics import MIN_ROWS_TO_TELL, wilson
from promptlab.prompt import Prompt, describe
from promptlab.prompt.settings import PART_TITLES
from promptlab.reporting.formatting import duration, interval, percent, share_of
from promptlab.serving.jobs import Job
from promptlab.ui.app.visit import Visit
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import html, join, progress_bar, term, when
from promptlab.workbench.trials import Trial

NO_PROMPT = Message("Waiting for a valid prompt and its model.", code="waiting-for-prompt")


def estimate_tag() -> Markup:
    return term(Message("estimate"), "estimate", "estimate")


def accuracy_cell(trial: Trial, remark: object = "") -> Markup:
    """Draw a trial's accuracy for a table, above `remark` or else above its interval."""
    tally = trial.unbiased
    if tally is None:
        reason = Message("tuned on these rows") if trial.biased else Message("no labelled rows")
        return two_lines("–", remark or reason)
    amount = html("<b>{}</b> {}", share_of(int(tally.right.sum()), tally.n), when(trial.estimated, estimate_tag()))
    certainty = Message("too few rows") if tally.n < MIN_ROWS_TO_TELL else interval(tally.interval)
    return two_lines(amount, remark or certainty)


def accuracy_sentence(right: int, rows: int, *, after_training: bool = False) -> Message:
    """Give an accuracy, or say how many more labels it needs. A training is tested on only some of the new labels."""
    labels_a_row = 100 // DEFAULT_TEST_PERCENT if after_training else 1
    if rows < MIN_ROWS_TO_TELL:
        return Plural(
            "Correct: {right} of {rows}. An accuracy needs at least {n:,} more labelled row.",
            "Correct: {right} of {rows}. An accuracy needs at least {n:,} more labelled rows.",
            (MIN_ROWS_TO_TELL - rows) * labels_a_row,
            code="too-few-scored-rows",
            right=right,
            rows=rows,
        )
    return Plural(
        "{accuracy} accuracy on {n:,} held-out row (95% interval {interval})",
        "{accuracy} accuracy on {n:,} held-out rows (95% interval {interval})",
        rows,
        code="held-out-accuracy",
        accuracy=percent(right / rows),
        interval=interval(wilson(right / rows, rows)),
    )


def earlier_prompt(earlier: Prompt, current: Prompt | None) -> Message:
    """Name a prompt by its template and its model, and list how it differs from the editor's prompt."""
    template, model = quoted(earlier.template), title_of(earlier.model)
    ours, theirs = describe(earlier), describe(current or earlier)
    changes = joined((title for name, title in PART_TITLES.items() if ours[name] != theirs[name]), ", ")
    if not changes:
        return Message("{template} on {model}", template=template, model=model)
    return Message("{template} on {model} (differs in: {changes})", template=template, model=model, changes=changes)


def two_lines(main: object, caption: object) -> Markup:
    """Draw a table cell with a caption under its main text."""
    return html('{} <span class="caption below">{}</span>', main, caption)


def label_tag(label: str, colour: str) -> Markup:
    return html('<span class="tag"><i style="background:{}"></i><span>{}</span></span>', colour, breakable(label))


def breakable(label: str) -> Markup:
    """Let a name such as lost_or_stolen_card wrap after each underscore."""
    return join(label.split("_"), "_<wbr>")


def add_word(word: str, label: str, colour: str, text: str) -> Markup:
    """Draw a button that adds a label word to the verbalizer."""
    pattern = (
        '<button type="button" class="chip add" style="--label:{2}" data-action="add-word" data-value="{4}" '
        'data-word="{0}" aria-label="{1}" title="{1}">{3}</button>'
    )
    hint = Message("Add {word} under {label}", word=word, label=label)
    return html(pattern, word, hint, colour, text, json.dumps([word, label]))


def progress(visit: Visit, drawing: Drawing, job: Job) -> Markup:
    """Draw a job's progress bar, with its speed and the time left, and mark the page as waiting."""
    drawing.waiting, (done, total) = True, job.progress
    parts: list[Message] = [Plural("{done:,} of {n:,} text", "{done:,} of {n:,} texts", total, done=done)]
    if rate := job.rate:
        parts.append(Message("{rate:,.1f} per second", rate=rate))
        runs = 1 + visit.services.jobs.others_in_line(job)  # they take turns
        parts.append(Message("{time} left", time=duration(runs * (total - done) / rate)))
    return progress_bar(done, total, joined(filter(None, [*parts, place_in_line(visit, job)]), " · "))


def place_in_line(visit: Visit, job: Job) -> str:
    """Say how many other runs take turns with this job. Return an empty string if there are none."""
    others = visit.services.jobs.others_in_line(job)
    return when(others, Plural("Waiting for {n} other run", "Waiting for {n} other runs", others))
