"""An outcome: what happened in one run of one test, as values.

An `Outcome` has an `Attempt` for each try. An attempt has a `Step` for each RUN line that ran. A step has how each
`Command` ended, and each call of FileCheck and of diff. `report/` makes sentences from these values, and no code reads
those sentences back.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from pylit.model.cause import Cause, Novelty
from pylit.model.plan import PlannedStep
from pylit.model.setup import Setup

if TYPE_CHECKING:
    from filecheck.render.mismatch import Mismatch
    from pylit.model.measure import Measure


class Code(NamedTuple):
    """A verdict, such as PASS. A lit configuration may add its own. Compare with `==`, since codes cross processes."""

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

# Why a test has its code. There is none for a pass, or if a suite's own format gives a verdict and no steps.
Reason = Literal[
    # It was left out of the run.
    "filtered",  # by --filter or --filter-out
    "other shard",
    "passed last time",  # under --filter-failed
    "over max tests",
    "skip entry",  # a [[skip]] in pylit.toml
    "xfail excluded",
    "cut short",  # the run ended first
    # It is unsupported.
    "configuration",
    "unsupported flag",
    "condition",  # REQUIRES: or UNSUPPORTED:
    # It ran, and did not pass.
    "check failed",
    "diff failed",
    "tool failed",
    "time limit",
    "unexpected pass",
    "cannot run",  # a bad directive, a line that cannot be parsed, a fault in the format
    "worker lost",
]

# What a command is to the test. "bash" and "build" (make) run other commands, which the outcome does not show.
Role = Literal["tool", "filecheck", "diff", "bash", "build"]


class Command(NamedTuple):
    """One program or builtin, as it ran."""

    argv: tuple[str, ...]  # with any `not` and `env` in front
    status: int  # the exit code after any `not`, or minus the signal that killed it
    stdout: bytes = b""  # what was neither piped nor redirected; if that is very long, only its two ends
    stderr: bytes = b""
    cwd: str = ""
    timed_out: bool = False
    started: bool = True  # False if the program is missing, or the system refused to run it
    role: Role = "tool"
    negated: bool = False  # the test expects it to fail
    wrapper_words: int = 0  # how many words of `argv` are `not`, `env` and their arguments
    status_before_not: int | None = None  # if that differs from `status`
    pipe_statuses: tuple[int, ...] = ()  # for a bash that failed: the exit codes of the last pipeline that it ran

    @property
    def program_argv(self) -> tuple[str, ...]:
        return self.argv[self.wrapper_words :]

    @property
    def own_status(self) -> int:
        """How the program itself ended."""
        return self.status if self.status_before_not is None else self.status_before_not

    @property
    def compares(self) -> bool:
        """Whether its job is to compare output with what the test expects."""
        return self.role in ("filecheck", "diff")


class ExcerptLine(NamedTuple):
    """One line of a check file or of its input, as a report shows it. `report/excerpts.py` chooses the marks."""

    number: int
    text: str
    mark: str = ""  # ok, bad, guess, searched, or nothing
    check: int = 0  # the line of the check that the mark is about
    note: str = ""


class Excerpts(NamedTuple):
    """The lines around a failed check, and the lines of the input around the place where it failed."""

    checks: tuple[ExcerptLine, ...]
    input: tuple[ExcerptLine, ...]


class CheckCall(NamedTuple):
    """One call of pylit's FileCheck."""

    check_file: str | None  # absolute; None if the checks came from a pipe
    input: bytes
    status: int
    options: Mapping[str, object] | None = None  # the fields of filecheck's `Options`; None if it refused its flags
    line: int | None = None  # of the first error, in the check file
    message: str = ""  # the first error
    hints: tuple[str, ...] = ()  # what FileCheck makes of the failure, such as its nearest miss
    excerpts: Excerpts | None = None  # added for reports; a result file keeps these in place of the input
    mismatch: "Mismatch | None" = None  # what is wrong at the first error; None if it refused its checks or its input
    whole_input: bytes = b""  # if the call failed and `input` is cut; the worker moves this to the file `saved_as`
    saved_as: str = ""


class DiffSide(NamedTuple):
    file: str | None  # absolute; None for a pipe or a device
    text: bytes


class DiffCall(NamedTuple):
    """One call of `diff` on two texts. These are recorded only while `pylit update` runs a test."""

    left: DiffSide
    right: DiffSide
    status: int


