"""Move tests back up, if they pass on every lane of the tier that they go to.

A test that has too few recent passes on a lane is run there first. Once moved, it has to pass once more.
"""

import argparse
import os
import sys
from datetime import date

from pylit.cli import _tier_commands as common
from pylit.cli._parser import positive
from pylit.model.errors import PylitError
from pylit.model.project import Project, Tier
from pylit.suite import lanes
from pylit.system import clock
from pylit.tiers import policy, timebox
from pylit.tiers.file_changes import ChangeSet
from pylit.tiers.gathering import (
    EvidenceGatherer,
    InterruptedRunError,
    Running,
    accept_evidence_file,
    read_evidence_files,
)
from pylit.tiers.inventory import Inventory, TieredTest
from pylit.tiers.moves import Move
from pylit.tiers.policy import Overrides
from pylit.tiers.promotion import Candidate, Promotion
from pylit.tiers.promotion_messages import PromotionMessages
from pylit.tiers.timebox import Timebox


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tests", nargs="*", metavar="TEST", help="a test's path or id, or a folder of tests; they all move, or none")
    add("--due", action="store_true", help="consider every test that is due, and promote those that qualify")
    add("--to", metavar="TIER", help="the tier to move them to; by default the one that each came from, or one up")
    add("--early", action="store_true", help="promote a test before its due date")
    add("--waive", action="append", default=[], metavar="LANE", help="need no evidence on a lane that nobody can run")
    add("--force", action="store_true", help="promote without evidence, and run nothing")
    add("--reason", metavar="TEXT", help="the reason, for the commit message; --waive and --force need one")
    add("--evidence", action="append", default=[], metavar="FILE", help="count the results in a file from `pylit -o`")
    add("--no-run", action="store_true", help="run no test, and judge by the results that there are")
    add("-v", "--verbose", action="store_true", help="show each result as it comes, and all the output of a failure")
    add(
        "-j",
        "--threads",
        dest="workers",
        type=positive,
        default=os.environ.get("LIT_MAX_WORKERS") or None,
        metavar="N",
        help="run N tests at once (default: $LIT_MAX_WORKERS, or one for each core)",
    )
    common.add_dry_run_flag(parser)


def main(args: argparse.Namespace) -> int:
    _check_flags(args)
    today = clock.today()
    overrides = Overrides(early=args.early, waived_lanes=args.waive, force=args.force)
    evidence_runs = read_evidence_files(args.evidence)

    with common.open_tiers(args.tests, args.dry_run) as (inventory, notes):
        project = inventory.project
        lanes.choose(project, args.waive, every=False)  # raises if --waive names a lane that does not exist
        requested = common.requested_tier(args, project)
        if args.due:
            candidates, box_errors = _due_candidates(inventory, args.tests, requested, today)
        else:
            tests = inventory.select(args.tests)
            candidates = [_candidate(project, test, timebox.read(test.file), requested) for test in tests]
            box_errors = []
        for path, run in evidence_runs.items():
            accept_evidence_file(path, run, project, today, notes, keep=not args.dry_run)

        running = Running(allowed=not (args.no_run or args.force), workers=args.workers, verbose=args.verbose)
        gatherer = EvidenceGatherer(inventory, list(evidence_runs.values()), today, notes, running)
        promotion = Promotion(inventory, gatherer, overrides, all_or_none=not args.due)
        try:
            promotion.judge(candidates, today)
            changes = promotion.changes() if args.dry_run else promotion.carry_out()
        except InterruptedRunError as interruption:
            print("Interrupted: no test has moved.", file=sys.stderr)
            return 128 + interruption.signal

        messages = PromotionMessages(project, overrides, args.dry_run, args.verbose)
        _print_result(args, inventory, promotion, messages, changes)
        if args.due and candidates:
            common.say(messages.tally(len(candidates), len(promotion.accepted())))
        for error in box_errors:
            notes.error(str(error))

    if box_errors:
        return 2
    return 0 if len(promotion.accepted()) == len(candidates) else 1


def _check_flags(args: argparse.Namespace) -> None:
    if not (args.tests or args.due):
        raise PylitError("no test is named", hint="Name some, or use --due for all those that are due.")
    if args.due and args.early:
        raise PylitError("--early cannot be used with --due", hint="Name the tests: pylit promote --early TEST...")
    if args.waive or args.force:
        common.required_reason(args)


def _candidate(project: Project, test: TieredTest, box: Timebox | None, requested: Tier | None) -> Candidate:
    with common.errors_about(test):
        destination = policy.promotion_tier(project.tiers, test.tier, box, requested)
    new_box = policy.box_after_promotion(project.tiers, destination, box)
    return Candidate(Move(test, destination, new_box), box)


def _due_candidates(
    inventory: Inventory, paths: list[str], requested: Tier | None, today: date
) -> tuple[list[Candidate], list[PylitError]]:
    """Returns the tests that are due, and the errors in time boxes. A bad box does not hold back the other tests."""
    project = inventory.project
    scopes = [inventory.scope(path) for path in paths] or [project.root]
    tests = {test.file: test for scope in scopes for test in inventory.under(scope)}

    candidates = []
    errors = []
    for test in tests.values():
        try:
            box = timebox.read(test.file)
            if box is None or today < box.due_date:
                continue
            would_go_up = requested is None or requested in policy.tiers_above(project.tiers, test.tier)
            if would_go_up and policy.is_below_origin(project.tiers, test.tier, box):
                candidates.append(_candidate(project, test, box, requested))
        except PylitError as error:
            errors.append(error)
    return candidates, errors


def _print_result(
    args: argparse.Namespace,
    inventory: Inventory,
    promotion: Promotion,
    messages: PromotionMessages,
    changes: ChangeSet,
) -> None:
    if not promotion.candidates:
        common.say("No test is due.")
    accepted = promotion.accepted()
    promoted = set(accepted)
    for candidate in promotion.candidates:
        lines = messages.promoted(candidate) if candidate in promoted else messages.refused(candidate)
        for line in lines:
            common.say(line)
    if not accepted:
        return

    moves = [candidate.move for candidate in accepted]
    common.print_side_effects(inventory, moves, changes, args.evidence)
    tests = [move.test for move in moves]
    subject = common.move_subject("Promote", moves)
    listing = "\n".join(messages.commit_line(candidate) for candidate in accepted)
    common.offer_commit_message(inventory, tests, subject, [args.reason, listing], args.dry_run)
