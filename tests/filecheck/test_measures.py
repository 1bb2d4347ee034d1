"""Which numbers the bounds of a check file measure."""

import random

import pytest

from filecheck.match.engine import match
from filecheck.measures import readings_of
from filecheck.syntax.checkfile import read_checks
from filecheck.syntax.source import Options


def check(checks, text, **flags):
    options = Options()
    vars(options).update(flags)
    return match(read_checks("checks", checks.encode(), options), text.encode())


def measured(checks, text, **flags):
    readings = readings_of(check(checks, text, **flags))
    return [f"{each.line}: {each.name}, {each.value} {each.comparison} {each.limit}" for each in readings]


BUDGET = "CHECK: [[@EACH]] k {{.+}} s=[[#<=0]]\nCHECK: [[@EXCEPT]] k big s=[[#<=8]]\n"
CASES = {
    "no bound": ("CHECK: a [[#N:]]\nCHECK: [[#N+1]]", "a 1 2", []),
    "a pass": ("CHECK: v: [[#<=64]]", "v: 40", ["1: v: #, 40 <= 64"]),
    "a failure": ("CHECK: v: [[#<=64]]", "v: 70\nv: 80", ["1: v: #, 70 <= 64"]),
    "a number that was passed over": ("CHECK: v: [[#<=64]]", "v: 70\nv: 8", ["1: v: #, 8 <= 64"]),
    "the line that a NEXT asks for": ("CHECK: a\nCHECK-NEXT: v [[#<9]]", "a\nv 70\nv 8", ["2: v #, 70 < 9"]),
    "no such line": ("CHECK: v: [[#<=64]]", "w: 1", []),
    "a limit from a variable": ("CHECK: a [[#N:]]\nCHECK: b [[#N:<=N+4]]", "a 10 b 12", ["2: b #, 12 <= 14"]),
    "two bounds": ("CHECK: v=[[#<9]] s=[[#>1]]", "v=3 s=4", ["1: v=# s=_, 3 < 9", "1: v=_ s=#, 4 > 1"]),
    "formats": ("CHECK: [[#%#x,<=0x100]] [[#%d,>=-4]]", "0xff -3", ["1: # _, 255 <= 256", "1: _ #, -3 >= -4"]),
    "the wrong format": ("CHECK: [[@EACH]] s=[[#<=512]]", "s=0x400", []),
    "a dump of digits": ("CHECK: [[#>0]]", "9" * 5000, []),
    "a count": ("CHECK-COUNT-2: r[[#<4]]", "r1 r2 r3", ["1: r#, 1 < 4", "1: r#, 2 < 4"]),
    "overlapping DAGs": ("CHECK-DAG: r[[#<4]]\nCHECK-DAG: r[[#<5]]", "r1 r2", ["1: r#, 1 < 4", "2: r#, 2 < 5"]),
    "a NOT": ("CHECK-NOT: r[[#>3]] =", "r1 = r9\nr3 = 0\nr2 = 0", ["1: r# =, 3 <= 3"]),
    "a NOT that fails": ("CHECK-NOT: n [[#!=2]]", "n 2 n 5 n 2", ["1: n #, 5 == 2"]),
    "a NOT with two bounds": ("CHECK-NOT: [[#>3]],[[#>3]]", "9,1", []),
    "a variable": ("CHECK: k [[K:[a-z]+]] {{.*}} lds=[[#<=9]]", "k wide at 0x7f lds=4", ["1: wide lds=#, 4 <= 9"]),
    "labels": (
        "CHECK-LABEL: f:\nCHECK: v [[#<9]]\nCHECK-LABEL: g:\nCHECK: v [[#<9]]",
        "f:\nv 1\ng:\nv 2",
        ["2: f: v #, 1 < 9", "4: g: v #, 2 < 9"],
    ),
    "an exception": (BUDGET, "k a s=0\nk big s=6", ["2: k big s=#, 6 <= 8", "1: k a s=#, 0 <= 0"]),
    "over an exception": (BUDGET, "k a s=1\nk big s=9", ["1: k a s=#, 1 <= 0", "2: k big s=#, 9 <= 8"]),
    "an exception with no bound": ("CHECK: [[@EACH]] s=[[#<=0]]\nCHECK: [[@EXCEPT]] big", "big s=6", []),
    "an undefined variable": ("CHECK: [[@EACH]] s=[[#<=N]]", "s=6", []),
}


@pytest.mark.parametrize(("checks", "text", "expected"), CASES.values(), ids=CASES)
def test_what_is_measured(checks, text, expected):
    assert measured(checks, text) == expected


@pytest.mark.parametrize(
    ("checks", "values"),
    [
        ("CHECK: [[@EACH]] s=[[#<=9]]\nCHECK: end [[#<9]]", [1, 2, 4]),
        ("CHECK-COUNT-3: s=[[#<=9]]\nCHECK: end [[#<9]]", [1, 2, 4]),
        ("CHECK-NOT: s=[[#>9]]", []),  # 2 is not the worst
        ("CHECK-NOT: b s=[[#>9]]", [3]),
        ("CHECK: [[@EACH]] b s=[[#<=0]]\nCHECK: [[@EXCEPT]] s=[[#<=9]]", [1, 2]),  # 3 is not over budget
    ],
)
def test_a_sample_has_the_first_matches_of_each_directive_and_no_wrong_number(checks, values):
    readings = readings_of(check(checks, "a s=1\nb s=2\nb s=3\nend 4"), most_matches=2)
    assert sorted(reading.value for reading in readings) == values


def test_the_subject_is_the_string_variables_or_else_the_match():
    checks = "CHECK: k [[K:[a-z]+]] on [[GPU:gfx[0-9]+]] s=[[#S:<=9]]\nCHECK: k {{.*}} s=[[#<=9]]"
    readings = readings_of(check(checks, "k a on gfx90 s=1\nthe k   b s=2 too"))
    assert [reading.subject for reading in readings] == ["a gfx90", "k b s=2"]


@pytest.mark.parametrize("flags", [{"ignore_case": True}, {"python_dialect": True}])
def test_other_ways_of_matching_measure_too(flags):
    assert measured(BUDGET, "k a s=0\nk big s=6\n", **flags) == CASES["an exception"][2]


def test_the_python_dialect_allows_a_bound_in_a_label():
    assert measured("CHECK-LABEL: e\nCHECK-LABEL: f [[#<9]]", "e\nf 1", python_dialect=True) == ["2: f #, 1 < 9"]


def test_a_budget_fails_just_if_a_reading_breaks_its_bound():
    generator = random.Random(1)
    verdicts = set()
    for _ in range(300):
        rules = ["[[@EACH]] k {{.}}", "[[@EXCEPT]] k a", "[[@EXCEPT]] k {{[ab]}}"]
        checks = "".join(f"CHECK: {rule} s=[[#<={generator.randrange(6)}]]\n" for rule in rules)
        lines = [f"k {generator.choice('abc')} s={generator.randrange(6)}" for _ in range(3)]
        verdict = check(checks, "\n".join(["k a s=0", *lines]))  # the first line keeps both exceptions in use
        assert all(reading.is_within_bound for reading in readings_of(verdict)) == verdict.passed, (checks, lines)
        verdicts.add(verdict.passed)
    assert verdicts == {True, False}
