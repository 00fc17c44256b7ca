import pytest

from promptlab.prompt import Template
from promptlab.prompt.turning import blank_is_last, turned_round


@pytest.mark.parametrize(
    ("template", "turned"),
    [
        ("It was [MASK].", "[X] It was [MASK]."),
        ("Sentiment: <mask>\nReview: {text}", "Review: [X]\nSentiment: [MASK]"),
        ('Read this. It was "[MASK]"! [X]', 'Read this. [X] It was "[MASK]"!'),
        ("[X] All in all, a [MASK] film.", "[X] All in all, a [MASK]."),
        ("[MASK] news: [X]", "[X] [MASK]"),
        ('It was [MASK]: "[X]"', '"[X]" It was [MASK]'),
        ("[X]? [MASK], [Y]", "[X]? [Y] [MASK]"),
        ("这是[MASK]新闻。[X]", "[X] 这是[MASK]。"),
        ('{text} It was "[MASK]". ', '{text} It was "[MASK]". '),
    ],
)
def test_a_template_is_turned_so_that_the_blank_comes_last(template, turned):
    assert blank_is_last(Template.parse(template)) == (template == turned)
    assert str(turned_round(Template.parse(template))) == turned
    assert blank_is_last(Template.parse(turned))
