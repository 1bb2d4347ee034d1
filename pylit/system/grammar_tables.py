"""Turns a `.lark` grammar into the LALR tables that `grammar.py` parses with, and caches them on disk.

lark is imported only when there is no valid cache. The cache goes in `__pycache__` beside the grammar or, failing
that, in the user's cache directory. It is stored with `marshal`, so the tables hold only built-in types.
"""

import marshal
import os
import sys
from typing import Any, NamedTuple
from zlib import crc32

END = "$END"  # lark's terminal for the end of the text
ABSENT = -1  # in `Children`, stands for an optional `[part]` that is not there
_FORMAT = b"pylit grammar tables 1\n"
_CHECKSUM_BYTES = 4

# How to find the next token in some state of the parser:
#   - a regex with one named group for each terminal that may come next;
#   - for each terminal that also matches keywords (as NAME matches "if"), a regex of the same kind for those keywords.
Lexer = tuple[str, dict[str, str]]

# Which of a rule's symbols become children. Each pair is the symbol's index, and whether its value is a list to splice
# in, as it is for a rule whose name starts with `_`. Punctuation is left out.
Children = tuple[tuple[int, bool], ...]

# One alternative of a rule:
#   - the name of the builder's function for it;
#   - the name of the rule;
#   - how many symbols it has;
#   - its children, or None if they are simply all its symbols;
#   - whether a single child replaces the node, as in a `?rule`.
Rule = tuple[str, str, int, Children | None, bool]


class Tables(NamedTuple):
    # For each state, what to do on each symbol. A number from 0 up is the state to go to. A negative one, `~n`, says
    # to reduce by `rules[n]`.
    actions: list[dict[str, int]]
    start: int  # the first state
    end: int  # the state that accepts the text
    rules: list[Rule]
    lexers: list[Lexer]
    lexer_of: list[int]  # for each state, an index into `lexers`
    any_token: str  # a regex for all terminals, to quote an unexpected token in an error
    ignored: frozenset[str]  # the terminals under `%ignore`
    labels: dict[str, str]  # how an error spells each terminal


def load_tables(path: str) -> Tables:
    """Returns the tables for a grammar file: from a cache that is intact and current, or else from lark."""
    with open(path, "rb") as file:
        source = file.read()
    # A cache file holds the format, the whole grammar, a checksum of the tables, and the tables.
    header = _FORMAT + source
    cache_paths = _cache_paths(path, source)
    for cache_path in cache_paths:
        if tables := _read(cache_path, header):
            return tables
    tables = _compile(source.decode())
    body = marshal.dumps(tuple(tables))
    for cache_path in cache_paths:
        if _write(cache_path, header + _checksum(body) + body):
            break
    return tables


def _cache_paths(path: str, source: bytes) -> list[str]:
    folder, grammar_name = os.path.split(path)
    name = f"{grammar_name}.{crc32(source):08x}.{sys.implementation.cache_tag}.tables"
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [os.path.join(folder, "__pycache__", name), os.path.join(user_cache, "pylit", name)]


def _checksum(body: bytes) -> bytes:
    return crc32(body).to_bytes(_CHECKSUM_BYTES)


def _read(cache_path: str, header: bytes) -> Tables | None:
    """Returns the tables in a cache file, or None if it is missing, damaged or for another grammar."""
    try:
        with open(cache_path, "rb") as file:
            stored_header = file.read(len(header))
            checksum = file.read(_CHECKSUM_BYTES)
            body = file.read()
    except OSError:
        return None
    if stored_header != header or not body or checksum != _checksum(body):
        return None
    return Tables(*marshal.loads(body))


def _write(cache_path: str, data: bytes) -> bool:
    from pylit.model.errors import PylitError
    from pylit.system.files import write_atomically

    try:
        os.makedirs(os.path.dirname(cache_path), exist_ok=True)
        write_atomically(cache_path, data)
    except (OSError, PylitError):
        return False
    return True


def _compile(source: str) -> Tables:
    """Has lark build its parser, and copies the tables out of it."""
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(source, parser="lalr")
    interactive: Any = lark.parse_interactive("")
    parse_table = interactive.parser_state.parse_conf
    contextual_lexer = interactive.lexer_thread.lexer
    rule_index = {rule: index for index, rule in enumerate(lark.rules)}

    actions = []
    lexers: list[Lexer] = []  # many states share one
    lexer_of = []
    for state in range(len(parse_table.states)):
        row = {}
        for symbol, (action, target) in parse_table.states[state].items():
            row[str(symbol)] = target if action is Shift else ~rule_index[target]
        actions.append(row)
        lexer = _convert_lexer(contextual_lexer.lexers[state])
        if lexer not in lexers:
            lexers.append(lexer)
        lexer_of.append(lexers.index(lexer))

    labels = {str(terminal.name): _label(terminal) for terminal in lark.terminals}
    return Tables(
        actions=actions,
        start=parse_table.start_state,
        end=parse_table.end_state,
        rules=[_convert_rule(rule) for rule in lark.rules],
        lexers=lexers,
        lexer_of=lexer_of,
        any_token=_regex_of(contextual_lexer.root_lexer.scanner),
        ignored=frozenset(map(str, lark.ignore_tokens)),
        labels={**labels, END: END},
    )


def _label(terminal: Any) -> str:
    is_literal = terminal.pattern.type == "str"
    return f"'{terminal.pattern.value}'" if is_literal else str(terminal.name)


def _convert_lexer(lexer: Any) -> Lexer:
    regex = _regex_of(lexer.scanner)  # this comes first: lark fills in `callback` when the scanner is first used
    keywords = {str(name): _regex_of(callback.scanner) for name, callback in lexer.callback.items()}
    return regex, keywords


def _regex_of(scanner: Any) -> str:
    """Returns a regex with one named group for each of the scanner's terminals."""
    groups = [f"(?P<{terminal.name}>{terminal.pattern.to_regexp()})" for terminal in scanner.terminals]
    return "|".join(groups) if groups else "(?!)"  # which matches nothing


def _convert_rule(rule: Any) -> Rule:
    rule_name = str(rule.origin.name)
    size = len(rule.expansion)
    # A `_rule` has no function: its children are spliced into its parent.
    function = "" if rule_name.startswith("_") else str(rule.alias or rule.options.template_source or rule_name)
    children = _children_of(rule)
    keeps_all_symbols = children == tuple((index, False) for index in range(size))
    inline = bool(rule.options.expand1 and not rule.alias)
    return function, rule_name, size, None if keeps_all_symbols else children, inline


def _children_of(rule: Any) -> Children:
    # `empty_indices` has a flag for each symbol as written. It is true for a `[part]` that this alternative lacks.
    absences = rule.options.empty_indices or [False] * len(rule.expansion)
    symbols = enumerate(rule.expansion)
    children = []
    for is_absent in absences:
        if is_absent:
            children.append((ABSENT, False))
            continue
        index, symbol = next(symbols)
        if not symbol.is_term:
            children.append((index, symbol.name.startswith("_")))
        elif rule.options.keep_all_tokens or not symbol.filter_out:
            children.append((index, False))
    return tuple(children)
