"""The corners of the language, by name. Each verdict stands on its own, and is also checked against LLVM's binary."""

import pytest

from tests.filecheck.harness import case, difference, llvm, ours

FULL, STRICT, SCOPE = "--match-full-lines", "--strict-whitespace", "--enable-var-scope"
NOT_LINE = "--implicit-check-not=[[@LINE]]"

# name: (exit code, line of the first error, checks, input, flags...)
CORNERS = {
    # Finding directives
    "prefix inside a word": (0, None, "XCHECK: no\nA-CHECK: no\nCHECK: a\n", "a"),
    "comment hides its line": (0, None, "COM: CHECK: no\nRUN: CHECK: no\nCHECK: a\n", "a"),
    "comment prefix takes no suffix": (1, 1, "COM-NEXT: CHECK: no\n", "a"),
    "longest prefix wins": (1, 1, "A-NOT: b\n", "a", "--check-prefixes=A,A-NOT", "--allow-unused-prefixes"),
    "underscore is misspelled": (2, 1, "CHECK_NEXT: a\n", "a"),
    "NOT does not combine": (2, 1, "CHECK-NOT-DAG: a\n", "a"),
    "count of zero": (2, 1, "CHECK-COUNT-0: a\n", "a"),
    "count past 31 bits": (2, 1, "CHECK-COUNT-2147483648: a\n", "a"),
    "spaced modifiers": (0, None, "CHECK{ LITERAL , LITERAL }: [[a]]\n", "[[a]]"),
    "colon that ends the file is the pattern": (0, None, "CHECK:", ":"),
    "EMPTY that ends the file is refused": (2, 2, "CHECK: a\nCHECK-EMPTY:", "a\n\n"),
    "lone CR ends a directive": (1, 1, "CHECK: a\rCHECK: b\n", "a"),
    "SAME after only a DAG": (2, 2, "CHECK-DAG: a\nCHECK-SAME: b\n", "a b"),
    "implicit NOT needs no directive": (0, None, "nothing\n", "a", "--implicit-check-not=b"),
    "implicit NOT with a named prefix does": (2, None, "x\n", "a", "--implicit-check-not=b", "--check-prefix=CHECK"),
    # Order
    "NEXT takes the first match, on any line": (1, 2, "CHECK: a\nCHECK-NEXT: b\n", "a b\nb\n"),
    "LF CR is one line break": (0, None, "CHECK: a\nCHECK-NEXT: b\n", "a\n\rb\n"),
    "COUNT allows more": (0, None, "CHECK-COUNT-2: a\n", "a a a"),
    "DAG skips an overlap": (0, None, "CHECK-DAG: ab\nCHECK-DAG: b\n", "ab b"),
    "NOT sees what the next directive defines": (1, 1, "CHECK-NOT: [[X]]\nCHECK: = [[X:.]]\n", "a = a"),
    "a missing label stops everything": (1, 2, "CHECK: no\nCHECK-LABEL: gone\n", "a"),
    "LITERAL ignores full lines": (0, None, "CHECK{LITERAL}: b\n", "abc\n", FULL),
    "strict full lines keep the space": (1, 1, "CHECK: a\n", "a\n", FULL, STRICT),
    "caret matches where the search starts": (0, None, "CHECK: a\nCHECK-SAME: {{^}}b\n", "ab"),
    "dollar matches where the block ends": (0, None, "CHECK-NOT: a{{$}}\nCHECK-LABEL: b\n", "a b", STRICT),
    "a capture up to a lone CR has no columns": (1, 1, "CHECK-NOT: [[A:.*]]\nCHECK: b\n", "a\rb"),
    "a final EMPTY shares its place with the end": (
        0,
        None,
        "CHECK: a\nCHECK-EMPTY:\n",
        "a\n\n",
        "-implicit-check-not=b",
    ),
    # Variables
    "three brackets": (0, None, "CHECK: [[[A:x]]]\n", "[x]"),
    "stray bracket exits 1": (1, 1, "CHECK: [[A]x]]\n", "x"),
    "a pattern of one empty variable never matches": (1, 1, "CHECK: [[E]]\n", "x", "-DE="),
    "an empty group does": (0, None, "CHECK: {{()}}\n", "x"),
    "first string definition wins": (0, None, "CHECK: [[A]]\n", "1", "-DA=1", "-DA=2"),
    "last numeric definition wins": (0, None, "CHECK: [[#A]]\n", "2", "-D#A=1", "-D#A=2"),
    "a failed definition leaves no format": (2, None, "CHECK: a\n", "a", "-D#%x,K=@LINE", "-D#%u,K=7"),
    "reuse is case-sensitive": (1, 1, "CHECK: [[A:a]][[A]]\n", "aA", "--ignore-case"),
    "a later bar renumbers groups": (2, 1, "CHECK: " + "{{a}}" * 9 + "[[X:b]][[X]]|\n", "x"),
    "a label may define a number": (0, None, "CHECK-LABEL: n[[#N:]]\nCHECK: [[#N+1]]\n", "n1 2"),
    "scope spares the first block": (0, None, "CHECK: [[A]]\nCHECK-LABEL: b\n", "a b", "-DA=a", SCOPE),
    "scope forgets after it": (1, 2, "CHECK-LABEL: b\nCHECK: [[A]]\n", "b a", "-DA=a", SCOPE),
    "scope forgets the last line number": (1, None, "CHECK: [[@LINE]]\nCHECK-LABEL: b\n", "1 b", SCOPE, NOT_LINE),
    "malformed implicit NOT keeps its start": (1, None, "CHECK: b\n", "a b", "--implicit-check-not=a{{"),
    # Numbers
    "literals of every radix": (0, None, "CHECK: =[[#0x10+010+0b11+0o7]]=\n", "=34="),
    "division rounds to zero": (0, None, "CHECK: =[[#%d,div(-7,2)]]=\n", "=-3="),
    "division by zero": (1, 1, "CHECK: [[#div(1,0)]]\n", "1"),
    "negative needs a sign": (1, 1, "CHECK: [[#0-1]]\n", "-1"),
    "values have no width": (0, None, "CHECK: [[#N:]]\nCHECK: [[#mul(N,N)]]\n", f"1{'0' * 3000} 1{'0' * 6000}"),
    "precision is a minimum": (0, None, "CHECK: =[[#%#.4X,N:]] [[#%.2u,7]]=\n", "=0x1ABCD 07="),
    "formats conflict": (2, 1, "CHECK: [[#A+B]]\n", "1", "-D#%x,A=1", "-D#%.2u,B=1"),
    "use on the defining line": (2, 1, "CHECK: [[#N:]] [[#N]]\n", "1 1"),
    "upper-case 0X reads as zero": (0, None, "CHECK: [[#%#x,N:]]\nCHECK: =[[#%u,N]]=\n", "0XFF =0=", "--ignore-case"),
    "a misplaced match spoils its own input": (1, 2, "CHECK: [[#N:]]\nCHECK-NEXT: [[#N-5]] [[#N:]]\n", "7\nx\n2 0\n"),
    "legacy line takes one offset": (2, 1, "CHECK: [[@LINE+1+1]]\n", "3"),
    # Regular expressions
    "longest alternative is captured": (0, None, "CHECK: [[N:28|288]]\nCHECK: =[[N]]=\n", "288 =288="),
    "earlier item takes the most": (0, None, "CHECK: [[A:a|ab]][[B:bc|c]]\nCHECK: =[[A]]=\n", "abc =ab="),
    "a leading loop starts leftmost": (1, 2, "CHECK: [[A:(..?)+]]bar\nCHECK: =[[A]]=\n", "movf xbar = x="),
    "backslash in brackets": (0, None, "CHECK: {{^[\\d]+$}}\n", "\\d"),
    "space class crosses lines": (0, None, "CHECK: a{{[[:space:]]+}}b\n", "a\n\nb"),
    "negated set does not": (1, 1, "CHECK: a{{[^x]}}b\n", "a\nb"),
    "dot is one byte": (1, 1, "CHECK: a{{.}}b\n", "aéb"),
    "collating name": (0, None, "CHECK: a{{[[.space.]]}}b\n", "a b"),
    "empty branch": (2, 1, "CHECK: {{a|}}\n", "a"),
    "a count of zero empties a branch": (2, 1, "CHECK: {{(a{0})}}\n", "a"),
    "count past 255": (2, 1, "CHECK: {{(a{256})}}\n", "a"),
    "two repeats": (2, 1, "CHECK: {{a*?}}\n", "a"),
    "back-references count across the line": (0, None, "CHECK: [[A:a]]{{(b)\\1}}\n", "aba"),
    "with a back-reference, no line follows the last": (1, 1, "CHECK: [[A:a]][[A]]{{[[:space:]]^}}\n", "aa\n"),
    "brace before a digit is a count": (1, 1, "CHECK: {{{}}0}\n", "{0}"),
    "no anchor after a word boundary": (1, 1, "CHECK: a{{[[:>:]]$}}\n", "a\n"),
    "a word boundary after an anchor": (0, None, "CHECK: a{{$[[:>:]]}}\n", "a\n"),
    "a copied anchor fails in a small pattern": (1, 1, "CHECK: a[[V:$]][[V]]\n", "a\n"),
    "and passes in a large one": (0, None, f"CHECK: {'a' * 70}[[V:$]][[V]]\n", "a" * 70),
    "a branch after an empty one loses its start": (0, None, "CHECK: [[V:a*|b]]c\nCHECK: =[[V]]=\n", "bc =="),
    "an empty string is listed before a number at its place": (0, None, "CHECK: a[[S:x*]][[#N:]]\n", "a7"),
}


