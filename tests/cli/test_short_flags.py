"""A flag may be shortened, and a flag that came later does not take a short form from an older one."""

import pytest

from pylit.cli import run
from pylit.cli._parser import CommandParser
from pylit.model.errors import PylitError


def read(*words):
    parser = CommandParser("run", "")
    run.add_arguments(parser)
    return parser.read(list(words))


def test_a_short_form_keeps_its_meaning():
    assert read("--bu=never").builtin_tools == read("--b", "never").builtin_tools == "never"
    assert read("--bud").budgets
    assert read("--", "--bu").paths == ["--bu"]
    with pytest.raises(PylitError, match="ambiguous"):
        read("--max", "1")
