// Shows the chosen lesson at once, before the server has drawn it.
promptlab.onField("lesson", (id) => {
  for (const pane of document.querySelectorAll("#tab-learn > .pane")) pane.toggleAttribute("data-open", pane.id === `lesson-${id}`);
});
