"""Writes the note under a step that failed in the internal shell: what its commands' own output does not say.

Examples are a tool that succeeded under `not`, the end of a file that stderr went to, and bash syntax that the internal
shell took for plain words. This module is imported only when a step fails.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.plan import PlannedStep
from pylit.model.test import Test
from pylit.script.protect import restore
from pylit.shell.bash_syntax import BashToken, tokens_of
from pylit.shell.parser import ShellSyntaxError
from pylit.shell.stage import Stage
from pylit.system.lingering import CHILD_ADVICE, CHILD_HOLDS_PIPE
from pylit.system.lookup import find_executable
from pylit.system.processes import describe_status

# What the internal shell lacks, by the first word of a command.
_COMMANDS = {
    **dict.fromkeys(("for", "while", "until"), "loops"),
    **dict.fromkeys(("if", "case", "[["), "conditionals"),
    "{": "grouping",
    **dict.fromkeys(("source", ".", "set", "unset", "exit", "eval", "exec"), "such command"),
    **dict.fromkeys(("trap", "wait", "read", "alias", "command", "type"), "such command"),
}
# What it lacks, by a pattern over the text that is bare or in double quotes.
_EXPANSIONS = {
    r"\$\(\(.*?\)\)": "arithmetic",
    r"\$\((?!\()[^)]*\)?|`[^`]*`": "command substitution",
    r"\$(?:\{[^}]*\}|[A-Za-z_]\w*|[?!$])": "variables",
}
_BRACE_EXPANSION = r"(?<![%{$])\{[^{}]*(?:,|\.\.)[^{}]*\}"
_SIGN_OF_BASH = r"[$`&(#~{]|<<|\d[<>]"  # all that this module finds in a line's tokens has one of these
_MOST_NAMED = 3  # kinds of bash syntax in one note
_TAIL_BYTES = 4096
_TAIL_LINES = 15


class _BashSyntax(NamedTuple):
    """Something in a line that only bash would understand."""

    text: str
    name: str


def describe_syntax_error(error: ShellSyntaxError, step: PlannedStep, test: Test) -> str:
    """Returns the message for a line that cannot be parsed, with a caret under the place."""
    start = max(0, error.offset - 70)
    excerpt = re.sub(r"\s", " ", step.text[start : error.offset + 30])
    caret = " " * (error.offset - start) + "^"
    advice = error.advice or _bash_note([step], test)
    hint = "\n  ".join([excerpt, caret, *advice.splitlines()])
    return str(PylitError(error.cause, test.file, step.line, hint))


def failure_note(command_error: str, stages: Sequence[Stage], steps: Sequence[PlannedStep], test: Test) -> str:
    """`steps` are those that ran. The last of them failed, and `stages` are its commands."""
    notes = [command_error]
    for stage in stages:
        failed = stage.verdict() != 0
        if failed and stage.status is not None and not stage.timed_out:
            notes += _stage_notes(stage, stage.status)
        if stage.input_tail and (stage.timed_out or (failed and stage.builtin == "count")):
            notes.append(f"The input of {stage.builtin} ends:\n{_last_lines(stage.input_tail)}")
        if stage.waited_for_child:
            notes.append(f"Time ran out because {CHILD_HOLDS_PIPE}. {CHILD_ADVICE}")
    notes.append(_bash_note(steps, test))
    return "\n".join(filter(None, notes))


def _stage_notes(stage: Stage, status: int) -> Iterator[str]:
    name = os.path.basename(stage.words[0]) if stage.words else "env"
    if stage.crash_words:
        exists = "/" in stage.words[0] or find_executable(stage.words[0], stage.cwd, stage.env)
        if list(stage.crash_words) == ["not", "--crash"] and exists:
            yield f"{name} did not crash, and 'not --crash' expects it to."
    elif stage.negations and status < 0:
        yield f"{name} was {describe_status(status)}, which 'not' does not accept; 'not --crash' expects a crash."
    elif len(stage.negations) == 1 and status == 0:
        yield f"{name} succeeded, and the RUN line expects it to fail."
    if tail := _tail(stage.errors_file):
        yield f"The stderr of {name} went to {stage.errors_file}, which ends:\n{tail}"


def _tail(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
            return _last_lines(file.read(_TAIL_BYTES))
    except OSError:
        return ""


def _last_lines(data: bytes) -> str:
    lines = data.decode(errors="replace").splitlines()
    return "\n".join(f"  {line}" for line in lines[-_TAIL_LINES:])


def _bash_note(steps: Sequence[PlannedStep], test: Test) -> str:
    """Returns a note that names the bash syntax in the last step, or "".

    If that step has none, the cause may be an earlier line such as `export PATH=$PATH:bin`, which passed without doing
    what was meant. So the note then names a `$x` in the latest `export`, `cd` or `echo` that has one.
    """
    *earlier, failed = steps
    found = [*_expansions(failed), *_constructs(failed)]
    place = ""
    for step in reversed(earlier):
        if not found and any(command.program in ("export", "cd", "echo") for command in step.commands[:1]):
            found = list(_expansions(step))
            place = f" on line {step.line}" if step.line else ""
    if not found:
        return ""
    first_of_each: dict[str, _BashSyntax] = {}
    for syntax in found:
        first_of_each.setdefault(syntax.name, syntax)
    named = list(first_of_each.values())[:_MOST_NAMED]
    lines = [f"The internal shell has no {name}: `{restore(text)}`{place}." for text, name in named]
    if test.suite.has_lit_config:
        setting = "ShTest(execute_external=True) in the lit configuration"
    else:
        setting = 'shell = "bash" in pylit.toml'
    return "\n".join([*lines, f"For bash's syntax, set {setting}, or wrap the command in bash -c '...'."])


def _tokens_to_search(step: PlannedStep) -> list[BashToken]:
    """Most lines that fail have nothing of bash's, and need not be read a second time."""
    return tokens_of(step.protected_text) if re.search(_SIGN_OF_BASH, step.protected_text) else []


