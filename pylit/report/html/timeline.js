// Draws the time boxes on one axis of time. Each is a bar from the day of its demotion to the day that it is due,
// followed by its grace period, and then by the days that it is overdue. Days are numbers, counted from 1970.
// A box on a skip or a marker has no first day, so its bar comes in from the left edge.

const MILLISECONDS_PER_DAY = 24 * 60 * 60 * 1000;
const NARROW_SCREEN = matchMedia("(max-width: 760px)"); // as in the styles
const STATES = ["overdue", "due", "waiting"];
const FIRST_BOXES = 30;
const MOST_TICKS = 8;
const MOST_TICKS_WHEN_NARROW = 4;

function dayOf(isoDate) {
  return Date.parse(isoDate) / MILLISECONDS_PER_DAY;
}

function dateOf(day) {
  return new Date(day * MILLISECONDS_PER_DAY);
}

function showTimeline() {
  showSection("#boxes", boxes.length + endlessSkips.length + run.problems.length > 0);
  const card = find("#boxes .card");
  card.replaceChildren();
  if (boxes.length) {
    find("#boxes h2 span").textContent = `on ${run.today}: ${countsByState()}`;
    showBoxes(card);
  }
  if (endlessSkips.length) {
    card.append(make(".aside", make("h3", "Skips with no end"), endlessSkips.map(endlessSkipLine)));
  }
  if (run.problems.length) {
    card.append(make(".aside", make("h3", "To put right"), make("pre", run.problems.join("\n"))));
  }
}

function endlessSkipLine({ file, reason, place, owner, link }) {
  const facts = [place, owner].filter(Boolean).join(" · ");
  return make("p", pathName(file), ` ${reason} `, make("span.quiet", facts, boxLink(link)));
}

// Returns text such as "1 overdue, 3 waiting".
function countsByState() {
  const phrases = [];
  for (const state of STATES) {
    const count = boxes.filter((box) => box.state === state).length;
    if (count) phrases.push(`${formatNumber(count)} ${state}`);
  }
  return phrases.join(", ");
}

function showBoxes(card) {
  const axis = makeAxis();
  const testsByFile = Map.groupBy(tests, (test) => test.file);
  const rowOf = (box) => boxRow(box, axis, testsByFile.get(box.file) ?? []);
  card.append(legend(), make(".box.axis", make("div"), track(axis, axisLabels(axis))));
  appendFirstAndRest(card, "all time boxes", boxes, FIRST_BOXES, rowOf);
}

// Names each mark that the chart has.
function legend() {
  const entry = (sample, label) => make("li", make(`span.sample.${sample}`), label);
  const list = make(
    "ul.legend",
    entry("given", "time given"),
    boxes.some((box) => !box.since) && entry("faded", "start not known"),
    entry("graced", "grace period"),
    entry("dotted", "time overdue"),
    boxes.some((box) => box.extensions.length) && entry("extended", "extended"),
    entry("upright", "today"),
    STATES.map((state) => entry(`dot.${state}`, state)),
  );
  list.ariaLabel = "Legend";
  return list;
}

// Returns an axis that takes in today and every box, with a margin at each end.
// Its `percent` gives a day's place from the left, and its `ticks` are the days that get a label.
function makeAxis() {
  const dates = [run.today, ...boxes.flatMap((box) => [box.since ?? box.due, box.overdue])];
  const days = dates.map(dayOf).sort((a, b) => a - b);
  const earliest = days[0];
  const latest = days.at(-1);
  const margin = (latest - earliest) * 0.04 + 2;
  const firstDay = earliest - margin;
  const length = latest + margin - firstDay;
  return { firstDay, ticks: tickDays(firstDay, length), percent: (day) => ((day - firstDay) / length) * 100 };
}

// Returns the first days of evenly spaced months, counted from January.
function tickDays(firstDay, length) {
  const firstYear = dateOf(firstDay).getUTCFullYear();
  const limit = firstDay + length * (NARROW_SCREEN.matches ? 0.82 : 0.9); // a label further right would run off the end
  const step = monthsPerTick(length);
  const startOf = (month) => Date.UTC(firstYear, month) / MILLISECONDS_PER_DAY;
  const ticks = [];
  for (let month = 0; startOf(month) < limit; month += step) {
    if (startOf(month) > firstDay) ticks.push(startOf(month));
  }
  return ticks;
}

function monthsPerTick(days) {
  const mostTicks = NARROW_SCREEN.matches ? MOST_TICKS_WHEN_NARROW : MOST_TICKS;
  for (const months of [1, 2, 3, 6]) {
    if (days / (30 * months) <= mostTicks) return months;
  }
  const years = Math.ceil(days / (365 * mostTicks));
  return 12 * years;
}

