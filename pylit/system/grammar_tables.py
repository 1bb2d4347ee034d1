"""Has lark compile a grammar to tables, and keeps them on disk as Python keeps bytecode."""

from __future__ import annotations

import marshal
import os
import sys
from typing import Any, NamedTuple
from zlib import crc32

END = "$END"
_FORMAT = b"pylit grammar tables 1\n"

# The alternation of a state's terminals; and for each that a literal could be mistaken for, those literals'.
Lexer = tuple[str, dict[str, str]]
# The builder's function, the rule's name, how many symbols it has, which are children (None is all, as they are),
# and whether a single child stands for it.
Rule = tuple[str, str, int, tuple[tuple[int, bool], ...] | None, bool]


class Tables(NamedTuple):
    actions: list[dict[str, int]]  # by state and symbol: the next state, or the complement of a rule's index
    start: int
    end: int
    rules: list[Rule]
    lexers: list[Lexer]
    lexer_of: list[int]  # by state
    any_token: str
    ignored: frozenset[str]
    labels: dict[str, str]  # how an error spells each terminal


def load_tables(path: str) -> Tables:
    """The tables of a grammar file: from a cache that is whole and current, or else from lark."""
    with open(path, "rb") as file:
        source = file.read()
    name = f"{os.path.basename(path)}.{crc32(source):08x}.{sys.implementation.cache_tag}.tables"
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    places = [os.path.join(os.path.dirname(path), "__pycache__", name), os.path.join(user_cache, "pylit", name)]
    header = _FORMAT + source
    for place in places:
        if tables := _read(place, header):
            return tables
    tables = _compile(source.decode())
    body = marshal.dumps(tuple(tables))
    for place in places:
        if _write(place, header + crc32(body).to_bytes(4) + body):
            break
    return tables


def _read(place: str, header: bytes) -> Tables | None:
    try:
        with open(place, "rb") as file:
            found, checksum, body = file.read(len(header)), file.read(4), file.read()
    except OSError:
        return None
    return Tables(*marshal.loads(body)) if found == header and body and checksum == crc32(body).to_bytes(4) else None


def _write(place: str, data: bytes) -> bool:
    from pylit.model.errors import PylitError
    from pylit.system.files import write_atomically

    try:
        os.makedirs(os.path.dirname(place), exist_ok=True)
        write_atomically(place, data)
    except (OSError, PylitError):
        return False
    return True


def _compile(source: str) -> Tables:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(source, parser="lalr")
    machine: Any = lark.parse_interactive("")
    table, contextual = machine.parser_state.parse_conf, machine.lexer_thread.lexer
    number = {rule: index for index, rule in enumerate(lark.rules)}
    states = range(len(table.states))
    actions = [
        {str(name): to if how is Shift else ~number[to] for name, (how, to) in table.states[state].items()}
        for state in states
    ]
    by_state = [_lexer(contextual.lexers[state]) for state in states]
    lexers = [lexer for index, lexer in enumerate(by_state) if lexer not in by_state[:index]]
    labels = {str(t.name): f"'{t.pattern.value}'" if t.pattern.type == "str" else str(t.name) for t in lark.terminals}
    return Tables(
        actions,
        table.start_state,
        table.end_state,
        [_rule(rule) for rule in lark.rules],
        lexers,
        [lexers.index(lexer) for lexer in by_state],
        _lexer(contextual.root_lexer)[0],
        frozenset(map(str, lark.ignore_tokens)),
        {**labels, END: END},
    )


def _lexer(lexer: Any) -> Lexer:
    def alternation(scanner: Any) -> str:
        return "|".join(f"(?P<{t.name}>{t.pattern.to_regexp()})" for t in scanner.terminals) or "(?!)"

    return alternation(lexer.scanner), {str(name): alternation(to.scanner) for name, to in lexer.callback.items()}


def _rule(rule: Any) -> Rule:
    symbols = iter(enumerate(rule.expansion))
    picks = []
    for absent in rule.options.empty_indices or [False] * len(rule.expansion):
        index, symbol = (-1, None) if absent else next(symbols)
        if symbol is None:
            picks.append((index, False))
        elif not symbol.is_term:
            picks.append((index, symbol.name.startswith("_")))
        elif rule.options.keep_all_tokens or not symbol.filter_out:
            picks.append((index, False))
    size, origin = len(rule.expansion), str(rule.origin.name)
    as_they_are = picks == [(index, False) for index in range(size)]
    name = "" if origin.startswith("_") else str(rule.alias or rule.options.template_source or origin)
    return name, origin, size, None if as_they_are else tuple(picks), bool(rule.options.expand1 and not rule.alias)
