"""Shows the past results of the named tests on each lane, and how the numbers that their bounds measure have moved.

With no test named, it lists the flaky and the slow tests, and the numbers that moved last.
"""

import argparse
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pylit.history import database
from pylit.history.numbers import NumberHistory, Period
from pylit.history.summary import TestHistory, keys_of, read_histories
from pylit.model.errors import PylitError
from pylit.model.project import Project
from pylit.model.test import Test
from pylit.session import Session
from pylit.suite.parts import file_above, find_named
from pylit.system.terminal import printable

_JSON_VERSION = 1
_SLOWEST_SHOWN = 10
_MOVES_SHOWN = 10
_HASH_DIGITS_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tests", nargs="*", metavar="TEST", help="a test's path or id, or a directory of tests")
    add("--last", type=int, default=10, metavar="N", help="list the last N results on each lane (default: 10)")
    add("--json", action="store_true", help="print one JSON object")


def main(args: argparse.Namespace) -> int:
    if args.last < 1:
        raise PylitError(f"--last {args.last} would list nothing", hint="Make it 1 or more.")
    session = Session()
    histories = _read_named(session, args.tests, args.last) if args.tests else _read_all(session)
    if args.json:
        print(json.dumps(_as_json(histories, args.last)))
    elif not histories:
        print("There are no results yet.")
    else:
        print(printable("\n".join(_as_lines(histories, args.last, tests_were_named=bool(args.tests)))))
    return 0


def _read_all(session: Session) -> list[TestHistory]:
    return [past for folder in _state_dirs_here(session) for past in read_histories(folder, None, 0, session.notes)]


def _read_named(session: Session, names: Sequence[str], last: int) -> list[TestHistory]:
    """A name is the path of a test or a directory. If no such file exists, it is an id, or a printed or former name."""
    wanted: dict[str, set[str]] = {}  # the ids to read from each state directory

    def read() -> list[TestHistory]:
        return [past for folder, ids in wanted.items() for past in read_histories(folder, ids, last, session.notes)]

    paths = [name for name in names if os.path.lexists(name)]
    for found in session.find(paths) if paths else ():
        wanted.setdefault(found.suite.state_dir, set()).update(_ids_of_file(found))

    ids_by_name = {}
    for name in names:
        if name in paths:
            continue
        if test := _test_inside_a_file(session, name):
            wanted.setdefault(test.suite.state_dir, set()).update(_ids_of_test(test))
        else:
            ids_by_name[name] = {f"{each}{ending}" for each in _possible_ids(session, name) for ending in ("", "/")}
    for folder in _state_dirs_here(session) if ids_by_name else ():
        wanted.setdefault(folder, set()).update(*ids_by_name.values())
    histories = read()

    # A name that has results is accepted even though its test is gone. Only the others need a search of the suite.
    recorded = {key for past in histories for key in keys_of(past.test, past.case)}
    without_results = [name for name, ids in ids_by_name.items() if recorded.isdisjoint(map(printable, ids))]
    if not without_results:
        return histories
    tests = session.find([_project_here(session).root])
    existing = {key for test in tests for key in keys_of(test.base_id, test.case)}
    for name in without_results:
        if not existing.isdisjoint(ids_by_name[name]):
            continue  # it has not run yet
        test = find_named(name, tests) or find_named(name.rpartition(" @")[0] or name, tests)
        if not test:
            raise PylitError(f"'{name}' is no test, and has no results", hint="Give a test's path, or its id.")
        wanted.setdefault(test.suite.state_dir, set()).update(_ids_of_test(test))
    return read()


def _ids_of_file(test: Test) -> set[str]:
    """A file that holds several tests may have been cut into others on another day, as a program is into shards."""
    file_id = os.path.normpath(test.file_id)
    return {file_id, f"{file_id}/"} if test.inside_file else {file_id}


def _ids_of_test(test: Test) -> set[str]:
    """A part's results are those of the test that runs it, and those of any run of the part alone or of its file."""
    runner = test.whole or test
    return {os.path.normpath(each) + test.case for each in (test.base_id, runner.base_id, runner.file_id)}


def _test_inside_a_file(session: Session, name: str) -> Test | None:
    """Returns the test for a path or an id that goes on after the name of a file, as `unit/MathTests/Fold/Bad` does."""
    project = _project_here(session)
    for folder in (os.curdir, project.root, *map(project.tier_dir, project.tiers)):
        if file := file_above(os.path.join(folder, name)):
            with suppress(PylitError):  # an id that has results must not depend on a configuration that loads
                return find_named(name, session.find([file]))
    return None


def _possible_ids(session: Session, name: str) -> set[str]:
    """`smoke/hip/a.c` may be an id itself, or the path that the test `hip/a.c` had before it left `smoke`."""
    ids = {os.path.normpath(name)}
    if place := _project_here(session).locate(os.path.abspath(name)):
        _, path_in_tier = place
        ids.add(path_in_tier)
    return ids


def _project_here(session: Session) -> Project:
    return session.project(os.getcwd())


def _state_dirs_here(session: Session) -> list[str]:
    """Returns the directories that hold the history of the tests here. A lit suite with no project has its own."""
    folder = _project_here(session).state_dir
    if os.path.exists(os.path.join(folder, database.NAME)):
        return [folder]
    return sorted({test.suite.state_dir for test in session.find(["."])})


