"""The sentences that say which prompt a search chose, from what evidence, and how accurate the prompt is."""

from collections.abc import Iterator
from math import ceil

from promptlab.datasets.splits import DEFAULT_TEST_PERCENT
from promptlab.errors import quoted
from promptlab.messages import Message, Plural
from promptlab.metrics import MIN_ROWS_TO_TELL
from promptlab.prompt import Prompt
from promptlab.prompt.settings import SETTINGS
from promptlab.reporting.formatting import percent
from promptlab.workbench.search.outcome import SearchResult


def quoted_template(prompt: Prompt) -> str:
    """Quote the template on one line."""
    return quoted(" ".join(str(prompt.template).split()))


def about_choice(prompt: Prompt, added_words: int = 0, *, from_names: bool) -> Iterator[Message]:
    """Yield sentences that name the template, the model and the label words that the search chose."""
    yield Message(
        "The search chose the template {template} and the model {model} (calibration: {calibration}).",
        code="search-chose",
        template=quoted_template(prompt),
        model=prompt.model,
        calibration=SETTINGS["calibration"].titles[prompt.calibration],
    )
    if added_words and from_names:
        yield Plural(
            "The label words are the labels' names and {n:,} more word.",
            "The label words are the labels' names and {n:,} more words.",
            added_words,
            code="search-extended-names",
        )
    elif added_words:
        yield Plural(
            "The search added {n:,} label word to the starting prompt.",
            "The search added {n:,} label words to the starting prompt.",
            added_words,
            code="search-extended-words",
        )
    elif from_names:
        yield Message("The label words are the labels' names.", code="search-kept-names")
    else:
        yield Message("The label words are the starting prompt's.", code="search-kept-words")


def about_head(prompt: Prompt, labelled: int, guessed: int) -> Iterator[Message]:
    """Say whether a head gives the prompt's answers, and what that head learned from."""
    if not prompt.head:
        yield Message(
            "The prompt has no learned head, because its label words alone did better.", code="search-no-head"
        )
    elif labelled:
        yield Plural(
            "A head gives the answers. It learned from {n:,} labelled row.",
            "A head gives the answers. It learned from {n:,} labelled rows.",
            labelled,
            code="search-head-from-labels",
        )
    else:
        yield Plural(
            "A head gives the answers. No row has a true label, so it learned from a guess for {n:,} row.",
            "A head gives the answers. No row has a true label, so it learned from guesses for {n:,} rows.",
            guessed,
            code="search-head-from-guesses",
        )


def about_evidence(candidates: int, labelled: int, guessed: int) -> Iterator[Message]:
    """Say how many candidates were compared, on how many rows with a true label and with a guessed label."""
    yield Plural(
        "The search tried {n:,} candidate.",
        "The search compared {n:,} candidates.",
        candidates,
        code="search-candidates",
    )
    if labelled:
        yield Plural(
            "The choice is based on {n:,} labelled row.",
            "The choice is based on {n:,} labelled rows.",
            labelled,
            code="search-labelled-rows",
        )
    else:
        yield Message("No row has a true label.", code="search-names-alone")
    if guessed:
        yield Plural(
            "The label of {n:,} row was guessed from the names, and the candidates were compared on that guess.",
            "The labels of {n:,} rows were guessed from the names, and the candidates were compared on those guesses.",
            guessed,
            code="search-guessed-rows",
        )


def about_accuracy(result: SearchResult, labelled: int, scorable: int, *, has_test_set: bool) -> Iterator[Message]:
    """Give the accuracy, or say how to get one. Only `scorable` of the `labelled` rows may count towards it."""
    if 0 < result.n < MIN_ROWS_TO_TELL:
        yield Message(
            "Correct in cross-validation: {correct} of {rows}, which is too few rows to tell.",
            code="search-few-rows",
            correct=sum(result.correct),
            rows=result.n,
        )
    elif result.accuracy is not None:
        yield Plural(
            "The cross-validated accuracy is {accuracy} on {n:,} row.",
            "The cross-validated accuracy is {accuracy} on {n:,} rows.",
            result.n,
            code="search-accuracy",
            accuracy=percent(result.accuracy),
        )
    elif has_test_set:
        yield Message("Evaluate the prompt on the test set to get an accuracy.", code="search-needs-test-set")
    else:
        test_percent = DEFAULT_TEST_PERCENT if result.tuning and result.tuning.is_tuning else 0  # of the new labels
        yield Plural(
            "To get an accuracy, add labels to about {n:,} unlabelled row.",
            "To get an accuracy, add labels to about {n:,} unlabelled rows.",
            ceil((MIN_ROWS_TO_TELL - scorable) * 100 / (100 - test_percent)),
            code="search-needs-labels",
        )
    if labelled > scorable:
        yield Plural(
            "The accuracy excludes {n:,} row that tuned the starting prompt or was not labelled at random.",
            "The accuracy excludes {n:,} rows that tuned the starting prompt or were not labelled at random.",
            labelled - scorable,
            code="search-excluded-rows",
        )
