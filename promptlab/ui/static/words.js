// The table of label words. Its value is a list of [word, label]; users' text only ever becomes an
// input's value or a textContent. Gradio provides `element`, `props`, `trigger` and `watch`.
const body = element.querySelector("tbody");
const known = element.querySelector("datalist");
const blankRow = element.querySelector("template").content.firstElementChild;
const pasting = element.querySelector(".pasting");
const PAUSE_MS = 600;
let marks = { colours: [], notes: [] };
let committed = "";
let pause;

const cells = (row) => [...row.querySelectorAll("input")];
const read = () => [...body.rows].map((row) => cells(row).map((cell) => cell.value));

function append(values) {
  const row = body.appendChild(blankRow.cloneNode(true));
  cells(row).forEach((cell, column) => (cell.value = values[column] ?? ""));
  return row;
}

function commit() {
  clearTimeout(pause);
  const now = JSON.stringify(read());
  if (now === committed) return;
  committed = now;
  props.value = JSON.parse(now);
  decorate();
}

function decorate() {
  const colours = new Map(marks.colours);
  const notes = new Map(marks.notes);
  for (const row of body.rows) {
    const [word, label] = cells(row).map((cell) => cell.value.trim());
    const note = !word !== !label ? { text: `Left out: it needs a ${word ? "label" : "word"}.` } : notes.get(word);
    row.style.setProperty("--label", colours.get(label.toLowerCase()) ?? "transparent");
    row.querySelector("small span").textContent = note?.text ?? "";
    row.querySelector("small button").hidden = !note?.calibrate;
    row.querySelector("small").hidden = !note;
  }
  known.replaceChildren(...[...colours.keys()].map((label) => new Option(label)));
}

function show() {
  const given = JSON.stringify(props.value);
  if (given === committed) return;
  clearTimeout(pause);
  committed = given;
  body.replaceChildren();
  JSON.parse(given).forEach(append);
  decorate();
}

element.addEventListener("change", commit);
element.addEventListener("input", (event) => {
  clearTimeout(pause);
  if (!event.isComposing) pause = setTimeout(commit, PAUSE_MS);
});
element.addEventListener("compositionend", commit);

// Spreadsheet cells pasted into one cell of the table become rows.
body.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text");
  if (!/[\t\n]/.test(text.trim())) return;
  event.preventDefault();
  trigger("click", { action: "add", value: text });
});

element.addEventListener("click", ({ target }) => {
  if (target.matches(".add-row")) {
    cells(append([]))[0].focus();
  } else if (target.matches(".remove")) {
    const row = target.closest("tr");
    const neighbour = row.nextElementSibling ?? row.previousElementSibling;
    row.remove();
    (neighbour?.querySelector(".remove") ?? element.querySelector(".add-row")).focus();
    commit();
  } else if (target.matches(".paste-many")) {
    pasting.hidden = !pasting.hidden;
    target.ariaExpanded = !pasting.hidden;
    pasting.firstElementChild.focus();
  } else if (target.dataset.action) {
    trigger("click", { action: target.dataset.action, value: pasting.firstElementChild.value });
  } else if (target.matches("small button")) {
    trigger("click", { action: "calibrate", value: "" });
  }
});

window.addEventListener("promptlab-add-word", ({ detail: [word, label] }) => {
  if (read().some((row) => row[0] === word && row[1] === label)) return;
  append([word, label]);
  const frame = body.closest(".rows");
  frame.scrollTop = frame.scrollHeight;
  commit();
});

window.addEventListener("promptlab-marks", ({ detail }) => {
  marks = detail;
  decorate();
});

watch("value", show);
show();
