from dataclasses import replace

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from benchmarks.client import word_columns
from promptlab.datasets.task import find_task
from promptlab.prompt.presets import preset
from promptlab.reporting.formatting import percent
from tests import tiny

from .steps import (
    add_word,
    bar,
    change_word,
    chip,
    choose,
    expect_dimmed,
    open_tab,
    paste_words,
    press,
    review,
    table,
    template,
    unfold,
)

BASELINE = preset("baseline").prompt


@pytest.fixture
def tiny_bert(stand_in):
    """The folder of the model that the tiny app loads in BERT's place."""
    return stand_in("bert-base-uncased")


def expect_answer(page, lab, **changes):
    score = lab.score(replace(BASELINE, **changes), review(page).input_value())
    expect(page.locator(".verdict")).to_have_text(f"{score.label} {percent(score.probability)}")
    return score


def test_the_first_screen_is_whole_on_a_laptop_and_has_few_controls(visit, real_app, lab):
    page = visit(real_app.url, 1366, 650)
    score = expect_answer(page, lab)
    printed = page.locator("#bars .bartext").all_text_contents()
    assert sorted(printed) == sorted(percent(word.probability) for word in score.words)
    assert page.evaluate("document.documentElement.scrollHeight") <= 650
    controls = page.locator("a, button, input, select, summary, textarea").locator("visible=true")
    assert controls.count() <= 45
    covered = """all => all.filter((one) => {
        const { x, y, width, height } = one.getBoundingClientRect();
        return !one.matches(".skip") && !one.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }).map((one) => one.outerHTML)"""
    assert controls.evaluate_all(covered) == []
    page.set_viewport_size({"width": 853, "height": 480})  # 1280 × 720 at 150% zoom
    for part in (template(page), page.locator("#bars"), page.locator(".verdict")):
        expect(part).to_be_in_viewport(ratio=1)


def test_no_control_moves_when_a_long_text_loses_the_focus_and_a_long_label_fits_a_phone(visit, app):
    page = visit(app.url, 390, 844)
    review(page).fill("The film was good. " * 40)
    expect(page.locator(".reading")).to_contain_text("the film was good")
    explain = page.get_by_role("button", name="Which sentences decide?")
    focused = explain.bounding_box()
    review(page).blur()
    assert explain.bounding_box() == focused
    page.get_by_text("Verbalizer and settings").click()
    paste_words(page, word_columns([("good", "worth watching twice"), ("bad", "a waste of an evening")]))
    for label in ("worth watching twice", "a waste of an evening"):
        box = page.locator("#bars").get_by_text(label).bounding_box()
        assert box["x"] + box["width"] <= 390


def test_a_burst_of_typing_then_backspace_then_chinese_input(page, lab, tiny_bert):
    template(page).fill("")
    template(page).press_sequentially("[X] The film is [MASK]!!", delay=15)
    expect(page.locator(".reading")).to_contain_text("[MASK] !! [SEP]")
    expect_answer(page, lab, model=tiny_bert, template="[X] The film is [MASK]!!")
    page.keyboard.press("Backspace")
    expect(page.locator(".reading")).to_contain_text("[MASK] ! [SEP]")
    session = page.context.new_cdp_session(page)
    session.send("Input.imeSetComposition", {"text": "zhong", "selectionStart": 5, "selectionEnd": 5})
    assert "zhong" not in page.evaluate("JSON.stringify(promptlab.storage.entries)")  # neither sent nor waiting
    session.send("Input.insertText", {"text": "中"})
    expect(page.locator(".reading")).to_contain_text("[MASK] ! 中 [SEP]")


def test_words_are_added_changed_and_removed_and_the_focus_stays(real_page):
    page = real_page
    add_word(page, "superb", "positive")
    expect(bar(page, "superb")).to_be_visible()
    expect(page.get_by_label("Add a word for positive")).to_be_focused()
    change_word(page, "good", "great")
    expect(bar(page, "great")).to_be_visible()
    expect(chip(page, "great")).to_be_focused()
    chip(page, "fascinating").hover()
    press(page, "Remove word fascinating")
    expect(bar(page, "fascinating")).to_have_count(0)
    page.get_by_label("Add amazing under").select_option(label="negative")
    expect(bar(page, "amazing")).to_be_visible()
    assert [word for word, _ in table(page)] == ["great", "perfect", "superb", "bad", "horrible", "terrible", "amazing"]
    add_word(page, "great", "negative")
    expect(page.locator("#words [aria-invalid=true]")).to_have_count(2)
    expect(page.locator("#words-note")).to_be_in_viewport(ratio=1)


def test_a_long_table_shows_a_few_words_a_label_until_it_is_asked(page):
    paste_words(page, word_columns([(str(number), f"label {number % 8}") for number in range(80)]))
    expect(page.locator("#words td .word input")).to_have_count(24)
    press(page, "7 more")
    assert len(table(page)) == 31
    expect(page.locator("#bars .ytick")).to_have_count(10)
    expect(page.locator(".verdict")).to_be_in_viewport(ratio=1)
    press(page, "Show 80 words")
    expect(page.locator("#bars .ytick")).to_have_count(80)


def test_a_message_for_a_closed_fold_appears_under_the_header(page):
    template(page).fill("No blank")
    page.evaluate("promptlab.act('copy-link')")
    expect(page.locator("#stray [data-code=link-needs-valid-prompt]")).to_be_visible()
    press(page, "Undo")
    expect(page.locator("#stray")).to_be_empty()


