"""Find a prompt: a search among models, templates and words, or among the visitor's own templates."""

from markupsafe import Markup

from promptlab.datasets.dataset import Dataset
from promptlab.datasets.public import with_texts
from promptlab.datasets.splits import Splits
from promptlab.errors import PromptlabError
from promptlab.host.trained_models import title_of
from promptlab.messages import Message, Plural, joined
from promptlab.metrics import MIN_ROWS_TO_TELL
from promptlab.reporting.formatting import interval, shortened
from promptlab.ui.app.part import Part
from promptlab.ui.app.remarks import accuracy_cell, two_lines
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import fixed, fold, panel, text_field
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, join, note, table, term, when
from promptlab.ui.improve import baselines, runs
from promptlab.ui.improve.categories import ask_for_categories
from promptlab.ui.improve.train import untrained_prompt
from promptlab.workbench.search.base import Search
from promptlab.workbench.search.builder import Builder
from promptlab.workbench.search.for_file import plan_search
from promptlab.workbench.search.outcome import SearchResult, ranking_verdict
from promptlab.workbench.sweep import listed_templates
from promptlab.workbench.trials import Tally, Trial

_DOT = (
    '<svg class="interval" role="img" aria-label="{0}"><title>{0}</title>'
    '<line x1="{1:.1%}" x2="{2:.1%}" y1="50%" y2="50%"/><circle cx="{3:.1%}" cy="50%" r="5"/></svg>'
)
_ABOUT_OWN_TEMPLATES = Message(
    "The search tries only these templates, with the editor's model and label words. "
    "If a search chose those words, it chooses them again for each template."
)
_ABOUT_CHOICE = Message(
    "The search does not choose by accuracy alone. It uses cross-entropy, which also counts how sure each answer is.",
    code="chosen-by-cross-entropy",
)
_ABOUT_HEAD = Message(
    "The search keeps the head unless the label words alone are significantly better.", code="head-kept"
)


def _layout() -> None:
    panel("find-status", "find-line", "candidates", "find-baselines")
    with fold(Message("Compare your own templates"), "own-templates"):
        text_field("templates", "templates", Message("Your templates, one per line"), rows=3)
        fixed(caption(_ABOUT_OWN_TEMPLATES))
        fixed(button(Message("Compare these templates"), "compare-templates"))


def _builder(visit: Visit, tuning: Dataset) -> Search:
    """Set up a search from the labels' names, or on a task from the editor's prompt if that is untuned."""
    start = visit.read_prompt() if visit.task.is_public and not visit.draft.chosen else None
    names = [] if start else visit.typed_names or visit.categories
    return plan_search(visit.engine, tuning, names, start=start, allowed=visit.limits.listed_models)


def find(visit: Visit, _value: str) -> Workspace:
    """Start a search for a prompt, or ask for the categories if the file has none."""
    if visit.lacks_categories:
        return ask_for_categories(visit)
    return runs.start(visit, "search", _builder(visit, with_texts(visit.data("tuning"))))


def _typed_templates(visit: Visit) -> str:
    return visit.choices.templates.get(visit.source, visit.draft.template)


def _compare_templates(visit: Visit, _value: str) -> Workspace:
    """Search the typed templates. Words that were fitted to the tuning set cannot be scored on it, so refit those."""
    templates, tuning = listed_templates(_typed_templates(visit).split("\n")), with_texts(visit.data("tuning"))
    prompt, splits = visit.read_prompt().replace(head=None), Splits(tuning)
    if prompt.chosen and splits.scorable(prompt).sum() < min(MIN_ROWS_TO_TELL, splits.scorable(None).sum()):
        model, names = untrained_prompt(visit).model, visit.typed_names or prompt.labels
        builder = Builder(visit.engine, tuning, names, model=model, templates=templates)
    else:
        builder = Builder(visit.engine, tuning, start=prompt, templates=templates, keep_words=True)
    return runs.start(visit, "search", builder)


def _type_templates(visit: Visit, typed: str) -> Workspace:
    return visit.workspace.choose(templates=visit.choices.templates | {visit.source: typed})


