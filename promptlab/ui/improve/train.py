"""Train: fine-tune the editor's model on labelled rows, or train a soft prompt."""

from pathlib import PurePath

import numpy as np
from markupsafe import Markup

from promptlab.datasets.dataset import NO_LABEL
from promptlab.datasets.public import with_texts
from promptlab.datasets.splits import Splits
from promptlab.engine.head import cross_validation
from promptlab.engine.training import Training
from promptlab.engine.training_rows import TrainingRows
from promptlab.errors import PromptlabError
from promptlab.host import trained_models
from promptlab.messages import Message, Plural
from promptlab.metrics import MIN_ROWS_TO_TELL, SIGNIFICANCE_LEVEL, disagreements, mcnemar
from promptlab.prompt import Prompt
from promptlab.prompt.labels import labels_fit, list_labels
from promptlab.reporting import snippets
from promptlab.reporting.formatting import duration, percent
from promptlab.ui.app.part import Part, choosing
from promptlab.ui.app.remarks import accuracy_sentence
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import Workspace
from promptlab.ui.framework.components import panel
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, caption, html, note, radios, row, when
from promptlab.ui.improve import baselines, runs
from promptlab.workbench.trials import Trial, data_id

_SHOTS = (4, 16, 64)  # labelled rows per label, on a task
_WHAT = {
    "model": (Message("The model"), Message("Fine-tuning changes the model's weights, and saves a new model.")),
    "soft": (
        Message("A soft prompt"),
        Message("The template's tokens become learned vectors, saved in the prompt file. The model stays frozen."),
    ),
}


def training_of(visit: Visit) -> Trial | None:
    """Return the trial of the training that made the editor's model or soft prompt."""
    return next(
        (trial for trial in visit.workspace.trials if trial.origin == "train" and _is_in_use(visit, trial)), None
    )


def _is_in_use(visit: Visit, training: Trial) -> bool:
    """Return whether the editor has the soft prompt or the model that this training made."""
    if training.prompt.soft:
        return training.prompt.soft == visit.draft.soft
    folder = trained_models.folder_of(visit.draft.model)
    return folder is not None and trained_models.folder_of(training.prompt.model) == folder


def has_new_labels(visit: Visit, training: Trial) -> bool:
    """Return whether the file's labels have changed since this training on it."""
    is_on_this_file = visit.own_data is not None and training.source == visit.source
    return is_on_this_file and training.data_id not in ("", data_id(visit.data("test")))


def untrained_prompt(visit: Visit) -> Prompt:
    """Return the editor's prompt, without a soft prompt, and with the base of a model that was trained here."""
    prompt, earlier = visit.draft.prompt(), training_of(visit)
    if earlier and earlier.start:
        is_unedited = prompt.same_as(earlier.prompt)
        prompt = (
            earlier.start if is_unedited else prompt.replace(model=earlier.start.model, chosen=earlier.start.chosen)
        )
    visit.limits.check_model(prompt.model)
    return prompt.replace(soft=None)


def _without_empty_labels(visit: Visit, prompt: Prompt) -> tuple[Prompt, str]:
    """Drop the labels that no row has, which the model could not learn. Return the prompt and a notice."""
    if not labels_fit(prompt.labels, visit.data("test").labels):
        raise PromptlabError(
            Message(
                "Training starts from a prompt with your file's labels. Press “Find a prompt” first.",
                code="training-needs-prompt",
            )
        )
    y_true = visit.data("test").y_true_as(prompt.labels)
    present = {prompt.labels[label] for label in np.unique(y_true[y_true != NO_LABEL])}
    if len(present) < 2:
        raise PromptlabError(
            Message(
                "Training needs rows of at least two labels. Label some rows first.",
                code="training-needs-labelled-rows",
            )
        )
    if not (empty := [label for label in prompt.labels if label not in present]):
        return prompt, ""
    words = [(word, label) for word, label in prompt.words.pairs if label in present]
    shown = [one for one in prompt.demonstrations if one.label in present]
    remark = Message(
        "Training leaves out {labels}, which no row is labelled with.",
        code="trained-without-labels",
        labels=list_labels(empty),
    )
    return prompt.replace(words=words, demonstrations=shown), remark


def train(visit: Visit, _value: str) -> Workspace:
    """Start training on the current data, or only open the Train pane if training is off."""
    if not visit.limits.training:
        return visit.workspace.choose(tab="improve", tool="train")
    visit.limits.check_training()
    start = untrained_prompt(visit)
    if visit.task.is_public:
        data, shots, name = with_texts(visit.data("tuning")), visit.choices.train_shots, visit.task.id
        prompt, remark = start, ""
    else:
        data, shots, name = visit.data("test"), None, PurePath(visit.labelling.file.name).stem
        prompt, remark = _without_empty_labels(visit, start)
    soft = visit.choices.train_what == "soft"
    rows = TrainingRows.split(prompt, Splits(data), shots)
    model_name = PurePath(trained_models.title_of(prompt.model)).name
    folder = None if soft else trained_models.new_folder(f"{name} {model_name}", visit.visitor)
    if remark:
        visit.outbox.message = note(remark)
    return runs.start(visit, "train", Training(visit.engine, prompt, rows, folder, soft=soft), start)


def _draw(visit: Visit, drawing: Drawing) -> None:
    job, doing, left = runs.job_of(visit, "train"), "", ""
    if job and isinstance(work := job.work, Training):
        model = trained_models.title_of(work.model.name)
        doing = Message("Training a soft prompt") if work.is_soft else Message("Training {model}", model=model)
        left = Message("{time} left", time=duration(work.seconds_left()))
    status, is_running = runs.status(visit, drawing, "train", doing, left), runs.running(visit) is not None
    trial = None if is_running else next(iter(runs.latest_trials(visit, "train")), None)
    drawing["train-status"] = status + when(not is_running, _offer(visit, trial))
    drawing["train-result"] = _result(visit, trial) + baselines.table_for(visit, drawing) if trial else ""


