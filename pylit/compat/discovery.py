"""`lit.discovery`, for a format or a launcher that lists tests itself. It is a thin layer over `walk.py`.

lit's functions take dictionaries in which they cache the configurations. A `LoadedSuites` is kept in those, so a caller
that passes the same one again gets the same suites.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pylit.compat.api.config import LitConfig, TestingConfig
from pylit.compat.api.tests import PathInSuite, Test, TestSuite
from pylit.compat.walk import LoadedSuites, SuiteWalker, config_file_in, first_existing
from pylit.model.project import Lane

_Cache = dict[Any, Any]


def chooseConfigFileFromDir(dir: str, config_names: Iterable[str]) -> str | None:
    return first_existing(dir, config_names)


def dirContainsTestSuite(path: str, lit_config: LitConfig) -> str | None:
    return config_file_in(path, lit_config)


def getTestSuite(item: str, litConfig: LitConfig, cache: _Cache) -> tuple[TestSuite | None, PathInSuite]:
    return _loaded(litConfig, cache).suite_around(os.path.abspath(item)) or (None, ())


def getLocalConfig(ts: TestSuite, path_in_suite: Sequence[str], litConfig: LitConfig, cache: _Cache) -> TestingConfig:
    return _loaded(litConfig, cache).config_for(ts, tuple(path_in_suite))


def getTestsInSuite(
    ts: TestSuite, path_in_suite: Sequence[str], litConfig: LitConfig, testSuiteCache: _Cache, localConfigCache: _Cache
) -> Iterator[Test]:
    walker = SuiteWalker(_loaded(litConfig, testSuiteCache), litConfig, has_plain_tests=lambda config: False)
    return (test for test in walker.tests_at(ts, tuple(path_in_suite)) if isinstance(test, Test))


def getTests(
    path: str, litConfig: LitConfig, testSuiteCache: _Cache, localConfigCache: _Cache
) -> tuple[TestSuite | tuple[()], Iterable[Test]]:
    suite, path_in_suite = getTestSuite(path, litConfig, testSuiteCache)
    if suite is None:
        litConfig.warning(f"there is no suite at or above {path}")
        return (), ()
    return suite, getTestsInSuite(suite, path_in_suite, litConfig, testSuiteCache, localConfigCache)


def find_tests_for_inputs(lit_config: LitConfig, inputs: Iterable[str]) -> list[Test]:
    cache: _Cache = {}
    tests: list[Test] = []
    for path in inputs:
        suite, in_suite = getTests(path, lit_config, cache, cache)
        found = list(in_suite)
        if suite and not found:
            lit_config.warning(f"{path} holds no tests")
        tests += found
    if lit_config.numErrors:
        lit_config.fatal("a configuration reported an error")
    return tests


def _loaded(lit_config: LitConfig, cache: _Cache) -> LoadedSuites:
    loaded: LoadedSuites = cache.setdefault(LoadedSuites, LoadedSuites(lit_config, Lane()))
    return loaded
