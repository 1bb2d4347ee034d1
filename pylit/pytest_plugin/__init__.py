"""The plug-in for pytest: it collects lit and FileCheck tests as pytest's items, and has the `filecheck` fixture.

Every run of pytest imports this module if pylit is installed, so it holds only the options and the fixture. The rest is
loaded under `--pylit` or the setting `pylit_paths`:

- `collection.py` finds the tests, and `paths.py` gives each a place among pytest's files.
- `nodes.py` makes them pytest's items, and `runner.py` runs each when pytest asks.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from collections.abc import Callable

    from filecheck import Result

_PYTEST_VERSION: tuple[int, ...] = getattr(pytest, "version_tuple", (6,))[:2]  # pytest 6 has no `version_tuple`


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("pylit", "lit and FileCheck tests").addoption
    add("--pylit", action="store_true", help="collect the lit and FileCheck tests at the given paths")
    add("--pylit-lane", action="append", default=[], metavar="NAME", help="run under this lane; may be repeated")
    add("--pylit-all-lanes", action="store_true", help="run under every lane")
    add("--pylit-strict", action="store_true", help="failures block in every tier")
    add("--pylit-param", action="append", default=[], metavar="NAME=VALUE", help="set a lit configuration's parameter")
    add("--pylit-path", action="append", default=[], metavar="DIR", help="put this in front of the tests' PATH")
    add("--pylit-timeout", metavar="TIME", help="end a test after this long, as in 90 or 2m; 0 is no limit")
    add(
        "--pylit-builtin-tools",
        choices=("auto", "always", "never"),
        default="auto",
        help="when to run FileCheck, not, count and split-file inside pylit: auto, unless a RUN line gives a path to "
        "the tool; always; or never",
    )
    paths: Any = "paths" if _PYTEST_VERSION >= (7,) else "pathlist"  # one type, under its new name and its old
    parser.addini("pylit_paths", "directories of lit and FileCheck tests, to collect without --pylit", type=paths)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("pylit") or config.getini("pylit_paths"):
        _require_recent_pytest()
        from pylit.pytest_plugin.collection import CollectionHooks

        config.addinivalue_line("markers", "pylit(tier, lane, blocking): a test that pylit runs")
        config.pluginmanager.register(CollectionHooks(config), "pylit-collection")


def _require_recent_pytest() -> None:
    """Only collecting pylit's tests needs a recent pytest. An older one must run all else as usual."""
    import pluggy

    has_hook_wrappers = tuple(map(int, pluggy.__version__.split(".")[:2])) >= (1, 2)
    if _PYTEST_VERSION < (7, 2) or not has_hook_wrappers:
        raise pytest.UsageError(
            f"pylit's tests need pytest 7.2 and pluggy 1.2, or later, and these are {pytest.__version__} and "
            f"{pluggy.__version__}. Upgrade them, or run the tests with `pylit`."
        )


@pytest.fixture
def filecheck() -> Callable[..., Result]:
    """`filecheck(checks, text, **options)` fails the test, with FileCheck's explanation, unless the text matches."""
    return _assert_matches


def _assert_matches(checks: str | bytes | os.PathLike[str], text: str | bytes, **options: Any) -> Result:
    """Calls `filecheck.check`, and fails the test on a mismatch. `checks` may also be the `Path` of a file."""
    __tracebackhide__ = True
    from filecheck import check
    from pylit.system.files import read_bytes
    from pylit.system.terminal import printable

    if isinstance(checks, os.PathLike):
        options.setdefault("checks_name", os.fspath(checks))
        checks = read_bytes(os.fspath(checks))
    result = check(checks, text, **options)
    if not result:
        pytest.fail(printable(result.explanation).rstrip())
    return result
