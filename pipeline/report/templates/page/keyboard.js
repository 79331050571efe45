// The keys that move through the list.
function move(from, step) {
  const stops = [...list.querySelectorAll(STOPS)];
  const index = stops.indexOf(from) + step;
  const next = index < 0 ? controls.search : stops[index] ?? showMore();
  next?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const row = event.target.closest(".finding");
  if (event.key === "/" && !event.target.matches("input, select")) {
    controls.search.focus();
  } else if (event.target === controls.search && ["ArrowDown", "Enter"].includes(event.key)) {
    move(null, 1);
  } else if (event.target.matches(STOPS) && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    move(event.target, event.key === "ArrowDown" ? 1 : -1);
  } else if (row && event.key === "Escape") {
    row.open = false;
    row.firstChild.focus();
  } else {
    return;
  }
  event.preventDefault();
}

byId("skip").addEventListener("click", () => controls.search.focus());
document.addEventListener("keydown", onKey);
