"""Give a time box to each test that lacks one, in the tiers that do not block.

The box is dated from the commit that brought the test to its tier. With --markers, each test that has
`XFAIL: *` or `UNSUPPORTED: true` gets a TIMEBOX: line instead, dated from the commit that switched it off.
"""

import argparse
import os
from datetime import date

from pylit.cli._tier_commands import add_dry_run_flag, id_or_count, offer_commit_message, open_tiers, say
from pylit.cli._untiered_tests import untiered_tests
from pylit.model.errors import PylitError
from pylit.model.project import Project
from pylit.session import Session
from pylit.system import clock, git
from pylit.system.files import read_bytes, shown, write_atomically
from pylit.system.wording import counted
from pylit.tiers import journal, policy, timebox
from pylit.tiers.adoption import boxes_from_history
from pylit.tiers.file_changes import ChangeSet
from pylit.tiers.inventory import Inventory, TieredTest, find_project
from pylit.tiers.marker_adoption import adoptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", nargs="?", metavar="PATH", help="adopt only the tests at this path")
    add(
        "--for", dest="length", metavar="LENGTH", help="how long each box lasts, as in 12w; by default [timebox] length"
    )
    add("--owner", metavar="NAME", help="who brings the tests back; by default the author of each one's commit")
    add("--markers", action="store_true", help="add a TIMEBOX: line to each test that is switched off everywhere")
    add_dry_run_flag(parser)


def main(args: argparse.Namespace) -> int:
    today = clock.today()
    days = None if args.length is None else clock.parse_days(args.length)
    if args.markers:
        return _adopt_markers(args, today, days)
    with open_tiers([args.path or "."], args.dry_run) as (inventory, _):
        project = inventory.project
        tests = _tests_lacking_a_box(inventory, args.path)
        if not tests:
            say("There is nothing to adopt: no test lacks a time box in a tier that does not block.")
            return 0

        if days is None:
            days = project.timebox.length
        boxes = boxes_from_history(project, tests, today, days, args.owner)
        changes = ChangeSet()
        for test, box in zip(tests, boxes, strict=True):
            changes.write(timebox.path_of(test.file), timebox.render(box), stage=inventory.is_tracked(test.file))
        if not args.dry_run:
            journal.apply(project, changes)

        verb = "Would adopt" if args.dry_run else "Adopted"
        for test, box in zip(tests, boxes, strict=True):
            state = policy.box_state(box, today, project.timebox)
            say(f"{verb} {test.shown}, from {box.origin}, since {box.since}, until {box.until}: {state}.")
        _note_if_shallow(project)
        subject = f"Open time boxes for {id_or_count(tests)}"
        body = "Each is dated from the commit that brought its test to the tier, or else from today."
        offer_commit_message(inventory, tests, subject, [body], args.dry_run)
    return 0


def _adopt_markers(args: argparse.Namespace, today: date, days: int | None) -> int:
    """Each file is replaced in one step. So a command that was killed has only to be run again."""
    session = Session()
    project, build_tree = find_project(session, [args.path or "."])
    journal.recover(project, session.notes)
    inventory = Inventory(session, project, build_tree)
    scope = inventory.scope(args.path)
    tests = [test.first_case for test in inventory.under(scope)] + untiered_tests(inventory, scope, session.notes)
    if not tests:
        raise PylitError("holds no tests", shown(scope), hint="Give the path of a suite, as you do to run it.")

    count = 0
    days = project.timebox.length if days is None else days
    for adoption in adoptions(tests, today, days, args.owner, session.notes):
        file, switch, until = adoption.test.file, adoption.switch, adoption.marker.until
        if not args.dry_run:
            if read_bytes(file) != adoption.old_content:
                raise PylitError("was changed while git was asked about it", shown(file), hint="Run the command again.")
            write_atomically(file, adoption.new_content)
        count += 1
        what = f"{shown(file)}, {switch.keyword} {switch.text}"
        state = policy.state_on(today, until, project.timebox)
        say(f"{'Would adopt' if args.dry_run else 'Adopted'} {what} since {adoption.since}, until {until}: {state}.")

    if not count:
        say("There is nothing to adopt: no test has an `XFAIL: *` or an `UNSUPPORTED: true` without a TIMEBOX:.")
        return 0
    _note_if_shallow(project)
    if args.dry_run:
        say("This was a dry run: nothing has changed.")
    else:
        say(f"{counted(count, 'file')} changed, and nothing is staged. `pylit status` lists the time boxes.")
    return 0


def _note_if_shallow(project: Project) -> None:
    if git.is_shallow(project.root):
        say("Note: this clone is shallow, so dates may be too late. `git fetch --unshallow` gets the history.")


def _tests_lacking_a_box(inventory: Inventory, path: str | None) -> list[TieredTest]:
    tiers = inventory.project.tiers
    return [
        test
        for test in inventory.under(inventory.scope(path))
        if policy.needs_boxes(tiers, test.tier) and not _has_box(inventory, test)
    ]


def _has_box(inventory: Inventory, test: TieredTest) -> bool:
    """A box that a sparse checkout hides counts, since a new one would replace it in git's index."""
    path = timebox.path_of(test.file)
    entry = inventory.entry(path)
    return os.path.lexists(path) or (entry is not None and entry.hidden)
