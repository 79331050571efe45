// Paper cannot be clicked, so what could not be read is printed open.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll(".drawer.printed:not([open])");
  const setOpen = (open) => closed.forEach((drawer) => { drawer.open = open; });
  setOpen(true);
  addEventListener("afterprint", () => setOpen(false), { once: true });
});
