"""Generated cases: against LLVM's binary, and between the two ways of searching."""

from filecheck.match import automaton, search
from tests.filecheck.generator import compare, generate
from tests.filecheck.harness import ours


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
