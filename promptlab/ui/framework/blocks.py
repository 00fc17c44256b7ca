"""Gradio's Blocks, less the work that it does for outputs that a handler left alone."""

from copy import copy
from typing import Any

import gradio as gr

from promptlab.ui.framework.services import Services


class SparingBlocks(gr.Blocks):
    """Gradio constructs every skipped output anew, and a drawing skips all the tabs that are out of view."""

    services: Services  # for launch, which warms them up

    async def postprocess_data(self, block_fn: Any, predictions: Any, state: Any) -> list[Any]:
        given = [block for block in block_fn.outputs if isinstance(predictions, dict) and block in predictions]
        if not given:
            return await super().postprocess_data(block_fn, predictions, state)
        narrowed = copy(block_fn)
        narrowed.outputs = given
        sent = dict(zip(given, await super().postprocess_data(narrowed, predictions, state), strict=True))
        return [sent.get(block, None if block.stateful else gr.skip()) for block in block_fn.outputs]
