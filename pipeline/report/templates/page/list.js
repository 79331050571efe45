// Filters the findings and shows them a page at a time, so that their number hardly matters.
const GROUPS_A_PAGE = 30;
const STOPS = ".finding > summary, .rest";
const NO_OWNER = "(none)";
const FIXES = new Map([
  ["any", (finding) => finding.fix_command],
  ["ready", (finding) => finding.fix_status === "available"],
  ["conditional", (finding) => finding.fix_status === "needs flag"],
  ["none", (finding) => !finding.fix_command],
]);
const list = byId("list");
let groups = [];

const concerned = (finding) => [...(finding.owner ? finding.owners : [NO_OWNER]), ...finding.editors];

function addOptions(name, values, keyOf = (value) => value) {
  const distinct = indexBy(new Set(values), keyOf);
  for (const [value] of [...distinct.values()].sort(([a], [b]) => a.localeCompare(b))) {
    controls[name].add(new Option(name === "owner" && value === NO_OWNER ? "No owner" : value, value));
  }
}

function searchText(finding) {
  finding.searchText ??= [
    finding.address, finding.repo, place(finding.path, finding.line), finding.rule, finding.owner,
    finding.collection, finding.collection_path, ...finding.via, finding.code, finding.message,
    finding.fingerprint, finding.fix_reason,
  ].join("\n").toLowerCase();
  return finding.searchText;
}

function passes(finding, { repo, owner, rule, severity, status, fix }, words) {
  return (!repo || finding.repo === repo)
    && (!rule || finding.rule === rule)
    && (!owner || concerned(finding).some((name) => name.toLowerCase() === owner.toLowerCase()))
    && (!severity || severity === "all" || finding.severity === severity)
    && (!status || status === "all" || (status === "stale" ? finding.stale : finding.status === status))
    && (!fix || FIXES.get(fix)?.(finding))
    && words.every((word) => searchText(finding).includes(word));
}

function isHiddenByDefault(finding, { severity, status }) {
  return (!severity && finding.severity === "info") || (!status && finding.status === "waived");
}

function refresh() {
  const chosen = chosenFilters();
  const words = chosen.search.toLowerCase().split(/\s+/).filter(Boolean);
  const passing = findings.filter((finding) => passes(finding, chosen, words));
  const matches = passing.filter((finding) => !isHiddenByDefault(finding, chosen));
  // A filter may hide the finding that earned a group its place.
  const bestRank = (group) => group.reduce((best, finding) => Math.min(best, finding.rank), Infinity);
  groups = [...indexBy(matches, (finding) => finding.group_rank).values()]
    .map((group) => [bestRank(group), group]).sort(([a], [b]) => a - b).map(([, group]) => group);
  describe(chosen, matches.length, passing.length - matches.length);
  list.replaceChildren();
  showMore();
}

function describe(chosen, matching, hidden) {
  const active = FILTERS.filter((name) => chosen[name]);
  const shown = (control) => control.selectedOptions?.[0].text ?? control.value;
  const filters = active.map((name) => `${name === "repo" ? "repository" : name}: ${shown(controls[name])}`).join(", ");
  const total = matching ? counted(matching, "finding") : "No findings";
  const unread = repos.get(chosen.repo)?.failed ? ". This repository could not be read." : "";
  const absent = active.find((name) => controls[name].selectedOptions?.[0].matches(".unknown"));
  const unknown = absent ? `. Nothing in this report has that ${absent === "repo" ? "repository" : absent}.` : "";
  byId("count").textContent = (filters ? `${total} (${filters})` : total) + (unknown || unread);
  byId("clear").hidden = !active.length;
  byId("widen").hidden = !hidden;
  byId("widen").textContent = `Include ${number(hidden)} waived or info`;
}

// Returns the first row that it adds, if any.
function showMore(count = GROUPS_A_PAGE) {
  const boxes = groups.slice(list.children.length, list.children.length + Math.max(count, 0)).map(groupBox);
  list.append(...boxes);
  const shown = list.children.length;
  byId("more").hidden = shown === groups.length;
  byId("shown").textContent = shown < groups.length ? `The first ${number(shown)} of ${number(groups.length)} groups.` : "";
  return boxes[0]?.querySelector(STOPS);
}

const groupIndexOf = (finding) => groups.findIndex((group) => group.includes(finding));

// Draws the list as far as a finding, and returns its row. Null if the filters hide it.
function rowOf(finding) {
  const index = groupIndexOf(finding);
  if (index < 0) return null;
  showMore(index + 1 - list.children.length);
  const box = list.children[index];
  const at = groups[index].indexOf(finding);
  growers.get(box)(at + 1);
  return box.querySelectorAll(".finding")[at];
}

addOptions("repo", repos.keys());
addOptions("owner", findings.flatMap(concerned), (name) => name.toLowerCase());
addOptions("rule", findings.map((finding) => finding.rule));
byId("more").addEventListener("click", () => showMore().focus());
list.addEventListener("toggle", (event) => fill(event.target), true);
