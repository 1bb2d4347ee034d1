"""Give a time box to each test that has none in a tier that does not block, dated from git's history."""

import argparse
import os

from pylit.cli import _tiers as command
from pylit.cli._tier_changes import naming, say, tell_commit
from pylit.system import clock, git
from pylit.tiers import journal, policy, timebox
from pylit.tiers.adoption import boxes_for
from pylit.tiers.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="only the tests at this path; by default all")
    parser.add_argument("--for", dest="length", metavar="LENGTH", help="each box's length; by default [timebox] length")
    parser.add_argument("--owner", metavar="NAME", help="by default the author of the commit that brought each test")
    command.add_dry_run(parser)


def main(args: argparse.Namespace) -> int:
    today, length = clock.today(), None if args.length is None else clock.parse_days(args.length)
    with command.changing([args.path or "."], args.dry_run) as (_, roster):
        project = roster.project
        members = [
            member
            for member in roster.under(roster.scope(args.path))
            if policy.wants_boxes(project.tiers, member.tier)
            if not os.path.lexists(timebox.path_of(member.file))
        ]
        if not members:
            say("There is nothing to adopt: no test lacks a time box in a tier that does not block.")
            return 0
        boxes = boxes_for(project, members, today, project.timebox.length if length is None else length, args.owner)
        plan = Plan()
        for member, box in zip(members, boxes, strict=True):
            plan.write(timebox.path_of(member.file), timebox.render(box), bool(roster.tracked(member.file)))
        if not args.dry_run:
            journal.apply(project, plan)
        for member, box in zip(members, boxes, strict=True):
            dates = f"since {box.since}, until {box.until}: {policy.state(box, today, project.timebox)}"
            say(f"{'Would adopt' if args.dry_run else 'Adopted'} {member.shown}, from {box.origin}, {dates}.")
        if git.is_shallow(project.root):
            say("Note: this clone is shallow, so dates may be too late. `git fetch --unshallow` gets the history.")
        body = "Each is dated from the commit that brought its test to the tier, or else from today."
        tell_commit(roster, members, f"Open time boxes for {naming(members)}", [body], args.dry_run)
    return 0
