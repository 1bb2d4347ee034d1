"""Give demoted tests a later due date, and record why in their time boxes."""

import argparse

from pylit.cli import _tier_commands as common
from pylit.model.errors import PylitError
from pylit.system import clock
from pylit.tiers import journal, policy, timebox
from pylit.tiers.file_changes import ChangeSet
from pylit.tiers.inventory import TieredTest
from pylit.tiers.timebox import Timebox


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

    with common.open_tiers(args.tests, args.dry_run) as (inventory, _):
        tests = inventory.select(args.tests)
        changes = ChangeSet()
        summaries = []
        for test in tests:
            with common.errors_about(test):
                old = _present_box(test)
                new = policy.box_after_extension(old, today, end, reason)
            box_file = timebox.render_for_test(new, test.file)
            changes.write(timebox.path_of(test.file), box_file, stage=inventory.is_tracked(test.file))
            summaries.append(f"{test.shown} from {old.due_date} to {new.due_date} (extension {len(new.extensions)})")
        if not args.dry_run:
            journal.apply(inventory.project, changes)

        verb = "Would extend" if args.dry_run else "Extended"
        for summary in summaries:
            common.say(f"{verb} {summary}.")
        boxes = "time box" if len(tests) == 1 else "time boxes"
        subject = f"Extend the {boxes} of {common.id_or_count(tests)}"
        common.offer_commit_message(inventory, tests, subject, [reason, "\n".join(summaries)], args.dry_run)
    return 0


def _present_box(test: TieredTest) -> Timebox:
    box = timebox.read(test.file)
    if box is None:
        hint = "`pylit demote` opens one, and `pylit adopt` gives one to a test that was moved by hand."
        raise PylitError("it has no time box", hint=hint)
    return box
