"""Generated cases: against LLVM's binary, and between the ways of searching."""

import os

from filecheck.match import automaton, bulk, finder, search
from filecheck.match.engine import match
from filecheck.syntax import checkfile, next_lines
from filecheck.syntax.source import CannotCheck, Options
from tests.filecheck.generator import Maker, compare, generate
from tests.filecheck.harness import ours

CASES = int(os.environ.get("PYLIT_TESTS_CASES", 300))  # raise it after a change to the matcher


def test_agrees_with_llvm(tmp_path, llvm_bin):
    codes, reports = compare(range(2000), tmp_path, llvm_bin / "FileCheck")
    assert not reports, reports[0]
    assert min(codes[0], codes[1], codes[2]) > 300, "the generator should reach every exit code often"


def test_the_automaton_alone_gives_the_same_output(tmp_path, monkeypatch):
    """Small inputs seldom run out of fuel or fill a chunk, so this gives them no fuel and tiny chunks."""
    cases = [generate(seed) for seed in range(10_000, 11_600, 2)]
    expected = [ours(case, tmp_path) for case in cases]
    monkeypatch.setattr(search, "FUEL", -1)
    monkeypatch.setattr(search, "_AUTOMATON_STARTS", 5)
    monkeypatch.setattr(automaton, "_FIRST_CHUNK", 1)
    monkeypatch.setattr(automaton, "_LARGEST_CHUNK", 7)
    for case, outcome in zip(cases, expected, strict=True):
        assert ours(case, tmp_path) == outcome, case


def test_bulk_searches_give_the_same_output(tmp_path, monkeypatch):
    """Only large inputs reach `re`, so this sends small ones there at once, a few lines at a time."""
    cases = [make(Maker(seed)) for seed in range(CASES) for make in (Maker.bound_case, Maker.regex_case)]
    expected = [ours(case, tmp_path) for case in cases]
    monkeypatch.setattr(search, "FUEL", -1)
    monkeypatch.setattr(search, "PATIENCE", 0)
    monkeypatch.setattr(finder, "MANY_MATCHES", 0)
    monkeypatch.setattr(bulk, "STRETCH", 20)
    for case, outcome in zip(cases, expected, strict=True):
        assert ours(case, tmp_path) == outcome, case


def account(case, options):
    """All that the reader and an untraced run make of a case."""
    try:
        checks = checkfile.read_checks("c", case.checks, options)
    except CannotCheck as refusal:
        return [(fault.message, fault.offset) for fault in refusal.faults]
    verdict = match(checks, case.input)
    directives = [
        (each.kind, each.line, each.head, each.start, each.end, each.fixed, each.pattern and each.pattern.as_regex())
        for ordered in checks.ordered
        for each in (*ordered.before, ordered)
    ]
    steps = [
        (step.outcome, step.directive.line, step.lo, step.hi, step.span, step.captures, step.strings)
        for step in verdict.steps
    ]
    return directives, steps, verdict.strings


def test_templates_give_the_matches_and_captures_of_whole_patterns(monkeypatch):
    options = Options()
    options.enable_var_scope = True
    cases = [Maker(seed).listing_case() for seed in range(3 * CASES)]
    with_templates = [account(case, options) for case in cases]
    for module in checkfile, next_lines:
        monkeypatch.setattr(module, "known_lines", {})
        monkeypatch.setattr(module, "read_template", lambda line: None)
    for case, got in zip(cases, with_templates, strict=True):
        assert got == account(case, options), case
