"""Finds the tests of lit suites under one lane, and returns them as pylit's own `Test` values.

Discovery makes a `Loader` for each lane, and calls `find` for each path that has a lit configuration. The loader has
`walk.py` load the configurations and list the tests, and then gives each test one of two formats:

- A *plain* test belongs to a `ShTest` that the suite has not changed. It gets pylit's `RunLines`, and none of the
  suite's Python code runs for it. This is the usual case, and the fast one.
- Any other test gets a `FormatAdapter`, which calls the `execute` method of the suite's format.
"""

import os

from pylit.compat.api import tests as lit
from pylit.compat.api.config import LitConfig, TestingConfig, environment_of, substitutions_of, with_suite_options
from pylit.compat.api.formats import is_plain_shtest
from pylit.compat.isolation import Isolation
from pylit.compat.lit_modules import refuse_fixed_parts, replaced_parts
from pylit.compat.replacements import CHANGED_LABELS, UNHEEDED
from pylit.compat.settings import not_overridden, settings_of, with_lane_variables
from pylit.compat.suite_errors import as_pylit_error
from pylit.compat.walk import LoadedSuites, PlainTests, SuiteWalker
from pylit.formats.run_lines import RunLines
from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.options import Request
from pylit.model.outcome import Attempt
from pylit.model.project import STATE_DIR, Lane, Project
from pylit.model.protocols import Notes
from pylit.model.test import Format, Limits, Settings, Suite, Test
from pylit.suite import lanes

_PARTS_THAT_RUN_TESTS = (
    *("lit.Test.", "lit.TestRunner.", "lit.BooleanExpression.", "lit.formats.ShTest.execute"),
    *("lit.util.executeCommand", "lit.util.which"),
)


class _PlainFormat(RunLines):
    """The format of a plain test."""

    # A configuration that is loaded after these tests were found may replace a part of lit. Under lit that holds for
    # every test of the run, so the loader then sets this.
    adapter: Format | None = None

    def __init__(self, config: TestingConfig, lane: Lane) -> None:
        shtest = config.test_format
        extra_substitutions = substitutions_of(not_overridden(shtest.extra_substitutions, lane))
        super().__init__(bool(shtest.execute_external), extra_substitutions, shtest.preamble_commands)
        self._config = config

    def run(self, test: Test, context: Context) -> Attempt:
        if not self.adapter:
            return super().run(test, context)
        suite = test.suite
        lit_suite = lit.TestSuite(suite.name, suite.source_root, suite.exec_root, self._config)
        lit_test = lit.Test(lit_suite, tuple(test.path.split("/")), self._config)
        return self.adapter.run(test._replace(lit_test=lit_test), context)


