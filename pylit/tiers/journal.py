"""Applies a `ChangeSet` completely or not at all, even if the process is killed halfway.

A command that changes the tiers takes the lock with `locked`, and then calls `apply` or `applying`. Those do this:

    1. Write the change set to the journal, `.pylit/move.json`.
    2. Do the file operations.
    3. Mark the journal as done.
    4. Update git's index, in one atomic call that is safe to repeat.
    5. Delete the journal.

If a command finds a journal, an earlier one was interrupted. Before step 3 git's index is untouched, so the file
operations are undone. After it, steps 4 and 5 are finished.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, get_args

from pylit.model.errors import PylitError
from pylit.model.project import MOVE_JOURNAL, Project
from pylit.model.protocols import Notes
from pylit.system.files import ensure_state_dir, is_within, read_bytes, shown
from pylit.tiers import staging
from pylit.tiers.file_changes import ChangeSet, FileOperation, Merge, Rename, Transfer, write_through_draft

if TYPE_CHECKING:
    from filelock import FileLock

VERSION = 1
_OPERATION_CLASSES = {kind.__name__: kind for kind in get_args(FileOperation)}


# The lock.


@contextmanager
def locked(project: Project, notes: Notes) -> Iterator[None]:
    """Keeps other tier commands out. It first finishes or undoes any change that was interrupted."""
    try:
        lock = _lock_file(project)
        try:
            lock.acquire(timeout=1)
        except TimeoutError:
            notes.note("waiting for another command that is changing the tiers")
            lock.acquire()
    except OSError as error:
        hint = "Changing the tiers needs a lock there. Check its permissions, and that its file system has locks."
        raise PylitError(f"cannot be written: {error.strerror}", shown(project.state_dir), hint=hint) from None
    try:
        _finish_or_undo(project, notes)
        yield
    finally:
        lock.release()


def recover(project: Project, notes: Notes) -> None:
    """Finishes or undoes an interrupted change, for a command that only reads the tiers. It never waits or fails."""
    if not os.path.exists(_journal_path(project)):
        return
    try:
        with _lock_file(project).acquire(timeout=0):
            _finish_or_undo(project, notes)
    except TimeoutError:
        notes.note("another command is moving tests between tiers just now")
    except (PylitError, OSError) as error:
        notes.warning(str(error))


def _lock_file(project: Project) -> FileLock:
    from filelock import FileLock  # slow to import, and `status` rarely needs it

    ensure_state_dir(project.state_dir)
    return FileLock(os.path.join(project.state_dir, "tiers.lock"))


# Applying and undoing.


def apply(project: Project, changes: ChangeSet) -> None:
    with applying(project, changes):
        pass


@contextmanager
def applying(project: Project, changes: ChangeSet) -> Iterator[None]:
    """Changes the files, runs the `with` block on the changed tree, and stages the change.

    An exception from the block undoes everything. That is how a test is tried in its new tier.
    """
    may_undo = True
    try:
        with _explaining_os_errors():
            _save(project, changes, done=False)
            for operation in changes.operations:
                operation.do()
        yield
        with _explaining_os_errors():
            updates = staging.index_updates(project, changes)
            may_undo = False  # from here on the journal may say `done`, so the next command deals with an interruption
            _save(project, changes, done=True)
        try:
            staging.stage(project, updates)
        except PylitError:
            may_undo = True  # git refused, so its index is as it was
            _save(project, changes, done=False)
            raise
    except BaseException:
        if may_undo:
            _undo(project, changes)
        raise
    _clean_up(project, changes)


def _finish_or_undo(project: Project, notes: Notes) -> None:
    if not os.path.exists(_journal_path(project)):
        return
    changes, done = _load(project)
    if not done:
        _undo(project, changes)
        notes.note("a change to the tiers was interrupted, and is now undone")
        return
    try:
        with _explaining_os_errors():
            staging.stage(project, staging.index_updates(project, changes))
    except PylitError as error:
        notes.warning(f"the files of an interrupted change are in place, but not staged: {error.cause}. Use `git add`.")
    _clean_up(project, changes)
    notes.note("a change to the tiers was interrupted, and is now finished")
    for sentence in leftovers_set_aside(project, changes):
        notes.note(sentence)


def leftovers_set_aside(project: Project, changes: ChangeSet) -> list[str]:
    """Returns a sentence for each folder of untracked files that had to make way for a test."""
    return [
        f"the untracked files that were left in {shown(operation.path)} go to {shown(operation.to)}"
        for operation in changes.operations
        if isinstance(operation, Rename) and is_within(operation.to, project.state_dir)
    ]


def _undo(project: Project, changes: ChangeSet) -> None:
    with _explaining_os_errors():
        for operation in reversed(changes.operations):
            operation.undo()
        if os.path.exists(_journal_path(project)):
            os.unlink(_journal_path(project))


def _clean_up(project: Project, changes: ChangeSet) -> None:
    """Removes the folders that a finished change has emptied, and then the journal."""
    for operation in changes.operations:
        if isinstance(operation, Rename | Merge):
            _remove_empty_folders(project, os.path.dirname(operation.path))
    os.unlink(_journal_path(project))


def _remove_empty_folders(project: Project, folder: str) -> None:
    """Removes a folder and those above it for as long as they are empty. A tier's own folder stays."""
    while _is_inside_a_tier(project, folder):
        if os.path.realpath(folder) == os.getcwd():  # the user's shell is there
            return
        try:
            os.rmdir(folder)
        except OSError:
            return
        folder = os.path.dirname(folder)


