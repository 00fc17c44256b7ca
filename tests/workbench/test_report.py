import json
import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from promptlab.cli import main
from promptlab.datasets.sources import own_dataset
from promptlab.datasets.splits import Splits
from promptlab.messages import TRANSLATIONS
from promptlab.reporting.formatting import interval, percent
from promptlab.reporting.tables import TextTable
from promptlab.workbench.report import report as result_report
from promptlab.workbench.report import trials_report
from promptlab.workbench.trials import Trial
from tests import tiny
from tests.test_messages import Shouting
from tests.test_shell_commands import in_cmd, in_posix

HOSTILE = "<script>alert(1)</script> $body & 100% \\input{x}_[MASK]|"


def figures_of_its_command(report, capsys):
    """Save the report's prompt, and let a real shell split its command."""
    name, content = re.search('download="([^"]*)" href="data:application/json,([^"]*)"', report).groups()
    Path(name).write_text(unquote(content), encoding="utf-8")
    command = unescape(re.search('class="command"[^>]*>(.*?)</pre>', report, re.DOTALL)[1])
    arguments = in_posix(command)
    assert in_cmd(command) == arguments
    capsys.readouterr()
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    "data", [["--limit", "35"], ["--data", "my file.csv", "--tuning-share", "30", "--map-labels", "no=0,yes=1"]]
)
def test_a_reports_own_command_gives_its_figures(prompt, small_imdb, tmp_path, monkeypatch, capsys, data):
    monkeypatch.chdir(tmp_path)
    tiny.reviews(50).replace({"label": {0: "no", 1: "yes"}}).to_csv("my file.csv", index=False)
    prompt.replace(template=HOSTILE, words={"good, fine": 1, "bad": 0}, calibration="content-free").save("mine.json")
    assert main(["evaluate", "--prompt", "mine.json", *data, "--report", "out.html", "--json"]) == 0
    figures, report = json.loads(capsys.readouterr().out), Path("out.html").read_text(encoding="utf-8")
    again = figures_of_its_command(report, capsys)
    assert (again["confusion"], again["n"]) == (figures["confusion"], figures["n"])
    assert f"<h1>{percent(again['accuracy'])} accuracy on" in report
    assert ("<script>alert" in report, HOSTILE in unescape(report)) == (False, True)


def test_a_chart_is_a_whole_svg_file_whose_labels_stay_text(prompt, tmp_path):
    tiny.reviews(8).replace({"label": {0: "<b>&", 1: '"x\x01'}}).to_csv(tmp_path / "mine.csv", index=False)
    options = ["--data", str(tmp_path / "mine.csv"), "--model", prompt.model, "--words", 'good=<b>&,bad="x\x01']
    assert main(["evaluate", *options, "--report", str(tmp_path / "out.html")]) == 0
    saved = re.search(r'href="data:image/svg\+xml,([^"]*)"', (tmp_path / "out.html").read_text(encoding="utf-8"))[1]
    assert "<b>&" in list(ElementTree.fromstring(unquote(saved)).itertext())


@pytest.mark.parametrize("asked", [[], ["--report-texts"]])
def test_the_worst_errors_quote_a_users_texts_only_if_asked(lab, prompt, tmp_path, monkeypatch, asked):
    monkeypatch.chdir(tmp_path)
    table = tiny.reviews(30)
    table.to_csv("mine.csv", index=False)
    prompt = prompt.replace(demonstrations=[("The secret plot was good.", "positive")])
    prompt.save("mine.json")
    assert main(["evaluate", "--prompt", "mine.json", "--data", "mine.csv", "--report", "out.html", *asked]) == 0
    report, answers = Path("out.html").read_text(encoding="utf-8"), lab.evaluate(prompt, "mine.csv").to_frame()
    worst = answers[answers.prediction != answers.true_label].probability.idxmax()
    assert (table.text[worst][:100] if asked else f"Row {worst + 1} of") in report.partition("<h2>Results by label")[0]
    assert any(text[:100] in report for text in table.text) == ("secret plot" in report) == bool(asked)


