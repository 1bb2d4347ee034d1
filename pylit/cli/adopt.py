"""Give a time box to each test that lacks one, in the tiers that do not block.

The box is dated from the commit that brought the test to its tier.
"""

import argparse
import os

from pylit.cli._tier_commands import add_dry_run_flag, id_or_count, offer_commit_message, open_tiers, say
from pylit.system import clock, git
from pylit.tiers import journal, policy, timebox
from pylit.tiers.adoption import boxes_from_history
from pylit.tiers.file_changes import ChangeSet
from pylit.tiers.inventory import Inventory, TieredTest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", nargs="?", metavar="PATH", help="adopt only the tests at this path")
    add(
        "--for", dest="length", metavar="LENGTH", help="how long each box lasts, as in 12w; by default [timebox] length"
    )
    add("--owner", metavar="NAME", help="who brings the tests back; by default the author of each one's commit")
    add_dry_run_flag(parser)


def main(args: argparse.Namespace) -> int:
    today = clock.today()
    days = None if args.length is None else clock.parse_days(args.length)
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
        if git.is_shallow(project.root):
            say("Note: this clone is shallow, so dates may be too late. `git fetch --unshallow` gets the history.")
        subject = f"Open time boxes for {id_or_count(tests)}"
        body = "Each is dated from the commit that brought its test to the tier, or else from today."
        offer_commit_message(inventory, tests, subject, [body], args.dry_run)
    return 0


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
