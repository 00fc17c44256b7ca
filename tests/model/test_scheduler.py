"""The order of passes. Each waits at a gate, and the clock moves only when a test moves it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from promptlab.model import encoder
from promptlab.model.model_cache import load_model
from promptlab.model.scheduler import HALF_LIFE_SECONDS, Scheduler, SupersededError
from tests.serving.test_jobs import until


class Server:
    """Each request is one pass of two layers. The first request holds in its first layer until `finish`."""

    def __init__(self):
        self.time, self.log, self.answers = 0, [], {}
        self.scheduler = Scheduler(lambda: self.time)
        self.gate, self.threads = threading.Event(), ThreadPoolExecutor(8)

    def send(self, page, cost, visitor=None, error=None):
        def layers():
            self.log.append(page)
            self.gate.wait()
            self.scheduler.let_lighter_pass()
            if error:
                raise error
            self.log.append(page)
            return page

        def serve():
            with self.scheduler.serving(visitor or page, page):
                return self.scheduler.now(layers, cost)

        self.answers[page] = self.threads.submit(serve)
        assert until(lambda: self.log if len(self.answers) == 1 else self.scheduler.place(page))

    def finish(self):
        self.gate.set()
        self.threads.shutdown()
        return "".join(self.log)


@pytest.fixture
def server():
    server = Server()
    yield server
    server.finish()


def test_a_long_pass_yields_to_a_short_one_between_its_layers(server):
    server.send("H", 500)
    server.send("l", 60)
    assert server.finish() == "HllH"
    assert [answer.result() for answer in server.answers.values()] == ["H", "l"]


def test_a_long_pass_still_yields_however_slowly_it_runs(server):
    server.send("H", 500)
    server.time += 10 * HALF_LIFE_SECONDS
    server.send("l", 60)
    assert server.finish() == "HllH"


def test_short_passes_count_together_whichever_page_they_come_from(server):
    for page in "ABC":
        server.send(page, 40, visitor="heavy")
    server.send("l", 60)
    assert server.finish() == "AllABBCC"


def test_equal_visitors_go_in_order_of_arrival_undisturbed(server):
    for page in "abc":
        server.time += 0.1
        server.send(page, 60)
    assert server.finish() == "aabbcc"


def test_a_long_pass_that_has_waited_is_overtaken_no_more(server):
    server.send("a", 10)
    server.send("H", 500)
    server.time += 4 * HALF_LIFE_SECONDS
    server.send("l", 60)
    assert server.finish() == "aaHHll"


def test_each_waiting_page_has_its_place(server):
    for page, cost in {"a": 10, "H": 500, "l": 60}.items():
        server.send(page, cost)
    assert [server.scheduler.place(page) for page in "alHx"] == [None, 1, 2, None]
    server.finish()
    assert server.scheduler.place("H") is None


def test_superseded_passes_are_dropped_at_once_or_at_the_next_layer(server):
    for page in "abc":
        server.send(page, 60)
    server.scheduler.supersede("b")
    assert isinstance(server.answers["b"].exception(30), SupersededError)
    server.scheduler.supersede("a")
    assert server.finish() == "acc"
    assert isinstance(server.answers["a"].exception(), SupersededError)


def test_superseding_ends_one_request_and_not_the_pages_next():
    scheduler = Scheduler()
    scheduler.supersede("page")
    with scheduler.serving("visitor", "page"):
        assert scheduler.now(lambda: 1) == 1
        scheduler.supersede("page")
        with pytest.raises(SupersededError):
            scheduler.now(lambda: 2)
    with scheduler.serving("visitor", "page"):
        assert scheduler.now(lambda: 3) == 3


def test_a_failure_does_not_reach_the_pass_that_paused_for_it(server):
    server.send("H", 500)
    server.send("l", 60, error=KeyError())
    assert server.finish() == "HlH"
    assert (server.answers["H"].result(), type(server.answers["l"].exception())) == ("H", KeyError)


def test_a_data_set_waits_for_live_passes(server):
    arrived = threading.Event()

    def bulk(_item):
        arrived.set()
        server.scheduler.give_way()
        server.log.append(".")

    server.send("a", 60)
    server.send("b", 60)
    server.threads.submit(list, server.scheduler.map(bulk, [1]))
    arrived.wait()
    assert server.finish() == "aabb."


def test_the_encoder_charges_by_length_and_yields_within_a_pass(server, prompt, monkeypatch):
    model, scheduler, pause = load_model(prompt.model), server.scheduler, server.scheduler.let_lighter_pass
    monkeypatch.setattr(encoder, "SCHEDULER", scheduler)
    monkeypatch.setattr(scheduler, "let_lighter_pass", lambda: (server.log.append("."), server.gate.wait(), pause()))
    states = model.encoder.states
    monkeypatch.setattr(
        model.encoder, "states", lambda texts, h: server.log.append(f"{texts[0].text_tokens}") or states(texts, h)
    )

    def serve(page, words):
        with scheduler.serving(page, page):
            model.encoder.now(model.tokenizer.fill(prompt, "film " * words))

    server.threads.submit(serve, "heavy", 400)
    assert until(lambda: server.log)
    server.threads.submit(serve, "light", 7)
    assert until(lambda: scheduler.place("light"))
    assert server.finish() == "...7.400"
