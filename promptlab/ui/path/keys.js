// While a row is asked about, a label's key gives that label, and Backspace or Ctrl+Z takes the last one back.
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, input, select, option");
  if (isTyping || event.repeat || event.altKey || !element.querySelector("button")?.offsetParent) return;
  const withControl = event.ctrlKey || event.metaKey;
  const undoes = withControl ? event.key === "z" : event.key === "Backspace";
  const keys = withControl ? [] : [...element.querySelectorAll("[data-key]")];
  const button = undoes ? element.querySelector("[data-action=undo-label]") : keys.find((one) => one.dataset.key === event.key);
  if (!button) return;
  event.preventDefault();
  event.stopPropagation(); // the editor's Undo would take the same key
  button.click();
}, { capture: true });
