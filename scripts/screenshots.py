"""python -m scripts.screenshots: take the manual's pictures, by following its how-to pages in Chromium.

The pictures show only texts that this project ships, so each one ends above any text of a public data set.
"""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.harness import App, open_browser

DOCS = Path(__file__).parent.parent / "docs"
WIDTH, HEIGHT = 1280, 660
TIMEOUT_MS = 300_000  # a search on two busy cores


def save(page: Page, name: str, *, above: str | None = None) -> None:
    """Save the window as a small PNG file. With `above`, the picture ends where that element starts."""
    expect(page.locator("html")).not_to_have_attribute("data-behind", "")
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)  # charts and transitions settle
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    if above:
        top = page.locator(above).first.evaluate("element => element.getBoundingClientRect().top")
        picture = picture.crop((0, 0, WIDTH, min(HEIGHT, int(top))))
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(DOCS / "images" / f"{name}.png", optimize=True)
    print(f"docs/images/{name}.png", flush=True)


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).locator("visible=true").first.click()


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("tab", name=name, exact=True).click()


def upload(page: Page, name: str) -> None:
    page.get_by_label("Task", exact=True).select_option(label="Your file")
    page.locator("#upload input").set_input_files(DOCS / name)
    expect(page.locator("#data-summary")).to_contain_text(name)


def quick_start(page: Page) -> None:
    expect(page.locator("#scoreboard")).to_contain_text("%")
    save(page, "playground")
    open_tab(page, "Evaluate")
    expect(page.locator("#tiles")).to_contain_text("%")
    save(page, "evaluate", above="#cell")


def teach(page: Page) -> None:
    open_tab(page, "Learn")
    page.get_by_label("Lesson", exact=True).select_option(label="5 Bias")
    expect(page.locator("#bias table")).to_be_visible()
    save(page, "learn")


def try_prompts(page: Page) -> None:
    press(page, "Next: calibrate")
    expect(page.get_by_role("button", name="Next: a better model")).to_be_visible()
    for label, word in (("positive", "wonderful"), ("negative", "awful")):
        page.get_by_label(f"Add a word for {label}", exact=True).fill(word)
        page.keyboard.press("Enter")
        expect(page.get_by_label(f"Word {word}", exact=True)).to_be_visible()
    open_tab(page, "Compare")
    expect(page.locator("#pair .finding")).to_be_visible()
    save(page, "compare", above="#pair .flipped")


def classify(page: Page) -> None:
    upload(page, "tickets-unlabelled.csv")
    press(page, "Next: name the categories")
    expect(page.locator("#names-field")).to_be_focused()
    page.keyboard.type("money, delivery, security")
    press(page, "Next: find a prompt")
    press(page, "Next: label some rows")
    expect(page.locator("#labelling .asked")).to_be_visible()
    save(page, "label")


def host(page: Page) -> None:
    open_tab(page, "Improve")
    open_tab(page, "Train")
    expect(page.locator("#train-status")).to_contain_text("promptlab train")
    save(page, "public", above="#words table")


def in_chinese(page: Page) -> None:
    press(page, "中文")
    press(page, "换成中文任务")
    expect(page.locator("#bars .ytick").first).to_have_text("很")
    expect(page.locator("#scoreboard")).to_contain_text("随机猜测")
    save(page, "playground-zh", above="footer")


def follow(browser: Browser, walks: list[Callable[[Page], None]], **settings: str) -> None:
    """Start the app with an empty cache, and follow each walk as a new visitor."""
    with tempfile.TemporaryDirectory() as cache, App(Path(cache), None, ahead=False, **settings) as app:
        for walk in walks:
            with browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}) as context:
                page = context.new_page()
                page.set_default_timeout(TIMEOUT_MS)
                page.goto(f"{app.url}/?token={app.token}")
                expect(page.locator("#bars .ytick").first).to_be_visible()
                walk(page)


def main() -> None:
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = open_browser(playwright)
        follow(browser, [quick_start, teach, try_prompts, classify, in_chinese])
        follow(browser, [host], PROMPTLAB_PUBLIC="1")


if __name__ == "__main__":
    main()