def _expansions(step: PlannedStep) -> Iterator[_BashSyntax]:
    for command in step.commands:
        if os.path.basename(command.program) in ("sh", "bash") and "-c" in command.argv:
            return  # the `$x` is for that shell
    expandable = "".join(map(_expandable_text, _tokens_to_search(step)))
    for pattern, name in _EXPANSIONS.items():
        if found := re.search(pattern, expandable):
            yield _BashSyntax(found[0], name)


def _expandable_text(token: BashToken) -> str:
    """Returns the part of a token in which bash would expand a `$`."""
    if token.kind in ("SINGLE", "ESCAPE"):
        return "_"
    return re.sub(r"\\.", "", token.text) if token.kind == "DOUBLE" else token.text


def _constructs(step: PlannedStep) -> Iterator[_BashSyntax]:
    for command in step.commands:
        if command.program in _COMMANDS:
            yield _BashSyntax(command.program, _COMMANDS[command.program])
        elif command.program.startswith("("):
            yield _BashSyntax("(", "grouping")
        for operator, target in command.redirects:
            if operator == ">&" and target in ("1", "2"):
                yield _BashSyntax(f">&{target}", "such redirect (it makes a file of that name; write 1>&2 or 2>&1)")
            elif operator.endswith("&") and target == "-":
                yield _BashSyntax(f"{operator[-2:]}-", "such redirect")
    starts_word = False
    for token in _tokens_to_search(step):
        if syntax := _token_syntax(token, starts_word):
            yield syntax
        starts_word = token.kind == "SPACE"


def _token_syntax(token: BashToken, starts_word: bool) -> _BashSyntax | None:
    kind, text, _ = token
    if kind == "OPERATOR" and text == "&":
        return _BashSyntax(text, "background jobs")
    if kind == "OPEN" and text in ("<(", ">("):
        return _BashSyntax(text, "process substitution")
    if kind == "REDIRECT" and "<<" in text:
        return _BashSyntax(text, "here-documents")
    if (kind == "OPERATOR" and text == "|&") or (kind == "REDIRECT" and text[0] in "3456789"):
        return _BashSyntax(text[:2], "such redirect")
    if kind != "BARE":
        return None
    if starts_word and text == "#":
        return _BashSyntax(text, "comments")
    if starts_word and text.partition("/")[0] == "~":
        return _BashSyntax("~", "home directory expansion")
    braces = re.search(_BRACE_EXPANSION, text)
    return _BashSyntax(braces[0], "brace expansion") if braces else None
