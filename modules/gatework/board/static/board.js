// Live updates, sending forms, and the keyboard. The server renders everything that is shown.
import { noteInput, settleClash, throughUpdate, toSend } from "./changes.js";
import { colourDiffs } from "./colours.js";
import * as drafts from "./drafts.js";
import { addRow, endsRun, followChoices, showFaults } from "./fields.js";
import { morph, typedIn } from "./morph.js";
import "./scrolling.js";
import { withToken } from "./token.js";

const byId = (id) => document.getElementById(id);

// For a moment the page takes no click, since something else may have slid under the pointer.
let settling;
function settle() {
  document.documentElement.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.documentElement.classList.remove("settling"), 650);
}

// A refusal is about one state of its panel, or of the page, and goes when that has changed.
const refusals = new Map();
let served = document;
const stateOf = (id) => served.getElementById(id)?.innerHTML;
function dropOldRefusals() {
  for (const [notice, { id, state }] of refusals) {
    if (notice.isConnected && stateOf(id) === state) continue;
    notice.remove();
    refusals.delete(notice);
  }
}

// The end of a command changes no file that is watched.
let polling;
function pollWhileRunning() {
  clearTimeout(polling);
  if (document.querySelector("main [data-running]")) polling = setTimeout(refresh, 1000);
}

// The forms whose answer has not come yet.
const sending = new Set();

function restoreFields() {
  followChoices();
  drafts.restore();
  followChoices(); // A draft may have made another choice.
}

function show(fresh) {
  // News of what a form did may overtake its answer. Shown now, it would look like another's doing.
  const isSettled = (form) => !fresh.getElementById(form.closest("[id]").id);
  if ([...sending].some(isSettled)) return;
  const allSeen = () => [...document.getElementsByName("seen")].map(({ value }) => value);
  const before = allSeen();
  served = fresh.cloneNode(true);
  throughUpdate(() => morph(fresh));
  const after = new Set(allSeen());
  if (before.some((value) => value && !after.has(value))) settle();
  dropOldRefusals();
  restoreFields();
  colourDiffs();
  pollWhileRunning();
}

function showLive(isLive) {
  byId("live").textContent = isLive ? "Live" : "Offline";
  byId("live").className = isLive ? "on" : "off";
}

// One fetch at a time; changes that come meanwhile share the next.
let refreshing = null;
let isBehind = false;
function refresh() {
  isBehind = true;
  refreshing ??= (async () => {
    while (isBehind) {
      isBehind = false;
      const page = await (await fetch(location.href, { headers: withToken() })).text();
      show(new DOMParser().parseFromString(page, "text/html"));
    }
  })()
    .catch(() => showLive(false))
    .finally(() => (refreshing = null));
  return refreshing;
}

// A browser allows a host six connections, so a hidden tab gives its stream up.
let stream;
function listen() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource("/events");
  stream.onerror = () => showLive(false);
  stream.onmessage = ({ data }) => {
    showLive(true);
    if (data !== document.body.dataset.version) refresh();
  };
}
listen();
restoreFields();
pollWhileRunning();
if (document.querySelector("[data-needs-token]")) refresh(); // A plain visit cannot send it.
document.addEventListener("visibilitychange", listen);
addEventListener("pagehide", () => stream?.close());
addEventListener("pageshow", ({ persisted }) => persisted && listen());
addEventListener("focus", refresh); // Gates depend on the code too, which is not watched.

function filter(form) {
  const chosen = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", chosen.size ? `?${chosen}` : location.pathname);
  refresh();
}

function plainNotice(text) {
  return Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
}

async function post(form, button) {
  try {
    const response = await fetch(button?.getAttribute("formaction") ?? form.getAttribute("action"), {
      method: "POST",
      headers: withToken(),
      body: JSON.stringify(toSend(form, button)),
    });
    const text = await response.text();
    if (!response.headers.get("content-type").startsWith("text/html")) return [plainNotice(text)];
    return [new DOMParser().parseFromString(text, "text/html").body.firstElementChild, response.status];
  } catch {
    return [plainNotice("The board does not answer. Is `gatework board` still running?")];
  }
}

