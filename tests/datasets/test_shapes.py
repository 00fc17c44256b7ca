"""Labels beside the text, headers that are not what they seem, other encodings, and odd workbooks."""

import io
import os
import zipfile
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from promptlab.datasets.columns import label_candidates
from promptlab.datasets.files import read_file
from promptlab.datasets.options import ReadOptions
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.splits import Splits
from promptlab.datasets.tables import guess_dataset
from promptlab.prompt.text import Pair
from promptlab.reporting.export import predictions, write_table
from tests.datasets.test_files import options_of
from tests.refusals import refused

TEXTS = ["The soup came cold.", '"Friendly" staff, lovely terrace.', "We will not go back", "Best noodles in town!"]


def load(content, name="a.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    return guess_dataset(read_file(name, content, options_of(**options)), name, options_of(**options))


def rows_of(data):
    return [(data.texts[row], [*data.labels, None][data.y_true[row]]) for row in np.argsort(data.rows)]


def lines(form, labels="0101"):
    return "".join(form.format(text=text, label=label) + "\n" for text, label in zip(TEXTS, labels, strict=True))


@pytest.mark.parametrize("labels", ["0101", ["food", "staff", "food", "the town"]])
@pytest.mark.parametrize("form", ["{text}\t{label}", "{label}\t{text}", "{label}\t{text}\t"])
def test_a_label_beside_a_tab(form, labels):
    assert rows_of(load(lines(form, labels), "a.txt")) == list(zip(TEXTS, labels, strict=True))


@pytest.mark.parametrize("form", ["__label__{label} {text}", "__label__{label} , {text}", "{text}\t__label__{label}"])
def test_fasttext(form):
    assert rows_of(load(lines(form), "a.txt")) == list(zip(TEXTS, "0101", strict=True))


@pytest.mark.parametrize(
    ("form", "mark"),
    [
        ("{text}@{label}", "“@”"),
        ("{label}: {text}", "“:”"),
        ("{text} ||| {label}", "“|||”"),
        ("{text}_!_{label}", "“_!_”"),
        ("[{label}] {text}", "“]”"),
        ("{label} {text}", "a space"),
    ],
)
def test_a_label_inside_the_text_is_split_off_or_refused(form, mark):
    data = load(lines(form, ["pos", "neg"] * 2), "a.txt")
    assert rows_of(data) == list(zip(TEXTS, ["pos", "neg"] * 2, strict=True))
    doubtful = lines(form, ["3", "4"] * 2)
    with refused("labels-inside-texts", finding=f"has {mark}"):
        load(doubtful, "a.txt")
    assert sorted(load(doubtful, "a.txt", label_column="none").texts) == sorted(doubtful.splitlines())


@pytest.mark.parametrize("content", [lines("{text}"), "房间干净，服务周到\n隔音很差，一夜没睡\n早餐不错，价格也好\n"])
def test_plain_lines_get_no_note(content):
    assert load(content, "a.txt").notes == ()


def test_newer_names_give_way_to_older_ones():
    assert rows_of(load("label\ttext_a\n1\t干净\n")) == [("干净", "1")]
    assert rows_of(load("message,review,label\na,b,1\n")) == [("b", "1")]
    note = load("sentence1,sentence2,label\na,b,1\n", text_column="sentence1").notes[0]
    assert (note.code, note.values["column"]) == ("second-column-unused", "“sentence2”")


def test_joined_columns_and_an_exact_name():
    content = 'title,body,"title,body"\nGoal,Late one.,whole\n,No title.,too\n'
    assert rows_of(load(content, text_column="Title, body")) == [("Goal Late one.", None), ("No title.", None)]
    assert rows_of(load(content, text_column=["body", "title"]))[0] == ("Late one. Goal", None)
    assert rows_of(load(content, text_column="title,body"))[0] == ("whole", None)


@pytest.mark.parametrize("head", ["message,topic", "utterance,intent"])
@pytest.mark.parametrize("place", [1, 2])
def test_a_row_of_header_words_is_a_row(head, place):
    rows = [("Parcel is late", "delivery"), ("Charged twice", "money"), ("Box came open", "delivery")]
    rows.insert(place, ("review", "class"))
    text, label = head.split(",")
    assert rows_of(load("\n".join([head, *map(",".join, rows)]), text_column=text, label_column=label)) == rows


def test_a_title_as_wide_as_the_table_is_named_and_can_be_kept():
    content = "Export,March\ntext,label\na,1\n"
    note = load(content).notes[0]
    assert (note.code, note.values["title"]) == ("title-rows-left-out", "“Export, March”")
    assert load(f"Export\n{content.partition(chr(10))[2]}").notes == ()
    assert len(read_file("a.csv", content.encode(), ReadOptions(header=False)).cells) == 3


def test_the_header_can_be_set_both_ways():
    survey = b"What did you think of the film?,Again?\nA marvel.,yes\nI left.,no\n"
    assert (read_file("a.csv", survey).header, len(read_file("a.csv", survey).cells)) == (True, 2)
    assert list(read_file("a.csv", survey, ReadOptions(header=False)).cells) == ["column 1", "column 2"]
    assert [len(load("Dull\nFine\n", header=header)) for header in (None, False)] == [1, 2]
    assert [len(load("Dull\nFine\n", "a.txt", header=header)) for header in (None, True)] == [2, 1]
    note = load("Dull\nFine\n").notes[0]
    assert (note.code, note.values["row"]) == ("first-row-as-header", "“Dull”")


def test_a_label_column_with_an_unknown_name_is_offered():
    data = load("Id,Text,Team\n" + "".join(f"{n},Ticket {n},{'ab'[n % 2]}\n" for n in range(6)))
    assert label_candidates(data.table) == ["Team"]
    assert [(note.code, note.values) for note in data.notes] == [("no-label-column", {"columns": "“Team”"})]


def test_missing_labels_and_an_empty_file():
    assert load("text,label\na,n/a\nb,NA\nc,good\nd,NULL\ne,none\n").labels == ("good", "none")
    assert load("text,label\na,EU\nb,NA\n").labels == ("eu", "na")
    with refused("file-without-rows"):
        load("\n", "a.jsonl")


def workbook(cells):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet()
        for place, row in cells.items():
            sheet.write_row(place, row)
    return content.getvalue()


def test_a_workbook_with_a_broken_style_and_a_carriage_return():
    content = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook({"A1": ["text"], "A2": ["a\r\nb\rc"]}))) as old,
        zipfile.ZipFile(content, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</fills>", b"<fill/></fills>"))
    assert rows_of(load(content.getvalue(), "a.xlsx")) == [("a\nb\nc", None)]


def test_a_far_away_cell_is_named():
    with refused("sheet-too-large", column="XFD", row=1_048_576):
        load(workbook({"A1": ["text"], "XFD1048576": ["x"]}), "a.xlsx")


def test_a_parquet_date_beyond_python():
    content, far = io.BytesIO(), pa.array([10**15, None], pa.timestamp("ms"))
    parquet.write_table(
        pa.table({"text": ["a", "b"], "at": far, "all": pa.ListArray.from_arrays([0, 1, 2], far)}), content
    )
    data = load(content.getvalue(), "a.parquet")
    assert rows_of(data) == [("a", None), ("b", None)]
    assert data.table["at"][0].startswith("33658-")


def test_predictions_line_up_with_the_workbook(tmp_path):
    rows = {
        "A1": ["text", "label", "at"],
        "A3": [" a ", "glad", date(2024, 1, 5)],
        "A5": ["b", "sad", datetime(2024, 2, 1, 9, 30)],
        "A6": ["", "", 7],
    }
    data = load(workbook(rows), "a.xlsx", label_map={"glad": 1, "sad": 0})
    columns = {"prediction": ["positive"] * 2, "true_label": [("negative", "positive")[one] for one in data.y_true]}
    write_table(predictions(data, columns), tmp_path / "a.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values) == [
        ("text", "label", "at", "prediction", "true_label"),
        (None,) * 5,
        (" a ", "glad", datetime(2024, 1, 5), "positive", "positive"),
        (None,) * 5,
        ("b", "sad", datetime(2024, 2, 1, 9, 30), "positive", "negative"),
        (None, None, 7, None, None),
    ]
    assert data.empty_rows == (2,)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), encoding="utf-8-sig") as pipe:
        write_table(pd.DataFrame({"text": ["a"]}), tmp_path / "pipe")
        assert pipe.read() == "text\na\n"


