"""`lit.formats.GoogleTest`: finds the programs, and leaves the rest to `pylit.formats.google_test`."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pylit.compat import running
from pylit.compat.api.formats import TestFormat
from pylit.compat.api.results import FAIL, Result
from pylit.compat.api.tests import Test, TestSuite
from pylit.compat.api.util import listdir_files
from pylit.compat.settings import environment_of
from pylit.formats import google_test
from pylit.model.errors import PylitError
from pylit.system.processes import usable_cores

if TYPE_CHECKING:
    from pylit.compat.api.config import TestingConfig
    from pylit.compat.api.lit_config import LitConfig

__all__ = ["GoogleTest"]

_UNLISTED = "failed_to_discover_tests_from_gtest"  # lit's name for the test that stands for a broken program
_PORTABLE_CORES = 16


class _Shard(Test):
    number: tuple[int, int] | None = None  # which, from 0, and of how many
    fault: str = ""  # why the program's tests could not be listed


class GoogleTest(TestFormat):
    def __init__(
        self, test_sub_dirs: object, test_suffix: str, run_under: str | list[str] = "", test_prefix: str | None = None
    ) -> None:
        self.test_sub_dirs = str(test_sub_dirs).split(";")
        self.test_suffixes = {test_suffix, f"{test_suffix}.py"}
        self.test_prefixes = {test_prefix} if test_prefix else None
        self.run_under = run_under
        self._found_from: dict[str, tuple[str, ...]] = {}  # two directories may lead to one program

    def prepareCmd(self, cmd: list[str]) -> list[str]:
        wrapper = shlex.split(self.run_under) if isinstance(self.run_under, str) else self.run_under or ()
        return [*wrapper, *([sys.executable] if cmd[0].endswith(".py") else []), *cmd]

    def getTestsInDirectory(
        self, testSuite: TestSuite, path_in_suite: tuple[str, ...], litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        for subdir in dict.fromkeys(self.test_sub_dirs):
            folder = testSuite.getSourcePath((*path_in_suite, subdir))
            if os.path.isdir(folder):
                for name in listdir_files(folder, self.test_suffixes, prefixes=self.test_prefixes):
                    if self._found_from.setdefault(os.path.join(folder, name), path_in_suite) == path_in_suite:
                        yield from self._shards(testSuite, (*path_in_suite, subdir, name), litConfig, localConfig)

    def getTestsForPath(
        self, testSuite: TestSuite, path_in_suite: tuple[str, ...], litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        """A program that is named by its path has the tests that its directory would give it."""
        *folder, name = path_in_suite
        here = ["."] if "." in self.test_sub_dirs else []
        if name.endswith(tuple(self.test_suffixes)):
            yield from self._shards(testSuite, (*folder, *here, name), litConfig, localConfig)

    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        if fault := getattr(test, "fault", ""):
            return Result(FAIL, fault)
        command = tuple(self.prepareCmd([test.getFilePath()]))
        number, shuffle = getattr(test, "number", None), litConfig.order == "random"
        shard = google_test.Shard(command, os.getcwd(), number, "/".join(test.path_in_suite[:-2]), shuffle)
        expected = test.isExpectedToFail()
        return running.result_of(
            running.hand_over(lambda view, context: shard.run(view._replace(xfail=expected), context), test, litConfig)
        )

    def _shards(
        self, suite: TestSuite, inside: tuple[str, ...], lit_config: LitConfig, config: TestingConfig
    ) -> Iterator[Test]:
        program = suite.getSourcePath(inside)
        try:
            count = google_test.count_tests(self.prepareCmd([program]), environment_of(config))
        except PylitError as error:
            lit_config.warning(error.cause)
            broken = _Shard(suite, (*inside, _UNLISTED), config, program)
            broken.fault = str(error)
            yield broken
            return
        if not lit_config.gtest_sharding:
            yield _Shard(suite, inside, config, program)
            return
        total = google_test.count_shards(count, _PORTABLE_CORES if lit_config.portable_ids else usable_cores())
        for index in range(total):
            shard = _Shard(suite, (*inside, str(index), str(total)), config, program)
            shard.number = index, total
            yield shard
