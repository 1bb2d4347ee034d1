"""Finds what lit and LLVM's tools would ignore or refuse in a test's directives."""

import re
from collections.abc import Iterator

from filecheck.lint import Finding
from filecheck.syntax.source import decode, encode
from pylit.authoring.lint.calls import PlannedChecks
from pylit.model.test import Settings
from pylit.script.defaults import TOOLS
from pylit.script.directives import KEYWORDS, Script
from pylit.script.scan import RUN_EACH, scan


def portable_findings(
    data: bytes, script: Script, calls: PlannedChecks, settings: Settings, bash: bool
) -> Iterator[Finding]:
    for line, message in (*_in_directives(data, script, settings), *_in_commands(calls, bash)):
        if line:
            yield Finding(line, "portable", message)


def _in_directives(data: bytes, script: Script, settings: Settings) -> Iterator[tuple[int, str]]:
    patterns = " ".join(each.pattern for each in settings.substitutions)
    undefined = [re.escape(name) for name in (*TOOLS, "%T") if not re.search(rf"{name}\b", patterns)]
    for line, keyword, text in scan(data, KEYWORDS):
        if line == script.end:
            break
        if keyword == RUN_EACH:
            yield line, "lit ignores RUN-EACH:, and runs the test once"
        if re.search("[\udc80-\udcff]", decode(encode(text))):
            yield line, "lit refuses a directive that is not UTF-8"
        for name in re.findall(rf"(?:{'|'.join(undefined) or '(?!)'})(?![-\w])", text.replace("%%", "")):
            yield line, f"lit 23 does not define {name}; define it in the suite"


def _in_commands(calls: PlannedChecks, bash: bool) -> Iterator[tuple[int | None, str]]:
    for step in calls.steps:
        for command in step.commands:
            if "with-tty" in command.argv:
                yield step.line, "LLVM has no with-tty"
            for wrapper in () if bash else command.wrappers:
                if wrapper.kind == "assignment":
                    yield step.line, f"lit's shell takes '{wrapper.words[0]}' for a command; put 'env' before it"
                    break
    for call in calls.found:
        if call.options.python_dialect:
            yield call.line, "LLVM's FileCheck has no --dialect=python"
