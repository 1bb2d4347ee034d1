"""The history's SQLite file: its schema, and transactions on it.

The other modules of this package pass a function to `read` or `write`, which runs it in one transaction. A problem
with the file never fails a command. It gives a warning, and a damaged file is renamed so that a new one can start.

There are five tables:

    series    one row for each test on each lane, with the time and verdict of its latest run
    runs      one row for each lane of each run, with its toolchain, day and git commit
    results   one row for each result, which points to its series, its run and its setup
    setups    one row for each setup that a result has, with its parts as JSON
    measures  one row for each list of measures that a result has, as JSON

`sqlite3` and `hashlib` are slow to import, so the modules that every run loads import this one only when they use it.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

from pylit.system.files import ensure_state_dir, shown
from pylit.system.locks import refuses_locks
from pylit.system.terminal import printable

try:
    import sqlite3

    _HAS_SQLITE = True
except ImportError:  # Python can be built without it
    _HAS_SQLITE = False

if TYPE_CHECKING:
    from pylit.model.protocols import Notes
    from pylit.model.test import Test

T = TypeVar("T")
VERSION = 3  # of the schema
NAME = "history.db"
_LOCK_TIMEOUT = 20.0  # seconds to wait for another run's write
_DAMAGE_CODES = ("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_ERROR")  # the last means a missing table or column
_warned_of_missing_sqlite: list[Notes] = []

# `results` has no index, on purpose. A write then touches only its last pages, and a full scan is quick enough for
# the commands that read it. To put its tests in order, a run reads only `series`.
_VERSION_1 = (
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
)
_VERSION_2 = (
    "CREATE TABLE setups (id INTEGER PRIMARY KEY, parts TEXT NOT NULL)",
    "ALTER TABLE results ADD COLUMN setup INTEGER",  # NULL for a test in no tier, and in the rows from version 1
)
_VERSION_3 = (
    "CREATE TABLE measures (id INTEGER PRIMARY KEY, list TEXT NOT NULL)",
    "ALTER TABLE results ADD COLUMN measures INTEGER",  # NULL if no bound measured a number
    "ALTER TABLE results ADD COLUMN cause TEXT",  # the id of a failure's cause
    "ALTER TABLE runs ADD COLUMN git_commit TEXT",
)
# The statements that lead from each version to the next. A new file has version 0, and goes through them all.
_MIGRATIONS = (_VERSION_1, _VERSION_2, _VERSION_3)


class _NoLocksError(Exception):
    """The file's file system gives no locks."""


class _NewerVersionError(Exception):
    """The file was written by a later version of pylit, and must be left as it is."""


def read(state_dir: str, notes: Notes, query: Callable[[sqlite3.Connection], T]) -> T | None:
    """Returns what the query returns, or None if there is no usable history."""
    path = os.path.join(state_dir, NAME)
    if not state_dir or not os.path.exists(path):
        return None
    return _transact_or_warn(path, notes, query, writing=False)


def write(state_dir: str, notes: Notes, change: Callable[[sqlite3.Connection], None]) -> bool:
    """Makes the change in one transaction, creating the file if need be. Returns whether that worked."""

    def change_and_confirm(db: sqlite3.Connection) -> bool:
        change(db)
        return True

    path = os.path.join(state_dir, NAME)
    try:
        ensure_state_dir(state_dir)
    except OSError as error:
        notes.warning(f"{shown(state_dir)}: {error.strerror}, so this run is not kept in the history")
        return False
    return bool(_transact_or_warn(path, notes, change_and_confirm, writing=True))


def series_key(test: Test) -> tuple[str, ...]:
    """Returns the columns that identify a test's series: its id, case, lane, tier and suite.

    The suite is empty for a test in a tier. Each name is spelled by `printable`, because SQLite refuses bytes that are
    not UTF-8, and because result files spell names that way.
    """
    suite = "" if test.tier else test.suite.name
    parts = (test.base_id or test.path, test.case, test.lane, test.tier or "", suite)
    if "".join(parts).isprintable():  # nearly always, and quicker than five calls
        return parts
    return tuple(map(printable, parts))


