"""Walks the directories of a lit suite, loads the configurations on the way, and lists the tests for the loader.

`LoadedSuites` answers "which suite, and which `config`, govern this directory?". A suite starts at a directory with a
`lit.site.cfg` or a `lit.cfg`, and a `lit.local.cfg` changes the `config` from its own directory down. `SuiteWalker`
asks that at each directory, and then asks the directory's format for its tests.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from pylit.compat.api.config import LitConfig, TestingConfig
from pylit.compat.api.formats import is_plain_shtest, select_test_files
from pylit.compat.api.tests import PathInSuite, Test, TestSuite
from pylit.compat.lit_modules import import_module, refuse_other_answer
from pylit.model.errors import PylitError
from pylit.model.project import STATE_DIR, TIMEBOX, Lane

_SKIPPED_DIRS = frozenset(("Output", ".git", ".svn", STATE_DIR))

# The directories that the walk is inside, each as its suite and its real path. They show when a link leads in a loop.
_Ancestors = tuple[tuple[TestSuite, str], ...]


class PlainTests(NamedTuple):
    """The tests of one directory that need none of the suite's Python code. No `lit.Test` is made for them."""

    suite: TestSuite
    config: TestingConfig
    folder: PathInSuite
    names: list[str]


class LoadedSuites:
    """The suites and configurations of one lane. Each is loaded once, when it is first asked for."""

    def __init__(self, lit_config: LitConfig, lane: Lane) -> None:
        self._lit_config = lit_config
        self._lane = lane
        self._suites: dict[str, TestSuite] = {}  # by the real path of the configuration's directory
        self._configs: dict[tuple[TestSuite, PathInSuite], TestingConfig] = {}
        self._files: dict[int, str] = {}  # by the `id` of a configuration
        self.config_dirs: dict[TestSuite, str] = {}  # where each suite's configuration was found

    def suite_around(self, path: str) -> tuple[TestSuite, PathInSuite] | None:
        """Returns the nearest suite at or above a path, and the path inside it.

        The path need not exist: `build/test/a.ll` names the source file `a.ll` of the suite in `build/test`.
        """
        path_in_suite: PathInSuite = ()
        while not (suite := self.suite_at(path)):
            path, name = os.path.split(path)
            if not name:
                return None
            path_in_suite = (name, *path_in_suite)
        return suite, path_in_suite

    def suite_at(self, folder: str) -> TestSuite | None:
        """Returns the suite whose configuration is in that very directory, if there is one."""
        file = config_file_in(folder, self._lit_config)
        if not file:
            return None
        real_folder = os.path.realpath(folder)
        if real_folder not in self._suites:
            suite = self._load_suite(folder, file)
            self._suites[real_folder] = suite
            self.config_dirs[suite] = folder
        return self._suites[real_folder]

    def config_for(self, suite: TestSuite, folder: PathInSuite) -> TestingConfig:
        """Returns a directory's configuration: its parent's, or a copy of that which its local file has changed."""
        if (suite, folder) not in self._configs:
            config = self.config_for(suite, folder[:-1]) if folder else suite.config
            local_file = first_existing(suite.getSourcePath(folder), self._lit_config.local_config_names)
            if local_file:
                config = self._load(_copy_config(config, local_file), local_file)
            self._configs[suite, folder] = config
        return self._configs[suite, folder]

    def file_of(self, config: TestingConfig) -> str | None:
        """Returns the file to name in a message about a configuration."""
        return self._files.get(id(config))

    def _load_suite(self, folder: str, file: str) -> TestSuite:
        # LLVM's `llvm-lit` script maps each configuration in the sources to the site configuration in its build.
        config_map = self._lit_config.params.get("config_map")
        if isinstance(config_map, Mapping):
            file = _mapped_config(os.path.realpath(file), config_map)
        config = TestingConfig.fromdefaults(self._lit_config)
        for name, value in self._lane.env.items():
            if name != "PATH":  # the default one is the lane's already, with the directories of --path in front
                config.environment[name] = value
        config.available_features.update(self._lane.features)
        self._load(config, file)
        source_root = _real_root(config.test_source_root or folder)
        exec_root = _real_root(config.test_exec_root or folder)
        return TestSuite(config.name, source_root, exec_root, config)

    def _load(self, config: TestingConfig, file: str) -> TestingConfig:
        self._files[id(config)] = file
        config.load_from_path(file, self._lit_config)
        return config


