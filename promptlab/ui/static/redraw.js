// Asks for one drawing at a time, and for another if anything changed meanwhile, so that the last edit wins.
// Gradio's own "always_last" lets two calls through when two fields change at once, and their answers can cross.
// The value is the server's wish: draw again after this many seconds, or 0.
const RETRIES = 3;
let busy = true;
let wanted = true;
let failures = 0;
let timer;

function next(seconds) {
  clearTimeout(timer);
  busy = wanted;
  if (wanted) timer = setTimeout(() => { wanted = false; trigger("click"); });
  else if (seconds) timer = setTimeout(request, seconds * 1000);
}

function request() {
  wanted = true;
  if (!busy) next();
}

window.addEventListener("promptlab-changed", request);
window.addEventListener("promptlab-drawn", () => { failures = 0; next(props.value); });
window.addEventListener("promptlab-not-drawn", () => next(++failures <= RETRIES ? 2 ** failures : 0));
if (window.promptlabRestored) next();
else window.addEventListener("promptlab-restored", () => next());
