"""A visitor without a browser: it sends the requests that the page sends. The server's tests share it."""

import json
import secrets
from pathlib import Path
from typing import Any

import httpx

# The server closes a connection after five idle seconds. A browser resends a request that meets this; httpx does not.
_CONNECTIONS = httpx.Limits(keepalive_expiry=2)


class RefusedError(Exception):
    """The server answered with an error."""


class Visitor:
    """`visitor[name]` is a component's value, by its element id, its label or a button's text."""

    def __init__(self, url: str) -> None:
        # Plain HTTP on loopback, so there are no certificates to load.
        self.http = httpx.Client(base_url=url, timeout=180, trust_env=False, verify=False, limits=_CONNECTIONS)
        config = self.http.get("/config").raise_for_status().json()
        self._events, self._session = config["dependencies"], secrets.token_hex(8)
        self._values = {one["id"]: one["props"].get("value") for one in config["components"]}
        self._ids: dict[str, int] = {}
        for one in config["components"]:
            for key in ("elem_id", "label", *["value"] * (one["type"] == "button")):
                self._ids.setdefault(one["props"].get(key), one["id"])
        self["visitor"] = secrets.token_hex(8)

    def __getitem__(self, name: str) -> Any:
        return self._values[self._ids[name]]

    def __setitem__(self, name: str, value: Any) -> None:
        self._values[self._ids[name]] = value

    def draw(self) -> None:
        self.fire("pacer")

    def fire(self, name: str, kind: str = "click", *, listener: int = 0, **data: str) -> None:
        """Send one of the component's events, and take in the answer. `listener` chooses among several."""
        target = [self._ids[name], kind]
        event = [one for one in self._events if target in one["targets"] and one["backend_fn"]][listener]
        inputs = [self._values[id_] for id_ in event["inputs"]]
        call = {"fn_index": event["id"], "data": inputs, "event_data": data or None, "session_hash": self._session}
        joined = self.http.post("/gradio_api/queue/join", json=call)
        if joined.is_error:
            raise RefusedError(joined.text)
        for id_, value in zip(event["outputs"], self._answer(), strict=False):
            is_update = isinstance(value, dict) and value.get("__type__") == "update"
            self._values[id_] = value.get("value", self._values[id_]) if is_update else value

    def upload(self, name: str, path: Path) -> Path:
        """Returns where the server put the file."""
        sent = self.http.post("/gradio_api/upload", files={"files": (path.name, path.read_bytes())})
        if sent.is_error:
            raise RefusedError(sent.text)
        self[name] = {"path": sent.json()[0], "meta": {"_type": "gradio.FileData"}}
        self.fire(name, "upload")
        return Path(sent.json()[0])

    def _answer(self) -> list[Any]:
        with self.http.stream("GET", "/gradio_api/queue/data", params={"session_hash": self._session}) as stream:
            messages = [json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")]
        last = [message for message in messages if message["msg"] != "close_stream"][-1]
        if not last.get("success"):
            raise RefusedError(last)
        return last["output"]["data"]
