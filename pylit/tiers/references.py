"""Finds what a move would affect besides the test itself.

`moves.py` asks `References` which files a test needs and who else needs them, to decide what to move and what to copy.
`differing_rules` tells whether a test would be run differently in another tier.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from pylit.inputs.files import DIRECTORY_RULES, files_under, link_target
from pylit.inputs.planned import fixed_inputs, planned_inputs
from pylit.inputs.spelled import namesakes, spelled_inputs
from pylit.model.project import Project, Tier
from pylit.system.files import is_within
from pylit.tiers.inventory import Inventory, TieredTest
from pylit.tiers.texts import TierTexts, is_small_file, read_text


class References:
    """Knows which tests need which files. It reads a tier only when it is asked about it, and then only once."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._project = inventory.project
        self._companions: dict[str, set[str]] = {}  # by the test's file
        self._fixed_inputs: dict[str, set[str]] = {}
        self._users: dict[Tier, dict[str, list[TieredTest]]] = {}
        self._texts = {tier: TierTexts(self._project.tier_dir(tier)) for tier in self._project.tiers}

    def companions(self, test: TieredTest) -> set[str]:
        """Returns the files of its tier that a test needs on any lane, or that are named after it."""
        if test.file not in self._companions:
            found = self._spelled_companions(test)
            for on_lane in self._inventory.on_every_lane(test):
                found |= planned_inputs(on_lane)
            self._companions[test.file] = found
        return self._companions[test.file]

    def taken_along(self, test: TieredTest) -> set[str]:
        """Returns the companions that the test needs in another tier too. It reads the rest where they are."""
        needed = self.companions(test) - (self.fixed_inputs(test) - self._spelled_companions(test))
        return {path for path in needed if os.path.basename(path) != ".git"}  # that file makes its folder a submodule

    def is_build_product(self, path: str, test: TieredTest) -> bool:
        """Whether a companion is an untracked file such as `a.o`, which is named after the test but not read by it."""
        if self._inventory.is_tracked(path) or path not in namesakes(test.file):
            return False
        if path in spelled_inputs(test.file, read_text(test.file), self._project.tier_dir(test.tier)):
            return False
        return not any(path in planned_inputs(on_lane) for on_lane in self._inventory.on_every_lane(test))

    def _spelled_companions(self, test: TieredTest) -> set[str]:
        found = test.format.companions(test.first_case, self._possible_sources)
        # `a.cpp` is named like `a.c`, but it is no companion if it is a test in its own right.
        return found - {path for path in namesakes(test.file) if path in self._inventory.by_file}

    def _possible_sources(self, folder: str) -> list[str]:
        """Returns a test directory's files. One that git does not track yet moves too, and needs what it includes."""
        untracked = [file for file in files_under(folder) if not self._inventory.is_tracked(file)]
        return [*self._inventory.tracked(folder), *filter(is_small_file, untracked)]

    def fixed_inputs(self, test: TieredTest) -> set[str]:
        """Returns the files that a test will still read from its old tier after a move."""
        if test.file not in self._fixed_inputs:
            found = set()
            for on_lane in self._inventory.on_every_lane(test):
                found |= fixed_inputs(on_lane)
            self._fixed_inputs[test.file] = found
        return self._fixed_inputs[test.file]

    def users(self, path: str, tier: Tier) -> list[TieredTest]:
        """Returns the tests of a tier that need a file. For a test's directory, they need anything inside it."""
        if tier not in self._users:
            self._users[tier] = self._find_users(tier)
        return self._users[tier].get(path, [])

    def _find_users(self, tier: Tier) -> dict[str, list[TieredTest]]:
        users: dict[str, list[TieredTest]] = {}
        for test in self._inventory.by_file.values():
            if test.tier == tier:
                for file in self.companions(test):
                    container = self.test_containing(file)
                    needed = container.file if container else file
                    users.setdefault(needed, []).append(test)
        return users

    def test_containing(self, path: str) -> TieredTest | None:
        """Returns the test that is at a path, or whose directory holds it."""
        while path not in self._inventory.by_file and len(path) > len(self._project.root):
            path = os.path.dirname(path)
        return self._inventory.by_file.get(path)

    def is_needed_after(self, path: str, leaving: Collection[str]) -> bool:
        """Whether a file may still be needed where it is, once the tests whose files are in `leaving` have gone.

        It errs on the side of yes: it is enough that the file's name appears in any file that stays.
        """
        place = self._project.locate(path)
        if place is None:
            return True
        tier, _ = place
        if _any_stays(self.users(path, tier), leaving):
            return True
        for file in self._texts[tier].files_mentioning(path):
            container = self.test_containing(file)
            users = [container] if container else self.users(file, tier)
            # A file that no test is known to use, such as `lit.local.cfg`, stays.
            if not users or _any_stays(users, leaving):
                return True
        return False


def _any_stays(tests: Iterable[TieredTest], leaving: Collection[str]) -> bool:
    return any(test.file not in leaving for test in tests)


def is_named_after(path: str, test: TieredTest) -> bool:
    """Whether a file is named after a test, as `a.c.in`, `a.h`, `Inputs/a-1.txt` and `Inputs/a/x` are after `a.c`."""
    folder, name = os.path.split(test.file)
    stem = os.path.splitext(name)[0]
    starts = tuple(place + stem + separator for place in ("", "Inputs/") for separator in "-_./")
    return f"{os.path.relpath(path, folder)}/".startswith(starts)


# Tiers that are set up differently.


class RuleFiles(NamedTuple):
    """The paths of one file of rules, such as `lit.local.cfg`, in a test's tier and in the tier that it goes to."""

    old: str
    new: str


def differing_rules(project: Project, test: TieredTest, destination: Tier) -> list[RuleFiles]:
    """Returns the files of rules that apply to a test and differ between the two tiers, or are in only one of them.

    For the test `hip/a.c`, those that apply include `lit.local.cfg` and `hip/lit.local.cfg`.
    """
    folders = test.id.split(os.sep)[:-1]
    names = []
    for depth in range(len(folders) + 1):
        names += [os.path.join(*folders[:depth], name) for name in DIRECTORY_RULES]
    present_tier = test.tier if os.path.lexists(test.file) else destination  # it may have moved by now
    case = test.first_case._replace(file=os.path.join(project.tier_dir(present_tier), test.id))
    names += [os.path.normpath(os.path.join(*folders, name)) for name in test.format.shared_rules(case)]
    names += [
        place[1] for place in map(project.locate, test.format.rule_files(case)) if place and place[0] == present_tier
    ]

    differing = []
    for name in dict.fromkeys(names):
        old = os.path.join(project.tier_dir(test.tier), name)
        new = os.path.join(project.tier_dir(destination), name)
        if _read_text_if_file(old) != _read_text_if_file(new):
            differing.append(RuleFiles(old, new))
    return differing


def shared_rule_files(project: Project, test: TieredTest) -> list[str]:
    """Returns the files of rules that a test includes from its tier, with whatever they link to there."""
    tier_dir = project.tier_dir(test.tier)
    pending = test.format.rule_files(test.first_case)
    found = set()
    while pending:
        path = pending.pop()
        if path not in found and is_within(path, tier_dir) and os.path.isfile(path):
            found.add(path)
            pending += link_target(path)
    return sorted(found)


def _read_text_if_file(path: str) -> bytes | None:
    return read_text(path) if os.path.isfile(path) else None
