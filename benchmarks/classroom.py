"""A class on one server in public mode, with a full run going on. The clients share the server's cores."""

import json
import random
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.client import NEW_WORDS, ROWS_SCORED, RefusedError, Visitor, replacing_words
from benchmarks.harness import App, checkouts
from benchmarks.memory import PeakMemory
from benchmarks.page import REVIEW
from promptlab.model import checkpoint

EDIT_SECONDS = 5
EDITS_A_TEMPLATE = 12  # so that each template stands for a minute
ROUNDS = ((30, 200),)  # visitors, and for how many seconds


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)  # from a new template to its first result on the Scoreboard
    rows: list[int] = field(default_factory=list)  # the rows scored with a template before the next one replaced it
    errors: list[str] = field(default_factory=list)
    mixed_up: int = 0


def rows_scored(visitor: Visitor) -> int:
    found = re.search(ROWS_SCORED, visitor["scoreboard"])
    return int(found[1]) if found else 0


def follow(visitor: Visitor, until: float) -> float | None:
    """Poll as the page would. Return the time at which the Scoreboard first showed a result."""
    seen = None
    while (again := visitor["connection"]["again"]) and time.monotonic() + again < until:
        time.sleep(again)
        visitor.draw()
        if seen is None and rows_scored(visitor):
            seen = time.monotonic()
    time.sleep(max(0, until - time.monotonic()))
    return seen


def student(visitor: Visitor, number: int, ends: float, tally: Tally) -> None:
    """Edit as a student would, mostly words. Check that each answer shows this student's own prompt."""
    rng, words = random.Random(number), NEW_WORDS.split()
    first = [("text", f"{REVIEW} Seat {number}."), ("template", f"Take {number} 0: it was [MASK]. [X]")]
    due, edit, take, word = time.monotonic() + rng.uniform(0, EDIT_SECONDS), rng.randrange(EDITS_A_TEMPLATE), 0, "good"
    unscored_since = None
    while due < ends:
        if (seen := follow(visitor, due)) and unscored_since:
            tally.waits.append(seen - unscored_since)
            unscored_since = None
        edit += 1
        if edit % EDITS_A_TEMPLATE:
            old, word = word, words[(number + edit) % len(words)]
            change = "change-word", json.dumps([old, "positive", word])
        else:
            if take:
                tally.rows.append(rows_scored(visitor))
            take, unscored_since = take + 1, due
            change = "template", f"Take {number} {take}: it was [MASK]. [X]"
        actions, first = [{"name": name, "value": value} for name, value in [*first, change]], []
        try:
            visitor.draw(*actions)
            tally.seconds.append(time.monotonic() - due)
            if unscored_since and rows_scored(visitor):
                tally.waits.append(time.monotonic() - unscored_since)
                unscored_since = None
            own = f"take {number} {take} :" in visitor["reading"] and f"seat {number}." in visitor["reading"]
            tally.mixed_up += not (own and f'"{word}"' in visitor["bars"]["plot"])
        except (RefusedError, httpx.HTTPError) as error:
            tally.errors.append(repr(error))
        due = max(due + EDIT_SECONDS, time.monotonic())


def ready_visitor(url: str) -> Visitor:
    visitor = Visitor(url)
    while not visitor["verdict"]:
        visitor.draw()
    return visitor


def watch_run(teacher: Visitor, stop: threading.Event) -> None:
    while not stop.wait(1):
        teacher.draw()


def rows_done(teacher: Visitor) -> int:
    found = re.search(r'<progress value="(\d+)"', teacher["run-status"])
    assert found, teacher["run-status"]
    return int(found[1])


def one_round(app: App, teacher: Visitor, size: int, seconds: int) -> Tally:
    visitors, tally, server = [ready_visitor(app.url) for _ in range(size)], Tally(), psutil.Process(app.process.pid)
    ends, before, sizes = time.monotonic() + seconds, rows_done(teacher), []
    with ThreadPoolExecutor(size) as pool:
        seats = enumerate(visitors, start=size)  # so that no template was scored in a smaller round
        students = [pool.submit(student, visitor, number, ends, tally) for number, visitor in seats]
        for _ in range(5):
            time.sleep(seconds / 5)
            sizes.append(f"{server.memory_info().rss / 1e9:.2f}")
        rate = (rows_done(teacher) - before) / seconds
    for one in students:
        one.result()
    middle, most, worst = np.percentile(tally.seconds, [50, 95, 100])
    print(
        f"{size} visitors, {seconds} s: {len(tally.seconds):,} edits; median {middle:.2f} s, 95% within {most:.2f} s, "
        f"worst {worst:.2f} s; {len(tally.errors)} errors {tally.errors[:1]}, {tally.mixed_up} wrong answers\n"
        f"  the run read {rate:.1f} reviews a second; memory at each fifth: {', '.join(sizes)} GB"
    )
    if tally.waits and tally.rows:
        middle, most = np.percentile(tally.waits, [50, 95])
        print(
            f"  a template's first result: median {middle:.1f} s, 95% within {most:.1f} s; at the next template it had "
            f"a median of {np.median(tally.rows):.0f} rows, and "
            f"{sum(rows >= 20 for rows in tally.rows)} of {len(tally.rows)} had 20 or more"
        )
    return tally