def _offer(visit: Visit, latest: Trial | None) -> Markup:
    """Draw the choice of what to train, and the way to start it."""
    if not (visit.task.is_public or visit.own_data):
        return note(Message("Upload a file in Evaluate first.", code="training-needs-file"))
    chosen = visit.choices.train_what
    what = radios(Message("What to train"), "train_what", [(title, id_) for id_, (title, _) in _WHAT.items()], chosen)
    choice = row(what) + caption(_WHAT[chosen][1])
    return choice + (_start(visit, latest) if visit.limits.training else _command_instead(visit))


def _start(visit: Visit, latest: Trial | None) -> Markup:
    """Draw the button that starts training, and say which rows it uses."""
    is_outdated = latest is not None and has_new_labels(visit, latest)
    title = Message("Train again") if latest else Message("Train")
    start = button(title, "train", kind=when(latest is None or is_outdated, "main"))
    if visit.task.is_public:
        options = [(Plural("{n} row per label", "{n} rows per label", n), n) for n in _SHOTS]
        shots = radios(Message("Rows to train on"), "train_shots", options, visit.choices.train_shots)
        about = Message("Training uses rows of the tuning set.")
        return row(shots) + note(about, "offer", start)
    if is_outdated:
        about = Message("Your labels have changed since the last training.", code="labels-changed-since-training")
    elif visit.splits.is_fixed:
        about = Message("Training uses the rows that your file marks for training.")
    else:
        about = Message("Training is tested on a fifth of your labelled rows, and then learns from those too.")
    return note(about, "offer", start)


def _command_instead(visit: Visit) -> Markup:
    """Draw the shell command that trains on the visitor's machine, for a server where training is off."""
    options: dict[str, object] = {"data": visit.task.id, "shots": visit.choices.train_shots}
    advice = Message(
        "Training is off on this server. Download the prompt under “Save and share”, and run this on your own machine:",
        code="train-elsewhere",
    )
    if visit.upload:
        options = visit.upload.file_options
        if visit.labelling.given or visit.upload.why_no_command:
            columns = {name: options[name] for name in ("text_column", "second_column")}
            options = {"data": "predictions.csv", **columns, "label_column": "true_label"}
            advice = Message(
                "Training is off on this server. Download the prompt under “Save and share”, and the predictions, "
                "which hold your labels. Then run this on your own machine:",
                code="train-elsewhere-on-predictions",
            )
    return note(advice) + snippets.training_command({"soft": visit.choices.train_what == "soft" or None, **options})


def _result(visit: Visit, trial: Trial) -> Markup:
    """Draw a training's accuracy and number of rows, with a button to use its model or soft prompt."""
    rows = trial.prompt.chosen.row_count if trial.prompt.chosen else 0
    model = trained_models.title_of(trial.prompt.model)
    if trial.prompt.soft:
        title = Message("Use this soft prompt")
        learned = Plural(
            "A soft prompt of {numbers:,} numbers for {model} was trained on {n:,} labelled row.",
            "A soft prompt of {numbers:,} numbers for {model} was trained on {n:,} labelled rows.",
            rows,
            numbers=trial.prompt.soft.vectors.size,
            model=model,
        )
    else:
        title = Message("Use this model")
        learned = Plural(
            "The model {model} was trained on {n:,} labelled row.",
            "The model {model} was trained on {n:,} labelled rows.",
            rows,
            model=model,
        )
    if trial.tally is None:
        heading: str = Message("Training is done. Evaluate gives the accuracy on other rows.")
    else:
        correct = int(trial.tally.right.sum())
        heading = accuracy_sentence(correct, trial.tally.n, after_training=True)
    use = when(not _is_in_use(visit, trial), button(title, "use-trial", trial.number))
    verdict = _against_head(visit, trial)
    return html("<h2>{}</h2>{}{}{}", heading, caption(learned), when(verdict, note(verdict)), use)


def _against_head(visit: Visit, trial: Trial) -> Message | None:
    """Compare a training with the head that the prompt had before, on the test rows that both have results for."""
    data = visit.own_data
    rows = trial.rows_in(data) if data else None
    if not (data and trial.tally and trial.start and trial.start.fitted_head) or rows is None:
        return None
    head_rows, head_correct = cross_validation(trial.start, data)
    _, own_places, head_places = np.intersect1d(rows, head_rows, return_indices=True)
    own, by_head = trial.tally.right[own_places], head_correct[head_places]
    if len(own) < MIN_ROWS_TO_TELL:
        return Message("There are too few test rows to tell whether training beat the head.", code="head-not-compared")
    gained, lost = disagreements(own, by_head)
    accuracy = percent(by_head.mean())
    if mcnemar(gained, lost) >= SIGNIFICANCE_LEVEL:
        return Message(
            "Training did not do significantly better or worse than the head ({accuracy} on these rows).",
            code="training-like-head",
            accuracy=accuracy,
        )
    if gained > lost:
        return Message(
            "Training did significantly better than the head ({accuracy} on these rows).",
            code="training-beats-head",
            accuracy=accuracy,
        )
    return Message(
        "Training did significantly worse than the head ({accuracy} on these rows). Undo brings the head back.",
        code="head-beats-training",
        accuracy=accuracy,
    )


TRAIN = Part(
    Message("Train"),
    lambda: panel("train-status", "train-line", "train-result"),
    _draw,
    {"train-line": {**choosing("train_shots", "train_what"), "train": train}},
)
