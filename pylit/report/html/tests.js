// The table of tests by lanes, and its filters. Only the rows that have been asked for are on the page.

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
const pickedKinds = new Set();
let matching = [];
let rowsShown = 0;

function setUpTests() {
  run.tiers.forEach(([name], tier) => find("#tier").append(new Option(name, tier)));
  run.lanes.forEach(([name], lane) => find("#lane").append(new Option(name, lane)));
  find("#tier").hidden = !run.tiers.length;
  find("#lane").hidden = find("#differ-label").hidden = run.lanes.length < 2;
  for (const id of ["#search", "#tier", "#lane", "#differ"]) find(id).oninput = showTests;
  find("#more").onclick = () => addRows(MORE_ROWS);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    find("#search").focus();
  });
  showTests();
}

// Sets every filter, for a link from another part of the page.
function goToTests({ search = "", tier = "", lane = "", kind }) {
  find("#search").value = search;
  find("#tier").value = tier;
  find("#lane").value = lane;
  find("#differ").checked = false;
  pickedKinds.clear();
  if (kind !== undefined) pickedKinds.add(kind);
  showTests();
  find("#tests").scrollIntoView();
}

function shownLanes() {
  const lane = find("#lane").value;
  return lane ? [Number(lane)] : run.lanes.map((_, index) => index);
}

function showTests() {
  const lanes = shownLanes();
  const cellsOf = (test) => lanes.map((lane) => test.cells[lane]).filter(Boolean);
  const candidates = tests.filter(passesFilters());
  const counts = run.kinds.map(() => 0);
  for (const test of candidates) for (const cell of cellsOf(test)) counts[cell.kind]++;
  const picked = (cell) => !pickedKinds.size || pickedKinds.has(cell.kind);
  matching = candidates.filter((test) => cellsOf(test).some(picked));

  showKinds(counts);
  const heads = lanes.map((lane) => make("th.lane", run.lanes.length > 1 ? laneName(lane) : "Result"));
  find("#matrix thead").replaceChildren(make("tr", make("th", "Test"), heads, make("th.time", "Time")));
  find("#matrix tbody").replaceChildren();
  fitColumns(find("#matrix"), lanes.length);
  const part = matching.length < tests.length ? `${number(matching.length)} of ` : "";
  find("#count").textContent = part + number(tests.length);
  find("#nothing").hidden = matching.length > 0;
  rowsShown = 0;
  addRows(FIRST_ROWS);
  if (matching.length && cellsOf(matching[0]).some(isFailure)) find("#matrix tbody .opener")?.click();
}

function passesFilters() {
  const words = find("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const tier = find("#tier").value;
  const differ = find("#differ").checked;
  return (test) =>
    (!tier || test.tier === Number(tier)) &&
    (!differ || test.cells.some((cell) => cell?.code !== test.cells[0]?.code)) &&
    words.every((word) => searchText(test).includes(word));
}

function searchText(test) {
  test.searchText ??= [test.name, test.file, ...test.cells.map((cell) => cell?.detail?.gist)].join("\n").toLowerCase();
  return test.searchText;
}

// The buttons are made once, so that one keeps the focus when it is pressed.
function showKinds(counts) {
  const group = find("#kinds");
  const toggle = (kind) => {
    if (!pickedKinds.delete(kind)) pickedKinds.add(kind);
    showTests();
  };
  run.kinds.forEach(([name, label], kind) => {
    const chip = group.children[kind] ?? group.appendChild(button(`.chip.${name}`, () => toggle(kind)));
    chip.replaceChildren(make("b", number(counts[kind])), ` ${label}`);
    chip.hidden = !counts[kind] && !pickedKinds.has(kind);
    chip.setAttribute("aria-pressed", pickedKinds.has(kind));
  });
}

function addRows(count) {
  find("#matrix tbody").append(...matching.slice(rowsShown, rowsShown + count).map(testRow));
  rowsShown = Math.min(rowsShown + count, matching.length);
  const left = matching.length - rowsShown;
  find("#more").hidden = !left;
  find("#more").textContent = left > MORE_ROWS ? `Show ${MORE_ROWS} more of ${number(left)}` : `Show ${left} more`;
}

function testRow(test) {
  const cells = shownLanes().map((lane) => test.cells[lane]);
  const present = cells.filter(Boolean);
  const gravest = present.filter((cell) => cell.detail?.text).sort((a, b) => a.kind - b.kind)[0];
  const row = make("tr.test");
  const opener = (selector, cell, ...children) =>
    cell?.detail?.text
      ? button(`${selector}.opener`, () => toggleDetail(row, cell), ...children)
      : make(selector, ...children);
  const seconds = Math.max(...present.map((cell) => cell.seconds));
  row.append(
    make("td", opener(".name", gravest, pathName(test.name), gravest && make("span.gist.quiet", gravest.detail.gist))),
    ...cells.map((cell) => make("td.lane", cell ? opener("", cell, badge(cell)) : make("span.quiet", "no result"))),
    make("td.time.quiet", seconds > 0 && duration(seconds)),
  );
  return row;
}

function toggleDetail(row, cell) {
  if (row.openCell) row.nextSibling.remove();
  row.openCell = row.openCell === cell ? null : cell;
  row.querySelector(".name").setAttribute("aria-expanded", Boolean(row.openCell));
  if (!row.openCell) return;
  const heading = run.lanes.length > 1 && make("h3", badge(cell), ` on ${laneName(cell.lane)}`);
  const holder = make("td", heading, explanation(cell));
  holder.colSpan = row.children.length;
  row.after(make("tr.detail", holder));
  focusPanes(holder);
}
