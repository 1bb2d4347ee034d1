"""Move tests to a lower tier, and open a time box for each: the day on which it is due back."""

import argparse
from datetime import date

from pylit.cli import _tiers as command
from pylit.cli._tier_changes import move_subject, say, tell_commit, tell_surroundings
from pylit.model.errors import PylitError
from pylit.model.project import Project, Tier
from pylit.system import clock, git
from pylit.system.files import shown
from pylit.tiers import journal, policy, timebox
from pylit.tiers.moves import Move, Planner, check_arrival
from pylit.tiers.roster import Member
from pylit.tiers.timebox import Box


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tests", nargs="+", metavar="TEST", help="a test's path or id, or a folder of tests")
    parser.add_argument("--reason", required=True, metavar="TEXT", help="why they cannot stay")
    parser.add_argument("--to", metavar="TIER", help="by default the first tier that does not block")
    command.add_end(parser, "how long they may stay, as in 12w or 10d; by default [timebox] length")
    parser.add_argument("--owner", metavar="NAME", help="who brings them back; by default git's user.name")
    parser.add_argument("--link", metavar="URL", help="the change or the bug behind this")
    command.add_dry_run(parser)


def main(args: argparse.Namespace) -> int:
    today, reason, end = clock.today(), command.reason_of(args), command.end_of(args)
    if isinstance(end, date) and end < today:
        raise PylitError(f"--until {end} is in the past", hint=f"Give a day after today, {today}.")
    with command.changing(args.tests, args.dry_run) as (_, roster):
        project = roster.project
        to = None if args.to is None else policy.tier_named(project.tiers, args.to)
        until = end if isinstance(end, date) else policy.after(today, project.timebox.length if end is None else end)
        box = Box("", today, until, reason, args.owner, args.link)
        members, user = roster.select(args.tests), git.user_name(project.root)
        moves = [_move(project, member, to, box, user) for member in members]
        plan = Planner(roster).plan(moves)
        if not args.dry_run:
            with journal.applying(project, plan):
                check_arrival(roster, moves)
        for move in moves:
            verb = "Would demote" if args.dry_run else "Demoted"
            say(f"{verb} {move.member.shown} to {shown(move.target(project))}, {_terms(move)}.")
        tell_surroundings(roster, moves, plan)
        subject = move_subject("Demote", moves)
        listing = "\n".join(f"{move.member.id}: {_terms(move)}" for move in moves)
        tell_commit(roster, members, subject, [reason, listing, args.link], args.dry_run)
    return 0


def _move(project: Project, member: Member, to: Tier | None, new: Box, user: str | None) -> Move:
    with command.about(member):
        to = policy.way_down(project.tiers, member.tier, to)
    old = timebox.read(member.file)
    box = policy.box_after_demotion(project.tiers, member.tier, to, old, new._replace(origin=member.tier.name))
    return Move(member, to, box and box._replace(owner=box.owner or user))


def _terms(move: Move) -> str:
    if move.box is None:
        return f"with no time box, as the tests of {move.to.name} are not expected back"
    return f"due back in {move.box.origin} on {move.box.end}"
