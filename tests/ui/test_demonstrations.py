"""Demonstrations and decoders in the editor."""

import re

import pytest

from promptlab.messages import Message
from promptlab.prompt.link import to_fragment
from tests import tiny


def shown(window):
    return list(window.workspace.draft.demonstrations)


def press_icon(window, title):
    window.act(
        *re.search(rf'data-action="([^"]*)" data-value="([^"]*)" aria-label="{title}"', window.panels["shown"]).groups()
    )


def use(window, model):
    window.act("model", model)
    window.until(lambda: "busy" not in window.panels["model-note"])


def test_they_are_drawn_reordered_removed_and_undone(window):
    window.sample_demonstrations(2)
    first, second, third, fourth = shown(window)
    assert window.fields["demonstrations_summary"] == "4"
    press_icon(window, "Move demonstration 2 up")
    press_icon(window, "Move demonstration 3 down")
    assert shown(window) == [second, first, fourth, third]
    press_icon(window, "Remove demonstration 1")
    window.press("shown-controls", "Shuffle")
    assert shown(window) != [first, fourth, third]
    assert set(shown(window)) == {first, fourth, third}
    window.press("shown-controls", "Remove all")
    for _ in range(2):
        window.act("undo")
    assert shown(window.reopened()) == [first, fourth, third]


def test_the_text_in_view_is_added_as_text_and_follows_its_label(window):
    window.act("text", "<b>Good</b> [MASK].")
    for label in ("negative", "positive"):
        window.press("shown-controls", label)
    assert shown(window) == [("<b>Good</b> [MASK].", "positive")]
    assert "<b>Good" not in window.panels["shown"]
    assert 'class="read-shown"' in window.panels["reading"]
    window.act("change-label", ["positive", "happy"])
    assert [label for _, label in shown(window)] == ["happy"]
    window.act("change-label", ["happy", ""])
    assert shown(window) == []


def test_demonstrations_from_a_file_leave_the_scoreboard(window):
    table = tiny.reviews(100).assign(text=lambda rows: [f"{row} {text}" for row, text in enumerate(rows.text)])
    window.act("task", "own")
    window.upload("upload", "mine.csv", table.to_csv(index=False).encode())
    window.until(lambda: window.scored and window.scored[-1].source)
    rows = window.scored[-1].tally.n
    window.sample_demonstrations(1)
    window.until(lambda: window.scored[-1].prompt.demonstrations)
    assert window.scored[-1].tally.n == rows - 2


def test_only_samples_that_fit_are_offered_and_they_mend_a_list_that_is_too_long(window):
    window.sample_demonstrations(2)
    window.act("max_tokens", "20")
    assert window.codes("options-note") == ["demonstrations-too-long"]
    before = shown(window)
    window.press("shown-controls", "Sample")
    assert (window.codes("shown-line"), "<button" in window.panels["shown-line"]) == (["sample-too-long"], False)
    window.act("max_tokens", "60")
    window.act("draw-demonstrations", "8 0")  # an offer from before the limit was lowered
    assert (window.codes("shown-line"), shown(window)) == (["sample-too-long"], before)
    window.press("shown-controls", "Sample")
    offers = re.findall(r'data-value="((\d) \d+)"', window.panels["shown-line"])
    assert (window.codes("shown-line"), offers[0][1]) == (["sample-too-long"], "1")
    for offer, shots in offers:
        window.act("draw-demonstrations", offer)
        assert (len(shown(window)), window["options-note"]) == (2 * int(shots), "")


def test_a_text_that_does_not_fit_is_not_added(window):
    window.act("max_tokens", "60")
    window.act("text", "good " * 60)
    window.press("shown-controls", "positive")
    assert (window.codes("shown-line"), shown(window), window["options-note"]) == (["demonstration-not-added"], [], "")


def test_the_playground_says_when_its_text_is_a_demonstration(window):
    window.act("text", "A good film.")
    window.press("shown-controls", "positive")
    for text, is_shown in [("A good film.", True), (" A good film.\n", True), ("A good film", False)]:
        window.act("text", text)
        assert ("text-is-demonstration" in window.codes("remarks")) == is_shown


def test_a_calibration_is_called_kept_only_while_its_priors_fit(window, prompt):
    calibrated = window.services.engine.calibrated(
        prompt.replace(calibration="sample", task="imdb", demonstrations=[("Good.", 1), ("Bad.", 0)])
    )
    window.act("open-link", to_fragment(calibrated, ""))
    window.act("accept", prompt.model)
    assert "calibration-kept" in window.codes("settings")
    press_icon(window, "Remove demonstration 1")
    assert ("calibration-kept" in window.codes("settings"), window.codes("remarks")) == (False, ["calibration-cost"])
    window.act("undo")
    assert ("calibration-kept" in window.codes("settings"), window.codes("remarks")) == (True, [])


@pytest.mark.parametrize(("family", "has_chat"), [("llama", True), ("granite", False)])
def test_a_decoder_offers_to_turn_the_template_round(window, tiny_model, family, has_chat):
    assert "chat format" not in window["settings"]
    window.act("calibration", "content-free")
    use(window, tiny_model(family))
    window.press("template-note", "Move the blank to the end")
    assert (window.fields["template"], window["template-note"]) == ("[X] It was [MASK].", "")
    assert window["reading"].count("It was [MASK]") == 1
    assert ("chat format" in window["settings"]) == has_chat
    window.press("options-note", "Calibrate on a sample")
    assert window.workspace.draft.calibration == "sample"
    window.act("calibration", "none")
    window.press("scoreboard", "Next: calibrate")
    assert window.workspace.draft.calibration == "sample"
    assert "average score on a sample" in window["step-line"]


def test_a_listed_decoder_offers_that_before_its_download(window, monkeypatch):
    monkeypatch.setattr(window.services, "loading", lambda _model: Message("Downloading."))
    window.act("model", "gpt2")
    window.press("template-note", "Move the blank to the end")
    assert window.fields["template"] == "[X] It was [MASK]."
