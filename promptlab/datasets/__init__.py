"""Labelled texts in the fixed order."""
