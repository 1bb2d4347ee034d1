"""The state of a project's tiers: its boxes and their evidence, its skips, and whatever needs putting right."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from typing import NamedTuple

from pylit.history import past_results
from pylit.model.errors import PylitError
from pylit.model.project import TIMEBOX, Lane, Skip, Tier
from pylit.model.protocols import Notes
from pylit.suite import skips
from pylit.system.files import is_within, shown
from pylit.system.terminal import printable
from pylit.tiers import policy, timebox
from pylit.tiers.evidence import Demand, Evidence, weigh
from pylit.tiers.policy import State
from pylit.tiers.roster import Member, Roster
from pylit.tiers.timebox import Box

_SPARE = 10  # results read beyond those that a lane needs, as some may be of another content or toolchain


class Boxed(NamedTuple):
    member: Member
    box: Box
    state: State
    to: Tier | None  # where a promotion would take it; None if its box leads nowhere
    evidence: list[Evidence]


class Problem(NamedTuple):
    kind: str
    error: PylitError

    @property
    def is_warning(self) -> bool:
        """Whether `status --check` lets it pass."""
        return self.kind in ("two-tiers", "no-box", "home")


class Survey:
    """Looks at the tests under `scope`. It changes nothing, and runs only the lanes' `version` commands."""

    def __init__(self, roster: Roster, scope: str, today: date, notes: Notes) -> None:
        self._harness = roster.harness
        self._roster = roster
        self._scope = scope
        self._notes = notes
        self.project = roster.project
        self.today = today
        self.members = roster.under(scope)
        self.problems: list[Problem] = []
        self.absent_lanes: set[str] = set()  # those that cannot run here
        self._toolchains: dict[str, str] = {}
        self.boxed = self._boxed(self._read_boxes())
        self.problems += [*self._twins(), *self._skip_problems()]

    @cached_property
    def _box_files(self) -> set[str]:
        found: set[str] = set()
        for tier in self.project.tiers:
            for parent, folders, names in os.walk(self.project.tier_dir(tier)):
                folders[:] = [
                    name
                    for name in folders
                    if name[0] != "."
                    and name not in ("Inputs", "Output")
                    and f"{parent}/{name}" not in self._roster.members
                ]
                found.update(f"{parent}/{name}" for name in names if name.endswith(TIMEBOX) and name[0] != ".")
        return found

    def _read_boxes(self) -> list[tuple[Member, Box]]:
        boxes = []
        for member in self.members:
            if timebox.path_of(member.file) in self._box_files:
                try:
                    boxes += [(member, box)] if (box := timebox.read(member.file)) else []
                except PylitError as error:
                    self.problems.append(Problem("unreadable", error))
            elif policy.wants_boxes(self.project.tiers, member.tier):
                self._complain("no-box", member.file, "has no time box", "`pylit adopt` gives it one.")
        for path in sorted(self._box_files):
            if is_within(path, self._scope) and path.removesuffix(TIMEBOX) not in self._roster.members:
                self._complain("no-test", path, "is the time box of no test", "Put it beside its test, or delete it.")
        return boxes

    def _boxed(self, boxes: list[tuple[Member, Box]]) -> list[Boxed]:
        project, rules = self.project, self.project.timebox
        past = past_results.stored(
            project.state_dir, (member.id for member, _ in boxes), self._notes, rules.passes + _SPARE
        )
        found = []
        for member, box in sorted(boxes, key=lambda pair: (pair[1].end, pair[0].file)):
            to = self._destination(member, box)
            known = past.get(printable(member.id), [])
            # Only `make clean` would tell the content of a directory outside git, so its last result stands for it.
            content = (self._roster.content(member) or max(known).content) if known else ""
            demand = Demand(content, member.cases, rules.passes, policy.oldest_day(self.today, rules))
            lanes = project.lanes_of(to) if to else ()
            evidence = [weigh(known, demand, lane.name, self._toolchain(lane, known)) for lane in lanes]
            found.append(Boxed(member, box, policy.state(box, self.today, rules), to, evidence))
        return found

    def _destination(self, member: Member, box: Box) -> Tier | None:
        path = timebox.path_of(member.file)
        if not policy.is_away(self.project.tiers, member.tier, box):
            self._complain("home", path, f"is left over: its test is back in {member.tier.name}", "Delete it.")
            return None
        try:
            return policy.way_up(self.project.tiers, member.tier, box, None)
        except PylitError as error:
            self._complain("no-home", member.file, error.cause, error.hint)
            return None

    def _toolchain(self, lane: Lane, known: list[past_results.PastResult]) -> str | None:
        """The lane's present toolchain; where it cannot run, that of its latest result."""
        if lane.name not in self._toolchains and lane.name not in self.absent_lanes:
            try:
                self._toolchains[lane.name] = printable(self._harness.toolchain(self.project, lane))
            except PylitError:
                self.absent_lanes.add(lane.name)
        if lane.name in self._toolchains:
            return self._toolchains[lane.name]
        latest = max((past for past in known if past.lane == lane.name), default=None)
        return latest and latest.toolchain

    def _twins(self) -> Iterator[Problem]:
        by_id: dict[str, list[Member]] = {}
        for member in self._roster.members.values():
            by_id.setdefault(member.id, []).append(member)
        for name, twins in by_id.items():
            if len(twins) > 1 and any(is_within(twin.file, self._scope) for twin in twins):
                cause = f"{name} is in {' and in '.join(twin.tier.name for twin in twins)}"
                yield Problem(
                    "two-tiers", PylitError(cause, hint="Rename one, or neither can move to the other's tier.")
                )

    def _skip_problems(self) -> Iterator[Problem]:
        file = shown(self.project.file) if self.project.file else None
        for skip in self.project.skips:
            if skip.until and skip.until < self.today:
                cause = f"the skip of {', '.join(skip.tests)} ended on {skip.until}"
                hint = "Its tests run again, without blocking. Delete the skip, or move its 'until'."
                yield Problem("expired-skip", PylitError(cause, file, skip.line, hint))
            for pattern in skip.tests:
                if not self._matches_something(skip._replace(tests=(pattern,))):
                    hint = "A pattern is over test ids, which leave out the tier. Correct it, or delete it."
                    yield Problem(
                        "stale-skip", PylitError(f"the skip of {pattern} matches no test", file, skip.line, hint)
                    )

    def _matches_something(self, skip: Skip) -> bool:
        tiered = (test.id for member in self._roster.members.values() for test in member.tests)
        return any(skips.matches(skip, name) for name in tiered) or any(skips.matches(skip, n) for n in self._all_ids)

    @cached_property
    def _all_ids(self) -> list[str]:
        return [test.id for test in self._harness.find([self.project.root]) if not test.tier]

    def _complain(self, kind: str, path: str, cause: str, hint: str | None) -> None:
        self.problems.append(Problem(kind, PylitError(cause, shown(path), hint=hint)))
