// A group of findings and its rows. A long group shows its first few, so the next is in sight.
const FIRST_ROWS = 4;
const MORE_ROWS = 100;
const findingOf = new WeakMap();

function groupBox(group) {
  const first = byFingerprint.get(group[0].head_fingerprint) ?? group[0];
  const header = first.collection && element(
    "header",
    element("h3", element("span.muted", "Collection "), element("code", first.collection)),
    element("span.muted", joined(first.collection_repo, place(first.collection_path, first.collection_line))),
    element("span.size", counted(group.length, "finding")),
  );
  const more = withProperties(element("button.rest"), { type: "button" });
  const present = new Set(group.map((finding) => finding.fingerprint));
  const box = element("div.group", header, more);
  let shown = 0;
  const show = (count) => {
    const rows = group.slice(shown, shown + count).map(
      (finding) => findingRow(finding, present.has(finding.head_fingerprint), header && first.collection_repo),
    );
    more.before(...rows);
    shown += rows.length;
    more.textContent = `${number(group.length - shown)} more in this group`;
    if (shown === group.length) more.remove();
    return rows[0];
  };
  more.addEventListener("click", () => show(MORE_ROWS).firstChild.focus());
  // A button that hides one row would save nothing.
  show(group.length === FIRST_ROWS + 1 ? group.length : FIRST_ROWS);
  return box;
}

function tags(finding) {
  const past = incidentsOf(finding).length;
  return [
    finding.status === "new" && !data.first_run && element("span.tag", "New"),
    finding.status === "waived" && element("span.tag", "Waived"),
    finding.stale && element("span.tag.stale", "Stale"),
    past > 0 && element("span.tag.incident", counted(past, "incident")),
    finding.fix_status === "available" && element("span.tag", "Fix ready"),
  ];
}

function findingRow(finding, underHead, repoInHeader) {
  const [owner, ...others] = ownersOf(finding);
  const where = joined(
    finding.rule,
    finding.repo !== repoInHeader && finding.repo,
    place(finding.path, finding.line),
    !underHead && (others.length ? `${owner} +${others.length}` : owner),
  );
  const row = element(`details.finding${underHead ? ".follower" : ""}`, element(
    "summary",
    element(`span.severity.${finding.severity}`, finding.severity),
    element("span.title", element("code.address", finding.address), tags(finding)),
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
