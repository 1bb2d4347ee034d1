"""A change to the tree, as steps that can each be undone whether or not they were done."""

from __future__ import annotations

import errno
import filecmp
import os
import shutil
from typing import NamedTuple

from pylit.system.files import read_bytes


class Rename(NamedTuple):
    """Moves a file or a directory, with all that it holds."""

    path: str
    to: str

    def do(self) -> None:
        _must_be_free(self.to)
        os.rename(self.path, self.to)

    def undo(self) -> None:
        if os.path.lexists(self.to) and not os.path.lexists(self.path):
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            os.rename(self.to, self.path)


class Copy(NamedTuple):
    path: str
    to: str

    def do(self) -> None:
        _must_be_free(self.to)
        os.rename(shutil.copy2(self.path, _draft(self.to), follow_symlinks=False), self.to)

    def undo(self) -> None:
        _draft(self.to)
        if same(self.path, self.to):
            os.unlink(self.to)


class Merge(NamedTuple):
    """Moves a file onto its exact copy."""

    path: str
    to: str

    def do(self) -> None:
        if same(self.path, self.to):
            os.unlink(self.path)

    def undo(self) -> None:
        if not os.path.lexists(self.path) and os.path.lexists(self.to):
            Copy(self.to, self.path).do()


class Write(NamedTuple):
    """Makes, changes or removes a small file. Its bytes are in hexadecimal, and None is no file."""

    path: str
    before: str | None
    after: str | None

    def do(self) -> None:
        _put(self.path, self.after)

    def undo(self) -> None:
        _draft(self.path)
        if _get(self.path) == self.after:  # an edit that was made since is the user's
            _put(self.path, self.before)


class MakeFolder(NamedTuple):
    path: str

    def do(self) -> None:
        os.makedirs(self.path, exist_ok=True)

    def undo(self) -> None:
        if os.path.isdir(self.path) and not os.listdir(self.path):
            os.rmdir(self.path)


Step = Rename | Copy | Merge | Write | MakeFolder


class Plan:
    """The steps of one command, in order. Making one changes nothing."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.staged: list[str] = []  # files that git is to take as they will be; renames are staged in any case

    def carry(self, step: Rename | Copy | Merge, staged: bool) -> None:
        self._make_room(step.to)
        self.steps.append(step)
        if staged and not isinstance(step, Rename):
            self.staged += [step.to] if isinstance(step, Copy) else [step.path, step.to]

    def write(self, path: str, data: bytes | None, staged: bool) -> None:
        step = Write(path, _get(path), None if data is None else data.hex())
        if step.before != step.after:
            self._make_room(path)
            self.steps.append(step)
            self.staged += [path] if staged else []

    def _make_room(self, path: str) -> None:
        folder = os.path.dirname(path)
        if not os.path.isdir(folder) and MakeFolder(folder) not in self.steps:
            self._make_room(folder)
            self.steps.append(MakeFolder(folder))


def same(one: str, other: str) -> bool:
    """Whether both exist, and either would do for the other."""
    if os.path.islink(one) or os.path.islink(other):
        return os.path.islink(one) and os.path.islink(other) and os.readlink(one) == os.readlink(other)
    if not (os.path.isfile(one) and os.path.isfile(other)):
        return False
    filecmp.clear_cache()
    return not (os.stat(one).st_mode ^ os.stat(other).st_mode) & 0o100 and filecmp.cmp(one, other, shallow=False)


def replace(path: str, data: bytes) -> None:
    """Writes a file whole or not at all. Its draft has a name that an undo can find."""
    draft = _draft(path)
    with open(draft, "wb") as file:
        file.write(data)
    os.replace(draft, path)


def _get(path: str) -> str | None:
    return read_bytes(path).hex() if os.path.exists(path) else None


def _put(path: str, data: str | None) -> None:
    if data is not None:
        replace(path, bytes.fromhex(data))
    elif os.path.lexists(path):
        os.unlink(path)


def _draft(path: str) -> str:
    """Where a file is prepared, cleared of what a kill left there."""
    draft = os.path.join(os.path.dirname(path), ".pylit-draft")
    if os.path.lexists(draft):
        os.unlink(draft)
    return draft


def _must_be_free(path: str) -> None:
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
