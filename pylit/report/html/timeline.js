// The time boxes on one axis: each from its demotion to the day it is due, and then its grace.

const DAY = 86400000;
const FIRST_BOXES = 30;
const dayOf = (text) => Date.parse(text) / DAY;

function showTimeline() {
  const section = find("#boxes");
  const { boxes, problems } = run;
  section.hidden = find("nav [href='#boxes']").hidden = !boxes.length && !problems.length;
  const states = ["overdue", "due", "waiting"].map((state) => [
    state,
    boxes.filter((box) => box.state === state).length,
  ]);
  const facts = states.filter(([, count]) => count).map(([state, count]) => `${number(count)} ${state}`);
  section.querySelector("h2 span").textContent = facts.length ? `${facts.join(", ")} on ${run.today}` : "";
  const card = section.querySelector(".card");
  if (boxes.length) {
    const scale = scaleFor(boxes);
    const results = Map.groupBy(tests, (test) => test.file);
    const rowsOf = (some) => some.map((box) => boxRow(box, scale, results.get(box.file) ?? []));
    card.append(make(".box.axis", make(""), track(scale, tickLabels(scale))), ...rowsOf(boxes.slice(0, FIRST_BOXES)));
    const rest = boxes.slice(FIRST_BOXES);
    const more = button(".foot", () => more.replaceWith(make("", rowsOf(rest))), `Show ${number(rest.length)} more`);
    if (rest.length) card.append(more);
  }
  if (problems.length) card.append(make(".problems", make("h3", "To put right"), make("pre", problems.join("\n"))));
}

// Gives a day's place in percent, and the first days of the months that are worth a label.
function scaleFor(boxes) {
  const days = [run.today, ...boxes.flatMap((box) => [box.since, box.overdue])].map(dayOf).sort((a, b) => a - b);
  const margin = (days.at(-1) - days[0]) * 0.04 + 2;
  const first = days[0] - margin;
  const span = days.at(-1) + margin - first;
  const step = [1, 2, 3, 6].find((months) => span / (30 * months) <= 8) ?? 12 * Math.ceil(span / (365 * 8));
  const ticks = [];
  for (let month = 0, day = first; day < first + span; month += step) {
    day = Date.UTC(new Date(first * DAY).getUTCFullYear(), month) / DAY;
    if (day > first && day < first + span * 0.9) ticks.push(day);
  }
  return { ticks, at: (day) => ((day - first) / span) * 100 };
}

function tickLabels(scale) {
  const format = { month: "short", year: "numeric", timeZone: "UTC" };
  const labels = scale.ticks.map((day) =>
    placed(make("span.tick", new Date(day * DAY).toLocaleDateString("en", format)), scale, day),
  );
  return [...labels, placed(make("span.now", "today"), scale, dayOf(run.today))];
}

function placed(element, scale, from, to) {
  const width = to === undefined ? "" : `${scale.at(to) - scale.at(from)}%`;
  return styled(element, { left: `${scale.at(from)}%`, width });
}

function track(scale, children) {
  const grid = scale.ticks.map((day) => placed(make("i.month"), scale, day));
  return make(".track", grid, children, placed(make("i.today"), scale, dayOf(run.today)));
}

function boxRow(box, scale, results) {
  const [since, due, overdue, today] = [box.since, box.due, box.overdue, run.today].map(dayOf);
  const bar = placed(make("i.span"), scale, since, due);
  bar.title = `${box.since} to ${box.due}; overdue from ${box.overdue}`;
  const marks = box.extensions.map(([on, until, reason]) =>
    Object.assign(placed(make("i.extension"), scale, dayOf(on)), { title: `${on}: extended to ${until}: ${reason}` }),
  );
  const late = today > overdue && placed(make("i.late"), scale, overdue, today);
  const when =
    today === due ? "today" : today < due ? `in ${counted(due - today, "day")}` : `${counted(today - due, "day")} ago`;
  const name = results.length
    ? button(".opener", () => goToTests({ search: box.file }), pathName(box.file))
    : pathName(box.file);
  const about = make(
    ".about",
    make("", name, make("span.badge", box.state)),
    make("p", box.reason),
    box.extensions.map(([on, until, reason]) => make("p.quiet", `Extended on ${on} to ${until}: ${reason}`)),
    make(
      "p.quiet",
      [`Due in ${box.home} on ${box.due}, ${when}`, box.owner].filter(Boolean).join(" · "),
      boxLink(box.link),
    ),
    make("p.standing", standing(box, results)),
  );
  const row = make(".box", about, track(scale, [bar, placed(make("i.grace"), scale, due, overdue), late, ...marks]));
  row.dataset.state = box.state;
  return row;
}

// Only a web address becomes a link.
function boxLink(address) {
  if (!/^https?:\/\//i.test(address)) return address && ` · ${address}`;
  return [" · ", Object.assign(make("a", address.replace(/^\w+:\/\//, "")), { href: address, rel: "noreferrer" })];
}

// For each lane: the test's gravest result in this run, and the passes in a row that the history holds.
function standing(box, results) {
  const lanes = new Set([
    ...box.passes.map(([lane]) => lane),
    ...(results.length ? run.lanes.map(([name]) => name) : []),
  ]);
  return [...lanes].map((name) => {
    const lane = run.lanes.findIndex(([other]) => other === name);
    const cell = results
      .map((test) => test.cells[lane])
      .filter(Boolean)
      .sort((a, b) => a.kind - b.kind)[0];
    const [, streak, needed] = box.passes.find(([other]) => other === name) ?? [];
    const passes = streak > 0 && make("span.quiet", `${streak} of ${needed} passes`);
    return make("span", name, cell ? badge(cell) : !passes && make("span.quiet", "not in this run"), passes);
  });
}
