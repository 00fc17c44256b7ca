// Sends the visitor's actions to the server, one request at a time and in order, and takes in each reply.
// An action stays in the queue, and in the browser's storage, until its reply has come.
promptlab.connection = (() => {
  const { storage, language } = promptlab;
  const RETRY_MS = 2000;
  const SLOW_MS = 1500;
  const root = document.documentElement;
  const randomId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
  const page = randomId();
  const fields = new Map(); // the latest value of each field and panel
  const queue = storage.unsent();
  const changedElsewhere = new Set(); // the keys of the entries that another window has written
  let sent = null; // how many of the queue's actions are on their way; null while no request is
  let serverHasStored = false;
  let turn = 0;
  let deliver;
  let askWaiting;
  let timer;

  if (!storage.entries["promptlab-visitor"]) storage.write({ "promptlab-visitor": randomId() });

  function sendAfter(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(send, milliseconds);
  }

  function send() {
    if (!deliver || sent !== null) return;
    sent = queue.length;
    const stored = serverHasStored ? null : { ...storage.entries };
    const changed = Object.fromEntries([...changedElsewhere].map((key) => [key, storage.entries[key] ?? null]));
    serverHasStored = true;
    changedElsewhere.clear();
    const visitor = storage.entries["promptlab-visitor"];
    deliver({ turn: ++turn, request: { visitor, page, actions: [...queue], stored, changed, language } });
    setTimeout(whileSlow, SLOW_MS, turn);
  }

  // Tells the visitor their place in the queue, and the server whether a newer edit is waiting here.
  async function whileSlow(slowTurn) {
    const isPending = () => turn === slowTurn && sent !== null && !root.dataset.offline;
    if (!isPending()) return;
    const answer = await askWaiting({ page, superseded: queue.length > sent }).catch(() => null);
    if (!isPending()) return;
    if (!answer) return failed(); // Gradio reports no failure for a request whose connection broke
    const { place } = answer;
    const line = document.querySelector("[data-when=waiting]");
    line.textContent = place ? format(line.dataset.queued, { place }) : line.dataset.working;
    root.toggleAttribute("data-waiting", true);
    setTimeout(whileSlow, SLOW_MS, slowTurn);
  }

  // Edits of one burst of typing replace each other while they wait.
  function act(name, value = "", { burst = "" } = {}) {
    const last = queue.length > sent ? queue.at(-1) : null;
    if (burst && last?.burst === burst) queue.pop();
    queue.push({ name, value: String(value).replace(/\p{Surrogate}/gu, "\ufffd"), burst });
    if (fields.has(name)) show(name, queue.at(-1).value); // the server does not send back what it was sent
    storage.keepUnsent(queue);
    root.toggleAttribute("data-behind", true);
    sendAfter(0);
  }

  function receive(reply) {
    if (reply.turn !== turn || sent === null) return;
    if (reply.needs_stored) serverHasStored = false;
    else reply.acted = queue.splice(0, sent).length > 0;
    sent = null;
    storage.write(reply.store);
    storage.keepUnsent(queue);
    delete root.dataset.offline;
    delete root.dataset.waiting;
    root.toggleAttribute("data-answered", true);
    root.toggleAttribute("data-behind", queue.length > 0);
    for (const [name, value] of Object.entries(reply.fields)) {
      // What the visitor has typed since is newer than the reply.
      if (!queue.some((action) => action.name === name)) show(name, value);
    }
    for (const [id, markup] of Object.entries(reply.panels)) show(`panel ${id}`, markup);
    window.dispatchEvent(new CustomEvent("promptlab-reply", { detail: reply }));
    if (queue.length || changedElsewhere.size || !serverHasStored) sendAfter(0);
    else if (reply.again) sendAfter(reply.again * 1000);
  }

  // The server may or may not have applied the actions, so the next try starts again from the browser's Workspace.
  async function failed() {
    const answer = await fetch(new URL("gradio_api/info", location.href), { cache: "no-store" }).catch(() => null);
    root.dataset.offline = answer?.status === 401 ? "login" : answer?.ok ? "busy" : "lost";
    delete root.dataset.waiting;
    serverHasStored = false;
    if (!answer?.ok) return setTimeout(failed, RETRY_MS);
    sent = null;
    sendAfter(RETRY_MS);
  }

  function show(name, value) {
    fields.set(name, value);
    window.dispatchEvent(new CustomEvent(`promptlab-field-${name}`, { detail: value }));
  }

  function onField(name, listener) {
    window.addEventListener(`promptlab-field-${name}`, ({ detail }) => listener(detail));
    if (fields.has(name)) listener(fields.get(name));
  }

  storage.onOtherWindow((key) => {
    changedElsewhere.add(key);
    sendAfter(50);
  });

  function open(sender, asker) {
    deliver = sender;
    askWaiting = asker;
    sendAfter(0);
  }

  const unanswered = (name) => queue.filter((action) => action.name === name);

  // Fills the named values of a text from the markup: format("{n} more", { n: 3 }) gives "3 more".
  const format = (text, values) => text.replace(/{(\w+)}/g, (_, name) => values[name]);

  Object.assign(promptlab, { act, onField, format });
  return { open, receive, failed, unanswered };
})();
