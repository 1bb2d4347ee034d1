"""The table-walking parser agrees with lark's own, and its cache never gives a wrong table."""

import sys

import lark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pylit.system.grammar import ParseError, Parser
from tests.support import run

# One of everything that shapes a tree: ?rule, _rule, !rule, aliases, [absent], *, +, keywords, priorities, templates.
GRAMMAR = r"""
start: _statement*
_statement: assign | loop | call ";"
assign: NAME [":" NAME] "=" sum ";"
loop: "while"i sum "{" _statement* "}" ["else" block]
block: "{" _statement+ "}"
?sum: product | sum sign product -> add
!sign: "+" | "-" | "--"
?product: atom ("*" atom)*
?atom: NUMBER | HEX | NAME | call | "(" sum ")" | "-" atom -> negate
call: NAME "(" listed{sum}? ")"
listed{item}: item ("," item)*
NAME: /[a-z]+/
NUMBER: /[0-9]+(x)?/
HEX.2: /0x[0-9]/
%ignore /[ \t]+/
"""
PIECES = ["a", "while", "WHILE", "whiles", "else", "1", "0x1", "1x", " ", "?", *"=;:{}()+-*,", "--"]
VALID = ["", "a=1;", "a:b=(1+2)*3*c--0x1;", "while a{f();whiles=-1x;}else{g(1,h(2));}", "WHILE 1{}"]


class Labelled:
    """A builder that makes (rule, children) of every rule."""

    def __getattr__(self, name):
        if not name.islower():
            raise AttributeError(name)
        return lambda children: (name, children)


def plain(tree):
    if isinstance(tree, lark.Tree):
        return str(tree.data), [plain(child) for child in tree.children]
    return tree and str(tree)


@pytest.fixture(scope="module")
def parsers(tmp_path_factory):
    path = tmp_path_factory.mktemp("grammar") / "g.lark"
    path.write_text(GRAMMAR)
    Parser(str(path), None).load()
    return Parser(str(path), Labelled()), lark.Lark(GRAMMAR, parser="lalr")


def agree(parsers, text):
    ours, theirs = parsers
    try:
        expected = plain(theirs.parse(text))
    except lark.UnexpectedInput as error:
        at_end = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        with pytest.raises(ParseError) as caught:
            ours.parse(text)
        assert caught.value.offset == (len(text) if at_end else error.pos_in_stream)
        return False
    assert ours.parse(text) == expected
    return True


@pytest.mark.parametrize("text", VALID)
def test_builds_the_tree_that_lark_does(parsers, text):
    assert agree(parsers, text)


@settings(max_examples=300)
@given(st.sampled_from(VALID), st.integers(0, 40), st.integers(0, 2), st.lists(st.sampled_from(PIECES), max_size=3))
def test_agrees_with_lark_on_edited_text(parsers, text, at, cut, pieces):
    agree(parsers, text[:at] + "".join(pieces) + text[at + cut :])


@pytest.mark.parametrize(
    ("text", "offset", "message"),
    [
        ("a = (1", 6, "but found the end"),
        ("a : 12", 4, "expected name, but found '12'"),
        ("a ?", 2, "but found '?'"),
    ],
)
def test_an_error_says_where_and_what(parsers, text, offset, message):
    with pytest.raises(ParseError) as caught:
        parsers[0].parse(text)
    assert caught.value.offset == offset
    assert str(caught.value).endswith(message)


def test_an_error_expects_only_what_could_come(parsers):
    with pytest.raises(ParseError) as caught:
        parsers[0].parse("a = (1 ?")
    assert set(caught.value.expected) == {"')'", "'+'", "'-'", "'--'", "'*'"}


def test_a_builder_may_make_tokens_and_leave_rules_out(tmp_path):
    class Numbers:
        NUMBER = staticmethod(lambda text, offset: (int(text), offset))

    (tmp_path / "g.lark").write_text('start: NUMBER+\nNUMBER: /[0-9]+/\n%ignore " "\n')
    assert Parser(str(tmp_path / "g.lark"), Numbers).parse("12 3") == [(12, 0), (3, 3)]


def parse_afresh(folder, text="aa"):
    """In a new process: the parse, and whether it took lark."""
    code = "from pylit.system.grammar import *; import sys; print(Parser('./g.lark', 0).parse(sys.argv[1]), end=' ')"
    argv = [sys.executable, "-c", code + "; print('lark' in sys.modules)", text]
    done = run(argv, folder, env={"XDG_CACHE_HOME": str(folder / "user")})
    assert done.stderr == ""
    return done.stdout.strip()


def test_lark_is_imported_only_for_a_stale_or_damaged_cache(tmp_path):
    (tmp_path / "g.lark").write_text('start: A+\nA: "a"\n')
    assert parse_afresh(tmp_path) == "['a', 'a'] True"
    assert parse_afresh(tmp_path) == "['a', 'a'] False"
    [cache] = (tmp_path / "__pycache__").iterdir()
    cache.write_bytes(cache.read_bytes().replace(b"(?P<A>a)", b"(?P<A>b)"))
    assert parse_afresh(tmp_path) == "['a', 'a'] True"
    (tmp_path / "g.lark").write_text('start: A+\nA: "aa"\n')
    assert parse_afresh(tmp_path) == "['aa'] True"


def test_the_cache_falls_back_to_the_users_and_then_to_memory(tmp_path):
    (tmp_path / "g.lark").write_text('start: A+\nA: "a"\n')
    (tmp_path / "__pycache__").touch()
    (tmp_path / "user").touch()
    assert parse_afresh(tmp_path) == "['a', 'a'] True"
    (tmp_path / "user").unlink()
    assert parse_afresh(tmp_path) == "['a', 'a'] True"
    assert parse_afresh(tmp_path) == "['a', 'a'] False"
