"""Tells where a move may not take a file away or put one, because of a link, a submodule or git's index.

A path in a tier need not be what it seems. With `smoke-dev/Inputs -> ../smoke/Inputs`, two paths are one file, and
removing the "duplicate" removes both. In a sparse checkout, a path that is free on disk may be taken in git's index.
`moves.py` asks `Places` about each path before it plans an operation on it.
"""

from __future__ import annotations

import os
from functools import cached_property
from typing import NamedTuple

from pylit.inputs.files import files_under
from pylit.system import git
from pylit.system.files import is_within, shown
from pylit.tiers.file_changes import real_place
from pylit.tiers.inventory import Inventory

_BY_HAND = "Move the files by hand, and then run `pylit adopt`."


class Obstacle(NamedTuple):
    """Why something cannot be done, and what the user can do about it."""

    cause: str
    hint: str


class Places:
    """The links and repositories in a project's tiers, as they were when the command began."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._project = inventory.project
        self._indexes: dict[str, dict[str, git.IndexEntry]] = {}  # by the top of a work tree

    def against_copying(self, path: str) -> Obstacle | None:
        """Returns what keeps git's entries at or under a path from being given to another path."""
        for file, entry in self._inventory.tracked(path).items():
            if entry.conflicted:
                return Obstacle(f"{shown(file)} has a merge conflict", "Resolve it, and `git add` it.")
            if entry.mode == git.MODE_SUBMODULE:
                return Obstacle(f"{shown(file)} is a submodule", "Use `git mv`, and then `pylit adopt`.")
            if git.is_only_intended(file, entry):
                return Obstacle(f"{shown(file)} was added with `git add -N`", "`git add` it, or `git reset` it.")
        return None

    def against_taking(self, path: str) -> Obstacle | None:
        """Returns what keeps a file or a directory from leaving its path."""
        if link := self.linked_folder_above(path):
            cause = f"it is really in {shown(os.path.realpath(os.path.dirname(path)))}, through a link"
            return Obstacle(cause, f"Name it by its real path if that is in a tier, or move {shown(link)} by hand.")
        if (folder := self._way_out_of_repository(path)) and self.is_tracked_elsewhere(path):
            return Obstacle(f"git tracks it within {shown(folder)}, which is {_kind_of(folder)}", _BY_HAND)
        for file, entry in self._inventory.tracked(path).items():
            if entry.hidden:
                hint = "Use `git sparse-checkout add`, or `git update-index --no-skip-worktree`."
                return Obstacle(f"{shown(file)} is left out of this checkout", hint)
            if entry.assumed_unchanged:
                hint = "Use `git update-index --no-assume-unchanged`."
                return Obstacle(f"git is told to assume that {shown(file)} is unchanged", hint)
        return self.against_copying(path)

    def against_putting(self, path: str, staged: bool) -> Obstacle | None:
        """Returns what keeps a file from arriving at a path, other than a file that is there."""
        if link := self.linked_folder_above(path):
            cause = f"{shown(path)} would really be in {shown(os.path.realpath(link))}, through a link"
            return Obstacle(cause, f"Make {shown(link)} a folder. Or move the files by hand, and run `pylit adopt`.")
        if staged and (way_out := self._way_out_of_repository(path)):
            return Obstacle(f"git cannot stage a file in {shown(way_out)}, which is {_kind_of(way_out)}", _BY_HAND)
        for folder in self.folders_above(path):
            if os.path.lexists(folder) and not os.path.isdir(folder):
                return Obstacle(f"{shown(folder)} is not a folder", "Rename it.")
            if staged and self._inventory.entry(folder):
                return Obstacle(f"{shown(folder)} is a file, a link or a submodule in git's index", _BY_HAND)
        for file, entry in self._inventory.tracked(path).items():
            if entry.hidden:
                hint = "Bring it in with `git sparse-checkout add`, and compare the two."
                return Obstacle(f"git has a {shown(file)}, which is left out of this checkout", hint)
            return Obstacle(f"git's index still has a {shown(file)}", "`git restore` it, or `git rm` it.")
        return None

    # Folders on the way to a path.

    def folders_above(self, path: str) -> list[str]:
        """Returns the folders between the project's root and a path, the highest first."""
        folders = []
        while len(path := os.path.dirname(path)) > len(self._project.root):
            folders.append(path)
        return folders[::-1]

    def linked_folder_above(self, path: str) -> str | None:
        """Returns the first link on the way from a path's tier to the path. The tier itself may be a link."""
        return next(filter(os.path.islink, self._folders_in_tier_above(path)), None)

    def _folders_in_tier_above(self, path: str) -> list[str]:
        return [folder for folder in self.folders_above(path) if self._project.locate(os.path.dirname(folder))]

    def _way_out_of_repository(self, path: str) -> str | None:
        """Returns the first folder above a path that the project's repository does not look into."""
        for folder in self.folders_above(path):
            if os.path.islink(folder) or os.path.lexists(os.path.join(folder, ".git")):
                return folder
        return None

    def is_tracked_elsewhere(self, path: str) -> bool:
        """Whether git tracks a path behind a link or in another repository, where the inventory does not see it."""
        if self._way_out_of_repository(path) is None:
            return False
        real_path = real_place(path)
        top = git.work_tree(os.path.dirname(real_path))
        if top is None:
            return False
        if top not in self._indexes:
            self._indexes[top] = git.index(top)
        return real_path in self._indexes[top] or any(is_within(file, real_path) for file in self._indexes[top])

    # Who else can reach a path.

    def links_into(self, path: str) -> list[str]:
        """Returns the links that lead to a path, or to anything under it."""
        real_path = real_place(path)
        return sorted({link for link, target in self._links if is_within(target, real_path) and link != path})

    def may_have_unseen_readers(self, path: str) -> bool:
        """Whether a test could read a file by another path, or a test that could read it is not checked out."""
        folders = {real_place(folder) for folder in self._folders_in_tier_above(path)}
        if any(target in folders for _, target in self._links):
            return True
        if any(os.path.lexists(os.path.join(folder, ".git")) for folder in folders):
            return True
        return any(is_within(path, folder) for folder in self._partly_hidden_tiers)

    @cached_property
    def _partly_hidden_tiers(self) -> list[str]:
        folders = map(self._project.tier_dir, self._project.tiers)
        return [each for each in folders if any(entry.hidden for entry in self._inventory.tracked(each).values())]

    @cached_property
    def _links(self) -> list[tuple[str, str]]:
        """Each link that is in a tier or that git tracks, once with its next step and once with where it ends."""
        paths = {path for path, entry in self._inventory.index.items() if entry.mode == git.MODE_SYMLINK}
        for tier in self._project.tiers:
            paths.update(files_under(self._project.tier_dir(tier)))
        links = []
        for link in filter(os.path.islink, paths):
            next_step = os.path.join(os.path.dirname(link), os.readlink(link).rstrip(os.sep))
            links += [(link, os.path.normpath(real_place(next_step))), (link, os.path.realpath(link))]
        return links


def _kind_of(folder: str) -> str:
    return "a link" if os.path.islink(folder) else "a submodule or another repository"
