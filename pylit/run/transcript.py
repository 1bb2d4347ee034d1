"""Makes a test's transcript: its output as one text, which `pylit compare` sets beside that of another lane or machine.

The transcript is what went into each FileCheck, what each RUN line printed, and the files that `compare --files` asks
for. Paths that differ from run to run are replaced by names such as `%t`. Result files store its hash, so what goes
into it must not change.
"""

import os
import re
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from pylit.builtins import call_log
from pylit.model.context import Context
from pylit.model.options import RunOptions
from pylit.model.outcome import Command, Outcome, Step
from pylit.model.test import Test
from pylit.shell.plan_queries import runs_filecheck, script_commands
from pylit.system.capture import GAP_LINE, shortened
from pylit.system.files import read_bytes
from pylit.system.terminal import one_line

_HEADING = re.compile(r"^\[(step \d+, (?:checked|stdout|stderr)|file %t.*)\]\n", re.MULTILINE)


class Section(NamedTuple):
    """One text of a transcript."""

    title: str  # such as `step 2, checked` or `file %t.s`
    lines: list[str]

    @property
    def is_file(self) -> bool:
        return self.title.startswith("file ")


def sections_of(transcript: str) -> Iterator[Section]:
    """Splits a transcript, which may come from a result file, at its headings."""
    before_first, *parts = _HEADING.split(transcript)
    for title, text in [("", before_first), *zip(parts[::2], parts[1::2], strict=True)]:
        if text:
            yield Section(title, text.removesuffix("\n").split("\n"))


def is_gap(line: str) -> bool:
    """Whether the line stands for the middle of a text that was too long to keep."""
    return line.startswith("[... ") and bool(re.fullmatch(GAP_LINE, f"\n{line}\n".encode(errors="replace")))


def with_transcript(outcome: Outcome, test: Test, context: Context, files: Sequence[tuple[str, str]]) -> Outcome:
    """Adds the transcript's digest, and drops the output that was kept only to make it. A file is a name and a path."""
    text = b""
    if not any(map(_has_unseen_input, outcome.steps)):
        sections = [*_sections(outcome.steps), *(_file_section(name, path) for name, path in files)]
        text = _with_names_for_paths(b"".join(sections), test, context)
    attempts = tuple(
        attempt._replace(steps=tuple(_trimmed(step, context.options) for step in attempt.steps))
        for attempt in outcome.attempts
    )
    return outcome._replace(
        attempts=attempts,
        digest=blake2b(text, digest_size=16).hexdigest() if text else "",
        transcript=text.decode("utf-8", "backslashreplace") if context.options.keep_output else None,
    )


def _has_unseen_input(step: Step) -> bool:
    """Whether some output went into a FileCheck that is not pylit's, and so was not recorded.

    Such a test gets no transcript. Two runs might differ in just the missing part, and would be reported as identical.
    """
    if sum(command.role == "filecheck" for command in step.commands) > len(step.checks):
        return True
    if step.checks or not step.plan:
        return False
    # The outcome does not list what a shell ran, so the plan has to tell.
    in_shells = [inner for command in step.plan.commands for inner in script_commands(command)]
    if any(command.role == "bash" for command in step.commands):
        in_shells += step.plan.commands
    return any(map(runs_filecheck, in_shells))


def _sections(steps: Sequence[Step]) -> Iterator[bytes]:
    """Yields each text of each step, under a heading such as `[step 2, checked]` or `[step 2, stderr]`."""
    for number, step in enumerate(steps, 1):
        texts = [(b"checked", check.input) for check in step.checks]
        for command in step.commands:
            if _prints_test_output(command, step):
                texts += [(b"stdout", command.stdout), (b"stderr", command.stderr)]
        for name, text in texts:
            if text:
                yield _section(b"step %d, %s" % (number, name), text)


def _file_section(name: str, path: str) -> bytes:
    try:
        text = read_bytes(path)
    except OSError as error:
        text = f"[cannot be read: {error.strerror}]\n".encode()
    if b"\0" in text:
        text = f"[binary, {len(text):,} bytes, hash {blake2b(text, digest_size=16).hexdigest()}]\n".encode()
    return _section(f"file {one_line(name)}".encode(), text or b"[empty]\n")


def _section(title: bytes, text: bytes) -> bytes:
    ending = b"" if text.endswith(b"\n") else b"\n[no line end]\n"
    return b"[%s]\n%s%s" % (title, text, ending)


def _prints_test_output(command: Command, step: Step) -> bool:
    if command.role == "build":  # make mostly prints its commands, which name each lane's compiler
        return False
    if command.role == "filecheck":  # its error message only quotes its input, which the transcript has already
        return False
    may_include_filecheck_error = command.role == "bash" and bool(step.checks) and not step.ok
    return not may_include_filecheck_error


def _with_names_for_paths(text: bytes, test: Test, context: Context) -> bytes:
    """Replaces the paths that differ between lanes, checkouts and runs."""
    if not text:
        return text
    names = _path_names(test, context)
    for path in sorted(names, key=len, reverse=True):
        encoded = os.fsencode(path)
        if len(path) > 1 and encoded in text:
            boundary = b"" if path.endswith(os.sep) else rb"(?![\w-])"
            text = re.sub(re.escape(encoded) + boundary, names[path].encode(), text)
    text = text.replace(os.fsencode(f"%T/{os.path.basename(test.temp_base)}.tmp"), b"%t")
    return _without_random_names(text) if b"%{scratch}" in text else text


def _path_names(test: Test, context: Context) -> dict[str, str]:
    suite = test.suite
    roots = [suite.exec_root, suite.source_root, suite.project.root if suite.project else ""]
    names = {root: "%{root}" for root in roots if root and root != os.sep}
    names[test.exec_dir] = "%S"
    names[os.path.dirname(test.file)] = "%S"
    names[test.file] = "%s"
    names[context.scratch] = "%{scratch}"
    names[test.temp_dir] = "%T"
    names |= {os.path.realpath(path): name for path, name in names.items()}
    names[os.path.relpath(test.temp_dir, test.exec_dir) + os.sep] = "%T/"
    return names


def _without_random_names(text: bytes) -> bytes:
    """Replaces two kinds of random name.

    A file that a tool makes in TMPDIR becomes `%{tmp}/1`, `%{tmp}/2` and so on. pylit's call log, whose path a test
    prints if it prints its environment, becomes `%{call-log}`.
    """
    numbers: dict[bytes, int] = {}

    def numbered(found: re.Match[bytes]) -> bytes:
        return b"%%{tmp}/%d" % numbers.setdefault(found[1], len(numbers) + 1)

    text = re.sub(rb"%\{scratch\}/tmp/([\w.+-]+)", numbered, text)
    return re.sub(rb"%\{scratch\}/" + call_log.FILE_PREFIX.encode() + rb"\w+", b"%{call-log}", text)


def _trimmed(step: Step, options: RunOptions) -> Step:
    """Cuts a step down to what it would hold without `RunOptions.observe`, now that the transcript is made."""
    # `update` reads the calls of every step. `compare` sets `keep_output` too, and needs no more of a step that passed.
    if options.keep_checks and not (step.ok and options.keep_output):
        return step
    if step.ok and not options.detail:
        return step.without_detail()
    commands = tuple(
        command._replace(stdout=shortened(command.stdout), stderr=shortened(command.stderr))
        for command in step.commands
    )
    step = step._replace(commands=commands)
    return step._replace(checks=(), diffs=()) if step.ok else step
