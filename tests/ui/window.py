"""A browser window with no browser: it sends the Responder what the page's script sends, and keeps what comes back."""

import json
import re
import secrets
import time
from html import unescape
from pathlib import Path

from gradio.utils import get_upload_folder
from gradio_client.utils import strip_invalid_filename_characters

from benchmarks.client import replacing_words
from promptlab.serving.jobs import Priority
from promptlab.ui.app import storage
from promptlab.ui.app.responder import Action, Request


class Window:
    def __init__(self, responder, limits, entries, visitor="someone", language="en"):
        """`entries` is the browser's storage, which its windows share."""
        self.responder, self.limits, self.entries, self.visitor = responder, limits, entries, visitor
        self.page, self.panels, self.fields, self.plots = secrets.token_hex(4), {}, {}, {}
        self.own, self.language = dict(entries), language
        self.send(stored=dict(entries))
        self.until(lambda: "busy" not in self.panels["model-note"])

    @property
    def services(self):
        return self.responder.services

    @property
    def workspace(self):
        return storage.load(self.own).workspace

    @property
    def has_runs(self):
        return bool(self.services.jobs.running(Priority.RUN, self.visitor))

    @property
    def scored(self):
        """The trials that the Scoreboard has shown, the latest last."""
        workspace = self.workspace
        return [workspace.trial(number) for number in workspace.scored]

    def tick(self, *numbers):
        """Tick these two trials in Compare, whichever were ticked before."""
        for number in numbers * 2:
            if number not in (self.workspace.choices.picked or ()):
                self.act("pick", str(number))

    def finish_run(self):
        """Wait for the latest search or training to end."""
        self.until(lambda: self.workspace.run.state != "running")

    def send(self, *actions, stored=None):
        request = Request(self.visitor, self.page, actions, stored, language=self.language)
        reply = self.responder.respond(request, self.limits)
        if reply.needs_stored:
            return self.send(*actions, stored=dict(self.own))
        for entries in (self.own, self.entries):
            entries.update(reply.store)
            for key in [key for key, value in entries.items() if value is None]:
                del entries[key]
        self.panels |= reply.panels
        self.plots |= reply.plots
        self.fields |= {action.name: action.value for action in actions if action.name in self.fields} | reply.fields
        assert 'data-code="page-failed"' not in "".join(self.panels.values())
        return reply

    def act(self, name, value="", burst=""):
        return self.send(Action(name, value if isinstance(value, str) else json.dumps(value), burst))

    def paste_words(self, pairs):
        """Replace the verbalizer by these pairs of a word and its label."""
        return self.send(*(Action(name, value) for name, value in replacing_words(pairs).items()))

    def press(self, panel, text):
        """The first button of a panel with this text."""
        buttons = re.findall(r'data-action="([^"]*)" data-value="([^"]*)"[^>]*>([^<]*)<', self.panels[panel])
        return self.act(*next((action, unescape(value)) for action, value, name in buttons if unescape(name) == text))

    def sample_demonstrations(self, shots):
        self.press("shown-controls", "Sample")
        return self.press("shown-line", f"{shots} per label")

    def upload(self, action, name, content):
        path = Path(get_upload_folder()) / secrets.token_hex(8) / strip_invalid_filename_characters(name)
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
        return self.act(action, {"name": name, "size": len(content), "path": str(path)})

    def until(self, condition):
        for _ in range(1200):
            if condition():
                return
            time.sleep(0.05)
            self.send()
        raise AssertionError(self.panels)

    def wait_for_download(self, action, value=""):
        """Return the function that writes the file, once the server sends it."""
        reply = self.act(action, value)
        for _ in range(1200):
            if reply.outbox.download:
                return reply.outbox.download[1]
            time.sleep(0.05)
            reply = self.send()
        raise AssertionError(self.panels)

    def reopened(self, language="en"):
        return Window(self.responder, self.limits, self.entries, self.visitor, language)

    def codes(self, panel):
        """The codes of the messages in a panel."""
        return re.findall('data-code="([^"]+)"', self.panels[panel])

    def __getitem__(self, panel):
        """A panel's text."""
        return unescape(re.sub("<[^>]*>", "", self.panels[panel]))
