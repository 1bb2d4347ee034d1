"""What the page is told of a run. Rows are arrays, and repeated text is stored once, so that large runs stay small."""

import time
from collections.abc import Sequence

from pylit import __version__
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import Outcome
from pylit.report.excerpts import with_excerpts
from pylit.report.explain import Style, explain, why_in_words
from pylit.report.kinds import LABELS, Kind, headline, kind_of
from pylit.report.tier_summary import TierSummary
from pylit.system.files import shown
from pylit.system.terminal import one_line, printable
from pylit.system.wording import elided

VERSION = 1
# The characters of explanation that a page holds: whole ones at first, then ones of a screen each, then none.
_ROOM_FOR_WHOLE, _ROOM = 2_000_000, 8_000_000
_END = 50_000  # characters from each end of one explanation
_MOST_HINTS = 5
_NO_ROOM = "[The page has no room for more output. Run this test alone, or see the log.]"

Cell = list[Record]  # one test's results on one lane


def page_data(run: RunEnded, tier_summary: TierSummary) -> dict[str, object]:
    info, records = run.info, with_excerpts(run).records
    lanes = [*info.project_lanes, *info.toolchains, *(record.test.lane for record in records)]
    ran = {record.test.lane for record in records}
    lanes = [lane for lane in dict.fromkeys(lanes) if lane in ran]
    blocks = {test.tier: test.blocking for test, _, _ in records if test.tier} | dict(tier_summary.tiers)
    tiers = list(dict.fromkeys([*dict(tier_summary.tiers), *blocks]))
    suites = sorted({record.test.suite.name for record in records})
    details = _Details(info.flags, info.executed)
    tests = []
    for row in _rows(records):
        test = next(iter(row.values()))[0].test
        tier = tiers.index(test.tier) if test.tier else -1
        cells = [details.cell(row[lane]) if lane in row else None for lane in lanes]
        name = (f"{test.suite.name} :: " if len(suites) > 1 else "") + test.path + test.case
        tests.append(
            [one_line(name), tier, cells, *([one_line(shown(test.file))] if test.tier and tier_summary.boxes else ())]
        )
    return {
        "version": VERSION,
        "pylit": __version__,
        "title": one_line(", ".join(suites[:3]) + ", ..." * (len(suites) > 3)),
        "ok": run.ok,
        "headline": headline(run),
        "remarks": [printable(remark) for remark in _remarks(run)],
        "started": time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(min(max(info.start, 0), 1 << 37))),
        "elapsed": run.elapsed,
        "kinds": [[kind.name.lower(), LABELS[kind]] for kind in Kind],
        "lanes": [[one_line(lane), printable(info.toolchains.get(lane, ""))] for lane in lanes],
        "tiers": [[one_line(tier), blocks[tier]] for tier in tiers],
        "tests": tests,
        "details": details.entries,
        "today": tier_summary.today,
        "boxes": [box._replace(file=one_line(box.file))._asdict() for box in tier_summary.boxes],
        "problems": [printable(problem) for problem in tier_summary.problems],
    }


def _rows(records: Sequence[Record]) -> list[dict[str, Cell]]:
    """Each test's cells by lane. Failures come first, and the rest are in the order of their names."""
    rows: dict[str, dict[str, Cell]] = {}
    rank: dict[str, Kind] = {}
    for record in records:
        name = record.test.plain_name
        rows.setdefault(name, {}).setdefault(record.test.lane, []).append(record)
        rank[name] = min(rank.get(name, Kind.PASSED), kind_of(record))
    return [rows[name] for name in sorted(rows, key=lambda name: (rank[name], name))]


def _remarks(run: RunEnded) -> list[str]:
    shard = run.info.shard
    return [
        *([f"The run was cut short: {run.cut_short}."] if run.cut_short else ()),
        *([] if run.info.executed else ["This is a run with --no-execute: no test was run."]),
        *([f"This is shard {shard[0]} of {shard[1]}. `pylit merge` joins the shards in one page."] if shard else ()),
    ]


class _Details:
    """The explanations, which cells refer to by their places."""

    def __init__(self, flags: Sequence[str], executed: bool) -> None:
        self._flags = flags
        self._executed = executed
        self._places: dict[str, int] = {}
        self._size = 0
        self.entries: list[dict[str, object]] = []

    def cell(self, results: Cell) -> list[object]:
        """The kind, the code, the seconds and the detail of the gravest result, and its share of the repeats."""
        record = min(results, key=kind_of)
        kind, outcome = kind_of(record), record.outcome
        if kind == Kind.PASSED and not self._executed:
            return [Kind.SKIPPED, "NOT RUN", 0, -1]
        detail = -1 if kind == Kind.PASSED and not outcome.leaked else self._place(record)
        share = [f"{sum(kind_of(each) == kind for each in results)}/{len(results)}"] if len(results) > 1 else []
        return [kind, one_line(outcome.code.name), round(outcome.elapsed, 3), detail, *share]

    def _place(self, record: Record) -> int:
        outcome, whole = record.outcome, self._size < _ROOM_FOR_WHOLE
        style = Style(whole=whole, every_attempt=whole or not outcome.code.is_failure, flags=self._flags)
        text = explain(record, style) if self._size < _ROOM or not outcome.code.is_failure else _NO_ROOM
        text = elided(text, _END, _END, f"\n[... {len(text) - 2 * _END} characters left out ...]\n")
        if not outcome.code.is_failure and text in self._places:
            return self._places[text]
        check = outcome.failed_check
        hints = [one_line(hint)[:300] for hint in check.hints[:_MOST_HINTS]] if check else []
        entry: dict[str, object] = {"text": text, "gist": one_line(_gist(outcome))[:300], "hints": hints}
        if check and check.excerpts:
            entry |= {"file": one_line(shown(check.check_file or "-")), **check.excerpts._asdict()}
        self._places[text] = len(self.entries)
        self._size += len(text)
        self.entries.append(entry)
        return len(self.entries) - 1


def _gist(outcome: Outcome) -> str:
    """Returns why a test ended as it did, on one line."""
    step = outcome.failed_step
    if outcome.message or not step:
        return why_in_words(outcome).strip().partition("\n")[0]
    if check := outcome.failed_check:
        place = f"line {check.line}: " if check.line else ""
        return place + "; ".join([check.message, *check.hints[:1]])
    place = f"line {step.line}: RUN: " if step.line else ""
    return place + step.text.strip()
