import numpy as np
import pytest
import torch
import transformers as tf
from sklearn.metrics.pairwise import cosine_similarity

from promptlab.datasets.task import default_task, find_task
from promptlab.lessons.chat import converse
from promptlab.lessons.exercises import EXERCISES
from promptlab.lessons.hiding import guess, hideable
from promptlab.lessons.in_context import arrangements
from promptlab.lessons.shipped import shipped
from promptlab.lessons.trace import trace
from promptlab.lessons.vectors import compare_contexts
from promptlab.model.model_cache import load_model
from promptlab.states.shard import read_shard
from promptlab.workbench.suggest import Suggester
from scripts import paradigms
from tests import tiny
from tests.refusals import refused


def reference(folder):
    return tf.AutoModelForMaskedLM.from_pretrained(folder).eval(), tf.AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
def test_a_hidden_word_gets_the_probability_of_a_plain_forward_pass(tiny_model, family):
    model, (network, tokenizer) = load_model(tiny_model(family)), reference(tiny_model(family))
    sentence = "The film was good."
    clicked = guess(model, sentence, hideable(sentence)[-1])
    expected = tiny.plain_log_probability(
        network, tokenizer, "The film was ___.", tokenizer.encode(" good", add_special_tokens=False)
    )
    assert np.log(clicked.probability) == pytest.approx(expected, abs=1e-3)
    typed = guess(model, "The film was [MASK].", hideable("The film was [MASK].")[-1])
    assert (typed.top, typed.rank) == (clicked.top, None)


def test_an_unknown_word_has_no_rank_and_a_second_blank_is_refused(tiny_model):
    model = load_model(tiny_model())
    found = guess(model, "It was ж", (7, 8))
    assert (found.is_unknown, found.rank) == (True, None)
    with refused("lesson-second-blank"):
        guess(model, "It was [MASK]", (0, 2))


def test_the_chat_lesson_shows_the_tokens_and_the_guesses_of_transformers_own_format(real_model):
    folder = real_model("SmolLM2-135M-Instruct")
    tokenizer, network = (
        tf.AutoTokenizer.from_pretrained(folder),
        tf.AutoModelForCausalLM.from_pretrained(folder).float(),
    )
    asked = tokenizer.apply_chat_template(
        [{"role": "user", "content": "Hi."}], add_generation_prompt=True, tokenize=False
    )
    reply = tokenizer.encode("Hello")
    found = converse(load_model("SmolLM2-135M-Instruct"), "Hi.", reply)
    assert "".join(string for string, _, _ in found.tokens) == f"{asked}Hello"
    assert found.top[0][0] == network(torch.tensor([tokenizer.encode(asked) + reply])).logits[0, -1].argmax()


def test_parts_of_a_character_are_shown_as_byte_codes(tiny_model, monkeypatch):
    model = load_model(tiny_model("llama"))
    ids = model.tokenizer.sentence("苹", 0, 1)
    first, second, third = ids.ids[ids.blank.start : ids.blank.stop]
    assert [model.tokenizer.piece(id_) for id_ in (first, second, third)] == [r"\xe8", r"\x8b", r"\xb9"]
    monkeypatch.setattr("promptlab.lessons.chat.blank_probabilities", lambda *_: np.eye(model.tokenizer.size)[third])
    begun = converse(model, "Good.", [first, second])
    assert (begun.tokens[-1], begun.top[0][1], begun.has_byte_codes) == ((r"\xe8\x8b", "reply", 2), r"\xb9 → 苹", True)
    assert converse(model, "Good.", [first, second, third]).tokens[-1] == ("苹", "reply", 3)


def test_a_hidden_word_of_several_tokens_has_no_rank(tiny_model):
    found = guess(load_model(tiny_model()), "It was unwatchable", (7, 18))
    assert (found.pieces, found.rank) == (("un", "##watch", "##able"), None)


@pytest.mark.parametrize("family", ["bert", "distilbert", "albert", "relu-bert"])
def test_vectors_are_the_same_in_the_table_and_the_models_own_after_each_layer(tiny_model, family):
    network, tokenizer = reference(tiny_model(family))
    sentences = {"The film was good": 2, "He wore all the FILM": 5, "film": 1}
    found = compare_contexts(load_model(tiny_model(family)), "film", "\n".join(sentences))
    assert found.same_tokens
    assert np.allclose(found.cosines[0], 1)
    with torch.no_grad():
        layers = [
            network(torch.tensor([tokenizer.encode(one)]), output_hidden_states=True).hidden_states for one in sentences
        ]
    for layer in (1, 2):
        vectors = [own[layer][0, place].numpy() for own, place in zip(layers, sentences.values(), strict=True)]
        assert np.allclose(found.cosines[layer], cosine_similarity(vectors), atol=1e-4)


@pytest.mark.parametrize(
    ("word", "lines", "code", "values"),
    [
        ("", "a\nb", "lesson-needs-word", {}),
        ("film", "The film", "lesson-sentence-count", {"limit": 8, "count": 1}),
        ("film", "The film\nThe films", "lesson-word-missing", {"number": 2, "word": "film"}),
        ("film", "The film\n" + "film " * 99, "text-too-long", {"name": "Sentence 2", "length": 494}),
    ],
)
def test_the_vector_lesson_says_what_is_wrong(tiny_model, word, lines, code, values):
    with refused(code, **values):
        compare_contexts(load_model(tiny_model()), word, lines)


