"""Noticing that files have changed, and which tests that concerns."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pylit.model.project import LIT_SITE_CONFIGS
from pylit.model.test import Test
from pylit.suite import content, inputs
from pylit.suite.project import CONFIG_FILE
from pylit.system.files import read_bytes

Stamp = tuple[int, int, int] | None
_CONFIGS = (*inputs.FOLDER_FILES, *LIT_SITE_CONFIGS, CONFIG_FILE, "pyproject.toml")


class State(NamedTuple):
    """All that a test's result depends on, as far as files tell."""

    saved: tuple[Stamp, ...]  # its own file and its configurations, which no test writes
    content: object  # with its inputs, which a test may write itself


class Scope:
    """The files to look at: all under some paths, with the inputs and the configurations of their tests."""

    def __init__(self, paths: Iterable[str], tests: Sequence[Test]) -> None:
        by_file = {test.file: test for test in tests}
        self._trees = {os.path.abspath(path) for path in paths}.union(filter(os.path.isdir, by_file))
        self._files = set(by_file).union(*_configs_by_folder(tests).values())
        for test in by_file.values():
            self._files.update(_inputs(test))
            if not test.file.startswith(tuple(self._trees)):  # in the sources, for a path in a build directory
                self._trees.add(os.path.dirname(test.file))

    def look(self) -> dict[str, Stamp]:
        paths = self._files.union(*map(_files_under, self._trees))
        return {path: found for path in paths if (found := _stamp(path))}


def states(tests: Sequence[Test]) -> list[State]:
    """A directory that git does not track has no content hash, so the stamps of its files stand in."""
    configs = {folder: tuple(map(_stamp, paths)) for folder, paths in _configs_by_folder(tests).items()}
    by_file = {}
    for file, test in {test.file: test for test in tests}.items():
        saved = (None if os.path.isdir(file) else _stamp(file), *configs[os.path.dirname(file)])
        by_file[file] = State(saved, content.fingerprint(test) or {path: _stamp(path) for path in _files_under(file)})
    return [by_file[test.file] for test in tests]


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _files_under(path: str) -> list[str]:
    found = [] if os.path.isdir(path) else [path]
    for parent, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name[0] != "." and name not in ("Output", "__pycache__")]
        found += [os.path.join(parent, name) for name in names if name[0] != "."]
    return found


def _inputs(test: Test) -> set[str]:
    try:
        if os.path.isdir(test.file):
            return inputs.of_directory(test.file, _files_under(test.file), content.home(test))
        return inputs.of_file(test.file, read_bytes(test.file), content.home(test))
    except OSError:
        return set()


def _configs_by_folder(tests: Sequence[Test]) -> dict[str, list[str]]:
    return {folder: _configs(test) for folder, test in {os.path.dirname(test.file): test for test in tests}.items()}


def _configs(test: Test) -> list[str]:
    """Wherever a configuration of the test's may be."""
    suite, folders = test.suite, [os.path.dirname(test.file)]
    while folders[-1].startswith(os.path.join(suite.source_root, "")) and folders[-1] != os.sep:
        folders.append(os.path.dirname(folders[-1]))
    folders += [suite.entry or suite.exec_root, *([suite.project.root] if suite.project else ())]
    return [os.path.join(folder, name) for folder in dict.fromkeys(folders) for name in _CONFIGS]
