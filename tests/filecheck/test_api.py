"""`filecheck.check`, and the trace that tools are built on."""

import pytest

import filecheck
from filecheck.match.engine import match
from filecheck.syntax.checkfile import read_checks
from filecheck.syntax.source import Options


def test_a_pass_is_true_and_has_the_variables():
    result = filecheck.check("A: [[R:r.]] = [[#N:LOW+1]]", b"r7 = 6", prefixes="A", defines={"LOW": 5, "S": "é"})
    assert result
    assert result[:4] == (0, None, "", "")
    assert result.variables == {"R": "r7", "N": 6, "LOW": 5, "S": "é"}


def test_a_failure_is_false_and_explains_itself():
    result = filecheck.check("\nCHECK: b", "a", checks_name="t.mlir", text_name="output")
    assert not result
    assert repr(result) == "<filecheck failed on line 2: CHECK: expected string not found in input>"
    assert result.explanation.startswith("t.mlir:2:8: error: CHECK: expected string not found in input\n")
    assert "output:1:1: note: scanning from here" in result.explanation


@pytest.mark.parametrize(
    ("checks", "text", "option"),
    [
        ("CHECK: b", "abc", {"match_full_lines": True}),
        ("CHECK: a b", "a  b", {"strict_whitespace": True}),
        ("CHECK: a", "A", {"ignore_case": True}),
        ("CHECK: a", "a bad", {"implicit_check_not": ["bad"]}),
        ("CHECK: a\nNB: CHECK: b", "a", {"comment_prefixes": "NB"}),
        ("CHECK-NOT: a", "", {"allow_empty": True}),
        ("CHECK: [[#N]]", "-3", {"defines": {"N": -3}}),
        ("CHECK-DAG: a\nCHECK-DAG: a", "a", {"allow_deprecated_dag_overlap": True}),
        ("CHECK: [[X:a]]\nCHECK-LABEL: b\nCHECK: [[X]]", "a b a", {"enable_var_scope": True}),
        ("CHECK: {{\\d}}", "1", {"dialect": "python"}),
    ],
)
def test_each_option_turns_a_verdict(checks, text, option):
    assert filecheck.check(checks, text).passed != filecheck.check(checks, text, **option).passed


def test_bad_checks_are_a_result_and_bad_calls_an_exception():
    assert filecheck.check("A: a", "a", prefixes=["A", "B"]).code == 2
    assert filecheck.check("A: a", "a", prefixes=["A", "B"], allow_unused_prefixes=True)
    with pytest.raises(ValueError, match="dialect"):
        filecheck.check("CHECK: a", "a", dialect="perl")
    with pytest.raises(TypeError):
        filecheck.check("CHECK: a", None)


def test_the_trace_says_what_matched_where():
    checks = read_checks("c", b"CHECK: x=[[X:.]]\nCHECK-NOT: no\nCHECK: y\nCHECK: [[X]]{{!+}}\n", Options())
    verdict = match(checks, b"x=1 y 2!", trace=True)
    assert [(step.directive.line, step.outcome, step.lo, step.span) for step in verdict.steps] == [
        (1, "matched", 0, (0, 3)),
        (3, "matched", 3, (4, 5)),
        (2, "absent", 3, (3, 3)),
        (4, "missing", 5, (5, 5)),
    ]
    [failure] = verdict.failures
    assert failure.strings == {b"X": b"1"}
    pieces = failure.directive.pattern.pieces
    assert [checks.source.text[piece.start : piece.end] for piece in pieces] == [b"[[X]]", b"{{!+}}"]
    assert [step.outcome for step in match(checks, b"x=1 y 2!").steps] == ["missing"]
