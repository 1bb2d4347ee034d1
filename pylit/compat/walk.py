"""Walks a lit suite: its directories, the suites nested in it, and what each directory's format calls a test."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pylit.compat.api.config import TestingConfig
from pylit.compat.api.formats import choose_files, is_plain
from pylit.compat.api.lit_config import LitConfig
from pylit.compat.api.tests import Test, TestSuite
from pylit.compat.suites import InSuite, Suites
from pylit.model.errors import PylitError
from pylit.model.project import STATE_DIR, TIMEBOX

_NEVER_ENTERED = frozenset(("Output", ".git", ".svn", STATE_DIR))


class Files(NamedTuple):
    """Tests of one directory that pylit runs by itself, for which lit's objects are never made."""

    suite: TestSuite
    config: TestingConfig
    folder: InSuite
    names: list[str]


class Walker:
    def __init__(self, suites: Suites, lit_config: LitConfig, is_native: Callable[[TestingConfig], bool]) -> None:
        self._suites = suites
        self._lit_config = lit_config
        self._is_native = is_native

    def tests_at(self, suite: TestSuite, inside: InSuite) -> Iterable[Files | Test]:
        source = suite.getSourcePath(inside)
        if os.path.isdir(source):
            return self._directory(suite, inside, os.path.realpath(source), ())
        return self._file(suite, inside) if inside and os.path.exists(source) else self._made_up(suite, inside)

    def explain_nothing(self, suite: TestSuite, inside: InSuite) -> None:
        """Warns of the setting that left a path with no tests, if one did."""
        source = suite.getSourcePath(inside)
        is_file = os.path.isfile(source)
        config = self._suites.config_for(suite, inside[:-1] if is_file else inside)
        if config.standalone_tests:
            cause = "config.standalone_tests is set, so each test must be named"
        elif config.test_format is None:
            cause = "config.test_format is not set; most suites use lit.formats.ShTest()"
        elif is_file and inside[-1] in config.excludes:
            cause = f"config.excludes has '{inside[-1]}'"
        elif is_plain(config.test_format) and (is_file or not config.suffixes):
            cause = f"only files that end in one of config.suffixes are tests, and those are {sorted(config.suffixes)}"
        else:
            return
        if os.path.exists(source):
            self._lit_config.warning(f"{self._suites.file_of(config)}: {cause}")

    def _file(self, suite: TestSuite, inside: InSuite) -> Iterable[Files | Test]:
        config = self._suites.config_for(suite, inside[:-1])
        if self._is_native(config):
            names = [inside[-1]] if config.standalone_tests else choose_files(inside[-1:], config)
            return [Files(suite, config, inside[:-1], names)]
        if config.test_format is None or config.standalone_tests:
            return [Test(suite, inside, config)]
        return self._ask_format("getTestsForPath", suite, inside, config)

    def _made_up(self, suite: TestSuite, inside: InSuite) -> list[Test]:
        """The tests under a path that is no file's, which a format above it invents. A failure is rerun by one."""
        wanted = os.path.join(*inside, "")
        for folder in (inside[:depth] for depth in reversed(range(len(inside)))):
            config = self._suites.config_for(suite, folder)
            if os.path.isdir(suite.getSourcePath(folder)) and config.test_format and not is_plain(config.test_format):
                tests = self._ask_format("getTestsInDirectory", suite, folder, config)
                paths = (os.path.normpath("/".join(test.path_in_suite)) + "/" for test in tests)
                if found := [test for test, path in zip(tests, paths, strict=True) if path.startswith(wanted)]:
                    return found
        return []

    def _directory(
        self, suite: TestSuite, inside: InSuite, real: str, above: tuple[tuple[TestSuite, str], ...]
    ) -> Iterator[Files | Test]:
        """`real` is the directory without symbolic links, and `above` those that the walk is in now."""
        if (suite, real) in above:
            return
        config = self._suites.config_for(suite, inside)
        if config.standalone_tests:
            if config.suffixes or config.excludes:
                self._lit_config.warning(f"{real}: suffixes and excludes have no effect beside standalone_tests")
            return
        files, folders = _list(real)
        if self._is_native(config):
            if names := choose_files(files, config):
                yield Files(suite, config, inside, names)
        elif config.test_format is not None:
            yield from self._ask_format("getTestsInDirectory", suite, inside, config)
        for folder in folders:
            if folder.name not in _NEVER_ENTERED and folder.name not in config.excludes:
                target = os.path.realpath(folder.path) if folder.is_symlink() else folder.path
                yield from self._below(suite, (*inside, folder.name), target, (*above, (suite, real)))

    def _below(
        self, suite: TestSuite, inside: InSuite, real: str, above: tuple[tuple[TestSuite, str], ...]
    ) -> Iterable[Files | Test]:
        # A nested suite's site configuration, in the build tree, comes before its configuration in the sources.
        nested = self._suites.rooted_at(suite.getExecPath(inside))
        if not nested and suite.exec_root != suite.source_root:
            nested = self._suites.rooted_at(suite.getSourcePath(inside))
        if not nested:
            return self._directory(suite, inside, real, above)
        if any(nested is outer for outer, _ in above):
            return ()
        root = nested.source_root
        found = list(self._directory(nested, (), root, above)) if os.path.isdir(root) else []
        if not found:
            self._lit_config.warning(f"the suite '{nested.name}' in {real} has no tests")
        return found

    def _ask_format(self, method: str, suite: TestSuite, inside: InSuite, config: TestingConfig) -> list[Test]:
        file, kind = self._suites.file_of(config), type(config.test_format).__name__
        if not hasattr(config.test_format, method) or isinstance(config.test_format, type):
            cause = f"config.test_format is a {kind} with no method {method}"
            raise PylitError(cause, file, hint="Set it to a format, such as `lit.formats.ShTest()`.")
        tests = list(getattr(config.test_format, method)(suite, inside, self._lit_config, config))
        for test in tests:
            if not isinstance(test, Test):
                raise PylitError(f"{kind}.{method} gave {test!r}", file, hint="It must yield lit.Test.Test objects.")
        return [test for test in tests if not "".join(test.path_in_suite[-1:]).endswith(TIMEBOX)]


def _list(folder: str) -> tuple[list[str], list[os.DirEntry[str]]]:
    """A directory's files and its directories, each in order."""
    files, folders = [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                    folders.append(entry)
                else:
                    files.append(entry.name)
    except FileNotFoundError:
        pass  # a test that is running, here or on another machine, has removed it
    except OSError as error:
        hint = "Make it readable, or add it to `config.excludes`."
        raise PylitError(f"cannot look for tests here: {error.strerror}", folder, hint=hint) from None
    return sorted(files), sorted(folders, key=lambda entry: entry.name)
