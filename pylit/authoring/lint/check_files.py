"""Lints each check file against all the calls of FileCheck that read it, from whichever tests."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from filecheck.lint import Finding, Reading, dead_lines, extensions, mistaken_patterns, read, read_alone
from filecheck.syntax.source import encode
from pylit.authoring.lint.calls import PlannedCheck, PlannedChecks
from pylit.script.scan import RUN, read_test, read_text, scan


class _Uses:
    """What is known of the uses of one file's check lines."""

    def __init__(self) -> None:
        self.calls: list[tuple[str, PlannedCheck]] = []  # each with the test that makes it
        self.words: set[str] = set()  # in those tests' commands: any of them may be a prefix that something reads
        self.folders: set[str] = set()  # where to look for other tests that read it
        self.incomplete = False


class CheckFiles:
    def __init__(self) -> None:
        self.uses: dict[str, _Uses] = defaultdict(_Uses)
        self._neighbours = cache(_run_lines_in)

    def add(self, test: str, own_files: Iterable[str], calls: PlannedChecks) -> None:
        """Notes a test's calls. Its own files are check files even if it makes none."""
        for file in {*own_files, *(call.file for call in calls.found if call.file)}:
            uses = self.uses[file]
            uses.incomplete |= calls.incomplete
            uses.folders |= {os.path.dirname(test), os.path.dirname(file)}
            uses.calls += [(test, call) for call in calls.found if call.file == file]
            uses.words |= calls.words
            if file == test:  # a check file that the test makes, as with split-file or sed, may be of its own lines
                uses.calls += [(test, call._replace(must_pass=False)) for call in calls.found if call.file is None]

    def findings(self, portable: bool) -> Iterator[tuple[str, Finding]]:
        """Each with its file: the check file, or the test if the fault is in the call."""
        for file, uses in self.uses.items():
            data = read_test(file)
            readings: dict[str, Reading] = {}
            reported = set()
            for test, call in uses.calls:
                key = repr(vars(call.options))
                reading = readings[key] = readings.get(key) or read(data, call.options)
                if call.must_pass:
                    yield from ((file, finding) for finding in reading.refused)
                    if reading.fault and call.line and (test, reading.fault) not in reported:
                        reported.add((test, reading.fault))
                        yield test, Finding(call.line, "refused", f"FileCheck refuses this: {reading.fault}")
            if uses.incomplete and not readings:
                readings[""] = read_alone(data)
                yield from ((file, finding) for finding in readings[""].refused)
            yield from ((file, finding) for finding in self._in_lines(file, data, list(readings.values()), portable))

    def _in_lines(self, file: str, data: bytes, readings: list[Reading], portable: bool) -> Iterator[Finding]:
        uses = self.uses[file]
        name, callers = encode(os.path.basename(file)), {file, *(test for test, _ in uses.calls)}

        @cache
        def mentions() -> bytes:
            """The RUN lines of the neighbours that name this file."""
            files = [each for folder in uses.folders for each in self._neighbours(folder)]
            return b"\n".join(lines for path, lines in files if name in lines and path not in callers)

        def read_elsewhere(prefix: str) -> bool:
            return prefix in uses.words or encode("FileCheck" if prefix == "CHECK" else prefix) in mentions()

        for reading in readings:
            yield from mistaken_patterns(reading)
            yield from extensions(reading) if portable else ()
        yield from dead_lines(data.decode("utf-8", "replace"), readings, read_elsewhere, complete=not uses.incomplete)


def _run_lines_in(folder: str) -> list[tuple[str, bytes]]:
    """Each file in a directory, with its RUN lines."""
    try:
        paths = [os.path.realpath(entry.path) for entry in os.scandir(folder)]
    except OSError:
        return []
    return [(path, encode("\n".join(text for _, _, text in scan(read_text(path), [RUN])))) for path in paths]