@pytest.mark.parametrize("name", CORNERS)
def test_verdict(name, tmp_path):
    code, line, *rest = CORNERS[name]
    got = ours(case(*rest), tmp_path)
    assert (got.code, got.line) == (code, line), got.text


def test_llvm_prints_the_same(tmp_path, llvm_bin):
    for name, (_, _, *rest) in CORNERS.items():
        for flags in ((), ("-vv", "--dump-input=never"), ("-vv", "--dump-input=always", "--color")):
            each = case(*rest, *flags)
            problem = difference(llvm(each, tmp_path, llvm_bin / "FileCheck"), ours(each, tmp_path))
            assert not problem, f"{name} {flags}\n{problem}"


def test_a_back_reference_matches_the_empty_end_of_the_input(tmp_path, llvm_bin):
    """This is not among the corners, since LLVM crashes on it under -v."""
    each = case("CHECK: {{^}}[[A:.*]][[A]]{{$}}\n", "ab\n")
    assert llvm(each, tmp_path, llvm_bin / "FileCheck").code == ours(each, tmp_path).code == 0


@pytest.mark.parametrize("bare", ["CHECK-NEXT:", "CHECK-NEXT: "])
@pytest.mark.parametrize("flags", [(), ("--match-full-lines",), ("--match-full-lines", "--strict-whitespace")])
def test_a_bare_next_takes_any_line_only_in_the_python_dialect(tmp_path, bare, flags):
    checks = f"CHECK: top\n{bare}\nCHECK-NEXT: end\n"
    inputs = ["top\n\nend\n", "top\nany\nend\n", "top\nend\n"]
    assert [ours(case(checks, text, "--dialect=python", *flags), tmp_path).code for text in inputs] == [0, 0, 1]
    assert ours(case(checks, inputs[0], *flags), tmp_path).code != 0
    assert ours(case("CHECK:\n", "a", "--dialect=python", *flags), tmp_path).code == 2
