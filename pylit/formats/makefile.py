"""A directory with a Makefile as one test: `make clean`, `make`, `make check`, and a verdict left in a file."""

import os
import re
import time
from collections.abc import Mapping, Sequence

from pylit.model.errors import PylitError
from pylit.model.outcome import EXCLUDED, FAIL, PASS, TIMEOUT, UNRESOLVED, UNSUPPORTED, Attempt, Code, Step
from pylit.model.project import MAKEFILES, MakeRules
from pylit.model.protocols import Context
from pylit.model.test import Test, Variant
from pylit.system.files import read_bytes, shown

CLEAN = "clean"
_TIMED_OUT = 124  # the exit code of timeout(1)
_SETS_TESTNAME = rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:(?:export|override)[ \t]+)*TESTNAME[ \t]*(?::{1,3}|[?+!])?="
_SKIPPED = rb"(?m)^[^\S\n]*(Skipped.*)"
# An outer make passes these on: its job server is closed here, and its -i or -n would turn a failure into a pass.
_OUTER_MAKE = ("MAKEFLAGS", "GNUMAKEFLAGS", "MFLAGS", "MAKELEVEL", "MAKEOVERRIDES", "MAKE_TERMOUT", "MAKE_TERMERR")


def is_test(directory: str) -> bool:
    """Whether the directory has a Makefile that sets TESTNAME."""
    for name in MAKEFILES:
        path = f"{directory}/{name}"
        if os.path.isfile(path):
            try:
                return re.search(_SETS_TESTNAME, read_bytes(path)) is not None
            except OSError:
                return True  # so that it fails, and is not silently left out
    return False


