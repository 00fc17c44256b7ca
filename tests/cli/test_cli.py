import csv
import json

import pytest

from promptlab.cli import main
from promptlab.datasets.task import tasks
from promptlab.model import checkpoint
from tests import tiny
from tests.datasets.test_tasks import SIXTH, add_task, save_copy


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


def test_score_says_how_much_was_truncated(run):
    assert "truncated to 12 of its 30 tokens" in run("score", "good " * 30, "--max-tokens", 20)[1]


def test_evaluate_json_with_progress_on_standard_error(run):
    _, out, err = run("evaluate", "--json", "--limit", 40)
    result = json.loads(out)
    (tn, fp), (fn, tp) = result["confusion"]
    assert (result["n"], result["encoded"], tn + fp + fn + tp) == (40, 40, 40)
    assert (result["accuracy"], result["recall"]) == pytest.approx(((tn + tp) / 40, tp / (tp + fn)))
    assert result["encode_seconds"] > 0
    assert err.index("Processing 40 texts") < err.index("40/40")
    assert json.loads(run("evaluate", "--json", "--split", "tuning")[1])["n"] == 240


def test_an_extra_pass_is_announced(run):
    assert (
        "Processing 60 texts again, for the label words that have 2 tokens"
        in run("evaluate", "--words", "good=1,not good=0")[2]
    )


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
        (["score", "x", "--model", "not a model"], "“not a model” is not a local folder"),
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
    assert run("pack verify", "mine", "--rows", 5, model=False)[1].startswith("mine: OK; 5 of 60 rows")
    assert json.loads(run("evaluate", "--json")[1])["encoded"] == 30


def test_fetch_gets_each_presets_model_and_each_task(run, monkeypatch, tmp_path):
    located = []
    monkeypatch.setenv("PROMPTLAB_DATA", str(tmp_path))
    for task in tasks().values():
        save_copy(task, tmp_path)
    monkeypatch.setattr(checkpoint, "locate", located.append)
    status, out, _ = run("fetch", model=False)
    assert {"bert-base-uncased", "bert-base-chinese", "flan-t5-base"} <= set(located)
    assert (status, out.splitlines()[-len(tasks()) :]) == (0, [f"{task.name} is on disk." for task in tasks().values()])


def test_every_command_takes_a_file(run, tmp_path):
    path = tmp_path / "mine.csv"
    tiny.reviews(50).assign(label=["sad", "happy"] * 25).set_axis(["body", "mood"], axis=1).to_csv(path)
    data = ["--data", path, "--text-column", "Body", "--label-column", "mood", "--json"]
    assert "“happy”, “sad”" in run("evaluate", *data)[2]
    data += ["--map-labels", "happy=positive,sad=negative"]
    shares = [[], ["--tuning-share", "30"], ["--split", "tuning"]]
    assert [json.loads(run("evaluate", *data, *share)[1])["n"] for share in shares] == [50, 34, 40]
    assert list(json.loads(run("suggest", *data)[1])) == ["negative", "positive"]
    assert [entry["n"] for entry in json.loads(run("sweep", "[MASK]", "It was [MASK]", *data)[1])] == [40, 40]
    assert "(the data file)" in run("evaluate", *data, "--predictions", path)[2]
    assert "No label column is in use" in run("evaluate", *data[:4])[2]


