// Turns clicks, choices and typing into actions. A control names its action in data-action or data-field.
(() => {
  const { act, onField } = promptlab;
  const BURST_MS = 1500;
  let burst = {};

  // Keystrokes in one place with no long pause between them share a name, and Undo takes them back together.
  function burstOf(event) {
    const isOneKey = !event.inputType?.includes("From") && (event.type === "compositionend" || (event.data ?? "").length <= 1);
    const goesOn = isOneKey && burst.target === event.target && event.timeStamp - burst.at < BURST_MS;
    burst = { name: goesOn ? burst.name : `${Date.now()}-${Math.random()}`, target: event.target, at: event.timeStamp };
    return burst.name;
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-action]");
    if (!button || button.ariaDisabled === "true") return;
    // After a double click's first half, another button may stand under the pointer.
    if (event.detail > 1 && !button.matches(".repeats")) return;
    act(button.dataset.action, button.dataset.value);
    button.closest("[popover]")?.hidePopover();
  });

  // A menu or a card opens under its button, and moves left if it would leave the window.
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("[popovertarget]");
    if (!button) return;
    const { left, bottom } = button.getBoundingClientRect();
    const { style, clientWidth } = document.documentElement;
    style.setProperty("--popover-top", `${scrollY + bottom + 4}px`);
    requestAnimationFrame(() => {
      const card = button.popoverTargetElement;
      style.setProperty("--popover-left", `${Math.min(left, clientWidth - card.offsetWidth - 8)}px`);
      card.scrollIntoView({ block: "nearest" });
    });
  });

  document.addEventListener("change", ({ target }) => {
    if (target.dataset.action) act(target.dataset.action, target.type === "checkbox" ? target.checked : target.value);
    if (target.matches("select.commands")) target.selectedIndex = 0; // its first entry is only its title
  });

  // Gradio patches markup in place, and a control that has been used no longer follows its attributes.
  function followMarkup(element) {
    for (const option of element.querySelectorAll("option")) option.selected = option.defaultSelected;
    for (const box of element.querySelectorAll("input[data-action]")) box.checked = box.defaultChecked;
    element.dispatchEvent(new Event("promptlab-drawn"));
  }

  promptlab.panel = (id, element, props) => {
    onField(`panel ${id}`, (markup) => {
      // The patch would close a section that the visitor has opened. Its title says whether it is still the same one.
      const opened = [...element.querySelectorAll("details[open] > summary")].map((one) => one.textContent);
      props.value = markup;
      setTimeout(() => {
        for (const one of element.querySelectorAll("summary")) one.parentElement.open ||= opened.includes(one.textContent);
        followMarkup(element);
      });
    });
  };

  promptlab.textField = (element) => {
    const field = element.querySelector("[data-field]");
    // The letters that are typed to choose a Chinese character are no edit.
    const typed = (event) => event.isComposing || act(field.dataset.field, field.value, { burst: burstOf(event) });
    field.addEventListener("input", typed);
    field.addEventListener("compositionend", typed);
    onField(field.dataset.field, (value) => {
      if (field.value !== value) field.value = value;
    });
    onField(`${field.dataset.field}_label`, (label) => {
      element.querySelector("label").textContent = label;
      field.toggleAttribute("data-used", Boolean(label));
    });
  };

  promptlab.tabBar = (element) => {
    const { field } = element.querySelector("[data-field]").dataset;
    const tabs = [...element.querySelectorAll("[role=tab]")];

    function show(id) {
      for (const tab of tabs) {
        const pane = document.getElementById(`${field}-${tab.dataset.id}`);
        tab.ariaSelected = tab.dataset.id === id;
        tab.tabIndex = tab.dataset.id === id ? 0 : -1;
        pane.toggleAttribute("data-open", tab.dataset.id === id);
        pane.setAttribute("aria-labelledby", tab.id);
        pane.role = "tabpanel";
      }
    }

    tabs.forEach((tab, place) => {
      tab.addEventListener("click", () => {
        show(tab.dataset.id); // the server does not send it back, and may not have drawn this bar yet
        act(field, tab.dataset.id);
      });
      tab.addEventListener("keydown", (event) => {
        const next = { ArrowRight: (place + 1) % tabs.length, ArrowLeft: place - 1, Home: 0, End: -1 }[event.key];
        if (next === undefined) return;
        event.preventDefault();
        tabs.at(next).focus();
        tabs.at(next).click();
      });
    });
    onField(field, show);
  };

  promptlab.fileButton = (element, upload) => {
    const input = element.querySelector("input");
    element.querySelector("button").addEventListener("click", () => input.click());
    input.addEventListener("change", async () => {
      const [file] = input.files;
      if (!file) return;
      const sent = file.size <= promptlab.uploadBytes ? await upload(file).catch(() => null) : null;
      act(input.dataset.file, JSON.stringify({ name: file.name, size: file.size, path: sent?.path }));
      input.value = "";
    });
  };

  promptlab.focus = (id) => {
    const element = document.getElementById(id);
    if (element.tabIndex < 0) element.tabIndex = -1;
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block: "nearest" });
  };

  promptlab.skipEditor = () => {
    const text = document.querySelector("#tab-playground[data-open] textarea");
    (text ?? document.querySelector("#tab-bar [aria-selected=true]")).focus();
  };

  // A message whose place is in another tab or a closed fold is shown under the header.
  function showMessages({ panels }) {
    const stray = document.getElementById("stray");
    const messages = [...document.querySelectorAll(".panel .message")];
    const hidden = messages.filter((one) => !one.offsetParent);
    stray.replaceChildren(...hidden.map((one) => one.cloneNode(true)));
    const fault = [...document.querySelectorAll(".panel .note.error")].find((one) => one.closest(".panel").id in panels);
    (hidden.length ? stray : (messages[0] ?? fault))?.scrollIntoView({ block: "nearest" });
  }

  window.addEventListener("promptlab-reply", ({ detail }) => {
    if (detail.acted) requestAnimationFrame(() => showMessages(detail));
    if (detail.focus) requestAnimationFrame(() => promptlab.focus(detail.focus));
  });
})();
