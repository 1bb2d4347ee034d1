"""Turns "move these tests to those tiers" into file operations, and refuses a move that would lose or break something.

`demote` and `promote` give their `Move`s to a `MoveBuilder`, and hand the `ChangeSet` that it returns to `journal.py`.
A test takes along its companions, which are the files that it needs or that are named after it. When `smoke/a.c` moves:

    a.h               is moved, since it is named after the test and nothing else needs it
    Inputs/common.h   is copied, since other tests may need it
    b.c               stops the move if it is a test that stays, and one of the two reads the other
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from pylit.inputs.files import files_under
from pylit.model.errors import PylitError
from pylit.model.project import Project, Tier
from pylit.system.files import is_within, shown
from pylit.tiers import policy, timebox
from pylit.tiers.file_changes import ChangeSet, Copy, Merge, Rename, are_identical
from pylit.tiers.inventory import Inventory, TieredTest
from pylit.tiers.references import References, is_named_after
from pylit.tiers.timebox import Timebox

_SUBMODULE_MODE = "160000"  # in git's index


class Move(NamedTuple):
    """One test that is to go to another tier."""

    test: TieredTest
    destination: Tier
    new_box: Timebox | None  # the time box that it is to have there

    def new_path(self, project: Project, path: str | None = None) -> str:
        """Returns the path in the destination tier of the test, or of another file of its present tier."""
        path_in_tier = os.path.relpath(path or self.test.file, project.tier_dir(self.test.tier))
        return os.path.join(project.tier_dir(self.destination), path_in_tier)


class CannotMoveError(PylitError):
    """A move would lose or break something."""

    def __init__(self, move: Move, cause: str, hint: str) -> None:
        super().__init__(f"cannot move to {move.destination.name}: {cause}", move.test.shown, hint=hint)
        self.move = move


class MoveBuilder:
    """Works out the change set for some moves. It changes nothing, so it can be asked again with fewer of them."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._project = inventory.project
        self._references = References(inventory)

        # These describe the change set that is being built.
        self._changes = ChangeSet()
        self._moves: dict[str, Move] = {}  # by the test's file
        self._arriving_from: dict[str, str] = {}  # for each path that will be new, the path that it comes from

    def changes_for(self, moves: Sequence[Move]) -> ChangeSet:
        """Returns the changes that make all the moves. Raises `CannotMoveError` for the first that cannot be made."""
        self._changes = ChangeSet()
        self._moves = {move.test.file: move for move in moves}
        self._arriving_from = {}

        moves_needing: dict[str, list[Move]] = {}  # by companion
        for move in moves:
            self._check_destination_is_free(move)
            self._check_git_index(move)
            self._check_no_reader_stays(move)
            self._check_links(move)
            self._add_test(move)
            for path in self._references.taken_along(move.test):
                moves_needing.setdefault(path, []).append(move)
        for path in sorted(moves_needing):
            self._add_companion(path, moves_needing[path])
        return self._changes

    # What forbids a move.

    def _check_destination_is_free(self, move: Move) -> None:
        new_path = move.new_path(self._project)
        hint = "Rename one of the two, or delete one if they are the same test."
        if new_path in self._arriving_from:
            raise CannotMoveError(move, f"{shown(self._arriving_from[new_path])} is going there too", hint)
        if os.path.lexists(new_path):
            raise CannotMoveError(move, f"{shown(new_path)} exists", hint)
        box_path = timebox.path_of(new_path)
        if os.path.lexists(box_path):
            raise CannotMoveError(move, f"{shown(box_path)} is there, with no test", "Delete that time box.")

    def _check_git_index(self, move: Move) -> None:
        test = move.test
        for path in [test.file, timebox.path_of(test.file), *self._references.companions(test)]:
            for file, entry in self._inventory.tracked(path).items():
                if entry.conflicted:
                    raise CannotMoveError(move, f"{shown(file)} has a merge conflict", "Resolve it, and `git add` it.")
                if entry.mode == _SUBMODULE_MODE:
                    hint = "Use `git mv`, and then `pylit adopt`."
                    raise CannotMoveError(move, f"{shown(file)} is a submodule", hint)

    def _check_no_reader_stays(self, move: Move) -> None:
        for reader in self._references.users(move.test.file, move.test.tier):
            if not self._goes_to(reader, move.destination):
                raise CannotMoveError(move, f"{reader.shown} reads it", "Move the two together.")

    def _check_links(self, move: Move) -> None:
        file = move.test.file
        real_folder = os.path.realpath(os.path.dirname(file))
        real_tier = os.path.realpath(self._project.tier_dir(move.test.tier))
        if not is_within(real_folder, real_tier):
            cause = f"it is really in {shown(real_folder)}, through a link"
            raise CannotMoveError(move, cause, "Move the link by hand.")

        if os.path.islink(file):
            return
        for inner in files_under(file):  # a link from a test's directory to its own old path would dangle
            if os.path.islink(inner) and is_within(os.readlink(inner), file):
                raise CannotMoveError(move, f"{shown(inner)} is an absolute link into it", "Make the link relative.")

    def _goes_to(self, test: TieredTest, tier: Tier) -> bool:
        move = self._moves.get(test.file)
        return move is not None and move.destination == tier

    # The operations.

    def _add_test(self, move: Move) -> None:
        old_path = move.test.file
        new_path = move.new_path(self._project)
        is_tracked = self._inventory.is_tracked(old_path)
        self._arriving_from[new_path] = old_path
        self._changes.transfer(Rename(old_path, new_path), stage=is_tracked)

        if move.new_box:
            box_file = timebox.render_for_test(move.new_box, old_path)
            self._changes.write(timebox.path_of(new_path), box_file, stage=is_tracked)
        old_box_path = timebox.path_of(old_path)
        self._changes.remove(old_box_path, stage=self._inventory.is_tracked(old_box_path))

    def _add_companion(self, path: str, moves: list[Move]) -> None:
        """Makes a file available in each tier that those moves lead to."""
        container = self._references.test_containing(path)
        moves_by_new_path = {move.new_path(self._project, path): move for move in moves}
        may_leave = len(moves_by_new_path) == 1 and not container and not self._is_still_needed(path, moves)
        is_tracked = self._inventory.is_tracked(path)

        for new_path, move in moves_by_new_path.items():
            if container and self._goes_to(container, move.destination):
                continue  # it goes there as part of that test

            # The new path may be taken already, or be promised to a file from a third tier.
            occupant = self._arriving_from.get(new_path, new_path)
            if os.path.lexists(occupant):
                if not are_identical(path, occupant):
                    cause = f"it needs {shown(path)}, and {shown(occupant)} differs from that"
                    raise CannotMoveError(move, cause, "Make the two the same, or rename one and what refers to it.")
                if may_leave and occupant == new_path and self._may_remove_duplicate(path, move):
                    self._changes.transfer(Merge(path, new_path), stage=is_tracked)
                continue

            if container:  # a copy would be a second test
                raise CannotMoveError(move, f"it reads {container.shown}, which is a test", "Move the two together.")
            self._arriving_from[new_path] = path
            if may_leave and any(is_named_after(path, each.test) for each in moves):
                self._changes.transfer(Rename(path, new_path), stage=is_tracked)
            else:
                self._changes.transfer(Copy(path, new_path), stage=is_tracked)

    def _is_still_needed(self, path: str, moves: list[Move]) -> bool:
        """Whether a file may be needed at its old path, by the tests that move or by anything that stays."""
        if any(path in self._references.fixed_inputs(move.test) for move in moves):
            return True
        return self._references.is_needed_after(path, leaving=self._moves)

    def _may_remove_duplicate(self, path: str, move: Move) -> bool:
        """Whether a file that the destination has too is the test's own, or may be the copy that its demotion made."""
        is_promotion = move.destination in policy.tiers_above(self._project.tiers, move.test.tier)
        return is_promotion or is_named_after(path, move.test)


def check_found_after_move(inventory: Inventory, moves: Sequence[Move]) -> None:
    """Raises `CannotMoveError` if a moved file is not a test in its new tier, since it would never run again."""
    destinations = {move.destination for move in moves}
    found = {test.file for test in inventory.discover(destinations)}
    for move in moves:
        if move.new_path(inventory.project) not in found:
            hint = f"Compare the suffixes and excludes of {move.test.tier.name} and {move.destination.name}."
            raise CannotMoveError(move, "it would not be found as a test there", hint)
