// Sends the form without leaving the page, so that the chosen files stay chosen after a preview.
const form = document.getElementById("upload");
const buttons = form.querySelectorAll("button");

// A preview of other files or options must not stand beside the Import button.
form.addEventListener("input", () => document.getElementById("result").replaceChildren());

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  const result = document.getElementById("result");
  buttons.forEach((button) => (button.disabled = true));
  result.textContent = "Reading…";
  try {
    const reply = await fetch(location.href, { method: "POST", body });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    result.replaceChildren(...page.getElementById("result").childNodes);
    if (result.textContent.includes("under Options")) document.getElementById("options").open = true;
    result.firstElementChild?.scrollIntoView({ block: "center" });
  } catch {
    result.textContent =
      "No answer came. Reload the page and choose the file again, since it may have changed. " +
      "Importing a file twice is safe.";
  } finally {
    buttons.forEach((button) => (button.disabled = false));
  }
});
