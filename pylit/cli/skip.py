"""Leave tests out of every run for a set time, without moving them. It adds a [[skip]] to pylit.toml.

pylit skip smoke/a.c --reason "hangs on gfx90a" --for 4w
pylit skip 'gfx1250/*' --reason "no such GPU in CI yet"
pylit skip --slower-than 5m --reason "too slow for every commit"
pylit skip --failed --reason "broken by the new scheduler"
"""

import argparse
import glob
import os
from collections.abc import Sequence
from datetime import date
from pathlib import PurePath
from typing import NamedTuple

from pylit.cli import _last_run_flags
from pylit.cli import _tier_commands as common
from pylit.cli._parser import seconds
from pylit.history.timings import last_runs
from pylit.model.errors import PylitError, did_you_mean
from pylit.model.project import Project
from pylit.model.skip import Skip
from pylit.model.test import Test, split_case
from pylit.session import Session
from pylit.suite import lanes, skips
from pylit.suite.parts import parts_of
from pylit.suite.project import CONFIG_FILE
from pylit.system import clock, git
from pylit.system.files import is_within, read_bytes, shown, write_atomically
from pylit.system.wording import counted
from pylit.tiers import journal, skip_entry


class _Named(NamedTuple):
    """A test that is to be skipped."""

    test: Test
    pattern: str | None = None  # the glob that the user typed for it
    is_whole_file: bool = True  # False if only this case of its file is meant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tests", nargs="*", metavar="TEST", help="a test's path or id, a folder of tests, or a glob of ids in quotes")
    add("--reason", required=True, metavar="TEXT", help="why the tests cannot run")
    common.add_due_date_flags(parser, "how long to skip them, as in 12w or 10d; by default [timebox] length")
    add("--owner", metavar="NAME", help="who switches them on again; by default git's user.name")
    add("--link", metavar="URL", help="the change or the bug behind this skip")
    add("--lane", action="append", default=[], metavar="NAME", help="skip them only on this lane; may be repeated")
    add("--slower-than", type=seconds, metavar="TIME", help="take only the tests whose last run here took longer")
    common.add_dry_run_flag(parser)
    _last_run_flags.add_flags(parser)


def main(args: argparse.Namespace) -> int:
    today = clock.today()
    reason = common.required_reason(args)
    end = common.future_due_date_or_days(args, today)
    session = Session()

    named = _named_tests(session, args)
    project = _project_of([each.test for each in named])
    lanes.choose(project.as_committed(), args.lane, every=False)  # raises if there is no such lane
    on_lanes = tuple(dict.fromkeys(args.lane))
    lane_names = on_lanes or tuple(lane.name for lane in project.lanes)
    if args.slower_than is not None:
        named = _slower_than(args.slower_than, named, lane_names, session)

    until = common.due_date(end, today, project)
    wanted = [each for each in named if not _is_skipped_already(each.test, lane_names, project, until)]
    if not wanted:
        why = "is skipped for that long already" if named else f"was faster than {args.slower_than:g} s"
        common.say(f"There is nothing to skip: every test {why}.")
        return 0
    patterns = tuple(dict.fromkeys(_pattern(each, project) for each in wanted))
    owner = args.owner or git.user_name(project.root)
    skip = Skip(patterns, reason, until, on_lanes or None, owner=owner, link=args.link)

    path = project.file or os.path.join(project.root, CONFIG_FILE)
    _add_to_file(skip, path, project, session, args.dry_run)
    count = counted(len({each.test.file if each.is_whole_file else each.test.name for each in wanted}), "test")
    common.say(f"{'Would skip' if args.dry_run else 'Skipped'} {count} until {until}, with this in {shown(path)}:\n")
    for line in skip_entry.entry_lines(skip, path):
        common.say(f"    {line}")
    common.say()
    for namesake in _namesakes([each.test for each in wanted], project):
        common.say(f"Note: that also skips {shown(namesake)}, which has the same id.")
    if args.dry_run:
        common.say("This was a dry run: nothing has changed.")
    else:
        common.say("To see whether they pass again, run them with --run-skipped.")
    return 0


def _add_to_file(skip: Skip, path: str, project: Project, session: Session, dry_run: bool) -> None:
    def new_content() -> bytes:
        return skip_entry.with_entry(read_bytes(path) if os.path.exists(path) else b"", skip, path)

    if dry_run:
        new_content()  # raises if the real thing would
        return
    with journal.locked(project, session.notes):  # so that two commands at once both keep their entries
        write_atomically(path, new_content())


# Choosing the tests.