def test_pairs_hash_both_texts_and_only_when_both_are_used():
    table = pd.DataFrame({"premise": ["a", "a", "c"], "hypothesis": ["b", "c", ""], "label": [0, 1, 1]})
    pairs = own_dataset(table, ReadOptions(second_column="hypothesis"))
    assert rows_of(pairs) == [(Pair("a", "b"), "0"), (Pair("a", "c"), "1")]
    assert (len(set(pairs.hashes)), pairs.empty_rows, pairs.notes) == (2, (2,), ())
    assert own_dataset(table, options_of("premise")).hashes == own_dataset(table[["premise"]]).hashes


@pytest.mark.parametrize(
    ("marks", "test", "tuning"),
    [("Train,dev,TEST,test,train,", "cd", "ab"), ("train,val,val,train,train,train", "bc", "adf")],
)
def test_a_split_column(marks, test, tuning):
    data = own_dataset(pd.DataFrame({"text": list("abcdcf"), "set": marks.split(",")}), ReadOptions(split_column="set"))
    assert (sorted(Splits(data).test.texts), sorted(Splits(data).tuning.texts)) == (list(test), list(tuning))
    assert data.notes[0].code == "rows-in-neither-split"


@pytest.mark.parametrize(
    ("marks", "code", "values"),
    [(["train", "fold 2"], "unknown-split-values", {"values": "“fold 2”"}), (["train"] * 2, "no-test-rows", {})],
)
def test_a_split_column_that_decides_nothing(marks, code, values):
    with refused(code, column="“set”", **values):
        own_dataset(pd.DataFrame({"text": ["a", "b"], "set": marks}), ReadOptions(split_column="set"))
