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
from pylit.model.outcome import Outcome
from pylit.report.excerpts import add_excerpts
from pylit.report.explain import Style, explain, outcome_message, rerun_hint, rerun_line
from pylit.report.kinds import LABELS, Kind, headline, kind_of
from pylit.report.tier_summary import TierSummary
from pylit.system.files import shown
from pylit.system.terminal import one_line, printable
from pylit.system.wording import elided

VERSION = 1
_NO_INDEX = -1  # for a test with no tier, and a cell with no detail
_MOST_SUITES_IN_TITLE = 3
_LATEST_TIME = 1 << 37  # seconds since the epoch; a damaged result file may have a time that `gmtime` refuses

# Explanations are whole until the page holds this many characters of them. After that each is cut to one screen.
_ROOM_FOR_WHOLE_EXPLANATIONS = 2_000_000
# After this many characters, a failure gets only a notice.
_ROOM_FOR_EXPLANATIONS = 8_000_000
_NO_ROOM = "[The page has no room for more output. Run this test alone, or see the log.]"
_EXPLANATION_END = 50_000  # characters kept from each end of one explanation
_MOST_HINTS = 5
_MOST_CHARACTERS_IN_LINE = 300  # of a hint or a gist

# One test's results on each lane. Under --repeat a lane has several.
_ResultsByLane = dict[str, list[Record]]


def page_data(run: RunEnded, tier_summary: TierSummary) -> dict[str, object]:
    info = run.info
    records = add_excerpts(run).records
    lanes = _lanes_in_order(info, records)
    declared_tiers = dict(tier_summary.tiers)
    blocking = {test.tier: test.blocking for test, _, _ in records if test.tier} | declared_tiers
    tiers = [*declared_tiers, *(tier for tier in blocking if tier not in declared_tiers)]
    suites = sorted({record.test.suite.name for record in records})

    details = _Details(info.flags)
    rows = []
    for results in _results_by_test(records):
        first_results = next(iter(results.values()))
        test = first_results[0].test
        name = test.plain_name if len(suites) > 1 else test.path + test.case
        tier = tiers.index(test.tier) if test.tier else _NO_INDEX
        cells = [_cell(results[lane], details, info.executed) if lane in results else None for lane in lanes]
        row = [one_line(name), tier, cells]
        if test.tier and tier_summary.boxes:
            row.append(one_line(shown(test.file)))
        rows.append(row)

    return {
        "version": VERSION,
        "pylit": __version__,
        "title": one_line(_title(suites)),
        "ok": run.ok,
        "headline": headline(run),
        "remarks": [printable(remark) for remark in _remarks(run)],
        "started": time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(min(max(info.start, 0), _LATEST_TIME))),
        "elapsed": run.elapsed,
        "kinds": [[kind.name.lower(), LABELS[kind]] for kind in Kind],
        "lanes": [[one_line(lane), printable(info.toolchains.get(lane, ""))] for lane in lanes],
        "tiers": [[one_line(tier), blocking[tier]] for tier in tiers],
        "tests": rows,
        "details": details.entries,
        "today": tier_summary.today,
        "boxes": [box._replace(file=one_line(box.file))._asdict() for box in tier_summary.boxes],
        "problems": [printable(problem) for problem in tier_summary.problems],
    }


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


class _Details:
    """The page's list of details. Each has an explanation, its gist and hints, and any excerpts of a failed check."""

    def __init__(self, flags: Sequence[str]) -> None:
        self.entries: list[dict[str, object]] = []
        self._flags = flags
        self._index_by_text: dict[str, int] = {}
        self._characters = 0

    def add(self, record: Record) -> int:
        """Returns the index of the record's detail. Records that did not fail share one if their text is the same."""
        outcome = record.outcome
        text = self._explanation(record)
        if not outcome.code.is_failure and text in self._index_by_text:
            return self._index_by_text[text]
        rerun = rerun_hint(record, self._flags)
        check = outcome.failed_check
        hints = check.hints[:_MOST_HINTS] if check else ()
        entry: dict[str, object] = {
            "text": text.removesuffix(rerun_line(rerun)).removesuffix("\n"),  # the page shows the command apart
            "rerun": rerun,
            "gist": _short_line(_gist(outcome)),
            "hints": [_short_line(hint) for hint in hints],
        }
        if check and check.excerpts:
            entry["file"] = one_line(shown(check.check_file or "-"))
            entry.update(check.excerpts._asdict())
        index = len(self.entries)
        self.entries.append(entry)
        self._index_by_text[text] = index
        self._characters += len(text)
        return index

    def _explanation(self, record: Record) -> str:
        is_failure = record.outcome.code.is_failure
        if is_failure and self._characters >= _ROOM_FOR_EXPLANATIONS:
            return _NO_ROOM
        whole = self._characters < _ROOM_FOR_WHOLE_EXPLANATIONS
        # For a flaky test, the earlier attempts are all that there is to explain.
        text = explain(record, Style(whole=whole, every_attempt=whole or not is_failure, flags=self._flags))
        left_out = len(text) - 2 * _EXPLANATION_END
        return elided(text, _EXPLANATION_END, _EXPLANATION_END, gap=f"\n[... {left_out} characters left out ...]\n")


def _cell(repeats: list[Record], details: _Details, executed: bool) -> list[object]:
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


def _gist(outcome: Outcome) -> str:
    """Returns why a test ended as it did, in the one line that the table shows under its name."""
    step = outcome.failed_step
    if outcome.message or not step:
        message = outcome_message(outcome) or outcome.explanation or ""  # an older result file has only the latter
        return message.strip().partition("\n")[0]
    if check := outcome.failed_check:
        place = f"line {check.line}: " if check.line else ""
        return place + "; ".join([check.message, *check.hints[:1]])
    place = f"line {step.line}: RUN: " if step.line else ""
    return place + step.text.strip()


def _short_line(text: str) -> str:
    return one_line(text)[:_MOST_CHARACTERS_IN_LINE]
