"""The prompt editor, which stays in view beside every tab."""

from promptlab.messages import Message
from promptlab.ui.app.part import folded, together
from promptlab.ui.editor.demonstrations import DEMONSTRATIONS
from promptlab.ui.editor.faults import FAULTS
from promptlab.ui.editor.head import HEAD
from promptlab.ui.editor.pasting import PASTING
from promptlab.ui.editor.presets import PRESET_AND_MODEL
from promptlab.ui.editor.settings import SETTINGS
from promptlab.ui.editor.sharing import SHARING
from promptlab.ui.editor.soft import SOFT
from promptlab.ui.editor.template import TEMPLATE
from promptlab.ui.editor.words import WORDS

_OPTIONS = folded(Message("Model and scoring"), "options", [PRESET_AND_MODEL, SETTINGS])
_SHOWN = folded(Message("Demonstrations"), "demonstrations", [DEMONSTRATIONS])
_SHARING = folded(Message("Save and share"), "sharing", [SHARING])
EDITOR = together(
    "Prompt",
    [TEMPLATE, SOFT, HEAD, WORDS, PASTING, FAULTS, _OPTIONS, _SHOWN, _SHARING],
)
