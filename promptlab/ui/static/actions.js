// Runs once for each HTML panel. Gradio provides `element`, `trigger` and `watch`.
const addWord = (word, label) =>
  window.dispatchEvent(new CustomEvent("promptlab-add-word", { detail: [word, label] }));

element.addEventListener("click", (event) => {
  const data = event.target.closest("button")?.dataset ?? {};
  if (data.word) addWord(data.word, data.label);
  if (data.action) trigger("click", { action: data.action, value: data.value });
});

element.addEventListener("change", ({ target }) => {
  if (target.dataset.action) trigger("click", { action: target.dataset.action, value: target.value });
  if (target.dataset.word && target.value) {
    addWord(target.dataset.word, target.value);
    target.value = "";
  }
});

// Gradio patches the markup in place, and a menu that has been used no longer follows its attributes.
watch("value", () => {
  for (const option of element.querySelectorAll("option")) option.selected = option.defaultSelected;
});
