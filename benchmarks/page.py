"""From an edit to the redrawn chart, timed inside Chromium, with the browser on the same cores as the app."""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.harness import App, open_browser
from benchmarks.memory import PeakMemory
from benchmarks.rescoring import NEW_WORDS

REVIEW = (
    "I went in expecting very little and came out delighted. The story takes its time, the two leads have real "
    "chemistry, and the last twenty minutes are as tense as anything I have seen in a cinema this whole year."
)
WORD, TEMPLATE = "#words tbody input", "#template :is(textarea, input)"

# Makes the edit, and resolves at the first frame in which the watched element holds other text.
_TIME_EDIT = """([field, value, watched]) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error(`The page did not follow ${value}`)), 10_000);
  const shown = () => [...document.querySelectorAll(watched)].map((node) => node.textContent).join();
  const before = shown(), input = document.querySelector(field), started = performance.now();
  input.value = value;
  for (const kind of ["input", "change"]) input.dispatchEvent(new Event(kind, { bubbles: true }));
  const look = () => shown() && shown() !== before ? resolve(performance.now() - started) : requestAnimationFrame(look);
  look();
})"""
# Makes the edit, and gives the milliseconds until the Scoreboard has matched each pattern in turn.
_TIME_SCOREBOARD = """async ([field, value, patterns]) => {
  const input = document.querySelector(field), board = document.querySelector("#scoreboard");
  const started = performance.now(), times = [];
  input.value = value;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  for (const pattern of patterns) {
    while (!board.textContent.match(pattern)) await new Promise((go) => setTimeout(go, 25));
    times.push(performance.now() - started);
  }
  return times;
}"""


def scoreboard_times(page: Any, words: list[str]) -> dict[str, list[float]]:
    page.locator(TEMPLATE).focus()
    started = time.perf_counter()
    page.wait_for_selector("#scoreboard .busy")
    page.wait_for_selector("#scoreboard .busy", state="detached", timeout=600_000)
    print(f"the preparation: {time.perf_counter() - started:.0f} s")
    patterns = ["No figure yet", r"On \d+ tuning", "On 200 tuning"]
    times = []
    for word in words[:4]:
        times.append(page.evaluate(_TIME_SCOREBOARD, [TEMPLATE, f"Well, {word}, it was [MASK]. [X]", patterns]))
        page.wait_for_selector("#scoreboard .change")
    return {"first estimate": [one[1] / 1000 for one in times], "all 200 estimated": [one[2] / 1000 for one in times]}


def timed(page: Any, field: str, values: list[str], watched: str) -> list[float]:
    times = []
    for value in values:
        page.wait_for_timeout(700)
        times.append(page.evaluate(_TIME_EDIT, [field, value, watched]) / 1000)
    return times


def main() -> None:
    words, started = NEW_WORDS.split(), time.perf_counter()
    with tempfile.TemporaryDirectory() as cache, App(Path(cache)) as app, sync_playwright() as playwright:
        memory, listening = PeakMemory(app.process.pid), time.perf_counter() - started
        page = open_browser(playwright).new_page(viewport={"width": 1366, "height": 768})
        page.goto(app.url)
        page.wait_for_selector("#bars .bartext", timeout=120_000)
        print(f"start: listening after {listening:.1f} s, first chart after {time.perf_counter() - started:.1f} s")
        page.locator("#review textarea").fill(REVIEW)
        page.wait_for_timeout(4_000)
        unfinished = [f"It was {word}" if turn % 2 else "[MASK] [MASK]" for turn, word in enumerate(words)]
        results = {"no model, no chart": timed(page, TEMPLATE, unfinished, "#template-note")}
        preset = page.get_by_label("Preset", exact=True)
        preset.select_option("calibrated")  # then every word moves the figures
        results["word"] = timed(page, WORD, words, "#bars text")
        results["word, the Scoreboard"] = timed(page, WORD, words, "#scoreboard .score")
        preset.select_option("baseline")
        results |= scoreboard_times(page, words)
        templates = [f"Truly {word}, it was [MASK]. [X]" for word in words]
        results["template"] = timed(page, TEMPLATE, templates, "#bars text")
        preset.select_option("calibrated")
        page.get_by_role("tab", name="Evaluate").click()
        page.wait_for_selector("#matrix button")
        results["word, 25,000 reviews"] = timed(page, WORD, words, "#matrix button")
        page.get_by_text("Where these figures come from").click()
        page.get_by_role("button", name="Recompute on this machine").click()
        page.get_by_role("button", name="Start", exact=True).click()
        page.wait_for_timeout(12_000)
        page.get_by_role("tab", name="Playground").click()
        results["template, during a run"] = timed(
            page, TEMPLATE, [f"So {word}, it was [MASK]." for word in words], "#bars text"
        )
        floor = median(results["no model, no chart"])
        for name, times in results.items():
            print(f"{name:<30} median {median(times):.2f} s ({median(times) / floor:.1f}x), worst {max(times):.2f} s")
        print(f"the app's peak memory: {memory.gigabytes:.2f} GB")


if __name__ == "__main__":
    main()
