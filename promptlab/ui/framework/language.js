// The page's language is the one in the address, or else the last one chosen with the switch, or else the browser's.
// The switch loads the page again, and the visitor's work comes back from the browser's storage.
(() => {
  const KEY = "language-of-promptlab"; // not an entry of the Workspace, which can be downloaded and passed on
  const FORMS = "forms-of-promptlab"; // what was typed into a form but not sent, which the Workspace does not hold
  const address = new URL(location.href);
  const wishes = [address.searchParams.get("lang"), ...navigator.languages, "en"];
  const formFields = () => [...document.querySelectorAll("form [name]")];
  let typed = {};
  try {
    wishes.splice(1, 0, localStorage.getItem(KEY));
    typed = JSON.parse(sessionStorage.getItem(FORMS)) ?? {};
    sessionStorage.removeItem(FORMS);
  } catch {} // the storage is blocked

  promptlab.language = wishes.map((tag) => tag?.toLowerCase().split(/[-_]/)[0]).find((one) => ["en", "zh"].includes(one));

  function switchTo(language) {
    try {
      localStorage.setItem(KEY, language);
      sessionStorage.setItem(FORMS, JSON.stringify(Object.fromEntries(formFields().map((one) => [one.name, one.value]))));
    } catch {}
    address.searchParams.set("lang", language);
    address.hash = "";
    location.replace(address);
  }

  promptlab.languageSwitch = (element) => {
    const button = element.querySelector("button");
    button.addEventListener("click", () => switchTo(button.value));
    // By the first reply, Gradio has drawn the forms, and has set a title and a language of its own.
    window.addEventListener("promptlab-reply", () => {
      document.documentElement.lang = promptlab.language === "zh" ? "zh-Hans" : "en";
      document.title = button.dataset.pageTitle;
      for (const field of formFields()) field.value ||= typed[field.name] ?? "";
    }, { once: true });
  };
})();
