"""How a test ended, and everything that explains it."""

from __future__ import annotations

from typing import NamedTuple


class Code(NamedTuple):
    """A way for a test to end. A lit configuration may add its own. Compare with `==`: codes cross processes."""

    name: str
    label: str
    is_failure: bool


EXCLUDED = Code("EXCLUDED", "Excluded", False)
SKIPPED = Code("SKIPPED", "Skipped", False)
UNSUPPORTED = Code("UNSUPPORTED", "Unsupported", False)
PASS = Code("PASS", "Passed", False)
FLAKYPASS = Code("FLAKYPASS", "Passed With Retry", False)
FIXED = Code("FIXED", "Passed After Update", False)
XFAIL = Code("XFAIL", "Expectedly Failed", False)
UNRESOLVED = Code("UNRESOLVED", "Unresolved", True)
TIMEOUT = Code("TIMEOUT", "Timed Out", True)
FAIL = Code("FAIL", "Failed", True)
XPASS = Code("XPASS", "Unexpectedly Passed", True)
# A test that ran and chose to skip itself, as with GTEST_SKIP. Reports show it as SKIPPED, but it does not block.
SELF_SKIPPED = Code("SKIPPED", "Skipped Itself", False)

# In the order of the summary.
CODES = (EXCLUDED, SKIPPED, UNSUPPORTED, PASS, FLAKYPASS, FIXED, XFAIL, UNRESOLVED, TIMEOUT, FAIL, XPASS)
NOT_RUN = (EXCLUDED, SKIPPED)
OTHER_SHARD = "in another shard"  # the message of an EXCLUDED result that reports leave to that shard


class Command(NamedTuple):
    """One program or builtin, as it ran."""

    argv: tuple[str, ...]
    status: int  # the exit code, or minus the signal that killed it
    stdout: bytes = b""  # what was neither piped nor redirected; the middle of a flood is left out
    stderr: bytes = b""
    cwd: str = ""
    timed_out: bool = False


class ExcerptLine(NamedTuple):
    number: int
    text: str
    mark: str = ""  # ok, bad, guess, searched, or nothing
    check: int = 0  # the line of the check that the mark is about
    note: str = ""


class Excerpts(NamedTuple):
    """The lines around a failed check, and around what it met in the input."""

    checks: tuple[ExcerptLine, ...]
    input: tuple[ExcerptLine, ...]


class CheckCall(NamedTuple):
    """One call of pylit's FileCheck."""

    args: tuple[str, ...]
    cwd: str
    check_file: str | None
    input: bytes
    status: int
    line: int | None = None  # of the first error, in the check file
    message: str = ""
    options: str = ""  # FILECHECK_OPTS, as the call saw it
    excerpts: Excerpts | None = None  # added for reports; a result file keeps this in place of the input


class Step(NamedTuple):
    """One RUN line, or one make target.

    A step that passed keeps its commands only under `RunOptions.detail` or `observe`, and its checks only under
    `observe`. One that failed keeps both.
    """

    text: str  # after substitution
    ok: bool
    elapsed: float
    line: int | None = None  # in the test's file
    commands: tuple[Command, ...] = ()
    checks: tuple[CheckCall, ...] = ()
    note: str = ""  # what else the reader should know, such as shell syntax that was not understood


class Attempt(NamedTuple):
    """What a format reports of one try. The worker applies XFAIL, and decides on another try."""

    code: Code
    steps: tuple[Step, ...] = ()
    message: str = ""  # why, where the steps do not say: a missing feature, a bad directive, a format's own output
    xfail: bool = False  # the test says that it is expected to fail here
    retries: int = 0  # further tries that the test allows after a FAIL
    metrics: tuple[tuple[str, object], ...] = ()  # values that JSON can hold
    micro: tuple[tuple[str, Outcome], ...] = ()  # lit's micro-results, by name
    parts: tuple[tuple[str, str, Outcome], ...] = ()  # tests that stand in for this one: `path`, `leaf` and result
    content: str = ""  # the content hash, from a format that knows it only as it runs


class Outcome(NamedTuple):
    """How one run of a test ended."""

    code: Code
    attempts: tuple[Attempt, ...] = ()
    message: str = ""  # from the harness: why it was not run, a timeout, a leak, a worker's death
    elapsed: float = 0.0
    start: float = 0.0  # seconds since the epoch
    pid: int = 0
    leaked: bool = False
    content: str = ""  # the content hash, under `RunOptions.fingerprint`
    digest: str = ""  # of the transcript, under `RunOptions.observe`; empty if there was no text
    transcript: str | None = None  # what went into each FileCheck or was printed, under `RunOptions.keep_output`
    explanation: str | None = None  # set only in a result read back from a file

    @property
    def steps(self) -> tuple[Step, ...]:
        """The steps of the last attempt."""
        return self.attempts[-1].steps if self.attempts else ()
