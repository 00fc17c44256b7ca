"""A phone, a keyboard, a screen reader's needs, and another site's frame."""

import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from .steps import open_lesson, open_tab, press, review, settle, take_step, template

AXE = Path(sys.prefix) / "node_modules" / "axe-core" / "axe.min.js"
TABS = ["Playground", "Evaluate", "Improve", "Words", "Train", "Compare", "Learn"]
VIEWS = [*TABS, "2 Vectors", "4 One prediction", "5 Bias", "Exercises"]


def tour(page):
    open_tab(page, "Evaluate")
    for step in ("baseline", "calibrated"):
        take_step(page, step)
        press(page, "Save as a trial")
    for name in VIEWS:
        open_view = open_tab if name in TABS else open_lesson
        open_view(page, name)
        settle(page)
        expect(page.locator("#main > .pane[data-open]")).to_have_css("opacity", "1")
        yield name


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(visit, real_app, scheme):
    if not AXE.is_file():
        pytest.skip("axe-core is not installed; run: npm install --prefix .venv axe-core")
    page = visit(real_app.url, color_scheme=scheme)
    page.evaluate(AXE.read_text(encoding="utf-8"))
    for fold in ("Model and scoring", "Save and share"):
        page.get_by_text(fold).click()
    found = [
        (name, fault["id"], fault["nodes"][0]["html"])
        for name in tour(page)
        for fault in page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        if fault["impact"] in ("serious", "critical")
    ]
    assert found == []


def test_a_phone_has_the_next_move_on_its_first_screen_large_targets_and_nothing_cut(visit, real_app):
    page = visit(real_app.url, 390, 844)
    for part in (page.get_by_role("button", name="Next: calibrate"), template(page), review(page)):
        expect(part).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 320, "height": 844})
    page.get_by_text("Verbalizer and settings").click()
    # A term is a word within a sentence, which WCAG exempts from the size of a target.
    too_small = """() => [...document.querySelectorAll("#bench :is(button, select, summary, textarea)")]
        .filter((one) => !one.matches(".term, .remove, .note .bare"))
        .filter((one) => one.checkVisibility() && !one.closest(".js-plotly-plot") && one.offsetHeight < 44)
        .map((one) => one.outerHTML)"""
    too_wide = "[...document.querySelectorAll('#bench .block')].some((one) => one.getBoundingClientRect().right > 320)"
    assert [(name, page.evaluate(too_small), page.evaluate(too_wide)) for name in tour(page)] == [
        (name, [], False) for name in VIEWS
    ]


def test_the_keyboard_reaches_the_text_at_once_and_a_cells_texts(real_page):
    page = real_page
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(review(page)).to_be_focused()
    page.get_by_role("tab", name="Playground").press("ArrowRight")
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
        frame.get_by_role("button", name="tuning set").click()
        expect(frame.locator("#term-tuning-rows")).to_be_in_viewport(ratio=1)
        page.keyboard.press("Escape")
        # A private window, which this is, denies another site's frame its storage.
        expect(frame.get_by_text("storage is full or blocked")).to_be_in_viewport()
        frame.get_by_text("Save and share").click()
        frame.get_by_role("button", name="Copy link").click()
        expect(frame.locator("#link")).to_contain_text(f"opens 127.0.0.1:{app.port} with this prompt, without the page")
        page.close()
        site.shutdown()
