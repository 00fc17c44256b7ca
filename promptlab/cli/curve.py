"""promptlab curve."""

import json
from argparse import Namespace

from promptlab.cli.data import chosen_data
from promptlab.cli.progress import announce_download, say
from promptlab.cli.running import complete
from promptlab.datasets.splits import Splits
from promptlab.engine.engine import Engine
from promptlab.reporting.formatting import counted, plus_minus
from promptlab.reporting.tables import TextTable
from promptlab.workbench.curve import DRAWS, METHODS, LearningCurve, labels_behind


def curve(options: Namespace) -> None:
    """Run `promptlab curve`: print the accuracy for each number of labelled rows."""
    announce_download(options.prompt.model)
    engine, prompt, test = Engine(), options.prompt.replace(head=None), None
    tuning = engine.measure(prompt, chosen_data(engine, options, "tuning"))
    if options.split == "test":
        test = engine.measure(prompt, Splits(chosen_data(engine, options, "test")).test)
    planned, printed = LearningCurve(tuning, test, limit=options.limit, shots=options.shots), set[str]()
    for measurement in planned.measurements:
        complete(engine, measurement, printed)
    points = list(planned.points())
    say(labels_behind(options.prompt))
    if options.json:
        print(json.dumps([point.to_dict() for point in points]))
        return
    rows_scored = counted(points[0].n, "row")
    print(
        f"{planned.scoring.data.name}, {rows_scored}; mean accuracy ± SD over {DRAWS} random draws of the labelled rows"
    )
    rows = []
    for point in points:
        cells = (plus_minus(*point.accuracy[name]) if name in point.accuracy else "–" for name in METHODS)
        rows.append([str(point.shots), *cells])
    print(TextTable(["Rows per label", *METHODS.values()], rows).text("right"))
