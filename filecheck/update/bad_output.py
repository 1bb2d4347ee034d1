"""Recognises output that no check should be fitted to: a crash, a report of failure, garbage, or one machine's paths.

`check_input` looks at a whole input before the search, and `objection` at the text of one edit after it. `pylit update`
uses the same signs before it rewrites a file of expected output.
"""

import re

from filecheck.syntax.checkfile import Checks
from filecheck.syntax.directives import NOT
from filecheck.syntax.source import decode
from filecheck.update.edits import NoEdit, all_directives, pattern_text
from filecheck.update.tokens import terms

_CRASH = re.compile(
    rb"Stack dump:|PLEASE submit a bug report|LLVM ERROR|UNREACHABLE executed|[Ii]nternal compiler error"
    rb"|Assertion .{0,300} failed|Assertion failed|Segmentation fault|Bus error|Illegal instruction|core dumped"
    rb"|^Aborted|^Killed|terminate called|Traceback \(most recent call last\)|Memory access fault|panicked at"
    rb"|(?:ERROR|WARNING): \w+Sanitizer|SIG(?:SEGV|ABRT|BUS|ILL)\b|command not found",
    re.MULTILINE,
)
_CRASH_PREFIX = 9  # bytes of a sign that a check must have to expect it; the rest may be an expression
_ERROR = re.compile(rb"(?:^|: |\] )(?:fatal )?error ?:(?! *-?[0-9])", re.MULTILINE | re.IGNORECASE)
# These two find whole words only, and not parts of names such as `%error` or `fail.c`.
_FAILURE_WORD = re.compile(
    rb"(?i)(?<![\w.%@$-])(?:errors?|fail(?:s|ed|ures?)?|fatal|abort(?:ed)?|crash(?:ed)?|mismatch(?:es|ed)?|wrong"
    rb"|incorrect|invalid|corrupt(?:ed)?|timeout|timed out|not ok|nan|inf)(?![\w(-]|\.\w)"
)
_SUCCESS_WORD = re.compile(rb"(?i)(?<![\w.%@$-])(?:pass(?:ed)?|ok|success(?:ful)?|succeeded|correct)(?![\w(-]|\.\w)")
_CLEAN_EXIT = re.compile(rb"(?i)\b(?:rc|exit(?:ed)?(?: with)?(?:[ _]?(?:code|status))?|return[ _]?code)[ :=]+0\b")
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_OF_THIS_RUN = (
    re.compile(rb"(?<![\w./<}\]-])/[\w.+-]+/[\w.+-]"),  # an absolute path
    re.compile(rb"\.tmp"),  # a file named after lit's %t
    re.compile(rb"\b0x0*(?:7f|5[56])[0-9a-f]{10}\b"),  # the stack and the heap
)
_DIRECTORIES = re.compile(rb"/?(?:[\w.+-]+/){3}")


def sign_of_crash(text: bytes, expected: bytes) -> str | None:
    """Returns the sign of a crash in a tool's output, unless the text that was expected has it too."""
    return next((decode(found[0]) for found in _CRASH.finditer(text) if found[0][:_CRASH_PREFIX] not in expected), None)


def is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def check_input(checks: Checks, text: bytes, negated: bool) -> None:
    """Raises `NoEdit` if the input shows a crash or an error that no directive expects.

    check:  CHECK: size 257
    input:  size 288 / Stack dump:
    result: refused
    """
    expected = b"\n".join(pattern_text(each) for each in all_directives(checks) if each.line and each.kind != NOT)
    if sign := sign_of_crash(text, expected):
        raise NoEdit(f"the input shows a crash ('{sign}'), and checks are never fitted to that")
    if not negated and _ERROR.search(text) and b"error" not in expected.lower():
        raise NoEdit("the input reports an error that no directive expects")


def objection(old: bytes, new: bytes, added: bytes) -> str | None:
    """Returns why the pattern `old` must not become `new`, for which `added` was taken from the input.

    A check must not come to expect bytes that are not text, something that differs from run to run, or a failure.

        check:  CHECK: buffer at 0x1000
        input:  buffer at 0x7ffd1c2a9b40
        result: refused
    """
    if not is_text(added) or _CONTROL.search(added):
        return "the input has bytes here that are not text"
    for sign in _OF_THIS_RUN:
        if (found := sign.search(new)) and not sign.search(old):
            return f"the edit would name a path or an address of this run ('{decode(found[0])}'): write an expression"
    if found := _DIRECTORIES.match(added):  # the start of the path may be hidden in an expression
        return f"the edit would name a path of this run ('{decode(found[0])}'): write an expression"
    return new_failure_in(old, new)


def new_failure_in(old: bytes, new: bytes) -> str | None:
    """Returns how the new text reports a failure that the old one did not, if it does.

    check:  CHECK: errors: 0
    input:  errors: 3
    result: refused
    """
    known = {word.lower() for word in _FAILURE_WORD.findall(old)}
    for word in _FAILURE_WORD.findall(new):
        if word.lower() not in known:
            return f"the edit would expect '{decode(word)}'"
    successes = _SUCCESS_WORD.findall(old)
    if len(successes) > len(_SUCCESS_WORD.findall(new)):
        return f"the edit would no longer expect '{decode(successes[0])}'"
    if known and _zeros(old) > _zeros(new):
        return "the edit would accept a count of errors that is no longer 0"
    if len(_CLEAN_EXIT.findall(old)) > len(_CLEAN_EXIT.findall(new)):
        return "the edit would accept an exit code that is no longer 0"
    return None


def _zeros(text: bytes) -> int:
    """Counts the ways in which the text says "none", as in `0 errors` or `no failures`."""
    return sum(token in (b"0", b"no") for token in terms(text.lower()))
