// Draws the table of the numbers that bounds measured, the tightest first. report/budgets.py makes its cells.

const FIRST_BUDGETS = 15;
// The widths, in pixels, that the table's columns need.
const SUBJECT_AND_CHECK_WIDTH = 400;
const NUMBER_WIDTH = 100;

function showBudgets() {
  const { headings, rows } = run.budgets;
  showSection("#budgets", rows.length > 0);
  const brokenCount = rows.filter(([, shareLeft]) => shareLeft < 0).length;
  const broken = brokenCount > 0 ? `, ${formatNumber(brokenCount)} out of bounds` : "";
  find("#budgets h2 span").textContent = `${counted(rows.length, "number")}${broken}; the tightest first`;

  const body = make("tbody");
  const head = make("tr", headings.map((heading, column) => make(`th${budgetColumn(column)}`, heading)));
  const table = make("table", make("thead", head), body);
  const card = find("#budgets .card");
  card.replaceChildren(stackWhenNarrow(table, SUBJECT_AND_CHECK_WIDTH + NUMBER_WIDTH * (headings.length - 2)));
  appendFirstAndRest(card, "all budgets", rows, FIRST_BUDGETS, budgetRow, body);
}

// The first column is the subject and the last is the check. All between them are numbers.
function budgetColumn(column) {
  return column === 0 || column === run.budgets.headings.length - 1 ? ".path" : ".number";
}

function budgetRow([texts, shareLeft]) {
  const cells = texts.map((text, column) => {
    return labelledCell(budgetColumn(column), column > 0 && run.budgets.headings[column], text);
  });
  const used = Math.min(Math.max(1 - shareLeft, 0), 1);
  const bar = make(".meter", styled(make("i"), { flex: `0 0 ${used * 100}%` }));
  cells[0].append(withTooltip(bar, "How much of the limit is used"));
  return make(shareLeft < 0 ? "tr.failed" : "tr.passed", cells);
}
