"""The hooks that are in force when pylit's tests are wanted. Discovery runs once, before pytest walks its paths."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from fnmatch import fnmatch
from pathlib import Path

import pytest

from pylit.model.errors import PylitError
from pylit.model.options import Request, RunOptions, Selection, parse_params
from pylit.model.test import Test
from pylit.pytest_plugin import places
from pylit.pytest_plugin.nodes import Entry, PylitFile, PylitItem
from pylit.pytest_plugin.runner import Runner
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system import clock
from pylit.system.files import is_within
from pylit.system.terminal import one_line, printable

Nodes = Sequence[pytest.Collector]


class Collection:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._files: dict[str, dict[str, Entry]] = {}  # the entries by file, and by name in it
        self._folders: set[str] = set()  # all that lead to those files
        self._runner: Runner | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        if not self._config.pluginmanager.has_plugin("dsession"):  # xdist's controller leaves this to its workers
            try:
                self._discover()
            except (PylitError, OSError) as error:
                report = pytest.CollectReport("pylit", "failed", printable(str(error)), [])
                self._config.hook.pytest_collectreport(report=report)
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A folder of tests that happens to be called `build` or `dist` must not drop out in silence."""
        config = self._config
        if str(collection_path) not in self._folders or _is_ignored(collection_path, config):
            return None
        return False if _matches(collection_path, config.getini("norecursedirs")) else None

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Nodes, Nodes]:
        """A test is pylit's alone: pytest would import one that ends in .py, and run one in .txt as a doctest."""
        others = yield
        entries = self._files.get(str(file_path))
        if not entries or not self._runner:
            return others
        return [PylitFile.from_parent(parent, path=file_path, entries=entries, runner=self._runner)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """A skip is placed in its test, and not in this plug-in."""
        report = yield
        if isinstance(item, PylitItem) and isinstance(report.longrepr, tuple):
            report.longrepr = (str(item.path), 1, report.longrepr[2])
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self._runner:
            self._runner.close()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if lines := self._runner and self._runner.notices():
            terminalreporter.section("time boxes")
            for line in lines:
                terminalreporter.line(printable(line), yellow=True)

    def _discover(self) -> None:
        config, notes = self._config, StderrNotes("warning")
        paths = self._paths()
        session = Session(_request(config, paths), notes)
        session.finish_interrupted_moves()
        found = [test for test in session.discover() if not _is_python_test(test, config)]
        if notes.errors:
            raise PylitError(f"the configuration reported {notes.errors} error(s)", hint="Mend what it printed.")
        chosen = session.choose(found, Selection(strict=config.getoption("pylit_strict")))
        entries = [Entry(test, job, None) for job, test in enumerate(chosen.tests)]
        for entry in [*entries, *(Entry(record.test, -1, record) for record in chosen.excluded)]:
            file, name = places.place(entry.test, paths)
            if not os.path.isfile(file):
                raise PylitError("is a test, but no file that pytest can collect", file, hint="Run pylit on it.")
            self._files.setdefault(file, {})[one_line(name)] = entry
        self._folders = {str(folder) for file in set(map(os.path.dirname, self._files)) for folder in _and_above(file)}
        self._runner = Runner(session, chosen.tests)
        self._lead_to_files(paths)

    def _paths(self) -> list[str]:
        """Where pylit is to look."""
        config = self._config
        start = str(config.invocation_params.dir)
        given = [places.searched(places.path_of(argument, start)) for argument in config.args]
        listed = [os.path.normpath(path) for path in config.getini("pylit_paths")]
        if config.args_source != pytest.Config.ArgsSource.ARGS and listed:
            return listed if start == str(config.rootpath) else places.narrowed([start], listed)
        return given if config.getoption("pylit") else places.narrowed(given, listed)

    def _lead_to_files(self, paths: Sequence[str]) -> None:
        """Adds the files that pytest's arguments miss, and drops a path that only pylit can follow."""
        config, start = self._config, str(self._config.invocation_params.dir)
        reach = {argument: places.path_of(argument, start) for argument in config.args}
        kept = [argument for argument, path in reach.items() if path not in paths or self._can_follow(path)]
        reached = [reach[argument] for argument in kept]
        config.args = kept + [file for file in self._files if not is_within(file, *reached)] or config.args

    def _can_follow(self, path: str) -> bool:
        """False for `a.test[gpu=x]`, for a path that exists only in the sources, and for a part of a Makefile test."""
        if path in self._files:
            return True
        tests = (entry.test.file for entries in self._files.values() for entry in entries.values())
        return os.path.isdir(path) or (os.path.exists(path) and not is_within(path, *tests))


def _request(config: pytest.Config, paths: Sequence[str]) -> Request:
    option = config.option
    timeout = clock.parse_seconds(option.pylit_timeout) if option.pylit_timeout else None
    return Request(
        paths=tuple(paths),
        lanes=tuple(option.pylit_lane),
        all_lanes=option.pylit_all_lanes,
        params=parse_params(option.pylit_param),
        extra_path=tuple(map(os.path.abspath, option.pylit_path)),
        gtest_sharding=False,
        order="lexical",
        warn_of_empty_paths=False,
        options=RunOptions(option.pylit_builtin_tools, timeout=timeout, detail=option.verbose > 1),
    )


def _is_python_test(test: Test, config: pytest.Config) -> bool:
    """Whether a file is named as one of pytest's, and only a `RUN:` somewhere in it speaks for pylit."""
    project = test.suite.project
    declared = test.tier or test.suite.temp_root is None or (project and project.suffixes is not None)
    return not declared and _matches(Path(test.file), [*config.getini("python_files"), "conftest.py"])


def _is_ignored(path: Path, config: pytest.Config) -> bool:
    named = any(os.path.abspath(other) == str(path) for other in config.getoption("ignore") or ())
    return named or any(fnmatch(str(path), os.path.abspath(glob)) for glob in config.getoption("ignore_glob") or ())


def _matches(path: Path, patterns: Sequence[str]) -> bool:
    """By pytest's rule: a pattern with no slash is for the last name alone."""
    return any(fnmatch(str(path), f"*/{glob}") if "/" in glob else fnmatch(path.name, glob) for glob in patterns)


def _and_above(folder: str) -> list[Path]:
    return [Path(folder), *Path(folder).parents]
