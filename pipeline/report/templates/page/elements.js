// Builds elements. Text only ever becomes a text node, so nothing from a repository is markup.

// `kind` is a tag with any classes, such as "td.number". Children that are not there are skipped.
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  made.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return made;
}

const byId = (id) => document.getElementById(id);
const withProperties = (made, properties) => Object.assign(made, properties);
const numberFormat = new Intl.NumberFormat("en");
const number = (value) => numberFormat.format(value);
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const place = (path, line) => (line ? `${path}:${line}` : path);
const joined = (...parts) => parts.filter(Boolean).join(" · ");

// Lets a long name wrap before a dot, and not in the middle of a word.
const breakable = (name) => name.split(/(?=\.)/).map((part, index) => [index > 0 && element("wbr"), part]);

function link(href, label) {
  return href ? withProperties(element("a", label), { href }) : element("span", label);
}

function lineLink(repo, path, line) {
  const files = repos.get(repo)?.files;
  const target = path.split("/").map(encodeURIComponent).join("/") + (line ? `#L${line}` : "");
  return link(files && files + target, place(path, line));
}

function commitLink(repo, sha) {
  const forge = repos.get(repo)?.forge;
  return element("code", link(forge && `${forge}commit/${encodeURIComponent(sha)}`, sha.slice(0, 8)));
}

function findingLink(finding, label) {
  return link(`#finding=${encodeURIComponent(finding.fingerprint)}`, label);
}

const NAME = /(\btfaudit (?:fix|diff|moves|run)\b|\bterraform state (?:mv|list)\b|(?<![\w-])--[a-z][a-z-]+|(?:[\w-]+\/)*\b[A-Za-z][\w-]*(?:(?:[._][\w-]+|\[[\w"*.-]+\])+(?::\d+)?|\(\)))/;

// Sets what is in backticks, and names such as var.zones[0], for_each and toset(), in the code face.
function prose(text) {
  const inCode = (pieces, plain) => pieces.flatMap((piece, index) => (index % 2 ? element("code", piece) : plain(piece)));
  return inCode((text ?? "").split(/`([^`\n]+)`/), (rest) => inCode(rest.split(NAME), (words) => words));
}

// A command, with a button that copies it. The clipboard is not offered to a page served by plain HTTP.
function copyable(text) {
  const code = element("pre", text);
  const button = withProperties(element("button.copy", "Copy"), { type: "button", ariaLive: "polite" });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  });
  button.addEventListener("blur", () => { button.textContent = "Copy"; });
  return element("div.command", code, button);
}

function table(kind, headings, rows) {
  const heading = ([label, cell = "th"]) => withProperties(element(cell, label), { scope: "col" });
  return element(kind, element("thead", element("tr", headings.map(heading))), element("tbody", rows));
}

function rest(total, shown) {
  return total > shown && element("p.muted", `And ${number(total - shown)} more, in findings.json.`);
}
