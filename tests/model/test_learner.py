import numpy as np
import pytest
import torch

from promptlab import Prompt
from promptlab.model import checkpoint
from promptlab.model.learner import LABEL_SMOOTHING, Learner, unfreeze
from promptlab.model.loading import read_network
from promptlab.scoring import label_scores, logsumexp

TEXTS = ["The film was great.", "The plot was dull. It was not fine.", "Awful"]
TRUTH = np.array([1, 0, 0])
SHORT = {"good": "positive", "bad": "negative"}
LONG = SHORT | {"totally perfect": "positive", "totally not good": "negative"}


def learner_for(engine, folder, words, **settings):
    prompt = Prompt("The movie: [X] It was [MASK]", words, model=folder, **settings)
    model, resolved = engine.resolve(prompt)
    learner = Learner(model, prompt, resolved)
    for module in learner._network.modules():
        module.train = lambda mode=True, module=module: torch.nn.Module.train(module, False)  # no dropout
    return learner, prompt, resolved


@pytest.mark.parametrize(
    ("family", "rule"),
    [
        ("bert", "top-word"),
        ("distilbert", "sum"),
        ("roberta", "mean"),
        ("modernbert", "sum"),
        ("deberta", "mean"),
        ("gpt2", "sum"),
        ("llama", "top-word"),
        ("granite", "mean"),
        ("t5", "sum"),
        ("flan-t5", "mean"),
    ],
)
def test_the_loss_is_the_cross_entropy_of_the_scores_that_give_the_answers(engine, tiny_model, family, rule):
    shown = [("The cast was fine.", "positive")]
    learner, prompt, words = learner_for(engine, tiny_model(family), LONG, rule=rule, demonstrations=shown)
    logs = np.array([[word.log_probability for word in engine.score(prompt, text).words] for text in TEXTS])
    assert learner.log_probabilities(TEXTS) == pytest.approx(logs, abs=1e-3)
    prior = logs.mean(axis=0).astype(np.float32)
    scores = label_scores(logs - prior, np.array([word.label == "positive" for word in words]), rule, calibrated=True)
    targets = (1 - LABEL_SMOOTHING) * np.eye(2)[TRUTH] + LABEL_SMOOTHING / 2
    expected = (logsumexp(scores) - (scores * targets).sum(axis=1)).mean()
    assert learner.add_gradient(TEXTS, TRUTH, prior, 3) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("words", [SHORT, {"totally perfect": "positive", "bad": "negative"}], ids=["short", "long"])
@pytest.mark.parametrize("family", ["roberta", "albert", "llama"])
def test_the_gradients_are_those_of_plain_transformers_however_the_batch_is_parted(engine, tiny_model, family, words):
    learner, prompt, resolved = learner_for(engine, tiny_model(family), words)
    for part in (slice(0, 2), slice(2, 3)):
        learner.add_gradient(TEXTS[part], TRUTH[part], np.zeros(2, np.float32), 3)

    network, tokenizer = read_network(family, checkpoint.locate(prompt.model))
    unfreeze(network)

    def log_p(text, ids):
        before = f"The movie: {text} It was"
        if family == "llama":
            read = tokenizer(before).input_ids + list(ids[:-1])
            places = range(len(read) - len(ids), len(read))
        else:
            read = tokenizer(f"{before} {tokenizer.mask_token * len(ids)}").input_ids
            places = [place for place, id_ in enumerate(read) if id_ == tokenizer.mask_token_id]
        return network(torch.tensor([read])).logits[0].log_softmax(dim=-1)[list(places), list(ids)].sum()

    scores = torch.stack([torch.stack([log_p(text, word.ids) for word in resolved[::-1]]) for text in TEXTS])
    torch.nn.functional.cross_entropy(scores, torch.tensor(TRUTH), label_smoothing=LABEL_SMOOTHING).backward()
    theirs = {name: weight.grad for name, weight in network.named_parameters() if weight.grad is not None}
    ours = {name: weight.grad for name, weight in learner._network.named_parameters() if weight.grad is not None}
    assert len(ours) > 10
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("family", ["t5", "flan-t5"])
def test_a_saved_t5_keeps_its_own_last_layer_and_scale(engine, tiny_model, tmp_path, family):
    learner, prompt, _ = learner_for(engine, tiny_model(family), LONG)
    before = learner.log_probabilities(TEXTS[:1])[0]
    learner.add_gradient(TEXTS, TRUTH, np.zeros(4, np.float32), 3)
    learner.update(1e-2)
    after = learner.log_probabilities(TEXTS[:1])[0]
    learner.save(tmp_path)
    saved = [word.log_probability for word in engine.score(prompt.replace(model=str(tmp_path)), TEXTS[0]).words]
    assert saved == pytest.approx(after, abs=1e-3)
    assert saved != pytest.approx(before, abs=1e-3)


def test_it_gives_way_between_layers_in_both_directions(engine, tiny_model, monkeypatch):
    learner, _, _ = learner_for(engine, tiny_model(), SHORT)
    has_gradient = []
    monkeypatch.setattr(
        "promptlab.model.learner.SCHEDULER.give_way",
        lambda: has_gradient.append(any(weight.grad is not None for weight in learner._parameters)),
    )
    learner.add_gradient(TEXTS, TRUTH, np.zeros(2, np.float32), 3)
    assert min(has_gradient.count(False), has_gradient.count(True)) >= 4
