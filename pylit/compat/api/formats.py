"""The classes of `lit.formats`, which a suite uses as its `config.test_format` or derives its own format from.

A format lists the tests in a directory, and executes each. The methods here are called only if the suite has overridden
one of them, or chosen another format than `ShTest`. Otherwise the loader sees that `is_plain_shtest`, and pylit finds
and runs the tests by itself. `GoogleTest` is in `google_test.py`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from pylit.compat.api.config import LitConfig, TestingConfig
from pylit.compat.api.tests import PathInSuite, Test, TestSuite
from pylit.compat.lit_modules import import_module, refuse_if_replaced
from pylit.compat.replacements import is_stock_method, served
from pylit.model.project import TIMEBOX

if TYPE_CHECKING:
    from pylit.compat.api.results import Result


def select_test_files(names: Iterable[str], config: TestingConfig) -> list[str]:
    """Returns the file names that are tests under that configuration. Hidden files and time boxes never are."""
    suffixes = tuple(config.suffixes)
    excludes = config.excludes
    return [
        name
        for name in names
        if name.endswith(suffixes) and name[0] != "." and name not in excludes and not name.endswith(TIMEBOX)
    ]


@served("lit.formats.TestFormat")
class TestFormat:
    def getTestsForPath(
        self, testSuite: TestSuite, path_in_suite: PathInSuite, litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        yield import_module("lit.Test").Test(testSuite, path_in_suite, localConfig)


@served("lit.formats.FileBasedTest")
class FileBasedTest(TestFormat):
    """A format in which each file with one of `config.suffixes` is a test."""

    def getTestsForPath(
        self, testSuite: TestSuite, path_in_suite: PathInSuite, litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        if select_test_files(path_in_suite[-1:], localConfig):
            yield import_module("lit.Test").Test(testSuite, path_in_suite, localConfig)

    def getTestsInDirectory(
        self, testSuite: TestSuite, path_in_suite: PathInSuite, litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        folder = testSuite.getSourcePath(path_in_suite)
        for name in sorted(os.listdir(folder)):
            if not os.path.isdir(os.path.join(folder, name)):
                yield from self.getTestsForPath(testSuite, (*path_in_suite, name), litConfig, localConfig)


@served("lit.formats.ShTest")
class ShTest(FileBasedTest):
    """Runs each file's RUN lines: in the internal shell, or in bash under `execute_external`."""

    def __init__(
        self,
        execute_external: bool = False,
        extra_substitutions: Iterable[tuple[str, Any]] | None = None,
        preamble_commands: Iterable[str] | None = None,
        force_execute_external: bool = False,
    ) -> None:
        self.execute_external = execute_external
        self.extra_substitutions = [] if extra_substitutions is None else extra_substitutions
        self.preamble_commands = [] if preamble_commands is None else preamble_commands

    def execute(self, test: Test, litConfig: LitConfig) -> Any:
        runner = import_module("lit.TestRunner")
        return runner.executeShTest(
            test, litConfig, self.execute_external, self.extra_substitutions, self.preamble_commands
        )


@served("lit.formats.ExecutableTest")
class ExecutableTest(FileBasedTest):
    """Runs each file as a program, which passes if it exits with 0."""

    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        from pylit.compat.api.current_test import as_lit_result, run_for_format
        from pylit.compat.api.results import UNSUPPORTED, Result
        from pylit.formats.executable import run_executable

        if test.config.unsupported:
            return Result(UNSUPPORTED, "its configuration marks it unsupported")
        refuse_if_replaced("lit.util", "executeCommand")
        # As in lit, the program gets the caller's environment and directory, and not the suite's.
        run = partial(run_executable, os.getcwd())
        return as_lit_result(run_for_format(run, test, litConfig, env=os.environ))


def is_plain_shtest(test_format: object) -> bool:
    """Whether a format is a `ShTest` whose methods the suite has neither overridden nor replaced."""
    methods = {"execute": ShTest, "getTestsForPath": FileBasedTest, "getTestsInDirectory": FileBasedTest}
    return all(is_stock_method(test_format, lit_class, name) for name, lit_class in methods.items())
