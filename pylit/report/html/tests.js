// Draws the table of tests by lanes, and its filters.
// A run may have tens of thousands of tests, so rows are added to the page only as the user asks for more.

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
// The widths, in pixels, that the table's columns need.
const NAME_AND_TIME_WIDTH = 420;
const LANE_WIDTH = 132;

const NO_FILTERS = { search: "", tier: "", lane: "", differ: "", result: [], cause: "", test: "", file: "" };

// For each test that passes the filters, those of its results that do.
let matches = [];

function setUpFilters() {
  for (const tier of tiers) find("#tier").append(new Option(tier.name, tier.name));
  if (tests.some((test) => !test.tier)) find("#tier").append(new Option(NO_TIER, NO_TIER));
  for (const lane of lanes) find("#lane").append(new Option(lane.name, lane.name));
  for (const kind of kinds) find("#kinds").append(button(`.chip.${kind.name}`, () => toggleKind(kind)));
  find("#tier").hidden = !tiers.length;
  find("#lane").hidden = !hasSeveralLanes;
  find("#differ-label").hidden = !hasSeveralLanes;

  find("#search").oninput = ({ target }) => {
    const isTyping = Boolean(view.search && target.value);
    changeFilters({ search: target.value }, { amends: isTyping });
  };
  find("#tier").oninput = ({ target }) => changeFilters({ tier: target.value });
  find("#lane").oninput = ({ target }) => changeFilters({ lane: target.value });
  find("#differ").oninput = ({ target }) => changeFilters({ differ: target.checked ? "yes" : "" });
  find("#more").onclick = showMoreRows;
  addEventListener("keydown", focusSearchOnSlash);
}

function focusSearchOnSlash(event) {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  find("#search").focus();
}

function toggleKind({ name }) {
  changeFilters({ result: withKey(view.result, name, !view.result.includes(name)) });
}

// Other filters give other rows. So the table starts afresh, with only its first failure open.
function changeFilters(filters, options) {
  const keysInTable = [...document.querySelectorAll("#matrix [data-key]")].map((part) => part.dataset.key);
  const open = view.open.filter((key) => !keysInTable.includes(key));
  changeView({ ...filters, rows: "", open, shut: [], at: "tests" }, options);
  showTests();
}

// Follows a link from another part of the page. The filters that the link does not set are cleared.
function goToTests(filters) {
  changeFilters({ ...NO_FILTERS, ...filters });
  find("#tests").scrollIntoView();
  moveFocusTo(find("#matrix .name"));
}

// Draws the filters and the table anew, from the view.
function showTests() {
  // The buttons of the kinds count what passes the other filters, so that picking one does not zero the rest.
  const candidates = filterResults();
  const kept = candidates.filter((result) => !view.result.length || view.result.includes(result.kind.name));
  matches = [...Map.groupBy(kept, (result) => result.test).values()];
  showFilters(countByKind(candidates));

  const headings = shownLanes().map((lane) => make("th.lane", hasSeveralLanes ? lane.name : "Result"));
  find("#matrix thead").replaceChildren(make("tr", make("th", "Test"), headings, make("th.time", "Time")));
  find("#matrix tbody").replaceChildren();
  stackWhenNarrow(find("#matrix"), NAME_AND_TIME_WIDTH + LANE_WIDTH * headings.length);
  const total = formatNumber(tests.length);
  find("#count").textContent = matches.length < tests.length ? `${formatNumber(matches.length)} of ${total}` : total;
  find("#nothing").hidden = matches.length > 0;
  addRows(0, rowCount());
}

function rowCount() {
  return Math.max(Number(view.rows) || 0, FIRST_ROWS);
}

// The controls are changed in place, so that the one that was just used keeps the focus.
function showFilters(counts) {
  if (find("#search").value !== view.search) find("#search").value = view.search;
  find("#tier").value = view.tier;
  find("#lane").value = view.lane;
  find("#differ").checked = Boolean(view.differ);
  for (const kind of kinds) {
    const count = counts.find((each) => each.kind === kind)?.count ?? 0;
    const isPicked = view.result.includes(kind.name);
    const kindButton = find("#kinds").children[kind.rank];
    kindButton.replaceChildren(make("b", formatNumber(count)), ` ${kind.label}`);
    kindButton.hidden = !count && !isPicked;
    kindButton.ariaPressed = isPicked;
  }
  find("#limits").replaceChildren(...["cause", "test", "file"].filter((name) => view[name]).map(limitButton));
}

