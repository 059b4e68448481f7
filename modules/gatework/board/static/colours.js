// Colouring the syntax of each file of a diff as it comes near the screen.
import { withToken } from "./token.js";

async function colour(lines) {
  const response = await fetch(lines.dataset.colours, { headers: withToken() });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").body;
  // Colours must not change what the reader has in front of them.
  if (!response.ok || fresh.textContent !== lines.textContent) return;
  // Block by block, since each remembers its height while it is out of view.
  [...fresh.children].forEach((block, n) => lines.children[n].replaceChildren(...block.childNodes));
  delete lines.dataset.colours;
}

// One at a time, so that a press of a button never waits behind many.
let queue = Promise.resolve();
const observer = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      observer.unobserve(target);
      // If the board does not answer, the lines stay plain until the page next updates.
      queue = queue.then(() => target.dataset.colours && colour(target)).catch(() => {});
    }
  },
  { rootMargin: "100% 0px" },
);

export function colourDiffs() {
  observer.disconnect();
  for (const lines of document.querySelectorAll("[data-colours]")) observer.observe(lines);
}
