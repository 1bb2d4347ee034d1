"""Reading and writing time box files."""

from datetime import date

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pylit.model.errors import PylitError
from pylit.tiers import timebox
from pylit.tiers.timebox import Extension, Timebox
from tests.tiers.suites import box

BOX = Timebox("smoke", date(2026, 12, 25), date(2027, 3, 19), "why")
MORE = Extension(date(2027, 3, 20), date(2027, 4, 16), "more")


def read(folder, data):
    (folder / "a.timebox").write_bytes(data if isinstance(data, bytes) else data.encode())
    return timebox.read(str(folder / "a"))


@given(st.text())
@example("\"\"\"\r\n\x1b[31m <b>&amp; \\e ''' # %s \x7f\u2028\n<<<<<<< ours")
def test_any_reason_comes_back_unchanged(tmp_path, text):
    first = BOX._replace(reason=text, owner=text)
    second = first._replace(extensions=(MORE._replace(reason=text),))
    assert read(tmp_path, timebox.render(first)) == first
    assert read(tmp_path, timebox.render(second, timebox.render(first))) == second


@pytest.mark.parametrize(
    "source",
    [
        "# ask first\n" + box().replace('"why"', "'why'  # mine"),
        "# ask first\r\n" + box().replace("\n", "  # mine\r\n"),
        "\ufeff# ask first\n" + box(until='"2027/3/19"').rstrip() + " # mine",
        "# ask first\n" + box() + "extension = []  # mine\n",
    ],
)
def test_an_edited_box_is_read_and_keeps_its_comments(tmp_path, source):
    assert read(tmp_path, source) == BOX
    data = source.encode()
    for changed in (BOX._replace(extensions=(MORE,)), BOX._replace(link="x", reason="new", extensions=(MORE, MORE))):
        data = timebox.render(changed, data)
        assert read(tmp_path, data) == changed
        assert b"# ask first" in data and b"# mine" in data
    assert changed.due_date == MORE.until
    for fewer in (changed._replace(extensions=(MORE,)), changed._replace(extensions=())):
        data = timebox.render(fewer, data)
        assert read(tmp_path, data) == fewer


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        (box().replace("until", "<<<<<<< HEAD\nuntil"), 4, "merge conflict"),
        (box(until='"03/04/2027"'), 4, "2027-03-19"),
        (box(until="2026-03-19"), 4, "before it starts"),
        (box().replace("until", "untill"), 4, "Did you mean 'until'"),
        (box().replace("version = 1", "version = 2\nnovelty = 1"), 1, "Upgrade"),
        (box().replace('"why"', "why"), 5, "quotes"),
        (box() + "\n[[extension]]\non = 2027-03-20\nreason = 'x'\n", 7, "'until' is missing"),
        (box().replace("version = 1", 'version = "1"'), 1, "as in version = 1"),
        (box().replace("version = 1", "version = true"), 1, "as in version = 1"),
        ("", 1, "'version' is missing"),
    ],
)
def test_a_bad_box_is_reported_with_its_line(tmp_path, source, line, words):
    with pytest.raises(PylitError) as caught:
        read(tmp_path, source)
    assert (caught.value.line, words in str(caught.value)) == (line, True), caught.value
