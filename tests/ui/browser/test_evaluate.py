import re
import shutil
from dataclasses import replace

from playwright.sync_api import expect

from benchmarks.harness import App
from promptlab.prompt.presets import preset
from promptlab.reporting.formatting import percent

from .steps import (
    accuracy,
    add_word,
    bar,
    change_word,
    choose,
    download,
    expect_dimmed,
    open_tab,
    press,
    template,
    use_idea,
)

BASELINE = preset("baseline").prompt


def rows_read(page):
    return int(re.search(r"([\d,]+) rows? scored", page.locator("#tiles").inner_text())[1].replace(",", ""))


def start_sample(page):
    page.get_by_role("button", name=re.compile("^Start with")).click()


def test_the_full_result_is_there_at_once_and_follows_edits(real_page, lab, real_imdb):
    page = real_page
    open_tab(page, "Evaluate")
    expect(page.locator("#tiles")).to_contain_text("25,000 rows scored")
    expect(page.locator("#tiles")).to_contain_text("published: 61.6%")
    expect(page.locator("#source")).to_contain_text("precomputed")
    expect(page.locator("#matrix")).to_contain_text(f"{lab.evaluate(BASELINE).metrics.confusion[1, 1]:,}")
    change_word(page, "good", "superb")
    edited = replace(BASELINE, words=[("superb", "positive"), *BASELINE.words.pairs[1:]])
    expect(accuracy(page)).to_have_text(percent(lab.evaluate(edited).metrics.accuracy))
    expect(page.locator("#tiles")).not_to_contain_text("published")
    choose(page, "Preset", "calibrated")
    expect(accuracy(page)).to_have_text(percent(lab.evaluate(preset("calibrated").prompt).metrics.accuracy))
    page.get_by_text("Where these results come from").click()
    use_idea(page, "Summary")
    expect(page.locator("#tiles")).to_contain_text("1,000 rows scored")
    expect(page.get_by_role("button", name="Recompute on this machine")).to_be_visible()  # a redrawn section stays open
    expect(page.locator("#run-status")).to_contain_text("the other 24,000")
    template(page).fill("Something new: [MASK]. [X]")
    expect(page.locator("#run-status")).to_contain_text("belong to an earlier prompt: “[X] In summary")
    expect_dimmed(page, "#results")
    expect(page.locator("#matrix [inert] button").first).to_be_attached()


def test_the_keyboard_stays_on_next_while_it_turns_pages(real_page):
    page = real_page
    open_tab(page, "Evaluate")
    page.get_by_role("button", name="Next", exact=True).focus()
    for number in (2, 3):
        page.keyboard.press("Enter")
        expect(page.locator("#cell-texts")).to_contain_text(f"Page {number} of")


def test_a_run_is_stopped_reloaded_and_resumed(real_page):
    page = real_page
    stop = page.get_by_role("button", name="Stop", exact=True)
    open_tab(page, "Evaluate")
    page.get_by_text("Where these results come from").click()
    press(page, "Recompute on this machine")
    start_sample(page)
    expect(page.locator("#run-status")).to_contain_text(re.compile("of .* texts · .* per second · .* left"))
    page.reload()
    expect(page.locator("#run-status progress")).to_be_visible()
    stop.click()
    expect(page.locator("#run-status [data-code=cost-of-remaining-rows]")).to_be_visible()
    stopped_at = rows_read(page)
    page.reload()
    expect(page.locator("#run-status [data-code=cost-of-remaining-rows]")).to_be_visible()
    assert 0 < stopped_at <= rows_read(page)
    press(page, "Continue to all 25,000")
    expect(page.locator("#run-status progress")).to_be_visible()
    assert int(page.locator("#run-status progress").get_attribute("value")) >= stopped_at
    open_tab(page, "Playground")
    add_word(page, "superb", "positive")
    expect(bar(page, "superb")).to_be_visible()
    open_tab(page, "Evaluate")
    expect(page.locator("#tiles h2")).not_to_have_text(re.compile(f": {stopped_at} rows? scored"))
    stop.click()
    expect(stop).to_have_count(0)


def test_the_results_wait_for_a_long_word_which_can_be_tried(real_page):
    page = real_page
    open_tab(page, "Evaluate")
    expect(accuracy(page)).to_be_visible()
    add_word(page, "not good", "negative")
    expect(page.locator("#run-status")).to_contain_text("The results wait for “not good”")
    expect_dimmed(page, "#results")
    start_sample(page)
    expect(page.locator("#tiles h2")).to_have_text(re.compile(r": \d{1,3} rows? scored"))
    expect_dimmed(page, "#results", False)
    press(page, "Stop")
    expect(page.locator("#run-status progress")).to_have_count(0)


def test_without_imdb_the_pack_still_answers_and_a_run_says_what_to_do(visit, tmp_path, real_model):
    real_model()
    with App(tmp_path / "cache", PROMPTLAB_IMDB=str(tmp_path / "nowhere")) as app:
        page = visit(app.url)
        page.get_by_title("Choose an example").click()
        press(page, "A random text from IMDB")
        expect(page.locator("#playground-line")).to_contain_text("Set PROMPTLAB_IMDB")
        open_tab(page, "Evaluate")
        expect(page.locator("#tiles")).to_contain_text("25,000 rows scored")
        page.get_by_text("Where these results come from").click()
        press(page, "Recompute on this machine")
        start_sample(page)
        expect(page.locator("#run-status .error")).to_contain_text("Set PROMPTLAB_IMDB")


def test_the_report_opens_with_the_network_off(real_page, browser, tmp_path):
    page = real_page
    open_tab(page, "Evaluate")
    press(page, "Save as a trial")
    page.locator("[popovertarget=downloads]").click()
    file = shutil.copy(download(page, "Report"), tmp_path / "report.html")
    with browser.new_context(offline=True, viewport={"width": 794, "height": 1000}) as context:
        report, asked = context.new_page(), []
        report.on("request", lambda request: asked.append(request.url))
        report.goto(file.as_uri())
        expect(report.get_by_role("heading", level=1)).to_have_text("60.8% accuracy on IMDB test set")
        expect(report.locator("svg")).to_have_count(2)
        expect(report.locator("h2:text('Most confident errors') + p + div tbody tr").last).to_be_in_viewport()
        report.get_by_text("Copy as Markdown").first.click()
        expect(report.locator("details[open] pre")).to_contain_text("| Accuracy | 60.8%")
        assert asked == [file.as_uri()]
