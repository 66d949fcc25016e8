document.getElementById("copy")?.addEventListener("click", async (event) => {
  const prompt = document.getElementById("accepted");
  prompt.select();
  // The clipboard is offered on https and localhost only. Elsewhere the text is left selected.
  await navigator.clipboard?.writeText(prompt.value);
  event.target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

// Every button saves what was typed. A link or a reload would not.
const box = document.querySelector("textarea[name=text]");
let sent = false;
box?.form.addEventListener("submit", () => (sent = true));
window.addEventListener("beforeunload", (event) => {
  if (box && !sent && box.value !== box.defaultValue) event.preventDefault();
});
