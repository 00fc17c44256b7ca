"""Train SetFit and print its predictions, in an environment of its own. `benchmarks.builder` sends the rows as JSON."""

import json
import sys
import tempfile

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

if __name__ == "__main__":
    request = json.load(sys.stdin)
    model = SetFitModel.from_pretrained(request["model"])
    with tempfile.TemporaryDirectory() as folder:
        # Twenty pairs of each kind for a text, as in SetFit's paper.
        arguments = TrainingArguments(folder, num_iterations=20, save_strategy="no", report_to="none")
        Trainer(model, arguments, Dataset.from_dict(request["train"])).train()
    print("\n" + json.dumps(list(map(str, model.predict(request["test"])))))
