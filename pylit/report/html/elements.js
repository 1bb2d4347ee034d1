// The run's data, and the one way in which elements are made. A string always becomes a text node.

const run = JSON.parse(document.getElementById("data").textContent);

const tests = run.tests.map(([name, tier, cells, file]) => ({
  name,
  tier,
  file,
  cells: cells.map((cell, lane) => {
    if (!cell) return null;
    const [kind, code, seconds, detail, share] = cell;
    return { kind, code, seconds, detail: run.details[detail], share, lane };
  }),
}));

const kindName = (kind) => run.kinds[kind][0];
const laneName = (lane) => run.lanes[lane][0];
const isFailure = (cell) => ["failed", "excused"].includes(kindName(cell.kind));
const find = (selector) => document.querySelector(selector);
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// make("td.name", "text", child). Children that are null, false or empty are left out.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

function button(selector, onClick, ...children) {
  return Object.assign(make(`button${selector}`, ...children), { type: "button", onclick: onClick });
}

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

// A table of many lanes scrolls sideways, and keeps room for its names.
function fitColumns(table, lanes) {
  return styled(table, { minWidth: `${380 + 132 * lanes}px` });
}

function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

function badge(cell) {
  const element = make(`span.badge.${kindName(cell.kind)}`, cell.code, cell.share && ` ${cell.share}`);
  element.title = run.kinds[cell.kind][1];
  return element;
}

// A path, with its folders in a quieter colour.
function pathName(path) {
  const cut = path.lastIndexOf("/", path.includes("[") ? path.indexOf("[") : path.length) + 1;
  return make("span.path", make("span.quiet", path.slice(0, cut)), path.slice(cut));
}
