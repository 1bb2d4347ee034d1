"""Lints each check file against all the calls of FileCheck that read it, from whichever tests.

`linter` adds each test's calls, and then asks for the findings. The rules for check lines are in `filecheck.lint`. This
module gives them what they cannot know from the file alone: FileCheck's options, and what else may use a prefix.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from filecheck.lint import (
    Finding,
    ParsedChecks,
    dead_lines,
    mistaken_patterns,
    parse,
    parse_without_calls,
    undefined_variables,
    unportable_directives,
)
from filecheck.syntax.source import encode
from pylit.authoring.lint.calls import PlannedCheck, PlannedChecks
from pylit.script.scan import RUN, read_test, read_text, scan


class _Uses:
    """What is known of how one check file is used."""

    def __init__(self) -> None:
        self.calls: list[tuple[str, PlannedCheck]] = []  # each with the file of the test that makes it
        self.words: set[str] = set()  # the words of those tests' commands, any of which may be a prefix
        self.folders: set[str] = set()  # where to look for other tests that read the file
        self.incomplete = False  # there may be further calls, with any prefix

    @property
    def may_have_another_checker(self) -> bool:
        """Whether no command names FileCheck. `%OutputCheck %s` also reads `CHECK:` lines, by other rules."""
        return bool(self.words) and not any("filecheck" in word.lower() for word in self.words)


class CheckFiles:
    def __init__(self) -> None:
        self._uses: dict[str, _Uses] = defaultdict(_Uses)
        self._run_lines_in = cache(_run_lines_in)

    def add(self, test_file: str, own_files: Iterable[str], calls: PlannedChecks) -> None:
        """Notes a test's calls. Its own files are linted as check files even if no call reads them."""
        called_files = [call.file for call in calls.found if call.file]
        for file in {*own_files, *called_files}:
            uses = self._uses[file]
            uses.calls += [(test_file, call) for call in calls.found if call.file == file]
            uses.words |= calls.words
            uses.folders |= {os.path.dirname(test_file), os.path.dirname(file)}
            uses.incomplete |= calls.incomplete
            if file == test_file:
                # `sed s/a/b/ %s > %t; FileCheck %t` may read the test's own lines, so its prefixes count as used.
                on_made_files = [call for call in calls.found if call.file is None]
                uses.calls += [(test_file, call._replace(must_pass=False)) for call in on_made_files]

    def findings(self, portable: bool) -> Iterator[tuple[str, Finding]]:
        """Yields each finding with its file. That is the check file, or the test if the fault is in its RUN line."""
        for file, uses in self._uses.items():
            data = read_test(file)
            by_options: dict[str, ParsedChecks] = {}
            parsed_for_each_call = []
            for _, call in uses.calls:
                options = repr(vars(call.options))
                if options not in by_options:
                    by_options[options] = parse(data, call.options)
                parsed_for_each_call.append(by_options[options])
            yield from _refusals(file, uses, parsed_for_each_call)

            parses = list(by_options.values())
            if uses.incomplete and not parses:
                guessed = parse_without_calls(data)
                parses.append(guessed)
                if not uses.may_have_another_checker:
                    yield from ((file, finding) for finding in guessed.refused)
            for finding in self._lint_lines(file, data, parses, portable):
                yield file, finding

    def _lint_lines(self, file: str, data: bytes, parses: list[ParsedChecks], portable: bool) -> Iterator[Finding]:
        uses = self._uses[file]
        other_run_lines = cache(lambda: self._other_run_lines(file))  # most files never need them

        def is_read_elsewhere(prefix: str) -> bool:
            sign_of_use = "FileCheck" if prefix == "CHECK" else prefix  # no flag is needed for CHECK
            return prefix in uses.words or encode(sign_of_use) in other_run_lines()

        # To OutputCheck, `CHECK-NOT: a.*b` is a regular expression. A `{{` or `[[` shows that a file is for FileCheck.
        has_other_syntax = uses.may_have_another_checker and b"{{" not in data and b"[[" not in data
        for parsed in [] if has_other_syntax else parses:
            yield from mistaken_patterns(parsed)
            if portable:
                yield from unportable_directives(parsed)
        text = data.decode("utf-8", "replace")
        yield from dead_lines(text, parses, is_read_elsewhere, complete=not uses.incomplete)

    def _other_run_lines(self, file: str) -> bytes:
        """Returns the RUN lines of the nearby tests that name the file, but whose calls of it are not known.

        `pylit lint a.c` must not call the prefix B unused if b.c runs `FileCheck %S/a.c --check-prefix=B`. b.c was not
        among the paths to lint, so it has no plan here, and its text has to do.
        """
        uses = self._uses[file]
        name = encode(os.path.basename(file))
        known_callers = {file, *(test_file for test_file, _ in uses.calls)}
        found = []
        for folder in uses.folders:
            for path, run_lines in self._run_lines_in(folder):
                if name in run_lines and path not in known_callers:
                    found.append(run_lines)
        return b"\n".join(found)


def _refusals(file: str, uses: _Uses, parsed_for_each_call: list[ParsedChecks]) -> Iterator[tuple[str, Finding]]:
    """Yields what FileCheck would refuse, in the calls that have to pass.

    CHECK-DAG-NOT: x                                       is reported at that line of the check file
    RUN: FileCheck %s --check-prefix=A, with no `A:`       is reported at the RUN line, once for each test
    """
    reported = set()
    for (test_file, call), parsed in zip(uses.calls, parsed_for_each_call, strict=True):
        if not call.must_pass:
            continue
        for finding in (*parsed.refused, *undefined_variables(parsed)):
            yield file, finding
        if parsed.fault and call.line and (test_file, parsed.fault) not in reported:
            reported.add((test_file, parsed.fault))
            yield test_file, Finding(call.line, "refused", f"FileCheck refuses this: {parsed.fault}")


def _run_lines_in(folder: str) -> list[tuple[str, bytes]]:
    """Returns the real path of each file in a directory, with the text of its RUN lines."""
    try:
        paths = [os.path.realpath(entry.path) for entry in os.scandir(folder)]
    except OSError:
        return []
    found = []
    for path in paths:
        run_lines = [text for _, _, text in scan(read_text(path), [RUN])]
        found.append((path, encode("\n".join(run_lines))))
    return found
