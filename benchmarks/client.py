"""A visitor without a browser: it sends the requests that the page sends. The server's tests share it."""

import json
import secrets
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import httpx

# The server closes a connection after five idle seconds. A browser resends a request that meets this; httpx does not.
_CONNECTIONS = httpx.Limits(keepalive_expiry=2)
NEW_WORDS = "superb brilliant lovely moving clever charming gripping beautiful splendid delightful touching witty"
ROWS_SCORED = r"(\d+) (?:rows? of the|tuning row|review)"  # in the Scoreboard's text, here or in a PEER


def word_columns(pairs: Iterable[Sequence[str]]) -> str:
    """Write pairs of a word and its label as two spreadsheet columns, to paste into the page."""
    return "\n".join("\t".join(pair) for pair in [("word", "label"), *pairs])


def replacing_words(pairs: Iterable[Sequence[str]]) -> dict[str, str]:
    """Return the actions, with their values, that the page sends when a user pastes words and replaces the table."""
    return {"open-paste": word_columns(pairs), "replace-words": ""}


class RefusedError(Exception):
    """The server answered with an error."""


class Visitor:
    """`visitor[id]` is what the element with that id shows."""

    def __init__(self, url: str, token: str = "", headers: dict[str, str] | None = None) -> None:
        # Plain HTTP on loopback, so there are no certificates to load.
        self.http = httpx.Client(base_url=url, timeout=180, trust_env=False, verify=False, limits=_CONNECTIONS)
        self.http.headers.update(headers)
        self.http.headers["X-Promptlab-Token"] = token
        config = self.http.get("/config").raise_for_status().json()
        self._ids = {one["props"].get("elem_id"): one["id"] for one in config["components"]}
        self._events = [one for one in config["dependencies"] if [self._ids["connection"], "click"] in one["targets"]]
        self._values = {one["id"]: one["props"].get("value") for one in config["components"]}
        self._name, self._has_sent = secrets.token_hex(8), False

    def __getitem__(self, id_: str) -> Any:
        return self._values[self._ids[id_]]

    def act(self, name: str, value: object = "") -> None:
        """Send a click or an edit. A value that is not a string goes as JSON."""
        self.draw({"name": name, "value": value if isinstance(value, str) else json.dumps(value)})

    def draw(self, *actions: dict[str, str], listener: int = 0) -> None:
        """Send a request and take in the answer. On ZeroGPU, a second listener gets each request."""
        request: dict[str, Any] = {
            "visitor": self._name,
            "page": f"{self._name}-page",
            "actions": actions,
            "stored": None if self._has_sent else {},
        }
        event, self._has_sent = self._events[listener], True
        data = {"turn": 0, "request": request}
        call = {"fn_index": event["id"], "data": [], "event_data": data, "session_hash": self._name}
        joined = self.http.post("/gradio_api/queue/join", json=call)
        if joined.is_error:
            raise RefusedError(joined.text)
        for id_, value in zip(event["outputs"], self._answer(), strict=False):
            is_update = isinstance(value, dict) and value.get("__type__") == "update"
            self._values[id_] = value.get("value", self._values[id_]) if is_update else value
        for name, markup in self["connection"].get("panels", {}).items():
            self._values[self._ids[name]] = markup

    def upload(self, action: str, path: Path) -> Path:
        """Upload a file, and return its path on the server."""
        sent = self.http.post("/gradio_api/upload", files={"files": (path.name, path.read_bytes())})
        if sent.is_error:
            raise RefusedError(sent.text)
        self.act(action, {"name": path.name, "size": path.stat().st_size, "path": sent.json()[0]})
        return Path(sent.json()[0])

    def _answer(self) -> list[Any]:
        with self.http.stream("GET", "/gradio_api/queue/data", params={"session_hash": self._name}) as stream:
            messages = [json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")]
        last = [message for message in messages if message["msg"] != "close_stream"][-1]
        if not last.get("success"):
            raise RefusedError(last)
        return last["output"]["data"]
