"""From the start, and from an edit, to the redrawn chart. Chromium is on the same cores as the app."""

import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.client import NEW_WORDS, ROWS_SCORED
from benchmarks.harness import App, checkouts, open_browser
from benchmarks.memory import PeakMemory
from promptlab.model import checkpoint

REVIEW = (
    "I went in expecting very little and came out delighted. The story takes its time, the two leads have real "
    "chemistry, and the last twenty minutes are as tense as anything I have seen in a cinema this whole year."
)
IDLE_SECONDS = 120
STARTS = 7  # the first ones read their files from the disk, and the median leaves them out
BARE = """
import sys, gradio, transformers
model = transformers.AutoModelForMaskedLM.from_pretrained(sys.argv[1])
inputs = transformers.AutoTokenizer.from_pretrained(sys.argv[1])("It was [MASK]. A fine film.", return_tensors="pt")
print(model(**inputs).logits.argmax(), flush=True)
"""

# Sends the action, and resolves at the first frame in which the watched element holds other text.
_TIME_EDIT = """([name, value, watched]) => new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error(`The page did not follow ${value}`)), 20_000);
  const shown = () => [...document.querySelectorAll(watched)].map((node) => node.textContent).join();
  const before = shown(), started = performance.now();
  promptlab.act(name, typeof value === "string" ? value : JSON.stringify(value));
  const look = () => shown() && shown() !== before ? resolve(performance.now() - started) : requestAnimationFrame(look);
  look();
})"""
# Sets the template, and gives the milliseconds until the Scoreboard has an estimate, and until it has 200 rows.
_TIME_SCOREBOARD = """async ([template, pattern]) => {
  const text = () => document.querySelector("#scoreboard").textContent;
  const rows = () => Number(text().match(pattern)?.[1] ?? 0);
  const started = performance.now(), times = [];
  promptlab.act("template", template);
  for (const holds of [() => rows() < 200, () => rows() > 0, () => rows() === 200]) {
    while (!holds()) await new Promise((go) => setTimeout(go, 25));
    times.push(performance.now() - started);
  }
  return times.slice(1);
}"""


def bare_start() -> float:
    started = time.perf_counter()
    command = [sys.executable, "-c", BARE, str(checkpoint.locate("bert-base-uncased"))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout and process.stdout.readline()
        return time.perf_counter() - started


def open_page(browser: Any, app: App) -> Any:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(app.url)
    # wait_for_selector would look only twice a second
    page.wait_for_function("document.querySelector('#bars .bartext')", polling=25, timeout=120_000)
    return page


def first_chart(browser: Any, checkout: Path) -> float:
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as cache, App(Path(cache), {"cwd": checkout}) as app:
        page = open_page(browser, app)
        seconds = time.perf_counter() - started
        page.close()
    return seconds


def starts(browser: Any, *versions: Path) -> list[float]:
    """Return the median seconds of the bare script, and then of each version's first chart. They take turns."""
    rounds = [[bare_start(), *(first_chart(browser, one) for one in versions)] for _ in range(STARTS)]
    return [median(seconds) for seconds in zip(*rounds, strict=True)]


def timed(page: Any, action: str, values: list[Any], watched: str) -> list[float]:
    times = []
    for value in values:
        page.wait_for_timeout(700)
        times.append(page.evaluate(_TIME_EDIT, [action, value, watched]) / 1000)
    return times


def act(page: Any, **actions: str) -> None:
    for name, value in actions.items():
        page.evaluate("([name, value]) => promptlab.act(name, value)", [name, value])
    page.wait_for_timeout(2_000)


def edits(page: Any) -> dict[str, list[float]]:
    words = NEW_WORDS.split()
    changes = [[old, "positive", new] for old, new in pairwise(["good", *words])]
    waits = [page.evaluate(_TIME_SCOREBOARD, [f"Well, {word}, it was [MASK]. [X]", ROWS_SCORED]) for word in words[:3]]
    results = {
        "the first template's first result": [waits[0][0] / 1000],
        "a later one's first result": [first / 1000 for first, _ in waits[1:]],
        "and all 200 rows": [whole / 1000 for _, whole in waits[1:]],
    }
    act(page, text=REVIEW, preset="calibrated")  # then every word moves the results
    unfinished = [f"It was {word}" if turn % 2 else "[MASK] [MASK]" for turn, word in enumerate(words)]
    results["no model, no chart"] = timed(page, "template", unfinished, "#template-note")
    results["template"] = timed(page, "template", [f"Truly {word}, it was [MASK]. [X]" for word in words], "#bars text")
    act(page, preset="calibrated")
    results["word"] = timed(page, "change-word", changes, "#bars text")
    act(page, preset="calibrated")
    page.get_by_role("tab", name="Evaluate").click()
    page.wait_for_selector("#matrix button")
    results["word, 25,000 reviews"] = timed(page, "change-word", changes, "#matrix button")
    act(page, recompute="true", start="")
    page.get_by_role("tab", name="Playground").click()
    during = [f"So {word}, it was [MASK]." for word in words]
    return results | {"template, during a run": timed(page, "template", during, "#bars text")}


def main() -> None:
    with checkouts() as versions, sync_playwright() as playwright:
        browser = open_browser(playwright)
        bare, *ours = starts(browser, *versions.values())
        for name, seconds in zip(versions, ours, strict=True):
            print(f"{name}: first chart after {seconds:.1f} s, {seconds / bare:.2f}x a bare script's {bare:.1f} s")
        for name, checkout in versions.items():
            with tempfile.TemporaryDirectory() as cache, App(Path(cache), {"cwd": checkout}, ahead=True) as app:
                memory, page = PeakMemory(app.process.pid), open_page(browser, app)
                page.wait_for_timeout(1_000 * IDLE_SECONDS)
                for title, times in edits(page).items():
                    print(f"{name}: {title:<34} median {median(times):.2f} s, worst {max(times):.2f} s", flush=True)
                print(f"{name}: the app's peak memory is {memory.gigabytes:.2f} GB")
                page.close()


if __name__ == "__main__":
    main()
