"""Move the end of tests' time boxes to a later day, and record why."""

import argparse

from pylit.cli import _tiers as command
from pylit.cli._tier_changes import naming, say, tell_commit
from pylit.model.errors import PylitError
from pylit.system import clock
from pylit.tiers import journal, policy, timebox
from pylit.tiers.plan import Plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tests", nargs="+", metavar="TEST", help="a test's path or id, or a folder of tests")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why they cannot come back yet")
    command.add_end(parser, "how much longer, as in 4w or 10d", required=True)
    command.add_dry_run(parser)


def main(args: argparse.Namespace) -> int:
    today, reason, end = clock.today(), command.reason_of(args), command.end_of(args) or 0
    with command.changing(args.tests, args.dry_run) as (_, roster):
        members, plan, lines = roster.select(args.tests), Plan(), []
        for member in members:
            with command.about(member):
                if (old := timebox.read(member.file)) is None:
                    hint = "`pylit demote` opens one, and `pylit adopt` gives one to a test that was moved by hand."
                    raise PylitError("it has no time box", hint=hint)
                box = policy.extended(old, today, end, reason)
            staged = bool(roster.tracked(member.file))
            plan.write(timebox.path_of(member.file), timebox.revised(box, member.file), staged)
            lines.append(f"{member.shown} from {old.end} to {box.end} (extension {len(box.extensions)})")
        if not args.dry_run:
            journal.apply(roster.project, plan)
        for line in lines:
            say(f"{'Would extend' if args.dry_run else 'Extended'} {line}.")
        subject = f"Extend the time {'box' if len(members) == 1 else 'boxes'} of {naming(members)}"
        tell_commit(roster, members, subject, [reason, "\n".join(lines)], args.dry_run)
    return 0
