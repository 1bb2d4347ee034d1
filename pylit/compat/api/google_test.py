"""`lit.formats.GoogleTest`: finds a suite's GoogleTest programs, and makes one test for each shard of each.

As in lit, the first of four shards of `unit/MathTests` is the test `unit/MathTests/0/4`. Running a shard and reading
its report are left to `formats/google_test.py`.
"""

import os
import shlex
import sys
from collections.abc import Iterator

from pylit.compat.api.config import LitConfig, TestingConfig, environment_of
from pylit.compat.api.current_test import as_lit_result, run_for_format
from pylit.compat.api.formats import TestFormat
from pylit.compat.api.results import FAIL, Result
from pylit.compat.api.tests import PathInSuite, Test, TestSuite
from pylit.compat.api.util import listdir_files
from pylit.formats import google_test
from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.outcome import Attempt
from pylit.model.test import Test as PylitTest
from pylit.system.processes import usable_cores

_BROKEN_PROGRAM_TEST = "failed_to_discover_tests_from_gtest"  # lit's name for it
# The number of shards follows the number of cores. Machines that must agree on the tests all assume this many.
_PORTABLE_CORES = 16


class _ShardTest(Test):
    number: tuple[int, int] | None = None  # which shard, from 0, and of how many; None for the whole program
    listing_error: str = ""  # why the program's cases could not be listed; the test fails with this message


class GoogleTest(TestFormat):
    def __init__(
        self, test_sub_dirs: object, test_suffix: str, run_under: str | list[str] = "", test_prefix: str | None = None
    ) -> None:
        self.test_sub_dirs = str(test_sub_dirs).split(";")
        self.test_suffixes = {test_suffix, f"{test_suffix}.py"}
        self.test_prefixes = {test_prefix} if test_prefix else None
        self.run_under = run_under
        # Through `test_sub_dirs`, two directories may lead to one program. Only the first of them gets its tests.
        self._first_directory: dict[str, PathInSuite] = {}

    def prepareCmd(self, cmd: list[str]) -> list[str]:
        """Returns the command with `run_under` in front of it, and with Python if the program is a script."""
        wrapper = shlex.split(self.run_under) if isinstance(self.run_under, str) else self.run_under
        interpreter = [sys.executable] if cmd[0].endswith(".py") else []
        return [*(wrapper or ()), *interpreter, *cmd]

    def getTestsInDirectory(
        self, testSuite: TestSuite, path_in_suite: PathInSuite, litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        for subdir in dict.fromkeys(self.test_sub_dirs):
            folder = testSuite.getSourcePath((*path_in_suite, subdir))
            if not os.path.isdir(folder):
                continue
            for name in listdir_files(folder, self.test_suffixes, prefixes=self.test_prefixes):
                first_directory = self._first_directory.setdefault(os.path.join(folder, name), path_in_suite)
                if first_directory == path_in_suite:
                    yield from self._shards(testSuite, (*path_in_suite, subdir, name), litConfig, localConfig)

    def getTestsForPath(
        self, testSuite: TestSuite, path_in_suite: PathInSuite, litConfig: LitConfig, localConfig: TestingConfig
    ) -> Iterator[Test]:
        """A program that is named by its path has the tests that its directory would give it."""
        *folder, name = path_in_suite
        if "." in self.test_sub_dirs:
            folder.append(".")  # the directory's tests have it in their names, as in `unit/./MathTests/0/4`
        if name.endswith(tuple(self.test_suffixes)):
            yield from self._shards(testSuite, (*folder, name), litConfig, localConfig)

    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        # A format that derives from this one may pass a `Test` of its own, which lacks a shard's attributes.
        if listing_error := getattr(test, "listing_error", ""):
            return Result(FAIL, listing_error)
        shard = google_test.Shard(
            command=tuple(self.prepareCmd([test.getFilePath()])),
            cwd=os.getcwd(),
            number=getattr(test, "number", None),
            folder="/".join(test.path_in_suite[:-2]),
            shuffle=litConfig.order == "random",
        )
        xfail = test.isExpectedToFail()

        def run(pylit_test: PylitTest, context: Context) -> Attempt:
            return shard.run(pylit_test._replace(xfail=xfail), context)

        return as_lit_result(run_for_format(run, test, litConfig))

    def _shards(
        self, suite: TestSuite, path: PathInSuite, lit_config: LitConfig, config: TestingConfig
    ) -> Iterator[Test]:
        """Gives the tests of one program. If its cases cannot be listed, that is one test, which fails."""
        program = suite.getSourcePath(path)
        try:
            case_count = google_test.count_tests(self.prepareCmd([program]), environment_of(config))
        except PylitError as error:
            lit_config.warning(error.cause)
            broken = _ShardTest(suite, (*path, _BROKEN_PROGRAM_TEST), config, program)
            broken.listing_error = str(error)
            yield broken
            return
        if not lit_config.gtest_sharding:
            yield _ShardTest(suite, path, config, program)
            return
        cores = _PORTABLE_CORES if lit_config.portable_ids else usable_cores()
        shard_count = google_test.count_shards(case_count, cores)
        for index in range(shard_count):
            shard = _ShardTest(suite, (*path, str(index), str(shard_count)), config, program)
            shard.number = index, shard_count
            yield shard
