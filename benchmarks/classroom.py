"""A class on one server in public mode, with a full run going on. The clients share the server's cores."""

import json
import random
import re
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.client import RefusedError, Visitor
from benchmarks.harness import App
from benchmarks.memory import PeakMemory
from benchmarks.page import REVIEW
from benchmarks.rescoring import NEW_WORDS
from promptlab import Prompt

EDIT_SECONDS = 5
ROUNDS = ((1, 60), (30, 240))  # visitors, and for how many seconds; the first is the peer


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)  # from a new template to its first figure on the Scoreboard
    rows: list[int] = field(default_factory=list)  # that a template's figure had when the next replaced it
    errors: list[str] = field(default_factory=list)
    mixed_up: int = 0


def rows_scored(visitor: Visitor) -> int:
    found = re.search(r"On (\d+) tuning row", visitor["scoreboard"])
    return int(found[1]) if found else 0


def follow(visitor: Visitor, until: float) -> float | None:
    """Asks again whenever the page would. Returns when the Scoreboard was first seen to have a figure."""
    seen = None
    while (again := visitor["connection"]["again"]) and time.monotonic() + again < until:
        time.sleep(again)
        visitor.draw()
        if seen is None and rows_scored(visitor):
            seen = time.monotonic()
    time.sleep(max(0, until - time.monotonic()))
    return seen


def student(visitor: Visitor, number: int, ends: float, tally: Tally) -> None:
    """One edit in five is to the template, which is always new. Each answer must show this student's own prompt."""
    rng, words = random.Random(number), NEW_WORDS.split()
    others = Prompt.preset("baseline").words.pairs[1:]
    first = [("text", f"{REVIEW} Seat {number}."), ("template", f"Take {number} 0: it was [MASK]. [X]")]
    due, edit, take, word = time.monotonic() + rng.uniform(0, EDIT_SECONDS), rng.randrange(5), 0, "good"
    unscored_since = None
    while due < ends:
        if (seen := follow(visitor, due)) and unscored_since:
            tally.waits.append(seen - unscored_since)
            unscored_since = None
        edit += 1
        if edit % 5:
            word = words[(number + edit) % len(words)]
            change = "words", json.dumps([(word, "positive"), *others])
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


def one_round(app: App, teacher: Visitor, count: int, seconds: int) -> Tally:
    visitors, tally, server = [ready_visitor(app.url) for _ in range(count)], Tally(), psutil.Process(app.process.pid)
    ends, before, sizes = time.monotonic() + seconds, rows_done(teacher), []
    with ThreadPoolExecutor(count) as pool:
        seats = enumerate(visitors, start=count)  # so that no template was scored in a smaller round
        students = [pool.submit(student, visitor, number, ends, tally) for number, visitor in seats]
        for _ in range(5):
            time.sleep(seconds / 5)
            sizes.append(f"{server.memory_info().rss / 1e9:.2f}")
        rate = (rows_done(teacher) - before) / seconds
    for one in students:
        one.result()
    middle, most, worst = np.percentile(tally.seconds, [50, 95, 100])
    print(
        f"{count} visitors, {seconds} s: {len(tally.seconds):,} edits; median {middle:.2f} s, 95% within {most:.2f} s, "
        f"worst {worst:.2f} s; {len(tally.errors)} errors {tally.errors[:1]}, {tally.mixed_up} wrong answers\n"
        f"  the run read {rate:.1f} reviews a second; memory at each fifth: {', '.join(sizes)} GB"
    )
    if tally.waits and tally.rows:
        middle, most = np.percentile(tally.waits, [50, 95])
        print(
            f"  a template's first figure: median {middle:.1f} s, 95% within {most:.1f} s; at the next template it had "
            f"a median of {np.median(tally.rows):.0f} rows, and {tally.rows.count(0)} of {len(tally.rows)} had none"
        )
    return tally


def prepare(visitor: Visitor) -> None:
    visitor.act("prepare")
    while again := visitor["connection"]["again"]:
        time.sleep(again)
        visitor.draw()


def template_edits(visitor: Visitor, name: str) -> float:
    """The median time of a new template."""
    seconds = []
    for take in range(10):
        time.sleep(0.7)
        started = time.monotonic()
        visitor.act("template", f"{name} {take}: it was [MASK]. [X]")
        seconds.append(time.monotonic() - started)
    return float(np.median(seconds))


def keep_heavy(visitor: Visitor, actions: list[str], stop: threading.Event) -> None:
    take = 0
    while not stop.is_set():
        take += 1
        visitor.act("template", f"Heavy {take}: it was [MASK]. [X]")
        for action in actions:
            visitor.act(action)
            while "<progress" in visitor["sentences"] and not stop.wait(1):
                visitor.draw()


def beside_a_heavy_visitor(app: App) -> None:
    """One visitor does the most that public mode allows, again and again, while another edits their template."""
    light, words = ready_visitor(app.url), NEW_WORDS.split()
    light.act("text", REVIEW)
    quiet = template_edits(light, "Quiet")
    rng = random.Random(0)
    phrases = {" ".join(rng.choices(words, k=1 + place % 8)) for place in range(2_000)}
    many = [(phrase, "positive" if place % 2 else "negative") for place, phrase in enumerate(sorted(phrases))]
    few, longest = Prompt.preset("baseline").words.pairs, (f"{REVIEW} " * 1_000)[:200_000]
    loads = {
        f"{len(many):,} words of up to 8 tokens, a cut review": (many, f"{REVIEW} " * 15, []),
        "the same words, 200,000 characters": (many, longest, []),
        "which sentences decide, 200,000 characters": (few, longest, ["explain"]),
    }
    for number, (name, (table, text, actions)) in enumerate(loads.items()):
        heavy, stop = ready_visitor(app.url), threading.Event()
        heavy.draw({"name": "words", "value": json.dumps(table)}, {"name": "calibration", "value": "content-free"})
        heavy.draw({"name": "template", "value": ""}, {"name": "text", "value": text})
        thread = threading.Thread(target=keep_heavy, args=(heavy, actions, stop))
        thread.start()
        busy = template_edits(light, f"Beside {number}")
        stop.set()
        thread.join()
        assert "stale" not in heavy["remarks"], heavy["words-note"]
        heavy.act("template", "")
        print(f"a template edit beside {name}: {busy:.2f} s, {busy / quiet:.1f}x the quiet {quiet:.2f} s")


def main(rounds: list[tuple[int, int]]) -> None:
    with tempfile.TemporaryDirectory() as cache, App(Path(cache), PROMPTLAB_PUBLIC="1") as app:
        beside_a_heavy_visitor(app)
        prepare(ready_visitor(app.url))
        memory, teacher, stop = PeakMemory(app.process.pid), ready_visitor(app.url), threading.Event()
        for action, value in (("tab", "evaluate"), ("recompute", "true"), ("start", "")):
            teacher.act(action, value)
        watcher = threading.Thread(target=watch_run, args=(teacher, stop), daemon=True)
        watcher.start()
        medians = [np.median(one_round(app, teacher, *one).seconds) for one in rounds]
        stop.set()
        watcher.join()
        print(f"medians against the first round's: {', '.join(f'{one / medians[0]:.1f}x' for one in medians[1:])}")
        print(f"the app's peak memory: {memory.gigabytes:.2f} GB")


if __name__ == "__main__":  # other rounds as arguments: 30x60 100x30
    main([(int(one.split("x")[0]), int(one.split("x")[1])) for one in sys.argv[1:]] or list(ROUNDS))