class Step(NamedTuple):
    """One RUN line, or one make target, as it ran.

    A step that failed keeps its plan, its commands and the calls that failed. To keep a large run small, one that
    passed keeps its plan and its commands only under `RunOptions.detail` or `observe`, and its calls under `observe`.
    """

    text: str  # after substitution
    ok: bool
    elapsed: float
    line: int | None = None  # in the test's file
    plan: PlannedStep | None = None
    commands: tuple[Command, ...] = ()
    checks: tuple[CheckCall, ...] = ()
    diffs: tuple[DiffCall, ...] = ()
    note: str = ""  # what else the reader should know, such as shell syntax that was not understood

    def without_detail(self) -> "Step":
        return Step(self.text, self.ok, self.elapsed, self.line)

    @property
    def comparisons(self) -> list[CheckCall | DiffCall]:
        return [*self.checks, *self.diffs]

    @property
    def failed_commands(self) -> list[Command]:
        return [command for command in self.commands if command.status]

    @property
    def failed_check(self) -> CheckCall | None:
        """The last call of FileCheck that failed."""
        return next((check for check in reversed(self.checks) if check.status), None)

    @property
    def failed_tool(self) -> Command | None:
        """The first command that failed for a reason of its own, or None if only a comparison failed.

            cc a.c | FileCheck a.c            `cc` fails            gives `cc`
            cc a.c | FileCheck a.c            FileCheck fails       gives None
            sh -c 'cc a.c | FileCheck a.c'    FileCheck fails       gives None, though `sh` fails with it

        `make` is like `sh` here. A mismatch under `not` is expected, so it does not explain another command's failure.
        """
        failed = self.failed_commands
        has_mismatch = any(call.status for call in self.comparisons)
        expects_mismatch = any(command.compares and command.negated for command in self.commands)
        if len(failed) == 1 and has_mismatch and not expects_mismatch:
            return None
        return next((command for command in failed if not command.compares), None)


class Attempt(NamedTuple):
    """What a format reports of one try. The worker then applies XFAIL, and decides whether to try again."""

    code: Code
    steps: tuple[Step, ...] = ()
    message: str = ""  # details that the steps do not give: a missing feature, a bad directive, a format's own output
    reason: Reason | None = None  # given where the code and the steps do not tell it
    xfail: bool = False  # the test says that it is expected to fail here
    retries: int = 0  # further tries that the test allows after a FAIL
    metrics: tuple[tuple[str, object], ...] = ()  # values that JSON can hold
    micro: tuple[tuple[str, "Outcome"], ...] = ()  # lit's micro-results, by name
    parts: tuple["Subtest", ...] = ()  # the tests that ran inside this one
    content: str = ""  # the content hash, from a format that knows it only as it runs
    planned_steps: int = 0  # how many steps the plan had, if the attempt failed; 0 if that is not known


class Outcome(NamedTuple):
    """How one run of a test ended."""

    code: Code
    attempts: tuple[Attempt, ...] = ()
    message: str = ""  # details from the harness: the time limit, the processes that leaked, how a worker died
    elapsed: float = 0.0
    start: float = 0.0  # seconds since the epoch
    pid: int = 0
    leaked: bool = False  # it left processes running
    content: str = ""  # the content hash, for a test in a tier or under `RunOptions.fingerprint`
    reason: Reason | None = None
    digest: str = ""  # a hash of the transcript, under `RunOptions.observe`; empty if there was no text
    transcript: str | None = None  # what went into each FileCheck or was printed, under `RunOptions.keep_output`
    setup: Setup = ()  # for a test in a tier
    cause: Cause | None = None  # of a failure; `causes.cause_of` also serves for one that no worker reported
    novelty: Novelty = Novelty()  # of a failure
    # These three are set only in an outcome that was read from a result file. Reports usually make them from the steps'
    # commands, which such a file does not keep.
    explanation: str | None = None
    rerun_command: str = ""
    line_rerun_command: str = ""
    measures: tuple["Measure", ...] = ()  # the numbers that bounds were tested against, in the last attempt

    @property
    def steps(self) -> tuple[Step, ...]:
        """The steps of the last attempt."""
        return self.attempts[-1].steps if self.attempts else ()

    @property
    def failed_step(self) -> Step | None:
        return next((step for step in self.steps if not step.ok), None)

    @property
    def failed_check(self) -> CheckCall | None:
        """The last call of FileCheck that failed in a step that failed."""
        return next((step.failed_check for step in self.steps if not step.ok and step.failed_check), None)

    @property
    def tool_leads(self) -> bool:
        """Whether a tool failed, crashed or hung first. A check of its output that failed too is then no news."""
        return self.cause is not None and self.cause.kind in ("tool", "crash", "timeout")


class Subtest(NamedTuple):
    """A test that ran inside another and is reported in its place, as a GoogleTest case is for its shard."""

    path: str
    leaf: str  # see `Test.leaf`
    outcome: Outcome
