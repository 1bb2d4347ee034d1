"""The hooks by which pytest collects pylit's tests. They are registered only when those tests are wanted.

pylit's own discovery runs once, before pytest starts, and each test that it finds is put under one file. pytest then
walks its paths as usual. When it comes to one of those files, it is given that file's tests as items.
"""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from fnmatch import fnmatch
from pathlib import Path

import pytest

from pylit.model.errors import PylitError
from pylit.model.options import Request, RunOptions, Selection, parse_params
from pylit.model.test import Test
from pylit.pytest_plugin.nodes import CollectedTest, PylitFile, PylitItem
from pylit.pytest_plugin.paths import arguments_to_walk, file_and_name, search_paths
from pylit.pytest_plugin.runner import Runner
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system import clock
from pylit.system.terminal import one_line, printable

Nodes = Sequence[pytest.Collector]


class CollectionHooks:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._files: dict[str, dict[str, CollectedTest]] = {}  # the tests by their file, and then by their name in it
        self._folders: set[str] = set()  # every directory above one of those files
        self._runner: Runner | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        is_xdist_controller = self._config.pluginmanager.has_plugin("dsession")  # only its workers collect
        if not is_xdist_controller:
            try:
                self._discover()
            except (PylitError, OSError) as error:
                report = pytest.CollectReport("pylit", "failed", printable(str(error)), [])
                self._config.hook.pytest_collectreport(report=report)
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Makes pytest enter a directory of tests that `norecursedirs` would skip in silence, such as `build`.

        False means "do not ignore it", and None leaves the choice to pytest. The user's --ignore still holds.
        """
        config = self._config
        if str(collection_path) not in self._folders or _is_ignored_by_flag(collection_path, config):
            return None
        if _matches_any(collection_path, config.getini("norecursedirs")):
            return False
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Nodes, Nodes]:
        """Keeps a test's file from other collectors: pytest would import a .py, and run a .txt as a doctest."""
        from_other_plugins = yield
        tests = self._files.get(str(file_path))
        if not tests or not self._runner:
            return from_other_plugins
        return [PylitFile.from_parent(parent, path=file_path, tests=tests, runner=self._runner)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Makes the report of a skip name the test's file, and not the line of this plug-in that called `skip`."""
        report = yield
        if isinstance(item, PylitItem) and isinstance(report.longrepr, tuple):
            _file, _line, reason = report.longrepr
            report.longrepr = (str(item.path), 1, reason)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self._runner:
            self._runner.close()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        notices = self._runner.notices() if self._runner else []
        if notices:
            terminalreporter.section("time boxes")
            for line in notices:
                terminalreporter.line(printable(line), yellow=True)

    def _discover(self) -> None:
        config = self._config
        paths = search_paths(config)
        notes = StderrNotes("warning")
        session = Session(_request(config, paths), notes)
        session.finish_interrupted_moves()
        found = [test for test in session.discover() if not _is_python_test(test, config)]
        if notes.errors:
            raise PylitError(f"the configuration reported {notes.errors} error(s)", hint="Mend what it printed.")
        chosen = session.choose(found, Selection(strict=config.getoption("pylit_strict")))
        for index, test in enumerate(chosen.tests):
            self._add(CollectedTest(test, runner_index=index), paths)
        for record in chosen.excluded:
            self._add(CollectedTest(record.test, excluded=record), paths)
        for folder in {os.path.dirname(file) for file in self._files}:
            self._folders.add(folder)
            self._folders.update(str(parent) for parent in Path(folder).parents)
        self._runner = Runner(session, chosen.tests)
        tests = [collected.test for by_name in self._files.values() for collected in by_name.values()]
        config.args = arguments_to_walk(config, paths, self._files, tests)

    def _add(self, collected: CollectedTest, searched: Sequence[str]) -> None:
        file, name = file_and_name(collected.test, searched)
        if not os.path.isfile(file):
            raise PylitError("is a test, but no file that pytest can collect", file, hint="Run pylit on it.")
        self._files.setdefault(file, {})[one_line(name)] = collected


def _request(config: pytest.Config, paths: Sequence[str]) -> Request:
    option = config.option
    timeout = clock.parse_seconds(option.pylit_timeout) if option.pylit_timeout else None
    return Request(
        paths=tuple(paths),
        lanes=tuple(option.pylit_lane),
        all_lanes=option.pylit_all_lanes,
        params=parse_params(option.pylit_param),
        extra_path=tuple(map(os.path.abspath, option.pylit_path)),
        gtest_sharding=False,  # each GoogleTest program is one item
        order="lexical",  # xdist's workers must all collect in one order
        warn_of_empty_paths=False,  # a path may have only pytest's own tests
        options=RunOptions(option.pylit_builtin_tools, timeout=timeout, detail=option.verbose > 1),
    )


def _is_python_test(test: Test, config: pytest.Config) -> bool:
    """Whether to leave a file such as `test_x.py` to pytest, though pylit found a `RUN:` in it, perhaps in a string.

    The file stays pylit's if the user has said that it is: by a tier, a lit configuration or the project's `suffixes`.
    """
    project = test.suite.project
    has_listed_suffix = project is not None and project.suffixes is not None
    if test.tier or test.suite.has_lit_config or has_listed_suffix:
        return False
    return _matches_any(Path(test.file), [*config.getini("python_files"), "conftest.py"])


def _is_ignored_by_flag(path: Path, config: pytest.Config) -> bool:
    ignored = [os.path.abspath(other) for other in config.getoption("ignore") or ()]
    globs = [os.path.abspath(glob) for glob in config.getoption("ignore_glob") or ()]
    return str(path) in ignored or any(fnmatch(str(path), glob) for glob in globs)


def _matches_any(path: Path, patterns: Sequence[str]) -> bool:
    """Matches as pytest does: a pattern with a slash is for the end of the path, and any other for its last name."""
    return any(fnmatch(str(path), f"*/{glob}") if "/" in glob else fnmatch(path.name, glob) for glob in patterns)
