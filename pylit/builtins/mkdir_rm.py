"""The builtins `mkdir` and `rm`. As in lit they have no streams, so `shell/shell_builtins.py` calls them directly.

Each goes through all of its operands, and returns a message for each one that failed.
"""

import os

from pylit.builtins.call import OptionError, read_options
from pylit.model.errors import CommandError, PylitError


def mkdir(cwd: str, args: list[str]) -> list[str]:
    """Follows lit: a directory that already exists is no error, and a failed `mkdir -p` makes the test UNRESOLVED."""
    options, names = read_arguments("mkdir", args, "p")
    with_parents = "-p" in options
    make = os.makedirs if with_parents else os.mkdir
    errors = []
    for name in names:
        path = os.path.join(cwd, name)
        try:
            if not os.path.isdir(path):
                make(path if os.path.isabs(name) else os.path.realpath(path))
        except OSError as error:
            if os.path.isdir(path):  # another test has just made it, or it ends in `..`
                continue
            if with_parents:
                hint = "Check that no file stands in its way, and the permissions."
                raise PylitError(f"mkdir -p cannot make {name}: {error.strerror}", hint=hint) from None
            errors.append(f"mkdir: cannot make {name}: {error.strerror}")
    return errors


def rm(cwd: str, args: list[str]) -> list[str]:
    options, names = read_arguments("rm", args, "frR")
    is_recursive = "-r" in options or "-R" in options
    errors = []
    for name in names:
        path = os.path.join(cwd, name) if name else ""  # `rm -r ""` must not remove the working directory
        if "-f" in options and not os.path.lexists(path):
            continue
        without_slash = path.rstrip("/")  # `rm -r link/` removes the link, and not what it leads to
        try:
            if os.path.islink(without_slash) or not os.path.isdir(path):
                os.unlink(without_slash)
            elif is_recursive:
                from shutil import rmtree

                rmtree(os.path.realpath(path))
            else:
                errors.append(f"rm: {name} is a directory; rm -r removes one")
        except OSError as error:
            errors.append(f"rm: cannot remove {name}: {error.strerror}")
    return errors


def read_arguments(command: str, args: list[str], letters: str) -> tuple[dict[str, str], list[str]]:
    try:
        options, operands = read_options(command, args, letters)
    except OptionError as error:
        raise CommandError(str(error)) from None
    if not operands:
        raise CommandError(f"{command} is missing an operand")
    return options, operands
