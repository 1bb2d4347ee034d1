"""What the commands that change the tiers share: their flags, and their way to the tests under a lock."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date

from pylit.model.errors import PylitError
from pylit.model.protocols import Notes
from pylit.session import Session
from pylit.system import clock
from pylit.tiers import journal
from pylit.tiers.roster import Member, Roster, project_for, require_tiers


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
def changing(names: Sequence[str], dry_run: bool) -> Iterator[tuple[Notes, Roster]]:
    """The tiers that hold the named tests, with every other tier command kept out."""
    session = Session()
    project, build = project_for(session, names)
    require_tiers(project)
    if dry_run:
        journal.recover(project, session.notes)
    with nullcontext() if dry_run else journal.locked(project, session.notes):
        yield session.notes, Roster(session, project, build)


@contextmanager
def about(member: Member) -> Iterator[None]:
    """Names the test in a complaint that names no file."""
    try:
        yield
    except PylitError as error:
        raise error if error.file else PylitError(error.cause, member.shown, hint=error.hint) from None
