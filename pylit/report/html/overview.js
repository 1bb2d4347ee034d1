// Draws the parts that sum the run up: the header's verdict, the table of tiers by lanes, and the slowest tests.

const SLOWEST_SHOWN = 15;
const VERDICT_SYMBOLS = { passed: "✓", excused: "!", failed: "✕", skipped: "–" };
// The widths, in pixels, that the overview's columns need.
const TIER_WIDTH = 170;
const TALLY_WIDTH = 170;

function showVerdict() {
  const counts = countByKind(results);
  const phrases = counts.map(({ kind, count }) => `${formatNumber(count)} ${kind.label}`);
  const verdict = runVerdict(counts.map(({ kind }) => kind.name));
  document.title = `${run.title}: ${verdict === "excused" ? phrases[0] : run.headline}`;
  find("header").classList.add(verdict);
  find("#mark").textContent = VERDICT_SYMBOLS[verdict];
  find("#title").textContent = `${run.title}:`;
  find("#headline").textContent = verdictInWords(verdict);
  find("#counts").textContent = phrases.join(" · ");
  const size = counted(tests.length, "test") + (hasSeveralLanes ? ` on ${lanes.length} lanes` : "");
  find("#facts").textContent = [size, formatDuration(run.elapsed), run.started].join(" · ");
  find("#remarks").append(...run.remarks.map((remark) => make("p.remark", withCode(remark))));
  find("footer").textContent = `Written by pylit ${run.pylit}`;
}

// Returns the kind that stands for the whole run. One in which every test was skipped is not shown as a pass.
function runVerdict(kindNames) {
  if (!run.ok) return "failed";
  if (kindNames.includes("excused")) return "excused";
  return kindNames.some((name) => name !== "skipped") ? "passed" : "skipped";
}

function verdictInWords(verdict) {
  if (verdict === "skipped") return "no test ran, so this run does not block";
  if (verdict !== "failed") return "this run does not block";
  const hasBlockingFailure = results.some((result) => result.kind.name === "failed");
  return hasBlockingFailure ? "this run blocks" : "this run blocks, since it is incomplete";
}

function showOverview() {
  const resultsByTier = Map.groupBy(results, (result) => result.test.tier);
  const rows = tiers.map((tier) => overviewRow(tier, resultsByTier.get(tier) ?? [], tier.name));
  if (resultsByTier.has(undefined)) {
    const name = tiers.length ? NO_TIER : "All tests";
    rows.push(overviewRow({ name, blocks: true }, resultsByTier.get(undefined), tiers.length ? NO_TIER : ""));
  }
  const head = make("thead", make("tr", make("th", "Tier"), lanes.map(laneHeading)));
  const table = make("table", head, make("tbody", rows));
  find("#overview .card").append(stackWhenNarrow(table, TIER_WIDTH + TALLY_WIDTH * lanes.length));
}

function laneHeading({ name, toolchain }) {
  const [firstLine] = toolchain.split("\n");
  return withTooltip(make("th", `Lane ${name}`, make("span.toolchain", firstLine)), toolchain);
}

function overviewRow(tier, tierResults, tierFilter) {
  const label = make("td", make("b", tier.name), !tier.blocks && make("span.toolchain", "does not block"));
  const columns = lanes.map((lane) => {
    const counts = countByKind(tierResults.filter((result) => result.lane === lane));
    const laneName = hasSeveralLanes ? lane.name : "";
    return labelledCell("", laneName, tally(counts, { tier: tierFilter, lane: laneName }));
  });
  return make("tr", label, columns);
}

// A bar with a coloured part for each kind, and under it a link to the tests of each kind.
function tally(counts, filters) {
  if (!counts.length) return make("span.quiet", "no results");
  const parts = counts.map(({ kind, count }) => styled(make(`i.${kind.name}`), { flexGrow: count }));
  const links = counts.map(({ kind, count }) => {
    const showThoseTests = () => goToTests({ ...filters, result: [kind.name] });
    return button(`.opener.${kind.name}`, showThoseTests, make("b", formatNumber(count)), ` ${kind.label}`);
  });
  return [make(".meter", parts), make(".tally", links)];
}

function showSlowest() {
  const timed = results.filter((result) => result.seconds > 0).sort((a, b) => b.seconds - a.seconds);
  showSection("#slowest", timed.length > 0);
  if (!timed.length) return;

  const slowest = timed.slice(0, SLOWEST_SHOWN);
  const total = totalSeconds(timed);
  const percent = Math.round((totalSeconds(slowest) / total) * 100);
  find("#slowest h2 span").textContent = `${percent}% of the ${formatDuration(total)} spent in tests`;
  find("#slowest .card").append(...slowest.map((result) => slowRow(result, slowest[0].seconds)));
}

function totalSeconds(timed) {
  return timed.reduce((total, result) => total + result.seconds, 0);
}

function slowRow(result, longest) {
  const laneName = hasSeveralLanes ? result.lane.name : "";
  const showResult = () => goToTests({ test: result.test.name, lane: laneName });
  const lane = laneName && make("span.quiet", ` @${laneName}`);
  const name = button(".opener", showResult, pathName(result.test.name), lane);
  const bar = make(isFailure(result) ? `i.${result.kind.name}` : "i");
  bar.style.width = `${(result.seconds / longest) * 100}%`;
  return make(".slow", name, make("div", bar), make("span.time", formatDuration(result.seconds)));
}
