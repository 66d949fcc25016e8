document.getElementById("copy")?.addEventListener("click", async (event) => {
  const prompt = document.getElementById("accepted");
  prompt.select();
  // The clipboard is offered on https and localhost only. Elsewhere the text is left selected.
  await navigator.clipboard?.writeText(prompt.value);
  event.target.textContent = navigator.clipboard ? "Copied" : "Selected";
});
