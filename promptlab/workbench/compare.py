"""Comparing two prompts: their settings, and their results on the rows that both were tested on."""

from dataclasses import dataclass

from promptlab.messages import Message, Plural, joined, translated
from promptlab.metrics import SIGNIFICANCE_LEVEL, mcnemar, paired_interval
from promptlab.prompt import Prompt, describe
from promptlab.prompt.settings import PART_TITLES, SETTINGS
from promptlab.reporting.formatting import percent, shortened
from promptlab.scoring import Ints
from promptlab.workbench.trials import Tally


@dataclass(frozen=True)
class Comparison:
    n: int
    right: tuple[int, int]  # how many rows each got right
    gained: Ints  # the rows that only the second got right
    lost: Ints

    @classmethod
    def of(cls, first: Tally, second: Tally) -> "Comparison":
        """Compare two results on the same data. A row is identified by its position among the labelled rows."""
        both, before, after = first.on_common_rows(second)
        return cls(len(both), (int(before.sum()), int(after.sum())), both[after & ~before], both[before & ~after])

    @property
    def difference(self) -> float:
        return (len(self.gained) - len(self.lost)) / max(1, self.n)

    @property
    def interval(self) -> tuple[float, float]:
        return paired_interval(len(self.gained), len(self.lost), max(1, self.n))

    @property
    def p_value(self) -> float:
        return mcnemar(len(self.gained), len(self.lost))

    @property
    def is_noise(self) -> bool:
        return self.p_value >= SIGNIFICANCE_LEVEL

    def verdict(self, first: str, second: str) -> Message:
        """Say whether one result is significantly better. The arguments are the two results' names."""
        if self.is_noise:
            return Message(
                "The difference between {first} and {second} is not significant",
                code="difference-not-significant",
                first=first,
                second=second,
            )
        better, worse = (second, first) if self.difference > 0 else (first, second)
        return Message(
            "{better} is significantly better than {worse}", code="difference-significant", better=better, worse=worse
        )

    def reasons(self, first: str, second: str) -> Message:
        """Explain the verdict: the difference, the rows on which the results disagree, and the p-value."""
        difference, low, high = (f"{100 * points:+.1f}" for points in (self.difference, *self.interval))
        size = Message(
            "The difference is {difference} points (95% interval {low} to {high}).",
            code="difference-size",
            difference=difference,
            low=low,
            high=high,
        )
        only_correct = [
            Plural(
                "{name} alone is correct on {n:,} text.",
                "{name} alone is correct on {n:,} texts.",
                len(rows),
                code="only-one-correct",
                name=name,
            )
            for name, rows in ((second, self.gained), (first, self.lost))
        ]
        chance = Message(
            "If the two prompts were equally good, the chance of a gap at least this large would be {p_value}.",
            code="difference-p-value",
            p_value="<0.1%" if self.p_value < 0.001 else percent(self.p_value),
        )
        return joined([size, *only_correct, chance])


def what_changed(before: Prompt, after: Prompt) -> Message:
    """List the changes from one prompt to the next, in one short line."""
    changes = []
    for title, (old, new) in differences(before, after).items():
        if title == PART_TITLES["words"]:
            changes += [Message("Added {words}", words=shortened(new, 50))] if new else []
            changes += [Message("Removed {words}", words=shortened(old, 50))] if old else []
        elif title == PART_TITLES["template"]:
            changes.append(Message("New template"))
        else:
            changes.append(setting_line(title, shortened(translated(new), 40)))
    return joined(changes, "; ")


def setting_line(title: str, value: str) -> Message:
    return Message("{setting}: {value}", setting=title, value=value)


def setting_values(prompt: Prompt, *, with_texts: bool = True) -> dict[str, str]:
    """Return each setting's value as the editor names it, by the setting's title.

    Demonstrations may be a user's own texts, so without `with_texts` they are only counted.
    """
    values = describe(prompt) | ({} if with_texts else {"demonstrations": len(prompt.demonstrations) or ""})
    return {PART_TITLES[name]: _value_title(name, value) for name, value in values.items()}


def _value_title(name: str, value: object) -> str:
    if isinstance(value, Message):
        return value
    if isinstance(value, bool):
        return Message("On") if value else Message("Off")
    return SETTINGS[name].titles[str(value)] if name in SETTINGS and SETTINGS[name].choices else str(value)


def differences(first: Prompt, second: Prompt) -> dict[str, tuple[str, str]]:
    """Return both values of each setting that differs, by the setting's title."""
    ours, theirs = _without_shared(first, second), _without_shared(second, first)
    title = PART_TITLES["demonstrations"]
    if first.demonstrations != second.demonstrations and ours[title] == theirs[title]:
        theirs[title] = Message("{count}, in another order", count=len(second.demonstrations))
    return {title: (ours[title], theirs[title]) for title in ours if ours[title] != theirs[title]}


def _without_shared(prompt: Prompt, other: Prompt) -> dict[str, str]:
    """Return `setting_values`, but list only the label words and the demonstrations that `other` lacks."""
    values, shared, count = setting_values(prompt), set(other.words.pairs), len(prompt.demonstrations)
    values[PART_TITLES["soft"]] = values[PART_TITLES["soft"]] or Message("None")
    values[SETTINGS["head"].title] = Message("Yes") if prompt.head else Message("None")
    values[PART_TITLES["words"]] = ", ".join("=".join(pair) for pair in prompt.words.pairs if pair not in shared)
    only_here = [one for one in prompt.demonstrations if one not in other.demonstrations]
    if listed := describe(prompt.replace(demonstrations=only_here))["demonstrations"]:
        values[PART_TITLES["demonstrations"]] = Message("{count}, with {texts}", count=count, texts=listed)
    else:
        values[PART_TITLES["demonstrations"]] = str(count) if count else Message("None")
    return values
