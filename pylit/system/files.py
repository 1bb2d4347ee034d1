"""Reading, replacing and removing files. `shutil` and `tempfile` would cost every run their import."""

import os
import stat


def read_bytes(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def write_all(fd: int, data: bytes) -> None:
    written = os.write(fd, data)
    while written < len(data):
        written += os.write(fd, memoryview(data)[written:])


def write_atomically(path: str, data: bytes) -> None:
    """Replaces a file so that a reader sees the old or the new, whole. A link is followed and the mode is kept."""
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if (mode is not None and not stat.S_ISREG(mode)) or path.startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/")):
        with open(path, "ab") as stream:  # a device or a pipe is written to, never replaced
            stream.write(data)
        return
    path = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}.draft")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        if os.path.lexists(draft):
            os.unlink(draft)
        raise


def ensure_state_dir(path: str) -> None:
    """Makes pylit's own directory, which hides itself from git."""
    ignore = os.path.join(path, ".gitignore")
    if not os.path.exists(ignore):
        os.makedirs(path, exist_ok=True)
        write_atomically(ignore, b"*\n")


def make_scratch_dir() -> str:
    """A new private directory in the first of the usual places that allows one."""
    name = f"pylit-{os.urandom(6).hex()}"
    for parent in filter(None, (*map(os.environ.get, ("TMPDIR", "TEMP", "TMP")), "/tmp", "/var/tmp")):
        path = os.path.abspath(os.path.join(parent, name))
        try:
            os.mkdir(path, 0o700)
        except OSError:
            continue
        return path
    from pylit.model.errors import PylitError  # FileCheck imports this module as a program, and must start quickly

    raise PylitError("cannot make a temporary directory", hint="Set TMPDIR to a directory that can be written to.")


def remove_tree(path: str) -> None:
    """Removes a directory with all that it holds, as far as it can."""
    pending, folders = [path], []
    while pending:
        folder = pending.pop()
        folders.append(folder)
        try:
            os.chmod(folder, 0o700)
            for entry in list(os.scandir(folder)):
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    os.unlink(entry.path)
        except OSError:
            continue
    for folder in reversed(folders):
        try:
            os.rmdir(folder)
        except OSError:
            continue


def shown(path: str) -> str:
    """A path as the user would type it: relative if it is under the current directory."""
    here = current_prefix()
    return "." if here and os.path.join(path, "") == here else path.removeprefix(here)


def current_prefix() -> str:
    """How a path under the current directory starts; nothing, if that directory has been removed."""
    try:
        return os.path.join(os.getcwd(), "")
    except OSError:
        return ""


def is_within(path: str, *folders: str) -> bool:
    """Whether a path is one of the folders, or lies under one."""
    return any(path == folder or path.startswith(os.path.join(folder, "")) for folder in folders)
