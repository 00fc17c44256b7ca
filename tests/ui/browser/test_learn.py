import re

from playwright.sync_api import expect

from promptlab import Prompt
from promptlab.lessons.shipped import recorded_steps
from promptlab.reporting.formatting import percent

from .steps import (
    accuracy,
    add_word,
    change_word,
    choose,
    open_lesson,
    open_tab,
    press,
    table,
    take_step,
    template,
    unfold,
)


def test_the_ladder_has_one_next_step_and_calibrate_keeps_the_words(real_page, real_model):
    page = real_page
    real_model("roberta-base")
    figures = {name: percent(one["accuracy"]) for name, one in recorded_steps().items()}
    expect(page.locator("#step-menu button")).to_contain_text(list(figures.values()))
    add_word(page, "superb", "positive")
    press(page, "Next: calibrate")
    expect(page.locator("#options summary")).to_contain_text("BERT, Mean, calibrated")
    assert ["superb", "positive"] in table(page)
    open_tab(page, "Evaluate")
    press(page, "Next: a better model")
    expect(page.locator("#source")).to_contain_text("(pack roberta:")
    expect(accuracy(page)).to_have_text(figures["roberta"])
    take_step(page, "calibrated")
    expect(accuracy(page)).to_have_text(figures["calibrated"])


def test_the_lessons_from_first_to_last(real_page, lab, real_model, real_imdb):
    page = real_page
    open_tab(page, "Learn")
    expect(page.locator("#hiding .bars li").first).to_contain_text("tea")
    page.get_by_label("Sentence", exact=True).fill("Paris is the capital of <b>France</b>.")
    press(page, "capital")
    expect(page.locator("#hiding")).to_contain_text("“capital”, was guess number 1 of 30,522")

    open_lesson(page, "2 Vectors")
    cells = page.locator(".heat:visible tbody td")
    expect(cells).to_have_text(["1.00"] * 16)
    page.get_by_label("Layer", exact=True).press("End")
    expect(page.locator(".heat:visible caption")).to_contain_text("after layer 12 of 12")
    _, fruit, *companies = map(float, cells.all_inner_texts()[:4])
    assert fruit > max(companies)
    page.get_by_label("Sentences with that word").fill("An apple a day.\nApple <i>Inc</i>.")
    expect(cells).to_have_count(4)
    expect(page.locator(".heat:visible")).to_contain_text(re.compile("after layer 12.*<i>Inc</i>"))

    open_lesson(page, "3 Paradigms")
    expect(page.locator("#curves .scatterlayer .trace")).to_have_count(4)
    baseline = lab.evaluate(Prompt.preset("baseline"), limit=1000)
    expect(page.locator("#paradigms .finding")).to_contain_text(percent(baseline.accuracy))
    press(page, "The calibrated prompt")
    expect(page.locator("#paradigms .finding")).to_contain_text("Your prompt has 71.4%")
    press(page, "The tutorial's prompt")

    open_lesson(page, "4 One prediction")
    expect(page.locator("#steps")).to_contain_text("highest score among its words")
    press(page, "Mean")
    expect(page.locator("#steps")).to_contain_text("the mean of its words' scores")
    unfold(page, "Model and scoring")
    press(page, "Reset")

    open_lesson(page, "5 Bias")
    expect(page.locator("#bias h2").first).to_contain_text(
        percent(lab.score(Prompt.preset("baseline"), "").probability)
    )
    expect(page.locator("#bias")).to_contain_text("Of the Scoreboard's 200 rows")

    page.locator(".lesson:visible").get_by_role("button", name="Calibration").click()
    expect(page.get_by_role("link", name="Calibrate Before Use")).to_be_visible()
    page.keyboard.press("Escape")

    open_lesson(page, "6 Learning from labels")
    expect(page.locator("#few-labels .scatterlayer .trace")).to_have_count(4)
    expect(page.locator("#few-labels-figures")).to_contain_text("3,840")

    open_lesson(page, "7 In-context learning")
    expect(page.locator("#orders .point")).to_have_count(30)

    real_model("SmolLM2-135M-Instruct")
    open_lesson(page, "8 The chat format")
    expect(page.locator("#chat .marker").first).to_have_text("<|im_start|>")
    page.locator("#chat .bars button").first.click()
    expect(page.locator("#chat .reply")).to_have_count(1)

    open_lesson(page, "Exercises")
    exercises = page.locator("#exercises li")
    exercises.nth(3).get_by_role("button", name="Start").click()
    expect(exercises.nth(3).locator("[data-code=exercise-examples]")).to_be_visible()
    template(page).fill("[X] What a [MASK] film!")
    expect(exercises.nth(3)).to_contain_text("Solved")
    exercises.nth(1).get_by_role("button", name="Start").click()
    expect(template(page)).to_have_value("Totally, it was [MASK]. [X]")
    expect(page.locator(".badge")).to_have_count(1)
    change_word(page, "good", "unwatchable")
    expect(page.locator("#exercises")).to_contain_text("Use words of one token")


def test_the_lessons_speak_chinese_with_the_chinese_model(page, stand_in):
    stand_in("bert-base-chinese")
    open_tab(page, "Learn")
    open_lesson(page, "2 Vectors")
    choose(page, "Task", "ChnSentiCorp")
    expect(page.locator(".heat:visible th b")).to_have_text(["苹果"] * 4)
    expect(page.locator(".heat:visible tbody td")).to_have_text(["1.00"] * 16)


def test_an_order_has_its_figure_at_once_and_the_scoreboard_stays_in_view_while_it_is_changed(real_page, real_model):
    page = real_page
    real_model("SmolLM2-135M-Instruct")
    open_tab(page, "Learn")
    open_lesson(page, "7 In-context learning")
    press(page, "Eight")
    expect(page.locator("#orders-figures")).to_contain_text("the editor's order: 79.0%, and 90.5% calibrated")
    expect(page.locator("#scoreboard .score > b")).to_have_text("79.0%")
    unfold(page, "Demonstrations")
    page.get_by_text("Save and share").scroll_into_view_if_needed()
    press(page, "Move demonstration 8 up")
    expect(page.locator("#orders-figures")).not_to_contain_text("the editor's")
    assert page.locator("#editor").evaluate("editor => editor.scrollTop") > 0
    expect(page.locator("#scoreboard .score")).to_be_in_viewport(ratio=1)
