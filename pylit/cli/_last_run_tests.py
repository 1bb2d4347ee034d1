"""Saves a run as the last one, and chooses the tests of it that `--cause` and `--failed` stand for.

Paths that are given as well narrow the choice.
"""

import argparse
import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded
from pylit.model.options import Launch, Request, parse_params
from pylit.model.test import Test, split_case
from pylit.report import last_run
from pylit.report.causes import group_by_cause
from pylit.report.last_run import Failure, LastRun, Place
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system.files import is_within, shown
from pylit.system.terminal import one_line
from pylit.system.wording import counted

_MOST_LISTED = 10
_RUN_FIRST = "Run the tests first, as in `pylit smoke/`. If they are not under this directory, give their path too."
# The flags that a command takes over from the last run unless it is given them: the names in `args`, and defaults.
_INHERITED_FLAGS: dict[str, object] = {
    "param": [],
    "path": [],
    "config_prefix": None,
    "timeout": None,
    "builtin_tools": "auto",
    "vg": False,
    "vg_leak": False,
    "vg_arg": [],
}


class Rerun(NamedTuple):
    """The failures that a run is to try again."""

    last: LastRun
    keys: Collection[tuple[str, ...]]  # without the lane, if the command names lanes of its own

    def narrow(self, found: Sequence[Test]) -> list[Test]:
        """A path finds every case of a test on every lane, and not all of those may have failed."""
        keys = [(last_run.key_of(test), test) for test in found]
        return [test for key, test in keys if key in self.keys or key[:2] in self.keys]


def save(run: RunEnded, args: argparse.Namespace, earlier: LastRun | None, state_dirs: Sequence[str]) -> None:
    flags = {name: getattr(args, name) for name in _INHERITED_FLAGS} | {"path": list(map(os.path.abspath, args.path))}
    last_run.write(last_run.amended(earlier, run) if earlier else last_run.of_run(run, flags), state_dirs)


def prepare_run(args: argparse.Namespace) -> Rerun:
    """Gives `args` the paths, lanes and flags of the chosen tests. An edited test is welcome: a run changes no file."""
    last, failures = _choose(args, args.paths)
    present = [failure for failure in failures if os.path.lexists(failure.place.file)]
    if not present:
        raise _stale("moved or removed", failures)
    if len(present) < len(failures):
        StderrNotes().note(
            f"{counted(len(failures) - len(present), 'failure')} left out: the test has moved or is gone"
        )
    names_lanes = args.lane or args.all_lanes
    keys = {place.key[:2] if names_lanes else place.key for _, place in present}
    _inherit(args, last, [lane for lane in last.lanes if any(place.lane == lane for _, place in present)])
    args.paths = _paths(present)
    return Rerun(last, keys)


def paths_to_change(args: argparse.Namespace, typed: Sequence[str], with_cases: bool) -> list[str]:
    last, failures = _choose(args, typed)
    failures = _on_lanes(failures, getattr(args, "lane", []), last)
    if gone := [failure for failure in failures if not os.path.lexists(failure.place.file)]:
        raise _stale("moved or removed", gone)
    if edited := _edited(failures, last, args.launch):
        raise _stale("edited", edited)
    _inherit(args, last, last.lanes)  # every lane, so that an edit for one does not break another
    names = [_own_path(place) + (_case(record, place) if with_cases else "") for record, place in failures]
    return list(dict.fromkeys(map(shown, names)))


def _on_lanes(failures: list[Failure], lanes: Sequence[str], last: LastRun) -> list[Failure]:
    """`skip --lane a` must not switch off a test that passed on `a`. A lane that did not run tells nothing."""
    if not lanes or not set(lanes) <= set(last.lanes):
        return failures
    if chosen := [failure for failure in failures if failure.place.lane in lanes]:
        return chosen
    cause = f"none of those failures of the last run was on {' or '.join(lanes)}"
    raise PylitError(cause, hint="`pylit triage` shows their lanes.")


def _own_path(place: Place) -> str:
    """A path that is no test's own, such as the top of a suite with a filter, must not be taken for the test."""
    return place.path if os.path.basename(place.path) == os.path.basename(place.file) else place.file


def _case(record: Record, place: Place) -> str:
    """Returns what follows the file in the name of a case: `[gpu=x]`, or GoogleTest's `/Fold/Bad`."""
    _, is_inside, inside = record.test.path.rpartition(f"{os.path.basename(place.file)}/")
    ran_by_itself = bool(record.outcome.steps)  # as a shard that crashed did, which stands for the whole program
    return f"/{inside}" if is_inside and not ran_by_itself and os.path.isfile(place.file) else place.case


