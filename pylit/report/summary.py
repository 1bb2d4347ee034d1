"""The end of a run's output: lit's lists and counts, with what does not block counted apart."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pylit.model.events import Record, RunEnded
from pylit.model.outcome import CODES, FLAKYPASS, SELF_SKIPPED, SKIPPED, Code
from pylit.system.files import current_prefix
from pylit.system.terminal import Palette, one_line, printable


class SummaryStyle(NamedTuple):
    terse: bool = False
    shown: tuple[str, ...] = ()  # the names of codes whose tests are listed though they are no failures
    relative_paths: bool = False
    slowest: int | None = None  # how many of the slowest tests to list; 0 is all


class Group(NamedTuple):
    code: Code
    excused: bool  # failures that do not block
    records: list[Record]

    @property
    def label(self) -> str:
        return f"{self.code.label} (not blocking)" if self.excused else self.code.label


def groups(records: Sequence[Record]) -> list[Group]:
    """The records by code, in lit's order. A suite's own codes come last."""
    sorted_out: dict[tuple[Code, bool], list[Record]] = {}
    for record in records:
        code = SKIPPED if record.outcome.code == SELF_SKIPPED else record.outcome.code
        sorted_out.setdefault((code, code.is_failure and not record.test.blocking), []).append(record)
    order = sorted(sorted_out, key=lambda key: (key[1], CODES.index(key[0]) if key[0] in CODES else len(CODES)))
    return [Group(*key, sorted_out[key]) for key in order]


def summary(run: RunEnded, style: SummaryStyle, palette: Palette) -> Iterator[str]:
    by_code = groups(run.records)
    if style.slowest is not None:
        from pylit.report.times import slowest_and_histogram

        yield from slowest_and_histogram(run.records, style.slowest)
    for group in by_code:
        if group.code.is_failure or group.code == FLAKYPASS or group.code.name in style.shown:
            yield from _listing(group, style)
    if any(record.test.show_lane for record in run.records):
        from pylit.report.lane_table import lane_table

        yield from lane_table(run.records, palette)
    if not style.terse:
        yield f"\nTesting Time: {run.elapsed:.2f}s"
    yield f"\nTotal Discovered Tests: {len(run.records)}"
    yield from _counts([group for group in by_code if group.code.is_failure or not style.terse], run, palette)
    remarks = [*_remarks(run, by_code), *run.notices]
    if remarks:
        yield ""
        yield from (palette.yellow(printable(remark)) for remark in remarks)


def _listing(group: Group, style: SummaryStyle) -> Iterator[str]:
    relative = style.relative_paths and current_prefix()
    yield "*" * 20
    yield f"{group.code.label} Tests{', not blocking' if group.excused else ''} ({len(group.records)}):"
    for test, _, _ in sorted(group.records, key=lambda record: record.test.name):
        lane = f" @{test.lane}" if test.show_lane else ""
        yield "  " + one_line(os.path.relpath(test.file) + test.case + lane if relative else test.name)
    yield ""


def _counts(counted: list[Group], run: RunEnded, palette: Palette) -> Iterator[str]:
    for excused in (False, True):  # aligned apart, so that lit's own lines keep their width
        part = [group for group in counted if group.excused == excused]
        width = max((len(group.label) for group in part), default=0)
        digits = max((len(str(len(group.records))) for group in part), default=0)
        for group in part:
            line = f"{group.label:{width}}: {len(group.records):{digits}} ({len(group.records) / len(run.records):.2%})"
            yield "  " + (palette.red(line) if group.code.is_failure and not excused else line)


def _remarks(run: RunEnded, by_code: list[Group]) -> Iterator[str]:
    if excused := [record.test for group in by_code if group.excused for record in group.records]:
        tiers = ", ".join(sorted({test.tier for test in excused if test.tier}))
        count = f"{len(excused)} failures do" if len(excused) > 1 else "1 failure does"
        yield f"{count} not block the run{f' (in {tiers})' if tiers else ''}."
    if leaks := sum(record.outcome.leaked for record in run.records):
        from pylit.system.wording import counted

        yield f"{counted(leaks, 'test')} leaked processes, which were ended."
    if run.cut_short:
        yield f"The run was cut short: {run.cut_short}."