class Makefile:
    def __init__(self, rules: MakeRules) -> None:
        self.rules = rules

    def cases(self, test: Test) -> Sequence[Variant]:
        return ()

    def run(self, test: Test, context: Context) -> Attempt:
        if test.settings.unsupported:
            return Attempt(UNSUPPORTED, message="its directory is marked unsupported")
        if test.xfail and context.options.exclude_xfail:
            return Attempt(EXCLUDED, message="it is expected to fail, and --exclude-xfail leaves those out")
        if test.unsupported:
            return Attempt(UNSUPPORTED, message="--unsupported names it")
        if context.options.no_execute:
            return Attempt(PASS)
        steps: list[Step] = []
        content = ""
        for number, target in enumerate(self.rules.steps, 1):
            if number in (1, len(self.rules.steps)):
                self._remove_verdict(test)
            if target != CLEAN and not content and (test.tier or context.options.fingerprint):
                content = _content(test)
            steps.append(self._make(target, test, context))
            if not steps[-1].ok:
                break
        code, message = self._verdict(test, steps)
        if code.is_failure and steps:
            steps[-1] = steps[-1]._replace(ok=False)
        if not (context.options.detail or context.options.observe):
            steps = [step._replace(commands=()) if step.ok else step for step in steps]
        return Attempt(code, tuple(steps), message, content=content)

    def content_when_clean(self, test: Test) -> str:
        """The content hash of a directory that git does not track, for which it has to be cleaned."""
        import subprocess

        from pylit.system.locks import Locks

        locks, null = Locks(), subprocess.DEVNULL
        locks.take_directory(test.file)
        try:
            if self.rules.steps[:1] == (CLEAN,):
                argv, env = self._command(CLEAN, test), _environment(test.settings.env, test)
                limit = test.settings.timeout or None
                subprocess.run(argv, cwd=test.file, env=env, stdin=null, stdout=null, stderr=null, timeout=limit)
            return _content(test)
        except (OSError, subprocess.TimeoutExpired):
            return ""
        finally:
            locks.release()

    def _command(self, target: str, test: Test, extra: Mapping[str, str] | None = None) -> list[str]:
        """The words that make one target."""
        variables = {name: _substitute(value, test) for name, value in self.rules.variables.items()}
        return ["make", *target.split(), *(f"{name}={value}" for name, value in {**variables, **(extra or {})}.items())]

    def _make(self, target: str, test: Test, context: Context) -> Step:
        from pylit.builtins.check_log import CheckLog
        from pylit.system.capture import run_program

        options = context.options
        own_check = {"FILECHECK": os.path.join(context.tools_dir, "FileCheck")} if options.keep_checks else None
        argv = self._command(target, test, own_check)
        log = CheckLog(context) if options.observe else None
        env = {**_environment(context.env, test), **(log.env if log else {})}
        start = time.monotonic()
        command = run_program(argv, test.file, env, context.launcher, merge_stderr=True)
        ok = not command.timed_out and (command.status == 0 or target == CLEAN)
        checks = log.collect() if log else ()
        return Step(" ".join(argv), ok, time.monotonic() - start, commands=(command,), checks=checks)

    def _remove_verdict(self, test: Test) -> None:
        path = os.path.join(test.file, self.rules.status_file)
        try:
            if self.rules.status_file:
                os.unlink(path)
        except FileNotFoundError:
            pass
        except OSError as error:
            cause = f"this old verdict cannot be removed: {error.strerror}"
            raise PylitError(cause, shown(path), hint="Remove it, or a failure could read as a pass.") from None

    def _verdict(self, test: Test, steps: list[Step]) -> tuple[Code, str]:
        if not steps:
            return UNRESOLVED, "there is nothing to make: `steps` in [make] is empty"
        last, name = steps[-1], self.rules.status_file
        command = last.commands[0]
        if command.timed_out:
            return TIMEOUT, ""
        if command.status:
            how = f"exited with {command.status}" if command.status > 0 else f"was killed by signal {-command.status}"
            return FAIL, f"build failure: `{last.text}` {how}"
        if not name:
            return PASS, ""
        try:
            return _read_verdict(read_bytes(os.path.join(test.file, name)), name)
        except FileNotFoundError:
            pass
        except OSError as error:
            return UNRESOLVED, f"{name} cannot be read: {error.strerror}"
        for target, step in reversed(list(zip(self.rules.steps, steps, strict=True))):
            if target != CLEAN and (skipped := re.search(_SKIPPED, step.commands[0].stdout)):
                return UNSUPPORTED, skipped[1].decode(errors="replace").strip()
        if self._only_builds(test):
            return PASS, ""
        return UNRESOLVED, (
            f"no verdict: `{last.text}` wrote no {name}, and printed no line that starts with 'Skipped'.\n"
            f'If its exit code is the verdict, set status_file = "" in [make] or in [make.test."{test.base_id}"].'
        )

    def _only_builds(self, test: Test) -> bool:
        """Whether this test's own steps stop at the default target, short of the one that would leave a verdict."""
        usual = test.suite.project.make if test.suite.project else MakeRules()
        return self.rules.steps[-1] == "" != usual.steps[-1] and self.rules.status_file == usual.status_file


def _environment(env: Mapping[str, str], test: Test) -> dict[str, str]:
    return {key: value for key, value in env.items() if key not in _OUTER_MAKE} | {"PWD": test.file}


def _read_verdict(data: bytes, name: str) -> tuple[Code, str]:
    if not re.fullmatch(rb"\s*-?[0-9]{1,9}\s*", data):
        return UNRESOLVED, f"{name} should hold an exit code, but holds {data[:80].decode(errors='replace')!r}"
    status = int(data)
    if status == _TIMED_OUT:
        return TIMEOUT, f"{name} holds {status}: the Makefile's own time limit ran out"
    return (FAIL, f"{name} holds {status}: the test ran and failed") if status else (PASS, "")


def _content(test: Test) -> str:
    """The content hash, just after `make clean`."""
    from pylit.suite import content, inputs

    return content.fingerprint(test) or content.of_directory(test, inputs.files_under(test.file))


def _substitute(value: str, test: Test) -> str:
    for rule in test.settings.substitutions:
        if rule.literal:
            value = value.replace(rule.pattern, rule.replacement)
    return value
