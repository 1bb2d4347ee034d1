"""List the tiers, time boxes and skips: what is due, who owns it, which lanes pass, and what to type next."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from pylit.cli._untiered_tests import untiered_tests
from pylit.model.errors import PylitError
from pylit.model.options import Request
from pylit.model.project import LOCAL_FILE
from pylit.model.skip import Skip
from pylit.script.directives import XFAIL
from pylit.session import Session
from pylit.system import clock
from pylit.system.files import shown
from pylit.system.terminal import Palette, one_line, printable
from pylit.system.wording import counted, shell_word
from pylit.tiers.evidence import LaneEvidence, LaneStatus
from pylit.tiers.inventory import Inventory, argument_for, find_project, require_tiers
from pylit.tiers.journal import recover
from pylit.tiers.nearby import has_lit_suite, may_lack_tiers, suite_below
from pylit.tiers.policy import BoxState
from pylit.tiers.status import BoxedTest, ProblemKind, TierProblem, TierStatus
from pylit.tiers.switched_off import MarkedTest, may_have_markers_outside_tiers

JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="show only the tests at this path")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("-s", "--short", action="store_true", help="print one line for each time box")
    parser.add_argument("--by-owner", action="store_true", help="group the time boxes by owner, and not by state")
    parser.add_argument(
        "--check",
        action="store_true",
        help="exit with 1 if a box is overdue or is about nothing, a skip has expired, or a setting matches no test",
    )


def main(args: argparse.Namespace) -> int:
    today = clock.today()
    session = Session(Request(paths=(args.path or ".",)))
    project, build_tree = find_project(session, session.request.paths)
    if not project.tiers and args.path in (None, ".") and (below := suite_below(session, project)):
        session.notes.note(f"showing the suite in {shown(below)}")
        project, build_tree = find_project(session, [below])
    recover(project, session.notes)
    inventory = Inventory(session, project, build_tree)
    scope = inventory.scope(args.path)
    others = untiered_tests(inventory, scope, session.notes) if may_have_markers_outside_tiers(project, scope) else []
    status = TierStatus(inventory, scope, today, session.notes, others)
    is_a_suite = may_lack_tiers(project) or has_lit_suite(scope) or status.marked_tests or status.problems
    if not is_a_suite:
        require_tiers(project)

    check_failures = _count_check_failures(status)
    if args.json:
        print(json.dumps(_status_json(status)))
    else:
        print("\n".join(_page(status, Palette(sys.stdout), args.short, args.by_owner)))
        if args.check:
            found = counted(check_failures, "thing") if check_failures else "nothing"
            print(f"\nThe check found {found} to put right.")

    if inventory.git_error:
        session.notes.warning(f"results may be counted for tests that have changed since: {inventory.git_error.cause}")
    unreadable = [problem for problem in status.problems if problem.kind == ProblemKind.UNREADABLE_BOX]
    for problem in unreadable:
        session.notes.error(str(problem.error))
    if unreadable:
        return 2
    return 1 if args.check and check_failures else 0


def _count_check_failures(status: TierStatus) -> int:
    problems = [problem for problem in status.problems if not problem.is_warning]
    states = [boxed.state for boxed in status.boxed_tests] + [marked.state for marked in status.marked_tests]
    return len(problems) + states.count(BoxState.OVERDUE)


def _next_command(status: TierStatus, boxed: BoxedTest) -> str | None:
    """Returns what the user should type next for a test, if anything. A test that fails is never to be promoted."""
    if boxed.destination is None:
        return None
    path = boxed.test.argument
    promote = f"pylit promote {path}"
    supported = [evidence for evidence in boxed.evidence if evidence.status != LaneStatus.UNSUPPORTED]
    if boxed.state == BoxState.WAITING:
        is_passing = bool(supported) and all(evidence.passes_in_a_row > 0 for evidence in supported)
        return f"{promote} --early" if is_passing else None

    if failing := boxed.failing_lanes:
        is_declared = any(lane.declared for lane in status.project.lanes)
        rerun = f"pylit {path} --lane {shell_word(failing[0])}" if is_declared else f"pylit {path}"
        return f'fix what {rerun} shows, or pylit extend {path} --for 4w --reason "..."'
    if any(evidence.lane in status.unrunnable_lanes for evidence in supported):
        promote += " --evidence FILE"
    return promote


def _next_for_marker(marked: MarkedTest) -> str | None:
    if marked.state == BoxState.WAITING:
        return None
    flag = "" if marked.keyword == XFAIL else " --run-skipped"
    path = argument_for(marked.test)
    return f'fix what pylit {path}{flag} -a shows, or pylit extend {path} --for 4w --reason "..."'


# The page.


class _Entry(NamedTuple):
    """A time box of either kind, as the page shows it."""

    due_date: date
    state: BoxState
    owner: str
    name: str
    verdict: str  # the last column under --short
    lines: Iterator[str]


def _entries(status: TierStatus) -> list[_Entry]:
    """Returns the demoted tests and the `TIMEBOX:` markers, the earliest due first."""
    entries = []
    for boxed in status.boxed_tests:
        box, lines = boxed.box, _box_lines(status, boxed)
        entries.append(_Entry(box.due_date, boxed.state, box.owner or "", boxed.test.shown, _verdict(boxed), lines))
    for marked in status.marked_tests:
        marker, lines = marked.marker, _marker_lines(status, marked)
        entries.append(_Entry(marker.until, marked.state, marker.owner or "", marked.place, _switches(marked), lines))
    return sorted(entries, key=lambda entry: entry.due_date)


def _page(status: TierStatus, palette: Palette, short: bool, by_owner: bool) -> Iterator[str]:
    project = status.project
    yield palette.bold(printable(f"{project.name} on {status.today}"))
    yield from map(printable, _tier_lines(status))

    group_by = _by_owner if by_owner else _by_state
    for heading, entries in group_by(_entries(status), palette):
        yield f"\n{heading}"
        if short:
            yield from _short_lines(entries)
        else:
            yield from (printable(line) for entry in entries for line in entry.lines)

    if project.skips:
        yield palette.bold(f"\nSkips ({len(project.skips)})")
    if not short:
        yield from map(_skip_line, project.skips)

    # `main` reports the unreadable boxes, as errors.
    listed = [problem for problem in status.problems if problem.kind != ProblemKind.UNREADABLE_BOX]
    warnings = [problem for problem in listed if problem.is_warning]
    problems = [problem for problem in listed if not problem.is_warning]
    if warnings:
        yield palette.yellow(f"\nWarnings ({len(warnings)})")
    if not short:
        yield from map(printable, _problem_lines(warnings))
    if problems:
        yield palette.red(f"\nProblems ({len(problems)})")
        yield from map(printable, _problem_lines(problems))


def _by_state(entries: list[_Entry], palette: Palette) -> Iterator[tuple[str, list[_Entry]]]:
    """Yields a heading and its entries for each state that has any, the most urgent first."""
    colours = {BoxState.OVERDUE: palette.red, BoxState.DUE: palette.yellow, BoxState.WAITING: palette.bold}
    for state, paint in colours.items():
        if in_state := [entry for entry in entries if entry.state == state]:
            yield paint(f"{state.capitalize()} ({len(in_state)})"), in_state


def _by_owner(entries: list[_Entry], palette: Palette) -> Iterator[tuple[str, list[_Entry]]]:
    """Yields a heading such as `runtime-team (1 overdue, 2 waiting)` and its entries, the earliest due first."""
    by_owner: dict[str, list[_Entry]] = {}
    for entry in entries:
        by_owner.setdefault(entry.owner, []).append(entry)
    for owner, owned in by_owner.items():
        states = Counter(entry.state for entry in owned)
        counts = ", ".join(f"{count} {state}" for state, count in states.items())
        yield palette.bold(f"{one_line(owner) or 'No owner'} ({counts})"), owned


def _short_lines(entries: list[_Entry]) -> Iterator[str]:
    """Yields a row of aligned columns for each entry: its path, state, due date, owner and latest results."""
    rows = [
        (one_line(each.name), each.state, str(each.due_date), one_line(each.owner or "-"), one_line(each.verdict))
        for each in entries
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _verdict(boxed: BoxedTest) -> str:
    """Sums up the lanes in a few words."""
    if failing := boxed.failing_lanes:
        return f"fails on {', '.join(failing)}"
    supported = [evidence for evidence in boxed.evidence if evidence.status != LaneStatus.UNSUPPORTED]
    if untried := [evidence.lane for evidence in supported if not evidence.passes_in_a_row]:
        return f"no recent pass on {', '.join(untried)}"
    if supported:
        return "passes"
    return "unsupported" if boxed.evidence else ""


def _tier_lines(status: TierStatus) -> Iterator[str]:
    tiers = status.project.tiers
    if not tiers:
        yield "  There are no tiers."
        return
    width = max(len(tier.name) for tier in tiers)
    for tier in tiers:
        test_count = len([test for test in status.tests if test.tier == tier])
        box_count = len([boxed for boxed in status.boxed_tests if boxed.test.tier == tier])
        noun = "test" if test_count == 1 else "tests"
        blocks = "blocks" if tier.blocking else "does not block"
        boxes = f", {box_count} time-boxed" if box_count else ""
        yield f"  {tier.name:{width}} {test_count:5} {noun:5}  {blocks}{boxes}"


def _box_lines(status: TierStatus, boxed: BoxedTest) -> Iterator[str]:
    box = boxed.box
    owner = f"owner {box.owner}" if box.owner else "no owner"
    how_far = _relative_day(box.due_date, status.today)
    yield f"  {boxed.test.shown}: {boxed.state}; its due date is {box.due_date}, {how_far}"
    yield f"    from {box.origin} since {box.since}; {owner}; {_times_extended(len(box.extensions))}"
    yield _field("why", box.reason)
    if box.extensions:
        yield _field("then", box.extensions[-1].reason)
    if box.link:
        yield _field("link", box.link)
    if boxed.evidence:
        yield _field("lanes", "; ".join(_lane_summary(status, evidence) for evidence in boxed.evidence))
    if command := _next_command(status, boxed):
        yield _field("next", command)


def _marker_lines(status: TierStatus, marked: MarkedTest) -> Iterator[str]:
    marker = marked.marker
    owner = f"owner {marker.owner}" if marker.owner else "no owner"
    how_far = _relative_day(marker.until, status.today)
    yield f"  {marked.place}: {marked.state}; its due date is {marker.until}, {how_far}"
    yield f"    switched off by {_switches(marked)}; {owner}"
    if marker.reason:
        yield _field("why", marker.reason)
    if command := _next_for_marker(marked):
        yield _field("next", command)


def _switches(marked: MarkedTest) -> str:
    return " and ".join(f"{switch.keyword} {switch.conditions}" for switch in marked.switches)


def _relative_day(day: date, today: date) -> str:
    days = (day - today).days
    if days > 0:
        return f"in {counted(days, 'day')}"
    if days < 0:
        return f"{counted(-days, 'day')} ago"
    return "today"


def _times_extended(times: int) -> str:
    if times == 0:
        return "never extended"
    return "extended once" if times == 1 else f"extended {times} times"


def _lane_summary(status: TierStatus, evidence: LaneEvidence) -> str:
    text = f"{evidence.lane} {evidence.summary(status.project.timebox.passes)}"
    if any(lane.local_changes for lane in status.project.lanes if lane.name == evidence.lane):
        text += f" (runs here do not count: see {LOCAL_FILE})"
    elif evidence.lane in status.unrunnable_lanes:
        text += " (cannot run here)"
    return text


def _field(name: str, text: str) -> str:
    """Returns a labelled line. If the text has further lines, they are lined up under its first."""
    label = f"    {name + ':':7}"
    return label + text.strip().replace("\n", "\n" + " " * len(label))


def _skip_line(skip: Skip) -> str:
    on_lanes = f" on {', '.join(skip.lanes)}" if skip.lanes else ""
    end = f"until {skip.until}" if skip.until else "with no end"
    details = "; ".join(filter(None, (skip.owner and f"owner {skip.owner}", skip.link)))
    line = f"  {', '.join(skip.tests)}{on_lanes}, {end}: {skip.reason}"
    return one_line(f"{line} ({details})" if details else line)


def _problem_lines(problems: list[TierProblem]) -> Iterator[str]:
    """Yields the problems grouped by their hint, so that each hint is printed once, below its group."""
    by_hint: dict[str | None, list[TierProblem]] = {}
    for problem in problems:
        by_hint.setdefault(problem.error.hint, []).append(problem)
    for hint, group in by_hint.items():
        for _, error in group:
            without_hint = PylitError(error.cause, error.file, error.line)
            yield f"  {without_hint}"
        if hint:
            yield f"    {hint}"


# The JSON. docs/timebox-reference.md has an example.


def _status_json(status: TierStatus) -> dict[str, object]:
    project = status.project
    boxes = {boxed.test.file: _box_json(status, boxed) for boxed in status.boxed_tests}
    return {
        "version": JSON_VERSION,
        "today": str(status.today),
        "tiers": [{"name": tier.name, "blocking": tier.blocking, "timebox": tier.timebox} for tier in project.tiers],
        "tests": [
            {"id": test.id, "tier": test.tier.name, "blocking": test.tier.blocking, "timebox": boxes.get(test.file)}
            for test in status.tests
        ],
        "markers": [_marker_json(marked) for marked in status.marked_tests],
        "skips": [_skip_json(skip) for skip in project.skips],
        "problems": [_problem_json(problem) for problem in status.problems],
    }


def _box_json(status: TierStatus, boxed: BoxedTest) -> dict[str, object]:
    box = boxed.box
    return {
        "state": boxed.state,
        "from": box.origin,
        "since": str(box.since),
        "until": str(box.due_date),
        "reason": box.reason,
        "owner": box.owner,
        "link": box.link,
        "extensions": [
            {"on": str(extension.on), "until": str(extension.until), "reason": extension.reason}
            for extension in box.extensions
        ],
        "lanes": {
            evidence.lane: {"standing": evidence.status, "passes": evidence.passes_in_a_row}
            for evidence in boxed.evidence
        },
        "failing": boxed.failing_lanes,
        "next": _next_command(status, boxed),
    }


def _marker_json(marked: MarkedTest) -> dict[str, object]:
    marker = marked.marker
    return {
        "id": marked.test.base_id,
        "file": shown(marked.test.file),
        "line": marker.line,
        "state": marked.state,
        "until": str(marker.until),
        "reason": marker.reason,
        "owner": marker.owner,
    }


def _skip_json(skip: Skip) -> dict[str, object]:
    until = str(skip.until) if skip.until else None
    entry: dict[str, object] = {"tests": skip.tests, "reason": skip.reason, "until": until, "lanes": skip.lanes}
    return entry | {key: text for key, text in (("owner", skip.owner), ("link", skip.link)) if text}


def _problem_json(problem: TierProblem) -> dict[str, object]:
    error = problem.error
    return {
        "kind": problem.kind,
        "warning": problem.is_warning,
        "file": error.file,
        "line": error.line,
        "message": error.cause,
    }
