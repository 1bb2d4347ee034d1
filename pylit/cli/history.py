"""Show the past results of some tests on each lane; or, with no test named, which are flaky and which are slow."""

import argparse
import json
import os
from collections.abc import Iterator, Sequence

from pylit.history import database
from pylit.history.summary import Past, pasts
from pylit.model.errors import PylitError
from pylit.session import Session
from pylit.system.terminal import printable

VERSION = 1
_SLOWEST = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tests", nargs="*", metavar="TEST", help="a test's path or id, or a folder of tests")
    parser.add_argument("--last", type=int, default=10, metavar="N", help="results to list for each lane (default 10)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(args: argparse.Namespace) -> int:
    if args.last < 1:
        raise PylitError(f"--last {args.last} would list nothing", hint="Make it 1 or more.")
    session = Session()
    found = _named(session, args.tests, args.last) if args.tests else _all(session)
    if args.json:
        print(json.dumps(_as_json(found)))
    elif not found:
        print("There are no results yet.")
    else:
        several = not args.tests or len({past.id for past in found}) > 1
        lines = [*(_results(found) if args.tests else ()), *(_overview(found) if several else _flaky(found))]
        print(printable("\n".join(lines)))
    return 0


def _all(session: Session) -> list[Past]:
    return [past for folder in _state_dirs(session) for past in pasts(folder, None, 0, session.notes)]


def _state_dirs(session: Session) -> list[str]:
    """Where the history of the current directory is. A lit suite with no project keeps its own."""
    folder = session.project(os.getcwd()).state_dir
    if os.path.exists(os.path.join(folder, database.NAME)):
        return [folder]
    return sorted({test.suite.state_dir for test in session.find(["."])})


def _named(session: Session, names: Sequence[str], keep: int) -> list[Past]:
    wanted: dict[str, set[str]] = {}
    paths = [name for name in names if os.path.lexists(name)]
    for test in session.find(paths) if paths else ():
        wanted.setdefault(test.suite.state_dir, set()).add(test.base_id)
    ids = {name: _ids_of(session, name) for name in names if name not in paths}
    for folder in _state_dirs(session) if ids else ():
        wanted.setdefault(folder, set()).update(*ids.values())
    found = [past for folder, some in wanted.items() for past in pasts(folder, some, keep, session.notes)]
    known = {name for past in found for name in (past.test, past.id)}
    if unknown := [name for name, spelled in ids.items() if known.isdisjoint(map(printable, spelled))]:
        present = {
            name for test in session.find([session.project(os.getcwd()).root]) for name in (test.id, test.base_id)
        }
        for name in unknown:
            if present.isdisjoint(ids[name]):
                raise PylitError(f"'{name}' is no test, and has no results", hint="Give a test's path, or its id.")
    return found


def _ids_of(session: Session, name: str) -> set[str]:
    """A name that is no file is an id, or else the path that a test had before it moved."""
    place = session.project(os.getcwd()).locate(os.path.abspath(name))
    return {os.path.normpath(name), *(place[1:] if place else ())}


def _results(found: Sequence[Past]) -> Iterator[str]:
    for past in found:
        yield f"{_name(past)}: {_tally(past)}"
        width = max((len(outcome.tier) for outcome in past.recent), default=0)
        for outcome in reversed(past.recent):
            facts = [outcome.tier.ljust(width), outcome.content[:8], outcome.toolchain.partition("\n")[0]]
            where = "  ".join(filter(None, facts))
            yield f"  {outcome.day}  {outcome.code:11} {outcome.seconds:8.2f} s  {where}".rstrip()
        yield ""


def _overview(found: Sequence[Past]) -> Iterator[str]:
    for lane in sorted({past.lane for past in found}):
        mine = [past for past in found if past.lane == lane]
        runs, passes, failures = (sum(getattr(p, name) for p in mine) for name in ("runs", "passes", "failures"))
        yield f"Lane {lane}: tests {len(mine)}, results {runs}, passed {passes}, failed {failures}"
    yield ""
    yield from _flaky(found)
    yield "\nSlowest, on average"
    yield from (f"  {past.mean_seconds:8.2f} s  {_name(past)}" for past in _slowest(found))


def _flaky(found: Sequence[Past]) -> Iterator[str]:
    flaky = [past for past in found if past.flaky]
    yield f"Flaky ({len(flaky)})" if flaky else "No test is flaky."
    yield from (f"  {_name(past)}: {_tally(past)}" for past in flaky)


def _slowest(found: Sequence[Past]) -> list[Past]:
    return sorted(found, key=lambda past: -past.mean_seconds)[:_SLOWEST]


def _name(past: Past) -> str:
    return f"{past.id} @{past.lane}"


def _tally(past: Past) -> str:
    return ", ".join(f"{count} {code}" for code, count in sorted(past.counts.items()))


def _as_json(found: Sequence[Past]) -> dict[str, object]:
    fields = ("day", "code", "seconds", "tier", "content", "toolchain", "run")
    return {
        "version": VERSION,
        "tests": [
            {
                "id": past.id,
                "suite": past.suite or None,
                "lane": past.lane,
                "counts": past.counts,
                "mean_seconds": past.mean_seconds,
                "flaky": past.flaky,
                "results": [{name: getattr(outcome, name) for name in fields} for outcome in reversed(past.recent)],
            }
            for past in found
        ],
        "flaky": sorted({past.id for past in found if past.flaky}),
        "slow": list(dict.fromkeys(past.id for past in _slowest(found))),
    }
