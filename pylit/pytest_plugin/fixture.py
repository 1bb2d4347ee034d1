"""What the `filecheck` fixture gives."""

import os
from typing import Any

import pytest

import filecheck
from pylit.system.files import read_bytes
from pylit.system.terminal import printable


def assert_matches(checks: str | bytes | os.PathLike[str], text: str | bytes, **options: Any) -> filecheck.Result:
    """`filecheck.check`, but a mismatch fails the test, and `checks` may be the `Path` of a file."""
    __tracebackhide__ = True
    if isinstance(checks, os.PathLike):
        options.setdefault("checks_name", os.fspath(checks))
        checks = read_bytes(os.fspath(checks))
    result = filecheck.check(checks, text, **options)
    if not result:
        pytest.fail(printable(result.explanation).rstrip())
    return result
