// A group of findings and its rows. A long group shows its first few, so the next is in sight.
const FIRST_ROWS = 4;
const MORE_ROWS = 100;
const findingOf = new WeakMap();
// For each group's box, a function that draws it as far as a number of rows.
const growers = new WeakMap();

function groupBox(group) {
  const first = byFingerprint.get(group[0].follows) ?? group[0];
  const header = first.collection && element(
    "header",
    element("h3", element("span.muted", "List "), element("code", first.collection)),
    element("span.muted", joined(first.collection_repo, place(first.collection_path, first.collection_line))),
    group.length > 1 && element("span.size", counted(group.length, "finding")),
  );
  const more = withProperties(element("button.rest"), { type: "button" });
  const present = new Set(group.map((finding) => finding.fingerprint));
  const box = element("div.group", header, more);
  let shown = 0;
  const grow = (total) => {
    const rows = group.slice(shown, total).map(
      (finding) => findingRow(finding, present.has(finding.follows), header && first.collection_repo),
    );
    if (!rows.length) return null;
    more.before(...rows);
    shown += rows.length;
    more.textContent = `${number(group.length - shown)} more in this group`;
    if (shown === group.length) more.remove();
    return rows[0];
  };
  more.addEventListener("click", () => grow(shown + MORE_ROWS).firstChild.focus());
  // A button that hides one row would save nothing.
  grow(group.length === FIRST_ROWS + 1 ? group.length : FIRST_ROWS);
  growers.set(box, grow);
  return box;
}

function tags(finding) {
  const past = incidentsOf(finding).length;
  return [
    finding.status === "new" && !data.first_run && element("span.tag", "New"),
    finding.status === "waived" && element("span.tag", "Waived"),
    finding.stale && element("span.tag.warning", "Not rechecked"),
    past > 0 && element("span.tag.warning", counted(past, "incident")),
    finding.fix_status === "available" && element("span.tag.ready", "Fix ready"),
    finding.fix_status === "needs flag" && element("span.tag", "Fix on a condition"),
  ];
}

function findingRow(finding, underHead, repoInHeader) {
  const [owner, ...others] = finding.owners;
  const where = joined(
    finding.rule,
    finding.repo !== repoInHeader && finding.repo,
    place(finding.path, finding.line),
    !underHead && (others.length ? `${owner} +${others.length}` : owner ?? "no owner"),
  );
  const row = element(`details.finding${underHead ? ".follower" : ""}`, element(
    "summary",
    element(`span.severity.${finding.severity}`, finding.severity),
    element("span.title", element("code.address", breakable(finding.address)), tags(finding)),
    element("span.rank", `Rank ${number(finding.rank)}`),
    element("span.where", where),
    element("span.gist", prose(finding.message)),
  ));
  findingOf.set(row, finding);
  return row;
}

function fill(row) {
  if (findingOf.has(row) && row.children.length === 1) row.append(detail(findingOf.get(row)));
}
