import json
from dataclasses import replace

import numpy as np
import pytest

from promptlab import Prompt, PromptlabError
from promptlab.cli import main
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.task import default_task
from promptlab.workbench import rewriting
from promptlab.workbench.race import Race
from promptlab.workbench.standings import is_overfitted
from tests import tiny


@pytest.fixture(autouse=True)
def small_search(monkeypatch):
    monkeypatch.setattr("promptlab.workbench.race._GENERATIONS", 1)
    monkeypatch.setattr("promptlab.workbench.race._PARENTS", 2)


def printed(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_search_halves_on_estimates_and_measures_on_other_rows(engine, lab, prompt, long_imdb):
    race = Race.search(engine, prompt, engine.dataset(default_task(), "tuning"), final_rows=30)
    race.finish()
    ranking = race.standings.ranking()
    finalists = [entry for entry in ranking if entry.final]
    assert sum(entry.origin == "model" for entry in ranking) >= len(ranking) / 2
    assert {entry.origin for entry in ranking} == {"yours", "task", "moved", "model"}
    assert all(entry.raced.estimated for entry in ranking)
    assert [sum(entry.raced.rows >= rows for entry in ranking) for rows in (10, 40)] == [len(ranking), 6]
    assert finalists == ranking[: len(finalists)]
    assert any(prompt.same_as(entry.prompt) for entry in finalists)
    assert not set(race.raced_rows.hashes) & set(race.unused_rows.hashes)
    right = [lab.evaluate(entry.prompt, "imdb-tuning").right[40:70].mean() for entry in finalists]
    assert [entry.final.accuracy for entry in finalists] == pytest.approx(right)
    assert right == sorted(right, reverse=True)


def test_shuffling_the_test_labels_changes_no_suggested_template(prompt, long_imdb, monkeypatch, capsys, tmp_path):
    prompt.save(tmp_path / "start.json")

    def advice():
        options = ["--prompt", str(tmp_path / "start.json"), "--build", str(tmp_path / "built.json")]
        entries = printed(capsys, "suggest", "--templates", "--no-task-templates", *options)
        assert Prompt.load(tmp_path / "built.json").same_as(prompt.replace(template=entries[0]["template"]))
        return [(entry["template"], entry["accuracy"], entry["estimated"], entry["origin"]) for entry in entries]

    before = advice()
    tiny.reviews(60).assign(label=np.random.default_rng(0).integers(2, size=60)).to_parquet(long_imdb / "test.parquet")
    monkeypatch.setenv("PROMPTLAB_IMDB", f"{long_imdb}/")  # another spelling, so that it is read again
    assert advice() == before
    assert (before[0][2], before[-1][2], "task" in [entry[3] for entry in before]) == (False, True, False)


def test_a_search_on_a_file_of_pairs_keeps_its_rows_out_of_a_test_figure(prompt, tmp_path, capsys):
    tiny.reviews(60).assign(other="The cast was fine.").to_csv(tmp_path / "mine.csv", index=False)
    prompt.replace(template="[X] [MASK] [Y]").save(tmp_path / "start.json")
    data, built = ["--data", str(tmp_path / "mine.csv"), "--second-column", "other"], str(tmp_path / "built.json")
    entries = printed(
        capsys, "suggest", "--templates", "--prompt", str(tmp_path / "start.json"), "--build", built, *data
    )
    assert all("[Y]" in entry["template"] and not entry["estimated"] for entry in entries)
    assert printed(capsys, "evaluate", "--prompt", built, *data)["chose_prompt"] == 12


def test_a_sweep_is_exact_unless_an_estimate_is_asked_for(prompt, long_imdb, capsys, encoded):
    sweep = ["sweep", "It was [MASK]. [X]", "[X] [MASK]", "--model", prompt.model, "--words", "good=1,bad=0"]
    estimates = printed(capsys, *sweep, "--estimate", "--limit", "50")
    assert [(one["estimated"], one["n"], one["encoded"]) for one in estimates] == [(True, 50, 50)] * 2
    assert (encoded, min(one["encode_seconds"] for one in estimates) > 0) == ([], True)
    exact = printed(capsys, *sweep, "--limit", "50")
    assert [(one["estimated"], one["n"], one["encoded"]) for one in exact] == [(False, 50, 50)] * 2


def test_a_race_refuses_test_rows_too_few_rows_and_a_broken_template(engine, prompt, small_imdb):
    with pytest.raises(PromptlabError, match="Test rows are never read"):
        Race.search(engine, prompt, engine.dataset(default_task(), "test"))
    with pytest.raises(PromptlabError, match="needs 8 different tuning rows"):
        Race.search(engine, prompt, own_dataset(tiny.reviews(20)).set_aside(20).tuning)
    with pytest.raises(PromptlabError, match="“No blank”: Add"):
        Race(engine, prompt, engine.dataset(default_task(), "tuning"), {"No blank": "yours"})


def test_a_dropped_template_leaves_the_race(engine, prompt, small_imdb):
    tuning = engine.dataset(default_task(), "tuning").take(np.arange(20))
    race = Race(engine, prompt, replace(tuning, name="Few"), {"A [MASK]": "yours", "B [MASK]": "yours"})
    race.standings.dropped.add("A [MASK]")
    race.finish()
    assert [(entry.template, entry.final.n) for entry in race.standings.ranking()] == [("B [MASK]", 10)]


def test_moves_and_holes_by_hand(prompt):
    assert rewriting.moves(prompt, pairs=False) == [
        "[X] It was [MASK].",
        "It was [MASK]. [X]",
        "[X] [MASK].",
        "[MASK]. [X]",
    ]
    template = "[X] [SEP] So, it's [MASK]."
    assert [hole.filled("_") for hole in rewriting.replacements(template)] == [
        "[X] [SEP] _, it's [MASK].",
        "[X] [SEP] So, _ [MASK].",
    ]
    assert [hole.filled("_") for hole in rewriting.insertions("It [MASK].", " ")] == [
        "_ It [MASK].",
        "It _ [MASK].",
        "It [MASK] _.",
    ]
    assert [(hole.filled("_"), hole.words) for hole in rewriting.lead_ins(template, " ")] == [
        ("[X] [SEP] _ [MASK].", 2),
        ("[X] [SEP] _ [MASK].", 3),
    ]


def test_chinese_gets_no_spaces():
    prompt = Prompt("[MASK]满意。[X]", {"很": 1, "不": 0})
    assert rewriting.moves(prompt, pairs=False)[:2] == ["[X][MASK]满意。", "[MASK]满意。[X]"]
    assert [hole.filled("_") for hole in rewriting.replacements(str(prompt.template))] == [
        "[MASK]_意。[X]",
        "[MASK]满_。[X]",
    ]


def test_flattery_starts_above_five_points():
    assert (is_overfitted(0.80, 0.75), is_overfitted(0.80, 0.745)) == (False, True)
