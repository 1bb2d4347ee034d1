"""Move tests back up, if they pass on every lane of the tier that they go to. What is missing is run first."""

import argparse
import sys
from datetime import date

from pylit.cli import _tiers as command
from pylit.cli._tier_changes import move_subject, say, tell_commit, tell_surroundings
from pylit.model.errors import PylitError
from pylit.model.project import Project, Tier
from pylit.suite import lanes
from pylit.system import clock
from pylit.tiers import evidence_files, policy, timebox
from pylit.tiers.moves import Move
from pylit.tiers.plan import Plan
from pylit.tiers.policy import Leave
from pylit.tiers.promotion import Promotion
from pylit.tiers.proof import InterruptedRunError, Prover
from pylit.tiers.roster import Member, Roster
from pylit.tiers.rulings import Rulings
from pylit.tiers.timebox import Box


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tests", nargs="*", metavar="TEST", help="a test's path or id, or a folder of tests; all go, or none")
    add("--due", action="store_true", help="take every test whose day has come, and promote those that qualify")
    add("--to", metavar="TIER", help="by default the tier that each came from, or else one up")
    add("--early", action="store_true", help="though the time box is still waiting")
    add("--waive", action="append", default=[], metavar="LANE", help="do without a lane that nobody can run")
    add("--force", action="store_true", help="promote without evidence, and run nothing")
    add("--reason", metavar="TEXT", help="why; needed with --waive and --force")
    add("--evidence", action="append", default=[], metavar="FILE", help="count the results in a file from `pylit -o`")
    add("--no-run", action="store_true", help="judge by the results so far")
    command.add_dry_run(parser)


def main(args: argparse.Namespace) -> int:
    if not (args.tests or args.due):
        raise PylitError("no test is named", hint="Name some, or take those whose day has come with --due.")
    if args.due and args.early:
        raise PylitError("--due takes no test early", hint="Name the tests: pylit promote --early TEST...")
    if args.waive or args.force:
        command.reason_of(args)
    today, files = clock.today(), {path: evidence_files.read(path) for path in args.evidence}
    with command.changing(args.tests, args.dry_run) as (notes, roster):
        project = roster.project
        lanes.choose(project, args.waive, every=False)
        moves, faults = _due(args, roster, today) if args.due else (_named(args, roster), [])
        for path, run in files.items():
            evidence_files.admit(path, run, project, today, notes, keep=not args.dry_run)
        prover = Prover(roster, list(files.values()), today, notes, not (args.no_run or args.force))
        promotion = Promotion(roster, prover, Leave(args.early, args.waive, args.force), together=not args.due)
        try:
            promotion.judge(moves, today)
            plan = promotion.plan() if args.dry_run else promotion.carry_out()
        except InterruptedRunError as stop:
            print("Interrupted: no test has moved.", file=sys.stderr)
            return 128 + stop.signal
        _tell(args, roster, promotion, plan)
        for fault in faults:
            notes.error(str(fault))
    return 2 if faults else 0 if len(promotion.going()) == len(moves) else 1


def _named(args: argparse.Namespace, roster: Roster) -> list[tuple[Move, Box | None]]:
    to = _tier(args, roster.project)
    return [_way_up(roster.project, member, timebox.read(member.file), to) for member in roster.select(args.tests)]


def _due(
    args: argparse.Namespace, roster: Roster, today: date
) -> tuple[list[tuple[Move, Box | None]], list[PylitError]]:
    """A box that cannot be read holds back no other test."""
    project, to = roster.project, _tier(args, roster.project)
    scopes = [roster.scope(name) for name in args.tests] or [project.root]
    moves, faults = [], []
    for member in {member.file: member for scope in scopes for member in roster.under(scope)}.values():
        try:
            box = timebox.read(member.file)
            room = to is None or project.tiers.index(to) < project.tiers.index(member.tier)
            if box and box.end <= today and room and policy.is_away(project.tiers, member.tier, box):
                moves.append(_way_up(project, member, box, to))
        except PylitError as error:
            faults.append(error)
    return moves, faults


def _tier(args: argparse.Namespace, project: Project) -> Tier | None:
    return None if args.to is None else policy.tier_named(project.tiers, args.to)


def _way_up(project: Project, member: Member, box: Box | None, to: Tier | None) -> tuple[Move, Box | None]:
    with command.about(member):
        to = policy.way_up(project.tiers, member.tier, box, to)
    return Move(member, to, policy.box_after_promotion(project.tiers, to, box)), box


def _tell(args: argparse.Namespace, roster: Roster, promotion: Promotion, plan: Plan) -> None:
    going, rulings = promotion.going(), Rulings(roster.project, args.waive, args.force, args.dry_run)
    if not promotion.candidates:
        say("No test is due.")
    for candidate in promotion.candidates:
        for line in rulings.granted(candidate) if candidate in going else rulings.refused(candidate):
            say(line)
    if not going:
        return
    moves = [candidate.move for candidate in going]
    members = [move.member for move in moves]
    tell_surroundings(roster, moves, plan, args.evidence)
    subject = move_subject("Promote", moves)
    tell_commit(roster, members, subject, [args.reason, "\n".join(map(rulings.grounds, going))], args.dry_run)
