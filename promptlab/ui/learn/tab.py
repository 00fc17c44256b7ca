"""The lessons in their order. All of them use the editor's model, and their texts follow its language."""

import json

from promptlab.errors import PromptlabError
from promptlab.host.paths import DATA
from promptlab.ui.context import Context, Visit
from promptlab.ui.editor import Editor
from promptlab.ui.learn.bias import Bias
from promptlab.ui.learn.exercises import Exercises
from promptlab.ui.learn.lesson import Lesson
from promptlab.ui.learn.paradigms import Paradigms
from promptlab.ui.learn.pretraining import Pretraining
from promptlab.ui.learn.steps import Steps
from promptlab.ui.learn.vectors import Vectors
from promptlab.ui.markup import note
from promptlab.ui.navigation import Navigation

_TEXTS = json.loads((DATA / "lessons.json").read_bytes())["texts"]


class Learn:
    def __init__(self, context: Context, editor: Editor) -> None:
        self._context, self._model, texts = context, editor.settings["model"], _TEXTS["english"]
        builders = {
            "1 Pre-training": lambda: Pretraining(context, texts["sentence"]),
            "2 Vectors": lambda: Vectors(context, texts["vector_word"], texts["vector_sentences"]),
            "3 Paradigms": lambda: Paradigms(context, editor),
            "4 One prediction": lambda: Steps(context, texts["step_text"]),
            "5 Bias": lambda: Bias(context, editor),
            "Exercises": lambda: Exercises(context, editor),
        }
        self._navigation = Navigation(context, "lesson", list(builders))
        self._lessons: dict[str, Lesson] = {}
        for title, build in builders.items():
            with self._navigation.tabs[title]:
                self._lessons[title] = build()
        context.register(drawn=[lesson.view for lesson in self._lessons.values()])
        context.on(self._model.change, self._follow_language, editor.line, [context.fields[name] for name in texts])

    def _follow_language(self, visit: Visit) -> None:
        """Unless the visitor has written their own."""
        chinese = "chinese" in str(visit[self._model]).lower()
        old, new = (_TEXTS[name] for name in (("english", "chinese") if chinese else ("chinese", "english")))
        for names in (["sentence"], ["vector_word", "vector_sentences"], ["step_text"]):
            if all(visit[self._context.fields[name]] == old[name] for name in names):
                visit.updates.update({self._context.fields[name]: new[name] for name in names})

    def draw(self, visit: Visit) -> None:
        lesson = self._lessons[visit[self._navigation.choice]]
        try:
            waiting = note("This lesson uses the editor's prompt and model, and waits until they are ready.")
            visit[lesson.view] = lesson.result(visit, visit.prompt) if visit.prompt else waiting
        except PromptlabError as error:
            visit[lesson.view] = note(error, "error")
