import numpy as np
import pytest

from promptlab.model.estimate import SEAM, reusable
from promptlab.model.model_cache import load_model
from promptlab.scoring import MaskStates
from tests import tiny

TEXTS = tiny.reviews(5, sentences=(17, 22)).text.tolist()


def both_ways(model, reference, prompt, masks=1):
    kept = model.encoder.prepare(model.tokenizer.fill(reference, text, masks) for text in TEXTS)
    filled = [model.tokenizer.fill(prompt, text, masks) for text in TEXTS]
    return model.encoder.estimate(list(zip(filled, kept, strict=True))), MaskStates.join(
        list(model.encoder.stream(filled))
    )


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "xlm-roberta"])
@pytest.mark.parametrize("template", ["It was [MASK]. [X]", "[X] It was [MASK]."])
def test_for_the_reference_template_itself_only_rounding_is_left(prompt, tiny_model, family, template):
    prompt = prompt.replace(model=tiny_model(family), template=template)
    estimate, exact = both_ways(load_model(prompt.model), prompt, prompt)
    assert estimate.h == pytest.approx(exact.h, abs=0.05)
    assert (estimate.kept == exact.kept).all()


def test_a_new_template_is_estimated_and_not_taken_for_the_reference(prompt):
    prompt, new = prompt.replace(template="[X] It was [MASK]."), prompt.replace(template="[X] Not a [MASK] film")
    model = load_model(prompt.model)
    estimate, exact = both_ways(model, prompt, new, masks=2)
    of_reference = both_ways(model, prompt, prompt, masks=2)[1]
    assert np.abs(estimate.h - exact.h).mean() < np.abs(of_reference.h - exact.h).mean() / 2


@pytest.mark.parametrize("keep", ["start", "end", "both"])
def test_a_text_that_is_cut_elsewhere_reuses_the_same_tokens_and_runs_the_seams(prompt, keep):
    tokenizer, text = load_model(prompt.model).tokenizer, " ".join(tiny.reviews(9).text)
    reference = tokenizer.fill(prompt.replace(max_tokens=120, keep=keep), text)
    tokens = tokenizer.fill(
        prompt.replace(template="All the film was [MASK]. [X] all", max_tokens=120, keep=keep), text
    )
    kept = reference.ids[reference.text.start : reference.text.stop]
    sources = reusable(tokens, kept)
    assert all(tokens.ids[position] == kept[place] for position, place in sources.items())
    assert sorted(sources) == list(tokens.text)[SEAM:-SEAM]
