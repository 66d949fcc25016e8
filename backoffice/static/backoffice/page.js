// The theme writes a chosen file's name into the nearest text field, which only suits its own widget.
document.addEventListener(
  "change",
  (event) => event.target.matches(".ms input[type=file]") && event.stopPropagation(),
  { capture: true },
);
