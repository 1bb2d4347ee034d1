"""How the commands that change the tiers tell of a change: what else it touches, and its commit message."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence

from pylit.system import git
from pylit.system.files import shown, write_atomically
from pylit.system.terminal import printable
from pylit.tiers.moves import Move
from pylit.tiers.plan import Copy, Merge, Plan, Rename
from pylit.tiers.references import differing_rules, mentions
from pylit.tiers.roster import Member, Roster

_MOST_LISTED = 12


def say(text: str = "") -> None:
    print(printable(text))


def naming(members: Sequence[Member]) -> str:
    """For a commit's subject."""
    return members[0].id if len(members) == 1 else f"{len(members)} tests"


def move_subject(verb: str, moves: Sequence[Move]) -> str:
    tiers = " and ".join(dict.fromkeys(move.to.name for move in moves))
    return f"{verb} {naming([move.member for move in moves])} to {tiers}"


def tell_surroundings(roster: Roster, moves: Sequence[Move], plan: Plan, evidence: Sequence[str] = ()) -> None:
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
    if places := mentions(project, [move.member for move in moves], but_in=evidence):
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