def _named_tests(session: Session, args: argparse.Namespace) -> list[_Named]:
    typed = args.tests
    if not typed and args.slower_than is not None and not _last_run_flags.is_asked(args):
        typed = [os.curdir]
    names = _last_run_flags.paths_of(args, typed, with_cases=True)
    paths = [name for name in names if os.path.lexists(name)]
    cases = [name for name in names if not os.path.lexists(name) and _is_inside_a_file(name)]
    ids = [name for name in names if not os.path.lexists(name) and not _is_inside_a_file(name)]

    named = [_Named(test) for test in _tests_at(session, paths)]
    named += [_Named(case, is_whole_file=False) for test in _tests_at(session, cases) for case in _cases(test)]
    if ids:
        everything = [case for test in session.find([session.project(os.curdir).root]) for case in _cases(test)]
        named += [each for name in ids for each in _with_id(name, everything)]
    return named


def _is_inside_a_file(name: str) -> bool:
    """Whether it names a case, as `wave.c[gpu=gfx90a]` and `unit/MathTests/Fold/Bad` do."""
    path = PurePath(split_case(name)[0])
    return any(map(os.path.isfile, (path, *path.parents)))


def _cases(test: Test) -> list[Test]:
    """A GoogleTest shard stands for its cases, since its own id differs from run to run."""
    return parts_of(test) or [test]


def _tests_at(session: Session, paths: Sequence[str]) -> list[Test]:
    tests = session.find(paths)
    if paths and not tests:
        raise PylitError("holds no tests", paths[0], hint="`pylit PATH --show-tests` lists the tests at a path.")
    return tests


def _with_id(name: str, cases: Sequence[Test]) -> list[_Named]:
    matching = [case for case in cases if name == case.plain_name or skips.matching_patterns((name,), case.id)]
    if not matching:
        usual_hint = "Give a path, or an id or a glob of ids, which leave out the tier, as in 'hip/*.c'."
        hint = did_you_mean(name, [spelling for case in cases for spelling in (case.id, shown(case.file))])
        raise PylitError(f"'{name}' matches no test", hint=hint or usual_hint)
    base_id, variant = split_case(name)
    is_glob = glob.has_magic(base_id) and all(case.base_id != base_id for case in matching)
    return [_Named(case, name if is_glob else None, not variant and not case.whole) for case in matching]


def _slower_than(limit: float, named: Sequence[_Named], lane_names: Sequence[str], session: Session) -> list[_Named]:
    """Returns the cases whose last run, on any of those lanes, took longer than the limit."""
    cases = [case for each in named for case in _cases(each.test)]
    on_each_lane = [last_runs([case._replace(lane=name) for case in cases], session.notes) for name in lane_names]
    times = [[run[0] for run in runs if run] for runs in zip(*on_each_lane, strict=True)]
    if not any(times):
        raise PylitError("the history has no run of these tests", hint="Run them once, so that it knows their times.")
    slow = [case for case, of_case in zip(cases, times, strict=True) if max(of_case, default=0) > limit]
    return [_Named(case, is_whole_file=False) for case in slow]


def _is_skipped_already(test: Test, lane_names: Sequence[str], project: Project, until: date) -> bool:
    def is_skipped_on(lane: str) -> bool:
        covering = skips.covering(test._replace(lane=lane))
        return any(skip.file == project.file and skip.holds_on(until) for skip in covering)

    return all(map(is_skipped_on, lane_names))


# Naming them in the file.


def _project_of(tests: Sequence[Test]) -> Project:
    """Returns the project whose file is to have the entry. If it has none yet, its root is where one is to go."""

    def project_of(test: Test) -> Project:
        project = test.suite.project
        if project and (project.file or project.tiers):
            return project
        is_under_here = not test.suite.has_lit_config and is_within(test.file, os.getcwd())
        return Project.bare(os.getcwd() if is_under_here and test.file != os.getcwd() else test.suite.source_root)

    first, *others = {project.root: project for project in map(project_of, tests)}.values()
    if others:
        cause = f"the tests are of two suites, in {shown(first.root)} and in {shown(others[0].root)}"
        raise PylitError(cause, hint="Skip those of one suite at a time.")
    return first


def _pattern(named: _Named, project: Project) -> str:
    """Returns a pattern that matches only that test. A folder's would also skip those that are added later."""
    if named.pattern:
        return named.pattern
    test = named.test
    base_id = test.base_id
    if not test.suite.has_lit_config and not test.tier:
        base_id = os.path.relpath(test.file, project.root)  # a project with no file may get a new root
    if not named.is_whole_file:
        return glob.escape(base_id) + test.case.replace("*", "[*]").replace("?", "[?]")
    # The id of a shard, such as `unit/MathTests/0/4`, goes on after the name of its file.
    after_file = os.path.normpath(os.path.join(test.suite.source_root, test.path)).removeprefix(test.file)
    return glob.escape(base_id.removesuffix(after_file))


def _namesakes(tests: Sequence[Test], project: Project) -> list[str]:
    """An id leaves out the tier, so it stands for a file of the same name in another tier too."""
    paths = {os.path.join(project.tier_dir(tier), test.base_id) for test in tests for tier in project.tiers}
    return sorted(filter(os.path.lexists, paths - {test.file for test in tests}))
