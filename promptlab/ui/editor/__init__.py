"""The prompt editor, which stays in view beside every tab."""

from promptlab.ui.editor.fields import FIELDS
from promptlab.ui.editor.pasting import PASTING
from promptlab.ui.editor.settings import SETTINGS
from promptlab.ui.editor.sharing import SHARING
from promptlab.ui.editor.words import WORDS
from promptlab.ui.framework.part import together

EDITOR = together("Prompt", [FIELDS, WORDS, PASTING, SETTINGS, SHARING])
