// The side panel: searching the evidence, and playing the recording from the turn.

const MAX_MATCHES = 500;
const TYPING_PAUSE_MS = 200;
let matches = [];
let current = -1;
let timer;

export const isTyping = (event) => event.target.matches?.("input:not([type=radio], [type=checkbox]), textarea");
export const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;

function find(words) {
  // People type "basic economy" for basic_economy, basic-economy and basicEconomy.
  const parts = words.split(/[\s_-]+/).filter(Boolean).map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  const pattern = new RegExp(parts.join("[\\s_-]*").replace(/['’]/g, "['’]") || "[_-]", "gi");
  const ranges = [];
  for (const element of document.querySelectorAll(".workbench .prompt, .workbench .data")) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      for (const match of walker.currentNode.data.matchAll(pattern)) {
        const range = new Range();
        range.setStart(walker.currentNode, match.index);
        range.setEnd(walker.currentNode, match.index + match[0].length);
        if (ranges.push(range) === MAX_MATCHES) return ranges;
      }
    }
  }
  return ranges;
}

/** Scroll each box around the range, and then the page, until it can be seen. */
export function reveal(range) {
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    const top = box === document.scrollingElement ? 0 : box.getBoundingClientRect().top;
    const covered = box.querySelector(".controls")?.offsetHeight ?? 0; // They lie over its foot.
    const height = box.clientHeight - covered;
    const offset = range.getBoundingClientRect().top - top;
    if (offset < (box.querySelector(":scope > .finder")?.offsetHeight ?? 0) || offset > height - 24) box.scrollTop += offset - height / 2;
  }
}

function showNextMatch() {
  const match = matches[(current = (current + 1) % (matches.length || 1))];
  const place = match ? `${current + 1} of ${matches.length}` : "0";
  document.getElementById("found").textContent = `${place} found in the prompt and the tool results. Enter goes to the next.`;
  CSS.highlights.set("choosing", new Highlight(...(match ? [match] : [])));
  if (!match) return;
  match.startContainer.parentElement.closest("details")?.setAttribute("open", "");
  reveal(match);
}

async function searchDocuments(input) {
  const words = input.value.trim();
  const reply = words && (await fetch(`${input.dataset.documents}?${new URLSearchParams({ words })}`));
  const html = reply && reply.ok && !reply.redirected ? await reply.text() : "";
  if (!input.isConnected || input.value.trim() !== words) return;
  const panel = document.getElementById("documents");
  panel.innerHTML = html;
  panel.hidden = !html.trim();
  const passages = panel.querySelectorAll("h3").length;
  if (!passages) return;
  document.getElementById("found").append(` Passages in the documents: ${passages}.`);
  if (!matches.length) panel.scrollIntoView({ block: "nearest" });
}

document.addEventListener("input", ({ target }) => {
  if (target.id !== "find") return;
  const words = target.value.trim();
  matches = words ? find(words) : [];
  current = -1;
  CSS.highlights.set("found", new Highlight(...matches));
  document.getElementById("found").hidden = !words;
  showNextMatch();
  clearTimeout(timer);
  timer = setTimeout(searchDocuments, TYPING_PAUSE_MS, target);
});

document.addEventListener("keydown", (event) => {
  if (event.target.id === "find") {
    if (event.key === "Enter") showNextMatch();
    if (event.key === "Escape") event.target.blur();
  } else if (!isTyping(event) && !hasModifier(event)) {
    const audio = document.querySelector(".workbench audio");
    if (event.key === "p" && audio) audio.paused ? audio.play() : audio.pause();
    if (event.key === "/") {
      event.preventDefault();
      document.getElementById("find")?.focus();
    }
  }
});

const startAt = (audio) => (audio.currentTime = Math.max(0, audio.dataset.startMs / 1000 - 1));

// This event does not bubble, so it is caught on the way down.
document.addEventListener("loadedmetadata", ({ target }) => startAt(target), true);

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.playMs) return;
  const audio = document.querySelector(".workbench audio");
  audio.dataset.startMs = target.dataset.playMs;
  if (audio.readyState) startAt(audio);
  audio.play();
});
