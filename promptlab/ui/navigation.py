"""Tabs whose choice the server knows, so that it draws only the one in view."""

import gradio as gr

from promptlab.ui.context import QUIET, Context


class Navigation:
    def __init__(self, context: Context, name: str, titles: list[str]) -> None:
        self.choice = gr.Radio(titles, value=titles[0], visible=False, elem_id=f"{name}-choice")
        with gr.Tabs(elem_id=name) as bar:
            self.tabs = {title: gr.Tab(title, id=title, render_children=True) for title in titles}
        context.register(**{name: self.choice})
        for title, tab in self.tabs.items():
            tab.select(None, None, self.choice, js=f"() => '{title}'", **QUIET)
        self.choice.change(None, self.choice, bar, js="(title) => ({__type__: 'update', selected: title})", **QUIET)
