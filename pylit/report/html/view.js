// The view is all that the reader has chosen: the filters, and what is open. It is kept in the page's address, so that
// a reload, the Back button and a link that is sent on all show the same:
//
//     report.html#lane=next&result=failed&open=smoke/a.c+@next&at=smoke/a.c+@next
//
// It holds names and not indexes, so a link also works for the page of the next run.

const EMPTY_VIEW = {
  search: "",
  tier: "",
  lane: "",
  differ: "", // "yes" keeps only the tests on which the lanes differ
  result: [], // names of kinds; if there is none, every kind is shown
  // A link from another part of the page sets one of these three.
  cause: "",
  test: "",
  file: "",
  rows: "", // how many rows of tests are shown, if that is more than at first
  open: [], // the key of each part that is open
  shut: [], // the key of a failure that would open by itself, since it comes first
  at: "", // the key of the part that was opened last, or the id of a section: where a link leads
  theme: "",
};

const VISITED = "visited"; // the state of each entry in the browser's history that the page has shown

let view = readAddress();

function readAddress() {
  const fragment = location.hash.slice(1);
  const values = new URLSearchParams(fragment.includes("=") ? fragment : `at=${fragment}`); // as in #slowest
  const entries = Object.entries(EMPTY_VIEW).map(([name, empty]) => {
    return [name, Array.isArray(empty) ? values.getAll(name) : (values.get(name) ?? "")];
  });
  return Object.fromEntries(entries);
}

// Notes a change in the address. Back undoes it, unless it only `amends` the last one, as each letter of a search does.
function changeView(changes, { amends = false } = {}) {
  view = { ...view, ...changes };
  const pairs = Object.entries(view).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const fragment = new URLSearchParams(pairs.filter(([, value]) => value)).toString();
  const address = `#${fragment.replaceAll("%2F", "/").replaceAll("%40", "@")}`;
  if (amends) history.replaceState(VISITED, "", address);
  else history.pushState(VISITED, "", address);
}

function isOpen(key) {
  return view.open.includes(key);
}

// Returns the list with or without the key.
function withKey(keys, key, isIncluded) {
  const others = keys.filter((each) => each !== key);
  return isIncluded ? [...others, key] : others;
}

function noteOpen(key, opens) {
  changeView({ open: withKey(view.open, key, opens), at: opens ? key : "" });
}

// Marks an element as the place that a key leads to.
function keyed(element, key) {
  element.dataset.key = key;
  return element;
}

function goToPlace() {
  const key = CSS.escape(view.at);
  const place = view.at && find(`[data-key="${key}"], section#${key} h2`);
  if (!place) return;
  place.scrollIntoView();
  moveFocusTo(place);
}

// Draws the first few items, and a button for the rest. `holder` gets the items, and `card` the button.
function appendFirstAndRest(card, key, items, firstCount, draw, holder = card) {
  const rest = isOpen(key) ? [] : items.slice(firstCount);
  for (const item of items.slice(0, items.length - rest.length)) holder.append(draw(item));
  if (!rest.length) return;

  const more = button(".foot", showRest, `Show ${formatNumber(rest.length)} more`);
  card.append(more);

  function showRest() {
    const drawn = rest.map(draw);
    const last = holder === card ? more.previousSibling : holder.lastChild;
    for (const element of drawn.toReversed()) last.after(element);
    more.remove();
    changeView({ open: withKey(view.open, key, true), at: card.closest("section").id });
    moveFocusTo(drawn[0]);
  }
}
