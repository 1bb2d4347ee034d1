"""Turns "move these tests to those tiers" into file operations, and refuses a move that would lose or break something.

`demote` and `promote` give their `Move`s to a `MoveBuilder`, and hand the `ChangeSet` that it returns to `journal.py`.
A test takes along its companions, which are the files that it needs or that are named after it. When `smoke/a.c` moves:

    a.h               is moved, since it is named after the test and nothing else needs it
    Inputs/common.h   is copied, since other tests may need it
    b.c               stops the move if it is a test that stays, and one of the two reads the other

`places.py` knows where links, submodules and git's index make it unsafe to take a file away or to put one.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pylit.inputs.files import files_under
from pylit.model.errors import PylitError
from pylit.model.project import Project, Tier
from pylit.system import git
from pylit.system.files import is_within, shown
from pylit.tiers import policy, timebox
from pylit.tiers.file_changes import ChangeSet, Copy, Merge, Rename, are_identical
from pylit.tiers.inventory import Inventory, TieredTest
from pylit.tiers.places import Obstacle, Places
from pylit.tiers.references import References, is_named_after, shared_rule_files
from pylit.tiers.timebox import Timebox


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
        self._why = cause

    def for_move(self, move: Move) -> CannotMoveError:
        """Returns the same refusal of another move."""
        return CannotMoveError(move, self._why, self.hint or "")


class MoveBuilder:
    """Works out the change set for some moves. It changes nothing, so it can be asked again with fewer of them."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._project = inventory.project
        self._references = References(inventory)
        self._places = Places(inventory)

        # These describe the change set that is being built.
        self._changes = ChangeSet()
        self._moves: dict[str, Move] = {}  # by the test's file
        self._arriving_from: dict[str, str] = {}  # for each path that will be new, the path that it comes from
        self._receiving_folders: set[str] = set()  # the folders above those paths
        self._needed_paths: set[str] = set()  # where the tests will look for their companions

    def changes_for(self, moves: Sequence[Move]) -> ChangeSet:
        """Returns the changes that make all the moves. Raises `CannotMoveError` for the first that cannot be made."""
        changes, refusals = self.try_moves(moves)
        if refusals:
            raise refusals[0]
        return changes

    def try_moves(self, moves: Sequence[Move]) -> tuple[ChangeSet, list[CannotMoveError]]:
        """Returns the changes, and a refusal for each move that cannot be made.

        If there are refusals, the changes are not whole. Ask again without those moves, as others may depend on them.
        """
        self._changes = ChangeSet()
        self._moves = {move.test.file: move for move in moves}
        self._arriving_from = {}
        self._receiving_folders = set()

        refusals = _refusals_of(self._check_and_add_test, moves)
        refusals = refusals or self._add_companions(moves)
        refusals = refusals or _refusals_of(self._add_missing_rules, moves)
        return self._changes, refusals

    def _check_and_add_test(self, move: Move) -> None:
        self._check_destination_is_free(move)
        self._check_test_can_leave(move)
        self._check_no_reader_stays(move)
        self._check_links(move)
        self._add_test(move)

    def _add_companions(self, moves: Sequence[Move]) -> list[CannotMoveError]:
        """If a companion cannot go to a tier, every move that needs it there is refused."""
        moves_needing: dict[str, list[Move]] = {}  # by companion
        for move in moves:
            for path in self._references.taken_along(move.test):
                moves_needing.setdefault(path, []).append(move)
        self._needed_paths = {
            move.new_path(self._project, path) for path, needing in moves_needing.items() for move in needing
        }
        refusals = []
        for path, needing in sorted(moves_needing.items()):
            try:
                self._add_companion(path, needing)
            except CannotMoveError as error:
                refusals += [error.for_move(move) for move in needing if move.destination == error.move.destination]
        return refusals

    # What forbids a move.

    def _check_destination_is_free(self, move: Move) -> None:
        new_path = move.new_path(self._project)
        hint = "Rename one of the two, or delete one if they are the same test."
        if new_path in self._arriving_from:
            raise CannotMoveError(move, f"{shown(self._arriving_from[new_path])} is going there too", hint)
        if os.path.lexists(new_path) and not self._holds_only_leftovers(new_path, move):
            raise CannotMoveError(move, f"{shown(new_path)} exists", hint)
        box_path = timebox.path_of(new_path)
        if os.path.lexists(box_path):
            raise CannotMoveError(move, f"{shown(box_path)} is there, with no test", "Delete that time box.")
        for path in (new_path, box_path):
            _refuse_if(move, self._places.against_putting(path, staged=self._inventory.is_tracked(move.test.file)))

    def _holds_only_leftovers(self, folder: str, move: Move) -> bool:
        """Whether a folder is just what a build left of the test, as when a `git pull` has moved the tracked files."""
        test = move.test
        if not os.path.isdir(test.file) or not os.path.isdir(folder) or os.path.islink(folder):
            return False
        main_file = move.new_path(self._project, test.format.main_file(test.first_case))
        if os.path.lexists(main_file) or os.path.lexists(os.path.join(folder, ".git")):
            return False
        if self._inventory.tracked(folder) or self._inventory.under(folder):
            return False
        if any(not is_within(link, folder) for link in self._places.links_into(folder)):
            return False
        return not any(self._references.users(file, move.destination) for file in files_under(folder))

    def _check_test_can_leave(self, move: Move) -> None:
        test = move.test
        box_path = timebox.path_of(test.file)
        for path in (test.file, box_path):
            _refuse_if(move, self._places.against_taking(path))
        if os.path.islink(box_path):
            raise CannotMoveError(move, f"{shown(box_path)} is a link", "Replace it with a copy of its target.")
        for path in self._references.companions(test):
            _refuse_if(move, self._places.against_copying(path))

    def _check_no_reader_stays(self, move: Move) -> None:
        for reader in self._references.users(move.test.file, move.test.tier):
            if not self._goes_to(reader, move.destination):
                raise CannotMoveError(move, f"{reader.shown} reads it", "Move the two together.")

    def _check_links(self, move: Move) -> None:
        """Refuses a move that would leave a link to the test, or to a file in its directory, dangling."""
        file = move.test.file
        for link in self._places.links_into(file):
            if self._link_follows(link, move):
                continue
            if not is_within(link, file):
                raise CannotMoveError(move, f"{shown(link)} is a link to it", "Remove the link, or make it a copy.")
            kind = "an absolute link" if os.path.isabs(os.readlink(link)) else "a link by way of its tier"
            hint = "Make the link relative, and keep it within the test."
            raise CannotMoveError(move, f"{shown(link)} is {kind} into it", hint)

    def _link_follows(self, link: str, move: Move) -> bool:
        """Whether a link goes along, and then leads to its target's new path. `a.h` does, but `../smoke/a.h` not."""
        owner = self._references.test_containing(link)
        if owner:
            goes_along = owner.tier == move.test.tier and self._goes_to(owner, move.destination)
        else:
            goes_along = link in self._references.taken_along(move.test) and is_named_after(link, move.test)
        if not goes_along:
            return False
        text = os.readlink(link)
        old_target = os.path.normpath(os.path.join(os.path.dirname(link), text))
        new_target = os.path.normpath(os.path.join(os.path.dirname(move.new_path(self._project, link)), text))
        stays_in_tier = is_within(old_target, self._project.tier_dir(move.test.tier))
        return stays_in_tier and new_target == move.new_path(self._project, old_target)

    def _goes_to(self, test: TieredTest, tier: Tier) -> bool:
        move = self._moves.get(test.file)
        return move is not None and move.destination == tier

    # The operations.

    def _add_test(self, move: Move) -> None:
        old_path = move.test.file
        new_path = move.new_path(self._project)
        is_tracked = self._inventory.is_tracked(old_path)
        self._promise(move, old_path, new_path)
        if os.path.lexists(new_path):
            self._changes.transfer(Rename(new_path, _free_place_for_leftovers(self._project, new_path)), stage=False)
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

        for new_path, move in moves_by_new_path.items():
            if container and self._goes_to(container, move.destination):
                continue  # it goes there as part of that test
            if self._share_through_link(path, move):
                continue

            # The new path may be taken already, or be promised to a file from a third tier.
            occupant = self._arriving_from.get(new_path, new_path)
            if os.path.lexists(occupant):
                if os.path.realpath(occupant) == os.path.realpath(path):
                    continue  # a link makes them one file, which both tiers need
                if not are_identical(path, occupant):
                    if all(self._references.is_build_product(path, each.test) for each in moves):
                        continue  # each tier keeps what was built there
                    cause = f"it needs {shown(path)}, and {shown(occupant)} differs from that"
                    raise CannotMoveError(move, cause, "Make the two the same, or rename one and what refers to it.")
                if may_leave and occupant == new_path and self._may_remove_duplicate(path, move):
                    self._changes.transfer(Merge(path, new_path), stage=self._inventory.is_tracked(path))
                continue

            if container:  # a copy would be a second test
                raise CannotMoveError(move, f"it reads {container.shown}, which is a test", "Move the two together.")
            is_own = may_leave and any(is_named_after(path, each.test) for each in moves)
            self._add_arrival(move, Rename(path, new_path) if is_own else Copy(path, new_path))

    def _add_missing_rules(self, move: Move) -> None:
        """Copies what a Makefile includes from its tier, where a lower tier has no such file.

        A higher tier gets none: through `-include ../local.mk`, a copy could change the tests that are there.
        """
        if self._is_promotion(move):
            return
        for path in shared_rule_files(self._project, move.test):
            new_path = move.new_path(self._project, path)
            if os.path.lexists(new_path) or new_path in self._arriving_from or self._references.test_containing(path):
                continue
            if self._places.against_copying(path) or self._places.against_putting(new_path, staged=True):
                continue  # the command then names the file, as one that only the old tier has
            if not self._share_through_link(path, move):
                self._add_arrival(move, Copy(path, new_path))

    def _add_arrival(self, move: Move, operation: Rename | Copy) -> None:
        """Adds an operation that puts a companion at a free path."""
        path, new_path = operation
        is_staged = self._inventory.is_tracked(path)
        if not is_staged and self._inventory.is_tracked(move.test.file):
            is_staged = self._places.is_tracked_elsewhere(path)  # the next checkout needs the copy too
        _refuse_if(move, self._places.against_putting(new_path, is_staged))
        self._promise(move, path, new_path)
        self._changes.transfer(operation, stage=is_staged)

    def _promise(self, move: Move, path: str, new_path: str) -> None:
        """Notes that a file is going to a path. Nothing may arrive inside another arrival, which could be a link."""
        folders = self._places.folders_above(new_path)
        if new_path in self._receiving_folders or any(folder in self._arriving_from for folder in folders):
            cause = f"another of these moves is in the way of {shown(new_path)}"
            raise CannotMoveError(move, cause, "Move the tests one at a time.")
        self._arriving_from[new_path] = path
        self._receiving_folders.update(folders)

    def _share_through_link(self, path: str, move: Move) -> bool:
        """Gives the new tier the same link, if a companion lies behind one. Returns whether that provides the file.

        With `smoke/Inputs -> ../common`, `smoke-dev/Inputs` becomes that link too, and `common/` is left alone.
        """
        link = self._places.linked_folder_above(path)
        if link is None:
            return False
        new_link = move.new_path(self._project, link)
        if self._arriving_from.get(new_link) == link:
            return True
        new_target = os.path.join(os.path.dirname(new_link), os.readlink(link))
        if os.path.lexists(new_link) or os.path.realpath(new_target) != os.path.realpath(link):
            return False
        _refuse_if(move, self._places.against_copying(link))
        self._add_arrival(move, Copy(link, new_link))
        return True

    def _is_still_needed(self, path: str, moves: list[Move]) -> bool:
        """Whether a file may be needed at its old path, by the tests that move or by anything that stays."""
        if path in self._needed_paths or any(path in self._references.fixed_inputs(move.test) for move in moves):
            return True
        if self._places.against_taking(path) or self._places.may_have_unseen_readers(path):
            return True
        if not all(self._link_follows(link, moves[0]) for link in self._places.links_into(path)):
            return True
        return self._references.is_needed_after(path, leaving=self._moves)

    def _may_remove_duplicate(self, path: str, move: Move) -> bool:
        """Whether a file that the destination has too is the test's own, or may be the copy that its demotion made."""
        if not self._index_keeps_content(path, move.new_path(self._project, path)):
            return False
        return self._is_promotion(move) or is_named_after(path, move.test)

    def _is_promotion(self, move: Move) -> bool:
        return move.destination in policy.tiers_above(self._project.tiers, move.test.tier)

    def _index_keeps_content(self, path: str, duplicate: str) -> bool:
        """Whether what git's index has for a file would still be there for its duplicate, with the file removed."""
        entry = self._inventory.entry(path)
        if entry is None:
            return True
        kept = self._inventory.entry(duplicate)
        if kept is None:  # the duplicate is to take over the entry
            return self._places.against_putting(duplicate, staged=True) is None
        return kept == entry and not git.is_only_intended(duplicate, kept)


