// Decides which results the view's filters keep. Each result is judged alone, so `SIGSEGV @next` finds the tests that
// crashed on that lane, and not those that crashed on another.

const NO_TIER = "No tier"; // stands for the tests outside the tiers, in the filter and in the overview

// Returns the lanes that get a column: the one picked in the menu, else those that the search names, else all.
function shownLanes() {
  const picked = lanes.filter((lane) => lane.name === view.lane);
  const named = lanes.filter((lane) => searchTerms().includes(laneTerm(lane)));
  return [picked, named, lanes].find((some) => some.length > 0) ?? [];
}

// Returns the results that pass every filter but that of the kinds.
function filterResults() {
  const onLanes = shownLanes();
  const terms = searchTerms().filter((term) => !onLanes.some((lane) => term === laneTerm(lane)));
  return results.filter((result) => {
    if (!onLanes.includes(result.lane) || !isTestKept(result.test)) return false;
    if (view.cause && !result.causes.some((cause) => cause.id === view.cause)) return false;
    return terms.every((term) => nameText(result).includes(term) || detailText(result.detail).includes(term));
  });
}

function isTestKept(test) {
  if (view.tier && (test.tier?.name ?? NO_TIER) !== view.tier) return false;
  if (view.test && test.name !== view.test) return false;
  if (view.file && test.file !== view.file) return false;
  return !view.differ || lanesDiffer(test);
}

function lanesDiffer(test) {
  const [first] = test.results;
  return test.results.length < lanes.length || test.results.some((result) => result.code !== first.code);
}

// A term is a word, or a phrase in double quotes. A result line can be pasted from the log, with its "(3 of 9)".
function searchTerms() {
  const text = view.search.toLowerCase().replace(/\(\d+ of \d+[^)]*\)\s*$/, "");
  return [...text.matchAll(/"([^"]+)"(?!\S)|\S+/g)].map(([word, phrase]) => phrase ?? word);
}

function laneTerm(lane) {
  return `@${lane.name.toLowerCase()}`;
}

// The result's line of the log, its file and its causes.
function nameText(result) {
  const { test, code, lane } = result;
  result.searchText ??= [
    `${code}: ${run.suite && `${run.suite} :: `}${test.name} @${lane.name}`,
    test.file,
    ...result.causes.map((cause) => `${cause.id} ${cause.kind} ${CAUSE_LABELS[cause.kind]} ${cause.summary}`),
  ]
    .join("\n")
    .toLowerCase();
  return result.searchText;
}

// All that opens under a result: its commands, what they printed, and the excerpt of a failed check's input.
function detailText(detail) {
  if (!detail) return "";
  if (detail.searchText === undefined) {
    const { gist, text, hints = [], input = [] } = detail;
    const output = text.replace(/^Rerun.*/gm, ""); // or `timeout` would find every failure of a run with --timeout
    detail.searchText = [gist, output, ...hints, ...input.map(([, line]) => line)].join("\n").toLowerCase();
  }
  return detail.searchText;
}
