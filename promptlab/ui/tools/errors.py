"""The texts behind one cell of the matrix, and how the scores are spread."""

from math import ceil

import gradio as gr
from markupsafe import Markup

from promptlab.datasets.public import load_split
from promptlab.datasets.task import default_task
from promptlab.engine.results import Evaluation
from promptlab.errors import quoted
from promptlab.reporting import charts
from promptlab.reporting.formatting import counted, percent
from promptlab.scoring import Floats
from promptlab.ui.context import Context, Visit
from promptlab.ui.evaluate import Evaluate
from promptlab.ui.figures import accuracy_with_interval
from promptlab.ui.markup import button, html, join, note, panel, select, table
from promptlab.ui.playground import Playground
from promptlab.workbench.failures import by_cut, cell_rows, lead

_PAGE = 5
_NEEDS_RESULT = "This needs a result on data with true labels."


class CellTexts:
    def __init__(self, context: Context, evaluate: Evaluate, playground: Playground) -> None:
        with gr.Row(elem_id="cell-row"):
            self.cell = panel("cell")
            self.search = gr.Textbox(
                label="Search", show_label=False, placeholder="Search these texts", max_lines=1, min_width=200
            )
        self.texts, line = panel("cell-texts"), panel("cell-line")
        context.register(drawn=[self.cell, self.texts], search=self.search)
        actions = {
            "true": lambda visit, label: visit.memory.update({"true": label}),
            "predicted": lambda visit, label: visit.memory.update({"predicted": label}),
            "page": lambda visit, page: visit.memory.update({"page": (visit.memory.get("listing"), int(page))}),
            "fetch": lambda visit, _: load_split(default_task(), visit[evaluate.choice.split]),
            "open": lambda visit, row: playground.open_row(visit, evaluate.choice.chosen(visit), int(row)),
        }
        context.on_action([self.cell, self.texts], actions, line, playground.outputs)

    def draw(self, visit: Visit, result: Evaluation | None) -> None:
        if result is None or result.metrics is None:
            visit[self.cell], visit[self.texts] = "", note(_NEEDS_RESULT)
            return
        labels, cell, menus = result.labels, [], []
        for side, default in (("true", 0), ("predicted", 1)):
            label = visit.memory.get(side)
            cell.append(labels.index(label) if label in labels else default)
            title = "True label" if side == "true" else "predicted as"
            menus.append(select(title, side, [(name, name) for name in labels], labels[cell[-1]]))
        visit[self.cell] = html('<div class="chips choices">{}</div>', join(menus))
        if result.data.texts is None:
            visit[self.texts] = note(
                "The reviews themselves are not on this machine.", "info", button("Get IMDB (20 MB)", "fetch")
            )
        else:
            visit[self.texts] = self._listing(visit, result, cell[0], cell[1])

    def _listing(self, visit: Visit, result: Evaluation, truth: int, predicted: int) -> Markup:
        search = visit[self.search] or ""
        rows, confidence = cell_rows(result, truth, predicted, search)
        visit.memory["listing"] = listing = truth, predicted, search
        paged, page = visit.memory.get("page", (None, 0))
        pages = max(1, ceil(len(rows) / _PAGE))
        page = min(max(page, 0), pages - 1) if paged == listing else 0
        shown = slice(page * _PAGE, (page + 1) * _PAGE)
        entries = [
            [
                percent(sure),
                excerpt((result.data.texts or [])[row], search),
                button("Open", "open", row, hint="In the Playground"),
            ]
            for row, sure in zip(rows[shown].tolist(), confidence[shown].tolist(), strict=True)
        ]
        steps = {"Previous": -1, "Next": 1} if pages > 1 else {}  # they wrap round, so neither moves under the focus
        turns = [button(name, "page", (page + step) % pages) for name, step in steps.items()]
        summary = f"{counted(len(rows), result.data.task.noun)}, most confident first. Page {page + 1:,} of {pages:,}."
        return (table(["Confidence", "Text", ""], entries) if entries else Markup()) + note(summary, "info", *turns)


def excerpt(text: str, around: str = "", length: int = 240) -> str:
    start = max(0, text.lower().find(around.strip().lower()) - length // 3)
    return "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))


class Spread:
    def __init__(self, context: Context) -> None:
        self.histogram = gr.Plot(show_label=False, container=False, visible=False, elem_id="histogram")
        self.cut = panel("cut")
        context.register(drawn=[self.histogram, self.cut])

    def draw(self, visit: Visit, result: Evaluation | None) -> None:
        if result is None or result.metrics is None:
            visit.plot(self.histogram, None)
            visit[self.cut] = note(_NEEDS_RESULT)
            return
        scores, truth = result.label_scores[result.labelled], result.truth[result.labelled]
        values: Floats
        if len(result.labels) == 2:
            values, title = scores[:, 1] - scores[:, 0], f"Log-odds of {quoted(result.labels[1], 20)}"
        else:
            values, title = lead(scores, truth), "The true label's lead: right of 0 is correct"
        visit.plot(self.histogram, charts.score_histogram(values, truth, result.labels, title))
        rows = ([name, f"{metrics.n:,}", accuracy_with_interval(metrics)] for name, metrics in by_cut(result).items())
        visit[self.cut] = table(["Texts", "n", "Accuracy (95% interval)"], rows)
