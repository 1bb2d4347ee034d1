"""lit's `TestSuite` and `Test`.

A suite's format makes these objects when it lists its tests, and is given one to execute. They are not pylit's own
`Suite` and `Test`, into which the loader translates them. Their results are in `results.py`, which a plain suite never
loads.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from pylit.compat.api.config import TestingConfig
from pylit.compat.lit_modules import import_module
from pylit.compat.replacements import served

if TYPE_CHECKING:
    from pylit.compat.api.results import Result

# A path from the root of a suite, as its names: ("CodeGen", "add.ll"). The root itself is ().
PathInSuite = tuple[str, ...]


@served("lit.Test.TestSuite")
class TestSuite:
    test_times = None  # lit keeps past timings here; pylit keeps them in its history

    def __init__(
        self, name: str, source_root: str, exec_root: str, config: TestingConfig, lit_config: object = None
    ) -> None:
        self.name = name
        self.source_root = source_root
        self.exec_root = exec_root
        self.config = config

    def getSourcePath(self, components: Iterable[str]) -> str:
        return os.path.join(self.source_root, *components)

    def getExecPath(self, components: Iterable[str]) -> str:
        return os.path.join(self.exec_root, *components)


@served("lit.Test.Test")
class Test:
    result: Result | None = None
    exclude_xfail = False  # --exclude-xfail
    xfail_not = False  # --xfail-not names this test
    unsupported_not = False  # --unsupported-not names this test
    previous_failure = False
    previous_elapsed = 0.0
    # This is not lit's. For a shard of a GoogleTest program, it makes a test of each case that the shard would run.
    pylit_cases: Callable[[], Sequence[Test]] | None = None

    def __init__(
        self,
        suite: TestSuite,
        path_in_suite: Sequence[str],
        config: TestingConfig,
        file_path: str | None = None,
        gtest_json_file: str | None = None,
    ) -> None:
        self.suite = suite
        self.path_in_suite = path_in_suite
        self.config = config
        self.file_path = file_path
        self.gtest_json_file = gtest_json_file
        # The conditions of `XFAIL:`, `REQUIRES:` and `UNSUPPORTED:`. Reading the test's directives fills these in.
        self.xfails: list[str] = []
        self.requires: list[str] = []
        self.unsupported: list[str] = []
        self.allowed_retries: int = getattr(config, "test_retry_attempts", 0)

    def getFullName(self) -> str:
        return f"{self.suite.config.name} :: {'/'.join(self.path_in_suite)}"

    def getSourcePath(self) -> str:
        return self.suite.getSourcePath(self.path_in_suite)

    def getExecPath(self) -> str:
        return self.suite.getExecPath(self.path_in_suite)

    def getFilePath(self) -> str:
        return self.file_path or self.getSourcePath()

    def setResult(self, result: Result) -> None:
        from pylit.compat.api.results import FAIL, PASS, XFAIL, XPASS

        if self.isExpectedToFail():
            result.code = {PASS: XPASS, FAIL: XFAIL}.get(result.code, result.code)
        self.result = result

    def isFailure(self) -> bool:
        return self.result is not None and self.result.code.isFailure

    def isExpectedToFail(self) -> bool:
        if self.xfail_not:
            return False
        return "*" in self.xfails or bool(_true_conditions(self.xfails, self._features))

    def getUnsupportedFeatures(self) -> list[str]:
        return [] if self.unsupported_not else _true_conditions(self.unsupported, self._features)

    def getMissingRequiredFeatures(self) -> list[str]:
        return self.getMissingRequiredFeaturesFromList(self._features)

    def getMissingRequiredFeaturesFromList(self, features: Collection[str]) -> list[str]:
        met = _true_conditions(self.requires, features)
        return [condition for condition in self.requires if condition not in met]

    def isWithinFeatureLimits(self) -> bool:
        """Whether `config.limit_to_features` lets the test run: it must need one of those features, if any are set."""
        if limits := self.config.limit_to_features:
            needs_one = self.getMissingRequiredFeaturesFromList(set(self._features).difference(limits))
            return bool(needs_one) and not self.getMissingRequiredFeatures()
        return True

    def getUsedFeatures(self) -> set[str]:
        from pylit.script.directives import features_used

        return features_used(self.getSourcePath())

    @property
    def _features(self) -> Collection[str]:
        return self.config.available_features


def _true_conditions(conditions: Iterable[str], features: Collection[str]) -> list[str]:
    evaluate = import_module("lit.Test").BooleanExpression.evaluate
    return [condition for condition in conditions if evaluate(condition, features)]
