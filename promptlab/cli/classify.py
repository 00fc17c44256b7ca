"""promptlab score, promptlab evaluate and promptlab predict."""

import json
from argparse import Namespace

from promptlab.cli.data import chosen_data, chosen_prompt, file_options
from promptlab.cli.progress import announce_download, say
from promptlab.cli.running import calibrated, complete, print_notes, save_prompt
from promptlab.datasets.published import published_result
from promptlab.datasets.splits import Splits
from promptlab.engine.engine import Engine
from promptlab.engine.results import Evaluation, Score
from promptlab.errors import PromptlabError
from promptlab.messages import Message
from promptlab.prompt.text import Pair, check_texts
from promptlab.reporting.export import check_fits, own_cells, write_table
from promptlab.reporting.formatting import percent
from promptlab.reporting.tables import TextTable
from promptlab.workbench.answer import Answer
from promptlab.workbench.report import report, write_report


def score(options: Namespace) -> None:
    """Run `promptlab score`: classify one text, and print each label word's probability."""
    text = check_texts(options.text if options.second is None else Pair(options.text, options.second))
    announce_download(options.prompt.model)
    engine = Engine()
    result = engine.score(calibrated(engine, chosen_prompt(engine, options)), text)
    print_notes([*engine.problems, *result.warnings], set())
    print(json.dumps(result.to_dict()) if options.json else _describe_score(result))


def evaluate(options: Namespace) -> None:
    """Measure a prompt on a data set, print the metrics, and write any requested files."""
    if options.probabilities and not options.predictions:
        raise PromptlabError(Message("--probabilities needs --predictions.", code="probabilities-without-predictions"))
    announce_download(options.prompt.model)
    engine = Engine()
    whole = chosen_data(engine, options, options.split)
    data = Splits(whole).to_evaluate(options.limit or (None if options.predictions else len(whole)))
    if options.predictions:
        check_fits(own_cells(data, options.limit or len(data)), options.predictions)
    printed: set[str] = set()
    measurement = engine.measure(chosen_prompt(engine, options, whole), data, options.limit, fresh=options.fresh)
    result = complete(engine, measurement, printed)
    say(result.source)
    print_notes(result.warnings, printed)
    try:
        print(json.dumps(result.to_dict()) if options.json else _describe_evaluation(result), flush=True)
    finally:  # write the files even if standard output was closed
        if options.predictions:
            write_table(result.to_frame(probabilities=options.probabilities), options.predictions)
        if options.save:
            save_prompt(result.prompt, data, options.save)
        if options.report:
            content = report(measurement, result, file_options(options), own_texts=options.report_texts)
            write_report(content, options.report)


def predict(options: Namespace) -> None:
    """Run `promptlab predict`: classify every row, and write the predictions to a file."""
    announce_download(options.prompt.model)
    engine, printed = Engine(), set[str]()
    data = chosen_data(engine, options, "test")
    check_fits(own_cells(data, len(data)), options.out)
    result = complete(engine, engine.measure(calibrated(engine, chosen_prompt(engine, options)), data), printed)
    print_notes(result.warnings, printed)
    write_table(result.to_frame(probabilities=options.probabilities), options.out)
    say(f"The predictions are in {options.out}.")
    print(json.dumps(result.to_dict()) if options.json else _describe_evaluation(result))


def _describe_score(result: Score) -> str:
    rows = []
    for word in sorted(result.words, key=lambda word: -word.probability):
        pieces = f"({' '.join(word.pieces)})" if len(word.pieces) > 1 else ""
        rows.append([word.word, percent(word.probability), word.label, pieces])
    lines = [f"{result.label} ({percent(result.probability)})", "", TextTable((), rows).text("left", "right")]
    if result.truncated:
        lines += ["", f"The text was truncated to {result.kept:,} of its {result.tokens:,} tokens."]
    return "\n".join(lines)


def _describe_evaluation(result: Evaluation) -> str:
    """Describe the metrics and, for a user's file, the shares and the rows to check."""
    if result.data.task.is_public and result.metrics:
        return _describe_metrics(result)
    answer = Answer.of(result)
    lines = [
        _describe_metrics(result),
        "",
        answer.title,
        answer.table().text("left", *["right"] * 3),
        answer.about_shares,
    ]
    if result.needs_review.any():
        lines += ["", f"{answer.to_check}. {answer.about_rest}"]
    return "\n".join(lines)


def _describe_metrics(result: Evaluation) -> str:
    metrics, published = result.metrics, published_result(result.prompt, result.data)
    if metrics is None:
        outcome = "only predictions" if result.accuracy is None else f"held-out accuracy {result.accuracy:.4f}"
        is_used = result.chose_prompt or result.demonstrated
        reason = "every labelled row was used to tune the prompt" if is_used else "no true labels"
        return f"{result.data.name}, n = {result.rows:,}; {reason}, so {outcome}"
    scope = f"for “{result.labels[result.positive]}”" if len(result.labels) == 2 else "macro average"
    notes = {"accuracy": f"95% interval {metrics.interval[0]:.4f} to {metrics.interval[1]:.4f}"}
    lines = [f"{result.data.name}, n = {metrics.n:,}", ""]
    for name in ("accuracy", "precision", "recall", "f1"):
        beside = f"; published, on {published.n:,}: {published.figures[name]:.4f}" if published else ""
        lines.append(f"{name:<10} {getattr(metrics, name):.4f}  ({notes.get(name, scope)}{beside})")
    lines.append(f"Always predicting the most common label gives {metrics.majority:.4f} accuracy.")
    if len(result.labels) > 2:
        lines.append("")
        for label, (precision, recall, f1) in zip(result.labels, metrics.per_label, strict=True):
            lines.append(f"{label}: precision {precision:.4f}, recall {recall:.4f}, f1 {f1:.4f}")
    rows = [[label, *(f"{n:,}" for n in row)] for label, row in zip(result.labels, metrics.confusion, strict=True)]
    lines += ["", TextTable(["true \\ predicted", *result.labels], rows).text("left", *["right"] * len(rows))]
    return "\n".join(lines)
