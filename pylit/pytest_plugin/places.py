"""Where pytest's paths lead among pylit's tests, and which file of pytest's tree holds each test."""

import os
from collections.abc import Sequence

from pylit.model.project import LIT_CONFIGS, LIT_SITE_CONFIGS
from pylit.model.test import Test, case_name
from pylit.system.files import is_within

_CONFIGS = (*LIT_SITE_CONFIGS, *LIT_CONFIGS)


def path_of(argument: str, start: str) -> str:
    """The path in one of pytest's arguments, which may be an item's id."""
    return os.path.normpath(os.path.join(start, argument.partition("::")[0]))


def searched(path: str) -> str:
    """What to give discovery for a path: a lit configuration stands for its suite."""
    return os.path.dirname(path) if os.path.basename(path) in _CONFIGS else path


def narrowed(paths: Sequence[str], allowed: Sequence[str]) -> list[str]:
    """What lies under both."""
    inside = [path for path in paths if is_within(path, *allowed)]
    return inside + [path for path in allowed if is_within(path, *paths)]


def place(test: Test, paths: Sequence[str]) -> tuple[str, str]:
    """The file that holds a test which was found at those paths, and the test's name in it.

    pytest takes an id back only if it starts with a file that exists. So a directory is held by its Makefile, and a
    test that is reached through a build directory by the configuration there.
    """
    values = (*test.variant, ("lane", test.lane)) if test.own_lane else test.variant
    case = case_name(values) if values else ""
    inside = os.path.relpath(os.path.join(test.suite.source_root, test.path), os.path.dirname(test.file))
    built_here = test.suite.entry != test.suite.source_root and is_within(test.suite.entry, *paths)
    if test.suite.temp_root is not None or (is_within(test.file, *paths) and not built_here):
        main_file = test.format.main_file(test)
        if os.path.isfile(main_file):
            return main_file, (test.path if inside.startswith(os.pardir) else inside) + case
    return _first(test.suite.entry, _CONFIGS) or test.file, test.path + case


def _first(folder: str, names: Sequence[str]) -> str | None:
    present = os.listdir(folder) if os.path.isdir(folder) else ()  # a file system may ignore case, and pytest does not
    return next((os.path.join(folder, name) for name in names if name in present), None)
