import numpy as np
import pytest
import torch
import transformers as tf
from sklearn.metrics.pairwise import cosine_similarity

from promptlab import Prompt, PromptlabError
from promptlab.datasets.task import default_task
from promptlab.lessons import paradigms
from promptlab.lessons.exercises import EXERCISES, Outcome
from promptlab.lessons.hiding import guess, hideable
from promptlab.lessons.trace import trace
from promptlab.lessons.vectors import compare_contexts
from promptlab.model.model_cache import load_model
from promptlab.states.shard import read_shard
from promptlab.workbench.suggest import Suggester
from tests import tiny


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
    ("word", "lines", "message"),
    [
        ("", "a\nb", "Type the word"),
        ("film", "The film", "2 to 8 sentences"),
        ("film", "The film\nThe films", "Sentence 2 lacks the word “film”"),
        ("film", "The film\n" + "film " * 99, "Sentence 2 has 494 characters"),
    ],
)
def test_the_vector_lesson_says_what_is_wrong(tiny_model, word, lines, message):
    with pytest.raises(PromptlabError, match=message):
        compare_contexts(load_model(tiny_model()), word, lines)


def test_the_steps_show_the_models_own_logits_and_add_up(engine, prompt):
    network, tokenizer = reference(prompt.model)
    found = trace(engine, prompt.replace(calibration="content-free"), "The film")
    assert (found.tokens, found.blank) == (["[CLS]", "it", "was", "[MASK]", ".", "the", "film", "[SEP]"], range(3, 4))
    logits = network(torch.tensor([tokenizer.encode("It was [MASK]. The film")])).logits[0, 3].detach()
    assert np.ravel(found.logits) == pytest.approx(
        logits[tokenizer.convert_tokens_to_ids(["good", "bad"])].tolist(), abs=1e-3
    )
    assert np.ravel(found.normalisers) == pytest.approx(logits.logsumexp(0).item(), abs=1e-3)
    shares = np.exp(np.ravel(found.logits) - np.ravel(found.normalisers) - found.priors)
    assert [word.probability for word in found.score.words] == pytest.approx(shares / shares.sum(), abs=1e-4)


def test_the_steps_of_a_word_of_several_tokens_are_those_of_its_own_pass(engine, prompt):
    found = trace(engine, prompt.replace(words={"unwatchable": 0, "xy": 1}), "The film")
    assert (
        found.tokens.count("[MASK]")
        == len(found.blank)
        == len(max(found.score.words, key=lambda w: w.probability).pieces)
    )
    by_hand = [sum(logits) - sum(zs) for logits, zs in zip(found.logits, found.normalisers, strict=True)]
    assert by_hand == pytest.approx([word.log_probability for word in found.score.words], abs=1e-3)


@pytest.mark.parametrize("split", paradigms.SPLITS)
def test_the_shipped_cls_vectors_are_berts(engine, real_model, real_imdb, split):
    (network, tokenizer), data = reference(real_model()), engine.dataset(default_task(), split)
    shard = read_shard(paradigms.CLS_FOLDER / f"{split}.safetensors")
    assert (shard.hashes, shard.truth.tolist()) == (list(data.hashes[:1000]), data.truth[:1000].tolist())
    for row in (0, 999):
        with torch.no_grad():
            fresh = network.bert(**tokenizer(data.texts[row], truncation=True, return_tensors="pt"))[0][0, 0]
        assert np.abs(fresh.numpy() - shard.states.h[row, 0]).max() < 0.02


def test_the_curves_start_at_chance_and_rise_with_labels(engine, real_model, real_imdb):
    real_model()
    curves, lack = paradigms.fit_curves(engine)
    assert (lack, [curve.parameters for curve in curves[1:]]) == (None, [769, 769])
    for curve in curves:
        assert 0.45 < curve.accuracy[0] < 0.55 < curve.accuracy[3] < curve.accuracy[-1]


def test_without_imdb_one_curve_remains(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTLAB_IMDB", str(tmp_path))
    curves, lack = paradigms.fit_curves(engine)
    assert ([curve.paradigm for curve in curves], "Set PROMPTLAB_IMDB" in lack) == (["Linear probe"], True)


def test_each_exercise_starts_unsolved_can_be_solved_and_allows_no_other_change(engine, real_model, real_imdb):
    real_model()
    built = (
        Suggester(engine.measure(Prompt.preset("calibrated"), engine.dataset(default_task(), "tuning"))).build().words
    )
    solutions = [{"wonderful": 1, "awful": 0}, {"wonderful": 1, "awful": 0}, built, "[X] What a [MASK] film!"]
    for exercise, solution in zip(EXERCISES, solutions, strict=True):
        start = Prompt.preset(exercise.start)
        solved = start.replace(**{exercise.free: solution})
        assert [exercise.check(engine, prompt).solved for prompt in (start, solved)] == [False, True]
        back = f"Put the rule back to “{start.rule}” to have it checked."
        assert exercise.check(engine, solved.replace(rule="sum")) == Outcome(False, back)
