"""Bounds such as `[[#<=512]]`, and budgets with `[[@EACH]]` and `[[@EXCEPT]]`."""

import pytest

from filecheck import check
from tests.filecheck.harness import case, llvm, ours

TILES = """\
CHECK: [[@EACH]]   {{[a-z0-9_]+}} scratch=[[#<=0]]
CHECK: [[@EXCEPT]] big_1 scratch=[[#<=512]]
CHECK: [[@EXCEPT]] big_2 scratch=[[#<=512]]
"""


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("n=[[#<=512]]", "n=512", "n=513"),
        ("n=[[#<512]]", "n=511", "n=512"),
        ("n=[[#>=2]]", "n=2", "n=1"),
        ("n=[[# > 2 ]]", "n=3", "n=2"),
        ("n=[[#!=2]]", "n=22", "n=2"),
        ("n=[[#<LIMIT+4]]", "n=13", "n=14"),
        ("n=[[#%d,<LIMIT-20]]", "n=-11", "n=-10"),
        ("n=[[#>LIMIT-20]]", "n=0", "n=x"),
        # The whole number is compared, never a part of it.
        ("[[#<=512]]", "512", "5120"),
        ("{{.*}}[[#<=512]] bytes", "x 120 bytes", "x 5120 bytes"),
        ("[[#<=512]]{{.*}}", "12x", "5120"),
        ("[[#%d,>0]]", "3", "-3"),
        ("tile-[[#%d,>0]]", "tile-3", "tile--3"),
        ("n=[[#<=0]]", "n=0", "n=0x400"),
        ("{{.*}}[[#<=500]]", "10x20", "0x400"),
        ("{{.*}}[[#<=500]]", "f00", "0xf00"),
        ("[[#%x,<16]]", "0xf", "0xff"),
        ("[[#%x,<16]]", "f", "1F"),
        ("size[[#%#X,>=0x10]]", "size0x1F", "size0xF"),
        ("[[#%.3u,<50]]", "042", "42"),
        ("{{a|b}} [[#>1]] [[#<1]]", "a 2 2\nb 2 0", "a 2 2\nb 1 0"),
    ],
)
def test_bound(pattern, matching, other):
    for dialect in ("llvm", "python"):
        assert check(f"CHECK: {pattern}", matching, defines={"LIMIT": 10}, dialect=dialect)
        assert check(f"CHECK: {pattern}", other, defines={"LIMIT": 10}, dialect=dialect).code == 1


def test_a_number_out_of_bounds_is_passed_over_and_the_next_captured():
    assert check("CHECK: at [[#%x,N: >0xf]]", "at 0\nat a\nat 1f\n").variables == {"N": 31}


def test_bound_under_not():
    assert check("CHECK-NOT: spills: [[#>0]]", "spills: 0\nspills: 00\n")
    assert check("CHECK-NOT: spills: [[#>0]]", "spills: 0\nspills: 10\n").code == 1


def test_digits_that_an_earlier_directive_matched_still_count():
    assert check("CHECK: 1\nCHECK-SAME: [[#<5]]", "14").line == 2


def test_budget_holds():
    assert check(TILES, "small scratch=0\nbig_1 scratch=372\nbig_2 scratch=0\n")


def test_every_offender_and_every_stale_exception_is_listed():
    result = check(TILES, "a scratch=4\nb scratch=0\nbig_1 scratch=600\nc scratch=128\nd scratch=16\n")
    assert (result.code, result.line) == (1, 1)
    for expected in (
        "4 values are out of bounds",
        "<input>:1:11: note: 4 is not <= 0\na scratch=4",
        "600 is not <= 512, the bound of its exception on line 2",
        "128 is not <= 0",
        "16 is not <= 0",
        "<checks>:2:8: error: CHECK: [[@EXCEPT]] stale exception",
        "<checks>:3:8: error: CHECK: [[@EXCEPT]] stale exception",
    ):
        assert expected in result.explanation
    assert "b scratch" not in result.explanation


def test_a_stale_exception_alone_fails_on_its_line():
    result = check(TILES, "a scratch=0\nbig_1 scratch=372\n")
    assert (result.code, result.line) == (1, 3)


def test_each_must_match_once():
    assert check("CHECK: [[@EACH]] scratch=[[#<=0]]", "scratch: 0\n").line == 1