class SuiteWalker:
    """Lists the tests at a path in a suite, and in the suites that are nested under it."""

    def __init__(
        self, loaded: LoadedSuites, lit_config: LitConfig, has_plain_tests: Callable[[TestingConfig], bool]
    ) -> None:
        self._loaded = loaded
        self._lit_config = lit_config
        self._has_plain_tests = has_plain_tests

    def tests_at(self, suite: TestSuite, path: PathInSuite) -> Iterable[PlainTests | Test]:
        source = suite.getSourcePath(path)
        if os.path.isdir(source):
            return self._tests_in_directory(suite, path, os.path.realpath(source), ancestors=())
        if path and os.path.exists(source):
            return self._tests_in_file(suite, path)
        return self._made_up_tests(suite, path)

    def warn_of_no_tests(self, suite: TestSuite, path: PathInSuite) -> None:
        """Warns of the setting that left a path with no tests, if one did."""
        source = suite.getSourcePath(path)
        is_file = os.path.isfile(source)
        config = self._loaded.config_for(suite, path[:-1] if is_file else path)
        if config.standalone_tests:
            cause = "config.standalone_tests is set, so each test must be named"
        elif config.test_format is None:
            cause = "config.test_format is not set; most suites use lit.formats.ShTest()"
        elif is_file and path[-1] in config.excludes:
            cause = f"config.excludes has '{path[-1]}'"
        elif is_plain_shtest(config.test_format) and (is_file or not config.suffixes):
            cause = f"only files that end in one of config.suffixes are tests, and those are {sorted(config.suffixes)}"
        else:
            return
        if os.path.exists(source):
            self._lit_config.warning(f"{self._loaded.file_of(config)}: {cause}")

    def _tests_in_file(self, suite: TestSuite, path: PathInSuite) -> Iterable[PlainTests | Test]:
        folder, name = path[:-1], path[-1]
        config = self._loaded.config_for(suite, folder)
        if self._has_plain_tests(config):
            names = [name] if config.standalone_tests else select_test_files([name], config)
            return [PlainTests(suite, config, folder, names)]
        if config.test_format is None or config.standalone_tests:
            return [import_module("lit.Test").Test(suite, path, config)]
        return self._ask_format("getTestsForPath", suite, path, config)

    def _made_up_tests(self, suite: TestSuite, path: PathInSuite) -> list[Test]:
        """Returns the tests at or under a path that does not exist, so that a user can rerun one by its name.

        A format may make up such paths: `unit/MathTests/0/4` is a shard of the GoogleTest program `unit/MathTests`,
        and `unit/MathTests/Sum/Wraps` is one of its cases.
        The format of each directory above the path is asked in turn, nearest first.
        """
        wanted = os.path.join(*path, "")
        for depth in reversed(range(len(path))):
            folder = path[:depth]
            config = self._loaded.config_for(suite, folder)
            may_make_up_tests = config.test_format and not is_plain_shtest(config.test_format)
            if may_make_up_tests and os.path.isdir(suite.getSourcePath(folder)):
                tests = self._ask_format("getTestsInDirectory", suite, folder, config)
                cases = (case for test in tests for case in _cases_of(test))
                for candidates in (tests, cases):
                    if found := [test for test in candidates if _path_with_slash(test).startswith(wanted)]:
                        return found
        return []

    def _tests_in_directory(
        self, suite: TestSuite, path: PathInSuite, real_dir: str, ancestors: _Ancestors
    ) -> Iterator[PlainTests | Test]:
        if (suite, real_dir) in ancestors:
            return
        config = self._loaded.config_for(suite, path)
        if config.standalone_tests:
            if config.suffixes or config.excludes:
                self._lit_config.warning(f"{real_dir}: suffixes and excludes have no effect beside standalone_tests")
            return
        files, subdirs = _list_directory(real_dir)
        if self._has_plain_tests(config):
            if names := select_test_files(files, config):
                yield PlainTests(suite, config, path, names)
        elif config.test_format is not None:
            yield from self._ask_format("getTestsInDirectory", suite, path, config)
        ancestors = (*ancestors, (suite, real_dir))
        for subdir in subdirs:
            if subdir.name not in _SKIPPED_DIRS and subdir.name not in config.excludes:
                real_subdir = os.path.realpath(subdir.path) if subdir.is_symlink() else subdir.path
                yield from self._tests_in_subdirectory(suite, (*path, subdir.name), real_subdir, ancestors)

    def _tests_in_subdirectory(
        self, suite: TestSuite, path: PathInSuite, real_dir: str, ancestors: _Ancestors
    ) -> Iterable[PlainTests | Test]:
        """Walks on into a directory, which may be the start of a nested suite."""
        # A nested suite's site configuration, in the build tree, comes before its configuration in the sources.
        nested = self._loaded.suite_at(suite.getExecPath(path))
        if not nested and suite.exec_root != suite.source_root:
            nested = self._loaded.suite_at(suite.getSourcePath(path))
        if not nested:
            return self._tests_in_directory(suite, path, real_dir, ancestors)
        is_being_walked = any(nested is outer for outer, _ in ancestors)
        if is_being_walked:
            return ()
        found: list[PlainTests | Test] = []
        if os.path.isdir(nested.source_root):
            found += self._tests_in_directory(nested, (), nested.source_root, ancestors)
        if not found:
            self._lit_config.warning(f"the suite '{nested.name}' in {real_dir} has no tests")
        return found

    def _ask_format(self, method: str, suite: TestSuite, path: PathInSuite, config: TestingConfig) -> list[Test]:
        """Calls one of the two methods by which a format lists its tests, and checks the answer."""
        test_format = config.test_format
        format_name = type(test_format).__name__
        file = self._loaded.file_of(config)
        is_class = isinstance(test_format, type)  # the suite wrote `ShTest` for `ShTest()`
        if is_class or not hasattr(test_format, method):
            cause = f"config.test_format is a {format_name} with no method {method}"
            raise PylitError(cause, file, hint="Set it to a format, such as `lit.formats.ShTest()`.")
        tests = list(getattr(test_format, method)(suite, path, self._lit_config, config))
        for test in tests:
            if not isinstance(test, Test):
                cause = f"{format_name}.{method} gave {test!r}"
                raise PylitError(cause, file, hint="It must yield lit.Test.Test objects.")
        return [test for test in tests if not _is_time_box(test)]


