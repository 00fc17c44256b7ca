import asyncio
from concurrent.futures import ThreadPoolExecutor

import gradio as gr
import pytest
from gradio.state_holder import SessionState

from promptlab.ui.framework.blocks import SparingBlocks


def run(coroutine):
    with ThreadPoolExecutor() as elsewhere:  # Playwright may have a loop running in this thread
        return elsewhere.submit(asyncio.run, coroutine).result()


@pytest.mark.parametrize("changed", [(1,), (0, 2), (1, 2, 3)])
def test_it_sends_what_gradio_sends_and_constructs_no_skipped_output(changed):
    with SparingBlocks() as demo:
        outputs = [gr.State(0), gr.Textbox(), gr.Textbox(), gr.Textbox()]
        gr.Button().click(dict, None, outputs)
    values = {outputs[place]: f"value {place}" for place in changed}
    expected = run(gr.Blocks.postprocess_data(demo, demo.fns[0], values, None))
    state = SessionState(demo)
    assert run(demo.postprocess_data(demo.fns[0], values, state)) == expected
    assert all(state[textbox._id] is textbox for textbox in outputs[1:])
