"""`lit.formats.GoogleTest`: finds a suite's GoogleTest programs, and makes one test for each shard of each.

As in lit, the first of four shards of `unit/MathTests` is the test `unit/MathTests/0/4`. Running a shard and reading
its report are left to `formats/google_test.py`.
"""

import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pylit.compat.api.config import LitConfig, TestingConfig, environment_of
from pylit.compat.api.current_test import as_lit_result, run_for_format
from pylit.compat.api.formats import TestFormat
from pylit.compat.api.results import FAIL, Result
from pylit.compat.api.tests import PathInSuite, Test, TestSuite
from pylit.compat.lit_modules import import_module, refuse_if_replaced
from pylit.compat.replacements import served
from pylit.formats import google_test
from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.outcome import Attempt
from pylit.model.test import Part
from pylit.model.test import Test as PylitTest
from pylit.system.processes import usable_cores

_BROKEN_PROGRAM_TEST = "failed_to_discover_tests_from_gtest"  # lit's name for it
# The number of shards follows the number of cores. Machines that must agree on the tests all assume this many.
_PORTABLE_CORES = 16


class _Share(NamedTuple):
    """What one test runs of its program. It is kept on the `lit.Test`, as the attribute `pylit_share`."""

    folder: str  # the path in the suite under which the cases are named
    number: tuple[int, int] | None = None  # which shard, from 0, and of how many; None for the whole program
    case: str = ""  # the one case to run, if the user has named it by its path
    listing_error: str = ""  # why the program's cases could not be listed; the test fails with this message


class _Listings(dict[str, list[str]]):
    """Each program's cases. A format is copied with its `config` for every test, and the copies share these."""

    def __deepcopy__(self, memo: object) -> "_Listings":
        return self


@served("lit.formats.GoogleTest", fixed="post_process_shard_results")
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
        self._listing_errors: dict[str, str] = {}  # by program
        self._listings = _Listings()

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
            listdir_files = import_module("lit.util").listdir_files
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

    def get_num_tests(self, path: str, litConfig: LitConfig, localConfig: TestingConfig) -> int | None:
        """Returns how many cases a program has, or None if it cannot list them."""
        try:
            return len(google_test.list_cases(self.prepareCmd([path]), environment_of(localConfig)))
        except PylitError as error:
            litConfig.warning(error.cause)
            self._listing_errors[path] = str(error)
            return None

    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        share = _share_of(test)
        if share.listing_error:
            return Result(FAIL, share.listing_error)
        refuse_if_replaced("lit.util", "executeCommand")
        xfail = test.isExpectedToFail()

        def run(pylit_test: PylitTest, context: Context) -> Attempt:
            shard = google_test.Shard(
                command=tuple(self.prepareCmd([test.getFilePath()])),
                cwd=os.getcwd(),
                number=share.number,
                folder=share.folder,
                shuffle=litConfig.order == "random",
                case_filter=self._filter_for(test, pylit_test.parts) if pylit_test.parts else share.case,
            )
            return shard.run(pylit_test._replace(xfail=xfail), context)

        return as_lit_result(run_for_format(run, test, litConfig))

    def _shards(
        self, suite: TestSuite, path: PathInSuite, lit_config: LitConfig, config: TestingConfig
    ) -> Iterator[Test]:
        """Gives the tests of one program. If its cases cannot be listed, that is one test, which fails."""
        program = suite.getSourcePath(path)
        case_count = self.get_num_tests(program, lit_config, config)
        if case_count is None:
            error = self._listing_errors.get(program, f"cannot list the tests of {program}")
            yield _make_test(suite, (*path, _BROKEN_PROGRAM_TEST), config, program, _Share("", listing_error=error))
            return
        cores = _PORTABLE_CORES if lit_config.portable_ids else usable_cores()
        count = google_test.count_shards(case_count, cores)
        numbers = [(index, count) for index in range(count)] if lit_config.gtest_sharding else [None]
        for number in numbers:
            shard_path = (*path, *map(str, number or ()))
            shard = _make_test(suite, shard_path, config, program, _Share(_folder_of_cases(shard_path), number))
            shard.pylit_cases = partial(self._case_tests, shard)
            yield shard

    def _case_tests(self, shard: Test) -> list[Test]:
        folder = _share_of(shard).folder
        tests = []
        for case in self._cases(shard):
            path = (*shard.path_in_suite[:-2], *case.split(".", 1))
            tests.append(_make_test(shard.suite, path, shard.config, shard.getFilePath(), _Share(folder, case=case)))
        return tests

    def _filter_for(self, shard: Test, parts: Sequence[Part]) -> str:
        """Returns the GTEST_FILTER that runs only the cases that selection has kept."""
        share = _share_of(shard)
        paths = {part.path for part in parts}
        cases = self._cases(shard)
        chosen = [case for case in cases if google_test.case_path(share.folder, case) in paths]
        # A whole program may have more cases than a variable can hold, so it is told the few to leave out instead.
        has_all_cases = share.number is None and "GTEST_FILTER" not in shard.config.environment
        if has_all_cases and len(chosen) > len(cases) / 2:
            return "*-" + ":".join(sorted(set(cases).difference(chosen)))
        return ":".join(chosen)

    def _cases(self, shard: Test) -> list[str]:
        """Returns the cases that a shard would run. GoogleTest deals them out to the shards in turn."""
        program = shard.getFilePath()
        if program not in self._listings:
            try:
                cases = google_test.cases_that_run(self.prepareCmd([program]), environment_of(shard.config))
            except PylitError:  # a script that only imitates GoogleTest; its shards are chosen by their own names
                cases = []
            self._listings[program] = cases
        index, count = _share_of(shard).number or (0, 1)
        return self._listings[program][index::count]


def _make_test(suite: TestSuite, path: PathInSuite, config: TestingConfig, program: str, share: _Share) -> Test:
    test: Test = import_module("lit.Test").Test(suite, path, config, program)
    vars(test)["pylit_share"] = share
    return test


def _share_of(test: Test) -> _Share:
    """A format that derives from `GoogleTest` may make a `Test` of its own, which then runs its whole program."""
    return getattr(test, "pylit_share", None) or _Share(_folder_of_cases(test.path_in_suite))


def _folder_of_cases(shard_path: Sequence[str]) -> str:
    """As in lit, a case's two names take the place of the last two of its shard, even if those are no numbers."""
    return "/".join(shard_path[:-2])
