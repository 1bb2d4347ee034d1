"""The lock that a test holds while it runs, so that two runs never share a `%t` or a build directory.

A second run waits until the lock is free. The system releases a lock when its holder dies, so none is ever left stale.
"""

import fcntl
import os
from binascii import crc32

from pylit.system.files import ensure_state_dir


class Locks:
    """Holds one lock at a time. On a file system that is read-only or cannot lock, tests run without one."""

    def __init__(self) -> None:
        self._lock_files: dict[str, int | None] = {}  # by state directory; None if it cannot be opened
        self._locked_byte: tuple[int, int] | None = None  # the descriptor of its file, and its offset
        self._locked_directory: int | None = None  # its descriptor

    def take_name(self, state_dir: str, name: str) -> None:
        """Locks one byte of a shared file, at an offset that is a hash of the name. This saves a file for each test.

        If two names have the same hash, one test merely waits for the other.
        """
        if state_dir not in self._lock_files:
            self._lock_files[state_dir] = _open_lock_file(state_dir)
        fd = self._lock_files[state_dir]
        if fd is None:
            return
        offset = crc32(os.fsencode(name)) >> 1  # 31 bits, so that it fits a signed 32-bit offset
        self._locked_byte = fd, offset
        try:
            fcntl.lockf(fd, fcntl.LOCK_EX, 1, offset)
        except OSError:
            self._locked_byte = None

    def take_directory(self, path: str) -> None:
        try:
            self._locked_directory = os.open(path, os.O_RDONLY)
            fcntl.flock(self._locked_directory, fcntl.LOCK_EX)
        except OSError:
            self.release()

    def release(self) -> None:
        if self._locked_byte:
            fd, offset = self._locked_byte
            fcntl.lockf(fd, fcntl.LOCK_UN, 1, offset)
        if self._locked_directory is not None:
            os.close(self._locked_directory)
        self._locked_byte = None
        self._locked_directory = None


def _open_lock_file(state_dir: str) -> int | None:
    try:
        ensure_state_dir(state_dir)
        return os.open(os.path.join(state_dir, "running.lock"), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        return None
