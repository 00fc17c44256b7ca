"""From a file without labels to downloaded predictions."""

from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from promptlab.cli import main
from tests import tiny
from tests.real import SEARCH_MODELS

from .steps import choose, download, open_tab, press, settle, template, unfold

TICKETS = pd.read_csv(Path(__file__).parents[3] / "docs" / "tickets.csv")


def download_as_csv(page):
    page.locator("[popovertarget=downloads]").click()
    return download(page, "Predictions as CSV")


def test_names_give_a_prompt_keys_give_labels_and_the_shell_gives_the_same_predictions(real_page, real_model, tmp_path):
    page = real_page
    for name in SEARCH_MODELS:
        real_model(name)
    file, y_true = tmp_path / "tickets.csv", dict(TICKETS.to_numpy())
    TICKETS[["text"]].to_csv(file, index=False)
    choose(page, "Task", "Your file")
    page.locator("#upload input").set_input_files(file)
    press(page, "Next: name the categories")
    expect(page.locator("#names-field")).to_be_focused()
    page.keyboard.type("money, delivery, security")
    press(page, "Next: find a prompt")
    expect(page.locator("#candidates")).to_contain_text("No row has a true label", timeout=240_000)
    expect(page.locator("#scoreboard .main")).to_have_text("Next: label some rows", timeout=240_000)

    press(page, "Next: label some rows")
    asked, labelled = page.locator("#labelling .asked"), {}
    expect(asked).to_be_visible()
    for key in ["right"] * 3 + ["Backspace"]:
        text = asked.inner_text()
        page.keyboard.press(str(sorted(set(y_true.values())).index(y_true[text]) + 1) if key == "right" else key)
        expect(asked).not_to_have_text(text)
        labelled |= {text: y_true[text]} if key == "right" else {}
    labelled.popitem()
    page.reload()
    expect(page.locator("#scoreboard")).to_contain_text("cross-validated on 2 rows")
    open_tab(page, "Evaluate")

    expect(page.locator("#tiles")).to_contain_text("2 rows scored")
    table = pd.read_csv(download_as_csv(page))
    assert dict(table.dropna()[["text", "true_label"]].to_numpy()) == labelled
    assert (table.prediction == TICKETS.category).mean() >= 0.75
    unfold(page, "Save and share")
    with page.expect_download() as saved:
        page.locator("[data-action=download-prompt]:visible").click()
    assert main(["predict", str(file), "--prompt", str(saved.value.path()), "--out", str(tmp_path / "out.csv")]) == 0
    shell = pd.read_csv(tmp_path / "out.csv")
    assert shell.prediction.tolist() == table.prediction.tolist()
    assert shell.probability.tolist() == pytest.approx(table.probability.tolist(), abs=1e-4)


def test_the_filled_button_takes_a_labelled_file_to_an_accuracy_the_baselines_and_every_prediction(
    visit, app, stand_in, tmp_path
):
    stand_in("flan-t5-base")
    stand_in("all-MiniLM-L6-v2")
    page = visit(app.url, fragment=f"/?token={app.token}")
    rows = tiny.reviews(152, seed=5, sentences=(1, 2))
    rows.assign(label=rows.label.map({0: "bad", 1: "good"})).to_csv(tmp_path / "reviews.csv", index=False)
    choose(page, "Task", "Your file")
    page.locator("#upload input").set_input_files(tmp_path / "reviews.csv")
    press(page, "Next: find a prompt")
    expect(page.locator("#candidates svg.interval")).to_have_count(2)
    expect(page.locator("#scoreboard")).to_contain_text("cross-validated on 152 rows")
    expect(page.locator("#find-baselines")).to_contain_text("TF-IDF")
    page.get_by_role("tab", name="Train").click()
    page.locator("[data-action=train]:visible").click()
    expect(page.locator("#train-result")).to_contain_text("accuracy on 30 held-out rows")
    expect(page.locator("#train-result table")).to_contain_text("TF-IDF")
    assert pd.read_csv(download(page, "Next: download predictions")).dropna().text.tolist() == rows.text.tolist()
    open_tab(page, "Compare")
    expect(page.locator("#trials tr", has_text="trained ·")).to_contain_text("30 test rows")


def test_the_keyboard_trains_a_soft_prompt_on_a_zoomed_projector(visit, app):
    page = visit(app.url, 853, 480, fragment=f"/?token={app.token}")  # 1280 × 720 at 150% zoom
    open_tab(page, "Improve")
    page.get_by_role("tab", name="Words").press("End")
    expect(page.get_by_role("tab", name="Train")).to_be_focused()
    page.get_by_role("group", name="What to train").get_by_role("radio", checked=True).press("ArrowRight")
    settle(page)
    page.keyboard.press("Tab")  # to the number of rows
    page.keyboard.press("Tab")
    expect(page.locator("[data-action=train]:visible")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#train-result")).to_contain_text("A soft prompt of")
    expect(page.locator("#soft mark").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 853
    assert page.locator("#scoreboard .next").bounding_box()["height"] < 100  # the status is not squeezed to a column


def test_own_templates_appear_as_dots_and_compare_opens_on_the_best_two(page):
    open_tab(page, "Improve")
    unfold(page, "Compare your own templates")
    page.get_by_label("Your templates, one per line").fill("It was [MASK]. [X]\n[X] It was [MASK].\n[X] A [MASK] film.")
    press(page, "Compare these templates")
    expect(page.locator("#find-status")).to_contain_text("Search again")
    expect(page.locator("#candidates svg.interval")).to_have_count(3)
    best, second = page.locator("#candidates code").all_inner_texts()[:2]
    expect(template(page)).to_have_value(best)
    open_tab(page, "Compare")
    for text in (best, second):
        expect(page.locator("#pair")).to_contain_text(text)