def _choose(args: argparse.Namespace, typed: Sequence[str]) -> tuple[LastRun, list[Failure]]:
    paths = [os.path.abspath(split_case(path)[0]) for path in typed]
    # The state of a suite that is built out of tree is not beside its sources, but may be under this directory.
    last = next(filter(None, (last_run.read(Session().project(start)) for start in [*paths[:1], os.curdir])), None)
    if last is None or not last.places:
        raise PylitError("no test failed in the last run here, or there has been no run", hint=_RUN_FIRST)
    _refuse_unknown_causes(args.causes, last)
    chosen = []
    for failure in last.failures:
        record = failure.record
        has_cause = record.outcome.cause is not None and record.outcome.cause.id in args.causes
        is_named = not typed or any(_names(path, failure) for path in typed)
        if is_named and (has_cause or (args.failed and record.blocks)):
            chosen.append(failure)
    if not chosen:
        what = "failed with that cause" if args.causes else "failed and blocks"
        where = f" in {', '.join(typed)}" if typed else ""
        raise PylitError(f"no test of the last run{where} {what}", hint="`pylit triage` lists its failures.")
    return last, chosen


def _names(typed: str, failure: Failure) -> bool:
    """`smoke/a.c[gpu=x]` and `unit/MathTests/Fold/Bad` each name only that case."""
    record, place = failure
    path, case = (typed, "") if os.path.lexists(typed) else split_case(typed)
    path = os.path.abspath(path)
    inside = _case(record, place).removesuffix(place.case)
    is_under_path = any(is_within(each + inside, path) for each in (place.file, place.path))
    return is_under_path and case in ("", place.case)


def _refuse_unknown_causes(ids: Sequence[str], last: LastRun) -> None:
    from difflib import get_close_matches

    groups = {group.cause.id: group for group in group_by_cause(last.run.records)}
    for typed in ids:
        if typed in groups:
            continue
        word = typed.lower()
        named = [known for known, group in groups.items() if known.startswith(word) or word in group.summary.lower()]
        near = list(dict.fromkeys([*named, *get_close_matches(word, groups)]))
        lines = ["These are near it:" if near else "Its largest causes are:"]
        for known in (near or list(groups))[:_MOST_LISTED]:
            lines.append(f"  {known}  {groups[known].summary} ({counted(len(groups[known].failures), 'failure')})")
        raise PylitError(f"the last run has no cause '{one_line(typed)}'", hint="\n  ".join(lines))


def _edited(failures: Sequence[Failure], last: LastRun, launch: Launch) -> list[Failure]:
    """A content hash covers a test's inputs too. Only a test in a tier is sure to have one."""
    edited = [
        Failure(record, place)
        for record, place in failures
        if place.digest and last_run.digest_of(place.main_file) != place.digest
    ]
    hashed = [failure for failure in failures if failure.record.outcome.content]
    if edited or not hashed:
        return edited
    request = Request(
        params=parse_params(last.flags.get("param", [])),
        extra_path=tuple(last.flags.get("path", [])),
        config_prefix=last.flags.get("config_prefix") or "lit",
        launch=launch,
    )
    lanes = [lane for lane in last.lanes if any(place.lane == lane for _, place in hashed)]
    tests = {test.file: test for test in Session(request).find(_paths(hashed), lanes)}
    contents = {file: test.format.content(test) or test.format.content_when_clean(test) for file, test in tests.items()}
    return [failure for failure in hashed if contents.get(failure.place.file) != failure.record.outcome.content]


def _stale(what: str, failures: Sequence[Failure]) -> PylitError:
    first, *others = dict.fromkeys(shown(place.file) for _, place in failures)
    also = f", as {'was' if len(others) == 1 else 'were'} {counted(len(others), 'other')}" if others else ""
    hint = "Its failure may be out of date. Run the tests again, or name them by their paths."
    return PylitError(f"this test was {what} since the last run{also}", first, hint=hint)


def _inherit(args: argparse.Namespace, last: LastRun, lanes: Sequence[str]) -> None:
    for name, default in _INHERITED_FLAGS.items():
        if hasattr(args, name) and getattr(args, name) == default:
            setattr(args, name, last.flags.get(name, default))
    if hasattr(args, "all_lanes") and not (args.lane or args.all_lanes):
        args.lane = list(lanes)


def _paths(failures: Sequence[Failure]) -> list[str]:
    return list(dict.fromkeys(shown(place.path) for _, place in failures))
