"""Runs one test to its outcome, inside a worker process.

The test's format makes one attempt at it. This module does what is the same for every format: it gives the test a
place for temporary files, holds its lock, enforces its time limit, retries it, ends the processes that it leaves
behind, and applies XFAIL.
"""

import os
import signal
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from pylit.builtins import call_log, programs
from pylit.model.context import Context
from pylit.model.errors import PylitError, TimedOut
from pylit.model.options import RunOptions
from pylit.model.outcome import FAIL, FLAKYPASS, PASS, TIMEOUT, UNRESOLVED, XFAIL, XPASS, Attempt, Code, Outcome, Reason
from pylit.model.setup import Setup
from pylit.model.test import Test
from pylit.system.files import make_scratch_dir, remove_tree
from pylit.system.locks import Locks
from pylit.system.processes import GRACE, Supervisor

if TYPE_CHECKING:
    from pylit.model.measure import Measure

_TEMP_VARIABLES = ("TMPDIR", "TMP", "TEMP", "TEMPDIR")
_TIMER_REPEAT = GRACE + 2  # seconds; the timer fires again, in case a suite's own format swallowed `TimedOut`
_LEAKS_SHOWN = 10


class Workspace(NamedTuple):
    """The temporary directory of one run. The pool makes it and removes it, and all its workers share it."""

    scratch: str  # the directory itself
    tools_dir: str  # holds FileCheck and the other tools as programs
    temp_dir: str  # the tests' TMPDIR

    @classmethod
    def create(cls) -> "Workspace":
        scratch = make_scratch_dir()
        workspace = cls(scratch, tools_dir=os.path.join(scratch, "bin"), temp_dir=os.path.join(scratch, "tmp"))
        os.mkdir(workspace.tools_dir)
        os.mkdir(workspace.temp_dir)
        programs.install(workspace.tools_dir)
        return workspace

    def environment(self, suite_env: Mapping[str, str], options: RunOptions) -> dict[str, str]:
        """Returns the suite's environment with TMPDIR set, and with the tools on PATH."""
        env = dict(suite_env)
        if "LIT_PRESERVES_TMP" not in os.environ:
            env.update(dict.fromkeys(_TEMP_VARIABLES, self.temp_dir))
        path = suite_env.get("PATH", os.defpath)
        if options.builtin_tools == "never":  # pylit's tools are then only a last resort
            env["PATH"] = path + os.pathsep + self.tools_dir
        else:
            env["PATH"] = self.tools_dir + os.pathsep + path
        return env

    def remove(self) -> None:
        remove_tree(self.scratch)


