"""Seeded property tests, and the oracles: LLVM's tools and lit."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import tool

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
    return tool("lit", "lit 23 with `.venv/bin/pip install 'lit==23.*'`")
