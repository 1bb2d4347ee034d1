"""The marks on a failed check and on its input."""

from filecheck import check
from filecheck.arguments import parse_arguments
from pylit.model.outcome import CheckCall
from pylit.report.excerpts import excerpts_of


def excerpts(tmp_path, checks, text, line, *args, options=""):
    (file := tmp_path / "checks").write_bytes(checks)
    parsed = parse_arguments([*options.split(), str(file), *args]).options
    return excerpts_of(CheckCall(str(file), text, 1, vars(parsed), line, "the message"))


def marks(lines):
    return [(line.number, line.mark, line.check) for line in lines if line.mark]


def test_a_forbidden_match_is_marked_under_the_calls_own_options(tmp_path):
    checks, text = b"A: one\r\nA-NOT: TWO\r\nA: three\r\n", b"  one\r\n\xff\ttwo\r\nthree"
    shown = excerpts(tmp_path, checks, text, 2, "--check-prefix=A", options="--ignore-case")
    assert marks(shown.checks) == [(1, "ok", 1), (2, "bad", 2), (3, "ok", 3)]
    assert marks(shown.input) == [(1, "ok", 1), (2, "bad", 2), (3, "ok", 3)]
    assert [line.text for line in shown.input] == ["  one", "\\xff\ttwo", "three"]


def test_a_match_on_the_wrong_line_and_the_values_of_variables(tmp_path):
    shown = excerpts(tmp_path, b"CHECK: a\nCHECK-NEXT: c\n", b"a\nb\nc\n", 2)
    assert (shown.input[2].mark, shown.input[2].note) == ("bad", "check line 2: match on wrong line")
    shown = excerpts(tmp_path, b"CHECK: [[R:r[0-9]]]\nCHECK: use [[R]]\n", b"r1\nuse r2\n", 2)
    assert shown.checks[1].note == 'the message\nwith "R" equal to "r1"'


def test_a_long_input_is_cut_down_to_where_the_search_began(tmp_path):
    text = b"".join(b"line %d\n" % n for n in range(1, 5001)) + b"x" * 100_000
    numbers = [line.number for line in excerpts(tmp_path, b"CHECK: line 4000\nCHECK: line 17{{$}}\n", text, 2).input]
    assert 4000 in numbers
    assert len(numbers) < 200


def test_a_check_file_that_changed_after_the_call_marks_no_input(tmp_path):
    shown = excerpts(tmp_path, b"CHECK: a\nCHECK: b\n", b"a\nb\n", 2)
    assert (marks(shown.checks), marks(shown.input)) == ([(2, "bad", 2)], [])


def test_the_highlighted_line_is_the_nearest_miss_of_the_hint(tmp_path):
    checks, text = b"CHECK: call @f({{.*}}, i32 {{[0-9]+}})\n", b"x\ncall @g((.*), i32 ([0-9]+))\ncall @f(0, i64 1)\n"
    assert "the nearest miss for check line 1 is input line 3" in check(checks, text).explanation
    assert "possible intended match" not in check(checks, text).explanation, "LLVM's guess is line 2"
    assert [line.number for line in excerpts(tmp_path, checks, text, 1).input if line.mark == "guess"] == [3]
