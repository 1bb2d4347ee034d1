"""Knows enough of each language to add and remove comments without changing the program.

A new line is no comment inside a string, and it cuts short a line that goes on after a backslash:

    const char *s = R"(one          #define TWICE(x) \\
    two)";                            2 * (x)

`CheckFile` asks for these tokens, which may span lines, and keeps its edits out of them.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple


class Language(NamedTuple):
    mark: str = ""  # starts a comment
    tokens: re.Pattern[str] | None = None  # finds the comments, the strings and the continued lines


class Token(NamedTuple):
    """It starts and ends at a line and a column, which count from 0."""

    kind: str  # "comment", "block_comment", "string" or "continuation"
    start: tuple[int, int]
    end: tuple[int, int]


def _tokens(**regexes: str) -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{kind}>{regex})" for kind, regex in regexes.items()), re.MULTILINE)


_CONTINUATION = r"\\\n"
_IN_DOUBLE_QUOTES = r'"(?:\\[\s\S]|[^"\\\n])*"'
_IN_SINGLE_QUOTES = r"'(?:\\[\s\S]|[^'\\\n])*'"
_CHARACTER = r"'(?:\\.|[^'\\\n])'"
_RAW_STRING = r'R"(?P<delimiter>[^\s()\\"]*)\([\s\S]*?\)(?P=delimiter)"'
_IN_TRIPLE_QUOTES = r"""(?P<quotes>"{3}|'{3})(?:\\[\s\S]|[^\\])*?(?P=quotes)"""
_HERE_DOCUMENT = r"""<<-?[ \t]*["'\\]?(?P<word>\w+).*\n(?:.*\n)*?\t*(?P=word)$"""

_C = _tokens(
    comment=rf"//(?:{_CONTINUATION}|.)*",
    block_comment=r"/\*[\s\S]*?\*/",
    string=f"{_RAW_STRING}|{_IN_DOUBLE_QUOTES}|{_CHARACTER}",
    continuation=_CONTINUATION,
)
_PYTHON = _tokens(
    comment="#.*",
    string=f"{_IN_TRIPLE_QUOTES}|{_IN_DOUBLE_QUOTES}|{_IN_SINGLE_QUOTES}",
    continuation=_CONTINUATION,
)
_SHELL = _tokens(
    comment=r"(?<!\S)#.*",
    string=rf"""{_HERE_DOCUMENT}|"(?:\\[\s\S]|[^"\\])*"|'[^']*'|\\.""",
    continuation=_CONTINUATION,
)
_BY_SUFFIX = {
    **dict.fromkeys((".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".m", ".mm"), Language("//", _C)),
    **dict.fromkeys((".cl", ".clcpp", ".cppm", ".cu", ".hip", ".hlsl", ".ispc"), Language("//", _C)),
    **dict.fromkeys((".td", ".rs", ".swift", ".go", ".d", ".js"), Language("//", _C)),
    **dict.fromkeys((".f", ".f90", ".f95", ".f03"), Language("!")),
    **dict.fromkeys((".mir", ".yaml"), Language("#")),
    ".ll": Language(";"),
    ".mlir": Language("//"),
    ".py": Language("#", _PYTHON),
    ".s": Language("#", _C),  # it may go through C's preprocessor
    ".sh": Language("#", _SHELL),
}


def language_of(file_name: str) -> Language:
    return _BY_SUFFIX.get(os.path.splitext(file_name)[1].lower(), Language())


def find_tokens(language: Language, lines: list[str], first_line: int) -> Iterator[Token]:
    """`first_line` is the number that the first of the `lines` has in its file."""
    text = "\n".join(lines)
    line = first_line
    line_start = position = 0

    def advance_to(offset: int) -> tuple[int, int]:
        nonlocal line, line_start, position
        if line_ends := text.count("\n", position, offset):
            line += line_ends
            line_start = text.rfind("\n", position, offset) + 1
        position = offset
        return line, offset - line_start

    for found in language.tokens.finditer(text) if language.tokens else ():
        assert found.lastgroup
        yield Token(found.lastgroup, advance_to(found.start()), advance_to(found.end()))
