"""How the calls of FileCheck and diff reach a test's outcome, wherever they were made.

A builtin that runs in the worker adds its record to a list. One that runs as a process (forked in a pipeline, or
started by bash, make or `sh -c`) appends its record to a file, which it learns of from the environment. The shell
collects both after a step. Usually only failures are recorded, so a test that passes makes no file.
"""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False  # FileCheck imports this module when it is a program, and `typing` would double its start-up
if TYPE_CHECKING:
    from collections.abc import Mapping

    from pylit.model.options import KeptCalls
    from pylit.model.outcome import CheckCall, DiffCall

PATH_VARIABLE = "PYLIT_CALL_LOG"
KEPT_VARIABLE = "PYLIT_KEPT_CALLS"
FILE_PREFIX = "calls-"
# Bytes from each end of an input. Otherwise it is kept whole.
_INPUT_KEPT = {"failed": 32 << 10, "measures": 32 << 10, "all": 4 << 20}


def measures_path(scratch: str) -> str:
    """Returns this worker's file for `measure_log.py`. The name of each of the worker's logs starts with it."""
    return f"{scratch}/{FILE_PREFIX}{os.getpid()}"


class CallLog:
    __slots__ = ("_kept", "_own_records", "_path", "_reader_pid", "env")

    def __init__(self, path: str, kept: str, reader_pid: int) -> None:
        self._path = path  # "" if nobody collects the calls
        self._kept = kept
        self._reader_pid = reader_pid
        self._own_records: list[tuple[float, CheckCall | DiffCall]] = []  # each with the time of the call
        self.env = {PATH_VARIABLE: path, KEPT_VARIABLE: kept}  # to add to the test's environment

    @classmethod
    def for_run(cls, scratch: str, kept: KeptCalls) -> CallLog:
        """Returns a new log that this process will collect."""
        return cls(f"{measures_path(scratch)}_{os.urandom(8).hex()}", kept, os.getpid())

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> CallLog:
        """Returns the log of the test that started this program."""
        return cls(env.get(PATH_VARIABLE, ""), env.get(KEPT_VARIABLE, "failed"), reader_pid=0)

    @property
    def measures_path(self) -> str:
        return self._path.rpartition("_")[0]

    @property
    def wants_all_measures(self) -> bool:
        return self._kept != "failed"

    def wants(self, status: int) -> bool:
        """Whether a call that ended with that status should be recorded."""
        return bool(self._path) and (status != 0 or self._kept in ("all", "whole"))

    def clipped(self, text: bytes) -> bytes:
        """Returns as much of an input as a record keeps."""
        from pylit.system.capture import clip

        return clip(text, _INPUT_KEPT[self._kept]) if self._kept in _INPUT_KEPT else text

    def add(self, call: CheckCall | DiffCall) -> None:
        """Records a call. If the file cannot be written, the report loses detail, but the verdict is the same."""
        record = time.monotonic(), call
        if os.getpid() == self._reader_pid:
            self._own_records.append(record)
            return
        import fcntl
        import pickle

        try:
            with open(os.open(self._path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
                os.fchmod(file.fileno(), 0o600)  # whatever the test's umask
                fcntl.flock(file, fcntl.LOCK_EX)
                file.write(pickle.dumps(record))
        except OSError:
            pass

    def collect(self, since: float = 0.0) -> tuple[tuple[CheckCall, ...], tuple[DiffCall, ...]]:
        """Empties the log, and returns the calls of FileCheck and of diff from after that `time.monotonic()`."""
        from pylit.model.outcome import CheckCall, DiffCall

        calls = [call for when, call in self._take_from_file() + self._own_records if when >= since]
        self._own_records = []
        checks = tuple(call for call in calls if isinstance(call, CheckCall))
        diffs = tuple(call for call in calls if isinstance(call, DiffCall))
        return checks, diffs

    def _take_from_file(self) -> list[tuple[float, CheckCall | DiffCall]]:
        import pickle

        records = []
        try:
            with open(self._path, "rb") as file:
                os.unlink(self._path)
                while True:
                    records.append(pickle.load(file))
        except (OSError, EOFError, pickle.UnpicklingError):  # no file, its end, or a record that a kill cut short
            return records
