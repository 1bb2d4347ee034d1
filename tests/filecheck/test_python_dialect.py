"""`--dialect=python`: files written for PyPI's filecheck 1.x."""

import pytest

from filecheck import check
from tests.filecheck.harness import case, ours
from tests.support import BIN, run


@pytest.mark.parametrize(
    ("checks", "matching", "other"),
    [
        ("CHECK: rev{{\\d+}}", "rev31", "revd"),
        ("CHECK: {{(?:a|b)(?!c)}}", "ac bd", "ac bc"),
        ("CHECK: [[A:a.*?b]]\nCHECK: =[[A]]=", "ab b =ab=", "ab b =ab b="),
        ("CHECK: [[A:\\w+]], [[A]];", "é1, é1;", "é1, é2;"),
        ("CHECK: é\nCHECK: [[A:.]]!\nCHECK: [[A]]", "é ü! ü", "é ü! u"),
        ("CHECK: {{[[:digit:]]+[^,]*}}x", "1 x", "1\nx"),
        ("CHECK: {{\\V}} = op", "%a.b#1 = op", "a = op"),
        ("CHECK: a b{{ {2}c}}", "a \t b  c", "a b c"),
        ("CHECK: dense<[[1, 2]]>", "dense<[[1, 2]]>", "dense<[1, 2]>"),
        ("CHECK-NEXT: first\nCHECK-NEXT: second", "first\nsecond", "zero\nfirst\nsecond"),
        ("CHECK: a\nCHECK-NEXT: b", "a b\nb", "a b\n\nb"),
        ("CHECK: a\nCHECK-NEXT:  \nCHECK-NEXT: c", "a\nany\nc", "a\nc\n"),
        ("CHECK: a\nCHECK-EMPTY:\nCHECK-EMPTY:\n", "a\n", "a\nb\n"),
        ("CHECK-LABEL: func [[F:\\w+]]\nCHECK: call [[F]]", "func f\ncall f", "func f\ncall g"),
        ("CHECK: a\nCHECK-NOT: b c\nCHECK-DAG: d e", "a d  e", "a b  c d e"),
    ],
)
def test_dialect(checks, matching, other):
    assert check(checks, matching, dialect="python")
    assert check(checks, other, dialect="python").code == 1


def test_full_lines_and_unused_prefixes():
    assert check("A: a b", "  a  b \n", dialect="python", match_full_lines=True, prefixes=["A", "B"])
    assert not check("CHECK: a b", "a b c\n", dialect="python", match_full_lines=True)


def test_strict_full_lines_may_leave_out_the_blank_after_the_colon():
    def passes(text):
        return check("CHECK:   a", text, dialect="python", match_full_lines=True, strict_whitespace=True).passed

    assert [passes(" " * indent + "a") for indent in range(5)] == [False, False, True, True, False]


def test_no_arguments_is_a_pass_with_a_warning(tmp_path):
    done = run([BIN / "filecheck"], tmp_path, env={"FILECHECK_OPTS": "--dialect=python"}, input="a" * 200_000)
    assert done.returncode == 0
    assert "nothing was checked" in done.stderr
    assert run([BIN / "filecheck"], tmp_path, input="a").returncode == 2


def test_a_bad_expression_is_refused():
    assert check("CHECK: {{(?P<}}", "a", dialect="python").code == 2


def test_flags(tmp_path):
    assert ours(case("CHECK: {{\\d}}", "1", opts="--dialect=python"), tmp_path).code == 0
    assert ours(case("CHECK: {{\\d}}", "1", "--dialect=llvm", opts="--dialect=python"), tmp_path).code == 1
    rejected = ours(case("CHECK: a[[X:\\d*]]", "a", "--dialect=python", "--reject-empty-vars"), tmp_path)
    assert (rejected.code, rejected.message) == (1, "empty value captured for variable: X")
