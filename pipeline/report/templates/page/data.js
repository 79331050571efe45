// Unpacks what page.py embeds. The files of this script are joined into one module.
const data = JSON.parse(document.getElementById("data").textContent);

function rowsOf(table) {
  const columns = Object.entries(table);
  const [, [, firstIndexes]] = columns[0];
  return firstIndexes.map((_, row) => {
    const record = {};
    for (const [name, [values, indexes]] of columns) record[name] = values[indexes[row]];
    return record;
  });
}

function indexBy(rows, keyOf) {
  const index = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (index.has(key)) index.get(key).push(row);
    else index.set(key, [row]);
  }
  return index;
}

const blockOf = (row) => `${row.repo}\n${row.module_dir}\n${row.address}`;
const findings = rowsOf(data.findings);
const byFingerprint = new Map(findings.map((finding) => [finding.fingerprint, finding]));
const followers = indexBy(findings, (finding) => finding.follows);
const impacts = indexBy(rowsOf(data.impacts), (impact) => impact.repetition_id);
const callers = indexBy(rowsOf(data.callers), (caller) => caller.fingerprint);
const incidents = indexBy(rowsOf(data.incidents), blockOf);
const repos = new Map(data.repos.map(([name, forge, files, failed]) => [name, { forge, files, failed }]));
const ruleSummaries = new Map(Object.entries(data.rules));

const impactsOf = (finding) => (finding.impact_count ? impacts.get(finding.repetition_id) : []);
const incidentsOf = (finding) => incidents.get(blockOf(finding)) ?? [];