def test_a_files_report_opens_on_its_answer(engine, prompt):
    table = tiny.reviews(60)
    measurement = engine.measure(prompt, own_dataset(table.assign(label=table.label.where(table.index % 3 == 0))))
    result = engine.complete(measurement)
    top = result_report(measurement, result, {}).partition("<h2>Most confident errors")[0]
    share, ends = result.shares["positive"]
    assert f"<td>positive</td><td>{percent(share)}</td><td>{interval(ends)}</td>" in top
    assert f"<h2>{result.needs_review.sum()} rows to check" in top
    assert ("Too few to tell" in top, "% accuracy" in top) == (True, False)


def test_trials_get_one_chart_a_data_set(lab, prompt, small_imdb):
    prompts = [prompt, prompt.replace(rule="sum")]
    trials = [Trial.of(lab.evaluate(one, data, limit=9)) for one in prompts for data in ("imdb", "imdb-tuning")]
    report = trials_report(trials)
    assert re.findall("<h2>(.*?)</h2>", report) == ["Trials on IMDB test set", "Trials on IMDB tuning set"]
    assert [chart.count("<circle") for chart in re.findall("<svg.*?</svg>", report)] == [2, 2]


def test_a_trial_stores_its_datas_name_and_renders_the_title(prompt):
    splits = Splits(own_dataset(tiny.reviews(20)))
    name = splits.data.source_name
    trials = [Trial.on(data, prompt, None) for data in (splits.data, splits.tuning, splits.test)]
    stored = [Trial.from_entry(json.loads(trial.document)["trials"][0]) for trial in trials]
    assert [trial.data for trial in stored] == [name] * 3
    assert [trial.data_title for trial in stored] == [name, f"{name}, tuning set", f"{name}, test set"]


def test_the_report_is_written_in_the_current_language(engine, prompt):
    class Jinja(Shouting):
        def gettext(self, message):
            return re.sub(r"%\(\w+\)S", lambda name: name[0].lower(), super().gettext(message))

    measurement = engine.measure(prompt, own_dataset(tiny.reviews(30)))
    result = engine.complete(measurement)
    token = TRANSLATIONS.set(Jinja())
    try:
        report = result_report(measurement, result, {"data": "<a>.csv"}, [Trial.of(result)])
    finally:
        TRANSLATIONS.reset(token)
    errors = f"THE PROMPT MADE {(~result.right).sum()} ERRORS"
    for part in ("<h2>RESULTS BY LABEL", errors, "<th>TRUE LABEL", ">PREDICTED</text>", "RULE: BEST WORD", "SAVE <a "):
        assert part in report
    assert "<a>.csv" not in report


@pytest.mark.parametrize("labels", [("正面", "负面"), ("好评", "差评"), ("good", "poor"), ("positive", "negative")])
def test_precision_and_recall_are_the_positive_labels(lab, prompt, small_imdb, labels):
    table = tiny.reviews(30)
    numbered = lab.evaluate(prompt, table).metrics
    words = [(word, labels[label != "positive"]) for word, label in prompt.words.pairs]
    named = lab.evaluate(prompt.replace(words=words), table.assign(label=table.label.map({1: labels[0], 0: labels[1]})))
    assert (named.metrics.precision, named.metrics.recall) == (numbered.precision, numbered.recall)
    assert numbered.recall != numbered.per_label[0, 1]


def test_cells_stay_text_in_markdown_and_latex():
    table = TextTable(["A"], [["[x] 5% a_b\n\\c <i>"]])
    assert table.markdown().splitlines()[-1] == r"| \[x\] 5% a\_b \\c \<i\> |"
    assert table.latex().splitlines()[4] == r" {[}x{]} 5\% a\_b \textbackslash{}c \textless{}i\textgreater{} \\"
