"""Lesson 6: what a few labels add to a prompt."""

from promptlab.ui.framework.part import Part
from promptlab.ui.improve import curve
from promptlab.ui.learn.lesson import prose


def _layout() -> None:
    prose("few-labels")
    curve.layout("few-labels")


FEW_LABELS = Part("6 A few labels", _layout, lambda visit, drawing: curve.draw(visit, drawing, "few-labels"))