def test_a_files_encoding_header_and_columns(run, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("What did you think of it?,More,Mood\nХорошо,good,1\nПлохо,bad,0\n", encoding="cp1251")
    assert "Use --text-column." in run("evaluate", "--data", path)[2]
    data = ["--data", path, "--text-column", "What did you think of it?,More", "--predictions", tmp_path / "out.csv"]
    notes = run("evaluate", *data)[2]
    assert all(option in notes for option in ("Use --encoding.", "Use --label-column."))
    path.with_name("bare.csv").write_text("Dull\nFine\n")
    assert "Use --no-header." in run("evaluate", "--data", path.with_name("bare.csv"))[2]
    data[3] = "more"
    status, out, notes = run("evaluate", *data, "--label-column", "mood", "--encoding", "cp1251", "--header", "--json")
    assert (status, json.loads(out)["n"], "--encoding" in notes) == (0, 2, False)
    assert "Хорошо,good,1," in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_rows_that_chose_the_words_are_not_tested(run, tmp_path):
    tiny.reviews(60).to_csv(tmp_path / "mine.csv")
    data, built = ["--data", tmp_path / "mine.csv"], tmp_path / "built.json"
    run("suggest", *data, "--tuning-share", 40, "--build", built)
    shares = [[], ["--tuning-share", 10], ["--tuning-share", 40]]
    results = [json.loads(run("evaluate", *data, "--prompt", built, *share, "--json")[1]) for share in shares]
    assert [(result["n"], result["chose_prompt"]) for result in results] == [(36, 24), (36, 18), (36, 0)]
    assert json.loads(run("evaluate", *data, "--json")[1])["n"] == 60


def test_predictions_that_cannot_be_written_are_refused_before_the_run(run, tmp_path, encoded):
    path = tmp_path / "mine.csv"
    path.write_text("text\n" + "good " * 8_000)
    assert "Excel's limit" in run("evaluate", "--data", path, "--predictions", tmp_path / "out.xlsx")[2]
    assert "Cannot write" in run("evaluate", "--data", path, "--predictions", path / "out.csv")[2]
    assert not encoded


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_full_disk_leaves_the_metrics_and_the_earlier_file(run, tmp_path, name):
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


def test_a_sixth_task_is_one_file_and_a_prompt_brings_it_to_every_command(
    run, prompt, own_cache, tmp_path, monkeypatch
):
    monkeypatch.setenv("PROMPTLAB_DATA", str(tmp_path))
    save_copy(add_task(own_cache, SIXTH), tmp_path)
    words = {"good": "same", "bad": "different", "fine": "unsure"}
    mine = prompt.replace(template="[X] [MASK] [Y]", words=words, calibration="sample")
    mine.save(tmp_path / "plain.json")
    mine.replace(task="sixth").save(tmp_path / "sixth.json")
    named = json.loads(run("evaluate", "--prompt", tmp_path / "plain.json", "--data", "sixth", "--json")[1])
    brought = ["--prompt", tmp_path / "sixth.json"]
    result = json.loads(run("evaluate", *brought, "--json", "--predictions", tmp_path / "out.csv")[1])
    assert (result["n"], result["confusion"]) == (12, named["confusion"])
    assert "IMDB" in run("evaluate", *brought, "--data", "imdb", "--template", "[X] [MASK]")[2]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["label"], row["true_label"]) for row in rows[:3]] == [
        ("0", "same"),
        ("1", "unsure"),
        ("2", "different"),
    ]
    score = json.loads(run("score", rows[0]["question"], "--second", rows[0]["answer"], *brought, "--json")[1])
    assert score["probability"] == pytest.approx(float(rows[0]["probability"]), abs=1e-3)
    assert "Sixth tuning set" in run("sweep", "[X] [MASK] [Y]", *brought)[1]
    assert "Sixth test set" in run("pack build", "mine", *brought)[2]
    assert run("pack verify", "mine", model=False)[1].startswith("mine: OK")


def test_a_file_of_pairs_with_its_own_split(run, tmp_path):
    table = tiny.reviews(10).assign(reply=tiny.reviews(10, seed=1).text, part=["train"] * 6 + ["test"] * 4)
    table.to_csv(tmp_path / "a.csv")
    data = ["--data", tmp_path / "a.csv", "--second-column", "reply", "--split-column", "part", "--json"]
    results = [
        json.loads(run("evaluate", *data, "--template", "[X] [MASK] [Y]", "--split", split)[1])
        for split in ("test", "tuning")
    ]
    assert [result["n"] for result in results] == [4, 6]
    assert "not allowed with" in run("evaluate", *data, "--tuning-share", 20)[2]
