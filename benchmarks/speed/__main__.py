"""python -m benchmarks.speed [FEATURE ...]: print one table row for each feature, input and interface.

The texts are the first words of AG News's test articles. Each measurement gets texts that nothing has read before.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median

import gradio_client
import pandas as pd
import transformers
from playwright.sync_api import sync_playwright

from benchmarks.client import NEW_WORDS
from benchmarks.harness import App, open_browser
from benchmarks.page import bare_start, starts
from benchmarks.speed import peers
from benchmarks.speed.interfaces import Page, command, seconds
from benchmarks.speed.peers import PROMPT
from promptlab import Lab, PromptClassifier
from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.task import find_task
from promptlab.engine.calibration import SAMPLE_SIZE
from promptlab.engine.training import steps_for

SMALL, LARGE, HUGE, LARGE_TRAINING = 24, 2_000, 20_000, 320  # rows
NAMES = ("politics", "war", "crime", "football", "other sports", "markets", "companies", "software", "space", "health")
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)


@cache
def bare_script() -> float:
    return median(bare_start() for _ in range(3))


def unread_words() -> Iterator[str]:
    """Yield the articles' words without end. Each round skips another first word, so that its texts are new."""
    words = " ".join(map(str, texts_of(load_split(find_task("ag-news"), "test")))).split()
    for start in range(len(words)):
        yield from words[start:]


WORDS = unread_words()


def new_texts(count: int, words: int = 15) -> list[str]:
    return [" ".join(islice(WORDS, words)) for _ in range(count)]


def new_file(rows: int, *, labelled: bool = False) -> Path:
    labels = {"label": [PROMPT.labels[row % 2] for row in range(rows)]} if labelled else {}
    pd.DataFrame({"text": new_texts(rows), **labels}).to_csv(FOLDER / "rows.csv", index=False)
    return FOLDER / "rows.csv"


def page_with_file(rows: int, names: tuple[str, ...]) -> Page:
    page = Page()
    page.send(("task", "own"), ("paste-texts", "\n".join(new_texts(rows))), ("names", ", ".join(names)))
    return page


def label_next(page: Page, label: str) -> None:
    page.send(("label-row", json.dumps([json.loads(page.fields["label-queue"])["upcoming"][0]["id"], label])))


def row(feature: str, size: str, interface: str, ours: float, peer: float) -> None:
    times = " | ".join(f"{time:.3g} s" if time < 100 else f"{time:,.0f} s" for time in (ours, peer))
    print(f"| {feature} | {size} | {interface} | {times} | {peer / ours:.2g}× |", flush=True)


def start_up() -> None:
    with sync_playwright() as playwright:
        bare, ours = starts(open_browser(playwright), Path.cwd())
    row("start-up", "the first chart", "Chromium", ours, bare)


def score() -> None:
    page, lab, classifier, words = Page(), Lab(), PromptClassifier(), [list(pair) for pair in PROMPT.words.pairs]
    with App(FOLDER / "app") as app:
        client = gradio_client.Client(app.url, verbose=False)
        ways: dict[str, Callable[[str], object]] = {
            "page": lambda text: page.send(("text", text)),
            "Python": lambda text: lab.score(PROMPT, text),
            "scikit-learn": lambda text: classifier.predict([text]),
            "`/score`": lambda text: client.predict(text, str(PROMPT.template), words, api_name="/score"),
        }
        for length in (15, 300):
            peer = median(peers.fill_mask([text]) for text in new_texts(3, length))
            for interface, way in ways.items():
                ours = median(seconds(way, text) for text in new_texts(5, length))
                row("score", f"{length} words", interface, ours, peer)
            ours = median(seconds(command, "score", text) for text in new_texts(5, length))
            row("score", f"{length} words", "command", ours, bare_script() + peer)


def evaluate() -> None:
    """Evaluate IMDB from the pack after a word edit, and then compare two prompts and write a report."""
    lab, page = Lab(), Page()
    prompts = [PROMPT.replace(words=[*PROMPT.words.pairs, (word, "positive")]) for word in NEW_WORDS.split()]
    for rows in (100, 25_000):
        floor, size = peers.metrics_from_states(rows), f"{rows:,} rows"
        ours = median(seconds(lambda one, n=rows: lab.evaluate(one, limit=n).to_dict(), one) for one in prompts)
        row("evaluate", size, "Python", ours, floor)
        row("evaluate", size, "command", seconds(command, "evaluate", "--limit", rows), peers.import_bert())
        ours = seconds(command, "evaluate", "--limit", rows, "--report", FOLDER / "report.html")
        row("report", size, "command", ours, peers.import_bert())
    page.send(("tab", "evaluate"), ("save-trial", ""))
    ours = median(seconds(page.send, ("add-word", json.dumps([word, "positive"]))) for word in NEW_WORDS.split())
    row("evaluate", size, "page", ours, floor)
    row("report", size, "page", seconds(download_report, page), floor)
    page.send(("save-trial", ""))
    row("compare", size, "page", seconds(page.send, ("tab", "compare")), floor)
    page.close()


