// Choosing the false words of the turn, by mouse or by keyboard.

import { reveal } from "./evidence.js";

const judged = () => document.getElementById("judged");
const field = (name) => document.querySelector(`#label [name=${name}]`);
let anchor = -1;
let focus = -1;

/** Offsets arrive in UTF-16 units, and the server counts code points. */
function choose(start, end) {
  const node = judged().firstChild;
  const range = new Range();
  range.setStart(node, start);
  range.setEnd(node, end);
  CSS.highlights.set("span", new Highlight(range));
  field("span_start").value = [...node.data.slice(0, start)].length;
  field("span_end").value = [...node.data.slice(0, end)].length;
  return range;
}

export function clearSpan() {
  anchor = focus = -1;
  CSS.highlights.delete("span");
  judged()?.normalize(); // The parser cuts a very long text into several nodes.
  if (judged()) field("span_start").value = field("span_end").value = "";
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
  choose(start, start + words.trim().length);
  selection.removeAllRanges();
  return true;
}

export function moveByWord(step, extend) {
  const words = [...judged().textContent.matchAll(/\S*[^\s.,;:!?]/gu)];
  if (!words.length) return;
  focus = focus < 0 && step < 0 ? words.length - 1 : Math.min(Math.max(focus + step, 0), words.length - 1);
  if (!extend || anchor < 0) anchor = focus;
  const last = words[Math.max(anchor, focus)];
  const moved = choose(words[Math.min(anchor, focus)].index, last.index + last[0].length).cloneRange();
  moved.collapse(focus <= anchor);
  reveal(moved);
}
