"""Which data the page works on: IMDB or the visitor's own, the test rows or the tuning rows."""

import json
from math import inf

import gradio as gr
from markupsafe import Markup

from promptlab.datasets.dataset import DEFAULT_TUNING_PERCENT, Dataset
from promptlab.datasets.files import MAX_ROWS, SUFFIXES, read_pasted, read_table
from promptlab.datasets.headers import cell_text
from promptlab.datasets.tables import NO_COLUMN
from promptlab.datasets.task import default_task
from promptlab.engine.cautions import CHINESE
from promptlab.errors import PromptlabError
from promptlab.prompt.labels import match_labels
from promptlab.reporting.formatting import counted
from promptlab.serving.uploads import Upload, Uploads, uploaded_file
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor
from promptlab.ui.markup import button, html, join, note, panel, select, shortened, table

_SHARES = (0, 10, 20, 30, 40, 50)
_TOPIC = {"template": "[X] This is about [MASK]."}
_CHINESE_TOPIC = {"template": "[X]这是关于[MASK]的。", "model": "bert-base-chinese"}


class DataChoice:
    def __init__(self, context: Context, editor: Editor) -> None:
        self._engine, self._editor, self._uploads = context.engine, editor, Uploads(context.engine.store)
        self._limits = context.limits
        context.visitors.when_gone.append(self._uploads.forget)
        with gr.Row(elem_id="data-row"):
            self.source = gr.Radio(
                [("IMDB", "imdb"), ("My own data", "own")], value="imdb", label="Data", min_width=215
            )
            self.split = gr.Radio([("Test", "test"), ("Tuning", "tuning")], value="test", label="Rows", min_width=165)
            self.size = gr.Radio(
                [("100", "100"), ("1,000", "1000"), ("All", "all")],
                value="all",
                label="How many",
                min_width=265,
                elem_id="size",
            )
            self.start = gr.Button("Start", variant="primary", min_width=70)
            self.stop = gr.Button("Stop", interactive=False, min_width=70)
        with gr.Column(elem_id="own-data"):
            with gr.Row(elem_id="own-row"):
                self.file = gr.UploadButton(
                    "Upload a file", file_types=SUFFIXES, min_width=130, scale=0, elem_id="upload"
                )
                self.pasted = gr.Textbox(
                    show_label=False,
                    max_lines=4,
                    lines=2,
                    placeholder="or paste texts, one a line",
                    scale=1,
                    elem_id="pasted",
                )
                use = gr.Button("Use pasted texts", min_width=150, scale=0)
            self.line, self.details = panel("data-line"), panel("data-details")
        context.register(drawn=[self.details], source=self.source, split=self.split, size=self.size)
        context.on(self.file.upload, self._read_file, self.line, [self.split], [self.file])
        context.on(use.click, self._read_pasted, self.line, [self.split], [self.pasted])
        actions = {
            "text": lambda visit, name: self._uploads.change(visit.visitor, text_column=name or None),
            "label": lambda visit, name: self._uploads.change(visit.visitor, label_column=name or None, label_map={}),
            "share": lambda visit, share: self._uploads.change(visit.visitor, tuning_percent=int(share)),
            "map": self._map_label,
            "adopt": self._adopt_labels,
        }
        context.on_action([self.details], actions, self.line, editor.outputs)

    def upload(self, visit: Visit) -> Upload | None:
        return self._uploads.get(visit.visitor) if visit[self.source] == "own" else None

    def own(self, visit: Visit) -> Dataset | None:
        """The visitor's own data, if it is chosen and ready."""
        try:
            upload = self.upload(visit)
            return upload.data if upload else None
        except PromptlabError:
            return None

    def chosen(self, visit: Visit) -> Dataset:
        return self.data(visit, visit[self.split])

    def data(self, visit: Visit, split: str) -> Dataset:
        """Asking for a file's tuning rows sets some aside, if there are none yet."""
        if visit[self.source] == "imdb":
            try:
                return self._engine.dataset(default_task(), split)
            except PromptlabError:  # a run says what is wrong, when it needs the texts
                if packed := self._engine.without_texts(default_task(), split):
                    return packed
                raise
        upload = self.upload(visit)
        if upload is None:
            raise PromptlabError("Upload a file, or paste some texts.", "data")
        if upload.text_column is None or upload.label_column is None:
            raise PromptlabError(
                f"Choose the {'text' if upload.text_column is None else 'label'} column above.", "data"
            )
        if split == "tuning" and not upload.tuning_percent:
            upload.data.set_aside(DEFAULT_TUNING_PERCENT)  # refuses a file too small to share
            self._uploads.change(visit.visitor, tuning_percent=DEFAULT_TUNING_PERCENT)
            return self.data(visit, split)
        return upload.data.tuning if split == "tuning" and upload.data.tuning else upload.data

    def limit(self, visit: Visit, data: Dataset) -> int:
        return len(data) if visit[self.size] == "all" else min(len(data), int(visit[self.size]))

    def _read_file(self, visit: Visit) -> None:
        path = uploaded_file(visit[self.file])
        self._take(visit, Upload.guessed(path.name, read_table(path)))

    def _read_pasted(self, visit: Visit) -> None:
        text, most = visit[self.pasted] or "", self._limits.upload_bytes
        if len(text) > most:
            raise PromptlabError(f"The pasted text is over the limit of {most // 1_000_000} MB.", "data")
        self._take(visit, Upload.guessed("pasted texts", read_pasted(text)))

    def _take(self, visit: Visit, upload: Upload) -> None:
        self._uploads.put(visit.visitor, upload)
        visit[self.split] = "test"

    def _map_label(self, visit: Visit, pair: str) -> None:
        if upload := self.upload(visit):
            old, new = json.loads(pair)
            self._uploads.change(visit.visitor, label_map=upload.label_map | {old: new})

    def _adopt_labels(self, visit: Visit, _value: str) -> None:
        if upload := self.upload(visit):
            words = [[label.replace("_", " "), label] for label in upload.own_labels]
            topic = _CHINESE_TOPIC if CHINESE.search("".join(upload.own_labels)) else _TOPIC
            self._editor.change(visit, **topic, words=words, rule="mean", calibration="content-free")
            self._uploads.change(visit.visitor, label_map={})

    def draw(self, visit: Visit) -> None:
        upload = self.upload(visit)
        if upload is None:
            limits = f"up to {self._limits.upload_bytes // 1_000_000} MB and {MAX_ROWS:,} rows"
            if self._limits.idle_minutes < inf:
                idle = counted(int(self._limits.idle_minutes), "minute")
                limits += f". Only you can see it, and the server deletes it once you have been idle for {idle}"
            visit[self.details] = note(f"CSV, TSV, XLSX, JSON Lines, JSON, Parquet or plain text; {limits}.")
            return
        columns = [(name, name) for name in upload.table.columns]
        choices = [
            select("Text column", "text", [("choose…", ""), *columns], upload.text_column),
            select("Label column", "label", [("choose…", ""), ("no labels", NO_COLUMN), *columns], upload.label_column),
            select("Tuning share", "share", [(f"{share}%", share) for share in _SHARES], upload.tuning_percent),
        ]
        opening = upload.table.iloc[:3, :8]
        preview = table(
            opening.columns, ([shortened(cell_text(cell), 70) for cell in row] for row in opening.to_numpy())
        )
        visit[self.details] = html(
            '<h2>{}: {}</h2>{}<div class="chips choices">{}</div>{}',
            upload.name, counted(len(upload.table), "row"), preview, join(choices), self._labels(visit, upload),
        )  # fmt: skip

    def _labels(self, visit: Visit, upload: Upload) -> Markup:
        """A mapping, where the file's labels do not meet the table's by name."""
        try:
            theirs = upload.own_labels
        except PromptlabError:
            return Markup()  # the status line gives the reason
        if not visit.prompt or not theirs or (not upload.label_map and _meet(visit.prompt.labels, theirs)):
            return Markup()
        menus = []
        for old in theirs:
            targets = dict.fromkeys([old, *visit.prompt.labels, ""])
            names = {old: old if old in visit.prompt.labels else "choose…", "": "no label"}
            options = [(names.get(new, new), json.dumps([old, new])) for new in targets]
            menus.append(select(f"{old} →", "map", options, json.dumps([old, upload.label_map.get(old, old)])))
        adopt = button("Start from this file's labels", "adopt", kind="main") if len(theirs) > 1 else ""
        return html('<div class="chips choices">{}<span>or map them:</span>{}</div>', adopt, join(menus))


def _meet(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    try:
        match_labels(ours, theirs, "")
    except PromptlabError:
        return False
    return True
