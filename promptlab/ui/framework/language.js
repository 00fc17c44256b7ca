// The page's language is the one in the address, or else the last one chosen with the switch, or else the browser's.
// The switch loads the page again, and the visitor's work comes back from the browser's storage.
(() => {
  const KEY = "language-of-promptlab"; // not an entry of the Workspace, which can be downloaded and passed on
  const address = new URL(location.href);
  const wishes = [address.searchParams.get("lang"), ...navigator.languages, "en"];
  try {
    wishes.splice(1, 0, localStorage.getItem(KEY));
  } catch {} // the storage is blocked

  promptlab.language = wishes.map((tag) => tag?.toLowerCase().split(/[-_]/)[0]).find((one) => ["en", "zh"].includes(one));

  promptlab.languageSwitch = (element) => {
    const button = element.querySelector("button");
    document.documentElement.lang = promptlab.language === "zh" ? "zh-Hans" : "en"; // after Gradio has set its own
    button.addEventListener("click", () => {
      try {
        localStorage.setItem(KEY, button.value);
      } catch {}
      address.searchParams.set("lang", button.value);
      address.hash = "";
      location.replace(address);
    });
  };
})();
