"""A table of strings as Markdown and as LaTeX. Whatever a cell holds stays text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the end of a row, a bracket or a star would be read as its option
    "]": "{]}",
    "*": "{*}",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}


class Table(NamedTuple):
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        r"""
        >>> print(Table(["Word", "n"], [["a|b", "1"]]).markdown())
        | Word | n |
        |---|---|
        | a\|b | 1 |
        """
        head, *rows = (
            "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|~&$])", r"\\\1", _one_line(cell)) for cell in cells) + " |"
            for cells in (self.head, *self.rows)
        )
        return "\n".join([head, "|" + "---|" * len(self.head), *rows])

    def latex(self) -> str:
        escapes = str.maketrans(_LATEX)
        head, *rows = (
            " & ".join(_one_line(cell).translate(escapes) for cell in cells) + r" \\"
            for cells in (self.head, *self.rows)
        )
        begin = r"\begin{tabular}{" + "l" * len(self.head) + "}"
        return "\n".join([begin, r"\hline", head, r"\hline", *rows, r"\hline", r"\end{tabular}"])


def _one_line(cell: str) -> str:
    return " ".join(cell.splitlines())
