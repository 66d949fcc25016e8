// The label form: its keys, its three modes, and swapping in the next turn.

import { hasModifier, isTyping } from "./evidence.js";
import { dropLast, keepChoice, moveByWord, resetSpans, takeSelection } from "./span.js";

const review = document.getElementById("review");
const form = () => document.getElementById("label");
const isShown = (element) => element && !element.closest("[hidden]");
const DOUBLE_PRESS_MS = 400;
let mode = "choose";
let lastSent = -Infinity;

function open(next) {
  mode = next;
  for (const part of review.querySelectorAll("[data-mode]")) {
    part.hidden = !part.dataset.mode.split(" ").includes(mode);
  }
  if (mode === "choose") resetSpans();
  const conversation = review.querySelector(".conversation");
  if (!conversation) return;
  document.getElementById("save").value = mode;
  const note = form().elements.note;
  note.placeholder = mode === "unsure" ? "Why can it not be judged?" : "Note (optional)  N";
  note.setAttribute("list", mode === "unsure" ? "reasons" : "");
  (mode === "unsure" ? note : conversation).focus({ preventScroll: true });
  conversation.scrollTop = conversation.scrollHeight;
  // The controls lie over the foot of a form that runs past the window, and would hide the turn's end.
  // A new turn that no window holds is read from its start.
  if (mode !== "choose" || form().offsetHeight < innerHeight) form().scrollIntoView({ block: "nearest" });
}

function complain(message) {
  const alert = form().querySelector("[role=alert]");
  alert.textContent = message;
  alert.hidden = false;
}

async function send(body) {
  const reply = await fetch(location.href, { method: "POST", body });
  if (reply.redirected) return location.reload(); // The login has ended.
  if (reply.status === 400) return complain(await reply.text());
  if (!reply.ok) return complain(`Not saved: the server answered ${reply.status}. Try again.`);
  if (reply.headers.get("Content-Type").includes("json")) return location.assign((await reply.json()).next);
  review.innerHTML = await reply.text();
  for (let box = review; box; box = box.parentElement) box.scrollTop = 0;
  open("choose");
}

review.addEventListener("submit", async (event) => {
  if (event.target !== form()) return;
  event.preventDefault();
  // The next turn comes so fast that the second of a double press would land on it, unread.
  if (review.ariaBusy === "true" || event.timeStamp - lastSent < DOUBLE_PRESS_MS) return;
  lastSent = event.timeStamp;
  review.ariaBusy = "true";
  await send(new FormData(form(), event.submitter)).catch(() => complain("Not saved: the server did not answer. Try again."));
  review.ariaBusy = "false";
});

review.addEventListener("click", ({ target }) => {
  const opens = target.closest("[data-opens]")?.dataset.opens;
  if (opens) open(opens);
});

document.addEventListener("mouseup", () => takeSelection() && open("hallucination"));

function targetOf(event) {
  if (mode !== "choose" && event.key === "Escape") return document.getElementById("back");
  if (event.key === "Enter" && !event.target.matches("button, a, summary")) return document.getElementById("save");
  if (isTyping(event)) return null;
  return [...form().querySelectorAll("[data-key]")].find((part) => part.dataset.key === event.key.toLowerCase() && isShown(part));
}

document.addEventListener("keydown", (event) => {
  if (!form() || hasModifier(event) || event.isComposing || event.target.id === "find") return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !isTyping(event) && document.getElementById("judged")) {
    event.preventDefault();
    open("hallucination");
    return moveByWord(step, event.shiftKey);
  }
  const edit = { " ": keepChoice, Backspace: dropLast }[event.key];
  if (edit && mode === "hallucination" && !isTyping(event) && !event.target.matches("button")) {
    event.preventDefault();
    return edit();
  }
  // Left to the browser, Enter in a field presses the form's first button, which is Clean.
  if (event.key === "Enter" && event.target.matches("#label input")) event.preventDefault();
  // A key held down must not label turns that nobody has read.
  if (event.repeat && !isTyping(event) && ["Enter", " "].includes(event.key)) event.preventDefault();
  const target = targetOf(event);
  if (!isShown(target) || event.repeat) return;
  event.preventDefault();
  target.matches(".field") ? target.focus() : target.click();
});

open("choose");
open(form()?.dataset.opensOn ?? "choose");
