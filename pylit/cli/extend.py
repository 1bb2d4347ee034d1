"""Give tests a later due date: in a demoted test's time box, which records why, or else in a TIMEBOX: or a [[skip]]."""

import argparse
import os
from collections.abc import Iterable, Sequence

from pylit.cli import _tier_commands as common
from pylit.cli._untiered_tests import untiered_tests
from pylit.model.errors import PylitError
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.suite.parts import file_above, find_named
from pylit.system import clock
from pylit.system.files import shown, write_atomically
from pylit.tiers import journal, policy, timebox
from pylit.tiers.extension import SwitchedOffExtension
from pylit.tiers.file_changes import ChangeSet
from pylit.tiers.inventory import Inventory, TieredTest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tests", nargs="+", metavar="TEST", help="a test's path or id, or a folder of tests")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why the tests cannot come back yet")
    common.add_due_date_flags(parser, "how much time to add, as in 4w or 10d", required=True)
    common.add_dry_run_flag(parser)


def main(args: argparse.Namespace) -> int:
    today = clock.today()
    reason = common.required_reason(args)
    end = common.due_date_or_days(args)
    assert end is not None  # the parser requires one of the two flags

    with common.open_tiers(args.tests, args.dry_run, tiers_are_needed=False) as (inventory, notes):
        by_name = {name: _tests_named(name, inventory, notes) for name in args.tests}
        tests = [test for of_name in by_name.values() for test in of_name]
        boxes = {test.file: box for test in _in_tiers(tests, inventory) if (box := timebox.read(test.file))}
        boxed = [inventory.by_file[file] for file in boxes]
        in_place = SwitchedOffExtension(today, end)
        extended = set(boxes) | in_place.add([test for test in tests if test.file not in boxes])
        for name, of_name in by_name.items():
            _require_time_boxes(name, of_name, extended, inventory)

        changes = ChangeSet()
        summaries = []
        for test in boxed:
            old = boxes[test.file]
            with common.errors_about(test):
                new = policy.box_after_extension(old, today, end, reason)
            box_file = timebox.render_for_test(new, test.file)
            changes.write(timebox.path_of(test.file), box_file, stage=inventory.is_tracked(test.file))
            summaries.append(f"{test.shown} from {old.due_date} to {new.due_date} (extension {len(new.extensions)})")
        if not args.dry_run:
            if boxed:
                journal.apply(inventory.project, changes)
            for file, content in in_place.contents.items():
                write_atomically(file, content)

        summaries += in_place.summaries
        for summary in summaries:
            common.say(f"{'Would extend' if args.dry_run else 'Extended'} {summary}.")
        subject = f"Extend the time boxes of {len(extended)} tests"
        if len(extended) == 1:
            subject = f"Extend the time box of {next(test.base_id for test in tests if test.file in extended)}"
        paragraphs = [reason, "\n".join(summaries)]
        common.offer_commit_message(inventory, boxed, subject, paragraphs, args.dry_run)
        if in_place.contents and not args.dry_run:
            common.say("The new day of a TIMEBOX: or a [[skip]] is not staged.")
    return 0


def _tests_named(name: str, inventory: Inventory, notes: Notes) -> list[Test]:
    """A name is first taken as the path or the id of a test in a tier, or as a folder in one."""
    file = file_above(name)
    if file and (part := find_named(name, _tests_named(file, inventory, notes))):
        return [part]  # such as the GoogleTest case `unit/MathTests/Fold/Bad`
    if not inventory.project.tiers and not os.path.exists(name):
        raise PylitError("no such file or directory", name, hint="There are no tiers here, so give a test's path.")
    try:
        return [case for test in inventory.select([name]) for case in test.cases]
    except PylitError:
        if not os.path.exists(name):
            raise
    scope = inventory.scope(name)
    return [case for test in inventory.under(scope) for case in test.cases] + untiered_tests(inventory, scope, notes)


def _in_tiers(tests: Iterable[Test], inventory: Inventory) -> list[TieredTest]:
    return [inventory.by_file[test.file] for test in tests if test.file in inventory.by_file]


def _require_time_boxes(name: str, tests: Sequence[Test], extended: set[str], inventory: Inventory) -> None:
    """A folder may have tests with nothing to extend, unless they are in a tier where each should have a box."""
    hint = (
        "`pylit demote` opens one, and `pylit adopt` gives one to a test that was moved by hand. "
        "For a test that is switched off, see `pylit adopt --markers` and `pylit skip`."
    )
    for test in _in_tiers(tests, inventory):
        if test.file not in extended and policy.needs_boxes(inventory.project.tiers, test.tier):
            raise PylitError("it has no time box", test.shown, hint=hint)
    if not any(test.file in extended for test in tests):
        raise PylitError("it has no time box", shown(tests[0].file) if len(tests) == 1 else name, hint=hint)