def _as_lines(histories: Sequence[TestHistory], last: int, tests_were_named: bool) -> Iterator[str]:
    if tests_were_named:
        for past in histories:
            yield from _recent_results(past)
            yield from _numbers(past, last)
    is_one_named_test = tests_were_named and len({past.id for past in histories}) == 1
    if is_one_named_test:
        yield from _flaky_tests(histories)
        return
    yield from _totals_by_lane(histories)
    yield ""
    yield from _flaky_tests(histories)
    yield "\nSlowest, on average"
    for past in _slowest(histories):
        yield f"  {past.mean_seconds:8.2f} s  {_name(past)}"
    yield from _latest_moves(histories)


def _recent_results(past: TestHistory) -> Iterator[str]:
    yield f"{_name(past)}: {_counts(past)}"
    tier_width = max((len(result.tier) for result in past.recent), default=0)
    for result in reversed(past.recent):
        columns = [result.tier.ljust(tier_width), result.content[:_HASH_DIGITS_SHOWN], _first_line(result.toolchain)]
        circumstances = "  ".join(filter(None, columns))
        yield f"  {result.day}  {result.code:11} {result.seconds:8.2f} s  {circumstances}".rstrip()
    yield ""


def _numbers(past: TestHistory, last: int) -> Iterator[str]:
    """Lists the numbers that have moved, and then the others."""
    if not past.numbers:
        return
    yield f"Numbers of {_name(past)}"
    for name, number in past.numbers.items():
        if number.last_move:
            yield f"  {name}"
            yield from _periods(number)[:last]
    for name, number in past.numbers.items():
        if not number.last_move:
            yield f"  {name}: always {number.latest.value}, limit {number.latest.bound}"
    yield ""


def _periods(number: NumberHistory) -> list[str]:
    """Returns a line for each period, newest first."""
    lines = []
    previous = number.periods[0].measure.value
    for day, toolchain, measure in number.periods:
        change = f"{measure.value - previous:+}" if measure.value != previous else ""
        lines.append(f"    {day} {measure.value:8} {change:>7}  {measure.bound:9} {_first_line(toolchain)}".rstrip())
        previous = measure.value
    return lines[::-1]


def _latest_moves(histories: Sequence[TestHistory]) -> Iterator[str]:
    """Lists the latest move of each number: the newest first, and on one day those with the least room."""
    moves = [(past, *move) for past in histories for number in past.numbers.values() if (move := number.last_move)]
    if not moves:
        return
    moves.sort(key=lambda move: (move[2].day, -move[2].measure.slack), reverse=True)
    yield f"\nNumbers that moved ({len(moves)})"
    for past, before, after in moves[:_MOVES_SHOWN]:
        yield f"  {after.day}  {_name(past)}: {after.measure.name} {_move(before, after)}"
    if len(moves) > _MOVES_SHOWN:
        yield f"  and {len(moves) - _MOVES_SHOWN} more; name a test to see all of its numbers"


def _move(before: Period, after: Period) -> str:
    text = f"went from {before.measure.value} to {after.measure.value}, limit {after.measure.bound}"
    if after.toolchain in ("", before.toolchain):
        return text
    return f"{text}, with {_first_line(after.toolchain)}"


def _first_line(toolchain: str) -> str:
    return toolchain.partition("\n")[0]


def _totals_by_lane(histories: Sequence[TestHistory]) -> Iterator[str]:
    for lane in sorted({past.lane for past in histories}):
        on_lane = [past for past in histories if past.lane == lane]
        runs = sum(past.runs for past in on_lane)
        passes = sum(past.passes for past in on_lane)
        failures = sum(past.failures for past in on_lane)
        yield f"Lane {lane}: tests {len(on_lane)}, results {runs}, passed {passes}, failed {failures}"


def _flaky_tests(histories: Sequence[TestHistory]) -> Iterator[str]:
    flaky = [past for past in histories if past.flaky]
    yield f"Flaky ({len(flaky)})" if flaky else "No test is flaky."
    for past in flaky:
        yield f"  {_name(past)}: {_counts(past)}"


def _slowest(histories: Sequence[TestHistory]) -> list[TestHistory]:
    return sorted(histories, key=lambda past: past.mean_seconds, reverse=True)[:_SLOWEST_SHOWN]


def _name(past: TestHistory) -> str:
    return f"{past.id} @{past.lane}"


def _counts(past: TestHistory) -> str:
    """Returns text such as "1 FAIL, 9 PASS"."""
    return ", ".join(f"{count} {code}" for code, count in sorted(past.counts.items()))


def _as_json(histories: Sequence[TestHistory], last: int) -> dict[str, object]:
    return {
        "version": _JSON_VERSION,
        "tests": [_test_as_json(past, last) for past in histories],
        "flaky": sorted({past.id for past in histories if past.flaky}),
        "slow": list(dict.fromkeys(past.id for past in _slowest(histories))),
    }


def _test_as_json(past: TestHistory, last: int) -> dict[str, object]:
    results = [
        {
            "day": result.day,
            "code": result.code,
            "seconds": result.seconds,
            "tier": result.tier,
            "content": result.content,
            "setup": dict(result.setup) or None,
            "toolchain": result.toolchain,
            "run": result.run,
        }
        for result in reversed(past.recent)
    ]
    return {
        "id": past.id,
        "suite": past.suite or None,
        "lane": past.lane,
        "counts": past.counts,
        "mean_seconds": past.mean_seconds,
        "flaky": past.flaky,
        "results": results,
        "numbers": [_number_as_json(name, number, last) for name, number in past.numbers.items()],
    }


def _number_as_json(name: str, number: NumberHistory, last: int) -> dict[str, object]:
    periods = [
        {
            "day": day,
            "toolchain": toolchain,
            "value": measure.value,
            "comparison": measure.comparison,
            "limit": measure.limit,
        }
        for day, toolchain, measure in reversed(number.periods[-last:])
    ]
    return {"name": name, "subject": number.latest.subject, "periods": periods}
