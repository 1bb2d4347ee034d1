"""Arbitrary bytes get a verdict or a message: never a traceback."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import filecheck
from filecheck.syntax.instructions import RegexError
from filecheck.syntax.regex import parse_regex
from tests.filecheck.generator import ATOMS, NOISE, ODD_SUFFIXES, REPEATS, generate, to_bytes
from tests.filecheck.harness import ours

BEYOND = ["[[@EACH]]", "[[@EXCEPT]]", "[[#<", "[[#%x,N:>=", "[[#!=1]]", "<=", "\\1", "[[:<:]]", "(?P<", "\n"]
FRAGMENTS = [to_bytes(text) for text in (*NOISE, *ATOMS, *REPEATS, *ODD_SUFFIXES, *BEYOND, "\nCHECK", "\nCHECK: ")]
REPEATED_GROUP = re.compile(rb"\)[*+{]")
soup = st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=3), max_size=14).map(b"".join)


@settings(max_examples=500)
@given(soup)
def test_regex_parser(source):
    try:
        assert parse_regex(source, fold=False).groups <= source.count(b"(")
    except RegexError as problem:
        assert str(problem)


@settings(max_examples=500)
@given(soup, st.binary(max_size=20), st.sampled_from(["llvm", "python"]))
def test_check_file(checks, text, dialect):
    result = filecheck.check(b"CHECK: " + checks, text, dialect=dialect)
    assert result.passed or result.message


def damaged(seed):
    rng = random.Random(seed)
    case = generate(seed)
    checks = case.checks.replace(b"==", rng.choice([b"==", b"<", b">=", b"!="]))
    checks = checks.replace(b"-NOT:", rng.choice([b"-NOT:", b": [[@EACH]]"]), 1).replace(
        b"-NOT:", b": [[@EXCEPT]]", seed % 2
    )
    for _ in range(rng.randrange(3)):
        at = rng.randint(0, len(checks))
        checks = checks[:at] + rng.choice([*FRAGMENTS, rng.randbytes(2)]) + checks[at + rng.randrange(3) :]
    return case._replace(checks=checks)


@pytest.mark.parametrize("dialect", ["llvm", "python"])
def test_damaged_files_are_explained(dialect, tmp_path):
    for seed in range(700):
        case = damaged(seed)
        if dialect == "python" and REPEATED_GROUP.search(case.checks):
            case = case._replace(input=case.input[:16])  # `re` may take exponential time on such a pattern
        got = ours(case._replace(args=(f"--dialect={dialect}", *case.args)), tmp_path, brief=True)
        assert got.code == 0 or (got.code in (1, 2) and got.message), case
