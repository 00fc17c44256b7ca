"""The prompts of the lesson on in-context learning: several sets of demonstrations, in several orders."""

from promptlab.lessons.shipped import LESSONS
from promptlab.prompt import Prompt
from promptlab.prompt.presets import preset

# Of eight that are positive at 0, 3, 5 and 6: as written, reversed, each label first, and in turns.
_ORDERS = ("01234567", "76543210", "03561247", "12470356", "01325467", "10234576")


def arrangements(language: str) -> dict[str, list[Prompt]]:
    """Each set's prompts, one for each order. They are not calibrated, so one text needs one pass."""
    own = LESSONS["in_context"][language]
    prompt = preset(own["preset"]).prompt.replace(calibration="none", priors=())
    eight = own.get("demonstrations") or prompt.demonstrations
    other = dict(zip(prompt.labels, reversed(prompt.labels), strict=True))
    flipped = [(text, other[label]) for text, label in eight]
    sets = {
        "None": ([], [""]),
        "Two": (eight, ["01", "10"]),
        "Eight": (eight, _ORDERS),
        "Eight, flipped": (flipped, _ORDERS),
    }
    return {
        name: [prompt.replace(demonstrations=[shown[int(place)] for place in order]) for order in orders]
        for name, (shown, orders) in sets.items()
    }
