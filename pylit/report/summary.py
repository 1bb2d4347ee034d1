"""Makes the lines that end a run's output. `console.py` prints them.

In order, they are: the slowest tests under `--time-tests`, the lists of failed tests, a table of where the lanes
differ, the counts, and closing remarks. The lists and counts are in lit's form, except that failures that do not block
are listed and counted apart.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pylit.model.events import Record, RunEnded
from pylit.model.outcome import CODES, EXCLUDED, FLAKYPASS, PASS, SELF_SKIPPED, SKIPPED, Code
from pylit.system.files import current_prefix
from pylit.system.terminal import Palette, one_line, printable

_TIMES_RULE = "-" * 74
_HISTOGRAM_WIDTH = 40
_MOST_HISTOGRAM_ROWS = 20

# One test's row in the table of lanes: the codes that it had on each lane. Under --repeat there may be several.
_CodesByLane = dict[str, set[Code]]


class SummaryStyle(NamedTuple):
    terse: bool = False  # count only the failures
    listed_codes: tuple[str, ...] = ()  # the names of further codes whose tests are listed, as by --show-xfail
    relative_paths: bool = False
    slowest: int | None = None  # how many of the slowest tests to list; 0 is all of them


class _CodeGroup(NamedTuple):
    """The records that are listed and counted together."""

    code: Code
    not_blocking: bool  # they are failures that do not block
    records: list[Record]

    @property
    def label(self) -> str:
        return f"{self.code.label} (not blocking)" if self.not_blocking else self.code.label


def summary(run: RunEnded, style: SummaryStyle, palette: Palette) -> Iterator[str]:
    groups = _group_by_code(run.records)
    if style.slowest is not None:
        yield from _test_times(run.records, style.slowest)
    for group in groups:
        if group.code.is_failure or group.code == FLAKYPASS or group.code.name in style.listed_codes:
            yield from _test_list(group, style)
    if any(record.test.show_lane for record in run.records):
        yield from _lane_table(run.records, palette)
    if not style.terse:
        yield f"\nTesting Time: {run.elapsed:.2f}s"

    total = len(run.records)
    yield f"\nTotal Discovered Tests: {total}"
    counted = [group for group in groups if group.code.is_failure or not style.terse]
    # The two parts are aligned separately, so that lit's own lines keep the width that they have in lit.
    yield from _counts([group for group in counted if not group.not_blocking], total, palette)
    yield from _counts([group for group in counted if group.not_blocking], total, palette)

    remarks = [*_remarks(run, groups), *run.notices]
    if remarks:
        yield ""
    for remark in remarks:
        yield palette.yellow(printable(remark))


def _group_by_code(records: Sequence[Record]) -> list[_CodeGroup]:
    """Returns the groups in lit's order, then a suite's own codes, and then the failures that do not block."""
    grouped: dict[tuple[Code, bool], list[Record]] = {}
    for record in records:
        code = SKIPPED if record.outcome.code == SELF_SKIPPED else record.outcome.code
        not_blocking = code.is_failure and not record.test.blocking
        grouped.setdefault((code, not_blocking), []).append(record)
    groups = [_CodeGroup(code, not_blocking, members) for (code, not_blocking), members in grouped.items()]
    return sorted(groups, key=lambda group: (group.not_blocking, _position_in_summary(group.code)))


def _position_in_summary(code: Code) -> int:
    return CODES.index(code) if code in CODES else len(CODES)


def _test_list(group: _CodeGroup, style: SummaryStyle) -> Iterator[str]:
    by_path = style.relative_paths and current_prefix()  # there is no relative path from a removed directory
    not_blocking = ", not blocking" if group.not_blocking else ""
    yield "*" * 20
    yield f"{group.code.label} Tests{not_blocking} ({len(group.records)}):"
    for test, _, _ in sorted(group.records, key=lambda record: record.test.name):
        if by_path:
            lane = f" @{test.lane}" if test.show_lane else ""
            name = os.path.relpath(test.file) + test.case + lane
        else:
            name = test.name
        yield f"  {one_line(name)}"
    yield ""


def _counts(groups: list[_CodeGroup], total: int, palette: Palette) -> Iterator[str]:
    label_width = max((len(group.label) for group in groups), default=0)
    count_width = max((len(str(len(group.records))) for group in groups), default=0)
    for group in groups:
        count = len(group.records)
        line = f"{group.label:{label_width}}: {count:{count_width}} ({count / total:.2%})"
        if group.code.is_failure and not group.not_blocking:
            line = palette.red(line)
        yield f"  {line}"


def _remarks(run: RunEnded, groups: list[_CodeGroup]) -> Iterator[str]:
    not_blocking = [record for group in groups if group.not_blocking for record in group.records]
    if by_tier := [test for test, outcome, _ in not_blocking if not outcome.novelty.excused]:
        tiers = ", ".join(sorted({test.tier for test in by_tier if test.tier}))
        where = f" (in {tiers})" if tiers else ""
        yield f"{_failures_do(len(by_tier))} not block the run{where}."
    if excused := len(not_blocking) - len(by_tier):
        yield f"{_failures_do(excused)} not block the run (known from the baseline)."
    leaks = sum(record.outcome.leaked for record in run.records)
    if leaks:
        from pylit.system.wording import counted

        yield f"{counted(leaks, 'test')} leaked processes, which were ended."
    if run.cut_short:
        yield f"The run was cut short: {run.cut_short}."


def _failures_do(count: int) -> str:
    return f"{count} failures do" if count > 1 else "1 failure does"


def _test_times(records: Sequence[Record], most: int) -> Iterator[str]:
    """Yields the `most` slowest tests, and a histogram of the times of all."""
    timed = sorted(((outcome.elapsed, test.name) for test, outcome, _ in records if outcome.elapsed), reverse=True)
    if not timed:
        return
    slowest = timed[:most] if most else timed
    yield f"Slowest Tests ({len(slowest)} of {len(timed)}):"
    yield _TIMES_RULE
    for seconds, name in slowest:
        yield f"{seconds:.2f}s: {one_line(name)}"
    yield ""
    yield f"Test Times ({len(timed)}):"
    yield _TIMES_RULE
    yield from _histogram([seconds for seconds, _ in timed])
    yield _TIMES_RULE


def _histogram(times: list[float]) -> Iterator[str]:
    """Each row covers the smallest round time (1 ms, 2 ms, 5 ms, 10 ms, ...) that keeps the rows few enough."""
    longest = max(times)
    round_times = (factor * 10.0**power for power in range(-3, 8) for factor in (1, 2, 5))
    step = next(step for step in round_times if longest < step * _MOST_HISTOGRAM_ROWS)
    counts = Counter(int(seconds / step) for seconds in times)
    for row in range(max(counts), -1, -1):
        interval = f"[{row * step:8.3f}s,{(row + 1) * step:8.3f}s)"
        bar = "*" * round(_HISTOGRAM_WIDTH * counts[row] / len(times))
        yield f"{interval} :: [{bar:{_HISTOGRAM_WIDTH}}] :: [{counts[row]}/{len(times)}]"


def _lane_table(records: Sequence[Record], palette: Palette) -> Iterator[str]:
    """Yields a table with a column for each lane, and a row for each test on which the lanes differ."""
    lanes = sorted({record.test.lane for record in records})
    rows: dict[str, _CodesByLane] = {}
    for test, outcome, _ in records:
        row = rows.setdefault(one_line(test.plain_name), {lane: set() for lane in lanes})
        row[test.lane].add(outcome.code)
    differing = {name: row for name, row in sorted(rows.items()) if _lanes_differ(row)}
    if not differing:
        yield f"\nThe lanes agree on every test: {', '.join(lanes)}."
        return

    name_width = max(map(len, differing))
    widths = {lane: max(len(lane), *(len(_cell_text(row[lane])) for row in differing.values())) for lane in lanes}
    headings = [lane.ljust(widths[lane]) for lane in lanes]
    yield f"\nWhere the lanes differ ({len(differing)} of {len(rows)}):"
    yield palette.bold(_table_line([" " * name_width, *headings]))
    for name, row in differing.items():
        cells = [_coloured_cell(row[lane], widths[lane], palette) for lane in lanes]
        yield _table_line([name.ljust(name_width), *cells])


def _lanes_differ(row: _CodesByLane) -> bool:
    """A test that no lane selected does not count, even if some lanes do not have it at all."""
    cells = list(row.values())
    was_selected = any(cell - {EXCLUDED} for cell in cells)
    return was_selected and any(cell != cells[0] for cell in cells)


def _table_line(cells: list[str]) -> str:
    return ("  " + "  ".join(cells)).rstrip()


def _cell_text(codes: set[Code]) -> str:
    return "/".join(sorted(code.name for code in codes)) or "-"


def _coloured_cell(codes: set[Code], width: int, palette: Palette) -> str:
    text = _cell_text(codes)
    padding = " " * (width - len(text))  # `ljust` would count the colour codes
    if any(code.is_failure for code in codes):
        return palette.red(text) + padding
    if codes == {PASS}:
        return palette.green(text) + padding
    return palette.dim(text) + padding
