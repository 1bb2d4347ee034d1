// Draws the page. It follows the system's theme until the button is pressed.

find("#theme").onclick = () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
};

showVerdict();
showOverview();
setUpTests();
showTimeline();
showSlowest();
