// Draws what opens under a result: what went wrong first, its checks beside its input, and the terminal's text.

const CAUSE_LABELS = { check: "check", tool: "tool error", crash: "crash", timeout: "timed out", other: "other" };

// `key` names the explanation in the page's address.
function explanation(detail, key) {
  const { text, reruns = [], hints = [], changes = [], file, checks, input } = detail;
  const lead = detail.kind && make("p.lead", causeLabel(detail.kind), withCode(detail.gist));
  const news = changes.length > 0 && make("p.quiet", `Since it last passed: ${changes.join("; ")}`);
  const steps = make("pre.steps", text.split("\n").map(stepsLine));
  const rerunLines = reruns.map(([label, command]) => commandLine(label, command));
  if (!input) return make(".explanation", lead, news, hints.map(hintLine), steps, rerunLines);

  const panes = make(".panes", pane("Checks", file, checks), pane("Input", "what FileCheck was given", input));
  panes.onmouseover = (event) => highlightCheck(panes, event.target.closest(".line")?.dataset.check);
  panes.onmouseleave = () => highlightCheck(panes, undefined);
  const commands = foldedPart(`commands of ${key}`, "Commands and their output", steps);
  return make(".explanation", lead, news, hints.map(hintLine), panes, commands, rerunLines);
}

function causeLabel(kind) {
  return make(`span.cause-kind.${kind}`, CAUSE_LABELS[kind]);
}

function hintLine(hint) {
  return make("p.hint", withCode(hint.charAt(0).toUpperCase() + hint.slice(1)));
}

function foldedPart(key, title, content) {
  const summary = keyed(make("summary", title), key);
  const part = make("details", summary, content);
  part.open = isOpen(key);
  summary.onclick = () => noteOpen(key, !part.open);
  return part;
}

// Colours a line as the terminal would have.
function stepsLine(line) {
  if (line.startsWith("FAIL ")) return make("span.failed", `${line}\n`);
  if (line.startsWith("ok   ")) return make("span.quiet", `${line}\n`);
  return `${line}\n`;
}

// A command to type, with a button that copies it.
function commandLine(label, command) {
  const code = make("code", command);
  const copyButton = button(".plain", copy, "Copy");

  async function copy() {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(command);
      copyButton.textContent = "Copied";
    } catch {
      // The browser gives this page no clipboard. The command is selected, so the user can copy it.
    }
  }

  return make("p.rerun", make("span.quiet", label), code, copyButton);
}

// Draws one excerpt. Each of its lines has the fields of `ExcerptLine`, and excerpts.py describes the marks.
function pane(title, subtitle, lines) {
  const rows = [];
  let expectedNumber = 1;
  for (const [number, text, mark, checkLine, note] of lines) {
    if (number > expectedNumber) rows.push(make(".gap", `${counted(number - expectedNumber, "line")} left out`));
    expectedNumber = number + 1;

    const row = make(".line", make("span.at", String(number)), make("span.text", text));
    row.dataset.mark = mark;
    if (checkLine) row.dataset.check = checkLine;
    rows.push(row);

    if (note) {
      const noteRow = make(".note", note);
      // A note on a line that matched says that the failed search began there, so it must not look like a success.
      noteRow.dataset.mark = mark === "ok" ? "searched" : mark;
      rows.push(noteRow);
    }
  }
  return make(".pane", make("h4", title, make("span.quiet", subtitle)), make(".lines", rows));
}

// Highlights a check and the input that it matched, and nothing else.
function highlightCheck(panes, checkLine) {
  for (const line of panes.querySelectorAll(".line[data-check]")) {
    line.classList.toggle("linked", line.dataset.check === checkLine);
  }
}

// Scrolls each pane so that what went wrong is in its middle. The panes must already be on the page.
function scrollPanesToFailure(parent) {
  for (const lines of parent.querySelectorAll(".lines")) {
    const line =
      lines.querySelector("[data-mark=bad]") ??
      lines.querySelector("[data-mark=guess]") ??
      lines.querySelector(".note");
    if (line) lines.scrollTop = line.offsetTop - lines.clientHeight / 2;
  }
}
