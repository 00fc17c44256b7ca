from dataclasses import replace

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from promptlab.datasets.task import default_task
from promptlab.prompt.presets import preset
from promptlab.reporting.formatting import percent

from .steps import add_row, bar, cell, choose, expect_dimmed, press, review, table, template

BASELINE = preset("baseline").prompt


def expect_answer(page, lab, **changes):
    score = lab.score(replace(BASELINE, **changes), review(page).input_value())
    expect(page.locator(".verdict")).to_have_text(f"{score.label} {percent(score.probability)}")
    return score


def test_opening(page, lab):
    score = expect_answer(page, lab)
    printed = page.locator("#bars .bartext").all_text_contents()
    assert sorted(printed) == sorted(percent(word.probability) for word in score.words)
    for part in ("#editor", "#bars", "#guesses", "#reading"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 768


def test_a_phone_needs_no_sideways_scrolling_and_keeps_the_answer_in_view(visit, app):
    page = visit(app.url, 375, 740, color_scheme="dark")
    for part in ("#editor", "#bars", "#guesses"):
        box = page.locator(part).bounding_box()
        assert box["x"] + box["width"] <= 375
    page.get_by_text("Label words, task and settings").click()
    expect(page.locator("#pinned")).to_be_in_viewport()
    expect(page.locator("#pinned")).to_contain_text(page.locator(".verdict b").inner_text())


def test_a_burst_of_typing_then_backspace_then_chinese_input(page, lab):
    template(page).fill("")
    template(page).press_sequentially("[X] The film is [MASK]!!", delay=15)
    expect(page.locator(".reading")).to_contain_text("[MASK] !! [SEP]")
    expect_answer(page, lab, template="[X] The film is [MASK]!!")
    page.keyboard.press("Backspace")
    expect(page.locator(".reading")).to_contain_text("[MASK] ! [SEP]")
    session = page.context.new_cdp_session(page)
    session.send("Input.imeSetComposition", {"text": "zhong", "selectionStart": 5, "selectionEnd": 5})
    session.send("Input.insertText", {"text": "中"})
    expect(page.locator(".reading")).to_contain_text("[MASK] ! 中 [SEP]")


def test_rows_are_added_changed_and_removed(page):
    add_row(page, "superb", "positive")
    expect(bar(page, "superb")).to_be_visible()
    cell(page, 0, 0).fill("great")
    page.keyboard.press("Enter")
    expect(bar(page, "great")).to_be_visible()
    page.get_by_label("Remove this row").nth(1).click()
    expect(bar(page, "fascinating")).to_have_count(0)
    page.get_by_label("Add amazing under negative").click()
    expect(bar(page, "amazing")).to_be_visible()
    assert table(page)[-2:] == [["superb", "positive"], ["amazing", "negative"]]
    add_row(page, "lonely", "")
    expect(page.locator("#words")).to_contain_text("Left out: it needs a label.")


def test_a_half_typed_template_dims_the_chart_and_clears_nothing(page):
    template(page).fill("It was [MAS")
    expect(page.locator("#template-note")).to_contain_text("Add [MASK]")
    expect_dimmed(page, "#answer")
    expect(bar(page, "good")).to_be_visible()
    expect(page.locator(".toast-body")).to_have_count(0)
    expect(template(page)).to_have_value("It was [MAS")
    template(page).press_sequentially("K].")
    expect_dimmed(page, "#answer", False)


def test_a_long_word_is_marked_on_its_row(page, lab):
    add_row(page, "unwatchable", "negative")
    expect(page.locator("#words")).to_contain_text("3 tokens: un ##watch ##able.")
    expect_answer(page, lab, words=[*BASELINE.words.pairs, ("unwatchable", "negative")])


def test_a_preset_can_be_undone_and_a_reload_keeps_the_editor(page):
    template(page).fill("Mine: [MASK] [X]")
    add_row(page, "superb", "positive")
    expect(bar(page, "superb")).to_be_visible()
    choose(page, "Preset", "calibrated")
    expect(template(page)).to_have_value("Totally, it was [MASK]. [X]")
    expect(page.locator("#verdict")).to_contain_text("(calibrated)")
    press(page, "Undo")
    expect(bar(page, "superb")).to_be_visible()
    page.reload()
    expect(bar(page, "superb")).to_be_visible()
    expect(template(page)).to_have_value("Mine: [MASK] [X]")
    press(page, "Reset")
    expect(bar(page, "superb")).to_have_count(0)


def test_users_text_stays_text(page):
    review(page).fill("<img src=x onerror=document.title=1> ${document.title=2} {{value}} `")
    add_row(page, "<b>x</b>", "<a href=x>y</a>")
    expect(bar(page, "<b>x</b>")).to_be_visible()
    expect(page.locator("#bars .legend")).to_contain_text("<a href=x>y</a>")
    expect(page.locator(".reading")).to_contain_text("< img src")
    assert (page.title(), page.locator("#bench img, #bench a[href=x]").count()) == ("promptlab", 0)


def test_a_random_review_shows_its_true_label(page, real_imdb):
    press(page, "A random IMDB review")
    expect(page.locator("#truth")).to_contain_text("tive")
    assert review(page).input_value() not in real_imdb.texts


def test_a_keystroke_never_starts_a_sample_prior(page, real_imdb):
    template(page).fill("A new one: [MASK]. [X]")
    page.get_by_text("Rule, calibration and length").click()
    page.get_by_label("Token limit").fill("24")
    page.get_by_label("sample", exact=True).check()
    expect(page.locator("#verdict")).to_contain_text("(not yet calibrated)")
    expect(page.locator("#reading")).to_contain_text("The review was cut")
    press(page, "Calibrate on the sample")
    expect(page.locator("#verdict")).to_contain_text("(calibrated)")


def test_another_model_from_a_folder_and_a_bad_name(visit, app, tiny_model):
    page = visit(app.url, fragment=f"?token={app.token}")
    page.get_by_text("Rule, calibration and length").click()
    for name, area, text in [("no such model", "#model-note", "is not a folder here"), (tiny_model(), ".reading", "w")]:
        page.get_by_label("Another model").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(area)).to_contain_text(text)
    expect(page.locator("#model-note")).to_have_text("")
    expect_dimmed(page, "#answer", False)


def test_the_chinese_preset_brings_its_own_example(page, real_model):
    real_model("bert-base-chinese")
    choose(page, "Preset", "chinese")
    expect(bar(page, "精彩")).to_be_visible()
    expect(review(page)).to_have_value(default_task().examples["chinese"]["Plain"])
    page.get_by_role("tab", name="Evaluate").click()
    expect(page.locator("#run-status")).to_contain_text("IMDB reviews are in English")


def test_the_score_route(app, lab):
    client, words = Client(app.url, verbose=False), [["good", 1], ["bad", 0]]
    answer = client.predict("Dull.", "[X] It was [MASK].", words, api_name="/score")
    expected = lab.score(replace(BASELINE, template="[X] It was [MASK].", words=words), "Dull.").to_dict()
    assert (answer["label"], answer.keys()) == (expected["label"], expected.keys())
    assert answer["probability"] == pytest.approx(expected["probability"], abs=1e-4)
    with pytest.raises(AppError, match=r"Add \[MASK\]"):
        client.predict("Dull.", "no blank", words, api_name="/score")
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/score"]
