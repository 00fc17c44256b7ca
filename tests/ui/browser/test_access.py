"""A phone, a keyboard, a screen reader's needs, and another site's frame."""

import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from .steps import open_tab, press, review, settle, template

pytestmark = pytest.mark.usefixtures("real_imdb")
AXE = Path(sys.prefix) / "node_modules" / "axe-core" / "axe.min.js"
VIEWS = [
    "Playground",
    "Evaluate",
    "Scores",
    "Improve",
    "Suggest templates",
    "Sweep templates",
    "Compare",
    "Learn",
    "2 Vectors",
]
VIEWS += ["4 One prediction", "5 Bias", "Exercises"]


def tour(page):
    open_tab(page, "Evaluate")
    for step in ("baseline", "calibrated"):
        page.locator(f'.step[data-value="{step}"]').click()
        press(page, "Save as a trial")
    for name in VIEWS:
        open_tab(page, name)
        settle(page)
        expect(page.locator("#main > .pane[data-open]")).to_have_css("opacity", "1")
        yield name


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(visit, app, scheme):
    if not AXE.is_file():
        pytest.skip("axe-core is not installed; run: npm install --prefix .venv axe-core")
    page = visit(app.url, color_scheme=scheme)
    page.evaluate(AXE.read_text(encoding="utf-8"))
    for fold in ("Rule, calibration and length", "Save, share, use it in code"):
        page.get_by_text(fold).click()
    found = [
        (name, fault["id"], fault["nodes"][0]["html"])
        for name in tour(page)
        for fault in page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        if fault["impact"] in ("serious", "critical")
    ]
    assert found == []


def test_a_phone_has_the_answer_on_its_first_screen_large_targets_and_nothing_cut(visit, app):
    page = visit(app.url, 390, 844)
    for part in (template(page), review(page), page.locator(".verdict"), page.locator("#bars")):
        expect(part).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 320, "height": 844})
    page.get_by_text("Label words, task and settings").click()
    # A term is a word within a sentence, which WCAG exempts from the size of a target.
    too_small = """() => [...document.querySelectorAll("#bench :is(button:not(.term), select, summary, textarea)")]
        .filter((one) => one.checkVisibility() && !one.closest(".js-plotly-plot") && one.offsetHeight < 44)
        .map((one) => one.outerHTML)"""
    too_wide = "[...document.querySelectorAll('#bench .block')].some((one) => one.getBoundingClientRect().right > 320)"
    assert [(name, page.evaluate(too_small), page.evaluate(too_wide)) for name in tour(page)] == [
        (name, [], False) for name in VIEWS
    ]


def test_a_small_projector_cuts_no_step_and_breaks_no_word(visit, app):
    page = visit(app.url, 1100, 768)
    expect(page.locator(".step").last).to_be_in_viewport(ratio=1)
    heights = page.eval_on_selector_all(".guesses li > span:first-child", "all => all.map((one) => one.offsetHeight)")
    assert len(heights) == 10
    assert max(heights) < 30


def test_the_keyboard_reaches_the_text_at_once_and_a_cells_texts(page):
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(review(page)).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowRight")
    page.locator("#matrix button").nth(2).press("Enter")
    expect(page.locator("#cell-texts")).to_be_focused()
    expect(page.locator("#cell-texts")).to_contain_text(page.locator("#matrix button b").nth(2).inner_text())


def test_the_page_works_in_another_sites_tall_frame(browser, app, tmp_path):
    (tmp_path / "index.html").write_text(f'<iframe src="{app.url}" style="width:100%;height:2400px"></iframe>')
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"http://localhost:{site.server_port}")
        frame = page.frame_locator("iframe")
        expect(frame.locator("#bars")).to_be_in_viewport()
        frame.get_by_label("Template", exact=True).fill("Framed: [MASK]. [X]")
        expect(frame.locator(".reading")).to_contain_text("framed")
        # A private window, which this is, denies another site's frame its storage.
        expect(frame.get_by_text("storage is full or blocked")).to_be_in_viewport()
        page.close()
        site.shutdown()
