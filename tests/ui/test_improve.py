"""From a visitor's file to its predictions: naming categories, finding a prompt, labelling rows and training."""

import json
import re
from itertools import islice

import pandas as pd
import pytest

from promptlab import Lab, Prompt
from promptlab.cli import main
from promptlab.engine import training
from promptlab.engine.head import HeadFit
from promptlab.host.paths import trained_folder
from promptlab.reporting.formatting import percent
from tests import tiny

ROWS = tiny.reviews(152, sentences=(2, 4))
ROWS = ROWS.assign(label=ROWS.label.map({0: "bad", 1: "good"}))
TRUTH = dict(zip(ROWS.text, ROWS.label, strict=True))
DOWNLOAD = "Next: download predictions"


@pytest.fixture
def bring(open_window, prompt, monkeypatch):
    monkeypatch.setattr(training, "MIN_STEPS", 6)
    monkeypatch.setattr(training, "MIN_EPOCHS", 1)

    def upload(rows, entries=None, **limits):
        window = open_window(entries, models=(prompt.model,), **limits)
        window.act("task", "own")
        window.upload("upload", "mine.csv", rows.to_csv(index=False).encode())
        return window

    return upload


def next_move(window):
    return re.search(r'class="chip main"[^>]*>([^<]*)', window.panels["scoreboard"])[1]


def move_on(window, name, then):
    window.press("scoreboard", name)
    window.until(lambda: next_move(window) == then)


def train(window):
    window.act("train")
    window.finish_run()
    window.until(lambda: next_move(window) == DOWNLOAD)


def answer(window):
    row = json.loads(window.fields["label-queue"])["upcoming"][0]
    window.act("label-row", [row["id"], TRUTH[row["parts"][0]]])
    return row["parts"][0]


def predictions(window, tmp_path):
    window.wait_for_download("download-predictions")(tmp_path / "page.csv")
    return pd.read_csv(tmp_path / "page.csv")


def trials(window, origin):
    return [trial for trial in window.workspace.trials if trial.origin == origin]


@pytest.fixture
def labelling(bring):
    window = bring(ROWS[["text"]])
    window.press("scoreboard", "Next: name the categories")
    window.act("names", "good, bad")
    move_on(window, "Next: find a prompt", "Next: label some rows")
    window.press("scoreboard", "Next: label some rows")
    return window


@pytest.fixture
def trained(bring):
    window = bring(ROWS)
    move_on(window, "Next: find a prompt", DOWNLOAD)
    train(window)
    return window


def test_nothing_runs_on_a_file_until_it_has_categories(bring, encoded):
    window = bring(ROWS[["text"]])
    encoded.clear()  # of the task that the page opened on
    window.act("start")
    window.act("tab", "playground")
    assert "score-needs-categories" in window.codes("scoreboard")
    assert (encoded, window.fields["text"], window.services.jobs.find((window.visitor, "evaluate"))) == ([], "", None)
    window.act("names", "billing, delivery")
    assert ("score-needs-prompt" in window.codes("scoreboard"), "busy" in window.panels["scoreboard"]) == (True, False)
    window.act("names", "")
    window.press("scoreboard", "Next: name the categories")
    window.press("names-offer", "Use the editor's labels: “negative”, “positive”")
    window.until(lambda: "score-without-labels" in window.codes("scoreboard"))


def test_the_labels_can_train_a_model_that_the_shell_agrees_with(labelling, tmp_path):
    window, texts = labelling, []
    while next_move(window) == "Next: label some rows":
        texts.append(answer(window))
    train(window)
    assert f"trained on {len(texts)} labelled rows" in window["train-result"]

    table, (folder,) = predictions(window, tmp_path), trained_folder().iterdir()
    assert dict(table.dropna()[["text", "true_label"]].to_numpy()) == {text: TRUTH[text] for text in texts}
    ROWS[["text"]].to_csv(tmp_path / "texts.csv", index=False)
    out = tmp_path / "shell.csv"
    assert main(["predict", str(tmp_path / "texts.csv"), "--prompt", str(folder), "--out", str(out)]) == 0
    assert pd.read_csv(out).probability.tolist() == pytest.approx(table.probability.tolist(), abs=1e-5)
    window.act("undo")
    assert not window.workspace.draft.model.startswith("trained")