class Worker:
    """Runs tests one at a time. It takes over SIGALRM, so it needs the main thread of a process of its own."""

    def __init__(
        self,
        options: RunOptions,
        workspace: Workspace,
        supervisor: Supervisor,
        publish_time_limit: Callable[[float], None],
    ) -> None:
        """`publish_time_limit` tells the parent an attempt's limit when it starts, and 0 when it ends."""
        self._options = options
        self._workspace = workspace
        self._supervisor = supervisor
        self._publish_time_limit = publish_time_limit
        self._locks = Locks()
        # By the `id` of a suite's environment. That is kept too, so that no other object can be given its `id`.
        self._contexts: dict[int, tuple[Mapping[str, str], Context]] = {}
        self._real_temp_roots: dict[str, str | None] = {}  # None for one that cannot be written to
        self._timer_is_armed = False
        self._timer_has_fired = False
        self._pid = os.getpid()
        signal.signal(signal.SIGALRM, self._on_timer)

    def run(self, test: Test) -> Outcome:
        if self._options.no_execute:  # nothing is written, so there is nothing to lock
            return self._run_attempts(test)
        temp_root = test.suite.temp_root or test.suite.exec_root
        if temp_root not in self._real_temp_roots:
            self._real_temp_roots[temp_root] = os.path.realpath(temp_root) if _can_write(temp_root) else None
        real_temp_root = self._real_temp_roots[temp_root]
        if real_temp_root is None:  # in a read-only checkout, `%t` goes to the run's own directory
            fallback = os.path.join(self._workspace.scratch, "t") + temp_root
            test = test._replace(suite=test.suite._replace(temp_root=fallback))
        if directory := test.format.build_directory(test):
            self._locks.take_directory(test.suite.state_dir, directory)
        else:
            # The lock is named after the real path of `%t`, since another run may reach the checkout through a link.
            lock_name = (real_temp_root or "") + test.temp_base.removeprefix(temp_root)
            self._locks.take_name(test.suite.state_dir, lock_name)
        outcome = self._run_attempts(test)
        # This is not in a `finally`: a worker that is stopped must keep the lock until it has ended the test.
        self._locks.release()
        return outcome

    def _run_attempts(self, test: Test) -> Outcome:
        options = self._options
        content = _content_hash(test) if test.tier or options.fingerprint else ""
        setup = _setup(test, options) if test.tier and not options.no_execute else ()
        time_limit = test.settings.timeout if options.timeout is None else options.timeout
        context = self._context_for(test)
        left_files = None
        if options.keep_files:
            from pylit.run.left_files import LeftFiles

            left_files = LeftFiles(test, options.keep_files)
        start = time.time()
        began = time.perf_counter()
        attempts: list[Attempt] = []
        leaked: list[str] = []
        while True:
            attempt = self._attempt_within(time_limit, test, context) if time_limit else _attempt(test, context)
            attempts.append(attempt)
            leaked += self._supervisor.finish_attempt()
            measures = self._take_measures(attempt)
            if attempt.code != FAIL or len(attempts) > attempt.retries:
                break
        code = _verdict(test, attempts)
        remarks = []
        if code == TIMEOUT and time_limit:
            remarks.append(f"The test reached its time limit of {time_limit:g} s.")
        if leaked:
            remarks.append(f"The test left processes running, which were ended: {', '.join(leaked[:_LEAKS_SHOWN])}.")
        outcome = Outcome(
            code,
            tuple(attempts),
            message="\n".join(remarks),
            elapsed=time.perf_counter() - began,
            start=start,
            pid=self._pid,
            leaked=bool(leaked),
            content=attempt.content or content,
            setup=setup,
            reason=_reason(code, attempt),
            measures=measures,
        )
        if code.is_failure or any(attempt.code == FAIL for attempt in attempts):
            from pylit.run.failure import completed

            outcome = completed(outcome, test, context)
        if options.observe:
            from pylit.run.transcript import with_transcript

            return with_transcript(outcome, test, context, left_files.written() if left_files else ())
        return outcome

    def _attempt_within(self, time_limit: float, test: Test, context: Context) -> Attempt:
        """Makes one attempt under the timer, which raises `TimedOut` wherever the attempt has got to.

        A format usually catches that, to return the steps so far. Whatever it returns then, the verdict is TIMEOUT.
        """
        attempt = Attempt(TIMEOUT)
        self._publish_time_limit(time_limit)
        self._timer_has_fired = False
        self._timer_is_armed = True
        try:
            signal.setitimer(signal.ITIMER_REAL, time_limit, _TIMER_REPEAT)
            attempt = _attempt(test, context)
            self._timer_is_armed = False  # inside the `try`, since the timer may fire up to this moment
        except TimedOut:
            self._timer_is_armed = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        if self._timer_has_fired:
            self._supervisor.end()
            attempt = attempt._replace(code=TIMEOUT)
        self._publish_time_limit(0)
        return attempt

    def _take_measures(self, attempt: Attempt) -> tuple["Measure", ...]:
        path = call_log.measures_path(self._workspace.scratch)
        if not os.access(path, os.F_OK):
            return ()
        from pylit.builtins.measure_log import take_measures

        return take_measures(path, attempt_passed=attempt.code == PASS)

    def _on_timer(self, _number: int, _frame: object) -> None:
        if self._timer_is_armed:
            self._timer_has_fired = True
            raise TimedOut

    def _context_for(self, test: Test) -> Context:
        """Many tests share one environment, so they can share one context."""
        suite_env = test.settings.env
        key = id(suite_env)
        if key not in self._contexts:
            workspace = self._workspace
            env = workspace.environment(suite_env, self._options)
            context = Context(self._options, self._supervisor, env, workspace.scratch, workspace.tools_dir)
            self._contexts[key] = suite_env, context
        _, context = self._contexts[key]
        return context


def _can_write(folder: str) -> bool:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _content_hash(test: Test) -> str:
    if test.format.build_directory(test):
        return ""  # its format takes the hash, once it has cleaned the directory
    from pylit.inputs.files import listings

    listings.tests_are_running = True
    try:
        return test.format.content(test)
    except (OSError, PylitError):
        return ""  # the outcome then counts as no evidence, and running the test will report what cannot be read


def _setup(test: Test, options: RunOptions) -> Setup:
    from pylit.inputs.setup import setup_of

    return setup_of(test, options)


def _attempt(test: Test, context: Context) -> Attempt:
    """Has the format run the test once. An exception makes this test UNRESOLVED, and the worker carries on."""
    try:
        return test.format.run(test, context)
    except PylitError as error:
        return Attempt(UNRESOLVED, message=str(error))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return Attempt(UNRESOLVED, message=f"{cause}\n  Check that it exists, its permissions and the free disk space.")
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        import traceback

        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{frame.filename}:{frame.lineno}: {type(error).__name__} in {frame.name}: {error}"
        return Attempt(UNRESOLVED, message=f"{cause}\n  This is a fault in the test's format, or in pylit: report it.")


def _verdict(test: Test, attempts: list[Attempt]) -> Code:
    last = attempts[-1]
    if last.code == PASS and len(attempts) > 1:
        return FLAKYPASS
    expects_failure = last.xfail if test.xfail is None else test.xfail  # a flag overrides the test's own XFAIL:
    if expects_failure and last.code == PASS:
        return XPASS
    if expects_failure and last.code == FAIL:
        return XFAIL
    return last.code


def _reason(code: Code, last: Attempt) -> Reason | None:
    """Returns why a test has its code. If the format has not said why, the step that failed shows it."""
    if code == TIMEOUT:
        return "time limit"
    if code == XPASS:
        return "unexpected pass"
    if code == UNRESOLVED:
        return "cannot run"
    if last.reason or code not in (FAIL, XFAIL) or not last.steps:
        return last.reason
    step = last.steps[-1]
    if step.failed_tool:
        return "tool failed"
    failed_roles = {command.role for command in step.failed_commands}
    if "filecheck" in failed_roles or any(check.status for check in step.checks):
        return "check failed"
    if "diff" in failed_roles or any(diff.status for diff in step.diffs):
        return "diff failed"
    return "tool failed"
