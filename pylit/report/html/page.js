// Draws the page. This script comes last, after all that it calls.

// The page follows the system's theme until the button is first pressed.
function switchTheme() {
  const root = document.documentElement;
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = root.dataset.theme ?? systemTheme;
  root.dataset.theme = theme === "dark" ? "light" : "dark";
}

find("#theme").onclick = switchTheme;
showVerdict();
showOverview();
setUpTests();
showTimeline();
showSlowest();
