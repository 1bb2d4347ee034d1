"""Parses text by a `.lark` grammar, without importing lark.

Importing lark takes longer than a short run does, so its tables are compiled once (`grammar_tables.py`) and walked
here. The result is what lark's LALR parser, with its contextual lexer, would give a `Transformer`.
"""

import re
from collections.abc import Callable
from typing import Any

from pylit.system.grammar_tables import END, Lexer, Tables, load_tables

_Match = Callable[[str, int], "re.Match[str] | None"]


class ParseError(Exception):
    """Text that the grammar does not allow."""

    def __init__(self, offset: int, found: str, expected: tuple[str, ...]) -> None:
        super().__init__(offset, found, expected)
        self.offset = offset
        self.found = found  # the token or else the character at `offset`; empty at the end of the text
        self.expected = expected  # a literal in quotes, any other terminal by its name, or END

    def __str__(self) -> str:
        names = ["the end" if name == END else name.strip("_").lower().replace("_", " ") for name in self.expected]
        choice = " or ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
        return f"expected {choice}, but found {repr(self.found) if self.found else 'the end'}"


class Parser:
    """The parser of one grammar, whose first rule is `start`. It costs nothing until it is first used.

    The builder has a function for each rule or alias, which takes the list of children and returns the node; a rule
    that has none gives that list. A token is its text, unless the builder has a function of the terminal's name, which
    takes the text and its offset.
    """

    __slots__ = ("_builder", "_lexers", "_path", "_rules", "_tables", "_tokens")

    def __init__(self, path: str, builder: object) -> None:
        self._path = path
        self._builder = builder
        self._tables: Tables | None = None

    def load(self) -> Tables:
        """Reads the tables now, as a process should before it forks workers."""
        if self._tables is None:
            tables = load_tables(self._path)
            self._rules = [(getattr(self._builder, rule[0], None), *rule[1:]) for rule in tables.rules]
            self._tokens = {name: build for name in tables.labels if (build := getattr(self._builder, name, None))}
            self._lexers: list[_Match | None] = [None] * len(tables.lexers)
            self._tables = tables
        return self._tables

    def parse(self, text: str) -> Any:
        """What the builder makes of the whole text. Raises `ParseError`."""
        tables = self._tables or self.load()
        actions, rules, tokens = tables.actions, self._rules, self._tokens
        state, position = tables.start, 0
        states = [state]
        values: list[Any] = []
        while True:
            kind, start, position = self._next_token(tables, state, text, position)
            while (action := actions[state].get(kind)) is not None and action < 0:
                build, origin, size, picks, inline = rules[~action]
                base = len(values) - size
                children = values[base:] if picks is None else _pick(picks, values, base)
                del values[base:], states[base + 1 :]
                if inline and len(children) == 1:
                    values.append(children[0])
                else:
                    values.append(build(children) if build else children)
                state = actions[states[-1]][origin]
                if state == tables.end and kind == END:
                    return values[0]
                states.append(state)
            if action is None:
                raise self._error(tables, states, text, start, position)
            token = text[start:position]
            values.append(tokens[kind](token, start) if kind in tokens else token)
            states.append(state := action)

    def _next_token(self, tables: Tables, state: int, text: str, position: int) -> tuple[str, int, int]:
        """The terminal that comes next, or "" if none that the state allows does, and where it starts and ends."""
        which = tables.lexer_of[state]
        lexer, match = tables.lexers[which], self._lexers[which]
        if match is None:
            match = self._lexers[which] = re.compile(lexer[0]).match
        while position < len(text):
            found = match(text, position)
            if found is None:
                return "", position, position
            kind = found.lastgroup or ""
            if kind not in tables.ignored:
                return _keyword(lexer, kind, found[0]) if kind in lexer[1] else kind, position, found.end()
            position = found.end()
        return END, position, position

    def _error(self, tables: Tables, states: list[int], text: str, start: int, end: int) -> ParseError:
        if start == end < len(text):
            found = re.compile(tables.any_token).match(text, start)
            end = found.end() if found else start + 1
        allowed = [kind for kind in tables.labels if _can_shift(tables, states, kind)]
        return ParseError(start, text[start:end], tuple(tables.labels[kind] for kind in allowed))


def _pick(picks: tuple[tuple[int, bool], ...], values: list[Any], base: int) -> list[Any]:
    """A rule's children: without its punctuation, with None for an absent `[part]`, and with `_rules` spliced in."""
    children: list[Any] = []
    for index, splice in picks:
        if not splice:
            children.append(None if index < 0 else values[base + index])
        elif children:
            children += values[base + index]
        else:
            children = values[base + index]
    return children


def _keyword(lexer: Lexer, kind: str, token: str) -> str:
    """The literal terminal that a token spells, where a wider one (a name, say) matched it."""
    found = re.fullmatch(lexer[1][kind], token)
    return found.lastgroup or kind if found else kind


def _can_shift(tables: Tables, states: list[int], kind: str) -> bool:
    """Whether a terminal could come next. An LALR state alone lists some that only other contexts allow."""
    stack = states.copy()
    while (action := tables.actions[stack[-1]].get(kind)) is not None and action < 0:
        _, origin, size, _, _ = tables.rules[~action]
        del stack[len(stack) - size :]
        stack.append(tables.actions[stack[-1]][origin])
        if stack[-1] == tables.end and kind == END:
            return True
    return action is not None
