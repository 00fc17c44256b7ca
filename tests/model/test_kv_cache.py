import pytest

from promptlab.model.kv_cache import SEAM, reusable
from promptlab.model.model_cache import load_model
from promptlab.scoring import MaskStates
from tests import tiny

TEXTS = tiny.reviews(5, sentences=(17, 22)).text.tolist()


def both_ways(model, prompt):
    kept = model.encoder.prepare(model.tokenizer.fill(prompt, text) for text in TEXTS)
    filled = [model.tokenizer.fill(prompt, text) for text in TEXTS]
    return model.encoder.estimate(list(zip(filled, kept, strict=True))), MaskStates.join(
        list(model.encoder.stream(filled))
    )


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "xlm-roberta"])
@pytest.mark.parametrize("template", ["It was [MASK]. [X]", "[X] It was [MASK]."])
def test_for_the_reference_template_itself_only_rounding_is_left(prompt, tiny_model, family, template):
    prompt = prompt.replace(model=tiny_model(family), template=template)
    estimate, exact = both_ways(load_model(prompt.model), prompt)
    assert estimate.h == pytest.approx(exact.h, abs=0.05)
    assert (estimate.kept == exact.kept).all()


def test_tokens_that_were_not_kept_are_run_so_that_with_none_kept_it_is_exact(prompt):
    model, new = load_model(prompt.model), prompt.replace(template="The film was not [MASK] at all. [X]")
    (nothing,) = model.encoder.prepare([model.tokenizer.fill(prompt, "")])
    filled = [model.tokenizer.fill(new, text, 2) for text in TEXTS]
    estimate = model.encoder.estimate([(tokens, nothing) for tokens in filled])
    assert estimate.h == pytest.approx(MaskStates.join(list(model.encoder.stream(filled))).h, abs=1e-4)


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
