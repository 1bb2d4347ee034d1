"""Jobs that would not finish if time grew faster than their size, and the limits past which a file is refused."""

import re

import pytest

import filecheck
from filecheck.syntax.source import Options, canonical


def listing(count):
    return "".join(f"  %v{n + 1} = add i32 %v{n}, {n}\n" for n in range(count))


def test_fifty_thousand_next_lines():
    checks = "CHECK: %v1 \n" + "".join(f"CHECK-NEXT: %v{n + 1} = add\n" for n in range(1, 50_000))
    assert filecheck.check(checks, listing(50_000))
    assert filecheck.check(checks, listing(49_999)).line == 50_000


@pytest.mark.parametrize("pattern", ["%v{} = add", "[[X:%v[0-9]+]] = add {{{{.*}}}}%v{},", "add", "[[X{}:%v[0-9]+]] ="])
def test_two_thousand_dag_lines_in_reverse(pattern):
    checks = "".join(f"CHECK-DAG: {pattern.format(n)}\n" for n in range(2000, 0, -1))
    assert filecheck.check(checks, listing(2001))
    assert filecheck.check(checks, listing(1999)).code == 1


def test_large_input():
    text = listing(1000) * 100 + "the end 12345678\n"
    assert filecheck.check("CHECK: [[X:[a-z]+ [0-9]{8}]]", text).variables == {"X": "end 12345678"}
    assert filecheck.check("CHECK: %v1 {{(.|[[:space:]])*}}end", text)
    assert filecheck.check("CHECK-COUNT-2000: a{{[a-z]+}} i32", text.replace("\n", " "))


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("{{(a+)+b}}", "a" * 60 + "\nb"),
        ("[[X:(a|aa)+]]{{(a*)*[bc]}}", "a" * 3000),
        ("{{.*}}a{{.*}}a{{.*}}a{{.*}}a{{.*}}b", "b" + "a" * 3000),
        ("{{.*.*.*.*.*[bc]}}", "a" * 3000),
        ("{{.*.*.*.*.*}}[[#<5]]", "a7" * 1500),
        ("[[A:(a+)+]]b[[A]]c", "a" * 60 + "b" + "a" * 70 + "c"),
    ],
    ids=lambda value: value[:24],
)
def test_no_blow_up(pattern, text):
    assert filecheck.check(f"CHECK: {pattern}", text).code == 1


def test_several_wildcards_that_are_used_again_on_a_long_line():
    words = " ".join(f"w{n * 7919}" for n in range(300))
    result = filecheck.check("CHECK: [[A:.*]] [[B:.*]] [[C:.*]] = [[A]] [[B]] [[C]]", f"{words} a b c = a b c\n")
    assert result.variables == {"A": "a", "B": "b", "C": "c"}


def test_a_bound_or_a_back_reference_on_every_line():
    text = listing(20_000) + "  %v7 = add i32 %v7, 30000\n" + listing(10)
    assert filecheck.check("CHECK: [[X:%v[0-9]+]] = add i32 [[X]],", text).variables == {"X": "%v7"}
    assert filecheck.check("CHECK: , [[#N: >=20000]]", text).variables == {"N": 30_000}
    assert filecheck.check("CHECK: [[@EACH]] [[X:%v[0-9]+]], [[#<=30000]]", text).variables == {"X": "%v9"}
    assert "1 value is out" in filecheck.check("CHECK: [[@EACH]] , [[#<30000]]", text).message


def test_blanks_shrink_throughout_a_large_input():
    lines = [f"{' ' * (n % 7)}a\t{' ' * (n % 5)}b{' ' * (n % 4)}" for n in range(20_000)]
    text = "\n".join(lines).encode()
    assert canonical(text, Options()) == re.sub(rb"[ \t]+", b" ", text)


def test_a_huge_count_of_nothing():
    assert filecheck.check("CHECK-COUNT-2147483647: {{a*}}", "b")


@pytest.mark.parametrize(
    ("within", "past", "message"),
    [
        ("{{" + "(" * 1000 + "1" + ")" * 1000 + "}}", "{{" + "(" * 100_000 + "}}", "nested more than 1,000 deep"),
        ("[[#" + "add(0," * 200 + "1" + ")" * 200 + "]]", "[[#" + "(" * 100_000 + "]]", "nested more than 200 deep"),
        ("{{((1{0,100}){100})}}", "{{(((1{255}){255}){255})}}", "more than 200,000 states"),
        ("[[#" + "0+" * 10_000 + "1]]", "[[#%.99999999999u,1]]", "invalid precision"),
    ],
    ids=["groups", "expression", "repeats", "precision"],
)
def test_limits(within, past, message):
    assert filecheck.check(f"CHECK: {within}", "1")
    refused = filecheck.check(f"CHECK: {past}", "1")
    assert (refused.code, refused.line) == (2, 1)
    assert message in refused.message
