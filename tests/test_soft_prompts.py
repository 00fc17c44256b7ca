"""Soft prompts: their numbers against plain transformers, their training, their file and their retirement."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from promptlab import Prompt, PromptClassifier
from promptlab.cli import main
from promptlab.datasets.sources import own_dataset
from promptlab.engine import training
from promptlab.engine.training import Training
from promptlab.engine.training_rows import TrainingRows
from promptlab.model import soft as soft_module
from promptlab.model.learner import LABEL_SMOOTHING
from promptlab.model.loading import read_network
from promptlab.model.model import soft_fingerprint
from promptlab.model.model_cache import load_model
from promptlab.model.soft import SoftLearner, learnable_tokens, learned_tokens
from promptlab.prompt import from_document, to_document
from promptlab.prompt.link import from_fragment, to_fragment
from promptlab.prompt.soft import MAX_NUMBERS, Soft
from tests import tiny
from tests.refusals import codes, refused

TEMPLATE, WORDS = "Totally [X] it was [MASK]", {"good": "positive", "bad": "negative"}
TEXTS = ["it was fine", "The plot was dull."]  # their own "it" and "was" stay ordinary tokens
ROWS, UNSEEN = tiny.reviews(40, sentences=(2, 3)), tiny.reviews(40, seed=5, sentences=(2, 3))
FAMILIES = ["bert", "distilbert", "roberta", "modernbert", "llama", "granite", "t5", "flan-t5"]


def with_random_vectors(prompt, seed=0):
    model = load_model(prompt.model)
    ids = learnable_tokens(model, prompt)
    vectors = np.random.default_rng(seed).normal(size=(len(ids), model.encoder.embeddings.shape[1]))
    return prompt.replace(soft=Soft.of(soft_fingerprint(model.fingerprint, prompt), ids, vectors.astype(np.float32)))


def plain_log_probabilities(family, folder, text, vectors_by_id):
    """Return the reference for the two words: transformers' own forward pass on `inputs_embeds`."""
    network, tokenizer = read_network(family, folder)
    blank = tokenizer.mask_token if family in tiny.FAMILIES else "<extra_id_0>" if family == "t5" else ""
    inputs = tokenizer(f"Totally {text} it was {blank}".rstrip(), return_offsets_mapping=True)
    rows = list(network.get_input_embeddings()(torch.tensor(inputs.input_ids)))
    for place, (id_, (_, end)) in enumerate(zip(inputs.input_ids, inputs.offset_mapping, strict=True)):
        if id_ not in tokenizer.all_special_ids and not len("Totally") < end <= len(f"Totally {text}"):
            rows[place] = vectors_by_id[id_]
    arguments = {"inputs_embeds": torch.stack(rows)[None]}
    if family in tiny.ENCODER_DECODERS:
        start = [tokenizer.pad_token_id, *tokenizer(blank, add_special_tokens=False).input_ids]
        arguments["decoder_input_ids"] = torch.tensor([start])
    place = inputs.input_ids.index(tokenizer.mask_token_id) if family in tiny.FAMILIES else -1
    words = [tokenizer(f" {word}", add_special_tokens=False).input_ids for word in WORDS]
    return network(**arguments).logits[0, place].log_softmax(dim=0)[[id_ for (id_,) in words]]


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_match_plain_transformers_alone_and_in_a_batch(lab, tiny_model, family):
    written = Prompt(TEMPLATE, WORDS, model=tiny_model(family))
    for prompt in (with_random_vectors(written, seed) for seed in (0, 1)):  # no cache may confuse the two
        vectors = dict(zip(prompt.soft.tokens, torch.from_numpy(prompt.soft.vectors), strict=True))
        expected = torch.stack([plain_log_probabilities(family, prompt.model, text, vectors) for text in TEXTS])
        found = [[word.log_probability for word in lab.score(prompt, text).words] for text in TEXTS]
        np.testing.assert_allclose(found, expected, atol=1e-3)
        in_batch = lab.evaluate(prompt, pd.DataFrame({"text": TEXTS})).to_frame().probability
        np.testing.assert_allclose(in_batch, expected.softmax(dim=1).amax(dim=1), atol=1e-3)


@pytest.mark.parametrize("family", ["bert", "modernbert", "llama", "flan-t5"])
def test_only_the_vectors_get_a_gradient_and_it_is_that_of_plain_transformers(engine, tiny_model, family):
    prompt = Prompt(TEMPLATE, WORDS, model=tiny_model(family))
    model, words = engine.resolve(prompt)
    learner, ids = SoftLearner(model, prompt, words), learnable_tokens(model, prompt)
    learner.add_gradient(TEXTS, np.array([1, 0]), np.zeros(2, np.float32), 2)
    assert not any(weight.requires_grad for weight in learner._network.parameters())

    vectors = model.encoder.embeddings[ids].clone().requires_grad_()
    by_id = dict(zip(ids, vectors, strict=True))
    scores = torch.stack([plain_log_probabilities(family, prompt.model, text, by_id) for text in TEXTS])
    torch.nn.functional.cross_entropy(scores, torch.tensor([0, 1]), label_smoothing=LABEL_SMOOTHING).backward()
    size = vectors.detach().square().mean().sqrt()
    torch.testing.assert_close(learner._change.grad, vectors.grad * size, atol=1e-4, rtol=1e-2)


