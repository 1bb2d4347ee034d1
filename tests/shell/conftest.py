"""A shell to run lines in."""

import pytest

from tests.shell.support import Runner


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "checks").write_text("CHECK: hello\n")
    return Runner(tmp_path)
