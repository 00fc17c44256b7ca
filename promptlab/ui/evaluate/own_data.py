"""The visitor's own data: uploading it, and saying how it is to be read."""

import json
from dataclasses import replace
from math import inf
from typing import Any

import gradio as gr

from promptlab.datasets.files import SUFFIXES, file_content
from promptlab.datasets.grid import MAX_ROWS
from promptlab.engine.starting import runnable_start
from promptlab.errors import PromptlabError
from promptlab.prompt.labels import clean_label
from promptlab.reporting.formatting import counted
from promptlab.serving.uploads import Upload
from promptlab.ui.app.visit import Visit
from promptlab.ui.app.workspace import OWN_DATA, Draft, Step, Workspace
from promptlab.ui.evaluate import file_form
from promptlab.ui.framework.components import file_button, fixed, panel, read_asset
from promptlab.ui.framework.drawing import Drawing
from promptlab.ui.framework.markup import button, html, note, row, when
from promptlab.ui.framework.part import Part, choosing


def _layout() -> None:
    with gr.Column(elem_id="own-data", min_width=0):
        panel("data-summary")
        with gr.Column(elem_id="data-form", min_width=0):
            with gr.Row(elem_classes="buttons"):
                file_button("upload", "Upload a file", SUFFIXES)
                fixed(read_asset(__file__, "paste.html"), "pasted")
            panel("data-details")
        panel("data-line", "label-map")


def _take(visit: Visit, name: str, content: bytes, **reading: Any) -> Workspace:
    """A file that cannot be read leaves the earlier one in place. The form stays open while it needs an answer."""
    visit.services.uploads.unread.pop(visit.visitor, None)
    try:
        upload = Upload.read(name, content, [clean_label(label) for _, label in visit.draft.words], **reading)
    except PromptlabError as error:
        if "encoding" in str(error):
            visit.services.uploads.unread[visit.visitor] = name, content
        raise
    visit.services.uploads.put(visit.visitor, upload)
    return visit.workspace.choose(split="test", data_open=bool(reading) or file_form.raises_doubt(upload))


def _read_file(visit: Visit, file: str) -> Workspace:
    path = visit.receive(file)
    return _take(visit, path.name, file_content(path))


def _read_pasted(visit: Visit, text: str) -> Workspace:
    content, most = text.encode(), visit.limits.upload_bytes
    if len(content) > most:
        raise PromptlabError(f"The pasted text is over the limit of {most // 1_000_000} MB.", "data")
    return _take(visit, "pasted.txt", content)


def _upload(visit: Visit) -> Upload:
    if visit.upload is None:
        raise PromptlabError("The server no longer has your file. Upload it again.", "data")
    return visit.upload


def _set_encoding(visit: Visit, encoding: str) -> Workspace:
    name, content = visit.services.uploads.unread.get(visit.visitor) or (_upload(visit).name, _upload(visit).content)
    return _take(visit, name, content, encoding=encoding or None)


def _set_header(visit: Visit, flag: str) -> Workspace:
    upload = _upload(visit)
    return _take(visit, upload.name, upload.content, encoding=upload.encoding, header=flag == "true")


def _change(visit: Visit, **changes: Any) -> Workspace:
    visit.services.uploads.put(visit.visitor, replace(_upload(visit), **changes))
    return visit.workspace


def _choose_texts(visit: Visit, columns: list[str], second: str | None = None) -> Workspace:
    visit.services.uploads.put(visit.visitor, _upload(visit).with_texts(columns, second))
    return visit.workspace


def _map_label(visit: Visit, pair: str) -> Workspace:
    old, new = json.loads(pair)
    return _change(visit, label_map=_upload(visit).label_map | {old: new})


def _start_from_labels(visit: Visit, _value: str) -> Workspace:
    start = runnable_start(visit.load_model, replace(_upload(visit), label_map={}).data)
    visit.outbox.message = note(start.description)
    workspace = _change(visit, label_map={}).take(Step(Draft.of(start.prompt, OWN_DATA)))
    return workspace.choose(data_open=False)


def _draw(visit: Visit, drawing: Drawing) -> None:
    drawing.clear("data-summary", "data-details", "label-map")
    if visit.task.is_public:
        return
    upload, limits = visit.upload, visit.limits
    if upload is None:
        kept = f" Only you see it, and it is deleted after {limits.idle_minutes:.0f} idle minutes."
        drawing["data-summary"] = html('<h2 class="unfolded">Your file</h2>')
        drawing["data-details"] = note(
            f"CSV, TSV, XLSX, JSON, Parquet or text, up to {limits.upload_bytes // 1_000_000} MB and {MAX_ROWS:,} rows."
            + when(limits.idle_minutes < inf, kept)
        )
    else:
        is_open = visit.choices.data_open or visit.own_data is None
        size = counted(len(upload.table.cells), "row")
        title = html('<h2 class="{}">{}: {}</h2>', when(is_open, "unfolded"), upload.name, size)
        switch = button("Done" if is_open else "Change the file or its columns", "data_open", not is_open)
        drawing["data-summary"] = row(title, switch if visit.own_data else "")
        drawing["data-details"] = file_form.columns(upload)
        drawing["label-map"] = file_form.labels(upload, visit.prompt.labels if visit.prompt else ())
    if unread := visit.services.uploads.unread.get(visit.visitor):
        drawing["data-details"] = row(file_form.encodings(f"Encoding of {unread[0]}", None))


OWN_DATA_PART = Part(
    "Your file",
    _layout,
    _draw,
    {
        "data-line": {
            **choosing("data_open"),
            "upload": _read_file,
            "paste-texts": _read_pasted,
            "encoding": _set_encoding,
            "header": _set_header,
            "text-columns": lambda visit, names: _choose_texts(visit, json.loads(names)),
            "pair-columns": lambda visit, names: _choose_texts(visit, json.loads(names)[:1], json.loads(names)[1]),
            "label-column": lambda visit, name: _change(visit, label_column=name or None, label_map={}),
            "second-column": lambda visit, name: _change(visit, second_column=name or None),
            "split-column": lambda visit, name: _change(visit, split_column=name or None),
            "share": lambda visit, share: _change(visit, tuning_percent=int(share)),
            "map-label": _map_label,
            "start-from-labels": _start_from_labels,
        }
    },
)
