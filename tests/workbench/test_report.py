import json
import re
import shlex
from html import unescape
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest

from promptlab.cli import main
from promptlab.reporting.formatting import percent
from promptlab.reporting.tables import Table
from tests import tiny

HOSTILE = "<script>alert(1)</script> $body & 100% \\input{x}_[MASK]|"


def figures_of_its_command(report, capsys):
    """Reads the command as a POSIX shell would."""
    words = shlex.split(unescape(re.search('id="command">(.*?)</pre>', report, re.DOTALL)[1]).replace("\\\n", ""))
    if words[0] == "printf":
        Path(words[4]).write_text(words[2], encoding="utf-8")
    capsys.readouterr()
    assert main([*words[words.index("promptlab") + 1 :], "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("word", ["good", "good, fine"])
@pytest.mark.parametrize(
    "data", [["--limit", "25"], ["--data", "my file.csv", "--tuning-share", "30", "--map-labels", "no=0,yes=1"]]
)
def test_a_reports_own_command_gives_its_figures(prompt, small_imdb, tmp_path, monkeypatch, capsys, word, data):
    monkeypatch.chdir(tmp_path)
    tiny.reviews(30).replace({"label": {0: "no", 1: "yes"}}).to_csv("my file.csv", index=False)
    prompt.replace(template=HOSTILE, words={word: 1, "bad": 0}, calibration="content-free").save("mine.json")
    assert main(["evaluate", "--prompt", "mine.json", *data, "--report", "out.html", "--json"]) == 0
    figures, report = json.loads(capsys.readouterr().out), Path("out.html").read_text(encoding="utf-8")
    again = figures_of_its_command(report, capsys)
    assert (again["confusion"], again["n"]) == (figures["confusion"], figures["n"])
    assert f"<h1>{percent(again['accuracy'])} on" in report
    assert ("<script>alert" in report, HOSTILE in unescape(report)) == (False, True)


def test_a_chart_is_a_whole_svg_file_whose_labels_stay_text(prompt, tmp_path):
    tiny.reviews(8).replace({"label": {0: "<b>&", 1: '"x\x01'}}).to_csv(tmp_path / "mine.csv", index=False)
    options = ["--data", str(tmp_path / "mine.csv"), "--model", prompt.model, "--words", 'good=<b>&,bad="x\x01']
    assert main(["evaluate", *options, "--report", str(tmp_path / "out.html")]) == 0
    saved = re.search(r'href="data:image/svg\+xml,([^"]*)"', (tmp_path / "out.html").read_text(encoding="utf-8"))[1]
    assert "<b>&" in list(ElementTree.fromstring(unquote(saved)).itertext())


def test_cells_stay_text_in_markdown_and_latex():
    table = Table(["A"], [["[x] 5% a_b\n\\c <i>"]])
    assert table.markdown().splitlines()[-1] == r"| \[x\] 5% a\_b \\c \<i\> |"
    assert table.latex().splitlines()[4] == r"{[}x{]} 5\% a\_b \textbackslash{}c \textless{}i\textgreater{} \\"
