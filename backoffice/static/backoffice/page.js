// The theme writes a chosen file's name into the nearest text field, which only suits its own widget.
document.addEventListener(
  "change",
  (event) => event.target.matches(".ms input[type=file]") && event.stopPropagation(),
  { capture: true },
);

// A running job's line keeps itself current. The page reloads for the result, unless a form is in use.
document.addEventListener("DOMContentLoaded", () => {
  const RUNNING = "[data-reload-when-done]";
  let edited = false;
  document.addEventListener("input", () => (edited = true));
  async function refresh() {
    const shown = document.querySelectorAll(RUNNING);
    if (!shown.length) return;
    const page = await (await fetch(location.href)).text();
    const now = new DOMParser().parseFromString(page, "text/html").querySelectorAll(RUNNING);
    if (now.length < shown.length && !edited) return location.replace(location.href.split("#")[0]);
    shown.forEach((line, at) => (line.textContent = now[at]?.textContent ?? "It has ended. Reload the page."));
    if (now.length) setTimeout(refresh, 3000);
  }
  setTimeout(refresh, 1500);
});
