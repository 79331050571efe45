// Each view is an entry in the browser's history, which also keeps what was open and the place on the page.
// Browsers refuse a page that rewrites its entry too often.
const REMEMBER_AFTER_MS = 150;
// Drawing the list as far as a finding takes too long beyond this.
const MOST_GROUPS_DRAWN = 300;
const drawers = [...document.querySelectorAll("details:not(.finding)")];
let lastOpened = null;
let isTyping = false;
let pending;

const fingerprintOf = (row) => findingOf.get(row)?.fingerprint;
const currentAddress = () => addressOf({ ...chosenFilters(), finding: lastOpened });

function snapshot() {
  return {
    rows: [...list.children].map((box) => box.querySelectorAll(".finding").length),
    open: [...list.querySelectorAll(".finding[open]")].map(fingerprintOf),
    focus: fingerprintOf(document.activeElement?.closest(".finding")),
    drawers: drawers.map((drawer) => drawer.open),
    repos: repoView,
    top: scrollY,
    report: data.report,
  };
}

function restore(saved) {
  showRepos(saved.repos);
  drawers.forEach((drawer, index) => { drawer.open = saved.drawers[index]; });
  showMore(saved.rows.length - list.children.length);
  [...list.children].forEach((box, index) => growers.get(box)(saved.rows[index] ?? 0));
  for (const row of list.querySelectorAll(".finding")) {
    if (saved.open.includes(fingerprintOf(row))) openRow(row);
    if (saved.focus === fingerprintOf(row)) row.firstChild.focus({ preventScroll: true });
  }
  scrollTo(0, saved.top);
}

function remember(address = location.href) {
  clearTimeout(pending);
  const state = snapshot();
  // A needless write can cancel a Back that is under way.
  const isStored = address === location.href && JSON.stringify(state) === JSON.stringify(history.state);
  if (!isStored) history.replaceState(state, "", address);
}

function rememberSoon() {
  clearTimeout(pending);
  pending = setTimeout(() => remember(), REMEMBER_AFTER_MS);
}

function openRow(row) {
  fill(row);
  row.open = true;
}

function reveal(target, focused) {
  target.scrollIntoView();
  focused.focus({ preventScroll: true });
}

// Sets filters that show a finding, unless those in force do.
function makeRoomFor(finding) {
  const isNear = () => groupIndexOf(finding) >= 0 && groupIndexOf(finding) < MOST_GROUPS_DRAWN;
  const needed = [["severity", finding.severity === "info" ? "all" : ""], ["status", finding.status === "waived" ? "all" : ""]];
  for (const filters of [needed, [...needed, ["search", finding.fingerprint]]]) {
    if (isNear()) return;
    setFilters(new Map(filters));
    refresh();
  }
}

function followAddress() {
  clearTimeout(pending);
  isTyping = false;
  const asked = readAddress();
  const fingerprint = asked.get("finding")?.trim().toLowerCase();
  const finding = byFingerprint.get(fingerprint);
  lastOpened = finding?.fingerprint;
  byId("gone").hidden = !fingerprint || Boolean(finding);
  setFilters(asked);
  refresh();
  if (finding) makeRoomFor(finding);
  const section = asked.size === 1 ? byId([...asked.keys()][0]) : null;
  // After a reload, the entry may be about last night's report.
  if (history.state?.report === data.report) {
    restore(history.state);
  } else if (finding) {
    const row = rowOf(finding);
    openRow(row);
    reveal(row.firstChild, row.firstChild);
  } else if (fingerprint || FILTERS.some((name) => asked.has(name))) {
    reveal(byId("findings"), byId("findings-title"));
  } else if (section?.matches("section")) {
    reveal(section, section.querySelector("h2"));
  }
  remember();
}

// One word typed into the search box is one step back, not one for each letter.
function filtersChanged(byTyping = false) {
  const continues = byTyping && isTyping;
  if (!continues) remember();
  isTyping = byTyping;
  lastOpened = null;
  byId("gone").hidden = true;
  refresh();
  if (continues) remember(currentAddress());
  else history.pushState(snapshot(), "", currentAddress());
}

function onClick(event) {
  const target = event.target.closest("a")?.getAttribute("href");
  if (!target) return;
  remember();
  if (!target.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (target === location.hash) history.replaceState(null, "");
  else history.pushState(null, "", target);
  followAddress();
}

function onToggle({ target: row }) {
  if (!row.isConnected || !findingOf.has(row)) return;
  const wasOpen = history.state?.open.includes(fingerprintOf(row));
  if (row.open === wasOpen) return;
  if (row.open) lastOpened = fingerprintOf(row);
  else if (lastOpened === fingerprintOf(row)) lastOpened = null;
  isTyping = false;
  remember(currentAddress());
}

function changeFilters(valueOf) {
  setFilters(new Map(FILTERS.map((name) => [name, valueOf(name, controls[name].value)])));
  controls.search.focus();
  filtersChanged();
}

history.scrollRestoration = "manual";
controls.search.addEventListener("input", () => filtersChanged(true));
byId("filters").addEventListener("change", (event) => event.target !== controls.search && filtersChanged());
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => changeFilters(() => ""));
byId("widen").addEventListener("click", () => changeFilters(
  (name, value) => value || (["severity", "status"].includes(name) ? "all" : ""),
));
list.addEventListener("toggle", onToggle, true);
document.addEventListener("click", onClick);
for (const name of ["scroll", "click", "focusin"]) addEventListener(name, rememberSoon, { passive: true });
addEventListener("beforeunload", () => remember());
addEventListener("popstate", followAddress);
showRepos(WORST_FIRST);
followAddress();