def _real_root(path: str) -> str:
    refuse_other_answer("lit.util", "abs_path_preserve_drive", path)
    return os.path.realpath(path)


def _mapped_config(real_file: str, config_map: Mapping[str, str]) -> str:
    """A launcher may spell a path through a link, as CMake does if the checkout was reached through one."""
    name = os.path.basename(real_file)
    spelled_otherwise = (
        site_file
        for source_file, site_file in config_map.items()
        if os.path.basename(source_file) == name and os.path.realpath(source_file) == real_file
    )
    return os.fspath(config_map.get(real_file) or next(spelled_otherwise, None) or real_file)


def _is_time_box(test: Test) -> bool:
    return bool(test.path_in_suite) and test.path_in_suite[-1].endswith(TIMEBOX)


def _cases_of(test: Test) -> Iterable[Test]:
    return test.pylit_cases() if test.pylit_cases else ()


def _path_with_slash(test: Test) -> str:
    return os.path.normpath("/".join(test.path_in_suite)) + "/"


def config_file_in(folder: str, lit_config: LitConfig) -> str | None:
    """Returns the file that makes a directory the start of a suite, if it has one."""
    return first_existing(folder, (*lit_config.site_config_names, *lit_config.config_names))


def first_existing(folder: str, names: Iterable[str]) -> str | None:
    for name in names:
        path = os.path.join(folder, name)
        if os.access(path, os.F_OK):
            return path
    return None


def _copy_config(config: TestingConfig, local_file: str) -> TestingConfig:
    from copy import deepcopy

    try:
        return deepcopy(config)
    except TypeError as error:
        cause = f"the configuration above this one cannot be copied: {error}"
        raise PylitError(cause, local_file, hint="Keep modules, open files and locks out of `config`.") from None


def _list_directory(folder: str) -> tuple[list[str], list[os.DirEntry[str]]]:
    """Returns a directory's files and its subdirectories, each sorted by name."""
    files, subdirs = [], []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                # `entry.is_dir()` is faster, but raises an error for a link that leads to itself.
                is_dir = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                if is_dir:
                    subdirs.append(entry)
                else:
                    files.append(entry.name)
    except FileNotFoundError:
        pass  # a test that is running, here or on another machine, has removed it
    except OSError as error:
        hint = "Make it readable, or add it to `config.excludes`."
        raise PylitError(f"cannot look for tests here: {error.strerror}", folder, hint=hint) from None
    return sorted(files), sorted(subdirs, key=lambda entry: entry.name)
