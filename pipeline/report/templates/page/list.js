// Filters the findings and shows them a page at a time, so that their number hardly matters.
const GROUPS_A_PAGE = 30;
const STOPS = ".finding > summary, .rest";
const NO_OWNER = "(none)";
const FILTERS = ["search", "repo", "owner", "rule", "severity", "status"];
const byId = (id) => document.getElementById(id);
const controls = byId("filters").elements;
const list = byId("list");
let groups = [];

const ownersOrNone = (finding) => (finding.owner ? ownersOf(finding) : [NO_OWNER]);

function addOptions(name, values) {
  for (const value of [...new Set(values)].sort((a, b) => a.localeCompare(b))) {
    controls[name].add(new Option(value, value));
  }
}

function searchText(finding) {
  finding.searchText ??= [
    finding.address, finding.repo, place(finding.path, finding.line), finding.rule, finding.owner,
    finding.collection, finding.collection_path, finding.via, finding.expression, finding.message,
    finding.fingerprint,
  ].join("\n").toLowerCase();
  return finding.searchText;
}

function passes(finding, { repo, owner, rule, severity, status }, words) {
  return (!repo || finding.repo === repo)
    && (!rule || finding.rule === rule)
    && (!owner || ownersOrNone(finding).includes(owner))
    && (!severity || severity === "all" || finding.severity === severity)
    && (!status || status === "all" || (status === "stale" ? finding.stale : finding.status === status))
    && words.every((word) => searchText(finding).includes(word));
}

function isHiddenByDefault(finding, { severity, status }) {
  return (!severity && finding.severity === "info") || (!status && finding.status === "waived");
}

function refresh() {
  const chosen = Object.fromEntries(FILTERS.map((name) => [name, controls[name].value]));
  const words = chosen.search.toLowerCase().split(/\s+/).filter(Boolean);
  const passing = findings.filter((finding) => passes(finding, chosen, words));
  const matches = passing.filter((finding) => !isHiddenByDefault(finding, chosen));
  // A filter may hide the finding that earned a group its place.
  const bestRank = (group) => group.reduce((best, finding) => Math.min(best, finding.rank), Infinity);
  groups = [...indexBy(matches, (finding) => finding.group).values()]
    .map((group) => [bestRank(group), group]).sort(([a], [b]) => a - b).map(([, group]) => group);
  describe(chosen, matches.length, passing.length - matches.length);
  list.replaceChildren();
  showMore();
}

function describe(chosen, matching, hidden) {
  const active = FILTERS.filter((name) => chosen[name]);
  const filters = active.map((name) => `${name}: ${chosen[name]}`).join(", ");
  const total = matching ? counted(matching, "finding") : "No findings";
  const unread = repos.get(chosen.repo)?.failed ? ". This repository could not be read." : "";
  byId("count").textContent = (filters ? `${total} (${filters})` : total) + unread;
  byId("clear").hidden = !active.length;
  byId("widen").hidden = !hidden;
  byId("widen").textContent = `Include ${number(hidden)} waived or info`;
}

// Returns the first row that it adds, if any.
function showMore() {
  const boxes = groups.slice(list.children.length, list.children.length + GROUPS_A_PAGE).map(groupBox);
  list.append(...boxes);
  const shown = list.children.length;
  byId("more").hidden = shown === groups.length;
  byId("shown").textContent = shown < groups.length ? `The first ${number(shown)} of ${number(groups.length)} groups.` : "";
  return boxes[0]?.querySelector(STOPS);
}

// The address holds the filters, so that a view can be bookmarked or sent to a team.
function changed() {
  const chosen = FILTERS.filter((name) => controls[name].value).map((name) => [name, controls[name].value]);
  refresh();
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const fingerprint = asked.get("finding");
  if (fingerprint && openFinding(fingerprint)) return;
  const wanted = fingerprint ? new Map([["search", fingerprint], ["severity", "all"], ["status", "all"]]) : asked;
  for (const name of FILTERS) choose(controls[name], wanted.get(name) ?? "");
  refresh();
  if (fingerprint) openFinding(fingerprint);
}

// A bookmark may name an owner who has nothing left. Showing everybody's findings would mislead.
function choose(control, value) {
  control.value = value;
  if (control.value !== value && control.options) control.add(new Option(value, value, false, true));
}

function openFinding(fingerprint) {
  const row = [...list.querySelectorAll(".finding")].find((each) => findingOf.get(each).fingerprint === fingerprint);
  if (!row) return false;
  fill(row);
  row.open = true;
  row.firstChild.focus({ preventScroll: true });
  row.firstChild.scrollIntoView();
  return true;
}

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

function openDrawersWhilePrinting() {
  const closed = document.querySelectorAll(".drawer:not([open], .earlier)");
  const setOpen = (open) => closed.forEach((drawer) => { drawer.open = open; });
  setOpen(true);
  addEventListener("afterprint", () => setOpen(false), { once: true });
}

function setFilters(valueOf) {
  for (const name of FILTERS) controls[name].value = valueOf(name, controls[name].value);
  controls.search.focus();
  changed();
}

addOptions("repo", repos.keys());
addOptions("owner", findings.flatMap(ownersOrNone));
addOptions("rule", findings.map((finding) => finding.rule));
byId("filters").addEventListener("input", changed);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => setFilters(() => ""));
byId("widen").addEventListener("click", () => setFilters(
  (name, value) => value || (["severity", "status"].includes(name) ? "all" : ""),
));
byId("more").addEventListener("click", () => showMore().focus());
byId("skip").addEventListener("click", () => controls.search.focus());
list.addEventListener("toggle", (event) => fill(event.target), true);
document.addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", openDrawersWhilePrinting);
followAddress();
