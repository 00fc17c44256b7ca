import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from promptlab.datasets.sources import own_dataset
from promptlab.host import hub
from promptlab.messages import Message
from promptlab.model import auxiliary, embeddings
from promptlab.workbench.baselines import BaselineResults, Baselines
from tests import tiny


def baselines_of(prompt, known, scored=None):
    work = Baselines(prompt, *(None if rows is None else own_dataset(rows) for rows in (known, scored)))
    work.finish()
    assert work.progress[0] == work.progress[1]
    return work.outcome


def test_an_embedding_is_the_mean_over_the_real_tokens_at_length_one(prompt):
    texts = ["The film was great.", "dull"]
    batch = transformers.AutoTokenizer.from_pretrained(prompt.model)(texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        hidden = transformers.AutoModel.from_pretrained(prompt.model)(**batch).last_hidden_state
    expected = torch.nn.functional.normalize((hidden * batch.attention_mask[..., None]).sum(dim=1))
    assert embeddings.embed(embeddings.ENGLISH, texts) == pytest.approx(expected.numpy(), abs=1e-5)


def test_they_learn_from_the_known_rows_and_are_scored_on_the_others(prompt):
    known, scored = tiny.reviews(40)[:36], tiny.reviews(40, seed=1)[10:]
    found = baselines_of(prompt, known, pd.concat([scored, known[:5]]))
    assert (found.labelled, found.n, found.accuracy["majority"]) == (31, 35, pytest.approx(20 / 35))
    assert found.accuracy["tfidf"] > 0.9
    assert baselines_of(prompt, known.assign(label=1 - known.label), scored).accuracy["tfidf"] < 0.1


def test_cross_validation_never_scores_a_text_that_was_learned(prompt):
    noise = pd.DataFrame({"text": [f"word{row}" for row in range(30)], "label": np.arange(30) % 2})
    found = baselines_of(prompt, pd.concat([noise, noise]))
    assert (found.cross_validated, found.n, found.accuracy["tfidf"]) == (True, 60, 0.5)


def test_in_cross_validation_the_commonest_label_gets_its_share(prompt):
    assert baselines_of(prompt, tiny.reviews(16)).accuracy["majority"] == 0.5


def test_chinese_gets_multilingual_embeddings_and_character_n_grams(prompt):
    texts = pd.DataFrame({"text": [f"{word}{row}次" for row in range(10) for word in ("太不好了", "好太不了")]})
    work = Baselines(prompt, own_dataset(texts.assign(label=[0, 1] * 10)))
    work.finish()  # both labels' texts have the same characters, in another order
    assert (work.embedder, work.outcome.accuracy["tfidf"]) == (embeddings.MULTILINGUAL, 1)


def test_with_no_labels_a_text_gets_the_nearest_name(prompt):
    found = baselines_of(prompt, None, pd.DataFrame({"text": ["negative", "positive"], "label": [0, 1]}))
    assert found.accuracy == {"majority": 0.5, "embeddings": 1}


def test_without_the_download_the_other_baselines_stand(prompt, monkeypatch):
    def download(*_):
        raise hub.HubError(Message("The Hub cannot be reached."))

    monkeypatch.setattr(auxiliary, "on_disk", lambda _: None)
    monkeypatch.setattr(hub, "download", download)
    found = baselines_of(prompt, tiny.reviews(20))
    assert (list(found.accuracy), "cannot be reached" in found.problem) == (["majority", "tfidf"], True)


@pytest.mark.parametrize(
    ("rows", "only_prompt", "only_baseline", "code"),
    [
        (29, 9, 0, "baselines-too-few-rows"),
        (30, 6, 0, "better-than-baseline"),  # p = 2 / 2**6
        (30, 5, 0, "baseline-not-significant"),  # p = 2 / 2**5
        (30, 0, 6, "worse-than-baseline"),
        (30, 7, 7, "baseline-not-significant"),
    ],
)
def test_the_verdict_is_mcnemars_test_against_the_best_baseline(rows, only_prompt, only_baseline, code):
    place = np.arange(rows)
    found = BaselineResults(8, rows, False, {"majority": place < 10, "tfidf": place < 15, "embeddings": place < 12})
    verdict = found.verdict((only_baseline <= place) & (place < 15 + only_prompt))
    assert verdict.code == code
    assert verdict.values == ({"baseline": "TF-IDF", "accuracy": "50.0%"} if rows >= 30 else {"n": 29, "minimum": 30})


def test_the_commonest_label_is_the_one_that_an_evaluation_reports(lab, prompt):
    known, scored = tiny.reviews(40)[:25], tiny.reviews(40, seed=1)[10:]  # their commonest labels differ
    assert (
        baselines_of(prompt, known, scored).accuracy["majority"]
        == lab.evaluate(prompt, scored).metrics.majority
        == 2 / 3
    )
