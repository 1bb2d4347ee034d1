"""`--script`, `--shell` and `--under`: picks the one test that they need, and prints or starts its script.

`authoring/debug/` writes the scripts. Nothing here goes through the scheduler, so nothing is recorded.
"""

import argparse
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from pylit.authoring.debug import scripts
from pylit.cli import _lines
from pylit.model.errors import PylitError
from pylit.model.plan import PlannedStep
from pylit.model.test import Test
from pylit.report.explain import rerun_command
from pylit.script.protect import quote_protected
from pylit.session import Session
from pylit.suite import lanes
from pylit.system.files import shown, write_all
from pylit.system.terminal import Palette, one_line, printable

_MOST_LISTED = 10  # of the tests to choose from


def main(args: argparse.Namespace, session: Session, discover: Callable[[], list[Test]]) -> int:
    if args.tool and args.under is None:
        raise PylitError("--tool says what --under is to start", hint="Add --under 'gdb --args', or leave it out.")
    flag = "--script" if args.script else "--shell" if args.shell else "--under"
    _lines.refuse_whole_run_flags(args, f"{flag} gives no result")
    if args.watch:
        raise PylitError(f"--watch cannot repeat {flag}", hint="Leave one of them out.")
    with _stdout_to_stderr():  # what a lit configuration prints must not become part of a script
        test = _only_test(_lines.as_selected(args, discover()), flag)
    lane = test.suite.project.lane(test.lane) if test.suite.project else None
    if lane:
        lanes.require_variables(lane)
    options = session.request.options
    if args.script:
        script = scripts.run_script(test, options)
        for reference, value in lane.given_values if lane else ():
            if value:
                session.notes.note(f"the script may hold your value of {reference}. If that is a secret, take it out.")
        write_all(sys.stdout.fileno(), os.fsencode(script))
        return 0
    if reason := scripts.why_unsupported(test):
        session.notes.warning(f"a run would leave this test out as UNSUPPORTED: {reason}")
    if args.shell:
        script = scripts.shell_script(test, options, _user_shell())
        _show_commands(test)
    else:
        test = test if test.line else _lines.with_only_line(test, args.paths[0])
        script = scripts.under_script(test, options, _runner(args.under, test), args.tool or None)
        if not scripts.decides_verdict(scripts.plan_of(test)):
            session.notes.warning("the suite has a format of its own, which may run this line in another way")
    return _become_bash(script)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Moves the descriptor itself, so that it holds for the programs that a configuration starts too."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(stdout, 1)
        os.close(stdout)


def _only_test(tests: Sequence[Test], flag: str) -> Test:
    if len(tests) == 1:
        return tests[0]
    listing = "".join(f"\n    {one_line(rerun_command(test))} {flag}" for test in tests[:_MOST_LISTED])
    more = "\n    ..." if len(tests) > _MOST_LISTED else ""
    raise PylitError(f"{flag} takes one test, and not {len(tests)}", hint=f"Name one case, on one lane:{listing}{more}")


def _user_shell() -> str:
    shell = os.environ.get("SHELL") or "bash"
    if path := shutil.which(shell):
        return os.path.abspath(path)
    raise PylitError(f"the shell {shell} is not there, or cannot be run", hint="Set SHELL to one that can.")


def _runner(command: str, test: Test) -> list[str]:
    """Returns the words of --under. Its program is looked for on the user's PATH first, and then on the test's."""
    example = "Give a command that starts a program, as in --under 'gdb --args'."
    try:
        program, *arguments = shlex.split(command) or [""]
    except ValueError as error:
        raise PylitError(f"--under cannot be read: {str(error).lower()}", hint=example) from None
    path = shutil.which(program) or shutil.which(program, path=test.settings.env.get("PATH"))
    if not path:
        raise PylitError(f"--under names '{program}', which is not on PATH", hint=example)
    return [os.path.abspath(path), *arguments]


def _show_commands(test: Test) -> None:
    palette = Palette(sys.stdout)
    steps = scripts.plan_of(test).steps
    print(palette.bold(f"-- A shell for {one_line(test.name)}. `exit` leaves it. The test runs: --"))
    for step in steps[-1:] if test.line else steps:
        if step.line:
            print(palette.dim(f"# {one_line(shown(test.file))}:{step.line}"))
        print(printable(_as_typed(step)))


def _as_typed(step: PlannedStep) -> str:
    """Returns a step as it can be pasted into a shell, in which a path with a space must be quoted."""
    if step.protected_text:
        return quote_protected(step.protected_text)
    return " | ".join(shlex.join(command.words) for command in step.commands)


def _become_bash(script: str) -> NoReturn:
    """Replaces this process, so that the terminal and its signals are the script's alone."""
    bash = shutil.which("bash")
    if not bash:
        raise PylitError("--shell and --under need bash, which is not on PATH", hint="Install it.")
    sys.stdout.flush()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a child would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execv(bash, ["bash", "-c", script, "pylit"])
