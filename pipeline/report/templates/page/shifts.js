// The before-and-after picture, and the cost by environment.
const ACTIONS = new Map([
  ["update", "~ updated in place"],
  ["replace", "± replaced"],
  ["delete", "− destroyed"],
  ["create", "+ created"],
  ["forget", "· forgotten"],
  ["unknown", "? may change"],
]);

// Rows of address, before, after and outcome, for when no real values show a shift.
const SCHEMATICS = new Map([
  ["index-drift", (address) => [
    [`${address}[0]`, "A", "B", "takes B's settings"],
    [`${address}[1]`, "B", "C", "takes C's settings"],
    [`${address}[2]`, "C", "D", "and so on"],
  ]],
  ["positional-key", () => [
    ["key with 0 in it", "A", "B", "B has a new address"],
    ["key with 1 in it", "B", "C", "C has a new address"],
    ["key with 2 in it", "C", "D", "and so on"],
  ]],
  ["positional-value", (address) => [
    [`${address}["B"]`, "second value", "first value", "takes A's value"],
    [`${address}["C"]`, "third value", "second value", "takes B's value"],
    [`${address}["D"]`, "fourth value", "third value", "and so on"],
  ]],
  ["pinned-index", () => [
    ["a reference to [0]", "A", "B", "now points at B"],
    ["a reference to [1]", "B", "C", "now points at C"],
  ]],
]);

function slot(value, kind) {
  if (value === null || value === undefined) return element("span.slot.empty", "nothing");
  return element(`span.slot${kind}`, breakable(typeof value === "string" ? value : JSON.stringify(value)));
}

// Addresses are long, and those of one block differ only in the key at their end.
function sharedBlock(rows) {
  const blocks = new Set(rows.map(([address]) => address.match(/^(.+)\[(?:\d+|"(?:[^"\\]|\\.)*")\]$/)?.[1]));
  return (blocks.size === 1 && [...blocks][0]) || "";
}

function shiftTable(rows, removed) {
  const block = sharedBlock(rows);
  const row = ([address, before, after, outcome, argument]) => element(
    "tr",
    withProperties(
      element("th", element("code", address.slice(block.length)), argument && [" ", element("code.argument", argument)]),
      { scope: "row" },
    ),
    element("td", slot(before, before === removed && !argument ? ".removed" : "")),
    element("td.arrow", "→"),
    element("td", slot(after, after === before ? "" : ".moved")),
    element("td", outcome),
  );
  const headings = [["Instance"], ["Before"], [""], ["After"], ["Result"]];
  return [block && element("p.block", element("code", block)), table("table.shifts", headings, rows.map(row))];
}

function environmentOf(impact, finding) {
  if (impact.root === null) return "none found";
  return joined(
    impact.root_repo !== finding.repo && impact.root_repo,
    impact.root !== "." && impact.root,
    impact.environment !== "default" && impact.environment,
  ) || "default";
}

// What is removed, and from where. An impact that rests only on a state knows no list.
function removalOf(impact) {
  const lists = [impact.collection, ...(impact.parallel_collections?.split(", ") ?? [])].filter(Boolean);
  const from = lists.map((name, index) => [index ? " and " : " from ", element("code", name)]);
  return ["If ", element("code", impact.removed_element), " is removed", from];
}

// The first impact is the one that the finding's message describes.
function shiftPicture(finding) {
  const [impact] = impactsOf(finding);
  const shifts = JSON.parse(impact?.shifts ?? "[]");
  const doesHarm = impact?.replaced > impact?.keyed_replaced || impact?.updated > impact?.keyed_updated;
  if (!doesHarm && !shifts.some(({ needless }) => needless !== false)) return schematic(finding);
  if (!shifts.length) return null;
  const rows = shifts.map(({ address, before, after, action, argument, needless }) => {
    const label = ACTIONS.get(action) ?? action;
    const outcome = needless === false
      ? element("span.muted", label, action !== "delete" && ", even once fixed")
      : element(ACTIONS.has(action) ? `span.action-${action}` : "span", label);
    return [address, before, after, outcome, argument];
  });
  const total = impact.updated + impact.replaced + impact.destroyed + impact.undetermined;
  const environment = environmentOf(impact, finding);
  const caption = element(
    "figcaption",
    removalOf(impact), environment !== "default" && ` (${environment})`,
    total > rows.length ? `, ${counted(total, "instance")} change in all, among them:` : ":",
  );
  return element("figure", caption, shiftTable(rows, impact.removed_element));
}

function schematic(finding) {
  const rows = SCHEMATICS.get(finding.rule)?.(finding.address);
  if (!rows) return null;
  const caption = element(
    "figcaption",
    element("span.tag", "Example"),
    "These are not your values. If A is removed from a list of A, B, C, D:",
  );
  return element("figure.schematic", caption, shiftTable(rows, "A"));
}

function plan(updated, replaced, destroyed, undetermined) {
  const parts = [[replaced, "replaced"], [updated, "updated"], [destroyed, "destroyed"], [undetermined, "may change"]];
  return parts.filter(([count]) => count).map(([count, verb]) => `${number(count)}\u00a0${verb}`).join(", ") || "no change";
}

const IMPACT_HEADINGS = ["Environment", "Worst entry to remove", "Plan today", "Plan once fixed"];

function impactRow(impact, finding) {
  const cell = (column, ...children) => {
    const made = element("td", children);
    made.dataset.label = IMPACT_HEADINGS[column];
    return made;
  };
  const where = withProperties(element("th", environmentOf(impact, finding), impact.from_state && element("span.tag", "From its state")), { scope: "row" });
  if (impact.status !== "known") {
    const reason = element("td.muted", "Not known: ", prose(impact.unknown_reason));
    return element("tr", where, withProperties(reason, { colSpan: 3 }));
  }
  const from = impact.collection !== finding.collection && impact.collection;
  const removal = impact.removed_element === null
    ? element("span.muted", "nothing to remove")
    : [element("code", impact.removed_element), impact.elements && element("span.muted", ` (1\u00a0of\u00a0${number(impact.elements)})`)];
  return element(
    "tr",
    where,
    cell(1, removal, from && [" from ", element("code", from)]),
    cell(2, element("strong", plan(impact.updated, impact.replaced, impact.destroyed, impact.undetermined))),
    cell(3, plan(impact.keyed_updated, impact.keyed_replaced, impact.keyed_destroyed)),
  );
}

function impactTable(finding) {
  const rows = impactsOf(finding).map((impact) => impactRow(impact, finding));
  if (!rows.length) return null;
  const isKnown = impactsOf(finding).some((impact) => impact.status === "known");
  const headings = (isKnown ? IMPACT_HEADINGS : ["Environment", "Plan"]).map((heading) => [heading]);
  return [table("table.impacts.stacks", headings, rows), rest(finding.impact_count, rows.length)];
}
