"""python -m scripts.word_lengths: compare ways to score uncalibrated label words of unequal length.

In each table one label has a word of several tokens, and every other label has a word of one.
"""

import numpy as np

from promptlab import Prompt
from promptlab.datasets.public import load_split, texts_of
from promptlab.datasets.task import find_task
from promptlab.model.model import Model
from promptlab.model.model_cache import load_model
from promptlab.prompt.text import content_free_texts
from promptlab.scoring import Floats, MaskStates

ROWS = 120
MODELS = ("bert-base-uncased", "roberta-base")
TEMPLATES = {"sst2": "[X] It was [MASK].", "ag-news": "[X] This is about [MASK]."}
# For each label: a word of one token, then longer ones.
WORDS = {
    "sst2": {
        "negative": ["terrible", "very bad", "unwatchable", "atrocious", "a waste of time", "not good"],
        "positive": ["great", "very good", "heartwarming", "captivating", "a real joy", "well made"],
    },
    "ag-news": {
        "business": ["business", "the economy", "stock markets"],
        "sci/tech": ["technology", "computer science", "new software"],
        "sports": ["sports", "team sports", "a game"],
        "world": ["politics", "world news", "foreign affairs"],
    },
}


def token_log_probabilities(model: Model, prompt: Prompt, words: list[str]) -> dict[str, Floats]:
    """Return each word's log-probabilities, with shape (rows, tokens). The content-free texts are the last two rows."""
    texts = [*texts_of(load_split(find_task(prompt.task or ""), "tuning"))[:ROWS], *content_free_texts("")]
    head, states, found = model.head, {}, {}
    for word in words:
        ids = model.tokenizer.word_ids(prompt, word)
        if len(ids) not in states:
            filled = (model.tokenizer.fill(prompt, text, len(ids)) for text in texts)
            states[len(ids)] = MaskStates.join(list(model.encoder.stream(filled)))
        own = states[len(ids)]
        found[word] = (own.h * head.weight[ids]).sum(axis=2) + head.bias[ids] - own.z
    return found


def ways(table: list[Floats]) -> dict[str, Floats]:
    """Return the scores under each method, with shape (rows, words)."""
    total = np.stack([word.sum(axis=1) for word in table], axis=1)
    lengths = np.array([word.shape[1] for word in table])
    empty = total[ROWS:].mean(axis=0)
    return {
        "sum": total,
        "mean a token": total / lengths,
        "first token": np.stack([word[:, 0] for word in table], axis=1),
        "likeliest token": np.stack([word.max(axis=1) for word in table], axis=1),
        "each length level on an empty text": total - [empty[lengths == length].mean() for length in lengths],
    }


def main() -> None:
    for name in MODELS:
        for task, by_label in WORDS.items():
            prompt = Prompt(TEMPLATES[task], by_label, model=name, task=task)
            found = token_log_probabilities(load_model(name), prompt, [word for word, _ in prompt.words.pairs])
            y_true = load_split(find_task(task), "tuning").y_true[:ROWS]
            results: dict[str, list[tuple[float, float]]] = {}
            for place, words in enumerate(by_label.values()):
                for long in (word for word in words if found[word].shape[1] > 1):
                    table = [found[long if others is words else others[0]] for others in by_label.values()]
                    for way, scores in ways(table).items():
                        answers = scores[:ROWS].argmax(axis=1)
                        given = np.mean(answers == place) / np.mean(y_true == place)
                        results.setdefault(way, []).append((np.mean(answers == y_true), given))
            for way, rows in results.items():
                accuracy, given = np.mean(rows, axis=0)
                print(f"{name}, {task}, {len(rows)} tables, {way}: {accuracy:.1%}; long label given {given:.2f} times")


if __name__ == "__main__":
    main()
