"""Describes a run as the JSON that the page holds. `data.js` reads it.

The page shows a table with a row for each test and a cell for each lane. To keep a run of 20,000 tests small, rows and
cells are arrays, and they refer to tiers, kinds and explanations by index:

    a row   [name, tier, cells, file]               `file` is there only if a time box may refer to it
    a cell  [kind, code, seconds, detail, share]    `share` is there only under --repeat, as in "2/5"

A lane that has no result for the test has null for a cell.
"""

import time
from collections.abc import Iterator, Sequence

from pylit import __version__
from pylit.model.events import Record, RunEnded, RunInfo
from pylit.report.budgets import budget_table
from pylit.report.causes import CauseGroup, group_by_cause
from pylit.report.excerpts import add_excerpts
from pylit.report.html.details import Details
from pylit.report.kinds import LABELS, Kind, headline, kind_of
from pylit.report.tier_summary import TierSummary
from pylit.report.triage import RUN_HERE_FIRST, next_commands
from pylit.system.files import shown
from pylit.system.terminal import one_line, printable

VERSION = 1
_NO_INDEX = -1  # for a test with no tier, and a cell with no detail
_MOST_SUITES_IN_TITLE = 3
_LATEST_TIME = 1 << 37  # seconds since the epoch; a damaged result file may have a time that `gmtime` refuses

# One test's results on each lane. Under --repeat a lane has several.
_ResultsByLane = dict[str, list[Record]]


def page_data(run: RunEnded, tier_summary: TierSummary) -> dict[str, object]:
    info = run.info
    records = add_excerpts(run).records
    lanes = _lanes_in_order(info, records)
    tiers = _tiers(records, tier_summary)
    suites = sorted({record.test.suite.name for record in records})
    switched_off = {entry.tests for entry in tier_summary.switched_off}
    groups = group_by_cause(records)
    details = Details(info.flags, examples=[group.example for group in groups])

    rows: list[list[object]] = []
    row_numbers = {}  # by the test's name
    for results in _results_by_test(records):
        first_results = next(iter(results.values()))
        test = first_results[0].test
        name = test.plain_name if len(suites) > 1 else test.path + test.case
        tier = list(tiers).index(test.tier) if test.tier else _NO_INDEX
        cells = [_cell(results[lane], details, info.executed) if lane in results else None for lane in lanes]
        row = [one_line(name), tier, cells]
        if (test.tier and tier_summary.boxes) or shown(test.file) in switched_off:
            row.append(one_line(shown(test.file)))
        row_numbers[test.plain_name] = len(rows)
        rows.append(row)

    def place_of(record: Record) -> tuple[int, int]:
        return row_numbers[record.test.plain_name], lanes.index(record.test.lane)

    return {
        "version": VERSION,
        "pylit": __version__,
        "title": one_line(_title(suites)),
        "suite": one_line(suites[0]) if len(suites) == 1 else "",
        "ok": run.ok,
        "headline": headline(run),
        "remarks": [printable(remark) for remark in _remarks(run)],
        "started": time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(min(max(info.start, 0), _LATEST_TIME))),
        "elapsed": run.elapsed,
        "kinds": [[kind.name.lower(), LABELS[kind]] for kind in Kind],
        "lanes": [[one_line(lane), printable(info.toolchains.get(lane, ""))] for lane in lanes],
        "tiers": [[one_line(tier), blocks] for tier, blocks in tiers.items()],
        "tests": rows,
        "causes": [_cause(group, [*map(place_of, group.failures)], details) for group in groups],
        "adviceOnCommands": RUN_HERE_FIRST,
        "details": details.entries,
        "today": tier_summary.today,
        "boxes": [box._replace(file=one_line(box.file))._asdict() for box in tier_summary.boxes],
        "switchedOff": [[one_line(field) for field in entry] for entry in tier_summary.switched_off],
        "budgets": _budgets(records),
        "problems": [printable(problem) for problem in tier_summary.problems],
    }


def _tiers(records: Sequence[Record], tier_summary: TierSummary) -> dict[str, bool]:
    """Returns whether each tier blocks, the highest first. --strict makes one block that usually does not."""
    tiers = dict(tier_summary.tiers)
    for test, _, _ in records:
        if test.tier:
            tiers[test.tier] = tiers.get(test.tier, False) or test.blocking
    return tiers


def _lanes_in_order(info: RunInfo, records: Sequence[Record]) -> list[str]:
    """Returns the lanes that have results, in the order in which the project declares them."""
    with_results = dict.fromkeys(record.test.lane for record in records)
    ordered = dict.fromkeys([*info.project_lanes, *info.toolchains, *with_results])
    return [lane for lane in ordered if lane in with_results]


def _results_by_test(records: Sequence[Record]) -> list[_ResultsByLane]:
    """Returns the rows, the worst first. Tests that passed, were skipped or failed as expected rank alike, by name."""
    results: dict[str, _ResultsByLane] = {}
    worst: dict[str, Kind] = {}
    for record in records:
        name = record.test.plain_name
        results.setdefault(name, {}).setdefault(record.test.lane, []).append(record)
        worst[name] = min(worst.get(name, Kind.PASSED), kind_of(record))
    names = sorted(results, key=lambda name: (worst[name], name))
    return [results[name] for name in names]


def _title(suites: list[str]) -> str:
    title = ", ".join(suites[:_MOST_SUITES_IN_TITLE])
    return f"{title}, ..." if len(suites) > _MOST_SUITES_IN_TITLE else title


def _remarks(run: RunEnded) -> Iterator[str]:
    if run.cut_short:
        yield f"The run was cut short: {run.cut_short}."
    if not run.info.executed:
        yield "This is a run with --no-execute: no test was run."
    if run.info.shard:
        index, count = run.info.shard
        yield f"This is shard {index} of {count}. `pylit merge` joins the shards in one page."


def _cell(repeats: list[Record], details: Details, executed: bool) -> list[object]:
    """Returns the cell for one test on one lane. It shows the worst of the repeats, and how many ended that way."""
    worst = min(repeats, key=kind_of)
    kind = kind_of(worst)
    outcome = worst.outcome
    if kind == Kind.PASSED and not executed:
        return [Kind.SKIPPED, "NOT RUN", 0, _NO_INDEX]
    is_clean_pass = kind == Kind.PASSED and not outcome.leaked
    detail = _NO_INDEX if is_clean_pass else details.add(worst)
    cell: list[object] = [kind, one_line(outcome.code.name), round(outcome.elapsed, 3), detail]
    if len(repeats) > 1:
        alike = sum(kind_of(record) == kind for record in repeats)
        cell.append(f"{alike}/{len(repeats)}")
    return cell


def _cause(group: CauseGroup, places: list[tuple[int, int]], details: Details) -> dict[str, object]:
    """`places` are the row and the lane of each failure. The first is the one to show in full."""
    return {
        "id": group.cause.id,
        "kind": group.cause.kind,
        "summary": one_line(group.summary),
        "news": group.news,
        "blocks": group.blocks,
        "places": places,
        "detail": details.add(group.example),
        "commands": [printable(command) for command in next_commands(group)],
    }


def _budgets(records: Sequence[Record]) -> dict[str, object]:
    """Each row has its cells, and then the share of its limit that is left."""
    table = budget_table(records)
    rows = [[[one_line(cell) for cell in table.cells(row)], min(row.tightest.slack, 1)] for row in table.rows]
    return {"headings": [one_line(heading) for heading in table.headings], "rows": rows}
