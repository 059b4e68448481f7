// Live updates, sending forms, and the keyboard. The server renders everything that is shown.
import { morph } from "./morph.js";

const byId = (id) => document.getElementById(id);

// The token leaves the address bar for storage that only this host and port can read.
const address = new URL(location);
if (address.searchParams.has("token")) {
  localStorage.setItem("token", address.searchParams.get("token"));
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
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
      const page = await (await fetch(location.href)).text();
      morph(new DOMParser().parseFromString(page, "text/html"));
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
document.addEventListener("visibilitychange", listen);
addEventListener("pagehide", () => stream?.close());
addEventListener("pageshow", ({ persisted }) => persisted && listen());
addEventListener("focus", refresh); // Gates depend on the code too, which is not watched.

function filter(form) {
  const chosen = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", chosen.size ? `/?${chosen}` : "/");
  refresh();
}

function plainNotice(text) {
  return Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
}

async function post(form, button) {
  try {
    const response = await fetch(button?.getAttribute("formaction") ?? form.getAttribute("action"), {
      method: "POST",
      headers: { "x-gatework-token": localStorage.getItem("token") ?? "" },
      body: JSON.stringify(Object.fromEntries(new FormData(form, button))),
    });
    const text = await response.text();
    if (!response.headers.get("content-type").startsWith("text/html")) return [plainNotice(text)];
    return [new DOMParser().parseFromString(text, "text/html").body.firstElementChild, response.ok];
  } catch {
    return [plainNotice("The board does not answer. Is `gatework board` still running?")];
  }
}

// A refusal shows beside its form, which keeps its text. Success may take the form away.
async function send(form, button) {
  if (button?.hasAttribute("aria-busy")) return;
  const beside = (form.querySelector(".result") ? form : form.closest(".panel")).querySelector(".result");
  button?.setAttribute("aria-busy", "true");
  const [notice, isDone] = await post(form, button);
  for (const place of [beside, byId("toast")]) place.replaceChildren();
  if (isDone) form.reset();
  await refresh();
  button?.removeAttribute("aria-busy");
  (isDone || !beside.isConnected ? byId("toast") : beside).replaceChildren(notice);
  notice.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.id === "filters") filter(event.target);
  else send(event.target, event.submitter);
});

document.addEventListener("input", ({ target }) => target.form?.id === "filters" && filter(target.form));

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
