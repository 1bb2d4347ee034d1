"""pylit's tests as pytest's items, and their results as pytest's outcomes."""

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


class Entry(NamedTuple):
    test: Test
    job: int  # the test's place in the runner's list
    excluded: Record | None  # for a test that a `[[skip]]` covers, and that the runner therefore lacks


class PylitFile(pytest.File):
    def __init__(self, *, entries: Mapping[str, Entry], runner: Runner, **node: Any) -> None:
        super().__init__(**node)
        self._entries = entries
        self._runner = runner

    def collect(self) -> Iterator[pytest.Item]:
        for name, entry in self._entries.items():
            nodeid = f"{self.nodeid}::{name}"  # spelled out, or --lf takes the brackets for a part of the name
            yield PylitItem.from_parent(self, name=name, nodeid=nodeid, entry=entry, runner=self._runner)


class PylitItem(pytest.Item):
    def __init__(self, *, entry: Entry, runner: Runner, **node: Any) -> None:
        super().__init__(**node)
        self._entry = entry
        self._runner = runner
        test = entry.test
        self.add_marker(pytest.mark.pylit(tier=test.tier, lane=test.lane, blocking=test.blocking))

    def runtest(self) -> None:
        try:
            record = self._entry.excluded or self._runner.run(self._entry.job)
        except PylitError as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
        kind, code, whole = kind_of(record), record.outcome.code, self.config.option.verbose > 1
        if kind == Kind.PASSED and not record.outcome.leaked and not whole:
            return
        text = explain(record, Style(whole=whole, every_attempt=kind == Kind.FLAKY, flags=self._runner.flags))
        if kind == Kind.SKIPPED:
            pytest.skip(f"{code.name}: {one_line(text)}" if text else code.name)
        if kind in (Kind.PASSED, Kind.FLAKY):
            self.add_report_section("call", "pylit", text)
            return
        if kind in (Kind.EXPECTED, Kind.EXCUSED):  # pytest.xfail() would show a traceback in the explanation's place
            tier = f" in {record.test.tier}" if record.test.tier else ""
            reason = "XFAIL" if kind == Kind.EXPECTED else f"{code.name}{tier}, not blocking"
            self.add_marker(pytest.mark.xfail(reason=reason))
        pytest.fail(f"{code.name}: {one_line(record.test.name)}\n{text}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"[pylit] {self.name}"
