"""Writes the files in version_2/. It runs only against commit 77d3533, whose formats they record.

    cd A_CHECKOUT_OF_77d3533 && PYTHONPATH=. python THIS_FILE OUTPUT_FOLDER

It needs BERT, to solve an exercise. Everything else names the model in version_1/.
"""

import json
import os
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

from promptlab.ui.framework.services import Services
from promptlab.ui.framework.workspace import Draft, Workspace

from promptlab import Lab, Prompt, PromptClassifier
from promptlab.cli import main
from promptlab.prompt.link import to_fragment
from promptlab.prompt.text import Pair
from promptlab.serving.limits import Limits
from promptlab.ui.framework import storage
from promptlab.ui.framework.responder import Responder
from promptlab.ui.page import PAGE
from tests import tiny
from tests.ui.window import Window

TEXTS = ["The film was good.", "The plot was dull.", "Très bien."]
WORDS = [["good", "positive"], ["bad", "negative"]]
UNEQUAL = [["good", "positive"], ["unwatchable", "negative"], ["not good", "negative"]]
PLAIN = Prompt("It was [MASK]. [X]", WORDS, model="model")
PROMPTS = {
    "task": Prompt("[X], so [MASK].", [["good", "liked"], ["bad", "disliked"]], model="model", rule="mean",
                   as_clause=True, task="films"),
    "sample": PLAIN.replace(calibration="sample"),
    "sentence": PLAIN.replace(template="{sentence} It was [MASK]."),
    "pair": PLAIN.replace(template="[X]? [MASK], [Y]", as_clause=True, task="snli"),
    "unequal": PLAIN.replace(words=UNEQUAL),
}  # fmt: skip
CLASSIFIERS = {
    "adapt": {"words": WORDS, "adapt": True},
    "sample": {"words": WORDS, "calibration": "sample"},
    "sample-adapt": {"words": WORDS, "calibration": "sample", "adapt": True},
    "unequal": {"words": UNEQUAL},
    "unequal-adapt": {"words": UNEQUAL, "adapt": True},
    "unequal-content-free": {"words": UNEQUAL, "calibration": "content-free"},
    "unequal-content-free-adapt": {"words": UNEQUAL, "calibration": "content-free", "adapt": True},
    "unequal-sample": {"words": UNEQUAL, "calibration": "sample"},
    "unequal-sample-adapt": {"words": UNEQUAL, "calibration": "sample", "adapt": True},
}
TASK = {
    "format": "promptlab-task",
    "version": 1,
    "name": "Films",
    "noun": "review",
    "language": "english",
    "labels": ["disliked", "liked"],
    "credit": "Made up.",
    "source": {
        "folder": "imdb",
        "splits": {"test": {"part": "test", "rows": 60}, "tuning": {"part": "train", "rows": 40}},
    },
    "examples": {"english": {"Plain": "The cast was great."}},
    "templates": [{"name": "So", "template": "[X], so [MASK].", "lesson": "The blank comes last."}],
}


def write_prompts():
    answers = {}
    for name, prompt in PROMPTS.items():
        prompt.save(f"prompts/{name}.json")
        Path(f"prompts/{name}.pickle").write_bytes(pickle.dumps(prompt))
        second = TEXTS[1] if name == "pair" else None
        score = Lab().score(prompt, TEXTS[0], second=second)
        answers[name] = [score.label, score.probability]
        Path(f"prompts/{name}.link").write_text(to_fragment(prompt, Pair(TEXTS[0], second) if second else TEXTS[0]))
    return answers


def write_classifiers():
    answers, rows = {}, tiny.reviews(40, seed=2)
    for name, settings in CLASSIFIERS.items():
        classifier = PromptClassifier("It was [MASK]. [X]", model="model", **settings)
        classifier.fit(rows.text, rows.label.map({0: "negative", 1: "positive"}))
        Path(f"classifiers/{name}.pickle").write_bytes(pickle.dumps(classifier))
        answers[name] = classifier.predict_proba(TEXTS).tolist()
    return answers


def write_cache():
    """Also the record of the rows that chose a built prompt's words."""
    tiny.reviews(200, seed=3).to_csv("mine.csv", index=False)
    main(["suggest", "--prompt", "prompts/unequal.json", "--data", "mine.csv", "--count", "2", "--build", "built.json"])
    Path("mine.csv").unlink()
    shutil.copytree(Path(os.environ["PROMPTLAB_CACHE"], "built-words"), "cache/built-words")
    return Lab(cache="cache").evaluate(PROMPTS["task"], limit=12).to_frame().probability.tolist()


def write_browser_storage():
    entries = storage.dump(Workspace(Draft.of(PLAIN, "imdb")))
    window = Window(Responder(Services(Limits()), PAGE), entries)

    def measure_and_save():
        draft = window.workspace.draft
        window.until(lambda: any(one.draft == draft and one.exact for one in window.workspace.history))
        window.act("tab", "evaluate")
        window.act("start")
        window.until(lambda: "n = 60" in window["tiles"] and "<progress" not in window.panels["run-status"])
        window.act("save-trial")

    window.act("text", "A review of my own.")
    window.act("pin", "positive")
    measure_and_save()
    window.act("calibration", "sample")
    measure_and_save()
    window.act("template", "Mine: [MASK]. [X]")
    measure_and_save()
    window.act("delete", window.workspace.trials[0].id)
    window.act("use-template", "{sentence} Mine: [MASK]. [Y]")
    window.act("preset", "baseline")
    window.act("tab", "learn")
    window.act("lesson", "exercises")
    window.act("words", [["wonderful", "positive"], ["awful", "negative"]])
    window.until(lambda: "tip-the-bias" in window.workspace.solved)
    window.act("tab", "compare")
    for _ in range(3):
        window.act("undo")
    window.act("sweep_templates", "One [MASK]\nTwo [MASK]")
    window.act("size", "1000")
    window.act("sort", "accuracy")
    window.act("pick", window.workspace.trials[1].id)
    window.responder.services.unasked.stop(window.page)
    Path("browser.json").write_text(json.dumps(entries, indent=1) + "\n")


if __name__ == "__main__":
    model, scratch = Path(__file__).resolve().parent / "version_1" / "model", Path(tempfile.mkdtemp())
    os.chdir(sys.argv[1])
    shutil.copytree(model, "model")
    for folder in ("prompts", "classifiers", "cache/tasks", scratch / "imdb"):
        Path(folder).mkdir(parents=True)
    Path("cache/tasks/films.json").write_text(json.dumps(TASK, indent=1) + "\n")
    shutil.copytree("cache", scratch / "cache")
    tiny.reviews(60).to_parquet(scratch / "imdb" / "test.parquet")
    tiny.reviews(240, seed=1).to_parquet(scratch / "imdb" / "train.parquet")
    os.environ.update(
        PROMPTLAB_DATA=str(scratch), PROMPTLAB_IMDB=str(scratch / "imdb"), PROMPTLAB_CACHE=str(scratch / "cache")
    )
    answers = {"prompts": write_prompts(), "classifiers": write_classifiers(), "cache": write_cache()}
    Path("answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    write_browser_storage()
    shutil.rmtree("model")
    shutil.rmtree(scratch)
