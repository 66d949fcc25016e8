// The filter's controls must never say one thing while the numbers below say another.

const form = document.querySelector(".filters");
const blocks = document.querySelector(".blocks");

function setStale(stale) {
  blocks.classList.toggle("stale", stale);
  form.querySelector("button").classList.toggle("primary", stale);
}

form.addEventListener("input", () => setStale(true));
// A list applies itself. Show must not then put the same page into the history again.
form.addEventListener("submit", (event) => {
  if (blocks.classList.contains("stale")) return;
  event.preventDefault();
  location.reload();
});
// With the keyboard, each arrow press in a closed list is a change, so there Enter applies it.
let byKeyboard = false;
form.addEventListener("keydown", () => (byKeyboard = true));
form.addEventListener("pointerdown", () => (byKeyboard = false));
form.addEventListener("change", ({ target }) => target.matches("select") && !byKeyboard && form.requestSubmit());

// Back brings the page with the controls as they were left, and not as they were served.
addEventListener("pageshow", () => {
  form.reset();
  setStale(false);
});
