"""Notices that files have changed, and tells which tests that concerns. `--watch` uses it between its runs."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pylit.inputs.files import DIRECTORY_RULES
from pylit.inputs.planned import planned_inputs
from pylit.model.project import LIT_SITE_CONFIGS, LOCAL_FILE
from pylit.model.test import Test
from pylit.suite.project import CONFIG_FILE

Stamp = tuple[int, int, int] | None  # a file's time, size and inode; None if it is missing
_CONFIGS = (*DIRECTORY_RULES, *LIT_SITE_CONFIGS, CONFIG_FILE, LOCAL_FILE, "pyproject.toml")


class Inputs(NamedTuple):
    """The state of a test's inputs. Unlike the files in `Snapshot.edited`, the test itself may write to these."""

    content: str  # the content hash; "" if there is none, as for a directory that git does not track
    stamps: dict[str, Stamp]  # of the files that the hash leaves out


class Snapshot(NamedTuple):
    """All that a test's result depends on, as far as files tell."""

    edited: tuple[Stamp, ...]  # of its own file and its configurations, which only a person changes
    inputs: Inputs


class WatchedFiles:
    """The files to look at: all under some paths, with the inputs and the configurations of their tests."""

    def __init__(self, paths: Iterable[str], tests: Sequence[Test]) -> None:
        self._trees = {os.path.abspath(path) for path in paths}
        self._files = {path for configs in _configs_by_folder(tests).values() for path in configs}
        for test in _by_file_and_lane(tests).values():
            self._files |= test.format.companions(test, _files_under) | planned_inputs(test)
            # The user may have named a build directory, while the test's file is with the sources.
            if not test.file.startswith(tuple(self._trees)):
                self._trees.add(os.path.dirname(test.file))

    def stamps(self) -> dict[str, Stamp]:
        paths = self._files.union(*map(_files_under, self._trees))
        return {path: stamp for path in paths if (stamp := _stamp(path))}


def snapshots(tests: Sequence[Test]) -> list[Snapshot]:
    configs = {folder: tuple(map(_stamp, paths)) for folder, paths in _configs_by_folder(tests).items()}
    found = {}
    for key, test in _by_file_and_lane(tests).items():
        edited = (_stamp(test.format.main_file(test)), *configs[os.path.dirname(test.file)])
        found[key] = Snapshot(edited, _inputs(test))
    return [found[test.file, test.lane] for test in tests]


def _by_file_and_lane(tests: Sequence[Test]) -> dict[tuple[str, str], Test]:
    """The cases of a test have the same files, so one of them stands for all."""
    return {(test.file, test.lane): test for test in tests}


def _inputs(test: Test) -> Inputs:
    content = test.format.content(test)
    paths = planned_inputs(test) - test.format.companions(test, _files_under)
    if not content:
        paths.update(_files_under(test.file))
    return Inputs(content, {path: _stamp(path) for path in paths})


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


def _configs_by_folder(tests: Sequence[Test]) -> dict[str, list[str]]:
    test_by_folder = {os.path.dirname(test.file): test for test in tests}
    return {folder: _configs(test) for folder, test in test_by_folder.items()}


def _configs(test: Test) -> list[str]:
    """Returns every path at which a file would configure the test, whether or not there is one."""
    suite = test.suite
    inside_suite = os.path.join(suite.source_root, "")
    folders = [os.path.dirname(test.file)]
    while folders[-1].startswith(inside_suite) and folders[-1] != os.sep:
        folders.append(os.path.dirname(folders[-1]))
    folders.append(suite.entry or suite.exec_root)
    if suite.project:
        folders.append(suite.project.root)
    return [os.path.join(folder, name) for folder in dict.fromkeys(folders) for name in _CONFIGS]
