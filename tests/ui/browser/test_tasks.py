"""From the opening page to another task's matrix."""

import re

from playwright.sync_api import expect

from .steps import choose, open_tab, press, review, template


def test_snli_is_three_clicks_away_and_one_undo_back(real_page, real_model):
    page = real_page
    real_model("roberta-base")
    review(page).fill("My own review.")
    choose(page, "Task", "SNLI")
    expect(page.get_by_label("Hypothesis")).to_be_visible()
    expect(page.locator("#words tbody tr").first).to_be_in_viewport()
    expect(page.locator(".verdict")).to_contain_text(re.compile("entailment|neutral|contradiction"))
    open_tab(page, "Evaluate")
    expect(page.locator("#matrix td button")).to_have_count(9)
    expect(page.locator("#tiles")).to_contain_text("SNLI test set: 2,000 rows scored")
    open_tab(page, "Playground")
    press(page, "Undo")
    expect(page.get_by_label("Review", exact=True)).to_have_value("My own review.")
    expect(template(page)).to_have_value("Totally, it was [MASK]. [X]")


def test_a_three_label_file_is_five_clicks_from_its_matrix(page):
    choose(page, "Task", "Your file")
    with page.expect_file_chooser() as chooser:
        press(page, "Upload a file")
    chooser.value.set_files("docs/tickets.csv")
    press(page, "Start from this file's labels")
    press(page, "Start")
    expect(page.locator("#matrix .folded-results td button")).to_have_count(9)
