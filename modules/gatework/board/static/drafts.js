// Keeping what was typed into a form until it is sent, through a reload or a restart of the board.
import { beginnings, restoreBeginnings } from "./changes.js";
import { reach } from "./fields.js";
import { typedIn } from "./morph.js";

const KEPT_FOR = 30 * 24 * 3600 * 1000; // milliseconds
// Each tab has drafts of its own. Another project may be served at this port tomorrow.
const TAB = (sessionStorage.tab ??= Math.random().toString(36).slice(2));
const PROJECT = `draft ${document.body.dataset.project} `;
const keyOf = (form) => PROJECT + form.getAttribute("action");
const ownKey = (form) => `${keyOf(form)} ${TAB}`;
const keysFrom = (start) => Object.keys(localStorage).filter((key) => key.startsWith(start));
const read = (key) => JSON.parse(localStorage.getItem(key));

for (const key of keysFrom("draft ")) {
  if (Date.now() - read(key).at > KEPT_FOR) localStorage.removeItem(key);
}

export function save(form, at = Date.now()) {
  const typed = typedIn(form).map(({ name, value }) => [name, value]);
  const about = { at, seen: form.elements.seen?.value, topic: form.dataset.topic };
  if (typed.length) {
    localStorage.setItem(ownKey(form), JSON.stringify({ ...about, typed, began: beginnings(form) }));
  } else {
    localStorage.removeItem(ownKey(form));
    form.querySelector(".draft")?.remove();
  }
}

export function discard(form) {
  form.reset();
  save(form);
  for (const old of document.querySelectorAll(".outdated")) if (!typedIn(old).length) old.remove();
}

function announce(form, text) {
  const notice = Object.assign(document.createElement("p"), { className: "draft notice accent" });
  const button = Object.assign(document.createElement("button"), { type: "button" });
  button.textContent = "Discard the draft";
  button.toggleAttribute("data-discard");
  notice.append(text, " ", button);
  form.querySelector(".draft")?.remove();
  form.prepend(notice);
}

// A form with no draft of its own takes the latest from another tab. A request that is asked
// again has a new form with the same topic, and that takes the text over too.
function takeOver(form) {
  const { topic } = form.dataset;
  const isSameForm = (key) => `${key} `.startsWith(`${keyOf(form)} `);
  const fitting = keysFrom(PROJECT).filter((key) => isSameForm(key) || (topic && read(key).topic === topic));
  const [key] = fitting.sort((one, other) => read(other).at - read(one).at);
  if (!key) return null;
  const draft = read(key);
  localStorage.removeItem(key);
  for (const old of document.querySelectorAll(".outdated form")) if (ownKey(old) === key) discard(old);
  return isSameForm(key) ? draft : { ...draft, seen: undefined };
}

// A value that a link has just given stands. After a reload, what was typed over it does.
const cameByLink = performance.getEntriesByType("navigation")[0]?.type === "navigate";

function fill(form, draft) {
  const said = [`This is what you typed on ${new Date(draft.at).toLocaleString()}, and did not send.`];
  for (const [name, value] of draft.typed) {
    const field = reach(form, name);
    if (field?.type === "checkbox") field.checked = true;
    else if (field && !(cameByLink && field.hasAttribute("data-from-link"))) field.value = value;
    else if (field && value && value !== field.value) {
      said.push(`${field.labels[0].textContent} is the link's; the draft had “${value}”.`);
    }
  }
  if (typedIn(form).length) restoreBeginnings(form, draft.began);
  if (typedIn(form).length && draft.seen) form.elements.seen.value = draft.seen;
  save(form, draft.at);
  if (!typedIn(form).length) return;
  announce(form, said.join(" "));
  form.closest("details")?.setAttribute("open", "");
}

const restored = new WeakSet();
export function restore() {
  for (const form of document.querySelectorAll("form[method=post]")) {
    const draft = !restored.has(form) && (read(ownKey(form)) ?? takeOver(form));
    restored.add(form);
    if (draft) fill(form, draft);
  }
  for (const form of document.querySelectorAll(".outdated form, form.outdated")) {
    if (typedIn(form).length && !form.querySelector(".draft")) announce(form, "It was not sent.");
  }
}