// A filter that a link has set has no control of its own. This button names it, and removes it.
function limitButton(name) {
  const summary = name === "cause" && causes.find((cause) => cause.id === view.cause)?.summary;
  const remove = () => {
    changeFilters({ [name]: "" });
    moveFocusTo(find("#tests h2"));
  };
  const label = [`Only the ${name} `, make("b", withCode(summary || view[name])), " ✕"];
  return withTooltip(button(".chip.limit", remove, ...label), "Remove this filter");
}

function showMoreRows() {
  const shown = rowCount();
  changeView({ rows: String(shown + MORE_ROWS) }, { amends: true });
  const [firstNew] = addRows(shown, rowCount());
  moveFocusTo(firstNew.querySelector(".name"));
}

// Adds the rows from `start` up to `end`, and returns them.
function addRows(start, end) {
  const onLanes = shownLanes();
  const rows = matches.slice(start, end).map((kept) => {
    const row = testRow(kept, onLanes);
    find("#matrix tbody").append(row);
    showExplanation(row, openResult(kept, onLanes));
    return row;
  });
  const left = matches.length - end;
  const more = find("#more");
  more.hidden = left <= 0;
  more.textContent = left > MORE_ROWS ? `Show ${MORE_ROWS} more of ${formatNumber(left)}` : `Show ${left} more`;
  return rows;
}

// Returns the result of a row that the view has open, if any. A failure in the first row opens unless it was shut.
function openResult(kept, onLanes) {
  const shown = kept[0].test.results.filter((result) => onLanes.includes(result.lane) && hasExplanation(result));
  const chosen = shown.find((result) => isOpen(resultName(result)));
  if (chosen || kept !== matches[0]) return chosen;
  const worst = worstResult(kept);
  const opensByItself = hasExplanation(worst) && (isFailure(worst) || view.test);
  return opensByItself && !view.shut.includes(worst.test.name) ? worst : undefined;
}

// A click on a verdict opens that lane's explanation. A click on the name opens the worst that the filters keep.
function testRow(kept, onLanes) {
  const { test } = kept[0];
  const row = make("tr.test");
  const worst = worstResult(kept.filter(hasExplanation));
  const gist = worst && make("span.gist.quiet", withCode(worst.detail.gist));
  row.append(make("td", explanationOpener(".name", row, worst, pathName(test.name), gist)));

  let seconds = 0;
  for (const lane of onLanes) {
    const result = resultOn(test, lane);
    const verdict = result ? explanationOpener("", row, result, badge(result)) : make("span.quiet", "no result");
    row.append(labelledCell(".lane", hasSeveralLanes && lane.name, verdict));
    seconds = Math.max(seconds, result?.seconds ?? 0);
  }
  row.append(make("td.time.quiet", seconds > 0 && formatDuration(seconds)));
  return row;
}

function hasExplanation(result) {
  return Boolean(result?.detail?.text);
}

// Returns a button that opens the result's explanation, or a plain element if there is none to open.
function explanationOpener(classes, row, result, ...children) {
  if (!hasExplanation(result)) return make(classes, ...children);
  return button(`${classes}.opener`, () => toggleExplanation(row, result), ...children);
}

function toggleExplanation(row, result) {
  const opens = row.openResult !== result;
  const key = resultName(result);
  const others = view.open.filter((each) => !row.openResult || each !== resultName(row.openResult));
  const isFirstRow = !row.previousSibling;
  const shut = isFirstRow ? withKey(view.shut, result.test.name, !opens) : view.shut;
  changeView({ open: withKey(others, key, opens), shut, at: opens ? key : "tests" });
  showExplanation(row, opens ? result : undefined);
}

// A row has at most one explanation open, in the row after it. `row.openResult` is the result that it explains.
function showExplanation(row, result) {
  if (row.openResult) row.nextSibling.remove();
  row.openResult = result;
  row.querySelector("button.name")?.setAttribute("aria-expanded", Boolean(result));
  if (!result) return;
  const key = resultName(result);
  const heading = hasSeveralLanes && make("h3", badge(result), ` on ${result.lane.name}`);
  const holder = make("td", heading, explanation(result.detail, key));
  holder.colSpan = row.children.length;
  row.after(keyed(make("tr.detail", holder), key));
  scrollPanesToFailure(holder);
}
