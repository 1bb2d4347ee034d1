"""Reading a test's directives, however its file was saved."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pylit.model.errors import PylitError
from pylit.script.directives import KEYWORDS, features_used, has_run_line, parse, variants
from pylit.script.eligibility import expected_to_fail, unsupported_attempt
from pylit.script.scan import scan
from pylit.script.substitution import commands
from tests.script.support import expanded, make_test

TEXT = "// RUN: one \\\n// RUN:   two %(line)\n// REQUIRES: a\n; RUN: three\n"


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", " \t\n").encode(),
        TEXT.rstrip().encode(),
        (TEXT + "café\n").encode("latin-1"),
    ],
    ids=["plain", "BOM", "CRLF", "trailing blanks", "no final newline", "Latin-1"],
)
def test_how_a_file_was_saved_changes_nothing(data):
    assert expanded(data) == ["one    two 2", "three"]
    assert [step.line for step in parse(data, "t").steps] == [1, 4]


def test_a_command_keeps_bytes_that_are_not_utf8():
    assert expanded(b"RUN: echo caf\xe9")[0].encode("utf-8", "surrogateescape") == b"echo caf\xe9"


@pytest.mark.parametrize("codec", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_wide_encoding_is_found_and_named(codec):
    assert has_run_line(TEXT.encode(codec))
    with pytest.raises(PylitError, match=f"t:1: the test is in {codec[:6].upper()}"):
        parse(TEXT.encode(codec), "t")


@pytest.mark.parametrize("text", ["RUN: x", "\ufeffRUN: x", "//RUN: x", "--RUN: x", "-RUN: x", "RERUN: x\n# RUN: y"])
def test_a_run_line_starts_a_word(text):
    assert has_run_line(text.encode())


@pytest.mark.parametrize("text", ["", "RERUN: x", "DRY-RUN: x", "A_RUN: x", "run: x", "RUN x"])
def test_other_text_is_not_a_test(text):
    assert not has_run_line(text.encode())
    assert not has_run_line(text.encode("utf-16"))


def test_scan_takes_the_first_keyword_of_each_line():
    assert list(scan(b"x B: 1 A: 2\n\nAA:3\r\n", ["A:", "B:"])) == [(1, "B:", " 1 A: 2"), (3, "A:", "3")]


@pytest.mark.parametrize(
    ("text", "line", "cause", "hint"),
    [
        ("nothing", 1, "no RUN: line", "Add one"),
        ("\n// run: x", 2, "no RUN: line", "'run:' as 'RUN:'"),
        ("\n// RUN x", 2, "no RUN: line", "'RUN' as 'RUN:'"),
        ("RUN-EACH: a = 1", 1, "no RUN: line", "Add one"),
        ("\nOF THE BACKEND.\nRUN: x", 2, "before this 'END.'", "move the RUN:"),
        ("RUN: true\rRUN: false\r", 1, "CR alone", "LF"),
        ("RUN: a \\\nRUN: b \\", 2, "not continued", "remove the '\\'"),
        ("RUN: a \\\nDEFINE: %{a} = b\nRUN: c", 1, "not continued", "starts with RUN:"),
        ("RUN: x\nXFAIL: a && \\", 2, "not continued", "starts with XFAIL:"),
        ("RUN: x\nXFAIL: a \\\nXFAIL:", 3, "is empty", "Remove it"),
        ("RUN: x\nREQUIRES: a b", 2, "expected '||', '&&' or the end, but found 'b'", "Join features"),
        ("RUN: x\nREQUIRES: a & b", 2, "found '&'", "Write '&&'"),
        ("RUN: x\nREQUIRES: (a", 2, "found the end", "Join features"),
        ("RUN: x\nREQUIRES: *", 2, "found '*'", "Only XFAIL:"),
        ("RUN: x\nXFAIL: *-linux", 2, "found '*'", "target={{.*}}"),
        ("RUN: x\nUNSUPPORTED: {{a{1,2} }}", 2, "found '{'", "a comma ends it"),
        ("RUN: x\nUNSUPPORTED: {{[}}", 2, "bad feature '{{[}}'", "regular expression"),
        ("RUN: x\nALLOW_RETRIES: two", 2, "whole number", "ALLOW_RETRIES: 2"),
        ("RUN: x\nALLOW_RETRIES: 1\nALLOW_RETRIES: 1", 3, "on line 2", "Keep one"),
        ("RUN: x\nDEFINE: %{a}", 2, "no '='", "%{name} = value"),
        ("RUN: x\nDEFINE: a = 1", 2, "'a' cannot be the name", "%{name} = value"),
        ("RUN: x\nDEFINE: %{a} =\nDEFINE: %{a} =", 3, "already defined", "REDEFINE:"),
        ("DEFINE: %{flags} =\nREDEFINE: %{flag} =\nRUN: x", 2, "not defined", "'%{flags}'"),
        ("\nRUN: %if a b", 2, "no '%{'", "%if feature %{"),
        ("\nRUN: %if a %{ b", 2, "%if has no '%}'", "%if feature %{"),
        ("\nRUN: %if a %{ b %} %else c", 2, "%else has no '%{'", "%else %{"),
        ("\nRUN: %if a b %{ c %}", 2, "bad condition 'a b'", "Join features"),
        ("RUN: x\nRUN-EACH: a, b", 2, "no '='", "gpu = gfx90a"),
        ("RUN: x\nRUN-EACH: %{a} = b", 2, "not '%{a}'", "gpu = gfx90a"),
        ("RUN: x\nRUN-EACH: a = 1,,2", 2, "empty value", "gpu = gfx90a"),
        ("RUN: x\nRUN-EACH: lane = next", 2, "cannot give 'lane'", "another name"),
        ("RUN: x\nRUN-EACH: a = 1, 1", 2, "'1' twice", "Remove one"),
        ("RUN: x\nRUN-EACH: a = 1\nRUN-EACH: a = 2", 3, "second time", "once"),
        ("RUN: x\nRUN-EACH: a = 1, \\", 2, "not continued", "starts with RUN-EACH:"),
        ("".join(f"RUN-EACH: {n} = 0,1,2,3,4,5,6,7,8,9\n" for n in "abcde"), 5, "100000 cases", "Split"),
    ],
)
def test_a_bad_directive_has_its_line_its_cause_and_a_next_step(text, line, cause, hint):
    test = make_test()
    with pytest.raises(PylitError) as caught:
        script = parse(text.encode(), test.file)
        unsupported_attempt(script, test)
        commands(script, test)
    assert (caught.value.file, caught.value.line) == (test.file, line)
    assert cause in caught.value.cause
    assert hint in caught.value.hint


def test_run_each_lines_multiply_and_continue():
    script = parse(b"RUN-EACH: gpu = a, \\\nRUN-EACH: b\nNO-RUN-EACH: RUN: x\nRUN-EACH: opt=-O0,-O2 -g", "t")
    assert [" ".join(map("=".join, variant)) for variant in variants(script.axes)] == [
        "gpu=a opt=-O0",
        "gpu=a opt=-O2 -g",
        "gpu=b opt=-O0",
        "gpu=b opt=-O2 -g",
    ]


def test_features_used(tmp_path):
    (tmp_path / "t").write_text("REQUIRES: a && !(b || t={{.*}})\nXFAIL: *, c\nUNSUPPORTED: d\nEND.\nXFAIL: e")
    assert features_used(str(tmp_path / "t")) == {"a", "b", "t={{.*}}", "c", "d"}


def test_no_depth_is_too_deep():
    condition = "!(" * 3001 + "a" + ")" * 3001
    assert expanded(f"RUN: %if {condition} %{{{'%if true %{' * 1100}x{'%}' * 1100}%}}") == ["x"]


WORDS = ["%if ", "%{", "%}", "%else", "%{a}", "%{a}=", "%s", "%(line+", "%%", "{{", "}}", "&&", *"a1 \\,=()[!*%\r\0"]
piece = st.sampled_from(WORDS).map(str.encode) | st.binary(max_size=2)
line = st.tuples(st.sampled_from(KEYWORDS).map(str.encode), st.lists(piece, max_size=6).map(b"".join)).map(b"".join)


@settings(max_examples=400)
@given(st.lists(line, max_size=4))
def test_any_text_gives_commands_or_a_located_error(lines):
    data, test = b"\n".join([b"RUN: x", *lines]), make_test(recursion_limit=3)
    try:
        script = parse(data, test.file)
        expected_to_fail(script, test)
        unsupported_attempt(script, test)
        first = commands(script, test)[0]
    except PylitError as error:
        assert error.file == test.file and 1 < error.line <= data.count(b"\n") + 1 and error.hint
    else:
        assert first == ("x", 1)
