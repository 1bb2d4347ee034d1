"""Keeps the old text of the files that `update --write` is trying, so that a kill loses none of it.

An edit is written first and proved afterwards. For that time each file's old text is in `.pylit/update-backup/`, with
an index. If the directory is still there when no update is running, the next command puts the old texts back.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from filelock import FileLock

from pylit.model.project import UPDATE_BACKUP
from pylit.model.protocols import Notes
from pylit.system.files import ensure_state_dir, read_bytes, remove_tree, shown, write_atomically

_INDEX = "index.json"  # written last, and before any file is edited


class Texts(NamedTuple):
    old: bytes
    new: bytes


@contextmanager
def backed_up(state_dir: str, files: Mapping[str, Texts], notes: Notes) -> Iterator[None]:
    """Keeps the old texts while the body runs. The body must have undone or proved each edit when it ends."""
    folder = os.path.join(state_dir, UPDATE_BACKUP)
    with _lock(state_dir):
        _restore(state_dir, notes)
        os.mkdir(folder)
        index = []
        for number, (file, texts) in enumerate(files.items()):
            copy = f"{number}-{os.path.basename(file)}"[:100]
            write_atomically(os.path.join(folder, copy), texts.old)
            # The path is relative, so that a copy of the whole tree restores itself and not the original.
            path = os.path.relpath(file, os.path.realpath(state_dir))
            index.append({"file": path, "copy": copy, "new": _digest(texts.new)})
        write_atomically(os.path.join(folder, _INDEX), json.dumps(index).encode())
        try:
            yield
        except OSError:  # the body may have failed to undo an edit, so the copies stay for the next command
            raise
        except BaseException:
            _discard(folder)
            raise
        _discard(folder)


def restore_after_kill(state_dir: str, notes: Notes) -> None:
    """Undoes the edits of an update that was killed. It never waits, and never fails."""
    try:
        with _lock(state_dir).acquire(timeout=0):
            _restore(state_dir, notes)
    except TimeoutError:
        notes.note("`pylit update` is trying edits of some tests just now")
    except OSError as error:
        folder = shown(os.path.join(state_dir, UPDATE_BACKUP))
        notes.warning(f"an interrupted update cannot be undone: {error}\n  The old texts are in {folder}.")


def _restore(state_dir: str, notes: Notes) -> None:
    folder = os.path.join(state_dir, UPDATE_BACKUP)
    index = os.path.join(folder, _INDEX)
    if not os.path.exists(index):  # no file had been edited yet
        remove_tree(folder)
        return
    try:
        restored = [_restore_file(entry, state_dir, notes) for entry in json.loads(read_bytes(index))]
    except (ValueError, KeyError, TypeError):
        restored = [False]
    if all(restored):
        _discard(folder)
        return
    kept = f"{folder}-{os.urandom(4).hex()}"
    os.rename(folder, kept)
    notes.warning(
        "an update was interrupted, and not all of it could be undone, since a file has changed or moved since.\n"
        f"  The old texts are in {shown(kept)}. Compare them with the tests, and then delete that directory."
    )


def _restore_file(entry: Mapping[str, str], state_dir: str, notes: Notes) -> bool:
    """Returns whether the file now has its old text. One that someone has edited since the kill is left as it is."""
    file = os.path.normpath(os.path.join(os.path.realpath(state_dir), entry["file"]))
    old = read_bytes(os.path.join(state_dir, UPDATE_BACKUP, entry["copy"]))
    if not os.path.isfile(file):
        return False
    present = read_bytes(file)
    if _digest(present) != entry["new"]:
        return present == old
    write_atomically(file, old)
    notes.note(f"an update of {shown(file)} was interrupted before its edit was proved, and is now undone")
    return True


def _discard(folder: str) -> None:
    os.unlink(os.path.join(folder, _INDEX))  # first, so that a kill cannot leave an index with no copies
    remove_tree(folder)


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()


def _lock(state_dir: str) -> FileLock:
    ensure_state_dir(state_dir)
    return FileLock(os.path.join(state_dir, "update.lock"))
