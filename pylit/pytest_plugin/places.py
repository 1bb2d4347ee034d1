"""Where pytest's paths lead among pylit's tests, and which file of pytest's tree holds each test."""

import os
from collections.abc import Iterable, Sequence

from pylit.model.test import Test

_LIT_CONFIGS = ("lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def is_under(path: str, folders: Iterable[str]) -> bool:
    return any(path == folder or path.startswith(os.path.join(folder, "")) for folder in folders)


def path_of(argument: str, start: str) -> str:
    """The path in one of pytest's arguments, which may be an item's id."""
    return os.path.normpath(os.path.join(start, argument.partition("::")[0]))


def searched(path: str) -> str:
    """What to give discovery for a path: a lit configuration stands for its suite."""
    return os.path.dirname(path) if os.path.basename(path) in _LIT_CONFIGS else path


def narrowed(paths: Sequence[str], allowed: Sequence[str]) -> list[str]:
    """What lies under both."""
    return [*(path for path in paths if is_under(path, allowed)), *(path for path in allowed if is_under(path, paths))]


def place(test: Test, paths: Sequence[str]) -> tuple[str, str]:
    """The file that holds a test which was found at those paths, and the test's name in it.

    pytest takes an id back only if it starts with a file that exists. So a directory is held by its Makefile, and a
    test that is reached through a build directory by the configuration there.
    """
    values = [f"{name}={value}" for name, value in test.variant] + [f"lane={test.lane}"] * test.own_lane
    case = f"[{','.join(values)}]" if values else ""
    inside = os.path.relpath(os.path.join(test.suite.source_root, test.path), os.path.dirname(test.file))
    built_here = test.suite.entry != test.suite.source_root and is_under(test.suite.entry, paths)
    if test.suite.temp_root is not None or (is_under(test.file, paths) and not built_here):
        if os.path.isfile(test.file):
            return test.file, (test.path if inside.startswith(os.pardir) else inside) + case
        if makefile := _first(test.file, _MAKEFILES):
            return makefile, inside + case
    return _first(test.suite.entry, _LIT_CONFIGS) or test.file, test.path + case


def _first(folder: str, names: Sequence[str]) -> str | None:
    present = os.listdir(folder) if os.path.isdir(folder) else ()  # a file system may ignore case, and pytest does not
    return next((os.path.join(folder, name) for name in names if name in present), None)
