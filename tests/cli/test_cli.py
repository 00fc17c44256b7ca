import csv
import json

import pytest

from promptlab.cli import main
from promptlab.model import checkpoint
from tests import tiny


@pytest.fixture
def run(capsys, tiny_model, small_imdb):
    def call(command, *arguments, model=True):
        capsys.readouterr()
        status = main([*command.split(), *(["--model", folder] if model else []), *map(str, arguments)])
        return status, *capsys.readouterr()

    folder = tiny_model()
    return call


def test_score_json(run):
    status, out, _ = run(
        "score", "The film was good.", "--json", "--words", "good=1, dull=0,", "--template", "[X] [MASK]"
    )
    result = json.loads(out)
    assert (status, result["truncated"]) == (0, False)
    assert [(word["word"], word["label"]) for word in result["words"]] == [("good", "1"), ("dull", "0")]
    assert sum(word["probability"] for word in result["words"]) == pytest.approx(1)
    assert result["label"] == max(result["words"], key=lambda word: word["log_probability"])["label"]


def test_score_says_how_much_was_cut(run):
    assert "read 12 of its 30 tokens" in run("score", "good " * 30, "--max-tokens", 20)[1]


def test_evaluate_json_with_progress_on_standard_error(run):
    _, out, err = run("evaluate", "--json", "--limit", 40)
    result = json.loads(out)
    (tn, fp), (fn, tp) = result["confusion"]
    assert (result["n"], result["encoded"], tn + fp + fn + tp) == (40, 40, 40)
    assert (result["accuracy"], result["recall"]) == pytest.approx(((tn + tp) / 40, tp / (tp + fn)))
    assert result["encode_seconds"] > 0
    assert err.index("Encoding 40 texts") < err.index("40/40")
    assert json.loads(run("evaluate", "--json", "--split", "tuning")[1])["n"] == 240


def test_an_extra_pass_is_announced(run):
    assert "Encoding 60 texts again, for the words of 2 tokens" in run("evaluate", "--words", "good=1,not good=0")[2]


def test_predictions_keep_row_order_and_hold_no_formula(run, small_imdb, tmp_path):
    tiny.reviews(4).assign(text=["=1+1", '@x, "y"\nz', "-é", "plain"]).to_parquet(small_imdb / "test.parquet")
    run("evaluate", "--predictions", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        head, *rows = csv.reader(file)
    assert head[:3] == ["text", "label", "prediction"]
    assert [row[:2] for row in rows] == [["'=1+1", "0"], ['\'@x, "y"\nz', "0"], ["'-é", "1"], ["plain", "1"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "x", "--template", "no blank"], "Add [MASK]"),
        (["score", "x", "--words", "good,bad"], "“good” has no label"),
        (["score", "x", "--preset", "best"], "The presets are baseline"),
        (["score", "x", "--prompt", "missing.json"], "Cannot read missing.json"),
        (["score", "x", "--model", "not a model"], "“not a model” is not a folder here"),
        (["score", "x" * 200_001], "the limit is 200,000"),
        (["evaluate", "--limit", "0"], "not a whole number above 0"),
        (["evaluate", "--predictions", "no/such/folder.csv"], "Cannot write"),
        (["evaluate", "--words", "good=happy,bad=sad"], "“negative”, “positive”"),
    ],
    ids=range(9),
)
def test_a_refusal_is_one_plain_line_and_status_2(run, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_build_then_verify_then_use_a_pack(run, own_cache):
    assert run("pack build", "mine", "--limit", 30)[0] == 0
    (own_cache / "states.sqlite").unlink()
    assert run("pack verify", "mine", "--rows", 5, model=False)[1].startswith("mine: sound; 5 of 60 rows")
    assert json.loads(run("evaluate", "--json")[1])["encoded"] == 30


def test_fetch_gets_each_presets_model_and_imdb(run, monkeypatch):
    located = []
    monkeypatch.setattr(checkpoint, "locate", located.append)
    status, out, _ = run("fetch", model=False)
    assert {"bert-base-uncased", "bert-base-chinese"} <= set(located)
    assert (status, out.splitlines()[-1]) == (0, "IMDB is on disk.")


def test_every_command_takes_a_file(run, tmp_path):
    path = tmp_path / "mine.csv"
    tiny.reviews(50).assign(label=["sad", "happy"] * 25).set_axis(["body", "mood"], axis=1).to_csv(path)
    data = ["--data", path, "--text-column", "Body", "--label-column", "mood", "--json"]
    assert "“happy”, “sad”" in run("evaluate", *data)[2]
    data += ["--map-labels", "happy=positive,sad=negative"]
    shares = [[], ["--tuning-share", "30"], ["--split", "tuning"]]
    assert [json.loads(run("evaluate", *data, *share)[1])["n"] for share in shares] == [50, 35, 10]
    assert list(json.loads(run("suggest", *data)[1])) == ["negative", "positive"]
    assert [entry["n"] for entry in json.loads(run("sweep", "[MASK]", "It was [MASK]", *data)[1])] == [10, 10]
    assert "names the data file itself" in run("evaluate", *data, "--predictions", path)[2]
    assert "No label column is in use" in run("evaluate", *data[:4])[2]


def test_a_files_encoding_header_and_columns(run, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("What did you think of it?,More,Mood\nХорошо,good,1\nПлохо,bad,0\n", encoding="cp1251")
    assert "Choose the text column (--text-column)" in run("evaluate", "--data", path)[2]
    data = ["--data", path, "--text-column", "column 1,column 2", "--predictions", tmp_path / "out.csv"]
    notes = run("evaluate", *data)[2]
    assert all(option in notes for option in ("(--encoding)", "(--header or --no-header)", "(--label-column)"))
    data[3] = "more"
    status, out, notes = run("evaluate", *data, "--label-column", "mood", "--encoding", "cp1251", "--header", "--json")
    assert (status, json.loads(out)["n"], "--encoding" in notes) == (0, 2, False)
    assert "Хорошо,good,1," in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_rows_that_chose_the_words_are_not_tested_in_silence(run, tmp_path):
    tiny.reviews(60).to_csv(tmp_path / "mine.csv")
    data, built = ["--data", tmp_path / "mine.csv"], tmp_path / "built.json"
    assert "--tuning-share 40" in run("suggest", *data, "--tuning-share", 40, "--build", built)[2]
    shares = [[], ["--tuning-share", 10], ["--tuning-share", 40]]
    warned = ["pass --tuning-share 40" in run("evaluate", *data, "--prompt", built, *share)[2] for share in shares]
    assert warned == [True, True, False]
    assert "--tuning-share" not in run("evaluate", *data)[2]


def test_predictions_that_cannot_be_written_are_refused_before_the_run(run, tmp_path, encoded):
    path = tmp_path / "mine.csv"
    path.write_text("text\n" + "good " * 8_000)
    assert "of an Excel cell" in run("evaluate", "--data", path, "--predictions", tmp_path / "out.xlsx")[2]
    assert "Cannot write" in run("evaluate", "--data", path, "--predictions", path / "out.csv")[2]
    assert not encoded


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_full_disk_leaves_the_figures_and_the_earlier_file(run, tmp_path, name):
    resource = pytest.importorskip("resource")
    run("evaluate", "--predictions", tmp_path / name)
    earlier, limits = (tmp_path / name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, limits[1]))
    try:
        status, out, err = run("evaluate", "--predictions", tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, (tmp_path / name).read_bytes()) == (2, earlier)
    assert "accuracy" in out
    assert f"Cannot write {name}" in err
