"""Suites and tests, as a suite's own format finds and is given them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pylit.compat.api.config import TestingConfig
    from pylit.compat.api.results import Result

__all__ = ["Test", "TestSuite"]


class TestSuite:
    test_times = None  # pylit's history has them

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


class Test:
    result: Result | None = None
    exclude_xfail = xfail_not = unsupported_not = previous_failure = False
    previous_elapsed = 0.0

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
        return not self.xfail_not and ("*" in self.xfails or bool(_holding(self.xfails, self._features)))

    def getUnsupportedFeatures(self) -> list[str]:
        return [] if self.unsupported_not else _holding(self.unsupported, self._features)

    def getMissingRequiredFeatures(self) -> list[str]:
        return self.getMissingRequiredFeaturesFromList(self._features)

    def getMissingRequiredFeaturesFromList(self, features: Collection[str]) -> list[str]:
        met = _holding(self.requires, features)
        return [condition for condition in self.requires if condition not in met]

    def isWithinFeatureLimits(self) -> bool:
        """Whether the test needs one of `limit_to_features`, if there are any."""
        if not self.config.limit_to_features:
            return True
        others = set(self._features).difference(self.config.limit_to_features)
        return not self.getMissingRequiredFeatures() and bool(self.getMissingRequiredFeaturesFromList(others))

    def getUsedFeatures(self) -> set[str]:
        from pylit.script.directives import features_used

        return features_used(self.getSourcePath())

    @property
    def _features(self) -> Collection[str]:
        return self.config.available_features


def _holding(conditions: Iterable[str], features: Collection[str]) -> list[str]:
    from pylit.compat.api.conditions import BooleanExpression

    return [condition for condition in conditions if BooleanExpression.evaluate(condition, features)]
