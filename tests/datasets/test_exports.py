"""The exports of survey and labelling tools, and promptlab's own predictions, are read as they are downloaded."""

import io
import json
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from promptlab.datasets import grid
from promptlab.datasets.columns import label_candidates
from promptlab.datasets.sources import own_dataset
from promptlab.reporting.export import predictions, write_table
from tests.datasets.test_files import options_of, written
from tests.datasets.test_shapes import load, rows_of, workbook
from tests.refusals import refused

ROWS = [
    ("The soup came cold, again.", "food"),
    ("Our waiter forgot about us.", "staff"),
    ("The bread was two days old.", "food"),
    ("Nobody greeted us at the door.", "staff"),
]
UNLABELLED = [(text, None) for text, _ in ROWS]
QUESTION = "What should we do better,\nnext time?"


def as_sheet(rows):
    return workbook({f"A{number}": row for number, row in enumerate(rows, start=1)})


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def saved(rows, name):
    """Return the rows of a spreadsheet in the format that the name ends in."""
    if name.endswith(".zip"):
        return zipped({"My survey.csv": written(rows, None)})
    if name.endswith(".tsv"):
        return written(rows, None, delimiter="\t").encode("utf-16")
    return as_sheet(rows) if name.endswith(".xlsx") else written(rows, None).encode()


def records(rows, suffix):
    """Read these records from a file of the given format."""
    content = io.BytesIO()
    if suffix == "parquet":
        pd.DataFrame(rows).to_parquet(content)
    texts = {"json": json.dumps(rows), "jsonl": "\n".join(map(json.dumps, rows)), "csv": pd.DataFrame(rows).to_csv()}
    return load(texts.get(suffix) or content.getvalue(), f"a.{suffix}")


def qualtrics(with_ids=True):
    names = ["StartDate", "Status", "Progress", "Finished", "RecordedDate", "ResponseId", "Q1", "Q2"]
    questions = ["Start Date", "Response Type", "Progress", "Finished", "Recorded Date", "Response ID", "Category"]
    ids = [json.dumps({"ImportId": name, "timeZone": "Europe/Oslo"}) for name in names]
    rows = [
        ["2025-05-01 10:00:00", "IP Address", 100, True, "2025-05-01 10:02:11", f"R_{number}aB", label, text]
        for number, (text, label) in enumerate(ROWS)
    ]
    return [names, [*questions, QUESTION], *([ids] if with_ids else []), *rows]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx", "a.zip"])
def test_qualtrics(name):
    content = saved(qualtrics(with_ids=name != "a.xlsx"), name)
    assert rows_of(load(content, name)) == UNLABELLED
    assert rows_of(load(content, name, text_column="Q2", label_column="Q1")) == ROWS
    data = load(content, name, text_column=QUESTION, label_column="Category")
    assert (rows_of(data), len(predictions(data, {"prediction": ["food"] * 4}))) == (ROWS, 4)


def test_qualtrics_as_a_dataframe_in_the_legacy_format_and_as_json():
    frame = pd.read_csv(io.BytesIO(saved(qualtrics(), "a.csv")))
    assert rows_of(own_dataset(frame, options_of(label_column="Q1"))) == ROWS
    legacy = [["V1", "Q2", "Q1"], ["ResponseID", "Why?", "Topic"], *([f"R_{n}", *row] for n, row in enumerate(ROWS))]
    assert rows_of(load(written(legacy, None), label_column="Q1")) == ROWS
    responses = [{"responseId": "R_1", "values": {"QID2_TEXT": text}, "labels": {"QID1": one}} for text, one in ROWS]
    assert rows_of(load(json.dumps({"responses": responses}), "a.json", label_column="labels.QID1")) == ROWS


def test_a_survey_whose_extra_header_rows_were_deleted_loses_no_row():
    names, _, _, *rows = qualtrics()
    assert rows_of(load(written(rows, names), label_column="Q1")) == ROWS
    assert (
        rows_of(load(written([[7, 8, *row] for row in ROWS], ["Respondent ID", "Collector ID", "text", "label"])))
        == ROWS
    )


