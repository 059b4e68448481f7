// Keeping what was typed into a form until it is sent, through a reload or a restart of the board.
import { beginnings, restoreBeginnings } from "./changes.js";
import { reach } from "./fields.js";
import { typedIn } from "./morph.js";

const KEPT_FOR = 30 * 24 * 3600 * 1000; // milliseconds
// Another project may be served at this port tomorrow.
const keyOf = (form) => `draft ${document.body.dataset.project} ${form.getAttribute("action")}`;

for (const key of Object.keys(localStorage).filter((name) => name.startsWith("draft "))) {
  if (Date.now() - JSON.parse(localStorage.getItem(key)).at > KEPT_FOR) localStorage.removeItem(key);
}

export function save(form) {
  const typed = typedIn(form).map(({ name, value }) => [name, value]);
  const draft = { at: Date.now(), seen: form.elements.seen?.value, typed, began: beginnings(form) };
  if (typed.length) localStorage.setItem(keyOf(form), JSON.stringify(draft));
  else localStorage.removeItem(keyOf(form));
}

const restored = new WeakSet();
export function restore() {
  for (const form of document.querySelectorAll("form[method=post]")) {
    if (restored.has(form)) continue;
    restored.add(form);
    const draft = JSON.parse(localStorage.getItem(keyOf(form)));
    for (const [name, value] of draft?.typed ?? []) {
      const field = reach(form, name);
      if (field?.type === "checkbox") field.checked = true;
      else if (field) field.value = value;
    }
    if (!typedIn(form).length) continue;
    if (draft) restoreBeginnings(form, draft.began);
    if (draft?.seen) form.elements.seen.value = draft.seen;
    form.closest("details")?.setAttribute("open", "");
  }
}
