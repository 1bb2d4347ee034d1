"""Substitutions, and paths that stay one word."""

import re
import shlex
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pylit.model.errors import PylitError
from pylit.script.defaults import default_substitutions
from pylit.script.protect import protect, restore
from pylit.script.substitution import Expander, required_text
from tests.script.support import expanded


def test_the_directory_of_temporary_files_is_kept_from_lit_18():
    assert expanded("RUN: %T/x %/T %:T") == ["/src/dir/Output/x /src/dir/Output src/dir/Output"]
    assert expanded("RUN: grep %Type %T0") == ["grep %Type %T0"]


def test_the_defaults_as_values_give_what_the_defaults_give():
    paths = "/a b/c@d&e.c", "/o/t.c"
    values = tuple(default_substitutions(*paths))
    line = " ".join(each.pattern for each in values)
    assert Expander(values, ()).expand(line) == Expander((), (), paths=paths).expand(line)
    assert "%" not in Expander(values, ()).expand(line)


@given(st.text(st.characters(max_codepoint=300), min_size=1), st.sampled_from(["", "'", '"']))
def test_a_protected_path_is_one_word_bare_or_quoted(path, quote):
    assert [restore(word) for word in shlex.split(quote + protect(path) + quote)] == [path]


def test_a_path_is_not_substituted_into():
    assert expanded("RUN: %s", root="/100%t %%", recursion_limit=5) == ["/100%t %%/dir/a.c"]


def test_filecheck_and_python_are_defined():
    assert expanded("RUN: %python x | %FileCheck") == [f"{sys.executable} x | FileCheck"]
    assert expanded("RUN: %py3 %python", substitutions=[("%py3", "%python"), ("%python3", "")]) == [
        f"{sys.executable} {sys.executable}"
    ]


def test_filecheck_and_python_leave_the_suites_meaning_and_longer_words_alone():
    suite = [("%python", "mine"), ("%FileCheck", "check"), ("%late", "%python %FileCheck")]
    assert expanded("RUN: %python %FileCheck %late", substitutions=suite) == ["mine check /src/dirython %FileCheck"]
    assert expanded("RUN: %pythonic %FileCheck-2 %%python") == ["/src/dirythonic %FileCheck-2 %python"]


def test_a_literal_substitution_is_not_a_regular_expression():
    assert expanded("RUN: %c++ %cc", substitutions=[("%c++", r"g\1", True)]) == [r"g\1 %cc"]


def test_a_case_and_the_suite_may_use_each_other():
    options = {"variant": (("cc", "%gcc"), ("gpu", "g1")), "substitutions": [("%gcc", "gcc -m%{gpu}")]}
    assert expanded("DEFINE: %{x} = %{cc}\nRUN: %{x} %if gpu=g1 %{%t%}", **options) == [
        "gcc -mg1 /src/dir/Output/a.c._25_gcc.g1.case/a.c.tmp"
    ]
    with pytest.raises(PylitError, match="set by RUN-EACH"):
        expanded("REDEFINE: %{gpu} = x\nRUN: x", **options)


@pytest.mark.parametrize("substitution", [("%a(", "b"), ("%a", r"\2", False, True), ("%a", r"\g<x>", False, True)])
def test_a_malformed_substitution_is_named(substitution):
    with pytest.raises(PylitError, match=r"substitution for '%a.?' is malformed"):
        expanded("RUN: x", substitutions=[substitution])


def test_runaway_expansion_ends_with_a_message():
    with pytest.raises(PylitError, match=r"a.c:2: substitutions are still expanding after 4 passes"):
        expanded("DEFINE: %{a} = x%{a}\nRUN: %{a}", recursion_limit=3)
    with pytest.raises(PylitError, match="too long"):
        expanded("DEFINE: %{a} = " + "%{a}" * 100 + "x" * 4000 + "\nRUN: %{a}", recursion_limit=1000)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [(r"(?<!(\.|-|/))\bld\.lld\b(?!(-|\.))", "ld.lld"), (r"%\bclang\+\+", "clang++"), ("abc?d", "ab"), ("a|b", "")],
)
def test_the_required_text_of_a_pattern(pattern, text):
    assert required_text(pattern) == text


ATOMS = r"a b ab { } \. . \b \x61 \141 [ab] []a(] [^]|] \( (a|b) (?:ab) (?!b) (?i:A) | ^ (?#[)"
atom = st.tuples(st.sampled_from(ATOMS.split()), st.sampled_from(["", "", "", "?", "*", "+?", "{0}", "{,2}", "{}"]))


@settings(max_examples=500)
@given(st.lists(atom.map("".join), max_size=4).map("".join), st.text("ab.({}", max_size=8))
def test_every_match_holds_the_required_text(pattern, text):
    try:
        matches = list(re.finditer(pattern, text + "aab{}ab.(b"))
    except re.error:
        return
    assert all(required_text(pattern) in match[0] for match in matches)
