"""Result codes, results and metrics, as a suite's own format returns them."""

from __future__ import annotations

from typing import Any

from pylit.model import outcome as model

__all__ = [
    *("EXCLUDED", "FAIL", "FIXED", "FLAKYPASS", "PASS", "SKIPPED", "TIMEOUT", "UNRESOLVED", "UNSUPPORTED", "XFAIL"),
    *("XPASS", "Result", "ResultCode", "toMetricValue"),
    *("MetricValue", "IntMetricValue", "RealMetricValue", "JSONMetricValue"),
]

_CODES: dict[tuple[str, str, bool], ResultCode] = {}  # suites compare codes with `is`


class ResultCode:
    name: str
    label: str
    isFailure: bool

    def __new__(cls, name: str, label: str, isFailure: bool) -> ResultCode:
        code = _CODES.setdefault((name, label, bool(isFailure)), super().__new__(cls))
        code.name, code.label, code.isFailure = name, label, bool(isFailure)
        return code

    def __getnewargs__(self) -> tuple[str, str, bool]:
        return self.name, self.label, self.isFailure

    def __repr__(self) -> str:
        return f"ResultCode({self.name!r}, {self.isFailure})"

    @staticmethod
    def all_codes() -> list[ResultCode]:
        return list(_CODES.values())


EXCLUDED = ResultCode(*model.EXCLUDED)
SKIPPED = ResultCode(*model.SKIPPED)
UNSUPPORTED = ResultCode(*model.UNSUPPORTED)
PASS = ResultCode(*model.PASS)
FLAKYPASS = ResultCode(*model.FLAKYPASS)
FIXED = ResultCode(*model.FIXED)
XFAIL = ResultCode(*model.XFAIL)
UNRESOLVED = ResultCode(*model.UNRESOLVED)
TIMEOUT = ResultCode(*model.TIMEOUT)
FAIL = ResultCode(*model.FAIL)
XPASS = ResultCode(*model.XPASS)


class MetricValue:
    def __init__(self, value: Any = None) -> None:
        self.value = value

    def format(self) -> str:
        return str(self.value)

    def todata(self) -> Any:
        return self.value


class IntMetricValue(MetricValue):
    pass


class RealMetricValue(MetricValue):
    def format(self) -> str:
        return f"{self.value:.4f}"


class JSONMetricValue(MetricValue):
    def __init__(self, value: Any) -> None:
        super().__init__(value)
        self.format()  # raises TypeError now for a value that no report could hold

    def format(self) -> str:
        import json

        return json.dumps(self.value, indent=2, sort_keys=True)


def toMetricValue(value: Any) -> MetricValue:
    if isinstance(value, MetricValue):
        return value
    kind = (
        IntMetricValue if isinstance(value, int) else RealMetricValue if isinstance(value, float) else JSONMetricValue
    )
    return kind(value)


class Result:
    def __init__(
        self,
        code: ResultCode,
        output: str = "",
        elapsed: float | None = None,
        attempts: int = 1,
        max_allowed_attempts: int | None = None,
        test_updater_outputs: Any = (),
    ) -> None:
        self.code = code
        self.output = output
        self.elapsed = elapsed
        self.attempts = attempts
        self.max_allowed_attempts = max_allowed_attempts
        self.test_updater_outputs = test_updater_outputs
        self.start: float | None = None
        self.pid: int | None = None
        self.metrics: dict[str, MetricValue] = {}
        self.microResults: dict[str, Result] = {}

    def addMetric(self, name: str, value: MetricValue) -> None:
        _add_once(self.metrics, name, value, MetricValue)

    def addMicroResult(self, name: str, microResult: Result) -> None:
        _add_once(self.microResults, name, microResult, Result)


def _add_once(table: dict[str, Any], name: str, value: object, kind: type) -> None:
    if name in table:
        raise ValueError(f"this result already has a {kind.__name__} named {name!r}")
    if not isinstance(value, kind):
        raise TypeError(f"{name!r} must be a lit.Test.{kind.__name__}, not {value!r}")
    table[name] = value
