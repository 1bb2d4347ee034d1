"""Makes the table of `--budgets` from a run's measures: a row for each number, with its value on each lane.

`budget_table` gives the values, which the terminal, the job summary and the page each lay out in their own way.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from pylit.model.events import Consumer, Event, Record, RunEnded
from pylit.model.measure import Measure
from pylit.system.terminal import Palette, one_line


class BudgetRow(NamedTuple):
    """One number of one test."""

    test: str  # its id or, if two tests share that, its full name
    place: str  # the test and the line of the bound, as in `tiles.cl:12`
    measures: Mapping[str, Measure]  # by lane; of several results on a lane, the one with the least room
    tightest: Measure  # of those

    @property
    def name(self) -> str:
        return self.tightest.name

    @property
    def room(self) -> str:
        """The room on the lane that has the least, as in `108 (21%)` or `over by 16`."""
        measure = self.tightest
        if measure.room < 0:
            return f"{'over' if measure.comparison in ('<', '<=') else 'off'} by {-measure.room}"
        if measure.room == 0 or measure.limit == 0:
            return str(measure.room)
        return f"{measure.room} ({measure.share_left:.0%})"

    def value_on(self, lane: str) -> str:
        """A lane whose bound is not the row's gives its own, as in `30 (<= 48)`."""
        measure = self.measures.get(lane)
        if measure is None:
            return "-"
        return str(measure.value) if measure.bound == self.tightest.bound else f"{measure.value} ({measure.bound})"


class BudgetTable(NamedTuple):
    lanes: Sequence[str]  # those on which anything was measured
    rows: Sequence[BudgetRow]  # the tightest first

    @property
    def headings(self) -> list[str]:
        return ["subject", *self.lanes, "limit", "room left", "check"]

    def cells(self, row: BudgetRow) -> list[str]:
        return [row.name, *map(row.value_on, self.lanes), row.tightest.bound, row.room, row.place]


def budget_table(records: Iterable[Record]) -> BudgetTable:
    measured = [record for record in records if record.outcome.measures]
    full_names: dict[str, set[str]] = {}
    for test, _, _ in measured:
        full_names.setdefault(test.id, set()).add(test.plain_name)

    by_lane: dict[tuple[str, str], dict[str, Measure]] = {}
    files: dict[str, str] = {}
    for test, outcome, _ in measured:
        test_name = test.id if len(full_names[test.id]) == 1 else test.plain_name
        files[test_name] = test.file
        for measure in outcome.measures:
            on_lanes = by_lane.setdefault((test_name, measure.name), {})
            if test.lane not in on_lanes or measure.room < on_lanes[test.lane].room:
                on_lanes[test.lane] = measure

    rows = [_row(test_name, files[test_name], measures) for (test_name, _), measures in by_lane.items()]
    rows.sort(key=lambda row: (row.tightest.slack, row.test, row.tightest.line or 0, row.name))
    return BudgetTable(sorted({record.test.lane for record in measured}), rows)


def _row(test_name: str, test_file: str, by_lane: Mapping[str, Measure]) -> BudgetRow:
    measures = dict(sorted(by_lane.items()))
    tightest = min(measures.values(), key=lambda measure: measure.slack)
    return BudgetRow(test_name, _place(test_name, test_file, tightest), measures, tightest)


def _place(test_name: str, test_file: str, measure: Measure) -> str:
    if not measure.line:
        return test_name
    if not measure.file or measure.file == test_file.rpartition("/")[2]:
        return f"{test_name}:{measure.line}"
    return f"{test_name}, {measure.file}:{measure.line}"


def with_budgets(console: Consumer) -> Consumer:
    """Returns the console for `--budgets`, which prints the table after its summary."""

    def consume(event: Event) -> None:
        console(event)
        if isinstance(event, RunEnded):
            print("", *_lines(budget_table(event.records), Palette(sys.stdout)), sep="\n", flush=True)

    return consume


def _lines(table: BudgetTable, palette: Palette) -> Iterator[str]:
    if not table.rows:
        yield "No budgets: no check that ran measured a number. A bound does, as in `CHECK: vgprs: [[#<=64]]`."
        return
    grid = [[one_line(cell) for cell in cells] for cells in (table.headings, *map(table.cells, table.rows))]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]

    def aligned(cells: Sequence[str]) -> str:
        subject, *numbers, place = cells
        return "  ".join(["", subject.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), place])

    yield "Budgets, the tightest first"
    yield palette.bold(aligned(grid[0]))
    for row, cells in zip(table.rows, grid[1:], strict=True):
        yield palette.red(aligned(cells)) if row.tightest.room < 0 else aligned(cells)