def test_each_sees_every_match_on_a_line_and_every_bound():
    assert "2 values" in check("CHECK: [[@EACH]] v=[[#<5]]", "v=1 v=7 v=9\n").message
    assert "2 values" in check("CHECK: [[@EACH]] [[#<5]]/[[#>5]]", "1/9\n7/2\n").message
    assert check("CHECK: [[@EACH]] {{^}}v[[#<5]]", "v1v7\n")


@pytest.mark.parametrize("dialect", ["llvm", "python"])
def test_equality_is_a_bound_in_a_budget(dialect):
    checks = "CHECK: [[@EACH]] n=[[#==0]]\nCHECK: [[@EXCEPT]] big n=[[#==8]]\n"
    assert check(checks, "a n=0\nbig n=8\n", dialect=dialect)
    assert "4 is not == 0" in check(checks, "a n=0\nb n=4\nbig n=8\n", dialect=dialect).explanation
    assert not check(checks, "a n=0\nbig n=80\n", dialect=dialect)


@pytest.mark.parametrize("dialect", ["llvm", "python"])
@pytest.mark.parametrize(
    ("pattern", "odd", "complaint"),
    [
        ("n=[[#N:<=16]]", "n=0x400", "0x400 is not a number in the format %u"),
        ("[[#<=16]] B", "0xf00 B", "0xf00 is not a number in the format %u"),
        ("n=[[#%x,<=16]]", "n=1FF", "1FF is not a number in the format %x"),
    ],
)
def test_each_does_not_overlook_a_number_in_another_format(pattern, odd, complaint, dialect):
    assert complaint in check(f"CHECK: [[@EACH]] {pattern}", f"n=0 B\n{odd}\n", dialect=dialect).explanation


def test_each_scans_the_stretch_of_a_not():
    checks = "CHECK: begin\nCHECK: [[@EACH]] n=[[#<5]]\nCHECK: end\n"
    assert check(checks, "n=9 begin n=1 end n=9")
    assert not check(checks, "begin n=1 n=9 end")
    assert not check(checks, "n=1 begin end n=1")
    assert not check("CHECK: [[@EACH]] n=[[#<5]]\nCHECK-DAG: end\n", "n=9 n=1 end")


def test_limits_can_come_from_the_input():
    checks = "CHECK: limit [[#L:]]\nCHECK: [[@EACH]] n=[[#<=L]]\n"
    assert check(checks, "limit 8\nn=8\n")
    assert "9 is not <= 8" in check(checks, "limit 8\nn=9\n").explanation
    assert check("CHECK: [[@EACH]] n=[[#<=L]]", "n=1").message == "undefined variable: L"


def test_offenders_are_marked_in_the_dump(tmp_path):
    got = ours(case("CHECK: [[@EACH]] n=[[#<5]]\n", "n=1\nn=77\n"), tmp_path)
    assert "       2: n=77 \neach:1       !~  error: 77 is not < 5\n" in got.text


@pytest.mark.parametrize(
    "checks",
    [
        "CHECK: [[@EXCEPT]] a",
        "CHECK: [[@EACH]]",
        "CHECK: a [[@EACH]]",
        "CHECK-NOT: [[@EACH]] a",
        "CHECK-COUNT-2: [[@EACH]] a",
        "CHECK: [[@EACH]] a\nCHECK: a\nCHECK: [[@EXCEPT]] a",
        "CHECK-LABEL: [[#<5]]",
        "CHECK: [[#<]]",
        "CHECK: [[#<>1]]",
        "CHECK: {{(a)\\1}}[[#<1]]",
    ],
)
def test_misuse_is_refused(checks):
    assert check(checks, "a").code == 2


def test_literal_keeps_a_marker_as_text():
    assert check("CHECK{LITERAL}: [[@EACH]] a", "[[@EACH]] a")
    assert not check("CHECK{LITERAL}: [[@EACH]] a", "a")


def test_llvm_refuses_all_of_it(tmp_path, llvm_bin):
    for checks in (*TILES.splitlines(), *(f"CHECK: [[#{sign}1]]" for sign in ("<", "<=", ">", ">=", "!="))):
        assert llvm(case(checks, "1"), tmp_path, llvm_bin / "FileCheck").code == 2