def test_a_few_test_rows_give_counts_and_no_verdict_and_a_corrected_label_offers_to_train_again(labelling):
    window = labelling
    for _ in range(20):
        answer(window)
    train(window)
    window.until(lambda: "TF-IDF" in window["train-result"])
    (first,) = trials(window, "train")
    right, rows = first.tally.right.sum(), first.tally.n
    assert f"Correct: {right} of {rows}. An accuracy needs at least {5 * (30 - rows)} more" in window["train-result"]
    assert "baselines-too-few-rows" in window.codes("train-result")
    assert "%" not in window["train-result"] + window["scoreboard"]

    text, record = next(iter(window.workspace.labels.items()))
    window.act("label-row", [text.hex(), {"good": "bad", "bad": "good"}[record.labels[-1]]])
    assert "labels-changed-since-training" in window.codes("train-status")
    move_on(window, "Next: train again", DOWNLOAD)
    second = trials(window, "train")[-1]
    assert (second.start, second.prompt.model != first.prompt.model) == (first.start, True)


def test_a_fully_labelled_file_ends_with_an_accuracy_on_a_fifth_beside_the_baselines(trained):
    window = trained
    window.until(lambda: "TF-IDF" in window["train-result"])
    (trial,) = trials(window, "train")
    accuracy = percent(trial.tally.accuracy)
    assert (trial.tally.n, trial.prompt.chosen.row_count) == (30, 152)
    assert f"{accuracy} accuracy on 30 held-out rows" in window["train-result"]
    assert "Most common label50.0%" in window["train-result"]
    assert "learned from 122 labelled rows. They were scored on the same 30 rows" in window["train-result"]
    assert f"{accuracy}accuracy on 30 held-out rows" in window["scoreboard"]
    window.act("tab", "evaluate")
    window.until(lambda: "TF-IDF" in window["baselines"])
    assert f"{accuracy} accuracy on 30 held-out rows" in window["tiles"]


def test_a_search_cross_validates_its_head_on_every_label_and_all_tabs_agree(bring):
    window = bring(ROWS.assign(label=ROWS.label.where(ROWS.index % 2 == 0)))
    move_on(window, "Next: find a prompt", DOWNLOAD)
    assert "learned from 76 labelled rows" in window["candidates"]
    with_head, words_alone = trials(window, "search")
    assert (bool(with_head.prompt.head), words_alone.prompt.head, with_head.tally.n) == (True, None, 76)
    accuracy = percent(with_head.tally.accuracy)
    assert f"cross-validated on 76 rows{accuracy}" in window["scoreboard"]
    window.until(lambda: "5-fold cross-validation" in window["find-baselines"])
    window.act("tab", "evaluate")
    window.until(lambda: "76 " in window["tiles"] and not window.has_runs)
    assert accuracy in window["tiles"]
    window.until(lambda: "learned from 76 labelled rows. Their accuracy comes from 5-fold" in window["baselines"])


def test_each_label_fits_the_head_again_at_once_also_in_public_mode(bring, tmp_path, encoded):
    window = bring(ROWS[["text"]], public=True, training=False, runs_each=1)
    window.act("names", "good, bad")
    move_on(window, "Next: find a prompt", "Next: label some rows")
    window.until(lambda: not window.has_runs)
    window.act("label-rows")
    steps, passes = len(window.workspace.past), len(encoded)
    for count in range(1, 31):
        answer(window)
        assert (window.workspace.draft.head.row_count, window.scored[-1].tally.n) == (count, count)
    assert (len(window.workspace.past), len(encoded), next_move(window)) == (steps, passes, DOWNLOAD)
    assert "".join(window.entries.values()).count(window.workspace.draft.head.weights[:12]) == 1

    window.act("download-prompt").outbox.download[1](tmp_path / "prompt.json")
    ROWS[["text"]].to_csv(tmp_path / "texts.csv", index=False)
    out = tmp_path / "shell.csv"
    assert (
        main(["predict", str(tmp_path / "texts.csv"), "--prompt", str(tmp_path / "prompt.json"), "--out", str(out)])
        == 0
    )
    assert pd.read_csv(out).probability.tolist() == pytest.approx(predictions(window, tmp_path).probability, abs=1e-5)


def test_an_edit_retires_the_head_and_the_page_fits_it_again(labelling):
    window = labelling
    for _ in range(5):
        answer(window)
    before = window.workspace.draft.head
    with window.services.jobs._changed:  # so that the new template is not read yet
        window.act("template", "[X] So [MASK].")
        assert window.codes("head") == ["head-unfitted"]
        assert window.act("download-prompt").outbox.download is None
    window.until(lambda: window.codes("head") == ["head-from-labels"])
    assert window.workspace.draft.head.weights != before.weights
    window.act("undo")
    assert window.workspace.draft.head == before
    window.press("head", "Use the words alone")
    assert window.workspace.draft.head is None
    window.press("label-status", "Learn a head from them")
    assert window.workspace.draft.head == before


