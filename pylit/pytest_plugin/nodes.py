"""pylit's tests as the nodes of pytest's tree, and their verdicts as pytest's.

`collection.py` makes a `PylitFile` for each file that holds tests, and that gives a `PylitItem` for each test. When
pytest runs an item, the item has the `Runner` run its test, and then passes, skips, xfails or fails with pylit's
explanation.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from pylit.model.errors import PylitError
from pylit.model.events import Record
from pylit.model.test import Test
from pylit.pytest_plugin.runner import Runner
from pylit.report.explain import Style, explain
from pylit.report.kinds import Kind, kind_of
from pylit.system.terminal import one_line, printable


class CollectedTest(NamedTuple):
    """A test that discovery found. Either the runner has it, or a `[[skip]]` has excluded it."""

    test: Test
    runner_index: int = -1  # its place in the runner's list
    excluded: Record | None = None  # what to report, in place of running it


class PylitFile(pytest.File):
    def __init__(self, *, tests: Mapping[str, CollectedTest], runner: Runner, **node: Any) -> None:
        super().__init__(**node)
        self._tests = tests
        self._runner = runner

    def collect(self) -> Iterator[pytest.Item]:
        for name, collected in self._tests.items():
            # Without an explicit id, --lf does not find a test again that has brackets in its name.
            nodeid = f"{self.nodeid}::{name}"
            yield PylitItem.from_parent(self, name=name, nodeid=nodeid, collected=collected, runner=self._runner)


class PylitItem(pytest.Item):
    def __init__(self, *, collected: CollectedTest, runner: Runner, **node: Any) -> None:
        super().__init__(**node)
        self._collected = collected
        self._runner = runner
        test = collected.test
        self.add_marker(pytest.mark.pylit(tier=test.tier, lane=test.lane, blocking=test.blocking))

    def runtest(self) -> None:
        try:
            record = self._collected.excluded or self._runner.run(self._collected.runner_index)
        except PylitError as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
        self._tell_pytest(record)

    def _tell_pytest(self, record: Record) -> None:
        """Returns if the test passed. pytest learns any other verdict from an exception."""
        kind = kind_of(record)
        verdict = record.outcome.code.name
        is_very_verbose = self.config.option.verbose > 1
        if kind == Kind.PASSED and not record.outcome.leaked and not is_very_verbose:
            return
        style = Style(whole=is_very_verbose, every_attempt=kind == Kind.FLAKY, flags=self._runner.flags)
        explanation = explain(record, style)
        if kind == Kind.SKIPPED:
            pytest.skip(f"{verdict}: {one_line(explanation)}" if explanation else verdict)
        if kind in (Kind.PASSED, Kind.FLAKY):
            self.add_report_section("call", "pylit", explanation)
            return
        # The marker turns the failure below into an xfail. `pytest.xfail()` would show a traceback, and no explanation.
        if kind == Kind.EXPECTED:
            self.add_marker(pytest.mark.xfail(reason="XFAIL"))
        elif kind == Kind.EXCUSED:
            in_tier = f" in {record.test.tier}" if record.test.tier else ""
            self.add_marker(pytest.mark.xfail(reason=f"{verdict}{in_tier}, not blocking"))
        pytest.fail(f"{verdict}: {one_line(record.test.name)}\n{explanation}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"[pylit] {self.name}"
