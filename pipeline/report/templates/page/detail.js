// What a finding shows when it is opened.
const SCORE_PARTS = [
  ["score_severity", "Severity"],
  ["score_damage", "Instances that one edit disturbs"],
  ["score_data", "Holds data or a fixed address"],
  ["score_chain", "Other blocks follow it"],
  ["score_production", "In production"],
  ["score_history", "Past edits and incidents"],
];
const INCIDENTS_SHOWN = 5;

function detail(finding) {
  const sections = [
    ["Code", source(finding)],
    ["What shifts", shiftPicture(finding)],
    ["Impact", impactTable(finding)],
    ["Fix", fix(finding)],
    ["The list", trail(finding)],
    ["Also shifts", chain(finding)],
    ["Called from", callerList(finding)],
    ["Incidents", incidentList(finding)],
    [`Why rank ${number(finding.rank)}`, scoreTable(finding)],
    ["About", record(finding)],
  ];
  const section = ([title, body]) => body && element("section", element("h4", title), element("div.body", body));
  return element("div.detail", notices(finding), sections.map(section));
}

function notices(finding) {
  const notice = (title, ...text) => element("p.notice", element("strong", title), " ", ...text);
  const where = finding.waiver_source === "inline" ? "by a comment" : "in the configuration";
  const until = finding.waiver_expires ? `until ${finding.waiver_expires}` : "with no end date";
  const waiver = finding.status === "waived"
    ? `Waived ${where}, ${until}.`
    : `Its waiver ended on ${finding.waiver_expires}.`;
  return [
    finding.stale && notice("Not rechecked.", "This code could not be read in the latest run. It is shown as last seen."),
    finding.waiver_source && notice(waiver, finding.waiver_reason),
  ];
}

function source(finding) {
  return [
    element("p.source", lineLink(finding.repo, finding.path, finding.line)),
    finding.code && element("pre", finding.code),
  ];
}

function trail(finding) {
  if (!finding.collection) return null;
  const names = [finding.address, ...finding.via, finding.collection]
    .filter((name, index, all) => name && name !== all[index - 1]);
  return [
    element("ol.trail", names.map((name) => element("li", element("code", name)))),
    finding.collection_path && element(
      "p",
      "Edited at ", lineLink(finding.collection_repo, finding.collection_path, finding.collection_line),
      finding.collection_repo !== finding.repo && ` in ${finding.collection_repo}`,
      finding.editors.length > 0 && `, by ${finding.editors.join(", ")}`,
    ),
  ];
}

function chain(finding) {
  const named = (other) => findingLink(other, element("code", other.address));
  const head = byFingerprint.get(finding.follows);
  if (head) return element("p", "It takes its positions from ", named(head), ". Fix that first.");
  const others = followers.get(finding.fingerprint);
  return others && element("p", others.map((other, index) => [index > 0 && ", ", named(other)]));
}

function callerList(finding) {
  const calls = callers.get(finding.fingerprint);
  const item = (call) => element(
    "li",
    element("code", call.address), " at ", lineLink(call.repo, call.path, call.line),
    call.repo !== finding.repo && ` in ${call.repo}`,
  );
  return calls && [element("ul", calls.map(item)), rest(finding.caller_count, calls.length)];
}

function incidentList(finding) {
  const past = incidentsOf(finding);
  const item = (incident) => element(
    "li", `${incident.committed_at} `, commitLink(incident.repo, incident.commit_sha), " ", prose(incident.message),
  );
  if (!past.length) return null;
  return [element("ul", past.slice(0, INCIDENTS_SHOWN).map(item)), rest(past.length, INCIDENTS_SHOWN)];
}

function fix(finding) {
  const advice = element("p.lines", prose(finding.advice));
  if (!finding.fix_command) {
    const code = finding.fix_reason && element("span.muted", " Reason code: ", element("code", finding.fix_reason));
    return [advice, element("p.no-command", element("strong", "No command."), " ", prose(sentence(finding.why_no_command)), code)];
  }
  const lead = finding.fix_status === "available" ? "A fix is ready." : "A fix is offered, on a condition that you must check.";
  return [
    element("p", element("strong", lead), " ", finding.fix_note && prose(sentence(finding.fix_note))),
    copyable(finding.fix_command),
    element("p.muted", `At the top of ${finding.repo}, this prints the patch. Add `, element("code", "--write"), " to apply it."),
    withProperties(advice, { className: "lines muted" }),
  ];
}

function sentence(text) {
  return text.replace(/^(?!tfaudit )[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}

function scoreTable(finding) {
  const parts = SCORE_PARTS.filter(([column]) => finding[column]);
  const largest = Math.max(...parts.map(([column]) => finding[column]));
  const row = (kind, label, bar, value) => element(
    kind, withProperties(element("th", label), { scope: "row" }), element("td", bar), element("td.number", value),
  );
  const partRow = ([column, label]) => {
    const bar = element("span.bar");
    bar.style.width = `${(100 * finding[column]) / largest}%`;
    return row("tr", label, bar, finding[column].toFixed(1));
  };
  const reasons = [
    `${finding.confidence} confidence`,
    finding.low_priority && "an example or test",
    finding.head_fingerprint && "follows another block",
  ];
  return element("table.score", element(
    "tbody",
    parts.map(partRow),
    finding.score_weight !== 1 && row("tr", `Multiplied for ${reasons.filter(Boolean).join(", ")}`, null, `× ${finding.score_weight}`),
    row("tr.total", "Score", null, finding.score.toFixed(1)),
  ));
}

function record(finding) {
  const summary = ruleSummaries.get(finding.rule);
  return [
    element("p", element("strong", finding.rule), summary ? [": ", prose(summary)] : ", a custom rule."),
    element("p.muted", finding.owner ? `Owned by ${finding.owners.join(", ")}` : "No owner is recorded."),
    element(
      "p.muted",
      joined(finding.first_seen && `First seen ${finding.first_seen}`, "Fingerprint "),
      findingLink(finding, element("code", finding.fingerprint)),
      summary && [" · ", element("code", `tfaudit explain ${finding.rule}`)],
    ),
  ];
}
