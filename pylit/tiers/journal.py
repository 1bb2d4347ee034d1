"""Carrying out a plan, all or not at all, however the process ends.

The plan is written down before its first step. Until the journal says `done`, the next command undoes the steps;
git's index has not been touched. After that, it finishes the staging, which is one atomic call that may be repeated.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, get_args

from pylit.model.errors import PylitError
from pylit.model.project import MOVE_JOURNAL, Project
from pylit.model.protocols import Notes
from pylit.system import git
from pylit.system.files import ensure_state_dir, read_bytes, shown
from pylit.tiers.plan import Copy, Merge, Plan, Rename, Step, replace

if TYPE_CHECKING:
    from filelock import FileLock

VERSION = 1
_KINDS = {kind.__name__: kind for kind in get_args(Step)}
_INDEX_TRIES = 10  # an editor, or the git of a killed command, may hold the index for a moment


@contextmanager
def locked(project: Project, notes: Notes) -> Iterator[None]:
    """Keeps other tier commands out, and first settles what a killed one left."""
    try:
        lock = _lock(project)
        try:
            lock.acquire(timeout=1)
        except TimeoutError:
            notes.note("waiting for another command that is changing the tiers")
            lock.acquire()
    except OSError as error:
        hint = "Changing the tiers needs a lock there. Check its permissions."
        raise PylitError(f"cannot be written: {error.strerror}", shown(project.state_dir), hint=hint) from None
    try:
        _settle(project, notes)
        yield
    finally:
        lock.release()


def recover(project: Project, notes: Notes) -> None:
    """Settles what a killed command left, for a command that only reads the tiers. It never waits, and never fails."""
    if not os.path.exists(_path(project)):
        return
    try:
        with _lock(project).acquire(timeout=0):
            _settle(project, notes)
    except TimeoutError:
        notes.note("another command is moving tests between tiers just now")
    except (PylitError, OSError) as error:
        notes.warning(str(error))


def apply(project: Project, plan: Plan) -> None:
    with applying(project, plan):
        pass


@contextmanager
def applying(project: Project, plan: Plan) -> Iterator[None]:
    """Takes the steps, runs the body on the changed tree, and stages the change. An exception undoes it all."""
    done = False
    try:
        with _located():
            _save(project, plan, done)
            for step in plan.steps:
                step.do()
        yield
        with _located():
            changes = _index_changes(project, plan)
            _save(project, plan, done := True)
        try:
            _stage(project, changes)
        except PylitError:
            _save(project, plan, done := False)
            raise
    except BaseException:
        if not done:
            _undo(project, plan)
        raise
    _close(project, plan)


@contextmanager
def _located() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = shown(error.filename) if isinstance(error.filename, str) else None
        raise PylitError(str(error.strerror), place, hint="Put that right, and run the command again.") from None


def _settle(project: Project, notes: Notes) -> None:
    if not os.path.exists(_path(project)):
        return
    plan, done = _load(project)
    if not done:
        _undo(project, plan)
        notes.note("a change to the tiers was interrupted, and is now undone")
        return
    try:
        with _located():
            _stage(project, _index_changes(project, plan))
    except PylitError as error:
        notes.warning(f"the files of an interrupted change are in place, but not staged: {error.cause}. Use `git add`.")
    _close(project, plan)
    notes.note("a change to the tiers was interrupted, and is now finished")


def _undo(project: Project, plan: Plan) -> None:
    with _located():
        for step in reversed(plan.steps):
            step.undo()
        if os.path.exists(_path(project)):
            os.unlink(_path(project))


def _close(project: Project, plan: Plan) -> None:
    """Removes the folders that the change has emptied, short of a tier's own, and then the journal."""
    for step in plan.steps:
        folder = os.path.dirname(step.path)
        while isinstance(step, Rename | Merge) and (place := project.locate(folder)) and place[1]:
            if os.path.realpath(folder) == os.getcwd():  # the user's shell is there
                break
            try:
                os.rmdir(folder)
            except OSError:
                break
            folder = os.path.dirname(folder)
    os.unlink(_path(project))


def _index_changes(project: Project, plan: Plan) -> list[tuple[str, git.Entry | None]]:
    """As with `git mv`, a renamed file keeps its entry: an edit that was not staged is still not."""
    renames = {step.path: step.to for step in plan.steps if isinstance(step, Rename)}
    changes: list[tuple[str, git.Entry | None]] = []
    for path, entry in git.index(project.root).items():
        moved = path
        while moved not in renames and len(moved) > len(project.root):
            moved = os.path.dirname(moved)
        if moved in renames:
            changes += [(path, None), (renames[moved] + path[len(moved) :], entry)]
    return changes + [(path, git.store(path) if os.path.lexists(path) else None) for path in plan.staged]


def _stage(project: Project, changes: list[tuple[str, git.Entry | None]]) -> None:
    for left in reversed(range(_INDEX_TRIES if changes else 0)):
        try:
            return git.stage(project.root, changes)
        except PylitError as error:
            if not left or "index.lock" not in error.cause:
                raise
            time.sleep(0.1)
    return None


def _save(project: Project, plan: Plan, done: bool) -> None:
    """Paths are kept from the root, so that a copy of the tree recovers itself and not the original."""
    steps = [[type(step).__name__, *_rebased(step, project.root, "")] for step in plan.steps]
    staged = [os.path.relpath(path, project.root) for path in plan.staged]
    replace(_path(project), json.dumps({"version": VERSION, "done": done, "steps": steps, "staged": staged}).encode())


def _load(project: Project) -> tuple[Plan, bool]:
    plan = Plan()
    try:
        journal = json.loads(read_bytes(_path(project)))
        if journal["version"] != VERSION:
            raise ValueError(f"it is of version {journal['version']}")
        plan.steps = [_rebased(_KINDS[kind](*values), "", project.root) for kind, *values in journal["steps"]]
        plan.staged = [os.path.join(project.root, path) for path in journal["staged"]]
        return plan, bool(journal["done"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"this record of an interrupted move cannot be read: {error}"
        hint = "No test is lost, but one may have moved without its time box. See `git status`, then delete this file."
        raise PylitError(cause, shown(_path(project)), hint=hint) from None


def _rebased(step: Step, old: str, new: str) -> Step:
    def place(path: str) -> str:
        return os.path.join(new, os.path.relpath(path, old) if old else path)

    if isinstance(step, Rename | Copy | Merge):
        step = step._replace(to=place(step.to))
    return step._replace(path=place(step.path))


def _lock(project: Project) -> FileLock:
    from filelock import FileLock  # slow to import, and `status` rarely needs it

    ensure_state_dir(project.state_dir)
    return FileLock(os.path.join(project.state_dir, "tiers.lock"))


def _path(project: Project) -> str:
    return os.path.join(project.state_dir, MOVE_JOURNAL)