def test_the_playground_says_when_the_head_overrules_the_label_words(labelling):
    window, seen = labelling, set()
    window.act("tab", "playground")
    words_alone = Lab().evaluate(window.workspace.draft.prompt().replace(head=None), ROWS.text).to_frame().prediction
    with_head = Lab().evaluate(window.workspace.draft.prompt(), ROWS.text).to_frame().prediction
    for differs, texts in ROWS.text.groupby(words_alone != with_head):
        window.act("text", texts.iloc[0])
        assert window.codes("remarks") == ["head-overrules-words"] * differs
        seen.add(differs)
    assert seen == {False, True}


def test_a_head_from_one_file_stays_for_the_next_file_and_without_any(labelling, open_window, prompt):
    window = labelling
    for _ in range(5):
        answer(window)
    head = window.workspace.draft.head
    window.upload("upload", "next.csv", tiny.reviews(20, seed=9)[["text"]].to_csv(index=False).encode())
    window.act("label-rows")
    window.act("label-row", [json.loads(window.fields["label-queue"])["upcoming"][0]["id"], "good"])
    assert (window.workspace.draft.head, "labels-teach-nothing" in window.codes("label-status")) == (head, True)
    assert open_window(window.entries, models=(prompt.model,)).workspace.draft.head == head


def test_a_head_stays_when_its_texts_come_back_without_their_labels(bring):
    window = bring(ROWS)
    move_on(window, "Next: find a prompt", DOWNLOAD)
    head = window.workspace.draft.head
    window.upload("upload", "bare.csv", ROWS[["text"]].to_csv(index=False).encode())
    window.until(lambda: "busy" not in window.panels["scoreboard"])
    assert (window.workspace.draft.head, head.row_count) == (head, 152)


def test_keeping_a_trial_keeps_its_head_or_says_why_not(bring):
    window = bring(ROWS)
    move_on(window, "Next: find a prompt", DOWNLOAD)
    found, head = trials(window, "search")[0], window.workspace.draft.head
    window.act("template", "[X] So [MASK].")
    window.until(lambda: window.codes("head") == ["head-from-labels"] and not window.has_runs)
    window.act("keep-trial", found.number)
    assert "use-head-before-keeping" in "".join(window.panels.values())
    window.act("tab", "evaluate")
    assert "beside-previous-prompt" not in window.codes("tiles")
    window.act("use-trial", found.number)
    window.act("keep-trial", found.number)
    assert [trial.prompt.head for trial in window.workspace.kept_trials] == [head]


def test_words_that_the_labels_suggested_leave_only_the_test_set_to_a_head(bring):
    window = bring(ROWS)
    move_on(window, "Next: find a prompt", DOWNLOAD)
    window.act("tool", "words")
    window.act("add-word", ["great", "good"])
    window.until(lambda: "cross-validated on 30 rows" in window["scoreboard"])


def test_a_stopped_search_leaves_a_head_that_the_page_completes(bring, monkeypatch):
    window = bring(ROWS[["text"]])
    window.act("names", "good, bad")
    with monkeypatch.context() as patch:  # the search ends after the entailment model's first step
        guess = HeadFit.guess
        patch.setattr(HeadFit, "guess", lambda fit: islice(guess(fit), 1))
        window.act("find")
        window.services.jobs.find((window.visitor, "improve")).ended.wait(60)
    window.until(lambda: window.workspace.draft.head and window.workspace.draft.head.labelling)
    assert "guesses for 152 rows" in window["candidates"]


def test_a_training_says_whether_it_beat_the_head(trained):
    assert {"training-beats-head", "head-beats-training", "training-like-head"} & set(trained.codes("train-result"))
    assert trained.workspace.draft.head is None


@pytest.mark.parametrize("has_split", [False, True])
def test_the_download_waits_for_every_row_of_the_file(bring, tmp_path, has_split):
    rows = ROWS.assign(label=ROWS.label.map({"bad": "negative", "good": "positive"}), part=["train", "test"] * 76)
    window = bring(rows)
    window.act("split-column", "part" if has_split else "")
    with window.services.jobs._changed:  # so that no row is read yet
        assert window.act("download-predictions").outbox.download is None
        assert "download-waits" in window.codes("run-status")
    table = predictions(window, tmp_path)
    assert (table.text.tolist(), table.prediction.notna().all()) == (ROWS.text.tolist(), True)
    assert f": {76 if has_split else 152} rows scored" in window["tiles"]


def test_labelling_before_a_search_uses_the_typed_categories(bring):
    window = bring(ROWS[["text"]])
    assert window.act("label-rows").outbox.focus == "names-field"
    window.act("names", "good, bad")
    assert [label["name"] for label in json.loads(window.fields["label-queue"])["labels"]] == ["bad", "good"]
    for _ in range(12):
        answer(window)
    move_on(window, "Next: find a prompt", "Next: label some rows")
    assert window.workspace.draft.head.row_count == 12


