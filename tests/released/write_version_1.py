"""Writes the files in version_1/. It runs only against commit f133770, whose formats they record.

    cd A_CHECKOUT_OF_f133770 && PYTHONPATH=.:tests python THIS_FILE OUTPUT_FOLDER

It needs Chromium, BERT and IMDB, because the browser's part comes from the real page.
"""

import json
import os
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

TEXTS = ["The film was good.", "The plot was dull.", "Très bien."]


def write_python_files(scratch):
    import tiny

    from promptlab import Lab, Prompt, PromptClassifier, sharing
    from promptlab.cli import main

    tiny.save_model(Path("model"))
    tiny.reviews(60).to_parquet(scratch / "test.parquet")
    tiny.reviews(240, seed=1).to_parquet(scratch / "train.parquet")
    os.environ.update(PROMPTLAB_IMDB=str(scratch), PROMPTLAB_CACHE=str(scratch / "cache"))
    rows = [["good", "Positive"], ["not good", "negative"], ["bad", "negative"], ["half", ""]]
    prompt = Prompt(
        "[X] It was <mask>.", rows, model="model", rule="sum", max_tokens=64, keep="both", strip_markup=True
    )
    prompt.save("prompt.json")
    Path("link.txt").write_text(sharing.to_fragment(prompt, TEXTS[2]))
    Path("prompt.pickle").write_bytes(pickle.dumps(prompt))
    classifier = PromptClassifier("It was [MASK]. [X]", {"good": 1, "bad": 0}, model="model", calibration="sample")
    classifier.fit(TEXTS, ["Positive", "negative", "Positive"])
    Path("classifier.pickle").write_bytes(pickle.dumps(classifier))
    answers = {
        "cache": Lab(cache="cache").evaluate(prompt, limit=12).to_frame().probability.tolist(),
        "classifier": classifier.predict_proba(TEXTS).tolist(),
    }
    main(["pack", "build", "packs/small", "--model", "model", "--limit", "20"])
    packed = Prompt.preset("calibrated").replace(model="model")
    answers["pack"] = Lab(cache=".").evaluate(packed, limit=20).to_frame().probability.tolist()
    Path("states.sqlite").unlink()
    Path("answers.json").write_text(json.dumps(answers, indent=1) + "\n")


def write_browser_storage(scratch):
    from playwright.sync_api import expect, sync_playwright

    from benchmarks.harness import App, open_browser

    expect.set_options(timeout=180_000)
    with App(scratch / "app") as app, sync_playwright() as playwright:
        page = open_browser(playwright).new_page(viewport={"width": 1366, "height": 768})
        page.goto(app.url)
        expect(page.locator("#bars .ytick").first).to_be_visible()
        page.locator("#review textarea").fill("A review of my own.")
        page.get_by_role("tab", name="Evaluate").click()
        page.get_by_label("1,000", exact=True).check()
        expect(page.locator("#tiles")).to_contain_text("n = 1,000")
        page.get_by_role("button", name="Save as a trial").click()
        expect(page.locator("#saved")).to_contain_text("trial 1")
        page.locator('.step[data-value="calibrated"]').click()
        expect(page.locator('[data-metric="accuracy"] b')).to_have_text("71.4%")
        page.get_by_role("button", name="Save as a trial").click()
        expect(page.locator("#saved")).to_contain_text("trial 2")
        page.get_by_role("tab", name="Sweep templates").click()
        page.get_by_label("Templates, one a line").fill("One [MASK]\nTwo [MASK]")
        page.get_by_label("Template", exact=True).fill("Mine: [MASK]. [X]")
        page.get_by_role("tab", name="Learn").click()
        page.get_by_label("Sentence", exact=True).fill("A sentence of my own.")
        page.get_by_role("tab", name="2 Vectors").click()
        page.get_by_role("tab", name="Compare").click()
        expect(page.locator("#trials tbody tr")).to_have_count(2)
        page.wait_for_timeout(2_000)
        Path("browser.json").write_text(json.dumps(page.evaluate("({...localStorage})"), indent=1) + "\n")


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    folder = Path(tempfile.mkdtemp())
    write_browser_storage(folder)
    write_python_files(folder)
    shutil.rmtree(folder)
