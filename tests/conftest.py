"""Sets up every test run: seeds the property tests, finds LLVM's tools and lit, and reports what was skipped."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import skip_summary, tool

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def llvm_bin():
    """The directory of LLVM 22's FileCheck, not, count and split-file."""
    return Path(tool("FileCheck-22", "llvm-22-tools")).resolve().parent


@pytest.fixture(scope="session")
def lit():
    """The path of lit 23."""
    return tool("lit", "the `test` extra")


def pytest_unconfigure(config):
    """Ends the run with one line on the skipped tests. This is the only hook that runs after pytest's own totals."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    is_xdist_worker = hasattr(config, "workerinput")
    if reporter is None or is_xdist_worker:
        return
    # The `longrepr` of a skip is (file, line, reason).
    reasons = [report.longrepr[2] for report in reporter.stats.get("skipped", [])]
    if reasons:
        reporter.write_line(skip_summary(reasons), yellow=True)
