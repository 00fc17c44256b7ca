// Ctrl+Z, Ctrl+Shift+Z and Ctrl+Y undo and redo changes to the prompt. A field outside the prompt keeps its own undo.
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || (key !== "z" && key !== "y")) return;
  const isTextField = event.target.matches("textarea, input:not([type])");
  if (isTextField && !event.target.closest("#template, #words, #token-limit")) return;
  event.preventDefault();
  if (isTextField) event.target.dispatchEvent(new Event("change", { bubbles: true })); // a half-typed word counts first
  promptlab.act(key === "y" || event.shiftKey ? "redo" : "undo");
});
