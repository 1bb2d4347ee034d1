"""The formats that a suite chooses from or derives its own from. A plain `ShTest` never has these methods called."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from pylit.compat import served
from pylit.model.project import TIMEBOX

if TYPE_CHECKING:
    from pylit.compat.api.config import TestingConfig
    from pylit.compat.api.lit_config import LitConfig
    from pylit.compat.api.results import Result
    from pylit.compat.api.tests import Test, TestSuite

__all__ = ["ExecutableTest", "FileBasedTest", "ShTest", "TestFormat"]


def choose_files(names: Iterable[str], config: TestingConfig) -> list[str]:
    """Those of a directory's files that are tests."""
    suffixes, excludes = tuple(config.suffixes), config.excludes
    return [
        name
        for name in names
        if name.endswith(suffixes) and name[0] != "." and name not in excludes and not name.endswith(TIMEBOX)
    ]


class TestFormat:
    def getTestsForPath(
        self, testSuite: TestSuite, path_in_suite: tuple[str, ...], litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        yield served.module("lit.Test").Test(testSuite, path_in_suite, localConfig)


class FileBasedTest(TestFormat):
    def getTestsForPath(
        self, testSuite: TestSuite, path_in_suite: tuple[str, ...], litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        if choose_files(path_in_suite[-1:], localConfig):
            yield served.module("lit.Test").Test(testSuite, path_in_suite, localConfig)

    def getTestsInDirectory(
        self, testSuite: TestSuite, path_in_suite: tuple[str, ...], litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        folder = testSuite.getSourcePath(path_in_suite)
        for name in sorted(os.listdir(folder)):
            if not os.path.isdir(os.path.join(folder, name)):
                yield from self.getTestsForPath(testSuite, (*path_in_suite, name), litConfig, localConfig)


class ShTest(FileBasedTest):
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
        arguments = self.execute_external, self.extra_substitutions, self.preamble_commands
        return served.module("lit.TestRunner").executeShTest(test, litConfig, *arguments)


class ExecutableTest(FileBasedTest):
    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        from pylit.compat import running
        from pylit.compat.api.results import UNSUPPORTED, Result
        from pylit.formats.executable import run_executable

        if test.config.unsupported:
            return Result(UNSUPPORTED, "its configuration marks it unsupported")
        # lit gives these the caller's environment and directory, and not the suite's.
        return running.result_of(running.hand_over(partial(run_executable, os.getcwd()), test, litConfig, os.environ))


_STOCK = [(name, getattr(ShTest, name)) for name in ("execute", "getTestsForPath", "getTestsInDirectory")]


def is_plain(test_format: object) -> bool:
    """Whether a format is a `ShTest` in which the suite has overridden nothing."""
    return all(getattr(getattr(test_format, name, None), "__func__", None) is method for name, method in _STOCK)
