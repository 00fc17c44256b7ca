"""PromptClassifier among scikit-learn's own tools."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.model_selection import cross_val_predict

from promptlab import PromptClassifier
from tests import tiny

TEXTS = tiny.reviews(18).text
TOPICS = np.array(["Sound", "acting", "story"] * 6)  # "S" sorts before "a"


@pytest.fixture
def topics(prompt):
    words = {"story": ["plot", "ending"], "Sound": ["music"], "acting": ["cast"]}
    return PromptClassifier("The [MASK]: [X]", words, model=prompt.model, calibration="content-free")


@pytest.fixture
def sentiment(prompt):
    return PromptClassifier(str(prompt.template), prompt.words, model=prompt.model, calibration="content-free")


def test_tools_that_number_the_labels(topics):
    expected = topics.predict_proba(TEXTS)
    with pytest.warns(UserWarning, match="0 = Sound, 1 = acting, 2 = story"):
        voting = VotingClassifier([("prompt", topics)], voting="soft").fit(TEXTS, TOPICS)
        stacking = StackingClassifier([("prompt", topics)], cv=2).fit(TEXTS, TOPICS)
        folded = cross_val_predict(topics, TEXTS, TOPICS, method="predict_proba", cv=2)
        calibrated = CalibratedClassifierCV(topics, cv=2, ensemble=False).fit(TEXTS, TOPICS)
    assert voting.predict(TEXTS).tolist() == topics.predict(TEXTS).tolist()
    for found in (voting.predict_proba(TEXTS), stacking.transform(TEXTS), folded):
        assert np.allclose(found, expected, atol=1e-4)
    assert calibrated.classes_.tolist() == topics.classes_.tolist()
    assert calibrated.predict_proba(TEXTS).shape == (18, 3)


@pytest.mark.parametrize(("y", "classes"), [([2, 2], [0, 1, 2]), ([3, 1, 2], [1, 2, 3])])
def test_numbers_that_name_no_label(topics, y, classes):
    with pytest.warns(UserWarning, match="sorted label order"):
        assert topics.fit(TEXTS[: len(y)], y).classes_.tolist() == classes


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", [("Negative", "Positive"), (0, 1), (False, True), (0.0, 1.0), ("neg", "POS")])
def test_any_spelling_of_y_gives_the_true_accuracy(sentiment, spelling):
    sides = (sentiment.predict(TEXTS) == "positive").astype(int)
    sides[:3] = 1 - sides[:3]
    y = np.array(spelling)[sides]
    assert sentiment.score(TEXTS, y) == pytest.approx(15 / 18)
    assert np.mean(sentiment.fit(TEXTS, y).predict(TEXTS) == y) == pytest.approx(15 / 18)


@pytest.mark.parametrize(
    ("one", "classes"), [(1, [0, 1]), (np.False_, [False, True]), ("positive", ["negative", "positive"])]
)
def test_fit_on_one_class(sentiment, one, classes):
    assert repr(sentiment.fit(TEXTS[:2], [one, one]).classes_.tolist()) == repr(classes)


def test_a_prompts_warnings_reach_the_user(sentiment):
    with pytest.warns(UserWarning, match="{sentence}"):
        sentiment.set_params(template="{sentence} It was [MASK].").predict(TEXTS[:1])
