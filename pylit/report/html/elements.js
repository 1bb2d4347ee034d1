// Makes elements and formats numbers, for the other scripts.
// All of the run's text reaches the page as text nodes or attributes, and is never parsed as HTML.

// The widths, in pixels, below which a table of lanes scrolls sideways.
const NAME_COLUMN_WIDTH = 380;
const LANE_COLUMN_WIDTH = 132;

function find(selector) {
  return document.querySelector(selector);
}

// make("td.name.quiet", "text", child) gives <td class="name quiet">. With no tag, the element is a div.
// A child may be an array of children. One that is null, false or "" is left out, so `condition && child` works.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

function button(classes, onClick, ...children) {
  const element = make(`button${classes}`, ...children);
  element.type = "button";
  element.onclick = onClick;
  return element;
}

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

function withTooltip(element, text) {
  element.title = text;
  return element;
}

// Shows or hides a section of the page together with its link in the header.
function showSection(id, isShown) {
  find(id).hidden = !isShown;
  find(`nav [href='${id}']`).hidden = !isShown;
}

function fitColumns(table, laneCount) {
  return styled(table, { minWidth: `${NAME_COLUMN_WIDTH + LANE_COLUMN_WIDTH * laneCount}px` });
}

// A cell's verdict, such as PASS, or FAIL 2/5 under --repeat.
function badge(cell) {
  const element = make(`span.badge.${kindName(cell.kind)}`, cell.code, cell.share && ` ${cell.share}`);
  return withTooltip(element, kinds[cell.kind].label);
}

// A path, with its folders in a quieter colour. A slash inside a case, as in a.c[dir=x/y], does not end a folder.
function pathName(path) {
  const [beforeCase] = path.split("[");
  const nameStart = beforeCase.lastIndexOf("/") + 1;
  return make("span.path", make("span.quiet", path.slice(0, nameStart)), path.slice(nameStart));
}

function formatNumber(value) {
  return value.toLocaleString("en");
}

function counted(value, noun) {
  return `${formatNumber(value)} ${noun}${value === 1 ? "" : "s"}`;
}

function formatDuration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const wholeSeconds = Math.round(seconds);
  const minutes = Math.floor(wholeSeconds / 60);
  if (minutes < 60) return `${minutes} min ${wholeSeconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
