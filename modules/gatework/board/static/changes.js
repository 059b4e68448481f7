// What the reader changed in a form, and from what. A field with `data-stored` starts from a
// stored value, which others may change while the reader types.
import { isTyped, servedValue, typedIn } from "./morph.js";

const began = new WeakMap();
const storedIn = (node) => [...node.querySelectorAll("form[method=post] [data-stored]")];
// A list of numbered things: its number may come to stand for another, so the words count.
const chosenWords = (field) => field.selectedOptions?.[0]?.dataset.words;
const isChoice = (field) => chosenWords(field) !== undefined;
const isInUse = (field) => (isChoice(field) ? typedIn(field.form).length > 0 : isTyped(field));

const beginningOf = (field) => began.get(field) ?? chosenWords(field) ?? servedValue(field);
export const beginnings = (form) =>
  Object.fromEntries(storedIn(form).filter(isInUse).map((field) => [field.name, beginningOf(field)]));

// For a draft. With no record of where it began, all that it holds counts as the reader's own.
export function restoreBeginnings(form, known = {}) {
  for (const field of storedIn(form).filter(isInUse)) began.set(field, known[field.name] ?? "");
}

export function throughUpdate(update) {
  for (const field of storedIn(document).filter(isInUse)) began.set(field, beginningOf(field));
  update();
  for (const field of storedIn(document)) if (!isInUse(field)) began.delete(field);
}

export function noteInput(field) {
  if (isChoice(field) || !isTyped(field)) began.delete(field);
}

// The reader has seen the stored value, and keeps theirs or takes that one.
export function settleClash(field, { keeps }) {
  if (!keeps) field.value = servedValue(field);
  began.delete(field);
}

export function toSend(form, button) {
  const fields = Object.fromEntries(new FormData(form, button));
  for (const field of storedIn(form)) {
    if (isChoice(field) || isTyped(field)) fields[`was.${field.name}`] = beginningOf(field);
    else delete fields[field.name];
  }
  return fields;
}
