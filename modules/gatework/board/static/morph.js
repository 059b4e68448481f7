// Making the page match a fresh copy of itself, without touching what its reader is doing.

export const servedValue = (field) =>
  field.options ? (field.querySelector("[selected]") ?? field[0])?.value : field.defaultValue;

export function isTyped(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return field.value !== servedValue(field);
}

export const typedIn = (node) =>
  [...(node.querySelectorAll?.("form[method=post] :is(input, textarea, select)") ?? [])].filter(isTyped);
const holdsTyping = (node) => typedIn(node).length > 0;

function matchAttributes(old, fresh) {
  // These are the reader's state and not the server's.
  const ours = (name) => !["open", "aria-busy", "aria-invalid", "tabindex"].includes(name);
  for (const name of old.getAttributeNames().filter(ours)) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (ours(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function matchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const kindOf = (node) => node.id || (node.hasAttribute?.("data-keep") ? "kept" : node.nodeName);
  const isOurs = (node) => node.matches?.(".field-fault, .draft"); // The server knows nothing of them.
  const spare = Map.groupBy([...old.childNodes].filter((node) => !isOurs(node)), kindOf);
  const pairs = wanted.map((node) => [spare.get(kindOf(node))?.shift(), node]);
  const outdated = new Set();
  for (const node of [...spare.values()].flat()) {
    // A form that someone else settled stays for as long as it holds the reader's words.
    if (holdsTyping(node)) {
      node.classList.add("outdated");
      outdated.add(node);
    } else {
      node.remove();
    }
  }
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    while (next && (outdated.has(next) || isOurs(next))) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) match(kept, node);
  }
}

function match(old, fresh) {
  if (old.isEqualNode(fresh) || old.hasAttribute?.("data-keep")) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
  } else if (old.hasAttribute("data-follows")) {
    // Its text is another field's to give.
  } else if (old.name === "seen" && old.value && holdsTyping(old.form)) {
    // The reader's words are about what they saw when they began.
  } else {
    // A field that the reader has left alone follows the server.
    const follows = old.matches("form[method=post] :is(input, textarea, select)") && !isTyped(old);
    const given = follows && fresh.value;
    const chosen = !follows && old.options && old.value;
    matchAttributes(old, fresh);
    matchChildren(old, fresh);
    if (follows && old.value !== given) old.value = given;
    // An option may now stand for another value.
    if (chosen && [...old.options].some(({ value }) => value === chosen)) old.value = chosen;
  }
}

// Where the focus goes if its element does: the next box to tick, or else what was around it.
// Never another button that decides something, which a second Enter would press.
function placesNear(element) {
  const places = [];
  const tick = element.closest(".tick");
  for (const other of [tick?.nextElementSibling, tick?.previousElementSibling]) {
    if (other?.matches(".tick")) places.push(other.querySelector("button"));
  }
  for (let above = element.parentElement; above; above = above.parentElement) places.push(above);
  return places;
}

export function morph(fresh) {
  const focused = document.activeElement;
  const near = focused ? placesNear(focused) : [];
  document.title = fresh.title;
  match(document.body, fresh.body);
  if (!focused || focused === document.activeElement) return;
  // A card that moved to another column is a new element with the same id.
  for (const place of [focused, document.getElementById(focused.id), ...near]) {
    if (!place?.isConnected) continue;
    if (place.tabIndex < 0) place.tabIndex = -1;
    place.focus({ preventScroll: true });
    if (place === document.activeElement) return;
  }
}
