"""The builtins as programs, written once."""

import pytest

from pylit.builtins import programs


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    """The directory of pylit's own programs."""
    folder = tmp_path_factory.mktemp("tools")
    programs.install(str(folder))
    return folder
