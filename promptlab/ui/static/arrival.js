// Passes a shared link's fragment to the server, then takes it off the address, so that a reload keeps later edits.
function arrive() {
  if (!location.hash.startsWith("#prompt=")) return;
  props.value = { fragment: location.hash, at: Date.now() };
  history.replaceState(null, "", location.pathname + location.search);
}

window.addEventListener("hashchange", arrive);
// Only after the stored fields are back, or they would overwrite the link's.
if (window.promptlabRestored) arrive();
else window.addEventListener("promptlab-restored", arrive);
