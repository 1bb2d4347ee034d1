"""The shell's grammar."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pylit.model.plan import Glob, PlannedCommand, Redirect
from pylit.shell.parser import ShellSyntaxError, parse

PIECES = ["a", "2", " ", "'", '"', "\\", "*", "?", "|", "&", ";", "<", ">", "$", "\n", "\0", "é", "\udcff", "2>&1"]


@settings(max_examples=500)
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES)).map("".join)))
def test_any_text_gives_a_parse_or_a_located_error(text):
    try:
        line = parse(text)
    except ShellSyntaxError as error:
        assert 0 <= error.offset <= len(text) and error.cause
    else:
        assert bool(line) == bool(text.strip())
        assert all(command.words[0] for _, pipeline in line for command in pipeline)


@given(st.lists(st.text()))
def test_quoted_words_come_back_whole_and_are_no_globs(words):
    [(_, [command])] = parse(shlex.join(["tool", *words]))
    assert command.words[1:] == words
    assert "'" in "".join(words) or not any(isinstance(word, Glob) for word in command.words)


def test_structure():
    assert parse("a 1 2>&1|b <in x&&c;d") == [
        (
            ";",
            [
                PlannedCommand(["a", "1"], (), (Redirect("2>&", "1"),)),
                PlannedCommand(["b", "x"], (), (Redirect("<", "in"),)),
            ],
        ),
        ("&&", [PlannedCommand(["c"], ())]),
        (";", [PlannedCommand(["d"], ())]),
    ]


@pytest.mark.parametrize(
    ("text", "offset", "cause"),
    [
        ("echo 'a", 5, "unclosed quote: the ' has no partner"),
        ('echo a"b\\"', 6, 'unclosed quote: the " has no partner'),
        ("a |", 3, "a command must follow '|'"),
        ("a && ; b", 5, "a command must follow '&&', and not ';'"),
        ("a 2>", 4, "a file must follow '2>'"),
        ("| a", 0, "a command must come before '|'"),
        ("a > ''", 4, "an empty word cannot name a command or a file"),
        ("cat <<EOF", 4, "a here-document cannot be part of a RUN line"),
        ("a b\\", 3, "the line ends in a backslash that escapes nothing"),
    ],
)
def test_errors_name_the_place_and_the_cause(text, offset, cause):
    with pytest.raises(ShellSyntaxError) as caught:
        parse(text)
    assert (caught.value.offset, caught.value.cause) == (offset, cause)


def test_a_very_long_line():
    assert len(parse(" && ".join(["a 'b c' | d"] * 3000))) == 3000
