// Making the page match a fresh copy of itself, without touching what its reader is doing.

const isTyped = (field) => field.value !== field.defaultValue;
const holdsTyping = (node) =>
  [...(node.querySelectorAll?.("form[method=post] :is(input, textarea)") ?? [])].some(isTyped);

function matchAttributes(old, fresh) {
  // Whether a fold is open, or a button is at work, is the reader's state and not the server's.
  const ours = (name) => name !== "open" && name !== "aria-busy";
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
  const spare = Map.groupBy(old.childNodes, kindOf);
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
    while (outdated.has(next)) next = next.nextSibling;
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) match(kept, node);
  }
}

function match(old, fresh) {
  if (old.isEqualNode(fresh) || old.hasAttribute?.("data-keep")) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
  } else {
    matchAttributes(old, fresh);
    matchChildren(old, fresh);
  }
}

export function morph(fresh) {
  const focused = document.activeElement;
  document.title = fresh.title;
  match(document.body, fresh.body);
  // A card that moved to another column is a new element with the same id.
  if (focused && focused !== document.activeElement) {
    const again = focused.isConnected ? focused : document.getElementById(focused.id);
    again?.focus({ preventScroll: true });
  }
}
