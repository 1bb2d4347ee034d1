// Reads the JSON that data.py wrote into the page, and gives names to the fields of its arrays.
// The page's scripts are joined into one, so every other file sees what is declared here.

const run = JSON.parse(document.getElementById("data").textContent);

// The name of a kind is also its CSS class. The worst kind comes first, and "excused" is a failure that does not block.
const kinds = run.kinds.map(([name, label], rank) => ({ name, label, rank }));
const lanes = run.lanes.map(([name, toolchain]) => ({ name, toolchain }));
const tiers = run.tiers.map(([name, blocks]) => ({ name, blocks }));
const hasSeveralLanes = lanes.length > 1;

const tests = run.tests.map(readTest);
const results = tests.flatMap((test) => test.results);
const causes = run.causes.map(readCause);

// The time boxes of demoted tests, and those on skips and markers, the earliest due first.
const switchedOff = run.switchedOff.map(readSwitchedOff);
const endlessSkips = switchedOff.filter((entry) => !entry.due);
const boxes = [...run.boxes.map(readDemotion), ...switchedOff.filter((entry) => entry.due)];
boxes.sort((a, b) => a.due.localeCompare(b.due));

// A test has at most one result on each lane. Its tier is undefined if it has none.
function readTest([name, tier, cells, file]) {
  const test = { name, tier: tiers[tier], file };
  test.results = cells.flatMap((cell, lane) => (cell ? readResult(cell, test, lanes[lane]) : []));
  return test;
}

// Under --repeat, a result may have failed for several causes.
function readResult([kind, code, seconds, detail, share], test, lane) {
  return { test, lane, kind: kinds[kind], code, seconds, detail: run.details[detail], share, causes: [] };
}

function readCause({ places, detail, ...fields }) {
  const failures = places.map(([row, lane]) => resultOn(tests[row], lanes[lane]));
  const cause = { ...fields, failures, detail: run.details[detail] };
  for (const failure of failures) failure.causes.push(cause);
  return cause;
}

function readDemotion(box) {
  return {
    ...box,
    extensions: box.extensions.map(([on, until, reason]) => ({ on, until, reason })),
    streaks: box.passes.map(([laneName, passes, needed]) => ({ laneName, passes, needed })),
  };
}

// For a skip, `file` holds its patterns.
function readSwitchedOff([marker, file, place, state, due, overdue, reason, owner, link]) {
  return { marker, file, place, state, due, overdue, reason, owner, link, extensions: [], streaks: [] };
}

function resultOn(test, lane) {
  return test.results.find((result) => result.lane === lane);
}

// A result's name, as the log has it: `smoke/a.c @next`.
function resultName(result) {
  return hasSeveralLanes ? `${result.test.name} @${result.lane.name}` : result.test.name;
}

function isFailure(result) {
  return ["failed", "excused"].includes(result.kind.name);
}

// Returns the result of the worst kind, or undefined if there is none.
function worstResult(someResults) {
  return someResults.toSorted((a, b) => a.kind.rank - b.kind.rank)[0];
}

// Returns a kind with its count, for each kind that those results have, the worst first.
function countByKind(someResults) {
  const groups = Map.groupBy(someResults, (result) => result.kind);
  return kinds.filter((kind) => groups.has(kind)).map((kind) => ({ kind, count: groups.get(kind).length }));
}