SURVEYMONKEY = [
    ["Respondent ID", "Collector ID", "Start Date", "Topic", "", "Rate us", "", "Anything else?"],
    ["", "", "", "Response", "Other (please specify)", "Speed", "Comments", "Open-Ended Response"],
    *([1100 + n, 42, "05/01/2025 10:00:00 AM", label, "", 3, "", text] for n, (text, label) in enumerate(ROWS)),
]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_surveymonkey(name):
    data = load(saved(SURVEYMONKEY, name), name, text_column="Anything else?", label_column="Topic")
    assert rows_of(data) == ROWS
    assert list(data.table)[3:7] == ["Topic", "Topic - Other (please specify)", "Rate us - Speed", "Rate us - Comments"]
    assert rows_of(load(saved(SURVEYMONKEY, name), name)) == UNLABELLED


def test_an_archive_gives_its_only_table(monkeypatch):
    files = {"Excel/Visit.xlsx": as_sheet(SURVEYMONKEY), "CSV/Visit.csv": written(SURVEYMONKEY, None)}
    files |= {"CSV/CollectorList.csv": "Collector ID\n42\n", "__MACOSX/CSV/._Visit.csv": "\0", "Read Me.pdf": ""}
    assert rows_of(load(zipped(files), "a.zip", label_column="Topic")) == ROWS
    monkeypatch.setattr(grid, "MAX_BYTES", 1_000_000)
    for content, code, values in (
        (
            zipped({"ann.jsonl": "{}", "bo.jsonl": "{}"}),
            "zip-with-several-tables",
            {"tables": "“ann.jsonl”, “bo.jsonl”"},
        ),
        (zipped({"2024/a.csv": "a", "2025/a.csv": "b"}), "zip-with-several-tables", {}),
        (zipped({"a.pdf": ""}), "zip-without-table", {}),
        (zipped({"a.csv": "a" * 2_000_000}), "unpacked-file-too-large", {"limit": 1}),
        (b"text\nFine\n", "damaged-zip", {}),
    ):
        with refused(code, **values):
            load(content, "a.zip")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.csv.zip"])
@pytest.mark.parametrize(
    ("stamp", "question"),
    [
        ("Timestamp", QUESTION),
        ("Timestamp", "Tell us all about your last visit!"),
        ("时间戳记", "您好，请问哪里需要改进"),
    ],
)
def test_google_forms(name, stamp, question):
    times = [datetime(2025, 5, day) if name == "a.xlsx" else f"2025/05/0{day} 9:00:00 AM GMT+2" for day in range(1, 5)]
    content = saved([[stamp, question, "Topic"], *([time, *row] for time, row in zip(times, ROWS, strict=True))], name)
    assert rows_of(load(content, name, label_column="Topic")) == ROWS
    assert load(content, name).notes[0].code == "guessed-text-column"


def test_a_first_row_that_asks_a_question_may_be_data():
    questions = [("Who wrote the first of these books?", "person"), ("Where is the river's source?", "place")]
    numbered = [(1, "Why would anyone eat here twice?"), (2, "The soup came cold, again.")]
    assert [len(load(written(rows, None))) for rows in (questions, numbered)] == [2, 2]


def annotation(*choices, **fields):
    result = {"from_name": "topic", "to_name": "text", "type": "choices", "value": {"choices": list(choices)}}
    return {"completed_by": 1, "was_cancelled": False, "ground_truth": False, "result": [result], **fields}


def tasks(*annotations):
    return [
        {"id": number, "data": {"text": text}, "annotations": given, "predictions": [annotation("model")]}
        for number, ((text, _), given) in enumerate(zip(ROWS, annotations, strict=True))
    ]


@pytest.mark.parametrize("suffix", ["json", "jsonl", "parquet"])
def test_label_studio(suffix):
    food, staff = annotation("food"), annotation("staff")
    agreed = tasks([food], [staff, food, staff], [staff, staff, annotation("food", ground_truth=True)], [staff, staff])
    assert rows_of(records(agreed, suffix)) == ROWS
    data = records(tasks([food], [], [annotation("food", was_cancelled=True)], [food, staff]), suffix)
    assert rows_of(data) == [ROWS[0], *UNLABELLED[1:]]
    assert (data.notes[0].code, data.notes[0].values["n"]) == ("annotators-tied", 1)