def _free_place_for_leftovers(project: Project, folder: str) -> str:
    """Returns `.pylit/leftovers/1/smoke/t` for `smoke/t`, with the first number that is free."""
    name = os.path.relpath(folder, project.root)
    places = (os.path.join(project.state_dir, "leftovers", str(number), name) for number in itertools.count(1))
    return next(place for place in places if not os.path.lexists(place))


def _refusals_of(step: Callable[[Move], None], moves: Sequence[Move]) -> list[CannotMoveError]:
    """Takes the step for each move, and returns the errors that it raised."""
    refusals = []
    for move in moves:
        try:
            step(move)
        except CannotMoveError as error:
            refusals.append(error)
    return refusals


def _refuse_if(move: Move, obstacle: Obstacle | None) -> None:
    if obstacle:
        raise CannotMoveError(move, obstacle.cause, obstacle.hint)


def lost_after_move(inventory: Inventory, moves: Sequence[Move]) -> Iterator[CannotMoveError]:
    """Yields a refusal for each moved file that is not a test in its new tier, since it would never run again."""
    destinations = {move.destination for move in moves}
    found = {test.file for test in inventory.discover(destinations)}
    for move in moves:
        if move.new_path(inventory.project) not in found:
            hint = f"Compare the suffixes and excludes of {move.test.tier.name} and {move.destination.name}."
            yield CannotMoveError(move, "it would not be found as a test there", hint)
