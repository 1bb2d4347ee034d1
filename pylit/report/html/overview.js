// Draws the parts that sum the run up: the header's verdict, the table of tiers by lanes, and the slowest tests.

const SLOWEST_SHOWN = 15;
const VERDICT_SYMBOLS = { passed: "✓", failed: "✕", skipped: "–" };

function showVerdict() {
  const verdict = runVerdict();
  document.title = `${run.title}: ${run.headline}`;
  find("header").classList.add(verdict);
  find("#mark").textContent = VERDICT_SYMBOLS[verdict];
  find("#title").textContent = run.title;
  find("#headline").textContent = run.headline;
  const size = counted(tests.length, "test") + (hasSeveralLanes ? ` on ${lanes.length} lanes` : "");
  find("#facts").textContent = [size, formatDuration(run.elapsed), run.started].join(" · ");
  find("#remarks").append(...run.remarks.map((remark) => make("p.remark", remark)));
  find("footer").textContent = `Written by pylit ${run.pylit}`;
}

// A run in which every test was skipped is not shown as a pass.
function runVerdict() {
  if (!run.ok) return "failed";
  const ran = (cell) => cell && kindName(cell.kind) !== "skipped";
  return tests.some((test) => test.cells.some(ran)) ? "passed" : "skipped";
}

function showOverview() {
  const rows = tiers.map((tier, index) => {
    const tierTests = tests.filter((test) => test.tier === index);
    return overviewRow(tier, tierTests, index);
  });
  const testsWithNoTier = tests.filter((test) => test.tier < 0);
  if (testsWithNoTier.length) {
    const name = tiers.length ? "No tier" : "All tests";
    rows.push(overviewRow({ name, blocks: true }, testsWithNoTier, ANY));
  }
  const head = make("thead", make("tr", make("th", "Tier"), lanes.map(laneHeading)));
  const table = make("table", head, make("tbody", rows));
  find("#overview .card").append(fitColumns(table, lanes.length));
}

function laneHeading({ name, toolchain }) {
  const [firstLine] = toolchain.split("\n");
  return withTooltip(make("th", `Lane ${name}`, make("span.toolchain", firstLine)), toolchain);
}

function overviewRow(tier, tierTests, tierFilter) {
  const label = make("td", make("b", tier.name), !tier.blocks && make("span.toolchain", "does not block"));
  const columns = lanes.map((_, lane) => {
    const counts = countByKind(tierTests, [lane]);
    const filters = { tier: tierFilter, lane: hasSeveralLanes ? lane : ANY };
    return make("td", tally(counts, filters));
  });
  return make("tr", label, columns);
}

// A bar with a coloured part for each kind, and under it a link to the tests of each kind.
function tally(counts, filters) {
  const parts = [];
  const links = [];
  counts.forEach((count, kind) => {
    if (!count) return;
    const { name, label } = kinds[kind];
    const showThoseTests = () => goToTests({ ...filters, kind });
    parts.push(styled(make(`i.${name}`), { flexGrow: count }));
    links.push(button(`.opener.${name}`, showThoseTests, make("b", formatNumber(count)), ` ${label}`));
  });
  if (!parts.length) return make("span.quiet", "no results");
  return [make(".meter", parts), make(".tally", links)];
}

function showSlowest() {
  const timed = [];
  for (const test of tests) {
    for (const cell of test.cells) {
      if (cell?.seconds > 0) timed.push({ test, cell });
    }
  }
  showSection("#slowest", timed.length > 0);
  if (!timed.length) return;

  timed.sort((a, b) => b.cell.seconds - a.cell.seconds);
  const slowest = timed.slice(0, SLOWEST_SHOWN);
  const total = totalSeconds(timed);
  const percent = Math.round((totalSeconds(slowest) / total) * 100);
  find("#slowest h2 span").textContent = `${percent}% of the ${formatDuration(total)} spent in tests`;
  const longest = slowest[0].cell.seconds;
  find("#slowest .card").append(...slowest.map(({ test, cell }) => slowRow(test, cell, longest)));
}

function totalSeconds(timed) {
  return timed.reduce((total, { cell }) => total + cell.seconds, 0);
}

function slowRow(test, cell, longest) {
  const lane = hasSeveralLanes && make("span.quiet", ` @${lanes[cell.lane].name}`);
  const name = button(".opener", () => goToTests({ search: test.name }), pathName(test.name), lane);
  const bar = make(isFailure(cell) ? `i.${kindName(cell.kind)}` : "i");
  bar.style.width = `${(cell.seconds / longest) * 100}%`;
  return make(".slow", name, make("div", bar), make("span.time", formatDuration(cell.seconds)));
}
