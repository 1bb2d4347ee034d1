"""`mkdir` and `rm`. Each returns what went wrong, a line for each operand."""

import os

from pylit.builtins.options import OptionError, read_options
from pylit.model.errors import CommandError, PylitError


def mkdir(cwd: str, args: list[str]) -> list[str]:
    """As in lit, a directory that is already there is no error."""
    parents, names = _read("mkdir", args, "p")
    errors = []
    for name in names:
        path = os.path.join(cwd, name)
        try:
            if not os.path.isdir(path):
                (os.makedirs if parents else os.mkdir)(path if os.path.isabs(name) else os.path.realpath(path))
        except OSError as error:
            if os.path.isdir(path):  # another test has just made it, or it ends in `..`
                continue
            if parents:
                hint = "Check that no file stands in its way, and the permissions."
                raise PylitError(f"mkdir -p cannot make {name}: {error.strerror}", hint=hint) from None
            errors.append(f"mkdir: cannot make {name}: {error.strerror}")
    return errors


def rm(cwd: str, args: list[str]) -> list[str]:
    options, names = _read("rm", args, "frR")
    errors = []
    for name in names:
        path = os.path.join(cwd, name) if name else ""
        if "-f" in options and not os.path.lexists(path):
            continue
        try:
            if os.path.islink(path.rstrip("/")) or not os.path.isdir(path):
                os.unlink(path.rstrip("/"))
            elif "-r" in options or "-R" in options:
                from shutil import rmtree

                rmtree(os.path.realpath(path))
            else:
                errors.append(f"rm: {name} is a directory; rm -r removes one")
        except OSError as error:
            errors.append(f"rm: cannot remove {name}: {error.strerror}")
    return errors


def _read(name: str, args: list[str], letters: str) -> tuple[dict[str, str], list[str]]:
    try:
        options, operands = read_options(name, args, letters)
    except OptionError as error:
        raise CommandError(str(error)) from None
    if not operands:
        raise CommandError(f"{name} is missing an operand")
    return options, operands