// A notice need not send the reader elsewhere for a form that this page shows.
function fitToPage(notice) {
  const link = notice.querySelector('a[href^="/inbox#"]');
  if (link && byId(link.hash.slice(1))) {
    link.href = link.hash;
    link.textContent = "Go to its form on this page";
  }
}

// A refusal shows beside its form, which keeps its text. Success may take the form away.
async function send(form, button) {
  if (button?.hasAttribute("aria-busy")) return;
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;
  if (endsRun(form) && !confirm("This answer ends the run, which cannot be resumed.")) return;
  settle();
  const panel = form.closest(".panel");
  const beside = form.querySelector(".result") ?? panel.querySelector(".result:not(form .result)") ?? panel.querySelector(".result");
  button?.setAttribute("aria-busy", "true");
  if (typedIn(form).length) sending.add(form);
  const [notice, status] = await post(form, button);
  sending.delete(form);
  const isDone = status === 200;
  for (const place of [beside, byId("toast")]) place.replaceChildren();
  if (isDone || notice.hasAttribute("data-taken")) drafts.discard(form);
  // If things had changed, the reader has now been told, and the form may catch up.
  if (status === 409 && form.elements.seen) form.elements.seen.value = "";
  await refresh();
  drafts.save(form);
  button?.removeAttribute("aria-busy");
  fitToPage(notice);
  const isBeside = !isDone && beside.isConnected;
  (isBeside ? beside : byId("toast")).replaceChildren(notice);
  if (notice.matches(".bad, .waits")) {
    const id = (isBeside && (panel.id || form.id)) || "main";
    refusals.set(notice, { id, state: stateOf(id) });
  }
  notice.scrollIntoView({ block: "nearest" });
  showFaults(form, notice);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "filters") filter(event.target);
  else send(event.target, event.submitter);
});

document.addEventListener("input", ({ target, target: { form } }) => {
  if (form?.id === "filters") filter(form);
  else if (form) {
    noteInput(target);
    followChoices();
    drafts.save(form);
  }
});

// The second click of a slow double-click, should it come after the page has settled.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (button?.id === "theme") {
    const root = document.documentElement;
    const isDark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
  } else if (button?.matches(".dismiss")) {
    button.closest(".notice").remove();
  } else if (button?.matches("[data-discard]")) {
    drafts.discard(button.form);
    refresh();
  } else if (button?.dataset.keeps) {
    const field = button.closest(".field").querySelector("[data-stored]");
    settleClash(field, { keeps: button.dataset.keeps === "yes" });
    drafts.save(field.form);
    button.closest(".field-fault").remove();
    field.removeAttribute("aria-invalid");
    field.focus();
  } else if (button?.matches("[data-add-row]")) {
    addRow(button.parentElement).querySelector("input, textarea, select")?.focus();
  } else if (button?.dataset.copy) {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.textContent = "Copied";
  }
});

// The card that an arrow key leads to.
function neighbour(card, key) {
  const columns = [...document.querySelectorAll(".cards:has(.card)")];
  const [across, down] = { Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] }[key.slice(5)];
  const cards = columns[columns.indexOf(card.parentElement) + across]?.querySelectorAll(".card");
  const place = [...card.parentElement.children].indexOf(card) + down;
  return cards?.[Math.min(place, cards.length - 1)];
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.repeat && key === "Enter" && target.matches("button")) event.preventDefault();
  if (key === "Escape") byId("toast").replaceChildren();
  let next;
  if (key === "/" && !target.matches("input, textarea, select")) next = byId("search");
  if (key === "ArrowDown" && target.id === "search") next = document.querySelector(".card");
  if (key.startsWith("Arrow") && target.matches(".card")) next = neighbour(target, key);
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