def prepare(visitor: Visitor) -> None:
    """Wait for a whole estimate, after which the texts are prepared."""
    visitor.act("template", "First of all, it was [MASK]. [X]")
    while again := visitor["connection"]["again"]:
        time.sleep(again)
        visitor.draw()


def template_edits(visitor: Visitor, name: str) -> list[float]:
    seconds = []
    for take in range(6):
        time.sleep(0.7)
        started = time.monotonic()
        visitor.act("template", f"{name} {take}: it was [MASK]. [X]")
        seconds.append(time.monotonic() - started)
    return seconds


def keep_heavy(visitor: Visitor, load: Callable[[Visitor, int], None], stop: threading.Event) -> None:
    for take in count():
        if stop.is_set():
            return
        load(visitor, take)


def new_template(visitor: Visitor, take: int) -> None:
    visitor.act("template", f"Heavy {take}: it was [MASK]. [X]")


def explanation(visitor: Visitor, take: int) -> None:
    new_template(visitor, take)
    visitor.act("explain")
    for _ in range(3):
        time.sleep(1)
        visitor.draw()


def another_rule(visitor: Visitor, take: int) -> None:
    visitor.act("rule", ("mean", "sum")[take % 2])
    assert "25,000" in visitor["tiles"]


def another_model(visitor: Visitor, take: int) -> None:
    """Load the two models that fit in memory beside BERT, then only watch."""
    visitor.act("model", ("roberta-base", "distilbert-base-uncased")[min(take, 1)])
    while "Loading" in visitor["model-note"]:
        time.sleep(1)
        visitor.draw()
    time.sleep(take > 0)


def beside_a_heavy_visitor(app: App) -> None:
    """Time one visitor's template edits while another keeps doing the most that public mode allows."""
    light, words, rng = ready_visitor(app.url), NEW_WORDS.split(), random.Random(0)
    light.act("text", REVIEW)
    light.act("tab", "playground")
    quiet = np.median(template_edits(light, "Quiet"))
    vocabulary = (checkpoint.locate("bert-base-uncased") / "vocab.txt").read_text(encoding="utf-8").split()
    phrases = sorted({" ".join(rng.choices(words, k=1 + place % 8)) for place in range(2_000)})
    short, long = (
        replacing_words([(word, "positive" if place % 2 else "negative") for place, word in enumerate(table)])
        for table in ([word for word in vocabulary[3_000:] if word.isalpha()][:2_000], phrases)
    )
    longest = (f"{REVIEW} " * 1_000)[:200_000]
    loads = {
        "2,000 words on 25,000 rows": ({**short, "tab": "evaluate"}, another_rule),
        f"{len(phrases):,} words of up to 8 tokens, 200,000 characters": (
            {**long, "text": longest},
            new_template,
        ),
        "which sentences decide, 200,000 characters": ({"text": longest}, explanation),
        "one who loads two models": ({}, another_model),
    }
    for number, (name, (first, load)) in enumerate(loads.items()):
        heavy, stop, memory = ready_visitor(app.url), threading.Event(), PeakMemory(app.process.pid)
        before = psutil.Process(app.process.pid).memory_info().rss / 1e9
        heavy.draw(*({"name": action, "value": value} for action, value in first.items()))
        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(keep_heavy, heavy, load, stop)
            busy = template_edits(light, f"Beside {number}")
            stop.set()
        loading.result()
        heavy.act("template", "")
        print(
            f"a template edit beside {name}: median {np.median(busy):.2f} s, {np.median(busy) / quiet:.1f}x the quiet "
            f"{quiet:.2f} s; worst {max(busy):.2f} s; memory grew by {memory.gigabytes - before:.2f} GB",
            flush=True,
        )


def one_class(checkout: Path, rounds: list[tuple[int, int]]) -> None:
    with tempfile.TemporaryDirectory() as cache, App(Path(cache), {"cwd": checkout}, PROMPTLAB_PUBLIC="1") as app:
        prepare(ready_visitor(app.url))
        beside_a_heavy_visitor(app)
        memory, teacher, stop = PeakMemory(app.process.pid), ready_visitor(app.url), threading.Event()
        for action, value in (("tab", "evaluate"), ("recompute", "true"), ("start", "")):
            teacher.act(action, value)
        watcher = threading.Thread(target=watch_run, args=(teacher, stop), daemon=True)
        watcher.start()
        for one in rounds:
            one_round(app, teacher, *one)
        stop.set()
        watcher.join()
        print(f"the app's peak memory: {memory.gigabytes:.2f} GB")


def main(rounds: list[tuple[int, int]]) -> None:
    with checkouts() as versions:
        for name, checkout in versions.items():
            print(name, flush=True)
            one_class(checkout, rounds)


if __name__ == "__main__":  # other rounds as arguments: 30x60 100x30
    main([(int(one.split("x")[0]), int(one.split("x")[1])) for one in sys.argv[1:]] or list(ROUNDS))
