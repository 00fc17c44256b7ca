// Mirrors the saved trials in localStorage, and follows what another tab of this browser saves.
const KEY = "promptlab-trials";
try {
  const read = () => (props.value = localStorage.getItem(KEY) ?? "");
  read();
  window.addEventListener("storage", (event) => event.key === KEY && read());
  watch("value", () => {
    try {
      if (props.value) localStorage.setItem(KEY, props.value);
    } catch {
      alert("This browser has no room for more trials. Download them as CSV before you close the page.");
    }
  });
} catch {} // storage is switched off, so trials last as long as the page
