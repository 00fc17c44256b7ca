// The verbalizer: a row for each label, and a chip for each word. An edit shows at once and sends only its own change.
// Users' text only ever becomes a value or an attribute. Gradio provides `element`.
const body = element.querySelector("tbody");
const [blankRow, blankChip] = [...element.querySelectorAll("template")].map((one) => one.content.firstElementChild);
const { format } = promptlab;
const texts = body.dataset;
const LABEL = { name: texts.label, remove: texts.removeLabel };
const WORD = { name: texts.word, remove: texts.removeWord };
const PAUSE_MS = 600;
const LONG_TABLE = 24; // words; past that a row shows its first few
const FIRST_FEW = 3;
const opened = new Set(); // the labels whose rows show all their words
let table = [];
let needsDrawing = false;
let timer;

const chipsOf = (row) => [...row.cells[1].querySelectorAll(".word")];
const labelOf = (row) => row.querySelector("th .word").dataset.sent;

// `sent` is what the server knows the chip as. What is being typed is newer than that, and stays.
function fill(chip, text, kind) {
  const [input, remove] = chip.children;
  if (input === document.activeElement && input.value.trim() !== chip.dataset.sent) return;
  if (input.value.trim() !== text) input.value = text;
  Object.assign(chip.dataset, { sent: text, text: input.value });
  input.ariaLabel = format(kind.name, { text });
  remove.ariaLabel = format(kind.remove, { text });
}

const addChip = (row) => row.cells[1].insertBefore(blankChip.cloneNode(true), row.querySelector(".more"));

function addRow() {
  const row = body.appendChild(blankRow.cloneNode(true));
  row.cells[0].append(blankChip.cloneNode(true));
  return row;
}

// Rows and chips are reused, so that the one with the focus keeps it.
function draw() {
  const isLong = table.flatMap((row) => row.words).length > LONG_TABLE;
  while (body.rows.length > table.length) body.lastElementChild.remove();
  table.forEach(({ label, colour, words }, place) => {
    const row = body.rows[place] ?? addRow();
    if (words.some((word) => word.is_faulty)) opened.add(label);
    const shown = isLong && !opened.has(label) ? words.slice(0, FIRST_FEW) : words;
    const chips = chipsOf(row);
    row.style.setProperty("--label", colour);
    fill(row.querySelector("th .word"), label, LABEL);
    for (const chip of chips.slice(shown.length)) chip.remove();
    shown.forEach((word, at) => {
      const chip = chips[at] ?? addChip(row);
      fill(chip, word.text, WORD);
      Object.assign(chip.firstChild, { title: word.remark, ariaInvalid: word.is_faulty });
    });
    const hidden = words.length - shown.length;
    Object.assign(row.querySelector(".more"), { hidden: !hidden, textContent: format(texts.more, { count: hidden }) });
    row.querySelector(".add").ariaLabel = format(texts.addWord, { label });
  });
}

function send(action, ...change) {
  promptlab.act(action, JSON.stringify(change));
  needsDrawing = true;
}

// A chip with no text is removed, and a label takes its words with it.
function commit(chip, text) {
  const row = chip.closest("tr");
  const old = chip.dataset.sent;
  if (!row || text === old) return;
  const isLabel = Boolean(chip.closest("th"));
  chip.dataset.sent = chip.firstChild.value = text;
  if (isLabel) send("change-label", old, text);
  else send("change-word", old, labelOf(row), text, chipsOf(row).indexOf(chip));
  if (text) return;
  if (chip.contains(document.activeElement)) (isLabel ? element.querySelector(".add-label") : row.querySelector(".add")).focus();
  (isLabel ? row : chip).remove();
}

function finish(input) {
  const text = input.value.trim();
  clearTimeout(timer);
  if (input.matches(".word input")) return commit(input.parentNode, text);
  input.value = "";
  if (text && input.matches(".add")) {
    const row = input.closest("tr");
    opened.add(labelOf(row));
    fill(addChip(row), text, WORD);
    send("add-typed-words", text, labelOf(row));
  } else if (text) {
    const row = addRow();
    fill(row.querySelector(".word"), text, LABEL);
    row.querySelector(".add").focus();
    send("add-word", "", text);
  }
}

// A word counts after a pause too, so that the bars follow the typing. A list waits, because its chip will be split.
function typed({ target, isComposing }) {
  clearTimeout(timer);
  if (target.matches(".word input")) target.parentNode.dataset.text = target.value;
  const isOneWord = /^[^,，、]*[^,，、\s]$/.test(target.value);
  if (target.matches("td .word input") && !isComposing && isOneWord) timer = setTimeout(finish, PAUSE_MS, target);
}

element.addEventListener("input", typed);
element.addEventListener("compositionend", typed);
element.addEventListener("change", ({ target }) => finish(target));

// Spreadsheet cells go to the box for many words.
element.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text");
  if (!/[\t\n]/.test(text.trim())) return;
  event.preventDefault();
  promptlab.act("open-paste", text);
});

// Safari gives a button no focus, so without this the chip would lose it and hide the button before the click.
element.addEventListener("mousedown", (event) => event.target.matches(".remove") && event.preventDefault());
element.addEventListener("click", ({ target, detail }) => {
  if (target.matches(".remove") && detail < 2) commit(target.parentNode, "");
  if (!target.matches(".more")) return;
  opened.add(labelOf(target.closest("tr")));
  target.nextElementSibling.focus();
  needsDrawing = true;
  drawIfNeeded();
});

// While an action waits, the server's table is older than the one in view.
function drawIfNeeded() {
  if (!needsDrawing || document.documentElement.hasAttribute("data-behind")) return;
  needsDrawing = false;
  draw();
}

window.addEventListener("promptlab-reply", drawIfNeeded);
promptlab.onField("verbalizer", (value) => {
  table = JSON.parse(value);
  needsDrawing = true;
  drawIfNeeded();
});
