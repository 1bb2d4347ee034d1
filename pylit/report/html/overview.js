// The verdict, the tiers by lanes, and the slowest tests.

const SLOWEST = 15;

function showVerdict() {
  const ran = tests.some((test) => test.cells.some((cell) => cell && kindName(cell.kind) !== "skipped"));
  const tone = run.ok ? (ran ? "passed" : "skipped") : "failed";
  document.title = `${run.title}: ${run.headline}`;
  find("header").classList.add(tone);
  find("#mark").textContent = { passed: "✓", failed: "✕", skipped: "–" }[tone];
  find("#title").textContent = run.title;
  find("#headline").textContent = run.headline;
  const lanes = run.lanes.length > 1 ? ` on ${run.lanes.length} lanes` : "";
  find("#facts").textContent = [counted(tests.length, "test") + lanes, duration(run.elapsed), run.started].join(" · ");
  find("#remarks").append(...run.remarks.map((remark) => make("p.remark", remark)));
  find("footer").textContent = `Written by pylit ${run.pylit}`;
}

function showOverview() {
  const tiers = [...run.tiers, [run.tiers.length ? "No tier" : "All tests", true]];
  const counts = tiers.map(() => run.lanes.map(() => run.kinds.map(() => 0)));
  for (const test of tests) for (const cell of test.cells) if (cell) counts.at(test.tier)[cell.lane][cell.kind]++;
  const heads = run.lanes.map(([name, toolchain]) => {
    const head = make("th", `Lane ${name}`, make("span.toolchain", toolchain.split("\n")[0]));
    return Object.assign(head, { title: toolchain });
  });
  const rows = tiers.map(([name, blocks], index) => {
    const tier = index < run.tiers.length ? index : "";
    const label = make("td", make("b", name), !blocks && make("span.toolchain", "does not block"));
    const cells = counts[index].map((byKind, lane) =>
      make("td", tally(byKind, { tier, lane: run.lanes.length > 1 ? lane : "" })),
    );
    return (tier !== "" || counts[index].flat().some(Boolean)) && make("tr", label, cells);
  });
  const table = make("table", make("thead", make("tr", make("th", "Tier"), heads)), make("tbody", rows));
  find("#overview .card").append(fitColumns(table, run.lanes.length));
}

function tally(counts, filters) {
  const present = counts.map((count, kind) => ({ count, kind })).filter(({ count }) => count);
  if (!present.length) return make("span.quiet", "no results");
  const parts = present.map(({ count, kind }) => styled(make(`i.${kindName(kind)}`), { flexGrow: count }));
  const links = present.map(({ count, kind }) =>
    button(
      `.opener.${kindName(kind)}`,
      () => goToTests({ ...filters, kind }),
      make("b", number(count)),
      ` ${run.kinds[kind][1]}`,
    ),
  );
  return [make(".meter", parts), make(".tally", links)];
}

function showSlowest() {
  const timed = tests.flatMap((test) => test.cells.filter((cell) => cell?.seconds > 0).map((cell) => ({ test, cell })));
  const sum = (some) => some.reduce((total, { cell }) => total + cell.seconds, 0);
  const slowest = timed.sort((a, b) => b.cell.seconds - a.cell.seconds).slice(0, SLOWEST);
  find("#slowest").hidden = find("nav [href='#slowest']").hidden = !slowest.length;
  const share = Math.round((sum(slowest) / sum(timed)) * 100);
  find("#slowest h2 span").textContent = `${share}% of the ${duration(sum(timed))} spent in tests`;
  for (const { test, cell } of slowest) {
    const lane = run.lanes.length > 1 && make("span.quiet", ` @${laneName(cell.lane)}`);
    const width = `${(cell.seconds / slowest[0].cell.seconds) * 100}%`;
    find("#slowest .card").append(
      make(
        ".slow",
        button(".opener", () => goToTests({ search: test.name }), pathName(test.name), lane),
        make("", styled(make(`i.${isFailure(cell) ? kindName(cell.kind) : ""}`), { width })),
        make("span.time", duration(cell.seconds)),
      ),
    );
  }
}
