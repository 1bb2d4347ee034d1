"""Planning a move: what goes with a test, what is copied, and what forbids it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from pylit.inputs.files import files_under
from pylit.model.errors import PylitError
from pylit.model.project import Project, Tier
from pylit.system.files import is_within, shown
from pylit.tiers import timebox
from pylit.tiers.plan import Copy, Merge, Plan, Rename, same
from pylit.tiers.references import References
from pylit.tiers.roster import Member, Roster
from pylit.tiers.timebox import Box

_SUBMODULE = "160000"


class Move(NamedTuple):
    member: Member
    to: Tier
    box: Box | None  # what it is to have there

    def target(self, project: Project, path: str | None = None) -> str:
        """Where the test lands, or another file of its tier."""
        inside = os.path.relpath(path or self.member.file, project.tier_dir(self.member.tier))
        return os.path.join(project.tier_dir(self.to), inside)


class BlockedError(PylitError):
    """A move that would lose or break something."""

    def __init__(self, move: Move, cause: str, hint: str) -> None:
        super().__init__(f"cannot move to {move.to.name}: {cause}", move.member.shown, hint=hint)
        self.move = move


class Planner:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._project = roster.project
        self._references = References(roster)

    def plan(self, moves: Sequence[Move]) -> Plan:
        """The steps that make all the moves. Raises `BlockedError` for the first that cannot be made."""
        plan = Plan()
        arrivals: dict[str, str] = {}  # for each new path, the one that it comes from
        by_file = {move.member.file: move for move in moves}
        companions: dict[str, list[Move]] = {}
        for move in moves:
            self._check(move, by_file, arrivals)
            old, new = move.member.file, move.target(self._project)
            staged = bool(self._roster.tracked(old))
            plan.carry(Rename(old, new), staged)
            plan.write(timebox.path_of(new), move.box and timebox.revised(move.box, old), staged)
            plan.write(timebox.path_of(old), None, bool(self._roster.tracked(timebox.path_of(old))))
            for path in self._references.companions(move.member):
                companions.setdefault(path, []).append(move)
        for path, users in sorted(companions.items()):
            self._bring(plan, path, users, by_file, arrivals)
        return plan

    def _check(self, move: Move, moving: dict[str, Move], arrivals: dict[str, str]) -> None:
        old, new = move.member.file, move.target(self._project)
        if os.path.lexists(new) or new in arrivals:
            cause = f"{shown(new)} exists" if new not in arrivals else f"{shown(arrivals[new])} is going there too"
            raise BlockedError(move, cause, "Rename one of the two, or delete one if they are the same test.")
        arrivals[new] = old
        if os.path.lexists(box := timebox.path_of(new)):
            raise BlockedError(move, f"{shown(box)} is there, with no test", "Delete that time box.")
        self._check_index(move, [old, timebox.path_of(old), *self._references.companions(move.member)])
        for user in self._references.users(old, move.member.tier):
            if user.file != old and (user.file not in moving or moving[user.file].to != move.to):
                raise BlockedError(move, f"{user.shown} reads it", "Move the two together.")
        self._check_links(move)

    def _check_links(self, move: Move) -> None:
        old, tier = move.member.file, self._project.tier_dir(move.member.tier)
        if not is_within(folder := os.path.realpath(os.path.dirname(old)), os.path.realpath(tier)):
            raise BlockedError(move, f"it is really in {shown(folder)}, through a link", "Move the link by hand.")
        for link in files_under(old) if not os.path.islink(old) else ():
            if os.path.islink(link) and is_within(os.readlink(link), old):
                raise BlockedError(move, f"{shown(link)} is an absolute link into it", "Make the link relative.")

    def _check_index(self, move: Move, paths: list[str]) -> None:
        for path, entry in (item for each in paths for item in self._roster.tracked(each).items()):
            if entry.conflicted:
                raise BlockedError(move, f"{shown(path)} has a merge conflict", "Resolve it, and `git add` it.")
            if entry.mode == _SUBMODULE:
                raise BlockedError(move, f"{shown(path)} is a submodule", "Use `git mv`, and then `pylit adopt`.")

    def _bring(
        self, plan: Plan, path: str, users: list[Move], moving: dict[str, Move], arrivals: dict[str, str]
    ) -> None:
        """Makes a file available where its users go. It leaves only if nothing that stays can miss it."""
        holder = self._references.test_holding(path)
        targets = {move.target(self._project, path): move for move in users}
        is_fixed = any(path in self._references.fixed_inputs(user.member) for user in users)
        is_needed_here = holder or is_fixed or self._references.needed_by_others(path, moving)
        unshared = len(targets) == 1 and not is_needed_here
        staged = bool(self._roster.tracked(path))
        for target, move in targets.items():
            present = arrivals.get(target, target)
            if holder and holder.file in moving and moving[holder.file].to == move.to:
                continue
            if os.path.lexists(present) and not same(path, present):
                cause = f"it needs {shown(path)}, and {shown(present)} differs from that"
                raise BlockedError(move, cause, "Make the two the same, or rename one and what refers to it.")
            if os.path.lexists(present):
                if unshared and present == target and self._was_brought(path, move):
                    plan.carry(Merge(path, target), staged)
            elif holder:
                raise BlockedError(move, f"it reads {holder.shown}, which is a test", "Move the two together.")
            else:
                arrivals[target] = path
                own = unshared and any(self._references.is_own(path, user.member) for user in users)
                plan.carry(Rename(path, target) if own else Copy(path, target), staged)

    def _was_brought(self, path: str, move: Move) -> bool:
        """Whether a duplicate may go: it is the test's own, or the copy that came down with it."""
        tiers = self._project.tiers
        return self._references.is_own(path, move.member) or tiers.index(move.to) < tiers.index(move.member.tier)


def check_arrival(roster: Roster, moves: Sequence[Move]) -> None:
    """A test that its new tier does not take for one would never run again."""
    found = {test.file for test in roster.find_in({move.to for move in moves})}
    for move in moves:
        if move.target(roster.project) not in found:
            hint = f"Compare the suffixes and excludes of {move.member.tier.name} and {move.to.name}."
            raise BlockedError(move, "it would not be found as a test there", hint)
