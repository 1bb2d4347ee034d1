"""Brings git's index into line with a `ChangeSet` whose operations are done. No other entry changes.

`journal.py` calls `index_updates` and then `stage`. After a kill it calls both again, so repeating them does no harm.
"""

from __future__ import annotations

import os
import time

from pylit.model.errors import PylitError
from pylit.model.project import Project
from pylit.system import git
from pylit.system.files import is_within, shown
from pylit.tiers.file_changes import ChangeSet, Copy, Merge, Rename

# An editor, or the git that a killed command started, may hold git's index for a moment.
_ATTEMPTS = 10
_SECONDS_BETWEEN_ATTEMPTS = 0.1

IndexUpdate = tuple[str, git.IndexEntry | None]  # a path with its new entry, or with None to remove it


def index_updates(project: Project, changes: ChangeSet) -> list[IndexUpdate]:
    """Returns how git's index is to change.

    As with `git mv`, a renamed file keeps its entry, and a copy gets that of its original. So an edit that was not
    staged before the move stays unstaged.
    """
    index = git.index(project.root)
    operations = changes.operations
    renames = {
        operation.path: operation.to
        for operation in operations
        if isinstance(operation, Rename) and _moves_entries(project, operation)
    }
    originals = {operation.to: operation.path for operation in operations if isinstance(operation, Copy | Merge)}

    updates: list[IndexUpdate] = []
    for path, entry in index.items():
        new_path = _path_after_renames(path, renames, project.root)
        if new_path is None:
            continue
        if new_path not in index:
            updates += [(path, None), (new_path, entry)]
        elif not os.path.lexists(path):  # after a kill, the user has staged the file at its new path
            updates.append((path, None))
    with_new_content = []
    for path in changes.paths_to_stage:
        if not os.path.lexists(path):
            updates.append((path, None))
        elif path not in originals:
            with_new_content.append(path)
        elif path in index:
            continue
        elif originals[path] in index:
            updates.append((path, index[originals[path]]))
        else:
            with_new_content.append(path)
    updates += git.store(project.root, with_new_content).items()
    _check_nothing_is_displaced(index, updates)
    return updates


def _moves_entries(project: Project, rename: Rename) -> bool:
    # After a kill, the user may have put the file back, as with `git stash`.
    if not os.path.lexists(rename.to):
        return False
    # Leftovers that are set aside have no entries. Any at their old path are those of the test that took their place.
    return not is_within(rename.to, project.state_dir)


def _path_after_renames(path: str, renames: dict[str, str], root: str) -> str | None:
    """Returns where a file is now if it was renamed, or if a directory above it was. Otherwise returns None."""
    ancestor = path
    while ancestor not in renames:
        if len(ancestor) <= len(root):
            return None
        ancestor = os.path.dirname(ancestor)
    return renames[ancestor] + path[len(ancestor) :]


def _check_nothing_is_displaced(index: dict[str, git.IndexEntry], updates: list[IndexUpdate]) -> None:
    """Given an entry for `a/b`, git drops one for `a` without a word, though that may be a link or a submodule."""
    removed = {path for path, entry in updates if entry is None}
    for path, entry in updates:
        folder = os.path.dirname(path)
        while entry and folder != os.path.dirname(folder):
            if folder in index and folder not in removed:
                cause = f"it cannot be staged, since {shown(folder)} is no folder in git's index"
                raise PylitError(cause, shown(path), hint="See `git status`, and stage what has changed there.")
            folder = os.path.dirname(folder)


def stage(project: Project, updates: list[IndexUpdate]) -> None:
    """Makes all the updates, or raises `PylitError` and makes none."""
    if not updates:
        return
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            git.stage(project.root, updates)
            return
        except PylitError as error:
            index_is_busy = "index.lock" in error.cause  # git has no exit code for this, but it names the file
            if not index_is_busy or attempt == _ATTEMPTS:
                raise
            time.sleep(_SECONDS_BETWEEN_ATTEMPTS)