def test_the_steps_show_the_models_own_logits_and_add_up(engine, prompt):
    network, tokenizer = reference(prompt.model)
    found = trace(engine, prompt.replace(calibration="content-free"), "The film")
    logits = network(torch.tensor([tokenizer.encode("It was [MASK]. The film")])).logits[0, 3].detach()
    assert np.ravel(found.logits) == pytest.approx(
        logits[tokenizer.convert_tokens_to_ids(["good", "bad"])].tolist(), abs=1e-3
    )
    assert np.ravel(found.normalisers) == pytest.approx(logits.logsumexp(0).item(), abs=1e-3)
    shares = np.exp(np.ravel(found.logits) - np.ravel(found.normalisers) - found.priors)
    assert [word.probability for word in found.score.words] == pytest.approx(shares / shares.sum(), abs=1e-4)
    assert [found.label_scores[label] for label in ("positive", "negative")] == pytest.approx(np.log(shares), abs=1e-3)


def test_the_steps_of_a_word_of_several_tokens_are_those_of_its_own_pass(engine, prompt):
    found = trace(engine, prompt.replace(words={"unwatchable": 0, "xy": 1}), "The film")
    by_hand = [sum(logits) - sum(zs) for logits, zs in zip(found.logits, found.normalisers, strict=True)]
    assert by_hand == pytest.approx([word.log_probability for word in found.score.words], abs=1e-3)


@pytest.mark.parametrize("split", paradigms.SPLITS)
def test_the_shipped_cls_vectors_are_berts(engine, real_model, real_imdb, split):
    (network, tokenizer), data = reference(real_model()), engine.dataset(default_task(), split)
    shard = read_shard(paradigms.CLS_FOLDER / f"{split}.safetensors")
    assert (shard.hashes, shard.y_true.tolist()) == (list(data.hashes[:1000]), data.y_true[:1000].tolist())
    for row in (0, 999):
        with torch.no_grad():
            fresh = network.bert(**tokenizer(data.texts[row], truncation=True, return_tensors="pt"))[0][0, 0]
        assert np.abs(fresh.numpy() - shard.states.h[row, 0]).max() < 0.02


def test_the_shipped_curves_are_todays_and_rise_from_chance(engine, real_model, real_imdb):
    real_model()
    measured, results = paradigms.measure_paradigms(engine), shipped("paradigms")
    assert measured["calibrated"] == pytest.approx(results["calibrated"], abs=0.003)
    for name, curve in results["curves"].items():
        assert measured["curves"][name] == pytest.approx(curve, abs=0.01)
        assert 0.45 < curve[0] < 0.55 < curve[3] < curve[-1]


def test_the_shipped_results_bear_out_what_the_lessons_say():
    sets = shipped("in-context")["sets"]
    assert {name: len(orders) for name, orders in arrangements("english").items()} == {
        n: len(o) for n, o in sets.items()
    }
    plain, calibrated = (np.ptp([order[name] for order in sets["Eight"]]) for name in ("none", "sample"))
    assert calibrated < plain / 2
    assert min(order["sample"] for order in sets["Eight, flipped"]) > 0.7
    assert min(order["none"] for order in sets["Eight"]) < 0.55  # so the exercise can be solved
    few_labels = shipped("few-labels")
    assert all(min(method["accuracies"][-1]) > few_labels["written"] for method in few_labels["methods"].values())


def test_each_exercise_starts_unsolved_can_be_solved_and_allows_no_other_change(engine, real_model, real_data):
    real_data(*{exercise.start.task for exercise in EXERCISES[:5]})

    def built(start):
        real_model(start.model)
        return Suggester(engine.measure(start, engine.dataset(find_task(start.task), "tuning"))).build().words

    two_words = {"wonderful": 1, "awful": 0}
    solutions = [two_words, two_words, built(EXERCISES[2].start), "[X] What a [MASK] film!", built(EXERCISES[4].start)]
    for exercise, solution in zip(EXERCISES[:5], solutions, strict=True):
        start = exercise.start
        solved = start.replace(**{exercise.editable: solution})
        assert [exercise.check(engine, prompt).solved for prompt in (start, solved)] == [False, True], exercise.id
        refusal = exercise.check(engine, solved.replace(rule="sum"))
        assert (refusal.solved, refusal.feedback.code) == (False, "exercise-other-changes")
        assert refusal.feedback.values["settings"] == "Rule"


def test_only_another_order_solves_the_exercise_on_demonstrations(engine, real_model, real_data):
    exercise = EXERCISES[5]
    real_data("sst2")
    real_model(exercise.start.model)
    positive_first = arrangements("english")["Eight"][2]
    engine.complete(engine.measure(positive_first, engine.dataset(find_task("sst2"), "tuning"), 50))
    assert [exercise.check(engine, prompt).solved for prompt in (exercise.start, positive_first)] == [False, True]
    flipped = exercise.check(engine, arrangements("english")["Eight, flipped"][0])
    assert (flipped.solved, flipped.feedback.code) == (False, "exercise-other-demonstrations")
