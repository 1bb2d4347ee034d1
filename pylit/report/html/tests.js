// Draws the table of tests by lanes, and its filters.
// A run may have tens of thousands of tests, so rows are added to the page only as the user asks for more.

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
const ANY = ""; // the value of "All tiers" and of "All lanes"

const pickedKinds = new Set(); // if it is empty, every kind is shown
let matchingTests = [];
let rowsShown = 0;

function setUpTests() {
  tiers.forEach((tier, index) => find("#tier").append(new Option(tier.name, index)));
  lanes.forEach((lane, index) => find("#lane").append(new Option(lane.name, index)));
  find("#tier").hidden = !tiers.length;
  find("#lane").hidden = !hasSeveralLanes;
  find("#differ-label").hidden = !hasSeveralLanes;
  kinds.forEach(({ name }, kind) => find("#kinds").append(button(`.chip.${name}`, () => toggleKind(kind))));
  for (const id of ["#search", "#tier", "#lane", "#differ"]) find(id).oninput = showTests;
  find("#more").onclick = () => addRows(MORE_ROWS);
  addEventListener("keydown", focusSearchOnSlash);
  showTests();
}

function focusSearchOnSlash(event) {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  find("#search").focus();
}

function toggleKind(kind) {
  if (pickedKinds.has(kind)) pickedKinds.delete(kind);
  else pickedKinds.add(kind);
  showTests();
}

// Follows a link from another part of the page. The filters that the link does not set are cleared.
function goToTests({ search = "", tier = ANY, lane = ANY, kind }) {
  find("#search").value = search;
  find("#tier").value = tier;
  find("#lane").value = lane;
  find("#differ").checked = false;
  pickedKinds.clear();
  if (kind !== undefined) pickedKinds.add(kind);
  showTests();
  find("#tests").scrollIntoView();
}

// Draws the table anew, after any filter has changed.
function showTests() {
  const laneIndexes = shownLanes();
  // The buttons of the kinds count the tests that pass the other filters, so that picking one does not zero the rest.
  const candidates = filterTests();
  updateKindButtons(countByKind(candidates, laneIndexes));
  const isPicked = (cell) => !pickedKinds.size || pickedKinds.has(cell.kind);
  matchingTests = candidates.filter((test) => cellsOn(test, laneIndexes).some(isPicked));

  const headings = laneIndexes.map((lane) => make("th.lane", hasSeveralLanes ? lanes[lane].name : "Result"));
  find("#matrix thead").replaceChildren(make("tr", make("th", "Test"), headings, make("th.time", "Time")));
  find("#matrix tbody").replaceChildren();
  fitColumns(find("#matrix"), laneIndexes.length);
  const total = formatNumber(tests.length);
  const isFiltered = matchingTests.length < tests.length;
  find("#count").textContent = isFiltered ? `${formatNumber(matchingTests.length)} of ${total}` : total;
  find("#nothing").hidden = matchingTests.length > 0;
  rowsShown = 0;
  addRows(FIRST_ROWS);

  const startsWithFailure = matchingTests.length > 0 && cellsOn(matchingTests[0], laneIndexes).some(isFailure);
  if (startsWithFailure) find("#matrix tbody .opener")?.click();
}

function shownLanes() {
  const picked = find("#lane").value;
  return picked === ANY ? [...lanes.keys()] : [Number(picked)];
}

// Returns the test's cells on those lanes, without the lanes that have no result.
function cellsOn(test, laneIndexes) {
  return laneIndexes.map((lane) => test.cells[lane]).filter(Boolean);
}

// Returns, for each kind, how many results those tests have of it on those lanes.
function countByKind(someTests, laneIndexes) {
  const counts = kinds.map(() => 0);
  for (const test of someTests) {
    for (const cell of cellsOn(test, laneIndexes)) counts[cell.kind]++;
  }
  return counts;
}

// Returns the tests that pass the search, the tier and "Lanes differ".
function filterTests() {
  const words = find("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const tier = find("#tier").value;
  const onlyDiffering = find("#differ").checked;
  return tests.filter((test) => {
    if (tier !== ANY && test.tier !== Number(tier)) return false;
    if (onlyDiffering && !lanesDiffer(test)) return false;
    return words.every((word) => searchText(test).includes(word));
  });
}

function lanesDiffer(test) {
  return test.cells.some((cell) => cell?.code !== test.cells[0]?.code);
}

// The search looks in a test's name, its file and the gists of its results.
function searchText(test) {
  test.searchText ??= [test.name, test.file, ...test.cells.map((cell) => cell?.detail?.gist)].join("\n").toLowerCase();
  return test.searchText;
}

// The buttons are changed in place, so that the one that was just pressed keeps the focus.
function updateKindButtons(counts) {
  kinds.forEach(({ label }, kind) => {
    const kindButton = find("#kinds").children[kind];
    kindButton.replaceChildren(make("b", formatNumber(counts[kind])), ` ${label}`);
    kindButton.hidden = !counts[kind] && !pickedKinds.has(kind);
    kindButton.setAttribute("aria-pressed", pickedKinds.has(kind));
  });
}

function addRows(count) {
  const added = matchingTests.slice(rowsShown, rowsShown + count);
  find("#matrix tbody").append(...added.map(testRow));
  rowsShown += added.length;
  const left = matchingTests.length - rowsShown;
  const more = find("#more");
  more.hidden = !left;
  more.textContent = left > MORE_ROWS ? `Show ${MORE_ROWS} more of ${formatNumber(left)}` : `Show ${left} more`;
}

// A click on a verdict opens that lane's explanation. A click on the name opens the worst lane's.
function testRow(test) {
  const row = make("tr.test");
  const laneIndexes = shownLanes();
  const cells = cellsOn(test, laneIndexes);

  const worst = worstCell(cells.filter(hasExplanation));
  const gist = worst && make("span.gist.quiet", worst.detail.gist);
  row.append(make("td", explanationOpener(".name", row, worst, pathName(test.name), gist)));

  for (const lane of laneIndexes) {
    const cell = test.cells[lane];
    const verdict = cell ? explanationOpener("", row, cell, badge(cell)) : make("span.quiet", "no result");
    row.append(make("td.lane", verdict));
  }

  const seconds = Math.max(...cells.map((cell) => cell.seconds));
  row.append(make("td.time.quiet", seconds > 0 && formatDuration(seconds)));
  return row;
}

function hasExplanation(cell) {
  return Boolean(cell?.detail?.text);
}

// Returns a button that opens the cell's explanation, or a plain element if there is none to open.
function explanationOpener(classes, row, cell, ...children) {
  if (!hasExplanation(cell)) return make(classes, ...children);
  return button(`${classes}.opener`, () => toggleExplanation(row, cell), ...children);
}

// A row has at most one explanation open, in the row after it. `row.openCell` is the cell that it explains.
function toggleExplanation(row, cell) {
  if (row.openCell) row.nextSibling.remove();
  row.openCell = row.openCell === cell ? null : cell;
  row.querySelector(".name").setAttribute("aria-expanded", Boolean(row.openCell));
  if (!row.openCell) return;
  const heading = hasSeveralLanes && make("h3", badge(cell), ` on ${lanes[cell.lane].name}`);
  const holder = make("td", heading, explanation(cell));
  holder.colSpan = row.children.length;
  row.after(make("tr.detail", holder));
  scrollPanesToFailure(holder);
}
