// The table of label words. Its value is a list of [word, label]; users' text only ever becomes an
// input's value or a textContent. Gradio provides `element`.
const body = element.querySelector("tbody");
const known = element.querySelector("datalist");
const blankRow = element.querySelector("template").content.firstElementChild;
const PAUSE_MS = 600;
let marks = { colours: [], notes: [] };

const cells = (row) => [...row.querySelectorAll("input")];
const read = () => [...body.rows].map((row) => cells(row).map((cell) => cell.value));

const append = () => body.appendChild(blankRow.cloneNode(true));

function fill(row, values) {
  cells(row).forEach((cell, column) => {
    if (cell.value !== values[column]) cell.value = values[column];
  });
}

function commit(options) {
  promptlab.act("words", JSON.stringify(read()), options);
  decorate();
}

function decorate() {
  const colours = new Map(marks.colours);
  const notes = new Map(marks.notes);
  for (const row of body.rows) {
    const [word, label] = cells(row).map((cell) => cell.value.trim());
    const note = !word !== !label ? { text: `Left out: it needs a ${word ? "label" : "word"}.` } : notes.get(word);
    row.style.setProperty("--label", colours.get(label.toLowerCase()) ?? "transparent");
    row.querySelector(".mark span").textContent = note?.text ?? "";
    row.querySelector(".mark").hidden = !note;
  }
  known.replaceChildren(...[...colours.keys()].map((label) => new Option(label)));
}

// Rows are reused, so that the cell with the focus keeps it. Added words come into view; a new table shows its start.
function show(value) {
  const given = JSON.parse(value);
  const shown = read();
  const onlyAdds = shown.length > 0 && JSON.stringify(given.slice(0, shown.length)) === JSON.stringify(shown);
  while (body.rows.length > given.length) body.lastElementChild.remove();
  given.forEach((values, place) => fill(body.rows[place] ?? append(), values));
  if (given.length > shown.length) body.closest(".rows").scrollTop = onlyAdds ? body.scrollHeight : 0;
  decorate();
}

body.addEventListener("input", (event) => commit({ burst: promptlab.burstOf(event), delay: PAUSE_MS }));
body.addEventListener("change", promptlab.flush);

// Spreadsheet cells pasted into one cell of the table go to the box for many words.
body.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text");
  if (!/[\t\n]/.test(text.trim())) return;
  event.preventDefault();
  promptlab.act("open-paste", text);
});

element.addEventListener("click", ({ target, detail }) => {
  if (target.matches(".add-row")) {
    cells(append())[0].focus();
  } else if (target.matches(".remove") && detail < 2) {
    const row = target.closest("tr");
    const neighbour = row.nextElementSibling ?? row.previousElementSibling;
    row.remove();
    (neighbour?.querySelector(".remove") ?? element.querySelector(".add-row")).focus();
    commit();
  }
});

promptlab.onField("words", show);
promptlab.onField("marks", (value) => {
  marks = JSON.parse(value);
  decorate();
});