def _draw(visit: Visit, drawing: Drawing) -> None:
    job, trials = runs.job_of(visit, "search"), runs.latest_trials(visit, "search")
    search: SearchResult = job.outcome if job else SearchResult()
    done, total = search.progress
    status = runs.status(
        visit, drawing, "search", search.stage, Message("at most {seconds} s left", seconds=total - done)
    )
    is_running = runs.running(visit) is not None
    drawing.fields["templates"] = _typed_templates(visit)
    drawing["find-status"] = status + when(not is_running, _offer(visit, is_first=not trials))
    summary = caption(joined([search.summary, *search.warnings]))
    drawing["candidates"] = when(trials, _candidates(visit, trials) + summary)
    drawing["find-baselines"] = baselines.table_for(visit, drawing)


def _offer(visit: Visit, *, is_first: bool) -> Markup:
    """Draw the button that starts a search, with a note on what the search will do."""
    title = Message("Find a prompt") if is_first else Message("Search again")
    start = button(title, "find", kind=when(is_first, "main"))
    if visit.lacks_categories:
        message = Message(
            "Type the categories above. The search needs no labelled rows.", code="search-needs-categories"
        )
        return note(message, "offer", start)
    try:
        tuning = visit.tuning_rows()
        if tuning.texts is None:
            return note(Message("The search first downloads {task}.", task=tuning.task.name), "offer", start)
        builder = _builder(visit, tuning)
    except PromptlabError as error:
        return note(error)
    about: Message = Plural(
        "The search tries models, templates and label words for up to {n} minute.",
        "The search tries models, templates and label words for up to {n} minutes.",
        int(builder.minutes),
    )
    if not visit.task.is_public:
        about = Plural(
            "The search chooses a prompt for your file and fits a head to it, in {n} minute at most.",
            "The search chooses a prompt for your file and fits a head to it, in {n} minutes at most.",
            int(builder.minutes),
        )
    if builder.downloads:
        downloads = Message("The first search downloads {models}.", models=joined(builder.downloads, ", "))
        about = joined([about, downloads])
    return note(about, "offer", start)


def _candidates(visit: Visit, trials: list[Trial]) -> Markup:
    """Draw each candidate as a dot with its 95% interval, all on one scale."""
    tallies = [trial.tally for trial in trials if trial.tally]
    ends = [end for tally in tallies for end in tally.interval]
    rows = []
    for trial in trials:
        template = html("<code>{}</code>", shortened(str(trial.prompt.template), 80))
        in_use = bool(visit.prompt and visit.prompt.same_as(trial.prompt))
        use = button(Message("In use") if in_use else Message("Use"), "use-trial", trial.number, on=not in_use)
        dot = _dot(trial.tally, min(ends), max(ends)) if trial.tally else ""
        model = title_of(trial.prompt.model)
        about = Message("{model}, with a learned head", model=model) if trial.prompt.head else model
        rows.append([two_lines(template, about), dot, accuracy_cell(trial), use])
    verdict = ""
    if len(tallies) > 1:
        _, best, following = tallies[0].on_common_rows(tallies[1])
        verdict = ranking_verdict(best, following, estimated=trials[1].estimated)
    accuracy = term(Message("Cross-validated accuracy"), "cross-validation")
    head = [Message("Candidate"), when(tallies, Message("95% interval")), accuracy, ""]
    is_beaten = any(tally.accuracy > tallies[0].accuracy for tally in tallies)
    why = caption(_ABOUT_CHOICE if trials[0].tuning else _ABOUT_HEAD) if is_beaten else Markup()
    return join([when(verdict, html("<h2>{}</h2>", verdict)), table(head, rows, "cards"), why])


def _dot(tally: Tally, axis_min: float, axis_max: float) -> Markup:
    """Draw an accuracy as a dot with its 95% interval."""
    low, high = tally.interval
    places = ((value - axis_min) / (axis_max - axis_min) for value in (low, high, tally.accuracy))
    return html(_DOT, Message("95% interval: {interval}", interval=interval(tally.interval)), *places)


_ACTIONS = {"find": find, "templates": _type_templates, "compare-templates": _compare_templates}
FIND = Part(Message("Find a prompt"), _layout, _draw, {"find-line": _ACTIONS})