def series_id(test: Test) -> int:
    """Returns the id of a test's series. It is a hash of the key, so that writing a result needs no look-up.

    Ids are stored, so the way that they are computed must never change.
    """
    return hashed_id("\0".join(series_key(test)))


def hashed_id(key: str) -> int:
    digest = hashlib.blake2b(key.encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def version_of(db: sqlite3.Connection) -> int:
    """Only a write brings a file up to date, so a query may meet an earlier version."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    return int(version)


def series_filter(series_ids: Iterable[int], column: str = "series") -> str:
    """Returns an SQL condition for those series. The ids are spelled out, as SQLite limits the number of parameters."""
    numbers = ",".join(str(int(series_id)) for series_id in series_ids)
    return f"{column} IN ({numbers})"


def _transact_or_warn(
    path: str, notes: Notes, work: Callable[[sqlite3.Connection], T], writing: bool, may_start_anew: bool = True
) -> T | None:
    """Runs `work` in a transaction. If that fails, it warns and returns None."""
    loss = "this run is not kept in the history" if writing else "past results are not used"
    if not _HAS_SQLITE:
        _warn_of_missing_sqlite(notes)
        return None
    try:
        return _transact(path, work, writing)
    except _NewerVersionError:
        notes.warning(f"{shown(path)} is from a newer pylit, so {loss}. Upgrade pylit, or delete the file.")
    except _NoLocksError:
        notes.warning(f"{shown(path)} is on a file system that cannot lock, so {loss}. On NFS, start its lock service.")
    except OverflowError as error:  # a number too large for SQLite
        notes.warning(f"{shown(path)}: {error}, so {loss}")
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if may_start_anew and _means_damage(error) and _set_aside(path):
            notes.warning(
                f"{shown(path)} is damaged ({error}). It is set aside as {NAME}.damaged; the history starts anew."
            )
            if writing:
                return _transact_or_warn(path, notes, work, writing, may_start_anew=False)
        else:
            notes.warning(f"{shown(path)}: {error}, so {loss}")
    return None


def _warn_of_missing_sqlite(notes: Notes) -> None:
    """A command may use the history many times, and says this once."""
    if notes not in _warned_of_missing_sqlite:
        _warned_of_missing_sqlite.append(notes)
        notes.warning("this Python has no sqlite3 module, so there is no history. Use one that was built with SQLite.")


def _means_damage(error: Exception) -> bool:
    """Whether the file's content is at fault, and not something that may pass, such as a lock or a full disk."""
    code: str | None = getattr(error, "sqlite_errorname", None)
    if code is None:  # Python raised it, on stored text that it could not decode
        return True
    return code.startswith(_DAMAGE_CODES)


def _transact(path: str, work: Callable[[sqlite3.Connection], T], writing: bool) -> T | None:
    db = sqlite3.connect(path, timeout=_LOCK_TIMEOUT, isolation_level=None)
    try:
        if refuses_locks(path):  # SQLite would take that for another run's lock, and wait out its timeout
            raise _NoLocksError
        # The journal still protects the file if pylit is killed. A power cut may damage it, but it is only a cache.
        db.execute("PRAGMA synchronous = OFF")
        db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        version = version_of(db)
        if version > VERSION:
            raise _NewerVersionError
        if version < 1 and not writing:  # the file is new, and has no tables yet
            return None
        if version < VERSION and writing:
            for statements in _MIGRATIONS[max(version, 0) :]:
                for statement in statements:
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {VERSION}")
        answer = work(db)
        db.execute("COMMIT")
        return answer
    finally:
        db.close()


def _set_aside(path: str) -> bool:
    """Renames a damaged file, and returns whether it is out of the way."""
    try:
        os.replace(path, f"{path}.damaged")
        os.unlink(f"{path}-journal")
    except FileNotFoundError:
        pass  # there was no journal, or another run has set the file aside
    except OSError:
        return False
    return True
