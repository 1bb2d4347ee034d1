"""The changes that a tier command makes to files, as a list of operations that can be undone.

A command fills a `ChangeSet`, which touches nothing, and hands it to `journal.py` to apply. After a kill, nobody knows
how far the command got. So every `undo` looks at the disk first, and is safe whether its operation was done, half done
or never begun.

The journal stores each operation as its class's name and its fields in order, so neither may change.
"""

from __future__ import annotations

import errno
import filecmp
import os
import shutil
import stat
from typing import NamedTuple

from pylit.system.files import read_bytes

# A file is written under this name and then renamed. The name is fixed so that an undo can find what a kill left.
_DRAFT_NAME = ".pylit-draft"


class Rename(NamedTuple):
    """Moves a file, or a directory with all that it holds."""

    path: str
    to: str

    def do(self) -> None:
        _require_absent(self.to)
        os.rename(self.path, self.to)

    def undo(self) -> None:
        if os.path.lexists(self.to) and not os.path.lexists(self.path):
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            os.rename(self.to, self.path)


class Copy(NamedTuple):
    path: str
    to: str

    def do(self) -> None:
        _require_absent(self.to)
        _remove_draft(self.to)
        draft = shutil.copy2(self.path, _draft_path(self.to), follow_symlinks=False)
        os.rename(draft, self.to)

    def undo(self) -> None:
        _remove_draft(self.to)
        if _are_duplicates(self.path, self.to):
            os.unlink(self.to)


class Merge(NamedTuple):
    """Removes a file because there is an identical one at `to`."""

    path: str
    to: str

    def do(self) -> None:
        if _are_duplicates(self.path, self.to):
            os.unlink(self.path)

    def undo(self) -> None:
        if not os.path.lexists(self.path) and os.path.lexists(self.to):
            Copy(self.to, self.path).do()


class Write(NamedTuple):
    """Makes, changes or removes a small file, such as a time box."""

    path: str
    before: str | None  # the file's bytes in hexadecimal, which JSON can hold; None if there is no file
    after: str | None

    def do(self) -> None:
        _write_hex(self.path, self.after)

    def undo(self) -> None:
        _remove_draft(self.path)
        if _read_hex(self.path) == self.after:  # otherwise it was never written, or the user has edited it since
            _write_hex(self.path, self.before)


class MakeFolder(NamedTuple):
    path: str

    def do(self) -> None:
        os.makedirs(self.path, exist_ok=True)

    def undo(self) -> None:
        if os.path.isdir(self.path) and not os.listdir(self.path):
            os.rmdir(self.path)


Transfer = Rename | Copy | Merge  # the operations that have a `to`
FileOperation = Transfer | Write | MakeFolder


class ChangeSet:
    """All that one command is to change: the operations in order, and what to stage in git afterwards."""

    def __init__(self) -> None:
        self.operations: list[FileOperation] = []
        self.paths_to_stage: list[str] = []  # `staging.py` works out their entries, once the operations are done
        self._new_folders: set[str] = set()

    def transfer(self, operation: Transfer, stage: bool) -> None:
        """Adds a rename, a copy or a merge. A rename ignores `stage`: whatever git tracks of it is always staged."""
        self._make_parent_folders(operation.to)
        self.operations.append(operation)
        if stage and isinstance(operation, Copy):
            self.paths_to_stage.append(operation.to)
        elif stage and isinstance(operation, Merge):
            self.paths_to_stage += [operation.path, operation.to]

    def write(self, path: str, data: bytes, stage: bool) -> None:
        self._add_write(Write(path, _read_hex(path), data.hex()), stage)

    def remove(self, path: str, stage: bool) -> None:
        """Adds the removal of a small file, if it exists."""
        self._add_write(Write(path, _read_hex(path), None), stage)

    def _add_write(self, operation: Write, stage: bool) -> None:
        if operation.before == operation.after:
            return
        self._make_parent_folders(operation.path)
        self.operations.append(operation)
        if stage:
            self.paths_to_stage.append(operation.path)

    def _make_parent_folders(self, path: str) -> None:
        folder = os.path.dirname(path)
        if not os.path.isdir(folder) and folder not in self._new_folders:
            self._make_parent_folders(folder)
            self._new_folders.add(folder)
            self.operations.append(MakeFolder(folder))


def are_identical(one: str, other: str) -> bool:
    """Whether two paths are links with the same target, or files with the same bytes and the same executable bit."""
    if os.path.islink(one) and os.path.islink(other):
        return os.readlink(one) == os.readlink(other)
    if os.path.islink(one) or os.path.islink(other):
        return False
    if not (os.path.isfile(one) and os.path.isfile(other)):
        return False
    filecmp.clear_cache()  # it would trust an earlier answer for files whose size and time are unchanged
    return _is_executable(one) == _is_executable(other) and filecmp.cmp(one, other, shallow=False)


def _are_duplicates(one: str, other: str) -> bool:
    """Whether one of two paths can be removed with no loss. Through a linked folder, they may be the very same file."""
    return are_identical(one, other) and real_place(one) != real_place(other)


def real_place(path: str) -> str:
    """Returns a path with the links among its folders resolved. If it is a link itself, it stays one."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _is_executable(path: str) -> bool:
    return bool(os.stat(path).st_mode & stat.S_IXUSR)


def write_through_draft(path: str, data: bytes) -> None:
    """Writes a file whole or not at all."""
    _remove_draft(path)
    draft = _draft_path(path)
    with open(draft, "wb") as file:
        file.write(data)
    os.replace(draft, path)


def _read_hex(path: str) -> str | None:
    return read_bytes(path).hex() if os.path.exists(path) else None


def _write_hex(path: str, data: str | None) -> None:
    if data is not None:
        write_through_draft(path, bytes.fromhex(data))
    elif os.path.lexists(path):
        os.unlink(path)


def _draft_path(path: str) -> str:
    return os.path.join(os.path.dirname(path), _DRAFT_NAME)


def _remove_draft(path: str) -> None:
    draft = _draft_path(path)
    if os.path.lexists(draft):
        os.unlink(draft)


def _require_absent(path: str) -> None:
    """Raises `FileExistsError` where `os.rename` would overwrite a file without a word."""
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
