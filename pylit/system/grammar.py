"""Parses text by a `.lark` grammar, without importing lark. The shell and REQUIRES conditions are parsed this way.

Importing lark takes longer than a short run does. So `grammar_tables.py` has lark compile each grammar once, and this
module is the standard shift-reduce loop over those tables. It gives the same result as lark's LALR parser would, with
its contextual lexer and a `Transformer`.
"""

import re
from collections.abc import Callable
from typing import Any

from pylit.system.grammar_tables import ABSENT, END, Children, Tables, load_tables

_Match = Callable[[str, int], "re.Match[str] | None"]


class ParseError(Exception):
    """The text does not follow the grammar."""

    def __init__(self, offset: int, found: str, expected: tuple[str, ...]) -> None:
        super().__init__(offset, found, expected)
        self.offset = offset
        self.found = found  # the token or else the character at `offset`; empty at the end of the text
        self.expected = expected  # each is a literal in quotes, the name of another terminal, or END

    def __str__(self) -> str:
        names = ["the end" if name == END else name.strip("_").lower().replace("_", " ") for name in self.expected]
        choices = f"{', '.join(names[:-1])} or {names[-1]}" if len(names) > 1 else "".join(names)
        found = repr(self.found) if self.found else "the end"
        return f"expected {choices}, but found {found}"


class Parser:
    """The parser for one grammar, whose top rule is `start`. It reads nothing until it is first used.

    The builder is any object whose attributes are functions, named after parts of the grammar:

    - A function named after a rule or an alias takes the list of children, and returns the node. Without one, the
      node is that list.
    - A function named after a terminal takes the token's text and offset, and returns its value. Without one, the
      value is the text.
    """

    __slots__ = ("_builder", "_lexers", "_path", "_rules", "_tables", "_tokens")

    def __init__(self, path: str, builder: object) -> None:
        self._path = path
        self._builder = builder
        self._tables: Tables | None = None

    def load(self) -> Tables:
        """Loads the tables now. A process that forks workers calls this first, so that they need not each do it."""
        if self._tables is None:
            tables = load_tables(self._path)
            builder = self._builder
            self._rules = [
                (getattr(builder, function, None), rule_name, size, children, inline)
                for function, rule_name, size, children, inline in tables.rules
            ]
            self._tokens = {name: getattr(builder, name) for name in tables.labels if hasattr(builder, name)}
            self._lexers: list[_Match | None] = [None] * len(tables.lexers)  # each is compiled on first use
            self._tables = tables
        return self._tables

    def parse(self, text: str) -> Any:
        """Returns the builder's node for the whole text. Raises `ParseError`."""
        tables = self._tables or self.load()
        actions, rules, tokens = tables.actions, self._rules, self._tokens
        state = tables.start
        states = [state]
        values: list[Any] = []  # one for each state on the stack but the first
        position = 0
        while True:
            terminal, start, position = self._next_token(tables, state, text, position)
            action = actions[state].get(terminal)

            # Reduce: while the token completes a rule, replace that rule's symbols on the stack with its node.
            while action is not None and action < 0:
                build, rule_name, size, wanted, inline = rules[~action]
                base = len(values) - size
                children = values[base:] if wanted is None else _pick_children(wanted, values, base)
                del values[base:]
                del states[base + 1 :]
                if inline and len(children) == 1:
                    values.append(children[0])
                else:
                    values.append(build(children) if build else children)
                state = actions[states[-1]][rule_name]
                if state == tables.end and terminal == END:
                    return values[0]
                states.append(state)
                action = actions[state].get(terminal)
            if action is None:
                raise _parse_error(tables, states, text, start, position)

            # Shift: push the token.
            token = text[start:position]
            values.append(tokens[terminal](token, start) if terminal in tokens else token)
            state = action
            states.append(state)

    def _next_token(self, tables: Tables, state: int, text: str, position: int) -> tuple[str, int, int]:
        """Returns the next token's terminal, start and end. The terminal is "" if none that the state allows fits."""
        lexer_index = tables.lexer_of[state]
        regex, keywords = tables.lexers[lexer_index]
        match = self._lexers[lexer_index]
        if match is None:
            match = self._lexers[lexer_index] = re.compile(regex).match
        while position < len(text):
            found = match(text, position)
            if found is None:
                return "", position, position
            terminal = found.lastgroup or ""
            if terminal not in tables.ignored:
                if terminal in keywords:  # NAME matched, say, but the token may be the keyword "if"
                    keyword = re.fullmatch(keywords[terminal], found[0])
                    if keyword and keyword.lastgroup:
                        terminal = keyword.lastgroup
                return terminal, position, found.end()
            position = found.end()
        return END, position, position


def _pick_children(wanted: Children, values: list[Any], base: int) -> list[Any]:
    """Returns the children of a rule whose symbols start at `values[base]`."""
    children: list[Any] = []
    for index, splice in wanted:
        if not splice:
            children.append(None if index == ABSENT else values[base + index])
        elif children:
            children += values[base + index]
        else:
            children = values[base + index]  # reusing the list keeps a long `item*` from taking quadratic time
    return children


def _parse_error(tables: Tables, states: list[int], text: str, start: int, end: int) -> ParseError:
    no_token_matched = start == end and start < len(text)
    if no_token_matched:  # quote the token that some other state would see there, or else one character
        found = re.compile(tables.any_token).match(text, start)
        end = found.end() if found else start + 1
    expected = [label for terminal, label in tables.labels.items() if _could_come_next(tables, states, terminal)]
    return ParseError(start, text[start:end], tuple(expected))


def _could_come_next(tables: Tables, states: list[int], terminal: str) -> bool:
    """Whether the parser would accept the terminal here.

    An LALR state also lists terminals that are valid only in other contexts, so this tries the reductions on a copy of
    the stack.
    """
    stack = states.copy()
    action = tables.actions[stack[-1]].get(terminal)
    while action is not None and action < 0:
        _, rule_name, size, _, _ = tables.rules[~action]
        del stack[len(stack) - size :]
        state = tables.actions[stack[-1]][rule_name]
        if state == tables.end and terminal == END:
            return True
        stack.append(state)
        action = tables.actions[state].get(terminal)
    return action is not None
