"""The result codes, results and metrics of `lit.Test`.

A suite's format returns a `Result` from its `execute` method, and the adapter turns that into pylit's `Attempt`.
"""

from __future__ import annotations

from typing import Any

from pylit.compat.replacements import ALL, CHANGED_LABELS, ReplacementRefused, served
from pylit.model import outcome as model

_CODES: dict[tuple[str, str, bool], ResultCode] = {}
_STANDARD_CODES: dict[str, ResultCode] = {}  # lit's own, by name


@served("lit.Test.ResultCode", fixed=f"{ALL} _all_codes _instances")
class ResultCode:
    """A verdict, which may be one of the suite's own. Equal codes are one object, as suites compare them with `is`."""

    name: str
    label: str
    isFailure: bool

    def __new__(cls, name: str, label: str, isFailure: bool) -> ResultCode:
        if code := _STANDARD_CODES.get(name):  # in lit, this does not make a new code, but changes the one of that name
            code.label, code.isFailure = label, bool(isFailure)
            return code
        key = name, label, bool(isFailure)
        code = _CODES.setdefault(key, super().__new__(cls))
        code.name, code.label, code.isFailure = key
        return code

    def __setattr__(self, name: str, value: object) -> None:
        """pylit gives its own codes to tests without asking these objects, as when it turns a PASS into an XPASS."""
        if self not in _STANDARD_CODES.values() or name not in ("name", "label", "isFailure"):
            super().__setattr__(name, value)
        elif getattr(self, name) != value:
            full_name = f"lit.Test.{self.name}.{name}"
            if name != "label":
                raise ReplacementRefused(full_name)
            CHANGED_LABELS.add(full_name)

    def __getnewargs__(self) -> tuple[str, str, bool]:
        """Makes a copy of a code go through `__new__`, and so be the same object."""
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
_STANDARD_CODES.update({code.name: code for code in _CODES.values()})


@served("lit.Test.MetricValue")
class MetricValue:
    """A measurement that a format attaches to a result. `todata` gives its value for the JSON report."""

    def __init__(self, value: Any = None) -> None:
        self.value = value

    def format(self) -> str:
        return str(self.value)

    def todata(self) -> Any:
        return self.value


@served("lit.Test.IntMetricValue")
class IntMetricValue(MetricValue):
    pass


@served("lit.Test.RealMetricValue")
class RealMetricValue(MetricValue):
    def format(self) -> str:
        return f"{self.value:.4f}"


@served("lit.Test.JSONMetricValue")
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
    if isinstance(value, int):
        return IntMetricValue(value)
    if isinstance(value, float):
        return RealMetricValue(value)
    return JSONMetricValue(value)


@served("lit.Test.Result")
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
        """Adds the result of one part of the test, such as one benchmark of a program that runs many."""
        _add_once(self.microResults, name, microResult, Result)


def _add_once(table: dict[str, Any], name: str, value: object, value_type: type) -> None:
    if name in table:
        raise ValueError(f"this result already has a {value_type.__name__} named {name!r}")
    if not isinstance(value, value_type):
        raise TypeError(f"{name!r} must be a lit.Test.{value_type.__name__}, not {value!r}")
    table[name] = value
