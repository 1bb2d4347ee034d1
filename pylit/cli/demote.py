"""Move tests to a lower tier, and give each a time box that says when it is due back."""

import argparse

from pylit.cli import _last_run_flags
from pylit.cli import _tier_commands as common
from pylit.model.project import Project, Tier
from pylit.system import clock, git
from pylit.system.files import shown
from pylit.tiers import journal, policy, timebox
from pylit.tiers.inventory import TieredTest
from pylit.tiers.moves import Move, MoveBuilder, lost_after_move
from pylit.tiers.timebox import Timebox


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tests", nargs="*", metavar="TEST", help="a test's path or id, or a folder of tests")
    add("--reason", required=True, metavar="TEXT", help="why the tests cannot stay in their tier")
    add("--to", metavar="TIER", help="the tier to move them to; by default the first that does not block")
    common.add_due_date_flags(parser, "how long until they are due back, as in 12w or 10d; by default [timebox] length")
    add("--owner", metavar="NAME", help="who brings them back; by default git's user.name")
    add("--link", metavar="URL", help="the change or the bug behind this demotion")
    common.add_dry_run_flag(parser)
    _last_run_flags.add_flags(parser)


def main(args: argparse.Namespace) -> int:
    today = clock.today()
    reason = common.required_reason(args)
    end = common.future_due_date_or_days(args, today)

    names = _last_run_flags.paths_of(args, args.tests)
    with common.open_tiers(names, args.dry_run) as (inventory, _):
        project = inventory.project
        requested = common.requested_tier(args, project)
        due_date = common.due_date(end, today, project)
        tests = inventory.select(names)
        if _last_run_flags.is_asked(args):  # some tests of a cause may be down there already
            tests = [test for test in tests if test.tier != requested and (requested or test.tier.blocking)] or tests
        default_owner = git.user_name(project.root)
        moves = []
        for test in tests:
            box = Timebox(test.tier.name, today, due_date, reason, args.owner, args.link)
            moves.append(_demotion(project, test, requested, box, default_owner))

        changes = MoveBuilder(inventory).changes_for(moves)
        if not args.dry_run:
            with journal.applying(project, changes):
                if refusal := next(lost_after_move(inventory, moves), None):
                    raise refusal

        verb = "Would demote" if args.dry_run else "Demoted"
        for move in moves:
            common.say(f"{verb} {move.test.shown} to {shown(move.new_path(project))}, {_when_due(move)}.")
        common.print_side_effects(inventory, moves, changes)
        subject = common.move_subject("Demote", moves)
        listing = "\n".join(f"{move.test.id}: {_when_due(move)}" for move in moves)
        common.offer_commit_message(inventory, tests, subject, [reason, listing, args.link], args.dry_run)
    return 0


def _demotion(
    project: Project, test: TieredTest, requested: Tier | None, box_from_flags: Timebox, default_owner: str | None
) -> Move:
    with common.errors_about(test):
        destination = policy.demotion_tier(project.tiers, test.tier, requested)
    old_box = timebox.read(test.file)
    new_box = policy.box_after_demotion(project.tiers, test.tier, destination, old_box, box_from_flags)
    if new_box and not new_box.owner:
        new_box = new_box._replace(owner=default_owner)
    return Move(test, destination, new_box)


def _when_due(move: Move) -> str:
    if move.new_box is None:
        return f"with no time box, as the tests of {move.destination.name} are not expected back"
    return f"due back in {move.new_box.origin} on {move.new_box.due_date}"
