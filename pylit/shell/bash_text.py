"""Rewrites a RUN line for bash: `%{readfile:}`, protected paths, and paths to LLVM's tools."""

import re

from pylit.builtins import tool_named
from pylit.script.protect import protect, restore
from pylit.shell.expansion import READFILE

_TOKEN = r"""(?s)(?:[^\s|&;()<>'"\\]|'[^']*'|"(?:[^"\\]|\\.)*"|\\.)+|[<>]&|&>|\S"""
_BEFORE_COMMAND = frozenset(("!", "--crash", "env", "time", "{", "if", "then", "else", "elif", "do", "while", "until"))


def quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def for_bash(text: str, tools_dir: str | None) -> str:
    """With a `tools_dir`, a command that names one of LLVM's tools by path or by version runs the one there."""
    if tools_dir:
        text = _with_own_tools(text, tools_dir)
    if "%{readfile:" in text:
        # A `cat` that fails inside $(...) fails nothing, hence the test.
        tests = "".join(f" && test -e {name}" for name in re.findall(READFILE, text))
        text = re.sub(READFILE, lambda match: f"$(cat {quote(match[1])})", text) + tests
    return text if restore(text) == text else _quote_protected(text)


def _with_own_tools(text: str, tools_dir: str) -> str:
    at_command = True

    def replace(match: re.Match[str]) -> str:
        nonlocal at_command
        token = match[0]
        tool = tool_named(token.strip("'\"")) if at_command and not re.match(r"\w+=", token) else None
        prefix = tool == "not" or token in _BEFORE_COMMAND or bool(re.match(r"\w+=", token))
        at_command = token in ("|", "&", ";", "(") or (at_command and prefix)
        return protect(f"{tools_dir}/{tool}") if tool and token != tool else token

    return re.sub(_TOKEN, replace, text)


def _quote_protected(text: str) -> str:
    """Spells each hidden character so that it is itself, inside whatever quotes it stands in."""
    closers = [""]  # what ends each construct that is open; "$'" stands for the quote that ends $'...'
    pieces = []
    index = 0
    while index < len(text):
        mark, inside = text[index], closers[-1]
        size = 1
        if restore(mark) != mark:
            pieces.append(_literal(restore(mark), inside))
            index += 1
            continue
        if mark == "\\" and inside != "'":
            size = 2
        elif mark == inside[-1:]:
            closers.pop()
        elif inside in ("'", "$'"):
            pass
        elif text.startswith("$(", index) or (text.startswith("$'", index) and inside != '"'):
            size = 2
            closers.append(")" if text[index + 1] == "(" else "$'")
        elif mark == "`" or (inside != '"' and mark in "'\"("):
            closers.append(")" if mark == "(" else mark)
        pieces.append(restore(text[index : index + size]))
        index += size
    return "".join(pieces)


def _literal(mark: str, inside: str) -> str:
    if inside == "'":
        return "'\\''" if mark == "'" else mark
    if inside == "$'":
        return "\\" + mark if mark in "'\\" else mark
    if inside == '"':
        return "\\" + mark if mark in '"$\\`' else mark
    return quote(mark) if mark == "\n" else "\\" + mark