def download_report(page: Page) -> None:
    download = page.send(("download-report", "")).outbox.download
    assert download
    download[1](FOLDER / "report.html")


def predict() -> None:
    lab, classifier = Lab(), PromptClassifier()
    lab.score(PROMPT, "The model loads here.")
    for rows in (SMALL, LARGE):
        peer, size = peers.fill_mask(new_texts(rows)), f"{rows:,} rows"
        row("predict", size, "Python", seconds(lab.evaluate, PROMPT, new_texts(rows)), peer)
        row("predict", size, "scikit-learn", seconds(classifier.predict, new_texts(rows)), peer)
        page = page_with_file(rows, PROMPT.labels)
        row("predict", size, "page", seconds(page.run, "download-predictions"), peer)
        page.close()
        ours = seconds(command, "predict", new_file(rows), "--out", FOLDER / "out.csv")
        row("predict", size, "command", ours, bare_script() + peer)


def predict_huge() -> None:
    """Predict a file that takes minutes. The interfaces differ by seconds, so only the command is timed."""
    peer = bare_script() + peers.fill_mask(new_texts(HUGE))
    ours = seconds(command, "predict", new_file(HUGE), "--out", FOLDER / "out.csv")
    row("predict", f"{HUGE:,} rows", "command", ours, peer)


def build() -> None:
    """Build from ten names. In the page, go on to predict every row and to label some."""
    each = peers.zero_shot_each(tuple(new_texts(SMALL)), NAMES)
    for rows in (SMALL, LARGE):
        peer, size = each * min(rows, SAMPLE_SIZE), f"{rows:,} rows"
        row("build", size, "Python", seconds(Lab().build, new_texts(rows), NAMES), peer)
        options = "--data", new_file(rows), "--labels", ",".join(NAMES), "--out", FOLDER / "prompt.json"
        row("build", size, "command", seconds(command, "build", *options), bare_script() + peer)
        page = page_with_file(rows, NAMES)
        row("build and predict", size, "page", seconds(page.run, "find") + seconds(page.run, "start"), each * rows)
        page.send(("label-rows", ""))
        keys = [seconds(label_next, page, NAMES[key % len(NAMES)]) for key in range(min(rows - 1, 100))]
        assert f"on {len(keys)} rows" in page.panels["scoreboard"] and "label-shares" in page.panels["label-status"]
        peer = peers.cross_validated_regression(len(keys))
        row("label", f"{size}, {len(keys)} labels", "page", median(keys[-10:]), peer)
        page.close()


def train() -> None:
    step = peers.training_step(new_texts(SMALL))
    for rows in (SMALL, LARGE_TRAINING):
        peer, size, labels = step * steps_for(rows), f"{rows} rows", [PROMPT.labels[one % 2] for one in range(rows)]
        row("train", size, "scikit-learn", seconds(PromptClassifier(train=True).fit, new_texts(rows), labels), peer)
        options = "--data", new_file(rows, labelled=True), "--out", FOLDER / "model", "--force", "--limit", 0
        row("train", size, "command", seconds(command, "train", *options), bare_script() + peer)
        page = page_with_file(rows, PROMPT.labels)
        page.send(("label-rows", ""))
        for label in labels:
            label_next(page, label)
        row("train", size, "page", seconds(page.run, "train"), peer)
        page.close()


if __name__ == "__main__":
    os.environ.update(PROMPTLAB_HOME=SCRATCH.name, PROMPTLAB_CACHE=SCRATCH.name)
    transformers.logging.set_verbosity_error()
    in_order = start_up, score, evaluate, predict, predict_huge, build, train
    features = {feature.__name__: feature for feature in in_order}
    print("| feature | input | interface | promptlab | peer or floor | speed-up |\n|---|---|---|---|---|---|")
    for name in sys.argv[1:] or features:
        features[name]()