def test_training_lowers_the_loss_and_leaves_the_written_prompt_alone(engine, lab, tiny_model):
    written = Prompt(TEMPLATE, WORDS, model=tiny_model())
    before = lab.evaluate(written, UNSEEN).label_scores
    work = Training(engine, written, TrainingRows.of(written, own_dataset(ROWS)), None, soft=True)
    work.finish()
    trained = work.outcome
    assert np.mean(trained.losses[-15:]) < np.mean(trained.losses[:15])
    assert (trained.folder, trained.prompt.model, trained.prompt.chosen.row_count) == (None, written.model, 40)
    assert lab.evaluate(written, UNSEEN, fresh=True).label_scores == pytest.approx(before, abs=1e-4)


@pytest.fixture
def train(prompt, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(training, "MIN_STEPS", 6)
    monkeypatch.setattr(training, "MIN_EPOCHS", 0)
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("rows.csv", index=False)

    def run(*options, start=prompt):
        start.save("start.json")
        return main(["train", "--prompt=start.json", "--data=rows.csv", "--out=out", "--json", *options])

    return run


def test_the_commands_file_gives_the_same_answers_everywhere(train, lab, tmp_path, capsys):
    assert train("--soft") == 0
    assert json.loads(capsys.readouterr().out)["n"] == 8
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["prompt.json"]
    prompt = Prompt.load((tmp_path / "out" / "prompt.json").rename("moved.json"))
    expected = [lab.score(prompt, text).probability for text in UNSEEN.text]
    assert expected != pytest.approx(
        lab.evaluate(prompt.replace(soft=None), UNSEEN).to_frame().probability.tolist(), abs=1e-3
    )

    UNSEEN.to_csv("texts.csv", index=False)
    assert main(["predict", "texts.csv", "--prompt=moved.json", "--out=answers.csv"]) == 0
    assert pd.read_csv("answers.csv").probability.tolist() == pytest.approx(expected, abs=1e-4)
    classifier = pickle.loads(pickle.dumps(PromptClassifier.load("moved.json")))
    assert classifier.predict_proba(UNSEEN.text).max(axis=1) == pytest.approx(expected, abs=1e-4)
    assert from_fragment(to_fragment(prompt, ""))[0] == pickle.loads(pickle.dumps(prompt)) == prompt


def test_only_force_replaces_a_soft_prompt_and_never_a_file_beside_it(train, tmp_path):
    assert (train("--soft"), train("--soft"), train("--soft", "--force")) == (0, 2, 0)
    (tmp_path / "out" / "model.safetensors").write_text("The user's own")
    assert train("--soft", "--force") == 2


def test_fine_tuning_starts_from_the_written_template(train, prompt):
    assert train(start=with_random_vectors(prompt)) == 0
    assert Prompt.load("out").soft is None


def test_another_template_or_model_retires_the_vectors_and_other_words_do_not(lab, prompt, tiny_model):
    soft = with_random_vectors(prompt)
    for change in ({"template": "It was [MASK]: [X]"}, {"model": tiny_model(seed=1)}):
        score = lab.score(soft.replace(**change), TEXTS[0])
        assert codes(score.warnings) == ["soft-prompt-unused"]
        assert score.words == lab.score(prompt.replace(**change), TEXTS[0]).words
    score = lab.score(soft.replace(words={"good": "positive", "dull": "negative"}), TEXTS[0])
    assert (score.warnings, score.words[0].log_probability) == ((), lab.score(soft, TEXTS[0]).words[0].log_probability)


def test_a_long_template_learns_the_tokens_nearest_to_its_blank(prompt, monkeypatch):
    model = load_model(prompt.model)
    monkeypatch.setattr(soft_module, "MAX_NUMBERS", 3 * 32)
    ids = learnable_tokens(model, prompt.replace(template="the movie [X] [SEP] totally it was was [MASK]."))
    assert [model.tokenizer.piece(id_) for id_ in ids] == ["it", "was", "."]
    with refused("template-has-no-tokens"):
        learnable_tokens(model, prompt.replace(template="[X] [MASK]"))


def test_the_largest_soft_prompt_fits_in_100_kb_and_keeps_its_numbers(prompt, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(MAX_NUMBERS // 512, 512)).astype(np.float32)
    prompt.replace(soft=Soft.of("", range(len(vectors)), vectors)).save(tmp_path / "prompt.json")
    assert (tmp_path / "prompt.json").stat().st_size < 100_000
    np.testing.assert_allclose(Prompt.load(tmp_path).soft.vectors, vectors, atol=0.02)


@pytest.mark.parametrize(
    "damage", [{"numbers": "AAA"}, {"numbers": ""}, {"numbers": 5}, {"tokens": []}, {"scales": [float("nan")] * 3}]
)
def test_damaged_vectors_are_refused(prompt, damage):
    document = to_document(with_random_vectors(prompt))
    with refused("damaged-soft-prompt"):
        from_document(document | {"soft": document["soft"] | damage})


def test_vectors_of_the_wrong_size_are_refused(lab, prompt):
    soft = with_random_vectors(prompt).soft
    with refused("damaged-soft-prompt"):
        lab.score(prompt.replace(soft=replace(soft, numbers=soft.numbers[:64])), TEXTS[0])


def test_the_nearest_words_are_ranked_by_their_cosine(prompt):
    model = load_model(prompt.model)
    (good,), (was,) = (model.tokenizer.word_ids(prompt, word) for word in ("good", "was"))
    (token,) = learned_tokens(model, Soft.of("", [was], 3 * model.encoder.embeddings[[good]].numpy()))
    assert (token.piece, token.nearest[0]) == ("was", ("good", pytest.approx(1, abs=1e-3)))