function axisLabels(axis) {
  const format = { month: "short", year: "numeric", timeZone: "UTC" };
  const months = axis.ticks.map((day) => {
    const label = make("span.tick", dateOf(day).toLocaleDateString("en", format));
    return placeAt(label, axis, day);
  });
  return [...months, placeAt(make("span.now", "today"), axis, dayOf(run.today))];
}

function placeAt(element, axis, day) {
  return styled(element, { left: `${axis.percent(day)}%` });
}

function placeBetween(element, axis, from, to) {
  return styled(placeAt(element, axis, from), { width: `${axis.percent(to) - axis.percent(from)}%` });
}

// One row of the chart: its contents, over a line for each tick and under a line for today.
function track(axis, contents) {
  const grid = axis.ticks.map((day) => placeAt(make("i.month"), axis, day));
  return make(".track", grid, contents, placeAt(make("i.today"), axis, dayOf(run.today)));
}

// `boxTests` are this run's tests in the box's file: none if it was not run, and several if it has cases.
function boxRow(box, axis, boxTests) {
  const row = make(".box", boxDescription(box, boxTests), track(axis, boxBars(box, axis)));
  row.dataset.state = box.state;
  return row;
}

function boxBars(box, axis) {
  const [due, overdue, today] = [box.due, box.overdue, run.today].map(dayOf);
  const since = box.since ? dayOf(box.since) : axis.firstDay;
  const waiting = placeBetween(make(box.since ? "i.span" : "i.span.no-start"), axis, since, due);
  waiting.title = `${box.since ? `${box.since} to` : "Until"} ${box.due}; overdue from ${box.overdue}`;
  const grace = placeBetween(make("i.grace"), axis, due, overdue);
  const late = today > overdue && placeBetween(make("i.late"), axis, overdue, today);
  const extensions = box.extensions.map(({ on, until, reason }) => {
    const mark = placeAt(make("i.extension"), axis, dayOf(on));
    return withTooltip(mark, `${on}: extended to ${until}: ${reason}`);
  });
  return [waiting, grace, late, ...extensions];
}

function boxDescription(box, boxTests) {
  let name = pathName(box.file);
  if (boxTests.length) name = button(".opener", () => goToTests({ file: box.file }), name);
  const facts = [box.marker && `${box.marker} at ${box.place}`, dueText(box), box.owner].filter(Boolean).join(" · ");
  return make(
    ".about",
    make("div", name, make("span.badge", box.state)),
    make("p", box.reason),
    box.extensions.map(({ on, until, reason }) => make("p.quiet", `Extended on ${on} to ${until}: ${reason}`)),
    make("p.quiet", facts, boxLink(box.link)),
    make("p.standing", standingOnEachLane(box, boxTests)),
  );
}

function dueText(box) {
  return `Due ${box.home ? `in ${box.home} ` : ""}on ${box.due}, ${relativeDay(box.due)}`;
}

// Returns "today", "in 3 days" or "3 days ago".
function relativeDay(isoDate) {
  const days = dayOf(isoDate) - dayOf(run.today);
  if (days === 0) return "today";
  return days > 0 ? `in ${counted(days, "day")}` : `${counted(-days, "day")} ago`;
}

// Only a web address becomes a link. Anything else, such as a ticket's number or a javascript: URL, stays text.
function boxLink(address) {
  if (!address) return null;
  const scheme = /^https?:\/\//i;
  if (!scheme.test(address)) return ` · ${address}`;
  const link = make("a", address.replace(scheme, ""));
  link.href = address;
  link.rel = "noreferrer";
  return [" · ", link];
}

// Shows for each lane the test's worst result in this run, and its passes in a row from the history.
function standingOnEachLane(box, boxTests) {
  const laneNames = new Set(box.streaks.map((streak) => streak.laneName));
  if (boxTests.length) {
    for (const lane of lanes) laneNames.add(lane.name);
  }
  return [...laneNames].map((name) => {
    const onLane = boxTests.flatMap((test) => test.results).filter((result) => result.lane.name === name);
    const worst = worstResult(onLane);
    const streak = box.streaks.find((each) => each.laneName === name);
    const standing = [];
    if (worst) standing.push(badge(worst));
    if (streak?.passes > 0) standing.push(make("span.quiet", `${streak.passes} of ${streak.needed} passes`));
    if (!standing.length) standing.push(make("span.quiet", "not in this run"));
    return make("span", name, standing);
  });
}
