"""Small helpers for files and paths: reading, replacing and removing files, and showing a path to the user.

Every run imports this module, and so does FileCheck as a program. So it does without `shutil` and `tempfile`, which are
slow to import.
"""

from __future__ import annotations

import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_OWN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")  # these may lead to a regular file, as after `> log`
_TEMP_VARIABLES = ("TMPDIR", "TEMP", "TMP")


def read_bytes(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def write_all(fd: int, data: bytes) -> None:
    written = os.write(fd, data)
    while written < len(data):
        written += os.write(fd, memoryview(data)[written:])


def write_atomically(path: str, data: bytes | Iterable[bytes]) -> None:
    """Replaces a file in one step, so that neither a reader nor a crash finds it half written.

    A symbolic link is followed, and the file keeps its mode. A device or a pipe is written to, and never replaced.
    """
    pieces = [data] if isinstance(data, bytes) else data
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    is_special_file = mode is not None and not stat.S_ISREG(mode)
    if is_special_file or path.startswith(_OWN_STREAMS):
        with open(path, "ab") as stream:
            stream.writelines(pieces)
        return
    path = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}.draft")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            file.writelines(pieces)
        os.replace(temporary, path)
    except BaseException:
        if os.path.lexists(temporary):
            os.unlink(temporary)
        raise


def with_lines_added(data: bytes, lines: list[bytes]) -> bytes:
    """Returns a file's content with more lines at its end. They end as its own do, in LF or in CRLF."""
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    if data and not data.endswith(b"\n"):
        data += newline
    return data + b"".join(line + newline for line in lines)


def ensure_state_dir(path: str) -> None:
    """Makes a `.pylit` directory if it is missing, with a `.gitignore` that hides it from git."""
    ignore = os.path.join(path, ".gitignore")
    if not os.path.exists(ignore):
        os.makedirs(path, exist_ok=True)
        write_atomically(ignore, b"*\n")


def make_scratch_dir() -> str:
    """Makes a private temporary directory, in the first of the usual places that can be written to."""
    name = f"pylit-{os.urandom(6).hex()}"
    from_environment = [os.environ[variable] for variable in _TEMP_VARIABLES if os.environ.get(variable)]
    for parent in (*from_environment, "/tmp", "/var/tmp"):
        path = os.path.abspath(os.path.join(parent, name))
        try:
            os.mkdir(path, 0o700)
        except OSError:
            continue
        return path
    from pylit.model.errors import PylitError  # FileCheck imports this module as a program, and must start quickly

    raise PylitError("cannot make a temporary directory", hint="Set TMPDIR to a directory that can be written to.")


def remove_tree(path: str) -> None:
    """Removes a directory and all that it holds. Whatever cannot be removed is left, without an error."""
    pending = [path]
    visited = []  # each directory comes before those inside it
    while pending:
        folder = pending.pop()
        visited.append(folder)
        try:
            os.chmod(folder, 0o700)  # a test may have made it read-only
            for entry in list(os.scandir(folder)):
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    os.unlink(entry.path)
        except OSError:
            continue
    for folder in reversed(visited):
        try:
            os.rmdir(folder)
        except OSError:
            continue


def shown(path: str) -> str:
    """Returns a path as the user would type it: relative if it is under the current directory."""
    here = current_prefix()
    if here and os.path.join(path, "") == here:
        return "."
    return path.removeprefix(here)


def current_prefix() -> str:
    """Returns the current directory with a slash at its end, or "" if that directory has been removed."""
    try:
        return os.path.join(os.getcwd(), "")
    except OSError:
        return ""


def is_within(path: str, *folders: str) -> bool:
    """Whether a path is one of the folders, or lies under one."""
    return any(path == folder or path.startswith(os.path.join(folder, "")) for folder in folders)