def test_a_category_that_no_row_has_is_left_out_of_the_training(bring):
    window = bring(ROWS[["text"]][::8])
    window.act("names", "good, bad, fine")
    move_on(window, "Next: find a prompt", "Next: label some rows")
    window.act("label-rows")
    while next_move(window) == "Next: label some rows":
        answer(window)
    window.act("train")
    assert "trained-without-labels" in window.codes("train-line")
    assert "“fine”" in window["train-line"]
    window.finish_run()
    window.until(lambda: next_move(window) == DOWNLOAD)
    assert window.workspace.draft.prompt().labels == ("bad", "good")


def test_labels_survive_a_restart_and_the_browser_keeps_no_text(labelling, bring, tmp_path):
    texts = [answer(labelling) for _ in range(4)]
    assert not any(text in "".join(labelling.entries.values()) for text in texts)
    again = bring(ROWS[["text"]][::-1], labelling.entries, public=True)
    assert set(predictions(again, tmp_path).dropna().text) == set(texts)


def test_own_templates_are_compared_alone_as_dots_with_a_verdict(window):
    templates = [f"{word} [MASK]. [X]" for word in ("It was", "The film was", "Totally", "All", "He wore")]
    words = window.workspace.draft.words
    window.act("tab", "improve")
    window.act("templates", "\n".join(templates))
    window.act("compare-templates")
    window.until(lambda: window.workspace.run.state == "finished")
    found = sorted(trials(window, "search"), key=lambda trial: trial.rank)
    assert sorted(str(trial.prompt.template) for trial in found) == sorted(templates)
    assert (window.workspace.draft.template, window.workspace.draft.words) == (str(found[0].prompt.template), words)
    assert window.panels["candidates"].count("<circle") == 5
    assert re.search("significantly better than the second|the second is more accurate", window["candidates"])
    window.act("tab", "compare")
    assert all(trial.name in window["pair"] for trial in found[:2])


def test_own_templates_get_cross_validated_accuracies_after_a_search_and_a_training(trained):
    window = trained
    window.act("templates", "[X] It was [MASK].\n[X] All was [MASK].")
    window.act("compare-templates")
    window.finish_run()
    latest = [trial for trial in trials(window, "search") if trial.run == window.workspace.run.started]
    assert [trial.unbiased.n for trial in latest] == [122, 122]
    assert not any(trial.prompt.model.startswith("trained:") for trial in latest)


def test_training_before_a_search_says_to_find_a_prompt(bring):
    window = bring(ROWS)
    window.act("train")
    assert window.codes("train-line") == ["training-needs-prompt"]


def test_a_task_can_be_trained_on_a_few_rows_and_is_scored_on_the_others(window, monkeypatch):
    monkeypatch.setattr(training, "MIN_STEPS", 6)
    window.act("train_shots", "4")
    window.act("train")
    window.until(lambda: window.workspace.run.state == "finished" and "busy" not in window.panels["scoreboard"])
    draft = window.workspace.draft
    assert (draft.task, draft.chosen.row_count, draft.model.startswith("trained:imdb")) == ("imdb", 8, True)
    assert 192 <= int(re.search(r"(\d+) rows of the tuning set", window["scoreboard"])[1]) < 200


def test_an_edit_during_the_search_stays_and_the_found_prompt_is_offered(bring):
    window = bring(ROWS)
    with window.services.jobs._changed:  # so that the search is still under way
        window.act("find")
        run = window.workspace.run
        window.act("find")
        assert window.workspace.run == run
        window.act("template", "[X] So [MASK].")
    window.until(lambda: window.workspace.run.state == "finished")
    assert window.workspace.draft.template == "[X] So [MASK]."
    window.press("candidates", "Use")
    assert window.workspace.draft.prompt().labels == ("bad", "good")


def test_a_stopped_training_leaves_nothing_and_says_so(bring):
    window = bring(ROWS)
    move_on(window, "Next: find a prompt", DOWNLOAD)
    before = window.workspace.draft
    with window.services.jobs._changed:
        window.act("train")
        assert "left" in window["train-status"]
        window.press("train-status", "Stop")
    assert "training-stopped" in window.codes("train-status")
    assert (window.workspace.draft, list(trained_folder().iterdir())) == (before, [])


def test_where_training_is_off_the_page_gives_a_command_that_works(bring, tmp_path, monkeypatch):
    window = bring(ROWS, training=False)
    move_on(window, "Next: find a prompt", DOWNLOAD)
    window.act("train")
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("mine.csv", index=False)
    window_command = window["train-status"].split("promptlab ")[-1].split()
    window.act("download-prompt").outbox.download[1](tmp_path / "prompt.json")
    assert main(window_command) == 0
    assert Prompt.load("trained").labels == ("bad", "good")
