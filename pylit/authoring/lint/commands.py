"""Finds mistakes in a test's commands, other than in its calls of FileCheck, which `calls` covers.

RUN: cd %t | tool              refused         the internal shell cannot run it
RUN: tool > %out.txt           substitution    `%t.out.txt` was meant; all such tests write one file, `%out.txt`
"""

import os
import re
from collections.abc import Iterator, Sequence

from filecheck.lint import Finding
from pylit.authoring.lint.spellings import Spellings
from pylit.model.plan import Plan, PlannedCommand, PlannedStep
from pylit.script.protect import restore
from pylit.shell.dry_run import refused_steps
from pylit.shell.plan_queries import mentions

_SUBSTITUTION = re.compile(r"%\{(?P<braced>[A-Za-z_][-\w:]*)\}|%(?P<bare>[A-Za-z_][-\w]*)")
_REST_OF_A_PATH = re.compile(r"[-\w.]*(?:/[-\w./]*|\.[A-Za-z]\w*)")
_TAKES_PATTERNS = re.compile(r"[ef]?grep|sed|awk|printf|echo|date|find|stat|FileCheck.*|filecheck")


def shell_findings(plan: Plan, test_file: str) -> Iterator[Finding]:
    for step, reason in refused_steps(plan):
        if step.line:  # a command of the suite's preamble has none
            cause = reason.removeprefix(f"{test_file}:{step.line}: ").partition("\n")[0]
            yield Finding(step.line, "refused", f"the shell refuses this line: {cause}")


def substitution_findings(
    steps: Sequence[PlannedStep], file: str, data: bytes, spellings: Spellings, configured: bool
) -> Iterator[Finding]:
    """Reports a path or a program that still starts with `%name`, if nothing could define that name.

    `configured` says that the suite's configuration has loaded. If not, a name that other tests use may be defined too.
    """
    reported = set()
    for step in steps:
        for word in (restore(word) for command in step.commands for word in _paths_in(command)):
            found = _SUBSTITUTION.match(word)
            if not found or not step.line or found[0] in reported:
                continue
            written, name = found[0], found["braced"] or found["bare"]
            is_escaped = os.fsencode(f"%{written}") in data
            if is_escaped or spellings.in_configuration(name, file) or spellings.starts_with_substitution(word, file):
                continue
            if configured or not spellings.in_other_tests(written, file):
                reported.add(written)
                yield Finding(step.line, "substitution", _undefined_message(written, word))


def _undefined_message(substitution: str, word: str) -> str:
    if word == substitution:
        return f"nothing defines '{word}', so it is taken as a file's name; correct it, or define it"
    return f"nothing defines '{substitution}', so '{word}' is taken as it is; define it, or use %t or %S"


def _paths_in(command: PlannedCommand) -> Iterator[str]:
    """Yields the program, and the words that start with `%` and are paths: not `%d.%d`, or the `%x.addr` of a grep."""
    yield command.program
    yield from (target for _, target in command.redirects)
    if _TAKES_PATTERNS.fullmatch(os.path.basename(command.program)):
        return
    for text, is_output in mentions(command) if any("%" in word for word in command.argv) else ():
        found = _SUBSTITUTION.match(text)
        is_whole_word = any(word.endswith(text) and " " not in word for word in command.argv)
        if found and is_whole_word and (is_output or found["braced"] or _REST_OF_A_PATH.fullmatch(text, found.end())):
            yield text
