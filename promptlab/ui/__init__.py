"""The page: the only package that imports Gradio."""

import os

# Read when the libraries load. The app reports to nobody, and need not summarise its own events.
os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", "1000000")

from promptlab.ui.server import build, launch

__all__ = ["build", "launch"]