class Loader:
    """Implements the protocol `LitLoader`."""

    def __init__(self, request: Request, lane: Lane, project: Project | None, notes: Notes) -> None:
        self._options = request.options
        self._lane = lane
        self._project = project
        self._isolation = Isolation(with_lane_variables(lanes.variables(lane), lane), request.launch.python_path)
        self._lit_config = _make_lit_config(request, lane, notes)
        self._loaded = LoadedSuites(self._lit_config, lane)
        self._walker = SuiteWalker(self._loaded, self._lit_config, self._has_plain_tests)
        self._formats_of_plain_tests: list[_PlainFormat] = []
        self._notes = notes
        self._warned_of: set[str] = set()
        # These three are caches.
        self._is_valid: dict[TestingConfig, bool] = {}
        self._suites: dict[lit.TestSuite, Suite] = {}
        self._settings: dict[tuple[TestingConfig, bool], Settings] = {}

    def find(self, path: str) -> list[Test]:
        with self._isolation:
            try:
                tests = self._find(os.path.normpath(path))
                refuse_fixed_parts()
                for name in sorted(UNHEEDED.intersection(replaced_parts()) | CHANGED_LABELS):
                    self._warn_of_replacement(name)
                CHANGED_LABELS.clear()
                if "_write_message" in vars(self._lit_config):
                    self._warn_of_replacement("lit_config._write_message")
                if self._has_changed_running():
                    for plain_format in self._formats_of_plain_tests:
                        plain_format.adapter = self._adapter_format()
            except (Exception, SystemExit) as error:
                raise as_pylit_error(error, path) from None
        if self._lit_config.numErrors:
            cause = "the configuration reported an error, so no test was run"
            raise PylitError(cause, path, hint="Mend what is named above.")
        return tests

    def _find(self, path: str) -> list[Test]:
        place = self._loaded.suite_around(path)
        if not place:
            return []
        suite, path_in_suite = place
        # Finish the walk first: any configuration on the way may set a timeout or a group for all the tests.
        all_found = list(self._walker.tests_at(suite, path_in_suite))
        tests: list[Test] = []
        for found in all_found:
            if isinstance(found, PlainTests):
                tests += self._plain_tests(found)
            else:
                tests.append(self._adapted_test(found))
        if not tests:
            self._walker.warn_of_no_tests(suite, path_in_suite)
        return tests

    def _warn_of_replacement(self, name: str) -> None:
        if name not in self._warned_of:
            self._warned_of.add(name)
            self._notes.warning(f"the suite replaces '{name}', but pylit does that part in its own way")

    def _has_plain_tests(self, config: TestingConfig) -> bool:
        """Whether the tests under a configuration can run without any of the suite's Python code."""
        if not is_plain_shtest(config.test_format) or callable(config.parallelism_group):
            return False
        if config not in self._is_valid:
            self._is_valid[config] = _has_valid_values(config)
        return self._is_valid[config] and not self._has_changed_running()

    def _has_changed_running(self) -> bool:
        """Whether a configuration has changed how lit runs every test, and not only its own."""
        return (
            any(name.startswith(_PARTS_THAT_RUN_TESTS) for name in set(replaced_parts()) - UNHEEDED)
            or bool(self._lit_config.update_tests and self._lit_config.test_updaters)
            or with_suite_options(self._options, self._lit_config) != self._options
        )

    def _plain_tests(self, found: PlainTests) -> list[Test]:
        suite = self._suite(found.suite)
        settings = self._settings_for(found.config, is_plain=True)
        limits = self._limits(found.config.parallelism_group)
        path_prefix = "".join(f"{name}/" for name in found.folder)
        file_prefix = os.path.join(suite.source_root, path_prefix)
        return [Test(suite, path_prefix + name, file_prefix + name, settings, limits=limits) for name in found.names]

    def _adapted_test(self, test: lit.Test) -> Test:
        group = test.config.parallelism_group
        path = "/".join(test.path_in_suite)
        if test.getFullName() != f"{test.suite.config.name} :: {path}":  # pylit names a test by its suite and path
            self._warn_of_replacement("lit.Test.Test.getFullName")
        return Test(
            self._suite(test.suite),
            path,
            os.path.abspath(test.getFilePath()),
            self._settings_for(test.config, is_plain=False),
            limits=self._limits(group(test) if callable(group) else group),
            lit_test=test,
        )

    def _suite(self, suite: lit.TestSuite) -> Suite:
        if suite not in self._suites:
            self._suites[suite] = Suite(
                name=suite.config.name,
                source_root=str(suite.source_root),
                exec_root=str(suite.exec_root),
                state_dir=self._project.state_dir if self._project else os.path.join(suite.exec_root, STATE_DIR),
                project=self._project,
                entry=self._loaded.config_dirs.get(suite, ""),  # a suite that a format made up has no directory
            )
        return self._suites[suite]

    def _settings_for(self, config: TestingConfig, is_plain: bool) -> Settings:
        key = config, is_plain
        if key not in self._settings:
            try:
                settings = settings_of(config, self._lane)
            except ValueError as error:
                raise PylitError(str(error), self._loaded.file_of(config)) from None
            project_timeout = self._project.timeout if self._project else 0.0
            self._settings[key] = settings._replace(
                format=self._run_lines_format(config) if is_plain else self._adapter_format(),
                timeout=settings.timeout or self._lit_config.maxIndividualTestTime or project_timeout,
                unsupported=is_plain and bool(config.unsupported),  # any other format decides that for itself
            )
        return self._settings[key]

    def _run_lines_format(self, config: TestingConfig) -> Format:
        plain_format = _PlainFormat(config, self._lane)
        self._formats_of_plain_tests.append(plain_format)
        return plain_format

    def _adapter_format(self) -> Format:
        from pylit.compat.adapter import FormatAdapter

        return FormatAdapter(self._isolation, self._lit_config, self._lane)

    def _limits(self, group: str | None) -> Limits:
        """Returns the limit on a test in that parallelism group, if the suite has given the group one."""
        if group is None:
            return ()
        limit = self._lit_config.parallelism_groups.get(group)
        if limit is None:
            return ()
        if not isinstance(limit, int) or limit < 1:
            raise PylitError(f"lit_config.parallelism_groups[{group!r}] must be None or 1 or more, not {limit!r}")
        return ((str(group), limit),)


def _has_valid_values(config: TestingConfig) -> bool:
    """Whether every variable and substitution is text.

    A suite may hold None as the path of a missing tool, and mark the tests that need the tool as unsupported. So a bad
    value does not stop the loading. Its tests go to the adapter, which reports it only for those that get to run.
    """
    try:
        environment_of(config)
        substitutions_of([*config.test_format.extra_substitutions, *config.substitutions])
    except (ValueError, TypeError, AttributeError):
        return False
    return True


def _make_lit_config(request: Request, lane: Lane, notes: Notes) -> LitConfig:
    options = request.options
    timeout = options.timeout
    if timeout and timeout % 1 == 0:
        timeout = int(timeout)  # lit's is an integer, and a suite may write it into a command
    lit_config = LitConfig(
        path=request.extra_path,
        params={**request.launch.params, **lane.params, **request.params},
        config_prefix=request.config_prefix,
        valgrindArgs=request.valgrind_args,
        maxIndividualTestTime=timeout,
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
    # As in lit, the argument of this name is the user's flags, and the attribute is the whole command.
    lit_config.valgrindArgs = list(options.valgrind)
    return lit_config
