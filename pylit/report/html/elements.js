// Makes elements and formats numbers, for the other scripts.
// All of the run's text reaches the page as text nodes or attributes, and is never parsed as HTML.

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

// Moves the focus to an element, which need not be a control, and brings it into view.
function moveFocusTo(element) {
  if (!element.matches("button, input, summary")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

// A table that needs that many pixels is stacked in less: each row becomes a block, and each cell names its column.
// So the page never scrolls sideways, on a phone or with a dozen lanes.
function stackWhenNarrow(table, neededWidth) {
  table.dataset.neededWidth = neededWidth;
  restack(table);
  return table;
}

function restack(table) {
  table.classList.toggle("stacked", find("main").clientWidth < Number(table.dataset.neededWidth));
}

// A cell that says which column it is in, for when its table is stacked.
function labelledCell(selector, label, ...children) {
  const cell = make(`td${selector}`, ...children);
  if (label) cell.dataset.label = label;
  return cell;
}

// A result's verdict, such as PASS, or FAIL 2/5 under --repeat.
function badge(result) {
  const element = make(`span.badge.${result.kind.name}`, result.code, result.share && ` ${result.share}`);
  return withTooltip(element, result.kind.label);
}

// pylit's messages quote text between backticks, so every second part of one is code.
function withCode(message) {
  const parts = message.split("`");
  const isBalanced = parts.length % 2 === 1;
  return isBalanced ? parts.map((part, index) => (index % 2 === 1 ? make("code", part) : part)) : [message];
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
