"""The plug-in for pytest. Every pytest run imports this module, so it holds only the options and the fixture."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from collections.abc import Callable

    from filecheck import Result


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("pylit", "lit and FileCheck tests").addoption
    add("--pylit", action="store_true", help="collect the lit and FileCheck tests at the given paths")
    add("--pylit-lane", action="append", default=[], metavar="NAME", help="run under this lane; may be repeated")
    add("--pylit-all-lanes", action="store_true", help="run under every lane")
    add("--pylit-strict", action="store_true", help="failures block in every tier")
    add("--pylit-param", action="append", default=[], metavar="NAME=VALUE", help="set a lit configuration's parameter")
    add("--pylit-path", action="append", default=[], metavar="DIR", help="put this in front of the tests' PATH")
    add("--pylit-timeout", metavar="TIME", help="end a test after this long, as in 90 or 2m; 0 is no limit")
    tools = "run FileCheck, not, count and split-file in process: where named bare (auto), by path too, or never"
    add("--pylit-builtin-tools", choices=("auto", "always", "never"), default="auto", help=tools)
    parser.addini("pylit_paths", "directories of lit and FileCheck tests, to collect without --pylit", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("pylit") or config.getini("pylit_paths"):
        from pylit.pytest_plugin.collection import Collection

        config.addinivalue_line("markers", "pylit(tier, lane, blocking): a test that pylit runs")
        config.pluginmanager.register(Collection(config), "pylit-collection")


@pytest.fixture
def filecheck() -> Callable[..., Result]:
    """`filecheck(checks, text, **options)` fails the test, with FileCheck's explanation, unless the text matches."""
    from pylit.pytest_plugin.fixture import assert_matches

    return assert_matches