def test_a_half_typed_template_dims_the_chart_and_clears_nothing(page):
    template(page).fill("It was [MAS")
    expect(page.locator("#template-note")).to_contain_text("Add [MASK]")
    expect_dimmed(page, "#answer")
    expect(bar(page, "good")).to_be_visible()
    expect(page.locator(".toast-body")).to_have_count(0)
    expect(template(page)).to_have_value("It was [MAS")
    template(page).press_sequentially("K].")
    expect_dimmed(page, "#answer", False)


def test_a_long_word_is_marked(page, lab, tiny_bert):
    add_word(page, "unwatchable", "negative")
    expect(chip(page, "unwatchable")).to_have_attribute("title", "3 tokens: un ##watch ##able")
    expect_answer(page, lab, model=tiny_bert, words=[*BASELINE.words.pairs, ("unwatchable", "negative")])


def test_a_preset_can_be_undone_and_a_reload_keeps_the_editor(page):
    template(page).fill("Mine: [MASK] [X]")
    add_word(page, "superb", "positive")
    expect(bar(page, "superb")).to_be_visible()
    choose(page, "Preset", "calibrated")
    expect(template(page)).to_have_value("Totally, it was [MASK]. [X]")
    expect(page.locator("#verdict h2 .caption")).to_have_text("calibrated")
    press(page, "Undo")
    expect(bar(page, "superb")).to_be_visible()
    page.reload()
    expect(bar(page, "superb")).to_be_visible()
    expect(template(page)).to_have_value("Mine: [MASK] [X]")
    unfold(page, "Model and scoring")
    press(page, "Reset")
    expect(bar(page, "superb")).to_have_count(0)


def test_users_text_stays_text(page):
    review(page).fill("<img src=x onerror=document.title=1> ${document.title=2} {{value}} `")
    page.get_by_label("Add a label").fill("<a href=x>y</a>")
    page.keyboard.press("Enter")
    page.keyboard.type("<b>x</b>\n")
    expect(bar(page, "<b>x</b>")).to_be_visible()
    expect(page.locator("#bars")).to_contain_text("<a href=x>y</a>")
    expect(page.locator(".reading")).to_contain_text("< img src")
    assert (page.title(), page.locator("#bench img, #bench a[href=x]").count()) == ("promptlab", 0)


def test_a_random_review_shows_its_true_label(page):
    press(page, "Choose an example")
    press(page, "A random text from IMDB")
    expect(page.locator("#truth")).to_contain_text("tive")
    assert review(page).input_value() in set(tiny.reviews(240, seed=1).text)  # the training reviews, never the test set


def test_a_keystroke_never_starts_a_sample_prior(page):
    """On a file with no tuning set, because the Scoreboard would read a task's sample by itself after a pause."""
    choose(page, "Task", "Your file")
    page.get_by_placeholder("or paste texts").fill(tiny.reviews(60).to_csv(sep="\t", index=False))
    press(page, "Use pasted texts")
    expect(page.locator("#data-summary")).to_contain_text("60 rows")
    open_tab(page, "Playground")
    review(page).fill("A long text. " * 10)
    template(page).fill("A new one: [MASK]. [X]")
    page.get_by_text("Model and scoring").click()
    page.get_by_label("Token limit").fill("24")
    page.get_by_label("Sample of texts", exact=True).check()
    expect(page.locator("#verdict h2 .caption")).to_have_text("not yet calibrated")
    expect(page.locator("#reading")).to_contain_text("The text was truncated")
    press(page, "Calibrate on the sample")
    expect(page.locator("#verdict h2 .caption")).to_have_text("calibrated")


def test_another_model_from_a_folder_and_a_bad_name(visit, app, tiny_model):
    page = visit(app.url, fragment=f"?token={app.token}")
    page.get_by_text("Model and scoring").click()
    for name, area, text in [
        ("no such model", "#model-note", "is not a local folder"),
        (tiny_model(), ".reading", "w"),
    ]:
        page.get_by_label("Another model").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator(area)).to_contain_text(text)
    expect(page.locator("#model-note")).to_have_text("")
    expect_dimmed(page, "#answer", False)


def test_the_chinese_preset_brings_its_own_example(page, stand_in):
    stand_in("bert-base-chinese")
    choose(page, "Task", "ChnSentiCorp")
    choose(page, "Preset", "chinese")
    expect(bar(page, "精彩")).to_be_visible()
    expect(review(page)).to_have_value(find_task("chnsenticorp").examples["chinese"]["Plain"])


def test_the_score_route(app, lab, tiny_bert):
    client, words = Client(app.url, verbose=False), [["good", 1], ["bad", 0]]
    answer = client.predict("Dull.", "[X] It was [MASK].", words, api_name="/score")
    prompt = replace(BASELINE, model=tiny_bert, template="[X] It was [MASK].", words=words)
    expected = lab.score(prompt, "Dull.").to_dict()
    assert (answer["label"], answer.keys()) == (expected["label"], expected.keys())
    assert answer["probability"] == pytest.approx(expected["probability"], abs=1e-4)
    with pytest.raises(AppError, match=r"Add \[MASK\]"):
        client.predict("Dull.", "no blank", words, api_name="/score")
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/score"]
