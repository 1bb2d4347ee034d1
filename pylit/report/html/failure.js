// One result, explained: its checks beside its input, and then what the terminal would have shown.

function explanation(cell) {
  const { text, hints, file, checks, input } = cell.detail;
  const rerun = text.match(/(?:^|\n)Rerun: (.*)$/);
  const steps = make("pre.steps", text.slice(0, rerun?.index).split("\n").map(outputLine));
  if (!input) return make(".explanation", steps, rerun && rerunLine(rerun[1]));
  const panes = make(".panes", pane("Checks", file, checks), pane("Input", "what FileCheck was given", input));
  panes.onmouseover = (event) => link(panes, event.target.closest(".line")?.dataset.check);
  panes.onmouseleave = () => link(panes, undefined);
  const commands = make("details", make("summary", "Commands and their output"), steps);
  return make(".explanation", hints.map(hintLine), panes, commands, rerun && rerunLine(rerun[1]));
}

// A hint quotes text between backticks.
function hintLine(hint) {
  const sentence = hint[0].toUpperCase() + hint.slice(1);
  return make(
    "p.hint",
    sentence.split("`").map((part, index) => (index % 2 ? make("code", part) : part)),
  );
}

function outputLine(line) {
  const tone = line.startsWith("FAIL ") ? "failed" : line.startsWith("ok   ") ? "quiet" : "";
  return tone ? make(`span.${tone}`, `${line}\n`) : `${line}\n`;
}

function rerunLine(command) {
  const code = make("code", command);
  const copy = button(
    ".plain",
    async () => {
      getSelection().selectAllChildren(code);
      await navigator.clipboard?.writeText(command).then(
        () => (copy.textContent = "Copied"),
        () => {},
      );
    },
    "Copy",
  );
  return make("p.rerun", make("span.quiet", "Rerun"), code, copy);
}

function pane(title, source, lines) {
  const rows = [];
  let next = 1;
  for (const [at, text, mark, check, note] of lines) {
    if (at > next) rows.push(make(".gap", `${counted(at - next, "line")} left out`));
    const row = make(".line", make("span.at", String(at)), make("span.text", text));
    row.dataset.mark = mark;
    if (check) row.dataset.check = check;
    rows.push(row);
    if (note) {
      rows.push(make(".note", note));
      rows.at(-1).dataset.mark = mark === "ok" ? "searched" : mark;
    }
    next = at + 1;
  }
  return make(".pane", make("h4", title, make("span.quiet", source)), make(".lines", rows));
}

// Lights up a check and the input that it matched.
function link(panes, check) {
  for (const line of panes.querySelectorAll(".line[data-check]")) {
    line.classList.toggle("linked", line.dataset.check === check);
  }
}

// Brings what went wrong into view. The panes must be on the page.
function focusPanes(parent) {
  for (const lines of parent.querySelectorAll(".lines")) {
    const marks = ["[data-mark=bad]", "[data-mark=guess]", ".note"];
    const line = marks.map((mark) => lines.querySelector(mark)).find(Boolean);
    if (line) lines.scrollTop = line.offsetTop - lines.clientHeight / 2;
  }
}
