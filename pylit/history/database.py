"""Opening the history, whatever state it is in. No fault of the history is ever more than a warning."""

from __future__ import annotations

import _sqlite3  # the `sqlite3` package would import datetime, and every run pays for this module
import os
from _blake2 import blake2b
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from pylit.system.files import ensure_state_dir, shown
from pylit.system.terminal import printable

if TYPE_CHECKING:
    from sqlite3 import Connection

    from pylit.model.protocols import Notes
    from pylit.model.test import Test

T = TypeVar("T")
VERSION = 1
NAME = "history.db"
_PATIENCE = 20.0  # seconds to wait for another run's write
_DAMAGE = ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")  # the last is a table or a column that is missing

# `results` is a log with no index: a write touches only its last pages, and a scan of a full one is quick enough
# for the commands that read it. A run needs only `series`, which has one row for each test on each lane.
_SCHEMA = (
    """CREATE TABLE series (
        id INTEGER PRIMARY KEY, test TEXT NOT NULL, variant TEXT NOT NULL, lane TEXT NOT NULL,
        tier TEXT NOT NULL, suite TEXT NOT NULL, seconds REAL, failed INTEGER, last_run INTEGER NOT NULL)""",
    "CREATE INDEX series_by_test ON series (test)",
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, lane TEXT NOT NULL, toolchain TEXT NOT NULL,
        day TEXT NOT NULL, UNIQUE (name, lane))""",
    """CREATE TABLE results (
        id INTEGER PRIMARY KEY, series INTEGER NOT NULL, run INTEGER NOT NULL, repeat INTEGER NOT NULL,
        code TEXT NOT NULL, content TEXT NOT NULL, start REAL NOT NULL, seconds REAL NOT NULL)""",
    f"PRAGMA user_version = {VERSION}",
)


class _NewerError(Exception):
    """The file is of a later version, and is left as it is."""


def read(state_dir: str, notes: Notes, query: Callable[[Connection], T]) -> T | None:
    """What the query gives, or None where there is no history to ask."""
    path = os.path.join(state_dir, NAME)
    return _use(path, notes, query, writing=False) if state_dir and os.path.exists(path) else None


def write(state_dir: str, notes: Notes, change: Callable[[Connection], None]) -> bool:
    """Makes the change in one transaction, and says whether it could."""

    def changed(db: Connection) -> bool:
        change(db)
        return True

    path = os.path.join(state_dir, NAME)
    try:
        ensure_state_dir(state_dir)
    except OSError as error:
        notes.warning(f"{shown(state_dir)}: {error.strerror}, so this run is not kept in the history")
        return False
    return bool(_use(path, notes, changed, writing=True))


def key(test: Test) -> tuple[str, ...]:
    """What names a test's series of results: its id and case, its lane, and its tier or else its suite.

    Names are kept as `printable` spells them, which SQLite takes and result files share.
    """
    suite = "" if test.tier else test.suite.name
    parts = test.base_id or test.path, test.case, test.lane, test.tier or "", suite
    return parts if "".join(parts).isprintable() else tuple(map(printable, parts))


def series_id(test: Test) -> int:
    """A hash of the key, so that a result can be written without looking its series up."""
    name = "\0".join(key(test)).encode()
    return int.from_bytes(blake2b(name, digest_size=8).digest(), signed=True)


def _use(path: str, notes: Notes, work: Callable[[Connection], T], writing: bool, retry: bool = True) -> T | None:
    loss = "this run is not kept in the history" if writing else "past results are not used"
    try:
        return _transact(path, work, writing)
    except _NewerError:
        notes.warning(f"{shown(path)} is from a newer pylit, so {loss}. Upgrade pylit, or delete the file.")
    except OverflowError as error:
        notes.warning(f"{shown(path)}: {error}, so {loss}")
    except (_sqlite3.DatabaseError, UnicodeDecodeError) as error:
        damaged = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(_DAMAGE)
        if not (damaged and retry and _set_aside(path)):
            notes.warning(f"{shown(path)}: {error}, so {loss}")
            return None
        notes.warning(
            f"{shown(path)} is damaged ({error}). It is set aside as {NAME}.damaged; the history starts anew."
        )
        return _use(path, notes, work, writing, retry=False) if writing else None
    return None


def _transact(path: str, work: Callable[[Connection], T], writing: bool) -> T | None:
    db = _sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)
    try:
        db.execute("PRAGMA synchronous = OFF")  # the journal still guards against a kill, and this is only a cache
        db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise _NewerError
        if version < VERSION:
            if not writing:
                return None
            for statement in _SCHEMA:
                db.execute(statement)
        answer = work(db)
        db.execute("COMMIT")
        return answer
    finally:
        db.close()


def _set_aside(path: str) -> bool:
    try:
        os.replace(path, f"{path}.damaged")
        os.unlink(f"{path}-journal")
    except FileNotFoundError:
        pass  # there was no journal, or another run has set the file aside
    except OSError:
        return False
    return True
