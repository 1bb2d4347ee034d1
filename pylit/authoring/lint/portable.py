"""Finds what works under pylit, but what lit or LLVM's tools would ignore or refuse. It runs only under --portable.

    RUN-EACH: gpu = a, b                     lit ignores it
    RUN: %python x.py > %T/out               lit 23 defines neither name, unless the suite does
    RUN: with-tty cc %s                      LLVM has no such tool
    RUN: A=1 cc %s                           lit's own shell needs `env A=1 cc %s`
    RUN: FileCheck --dialect=python %s       LLVM's FileCheck has no such flag

This module covers a test's directives. `filecheck.lint.unportable_directives` covers its check lines.
"""

import re
from collections.abc import Iterator

from filecheck.lint import Finding
from filecheck.syntax.source import decode, encode
from pylit.authoring.lint.calls import PlannedChecks
from pylit.model.test import Settings
from pylit.script.defaults import TOOLS
from pylit.script.directives import KEYWORDS, Script
from pylit.script.scan import RUN_EACH, scan

_NOT_IN_LIT = (*TOOLS, "%T")
_PYLIT_SUBSTITUTION = re.compile(rf"(?:{'|'.join(_NOT_IN_LIT)})(?![-\w])")
_UNDECODABLE_BYTE = re.compile("[\udc80-\udcff]")  # as `decode` leaves it


def portable_findings(
    data: bytes, script: Script, calls: PlannedChecks, settings: Settings, bash: bool
) -> Iterator[Finding]:
    """`bash` says that bash runs the test's commands, and not the internal shell."""
    problems = [*_in_directives(data, script, settings), *_in_commands(calls, bash)]
    for line, message in problems:
        if line:  # a command of the suite's preamble has none
            yield Finding(line, "portable", message)


def _in_directives(data: bytes, script: Script, settings: Settings) -> Iterator[tuple[int, str]]:
    suite_patterns = " ".join(substitution.pattern for substitution in settings.substitutions)
    undefined = [name for name in _NOT_IN_LIT if not re.search(rf"{name}\b", suite_patterns)]
    for line, keyword, text in scan(data, KEYWORDS):
        if line == script.end:
            break
        if keyword == RUN_EACH:
            yield line, "lit ignores RUN-EACH:, and runs the test once"
        as_utf8 = decode(encode(text))  # `scan` decodes only ASCII under some locales
        if _UNDECODABLE_BYTE.search(as_utf8):
            yield line, "lit refuses a directive that is not UTF-8"
        for name in _PYLIT_SUBSTITUTION.findall(text.replace("%%", "")):
            if name in undefined:
                yield line, f"lit 23 does not define {name}; define it in the suite"


def _in_commands(calls: PlannedChecks, bash: bool) -> Iterator[tuple[int | None, str]]:
    for step in calls.steps:
        for command in step.commands:
            if "with-tty" in command.argv:
                yield step.line, "LLVM has no with-tty"
            assignments = [wrapper.words[0] for wrapper in command.wrappers if wrapper.kind == "assignment"]
            if assignments and not bash:
                yield step.line, f"lit's shell takes '{assignments[0]}' for a command; put 'env' before it"
    for call in calls.found:
        if call.options.python_dialect:
            yield call.line, "LLVM's FileCheck has no --dialect=python"
