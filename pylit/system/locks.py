"""The lock that a test holds while it runs, so that two runs never share a `%t` or a build directory.

A second run waits until the lock is free. The system releases a lock when its holder dies, so none is ever left stale.
"""

import errno
import fcntl
import os
from binascii import crc32

from pylit.system.files import ensure_state_dir


class Locks:
    """Holds one lock at a time. On a file system that is read-only or cannot lock, tests run without one."""

    def __init__(self) -> None:
        self._lock_files: dict[str, int | None] = {}  # by state directory; None if it cannot be opened
        self._locked_byte: tuple[int, int] | None = None  # the descriptor of its file, and its offset
        self._held_open: list[int] = []  # the descriptors that lock a directory until they are closed

    def take_name(self, state_dir: str, name: str) -> None:
        """Locks one byte of a shared file, at an offset that is a hash of the name. This saves a file for each test.

        If two names have the same hash, one test merely waits for the other.
        """
        if state_dir not in self._lock_files:
            self._lock_files[state_dir] = _open_lock_file(state_dir, "running.lock")
        fd = self._lock_files[state_dir]
        if fd is None:
            return
        offset = _offset_of(name)
        self._locked_byte = fd, offset
        try:
            fcntl.lockf(fd, fcntl.LOCK_EX, 1, offset)
        except OSError:
            self._locked_byte = None

    def take_directory(self, state_dir: str, path: str) -> None:
        """Locks a directory in two ways, since each has a gap.

        A lock on the directory itself keeps out every run on this machine, but NFS tells no other machine of it.
        A lock on a byte of a file does reach them, but only the runs that share this state directory.
        """
        try:
            self._held_open.append(os.open(path, os.O_RDONLY))
            fcntl.flock(self._held_open[-1], fcntl.LOCK_EX)
        except OSError:
            pass
        fd = _open_lock_file(state_dir, "building.lock")
        if fd is None:
            return
        self._held_open.append(fd)
        # The name is relative, since another machine may have the checkout at another path.
        name = os.path.relpath(os.path.realpath(path), os.path.realpath(state_dir))
        try:
            fcntl.lockf(fd, fcntl.LOCK_EX, 1, _offset_of(name))
        except OSError:
            pass

    def release(self) -> None:
        if self._locked_byte:
            fd, offset = self._locked_byte
            fcntl.lockf(fd, fcntl.LOCK_UN, 1, offset)
        self._locked_byte = None
        while self._held_open:
            os.close(self._held_open.pop())


def refuses_locks(path: str) -> bool:
    """Whether a file is on a file system that cannot lock, such as NFS without its lock service.

    This process must hold no lock on the file: the system would release it.
    """
    try:
        with open(path, "rb") as file:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, 1)
    except OSError as error:
        return error.errno == errno.ENOLCK
    return False


def _offset_of(name: str) -> int:
    return crc32(os.fsencode(name)) >> 1  # 31 bits, so that it fits a signed 32-bit offset


def _open_lock_file(state_dir: str, name: str) -> int | None:
    try:
        ensure_state_dir(state_dir)
        return os.open(os.path.join(state_dir, name), os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        return None
