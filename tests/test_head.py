"""The learned head: its cross-validation, its file, and the models that it reads."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from sklearn.kernel_ridge import KernelRidge

from promptlab import Prompt, PromptClassifier
from promptlab.cli import main
from promptlab.datasets.language import language_of_texts
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.splits import Splits, split_by_percent
from promptlab.engine import head_fitting, training
from promptlab.engine.guessing import MAX_NAMES_TRIED, entailment_scorer, guess_labels, is_catch_all
from promptlab.engine.head import HeadFit, auxiliary_models
from promptlab.engine.head_fitting import Inputs, fit_head
from promptlab.engine.training_rows import TrainingRows
from promptlab.host import hub
from promptlab.messages import Message
from promptlab.model import auxiliary, embeddings, entailment
from promptlab.model.model import Model
from promptlab.prompt.link import from_fragment, to_fragment
from promptlab.workbench.search.for_file import plan_search
from tests import tiny
from tests.real import SEARCH_MODELS
from tests.refusals import codes, refused

ROWS = tiny.reviews(60, sentences=(1, 2))
ROWS = ROWS.assign(label=ROWS.label.map({0: "Bad_film", 1: "Good_film"}))
NEW = tiny.reviews(8, seed=5).text.tolist()


def made_up(rows=60, seed=0):
    """Three labels that show in h and in the embeddings, and guesses that know nothing."""
    generator = np.random.default_rng(seed)
    y_true = generator.integers(3, size=rows)
    h, vectors = (generator.normal(size=(rows, width)) + 2 * np.eye(width)[y_true] for width in (12, 6))
    return Inputs(generator.normal(size=(rows, 3)), h, vectors, np.eye(6)[:3]), np.full((rows, 3), 1 / 3), y_true


def test_the_closed_forms_equal_fitting_again_without_one_and_two_rows():
    generator = np.random.default_rng(0)
    z, targets, everything = generator.normal(size=(7, 4)), generator.normal(size=(7, 3)), np.arange(7)
    solution = next(head_fitting._solutions(z, np.ones(4), targets, np.zeros((4, 3)), np.zeros((7, 3))))

    def predicted(row, *also_without):
        rows = np.setdiff1d(everything, [row, *also_without])
        return KernelRidge(alpha=head_fitting._PENALTIES[0]).fit(z[rows], targets[rows]).predict(z[[row]])[0]

    assert solution.held_out == pytest.approx(np.array([predicted(row) for row in everything]))
    errors = [sum(((predicted(j, i) - targets[j]) ** 2).sum() for j in everything if j != i) for i in everything]
    assert solution.error_without == pytest.approx(errors)


def test_a_rows_own_label_never_changes_its_held_out_scores():
    inputs, guesses, y_true = made_up(20)
    before = fit_head(inputs, guesses, y_true).held_out
    for row in range(20):
        after = fit_head(inputs, guesses, np.where(np.arange(20) == row, (y_true + 1) % 3, y_true)).held_out
        assert after[row] / np.abs(after[row]).max() == pytest.approx(before[row] / np.abs(before[row]).max())


def test_the_cross_validated_accuracy_is_that_on_new_rows_and_chance_for_random_labels():
    held_out, on_new_rows, for_random_labels = [], [], []
    for seed in range(20):
        (scores, h, vectors, names), guesses, y_true = made_up(260, seed)
        inputs = Inputs(scores[:60], h[:60], vectors[:60], names)
        weights, tested = fit_head(inputs, guesses[:60], y_true[:60])
        held_out.append(tested.argmax(axis=1) == y_true[:60])
        answers = np.hstack([scores, h, vectors, np.ones((260, 1))]) @ weights
        on_new_rows.append(answers.argmax(axis=1)[60:] == y_true[60:])
        for_random_labels.append(fit_head(inputs, guesses[:60], y_true[200:]).held_out.argmax(axis=1) == y_true[200:])
    assert np.mean(on_new_rows) > 0.85
    assert np.mean(held_out) == pytest.approx(np.mean(on_new_rows), abs=0.02)
    assert np.mean(for_random_labels) < 0.37


def test_a_few_labels_leave_good_guesses_and_many_outweigh_wrong_ones():
    inputs, _, y_true = made_up(200)
    rows = np.hstack([*inputs[:3], np.ones((200, 1))])

    def accuracy(guessed, labels):
        weights = fit_head(inputs, np.eye(3)[guessed], np.where(np.arange(200) < labels, y_true, -1)).weights
        return np.mean((rows @ weights).argmax(axis=1)[60:] == y_true[60:])

    assert min(accuracy(y_true, 0), accuracy(y_true, 2)) > 0.9
    assert accuracy((y_true + 1) % 3, 0) < 0.1 < 0.85 < accuracy((y_true + 1) % 3, 60)


def test_a_rare_label_stays_rare_and_other_gets_the_texts_that_fit_no_name():
    generator, is_spam = np.random.default_rng(0), np.arange(200) < 8
    scores = np.column_stack([np.zeros(200), np.where(is_spam, 4, -4) + generator.normal(size=200)])
    guesses = guess_labels(scores, 0 * scores, scores, np.array([False, False]))
    assert (guesses.argmax(axis=1) == is_spam).all()
    assert is_catch_all(["none of these", "other", "其他", "other people's cards"]).tolist() == [True] * 3 + [False]
    assert not is_catch_all(["other", "unknown"]).any()


def test_the_entailment_scores_are_those_of_plain_transformers(tiny_model):
    folder, texts = tiny_model("entailment"), ["Good.", *tiny.reviews(3, sentences=(3, 9)).text]
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    found = entailment_scorer(entailment.ENGLISH, None, ["film", "other", "music"])(texts)
    for text, (film, other, music) in zip(texts, found, strict=True):
        for name, score in (("film", film), ("music", music)):
            with torch.no_grad():
                logits = network(tokenizer(text, f"This example is {name}.", return_tensors="pt").input_ids).logits[0]
            assert score == pytest.approx(float(logits[0] - logits[1]), abs=1e-4)
        assert other == entailment.NO_TOPIC_SCORES[entailment.ENGLISH]


def test_of_many_names_only_the_nearest_are_tried(monkeypatch):
    tried = []
    monkeypatch.setattr(entailment.Entailment, "scores", lambda _, texts, names: tried.extend(names) or np.ones(24))
    found = entailment_scorer(entailment.ENGLISH, embeddings.ENGLISH, [f"film {n}" for n in range(150)])(NEW[:2])
    assert (found.shape, len(tried)) == ((2, 150), 2 * MAX_NAMES_TRIED)


@pytest.fixture
def built(lab, tiny_model):
    return lab.build(ROWS.assign(label=ROWS.label.where(np.arange(60) % 3 > 0)), model=tiny_model("roberta"))


def test_every_label_teaches_the_head_and_tests_it(lab, built):
    assert (built.prompt.head.row_count, built.n, built.prompt.chosen) == (40, 40, None)
    file = ROWS.assign(label=ROWS.label.where(np.arange(60) % 3 > 0))
    result = lab.evaluate(built.prompt, file)
    assert (result.n, result.accuracy) == (40, built.accuracy)
    assert set(result.to_frame().prediction) == {"Bad_film", "Good_film"}
    assert sum(share.share for share in result.shares.values()) == pytest.approx(1)
    assert not Splits(own_dataset(file)).scorable(built.prompt).any()


def test_copies_of_a_text_do_not_give_its_label_away(lab, tiny_model):
    accuracies = []
    for seed in range(4):
        shuffled = ROWS.assign(label=np.random.default_rng(seed).permutation(ROWS.label))
        fit = HeadFit(lab._engine, lab.build(ROWS, model=tiny_model()).prompt, own_dataset(pd.concat([shuffled] * 3)))
        fit.finish()
        accuracies.append(lab.evaluate(fit.outcome[0], fit.data).accuracy)
    assert np.mean(accuracies) < 0.62


def test_one_label_on_a_much_repeated_text_is_one_label():
    data = own_dataset(["Good."] * 100 + NEW, labels=["good"] * 100 + [None] * 8)
    assert auxiliary_models(data, 2) == (embeddings.ENGLISH, entailment.ENGLISH)


def test_a_fixed_test_set_teaches_nothing(engine, tiny_model):
    data = split_by_percent(own_dataset(ROWS), 50)
    flipped = replace(data, y_true=np.where(np.isin(data.rows, Splits(data).test.rows), 1 - data.y_true, data.y_true))
    searches = [plan_search(engine, one, model=tiny_model()) for one in (data, flipped)]
    for search in searches:
        search.finish()
    assert searches[0].outcome.candidates == searches[1].outcome.candidates  # though the second finds all in the cache
    assert searches[0].outcome.n == 30


def test_a_saved_head_gives_one_answer_everywhere_and_holds_no_text(lab, built, tmp_path):
    built.prompt.save(path := tmp_path / "prompt.json")
    alone = [lab.score(Prompt.load(path), text).probabilities["good_film"] for text in NEW]
    together = lab.evaluate(from_fragment(to_fragment(built.prompt, ""))[0], NEW).to_frame(probabilities=True)
    assert together.probability_Good_film.tolist() == pytest.approx(alone, abs=1e-4)
    assert PromptClassifier.load(path).predict_proba(NEW)[:, 1] == pytest.approx(alone, abs=1e-4)
    assert alone != [lab.score(built.prompt.replace(head=None), text).probabilities["good_film"] for text in NEW]
    assert not any(text in path.read_text() for text in ROWS.text)


@pytest.mark.parametrize("change", [{"template": "[X] [MASK]"}, {"rule": "sum"}, {"max_tokens": 20}])
def test_an_edit_retires_the_head_with_a_warning(lab, built, change, tmp_path):
    edited = built.prompt.replace(**change)
    score, plain = lab.score(edited, NEW[0]), lab.score(edited.replace(head=None), NEW[0])
    assert (score.probabilities, codes(score.warnings)) == (plain.probabilities, ["head-retired"])
    edited.save(tmp_path / "edited.json")
    assert Prompt.load(tmp_path / "edited.json").head is None


def test_other_model_files_under_the_same_name_retire_the_head(lab, tmp_path):
    prompt = lab.build(ROWS.text, ["bad", "good"], model=tiny.save_model(tmp_path / "model")).prompt
    tiny.save_model(tmp_path / "model", seed=1)
    assert "head-retired" in codes(lab.evaluate(prompt, NEW).warnings)


@pytest.mark.parametrize(
    "damage", [{"weights": "AAAA"}, {"weights": "AAAAAA=="}, {"rows": ""}, {"embeddings": "any/model"}, {"more": 1}]
)
def test_a_damaged_head_is_refused(lab, built, damage):
    with refused("damaged-head"):
        lab.score(built.prompt.replace(head=vars(built.prompt.head) | damage), NEW[0])


def test_without_its_auxiliary_models_a_search_says_so(lab, tiny_model, monkeypatch):
    def fail(*_):
        raise hub.HubError(Message("No network."))

    monkeypatch.setattr(auxiliary, "on_disk", lambda _: None)
    monkeypatch.setattr(hub, "download", fail)
    result = lab.build(ROWS.text, "bad, good", model=tiny_model())
    assert (codes(result.warnings), result.prompt.head.embeddings) == (["head-without-model"] * 2, "")


def test_build_takes_a_label_for_each_text_and_the_command_can_leave_the_head_out(lab, tiny_model, tmp_path, capsys):
    assert lab.build(ROWS.text.tolist(), ROWS.label.tolist(), model=tiny_model()).n == 60
    assert lab.build(NEW[:3], ["good", "bad", None], model=tiny_model()).prompt.labels == ("bad", "good")
    ROWS[["text"]].to_csv(tmp_path / "rows.csv", index=False)
    command = ["build", "--data", str(tmp_path / "rows.csv"), "--labels", "bad,good", "--model", tiny_model(), "--json"]
    for options, has_head in (([], True), (["--no-head"], False)):
        capsys.readouterr()
        assert main([*command, "--out", str(tmp_path / "out.json"), *options]) == 0
        assert json.loads(capsys.readouterr().out)["head"] == bool(Prompt.load(tmp_path / "out.json").head) == has_head


def test_sample_calibration_allows_for_the_labels_shares(lab, prompt):
    rows, prompt = tiny.reviews(200).iloc[80:], prompt.replace(calibration="sample")
    assert lab.evaluate(prompt, rows).distribution["negative"] == pytest.approx(20, abs=3)
    assert lab.evaluate(prompt, rows.text).distribution["negative"] > 35


GERMAN = ["Die Lampe ist hell und wird nicht warm.", "Der Stuhl kam leider kaputt an."]
RUSSIAN = ["Лампа светит ярко и не греется.", "Стул пришёл сломанным."]


@pytest.mark.parametrize(
    ("texts", "language", "model", "embedder"),
    [
        (["Not bad.", "card stolen", "Where is my refund?"], "english", "flan-t5-base", embeddings.ENGLISH),
        (["12", "33"], "english", "flan-t5-base", embeddings.ENGLISH),
        (GERMAN, "german", "flan-t5-base", embeddings.MULTILINGUAL),
        (["快递太慢了", "价格太贵了"], "chinese", "bert-base-chinese", embeddings.MULTILINGUAL),
        (RUSSIAN, "other", "xlm-roberta-base", embeddings.MULTILINGUAL),
    ],
)
def test_the_models_know_the_files_language(engine, texts, language, model, embedder):
    search = plan_search(engine, own_dataset(texts), ["a", "b"])
    assert (language_of_texts(own_dataset(texts)), search.models, search.helpers[0]) == (language, [model], embedder)


def test_a_trained_model_remembers_its_languages_and_drops_the_head(lab, built, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "MIN_STEPS", 2)
    monkeypatch.setattr(training, "MIN_EPOCHS", 0)
    monkeypatch.setattr(Model, "languages", property(lambda model: model.base_languages or ("english",)))
    rows = TrainingRows.split(built.prompt, Splits(own_dataset(ROWS)))
    training.Training(lab._engine, built.prompt, rows, tmp_path / "trained").finish()
    monkeypatch.undo()
    trained = Prompt.load(tmp_path / "trained")
    assert (trained.head, len(rows.test)) == (None, 12)
    without_common_words = ["Lieferung dauerte wochenlang.", "Stuhl leider beschädigt angekommen.", "Schöne Leuchte!"]
    assert codes(lab.evaluate(trained, without_common_words).warnings) == ["file-language-unknown"]


def test_a_search_lists_its_downloads_before_it_starts(engine, monkeypatch):
    monkeypatch.setattr("promptlab.model.checkpoint.on_disk", lambda _: None)
    monkeypatch.setattr(auxiliary, "on_disk", lambda _: None)
    downloads = plan_search(engine, own_dataset(NEW), ["a", "b"]).downloads
    assert [one.values["megabytes"] for one in downloads] == [990, 90, 380]


def test_an_instructed_model_is_asked_to_choose_among_the_names(lab, tiny_model):
    prompt = lab.build(NEW, ["BadFilm", "music [x]"], model=tiny_model("flan-t5")).prompt
    assert str(prompt.template).endswith("OPTIONS:\n- bad film\n- music x\n[MASK]")


CHATS = [
    "Running ten minutes late, order me a coffee", "Did you feed the cat?", "Mum says dinner is at seven",
    "ok see you at the station", "Can I borrow your notes from Tuesday?", "That film was way too long haha",
    "I left my keys at yours, I think", "Happy birthday! Have a lovely day", "Are we still on for Saturday?",
    "Just got home, so tired", "Could you pick up some milk on the way?", "No worries, talk tomorrow",
    "The meeting moved to room four", "How did the interview go?", "It is pouring here, take a coat",
]  # fmt: skip
SPAM = [
    "WINNER! You have won a 1000 pound prize. Text CLAIM to 80082 now!",
    "FREE ringtones! Reply YES, 3 pounds a week",
]
TICKETS = {
    "billing": ["I was charged twice this month.", "The invoice shows the wrong amount.", "Where is my refund?"],
    "shipping": ["My parcel is two weeks late.", "The courier left the box next door.", "The tracking page is empty."],
    "other": ["Do you offer summer jobs?", "Greetings from sunny Spain!", "Who won the match last night?"],
}


def test_from_names_alone_a_rare_label_stays_rare_and_other_gets_the_rest(lab, real_model):
    """A model wrote and labelled these texts."""
    for name in SEARCH_MODELS:
        real_model(name)

    def predictions(texts, names):
        return lab.evaluate(lab.build(texts, names).prompt, texts).to_frame().prediction.tolist()

    assert predictions(CHATS + SPAM, ["spam", "not spam"]) == ["not spam"] * len(CHATS) + ["spam"] * len(SPAM)
    found = predictions([text for texts in TICKETS.values() for text in texts], list(TICKETS))
    assert (found[-3:], np.mean(np.array(found) == np.repeat(list(TICKETS), 3)) >= 8 / 9) == (["other"] * 3, True)
