"""Finds the tests of lit suites under one lane, as pylit's own `Test` values."""

import os

from pylit.compat import faults
from pylit.compat.api import tests as lit
from pylit.compat.api.config import TestingConfig
from pylit.compat.api.formats import is_plain
from pylit.compat.api.lit_config import LitConfig, amend
from pylit.compat.realm import Realm
from pylit.compat.settings import environment_of, lay_over, not_overridden, settings_of, substitutions_of
from pylit.compat.suites import Suites
from pylit.compat.walk import Files, Walker
from pylit.model.errors import PylitError
from pylit.model.options import Request
from pylit.model.project import STATE_DIR, Lane, Project
from pylit.model.protocols import Notes
from pylit.model.test import Format, Settings, Suite, Test


class Loader:
    """The `LitLoader`."""

    def __init__(self, request: Request, lane: Lane, project: Project | None, notes: Notes) -> None:
        self._options = request.options
        self._lane = lane
        self._project = project
        self._realm = Realm(lay_over({**os.environ, **lane.env}, lane))
        self._lit_config = _lit_config(request, lane, notes)
        self._suites = Suites(self._lit_config, lane)
        self._walker = Walker(self._suites, self._lit_config, self._is_native)
        self._plain: dict[TestingConfig, bool] = {}
        self._own_suites: dict[lit.TestSuite, Suite] = {}
        self._settings: dict[tuple[TestingConfig, bool], Settings] = {}

    def find(self, path: str) -> list[Test]:
        tests: list[Test] = []
        with self._realm:
            try:
                place = self._suites.enclosing(os.path.normpath(path))
                # The walk ends first: any configuration on the way may set a timeout or a group for them all.
                for found in list(self._walker.tests_at(*place)) if place else ():
                    tests += self._native_tests(found) if isinstance(found, Files) else [self._adapted_test(found)]
                if place and not tests:
                    self._walker.explain_nothing(*place)
            except (Exception, SystemExit) as error:
                raise faults.locate(error, path) from None
        if self._lit_config.numErrors:
            raise PylitError(
                "the configuration reported an error, so no test was run", path, hint="Mend what is named above."
            )
        return tests

    def _is_native(self, config: TestingConfig) -> bool:
        """Whether a directory's tests can run with none of the suite's Python code."""
        if config not in self._plain:
            self._plain[config] = is_plain(config.test_format) and _is_sound(config)
        return (
            self._plain[config]
            and not callable(config.parallelism_group)
            and not self._realm.runner_altered
            and not (self._lit_config.update_tests and self._lit_config.test_updaters)
            and amend(self._options, self._lit_config) == self._options
        )

    def _native_tests(self, files: Files) -> list[Test]:
        suite, settings = self._suite(files.suite), self._settings_for(files.config, native=True)
        limits = self._limits(files.config.parallelism_group)
        inside = "".join(f"{name}/" for name in files.folder)
        folder = os.path.join(suite.source_root, inside)
        return [Test(suite, inside + name, folder + name, settings, limits=limits) for name in files.names]

    def _adapted_test(self, test: lit.Test) -> Test:
        group = test.config.parallelism_group
        return Test(
            self._suite(test.suite),
            "/".join(test.path_in_suite),
            os.path.abspath(test.getFilePath()),
            self._settings_for(test.config, native=False),
            limits=self._limits(group(test) if callable(group) else group),
            native=test,
        )

    def _suite(self, suite: lit.TestSuite) -> Suite:
        if suite not in self._own_suites:
            state_dir = self._project.state_dir if self._project else os.path.join(suite.exec_root, STATE_DIR)
            roots = str(suite.source_root), str(suite.exec_root)
            entry = self._suites.folders.get(suite, "")  # a format may make a suite of its own
            self._own_suites[suite] = Suite(suite.config.name, *roots, state_dir, project=self._project, entry=entry)
        return self._own_suites[suite]

    def _settings_for(self, config: TestingConfig, native: bool) -> Settings:
        if (config, native) not in self._settings:
            try:
                settings = settings_of(config, self._lane)
            except ValueError as error:
                raise PylitError(str(error), self._suites.file_of(config)) from None
            fallback = self._lit_config.maxIndividualTestTime or (self._project.timeout if self._project else 0.0)
            self._settings[config, native] = settings._replace(
                format=self._format(config, native),
                timeout=settings.timeout or fallback,
                unsupported=native and bool(config.unsupported),  # any other format decides that for itself
            )
        return self._settings[config, native]

    def _format(self, config: TestingConfig, native: bool) -> Format:
        if native:
            from pylit.formats.run_lines import RunLines

            shtest = config.test_format
            extra = substitutions_of(not_overridden(shtest.extra_substitutions, self._lane))
            return RunLines(bool(shtest.execute_external), extra, shtest.preamble_commands)
        from pylit.compat.adapter import Adapter

        return Adapter(self._realm, self._lit_config, self._lane)

    def _limits(self, group: str | None) -> tuple[tuple[str, int], ...]:
        limit = self._lit_config.parallelism_groups.get(group) if group is not None else None
        if limit is not None and not (isinstance(limit, int) and limit > 0):
            raise PylitError(f"lit_config.parallelism_groups[{group!r}] must be None or 1 or more, not {limit!r}")
        return ((str(group), limit),) if limit else ()


def _is_sound(config: TestingConfig) -> bool:
    """A bad value, such as None for a tool that is not there, must cost only the tests that get as far as running."""
    try:
        environment_of(config)
        substitutions_of([*config.test_format.extra_substitutions, *config.substitutions])
    except (ValueError, TypeError, AttributeError):
        return False
    return True


def _lit_config(request: Request, lane: Lane, notes: Notes) -> LitConfig:
    options = request.options
    timeout = options.timeout
    lit_config = LitConfig(
        path=request.extra_path,
        params={**lane.params, **request.params},
        config_prefix=request.config_prefix,
        valgrindArgs=request.valgrind_args,
        maxIndividualTestTime=int(timeout) if timeout and timeout % 1 == 0 else timeout,
        notes=notes,
        useValgrind=bool(options.valgrind),
        valgrindLeakCheck=request.valgrind_leaks,
        noExecute=options.no_execute,
        maxRetriesPerTest=options.retries,
        per_test_coverage=options.per_test_coverage,
        gtest_sharding=request.gtest_sharding,
        portable_ids=request.portable_ids,
        update_tests=request.update_tests,
        order=request.order,
        debug=request.debug,
    )
    lit_config.valgrindArgs = list(options.valgrind)
    return lit_config