def test_a_column_of_annotations_never_gives_a_label_for_each_object():
    content = json.dumps(tasks(*([annotation(label, id=text)] for text, label in ROWS)))
    assert rows_of(load(content, "a.json", label_column="annotations")) == ROWS
    with refused("label-column-holds-objects", column="“predictions”"):
        load(content, "a.json", label_column="predictions")


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_flat_label_studio(suffix):
    rows = [
        {"annotation_id": 9 + n, "annotator": 1, "id": n, "lead_time": 2.5, "text": text, "topic": label}
        for n, (text, label) in enumerate(ROWS)
    ]
    assert rows_of(records(rows, suffix)) == ROWS
    several = {"choices": ["food", "staff"]}
    extra = rows[0] | {"topic": json.dumps(several) if suffix == "csv" else several}
    with refused("several-labels-in-row", n=1, example="“food, staff”", row=5):
        records([*rows, extra], suffix)


def argilla(text, values, states):
    users = [f"user-{number}" for number in range(len(values))]
    responses = {"topic.responses": values, "topic.responses.users": users, "topic.responses.status": states}
    return {"id": text[:9], "text": text, **responses, "topic.suggestion": "food", "topic.suggestion.score": 0.5}


@pytest.mark.parametrize("suffix", ["json", "jsonl", "parquet", "csv"])
def test_flat_argilla(suffix):
    rows = [argilla(text, [label, "other"], ["submitted", "discarded"]) for text, label in ROWS]
    rows += [argilla("A draft.", ["food"], ["draft"]), argilla("Pending.", [], [])]
    assert rows_of(records(rows, suffix)) == [*ROWS, ("A draft.", None), ("Pending.", None)]


def test_nested_argilla():
    def record(text, *values):
        responses = {"topic": [{"value": value, "user_id": "u"} for value in values]} if values else {}
        return {"fields": {"text": text}, "suggestions": {"topic": {"value": "food"}}, "responses": responses}

    rows = [record(text, label, label, "other") for text, label in ROWS]
    assert rows_of(records([*rows, record("Pending.")], "json")) == [*ROWS, ("Pending.", None)]
    assert own_dataset(pd.DataFrame([record(text) for text, _ in ROWS]), prompt_labels=["food", "staff"]).labels == ()
    with refused("several-labels-in-row"):
        records([*rows, record("Both.", ["food", "staff"])], "json")


@pytest.mark.parametrize("comments", [[], ["Please check this one again."]])
@pytest.mark.parametrize("suffix", ["json", "jsonl", "csv"])
def test_doccano(suffix, comments):
    rows = [{"id": n, "text": text, "label": [label], "Comments": comments} for n, (text, label) in enumerate(ROWS)]
    assert rows_of(records(rows, suffix)) == ROWS


def test_doccano_joins_labels_with_a_hash_sign():
    with refused("several-labels-in-row", n=1, example="“food#staff”"):
        load(written([*ROWS, ("Cold and rude.", "food#staff")]))
    assert load("text,label\na,C#\nb,C\nc,#1\n").labels == ("#1", "c", "c#")


def test_a_dash_is_no_label_unless_a_plus_is_one():
    assert rows_of(load(written([*ROWS, ("Hm.", "-"), ("Oh.", "—")]))) == [*ROWS, ("Hm.", None), ("Oh.", None)]
    assert load("text,label\na,+\nb,-\n").labels == ("+", "-")


AWKWARD = ["@united lost it", "'@united", "''=1+1", "'Tis fine", "-1", "'-1", "+ a plus", "' - spaced", "=A1"]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_predictions_give_back_the_texts_and_the_true_labels(tmp_path, suffix):
    labels = ["@home", "-2", None] * 3
    source = pd.DataFrame({"text": AWKWARD, "category": "old", "=chosen": labels})
    data, path = own_dataset(source, options_of(label_column="=chosen")), tmp_path / f"a{suffix}"
    for _ in range(2):  # the second file has “prediction 2” and “true_label 2”
        columns = {"prediction": "-2", "probability": np.ones(9), "top_word": "two", "truncated": False}
        columns |= {"true_label": np.array([*data.labels, None])[data.y_true], "final_label": "-2", "probability_-2": 1}
        write_table(predictions(data, columns), path)
        data = own_dataset(path)
        assert rows_of(data) == list(zip(AWKWARD, labels, strict=True))
    assert label_candidates(data.table) == ["category", "=chosen", "true_label", "true_label 2"]


def test_another_files_apostrophes_stay():
    assert rows_of(load("text\n'@united\n")) == [("'@united", None)]
