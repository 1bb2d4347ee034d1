"""A damaged result file is refused with a message that names it."""

import json

import pytest

from pylit.model.errors import PylitError
from pylit.report import result_file
from tests.support import REPO


@pytest.mark.parametrize(
    ("part", "key", "value", "words"),
    [
        ("run", "id", "\ud800", "not a character"),
        ("test", "output", "a\udbffb", "not a character"),
        ("run", "start", float("nan"), "'start' is nan"),
        ("run", "day", "soon", "'day' is not a date"),
        ("test", "elapsed", 1e9, "'elapsed' is 1e+09"),
        ("test", "elapsed", float("inf"), "'elapsed' is inf"),
        ("test", "start", -1, "'start' is -1"),
        ("test", "repeat", 2**70, "'repeat' is out of range"),
        ("test", "setup", {"lane": 1}, "'lane'"),
    ],
)
def test_an_impossible_value_is_named(tmp_path, part, key, value, words):
    document = json.loads((REPO / "tests/stored/version-2/gpu.json").read_text())
    (document["run"] if part == "run" else document["tests"][0])[key] = value
    (tmp_path / "bad.json").write_text(json.dumps(document))
    with pytest.raises(PylitError, match=r"bad\.json.*is damaged") as raised:
        result_file.read(str(tmp_path / "bad.json"))
    assert words in str(raised.value)


def test_a_nul_in_a_path_is_read_as_an_escape(tmp_path):
    document = json.loads((REPO / "tests/stored/version-2/gpu.json").read_text())
    document["tests"][0]["file"] = "a\0b"
    (tmp_path / "odd.json").write_text(json.dumps(document))
    assert result_file.read(str(tmp_path / "odd.json")).records[0].test.file == "a\\x00b"
