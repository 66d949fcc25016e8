// Marking the false stretches of the turn, by mouse or by keyboard.

import { reveal } from "./evidence.js";

const judged = () => document.getElementById("judged");
const field = () => document.querySelector("#label [name=places]");

// Places here are [start, end] in UTF-16 units. The server counts code points.
let kept = [];
let choice = null; // What the arrow keys are on. It is saved too, without being kept first.
let anchor = -1;
let focus = -1;

const toCodePoints = (offset) => [...judged().textContent.slice(0, offset)].length;
const toUnits = (offset) => [...judged().textContent].slice(0, offset).join("").length;

function rangeOf([start, end]) {
  const range = new Range();
  range.setStart(judged().firstChild, start);
  range.setEnd(judged().firstChild, end);
  return range;
}

function chip(place) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "badge bad stretch" });
  button.textContent = `✕ ${judged().textContent.slice(...place)}`;
  button.ariaLabel = `Unmark ${judged().textContent.slice(...place)}`;
  button.addEventListener("click", () => {
    kept = kept.filter((each) => each !== place);
    show();
  });
  return button;
}

function show() {
  const all = choice ? [...kept, choice] : kept;
  CSS.highlights.set("span", new Highlight(...kept.map(rangeOf)));
  CSS.highlights.set("choosing", new Highlight(...(choice ? [rangeOf(choice)] : [])));
  field().value = all.map((place) => place.map(toCodePoints).join("-")).join(" ");
  document.getElementById("stretches").replaceChildren(...kept.map(chip));
}

/** Back to the marks that the turn came with: none, or those of a second look or a correction. */
export function resetSpans() {
  kept = [];
  choice = null;
  anchor = focus = -1;
  if (!judged()) return;
  judged().normalize(); // The parser cuts a very long text into several nodes.
  const first = judged().firstChild ? field().dataset.first.match(/\d+-\d+/g) : null;
  kept = (first ?? []).map((place) => place.split("-").map(Number).map(toUnits));
  show();
}

/** A new stretch takes the place of those that it touches, so that a mark can be narrowed. */
function keep(place) {
  kept = [...kept.filter(([start, end]) => end <= place[0] || start >= place[1]), place];
  choice = null;
  anchor = -1;
  show();
}

export function keepChoice() {
  if (choice) keep(choice);
}

export function dropLast() {
  choice ? (choice = null) : kept.pop();
  anchor = -1;
  show();
}

/** Take the part of the mouse's selection that lies in the turn. Says whether there was one. */
export function takeSelection() {
  const selection = getSelection();
  const node = judged()?.firstChild;
  if (!node || selection.isCollapsed || !selection.containsNode(node, true)) return false;
  const range = selection.getRangeAt(0);
  const from = range.startContainer === node ? range.startOffset : 0;
  const words = node.data.slice(from, range.endContainer === node ? range.endOffset : undefined);
  if (!words.trim()) return false;
  const start = from + words.length - words.trimStart().length;
  keepChoice();
  keep([start, start + words.trim().length]);
  selection.removeAllRanges();
  return true;
}

export function moveByWord(step, extend) {
  const words = [...judged().textContent.matchAll(/\S*[^\s.,;:!?]/gu)];
  if (!words.length) return;
  focus = focus < 0 && step < 0 ? words.length - 1 : Math.min(Math.max(focus + step, 0), words.length - 1);
  if (!extend || anchor < 0) anchor = focus;
  const last = words[Math.max(anchor, focus)];
  choice = [words[Math.min(anchor, focus)].index, last.index + last[0].length];
  show();
  const moved = rangeOf(choice);
  moved.collapse(focus <= anchor);
  reveal(moved);
}
