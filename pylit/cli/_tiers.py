"""What the commands that change the tiers share: their flags, their lock, and how they tell of a change."""

from __future__ import annotations

import argparse
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date

from pylit.model.errors import PylitError
from pylit.session import Session
from pylit.system import clock, git
from pylit.system.files import shown, write_atomically
from pylit.system.terminal import printable
from pylit.tiers import journal
from pylit.tiers.moves import Move
from pylit.tiers.plan import Copy, Merge, Plan, Rename
from pylit.tiers.references import differing_rules, mentions
from pylit.tiers.roster import Member, Roster, project_for, require_tiers

_MOST_LISTED = 12


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")


def add_end(parser: argparse.ArgumentParser, length_help: str, required: bool = False) -> None:
    group = parser.add_mutually_exclusive_group(required=required)
    group.add_argument("--for", dest="length", metavar="LENGTH", help=length_help)
    group.add_argument("--until", metavar="DATE", help="the day on which the tests are due, as in 2027-03-19")


def end_of(args: argparse.Namespace) -> date | int | None:
    """The day that `--until` gives, or the number of days that `--for` does."""
    if args.until is not None:
        return clock.parse_date(args.until)
    return None if args.length is None else clock.parse_days(args.length)


def reason_of(args: argparse.Namespace) -> str:
    if not (args.reason or "").strip():
        raise PylitError("a reason is needed", hint='Say why, for whoever reads it months from now: --reason "..."')
    return str(args.reason)


@contextmanager
def changing(names: Sequence[str], dry_run: bool) -> Iterator[tuple[Session, Roster]]:
    """The tiers that hold the named tests, with every other tier command kept out."""
    with Session() as session:
        project = project_for(session, names)
        require_tiers(project)
        if dry_run:
            journal.recover(project, session.notes)
        with nullcontext() if dry_run else journal.locked(project, session.notes):
            yield session, Roster(session, project)


@contextmanager
def about(member: Member) -> Iterator[None]:
    """Names the test in a complaint that names no file."""
    try:
        yield
    except PylitError as error:
        raise error if error.file else PylitError(error.cause, member.shown, hint=error.hint) from None


def say(text: str = "") -> None:
    print(printable(text))


def naming(members: Sequence[Member]) -> str:
    """For a commit's subject."""
    return members[0].id if len(members) == 1 else f"{len(members)} tests"


def tell_surroundings(roster: Roster, moves: Sequence[Move], plan: Plan) -> None:
    """Says what else moves, which rules differ between the tiers, and what still has the old paths."""
    project = roster.project
    others = [
        step for step in plan.steps if isinstance(step, Rename | Copy | Merge) and step.path not in roster.members
    ]
    verbs = {Rename: "with it", Copy: "copied, as others may need it", Merge: "the same as the one there"}
    _list([f"  {shown(step.path)} -> {shown(step.to)} ({verbs[type(step)]})" for step in others])
    for old, new in sorted({pair for move in moves for pair in differing_rules(project, move.member, move.to)}):
        if os.path.exists(old) and os.path.exists(new):
            say(f"Note: {shown(old)} and {shown(new)} differ.")
        else:
            has, lacks = (old, new) if os.path.exists(old) else (new, old)
            say(f"Note: the tiers differ: there is a {shown(has)}, but no {shown(lacks)}.")
    if places := mentions(project, [move.member for move in moves]):
        say(f"Note: these still mention the old {'path' if len(moves) == 1 else 'paths'}:")
        _list([f"  {place}" for place in places])


def tell_commit(roster: Roster, members: Sequence[Member], subject: str, body: Sequence[str], dry_run: bool) -> None:
    """Prints a commit message for the change, and leaves it where `git commit -F` can read it."""
    project = roster.project
    message = "\n\n".join([subject, *filter(None, body)])
    say("\nA commit message:\n")
    say("".join(f"    {line}\n" if line else "\n" for line in message.split("\n")))
    if dry_run:
        say("This was a dry run: nothing has changed.")
        return
    untracked = [member for member in members if not roster.tracked(member.file)]
    if untracked and git.work_tree(project.root):
        say(f"git does not track {naming(untracked)}, so that is not staged.")
    if len(untracked) < len(members):
        path = os.path.join(project.state_dir, "commit-message")
        try:
            write_atomically(path, os.fsencode(message + "\n"))
        except OSError:
            say("The change is staged.")
        else:
            say(f"The change is staged. To commit it: git commit -F {shlex.quote(shown(path))}")


def _list(lines: list[str]) -> None:
    for line in lines[:_MOST_LISTED]:
        say(line)
    if len(lines) > _MOST_LISTED:
        say(f"  and {len(lines) - _MOST_LISTED} more")