def _is_inside_a_tier(project: Project, path: str) -> bool:
    place = project.locate(path)
    if place is None:
        return False
    _, path_in_tier = place
    return path_in_tier != ""


@contextmanager
def _explaining_os_errors() -> Iterator[None]:
    """Turns an `OSError` into a `PylitError` that names the file."""
    try:
        yield
    except OSError as error:
        file = shown(error.filename) if isinstance(error.filename, str) else None
        raise PylitError(str(error.strerror), file, hint="Put that right, and run the command again.") from None


# The journal's file. Its paths are relative to the root, so that a copy of the tree repairs itself, not the original.


def _journal_path(project: Project) -> str:
    return os.path.join(project.state_dir, MOVE_JOURNAL)


def _save(project: Project, changes: ChangeSet, done: bool) -> None:
    def relative(path: str) -> str:
        return os.path.relpath(path, project.root)

    # Each row is like ["Rename", "smoke/a.c", "smoke-dev/a.c"].
    rows = [[type(operation).__name__, *_map_paths(operation, relative)] for operation in changes.operations]
    journal = {"version": VERSION, "done": done, "steps": rows, "staged": list(map(relative, changes.paths_to_stage))}
    write_through_draft(_journal_path(project), json.dumps(journal).encode())


def _load(project: Project) -> tuple[ChangeSet, bool]:
    """Returns the journal's change set, and whether it is marked as done."""

    def absolute(path: str) -> str:
        return os.path.join(project.root, path)

    changes = ChangeSet()
    try:
        journal = json.loads(read_bytes(_journal_path(project)))
        if journal["version"] != VERSION:
            raise ValueError(f"it is of version {journal['version']}")
        for class_name, *fields in journal["steps"]:
            operation = _OPERATION_CLASSES[class_name](*fields)
            changes.operations.append(_map_paths(operation, absolute))
        changes.paths_to_stage = list(map(absolute, journal["staged"]))
        return changes, bool(journal["done"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"this record of an interrupted move cannot be read: {error}"
        hint = "No test is lost, but one may have moved without its time box. See `git status`, then delete this file."
        raise PylitError(cause, shown(_journal_path(project)), hint=hint) from None


def _map_paths(operation: FileOperation, convert: Callable[[str], str]) -> FileOperation:
    if isinstance(operation, Transfer):
        return operation._replace(path=convert(operation.path), to=convert(operation.to))
    return operation._replace(path=convert(operation.path))
