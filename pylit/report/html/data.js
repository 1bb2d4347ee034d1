// Reads the JSON that data.py wrote into the page, and gives names to the fields of its arrays.
// The page's scripts are joined into one, so every other file sees what is declared here.

const run = JSON.parse(document.getElementById("data").textContent);

// A kind, a lane or a tier is referred to by its index in one of these. The worst kind comes first.
const kinds = run.kinds.map(([name, label]) => ({ name, label }));
const lanes = run.lanes.map(([name, toolchain]) => ({ name, toolchain }));
const tiers = run.tiers.map(([name, blocks]) => ({ name, blocks }));
const hasSeveralLanes = lanes.length > 1;

// A test has a cell for each lane, which is null if that lane has no result for it. Its tier is -1 if it has none.
const tests = run.tests.map(([name, tier, cells, file]) => ({ name, tier, file, cells: cells.map(readCell) }));

const boxes = run.boxes.map((box) => ({
  ...box,
  extensions: box.extensions.map(([on, until, reason]) => ({ on, until, reason })),
  streaks: box.passes.map(([laneName, passes, needed]) => ({ laneName, passes, needed })),
}));

function readCell(cell, lane) {
  if (!cell) return null;
  const [kind, code, seconds, detail, share] = cell;
  return { kind, code, seconds, detail: run.details[detail], share, lane };
}

// The name of a kind is also its CSS class. "excused" is a failure that does not block.
function kindName(kind) {
  return kinds[kind].name;
}

function isFailure(cell) {
  return ["failed", "excused"].includes(kindName(cell.kind));
}

// Returns the cell of the worst kind, or undefined if there is none.
function worstCell(cells) {
  return cells.filter(Boolean).sort((a, b) => a.kind - b.kind)[0];
}
