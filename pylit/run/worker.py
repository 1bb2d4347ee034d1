"""Running one test to its result: the lock, the timer, the attempts, and what they leave behind."""

import os
import signal
import time
from collections.abc import Callable, Mapping

from pylit.model.context import Context
from pylit.model.errors import PylitError, TimedOut
from pylit.model.options import RunOptions
from pylit.model.outcome import FAIL, FLAKYPASS, PASS, TIMEOUT, UNRESOLVED, XFAIL, XPASS, Attempt, Code, Outcome, Reason
from pylit.model.test import Test
from pylit.run.workspace import Workspace
from pylit.system.locks import Locks
from pylit.system.processes import GRACE, Supervisor

_REMINDER = GRACE + 2  # the timer strikes again this often, in case a suite's own format swallowed it


class Worker:
    """Lives on the main thread of a process of its own, whose timer signal it takes over."""

    def __init__(
        self, options: RunOptions, workspace: Workspace, supervisor: Supervisor, announce: Callable[[float], None]
    ) -> None:
        self._options = options
        self._workspace = workspace
        self._supervisor = supervisor
        self._announce = announce  # told each attempt's time limit as it starts, and 0 as it ends
        self._locks = Locks()
        self._contexts: dict[int, tuple[Mapping[str, str], Context]] = {}
        self._temp_roots: dict[str, str | None] = {}  # each one's real path, if it can be written to
        self._timing = False
        self._struck = False
        self._pid = os.getpid()
        signal.signal(signal.SIGALRM, self._on_timer)

    def run(self, test: Test) -> Outcome:
        if self._options.no_execute:
            return self._run_locked(test)
        place = test.suite.temp_root or test.suite.exec_root
        if place not in self._temp_roots:
            self._temp_roots[place] = os.path.realpath(place) if _can_write(place) else None
        real = self._temp_roots[place]
        if real is None:  # in a checkout that cannot be written to, `%t` goes to the run's own directory
            spare = os.path.join(self._workspace.scratch, "t") + place
            test = test._replace(suite=test.suite._replace(temp_root=spare))
        if directory := test.format.build_directory(test):
            self._locks.take_directory(directory)
        else:  # by its real path, since another run may reach the checkout through a link
            self._locks.take_name(test.suite.state_dir, (real or "") + test.temp_base.removeprefix(place))
        outcome = self._run_locked(test)
        self._locks.release()  # a worker that is stopped keeps the lock until it has ended the test, and exits
        return outcome

    def _run_locked(self, test: Test) -> Outcome:
        options = self._options
        content = _fingerprint(test) if test.tier or options.fingerprint else ""
        limit = test.settings.timeout if options.timeout is None else options.timeout
        context = self._context(test)
        start, began = time.time(), time.perf_counter()
        attempts: list[Attempt] = []
        leaked: list[str] = []
        while not attempts or (attempts[-1].code == FAIL and len(attempts) <= attempts[-1].retries):
            attempts.append(self._attempt(test, context, limit))
            leaked += self._supervisor.settle()
        code = _verdict(test, attempts)
        remarks = [f"The test reached its time limit of {limit:g} s."] if code == TIMEOUT and limit else []
        if leaked:
            remarks.append(f"The test left processes running, which were ended: {', '.join(leaked[:10])}.")
        elapsed, content = time.perf_counter() - began, attempts[-1].content or content
        outcome = Outcome(
            code,
            tuple(attempts),
            "\n".join(remarks),
            elapsed,
            start,
            self._pid,
            bool(leaked),
            content,
            _reason(code, attempts[-1]),
        )
        if options.observe:
            from pylit.run.transcript import with_transcript

            return with_transcript(outcome, test, context)
        return outcome

    def _attempt(self, test: Test, context: Context, limit: float) -> Attempt:
        if not limit:
            return _guarded(test, context)
        attempt = Attempt(TIMEOUT)
        self._announce(limit)
        self._timing, self._struck = True, False
        try:
            signal.setitimer(signal.ITIMER_REAL, limit, _REMINDER)
            attempt = _guarded(test, context)
            self._timing = False
        except TimedOut:
            self._timing = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        if self._struck:
            self._supervisor.end()
            attempt = attempt._replace(code=TIMEOUT)
        self._announce(0)
        return attempt

    def _on_timer(self, _number: int, _frame: object) -> None:
        if self._timing:
            self._struck = True
            raise TimedOut

    def _context(self, test: Test) -> Context:
        env = test.settings.env
        if id(env) not in self._contexts:
            scratch, tools = self._workspace.scratch, self._workspace.tools_dir
            full = self._workspace.environment(env, self._options)
            self._contexts[id(env)] = env, Context(self._options, self._supervisor, full, scratch, tools)
        return self._contexts[id(env)][1]


def _can_write(folder: str) -> bool:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)


def _fingerprint(test: Test) -> str:
    if test.format.build_directory(test):
        return ""  # its format takes the hash, once it has cleaned the directory
    try:
        return test.format.content(test)
    except (OSError, PylitError):
        return ""  # the outcome is then evidence for nothing, and the format says what cannot be read


def _guarded(test: Test, context: Context) -> Attempt:
    """Whatever a format raises costs one test."""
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
    if last.xfail if test.xfail is None else test.xfail:
        return XPASS if last.code == PASS else XFAIL if last.code == FAIL else last.code
    return last.code


def _reason(code: Code, last: Attempt) -> Reason | None:
    """Returns why a test has its code, from the format's word or else from the step that failed."""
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
    roles = {command.role for command in step.failed_commands}
    if "filecheck" in roles or any(check.status for check in step.checks):
        return "check failed"
    return "diff failed" if "diff" in roles or any(diff.status for diff in step.diffs) else "tool failed"
