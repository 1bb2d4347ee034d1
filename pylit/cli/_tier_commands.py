"""What `demote`, `promote`, `extend` and `adopt` have in common.

Each of them reads its flags, opens the tiers with `open_tiers`, makes its change through `pylit.tiers`, and then prints
what it did and a commit message.
"""

from __future__ import annotations

import argparse
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from pylit.model.errors import PylitError
from pylit.model.project import Project, Tier
from pylit.model.protocols import Notes
from pylit.session import Session
from pylit.system import clock, git
from pylit.system.files import shown, write_atomically
from pylit.system.terminal import printable
from pylit.tiers import journal, policy
from pylit.tiers.file_changes import ChangeSet, Copy, Merge, Rename, Transfer
from pylit.tiers.inventory import Inventory, TieredTest, find_project, require_tiers
from pylit.tiers.mentions import find_mentions
from pylit.tiers.moves import Move
from pylit.tiers.references import differing_rules

_MAX_LISTED = 12
_TRANSFER_NOTES = {
    Rename: "moved with the test",
    Copy: "copied, as others may need it",
    Merge: "removed, as the one there is the same",
}


# Flags.


def add_dry_run_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")


def add_due_date_flags(parser: argparse.ArgumentParser, length_help: str, required: bool = False) -> None:
    group = parser.add_mutually_exclusive_group(required=required)
    group.add_argument("--for", dest="length", metavar="LENGTH", help=length_help)
    group.add_argument("--until", metavar="DATE", help="the day on which the tests are due back, as in 2027-03-19")


def due_date_or_days(args: argparse.Namespace) -> date | int | None:
    """Returns the date from `--until`, the number of days from `--for`, or None if neither was given."""
    if args.until is not None:
        return clock.parse_date(args.until)
    if args.length is not None:
        return clock.parse_days(args.length)
    return None


def future_due_date_or_days(args: argparse.Namespace, today: date) -> date | int | None:
    end = due_date_or_days(args)
    if isinstance(end, date) and end < today:
        raise PylitError(f"--until {end} is in the past", hint=f"Give a day after today, {today}.")
    return end


def due_date(end: date | int | None, today: date, project: Project) -> date:
    """Returns the day on which a new time box ends."""
    if isinstance(end, date):
        return end
    days = project.timebox.length if end is None else end
    return policy.add_days(today, days)


def required_reason(args: argparse.Namespace) -> str:
    if not (args.reason or "").strip():
        raise PylitError("a reason is needed", hint='Say why, for whoever reads it months from now: --reason "..."')
    return str(args.reason)


def requested_tier(args: argparse.Namespace, project: Project) -> Tier | None:
    """Returns the tier that `--to` names, if it was given."""
    return None if args.to is None else policy.tier_named(project.tiers, args.to)


# Working on the tiers.


@contextmanager
def open_tiers(names: Sequence[str], dry_run: bool, tiers_are_needed: bool = True) -> Iterator[tuple[Inventory, Notes]]:
    """Lists the tiers of the project that has the named tests. Unless it is a dry run, other tier commands wait."""
    session = Session()
    project, build_tree = find_project(session, names)
    if tiers_are_needed:
        require_tiers(project)
    has_nothing_to_lock = not (project.tiers or project.file)
    if dry_run or has_nothing_to_lock:
        journal.recover(project, session.notes)
        yield Inventory(session, project, build_tree), session.notes
    else:
        with journal.locked(project, session.notes):
            yield Inventory(session, project, build_tree), session.notes


@contextmanager
def errors_about(test: TieredTest) -> Iterator[None]:
    """Adds the test's path to a `PylitError` that names no file, as those from `policy.py` do not."""
    try:
        yield
    except PylitError as error:
        if error.file:
            raise
        raise PylitError(error.cause, test.shown, hint=error.hint) from None


# Telling the user.


def say(text: str = "") -> None:
    print(printable(text))


def id_or_count(tests: Sequence[TieredTest]) -> str:
    """Returns `hip/a.c` for one test, and `3 tests` for three."""
    return tests[0].id if len(tests) == 1 else f"{len(tests)} tests"


def move_subject(verb: str, moves: Sequence[Move]) -> str:
    """Returns the subject for a commit, such as `Demote 3 tests to smoke-dev`."""
    tests = [move.test for move in moves]
    tiers = dict.fromkeys(move.destination.name for move in moves)
    return f"{verb} {id_or_count(tests)} to {' and '.join(tiers)}"


def print_side_effects(
    inventory: Inventory, moves: Sequence[Move], changes: ChangeSet, evidence_files: Sequence[str] = ()
) -> None:
    """Says which other files go with the tests, which rules differ between the tiers, and what has the old paths."""
    project = inventory.project

    companions = []
    transfers = [each for each in changes.operations if isinstance(each, Transfer) and project.locate(each.to)]
    for operation in transfers:
        if operation.path not in inventory.by_file:
            companions.append(f"{shown(operation.path)} -> {shown(operation.to)} ({_TRANSFER_NOTES[type(operation)]})")
    _print_list(companions)
    for sentence in journal.leftovers_set_aside(project, changes):
        say(f"Note: {sentence}.")

    rule_files = {rules for move in moves for rules in differing_rules(project, move.test, move.destination)}
    for old, new in sorted(rule_files - {(operation.path, operation.to) for operation in transfers}):
        if os.path.exists(old) and os.path.exists(new):
            say(f"Note: {shown(old)} and {shown(new)} differ.")
        else:
            present, missing = (old, new) if os.path.exists(old) else (new, old)
            say(f"Note: the tiers differ: there is a {shown(present)}, but no {shown(missing)}.")

    # A result file has the tests' old paths too, but nobody needs to mend it.
    try:
        mentions = find_mentions(inventory, [move.test for move in moves], ignored_files=evidence_files)
    except PylitError as error:  # the move is made by now, so this is no reason to fail
        say(f"Note: what mentions the old paths is not known, since {error.cause}")
        return
    if mentions:
        say(f"Note: these still mention the old {'path' if len(moves) == 1 else 'paths'}:")
        _print_list(mentions)


def _print_list(items: list[str]) -> None:
    for item in items[:_MAX_LISTED]:
        say(f"  {item}")
    if len(items) > _MAX_LISTED:
        say(f"  and {len(items) - _MAX_LISTED} more")


def offer_commit_message(
    inventory: Inventory, tests: Sequence[TieredTest], subject: str, paragraphs: Sequence[str | None], dry_run: bool
) -> None:
    """Prints a commit message for a change to those tests. If the change is staged, it saves it for `git commit -F`."""
    message = "\n\n".join([subject, *filter(None, paragraphs)])
    say("\nA commit message:\n")
    for line in message.split("\n"):
        say(f"    {line}" if line else "")
    say()
    if dry_run:
        say("This was a dry run: nothing has changed.")
        return

    project = inventory.project
    untracked = [test for test in tests if not inventory.is_tracked(test.file)]
    if untracked and git.work_tree(project.root):
        say(f"git does not track {id_or_count(untracked)}, so that is not staged.")
    if len(untracked) == len(tests):
        return
    path = os.path.join(project.state_dir, "commit-message")
    try:
        write_atomically(path, os.fsencode(message + "\n"))
    except OSError:
        say("The change is staged.")
    else:
        say(f"The change is staged. To commit it: git commit -F {shlex.quote(shown(path))}")
