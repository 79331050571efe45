// The address holds the filters and the opened finding, so that a view can be sent to someone.
const FILTERS = ["search", "repo", "owner", "rule", "severity", "status", "fix"];
const controls = byId("filters").elements;

const chosenFilters = () => Object.fromEntries(FILTERS.map((name) => [name, controls[name].value]));

function addressOf(values) {
  const readable = (value) => encodeURIComponent(value).replaceAll("%2F", "/").replaceAll("%40", "@");
  const pairs = Object.entries(values).filter(([, value]) => value);
  return `#${pairs.map(([name, value]) => `${name}=${readable(value)}`).join("&")}`;
}

function readAddress() {
  const pairs = [...new URLSearchParams(location.hash.slice(1))];
  return new Map(pairs.map(([name, value]) => [name.trim().toLowerCase(), value]));
}

// People type addresses: in any case, without the @, and with a + that arrives here as a space.
const loosely = (text) => text.toLowerCase().replaceAll("+", " ").trim().replace(/^@/, "");

// An address may name an owner who has nothing left. Showing everybody's findings would mislead.
function choose(control, value) {
  if (!control.options) {
    control.value = value;
    return;
  }
  control.querySelector(".unknown")?.remove();
  const options = [...control.options];
  const option = options.find((each) => each.value === value)
    ?? options.find((each) => loosely(each.value) === loosely(value))
    ?? control.appendChild(withProperties(new Option(value, value), { className: "unknown" }));
  option.selected = true;
}

function setFilters(values) {
  for (const name of FILTERS) choose(controls[name], values.get(name) ?? "");
}
