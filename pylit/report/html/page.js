// Draws the page. This script comes last, after all that it calls.

// Draws the parts that depend on the view.
function showView() {
  showTheme();
  showCauses();
  showTests();
  showBudgets();
  showTimeline();
}

// The page follows the system's theme until the button is first pressed.
function switchTheme() {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  changeView({ theme: (view.theme || systemTheme) === "dark" ? "light" : "dark" }, { amends: true });
  showTheme();
}

function showTheme() {
  document.documentElement.dataset.theme = view.theme;
}

// A plain link to `#tests` would drop the rest of the view from the address.
function followSectionLink(event) {
  event.preventDefault();
  changeView({ at: event.target.hash.slice(1) });
  goToPlace();
}

// The address has changed: by Back or Forward, or because a link was pasted over it, which has no state yet.
function followAddress(event) {
  view = readAddress();
  showView();
  if (!event.state) arrive();
}

// Goes to the place that a link names. On a later visit, the browser knows where the reader had scrolled to.
function arrive() {
  goToPlace();
  history.replaceState(VISITED, "");
}

find("#theme").onclick = switchTheme;
for (const link of document.querySelectorAll("nav a")) link.onclick = followSectionLink;
addEventListener("popstate", followAddress);
addEventListener("resize", () => document.querySelectorAll("table").forEach(restack));
NARROW_SCREEN.onchange = showTimeline;
showVerdict();
showOverview();
setUpFilters();
showSlowest();
showView();
if (!history.state) arrive();
