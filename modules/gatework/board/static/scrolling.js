// Coming Back to the board where the reader left it. The browser does that only for the window.

const key = () => `place ${location.href}`;
const top = (element) => element.getBoundingClientRect().top;

// By a card and not by pixels: a card that was never in view has only a guessed height.
addEventListener("pagehide", () => {
  const columns = document.getElementById("columns");
  if (!columns) return;
  const cards = [...columns.querySelectorAll(".cards")]
    .filter((list) => list.scrollTop)
    .map((list) => [list, [...list.querySelectorAll(".card")].find((card) => top(card) >= top(list))])
    .filter(([, card]) => card)
    .map(([list, card]) => [card.id, top(card) - top(list)]);
  const place = { left: columns.scrollLeft, cards, focus: document.activeElement?.id };
  sessionStorage.setItem(key(), JSON.stringify(place));
});

function goTo({ left, cards, focus }) {
  document.getElementById("columns")?.scrollTo({ left });
  for (const [id, offset] of cards) {
    const card = document.getElementById(id);
    card?.parentElement.scrollBy({ top: top(card) - top(card.parentElement) - offset });
  }
  document.getElementById(focus)?.focus({ preventScroll: true });
}

const place = JSON.parse(sessionStorage.getItem(key()));
if (place && performance.getEntriesByType("navigation")[0]?.type !== "navigate") {
  document.documentElement.classList.add("measured"); // Every card gets its real height.
  goTo(place);
}
