"""A test that is a directory with a Makefile, as in ROCm's aomp.

By default it runs `make clean`, `make` and `make check`, and the last of these leaves its verdict in the file
TEST_STATUS. `[make]` in pylit.toml changes those rules. What can be told from the Makefile's text, without running
make, is in `makefile_text.py`.
"""

import os
import re
import time
from collections.abc import Iterable, Mapping

from pylit.builtins.call_log import CallLog
from pylit.formats.base import BaseFormat, attempt_without_running
from pylit.formats.makefile_lists import VerdictLists
from pylit.model.context import Context
from pylit.model.errors import PylitError
from pylit.model.outcome import FAIL, PASS, TIMEOUT, UNRESOLVED, UNSUPPORTED, Attempt, Code, Step
from pylit.model.plan import Pipeline, Plan, PlannedCommand, PlannedStep
from pylit.model.project import MakeRules, Project
from pylit.model.test import Limits, ListSources, Test
from pylit.script.eligibility import default_retries
from pylit.script.protect import restore, single_quoted
from pylit.script.substitution import expand_setting
from pylit.system.capture import run_program
from pylit.system.files import read_bytes, shown, write_atomically

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order that make tries them
_CLEAN = "clean"
_DEFAULT_TARGET = ""
_TIMED_OUT = 124  # the exit code of timeout(1)
# A line such as `TESTNAME = a` or `export TESTNAME := a`, which may follow a byte order mark.
_SETS_TESTNAME = rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:(?:export|override)[ \t]+)*TESTNAME[ \t]*(?::{1,3}|[?+!])?="
_SKIPPED = rb"(?m)^[^\S\n]*(Skipped.*)"
# Make's shell has no `pipefail`, so `./test | FileCheck` hides a crash. With this script as `.SHELLFLAGS`, make runs
# `sh SCRIPT RECIPE` in place of `sh -c RECIPE`. A recipe with FileCheck or diff then goes to bash, with `pipefail` on.
_PIPEFAIL_SCRIPT = b"""\
case $1 in *FileCheck*|*"diff "*)
  command -v bash >/dev/null && exec env SHELLOPTS=pipefail bash -c "$1"
esac
recipe=$1; shift; eval "$recipe"
"""


class Makefile(BaseFormat):
    changing_content_advice = "Have `make clean` remove what it writes, and let git track only its sources."

    def __init__(self, rules: MakeRules, own_variables: Mapping[str, str] | None = None) -> None:
        """`own_variables` are pylit's and not the user's. Make is given them, but the plan does not show them."""
        self._rules = rules
        self._own_variables = own_variables or {}

    @staticmethod
    def is_test(path: str, is_directory: bool, project: Project) -> bool:
        """Whether the path is a directory whose Makefile sets TESTNAME."""
        makefile = _makefile_in(path) if is_directory else None
        try:
            return makefile is not None and re.search(_SETS_TESTNAME, read_bytes(makefile)) is not None
        except OSError:
            return True  # so that it fails, and is not silently left out

    @staticmethod
    def for_test(path: str, project: Project) -> "Makefile":
        place = project.locate(path)
        test_id = place[1] if place else os.path.relpath(path, project.root)
        return Makefile(project.make_tests.get(test_id, project.make))

    # What it runs.

    def plan(self, test: Test) -> Plan:
        from pylit.formats.makefile_text import planned_checks

        checks, complete = planned_checks(self.main_file(test), test)
        return Plan(self._steps(test), test.file, inner_steps=checks, complete=complete)

    def possible_plans(self, test: Test, moved: Test | None = None, every_case: bool = True) -> Iterable[Plan]:
        if moved:  # there is no Makefile to read there
            return [Plan(self._steps(moved), moved.file, complete=False)]
        return [self.plan(test)]

    def _steps(self, test: Test) -> list[PlannedStep]:
        settings = test.settings
        variables = [
            f"{name}={restore(expand_setting(value, settings.substitutions, test.features, test.file))}"
            for name, value in self._rules.variables.items()
        ]
        commands = [PlannedCommand(["make", *target.split(), *variables]) for target in self._rules.steps]
        return [PlannedStep(" ".join(command.argv), None, [Pipeline(";", [command])]) for command in commands]

    def limits(self, path: str) -> Limits:
        one_lane_at_a_time = (path, 1)  # since it builds in place
        if self._rules.max_parallel:
            return one_lane_at_a_time, ("make", self._rules.max_parallel)
        return (one_lane_at_a_time,)

    def build_directory(self, test: Test) -> str:
        return test.file

    def prepare(self) -> None:
        """Make needs no grammar."""

    def with_pipefail(self, test: Test, scratch: str) -> Test:
        script = os.path.join(scratch, "make-recipe")
        if not os.path.exists(script):
            write_atomically(script, _PIPEFAIL_SCRIPT)
        strict = Makefile(self._rules, {".SHELLFLAGS": single_quoted(script)})
        return test._replace(settings=test.settings._replace(format=strict))

    # Which files are its own.

    def main_file(self, test: Test) -> str:
        return _makefile_in(test.file) or test.file

    def check_files(self, test: Test) -> list[str]:
        from pylit.formats.makefile_text import files_with_checks

        return files_with_checks(self.main_file(test))

    def companions(self, test: Test, list_sources: ListSources) -> set[str]:
        from pylit.inputs.files import files_under

        return self._inputs(test, list_sources(test.file) or files_under(test.file))

    def shared_rules(self, test: Test) -> list[str]:
        from pylit.formats.makefile_text import included_from_above

        return included_from_above(self.main_file(test))

    def rule_files(self, test: Test) -> list[str]:
        from pylit.formats.makefile_text import included_makefiles

        return included_makefiles(self.main_file(test), test)

    def referred_files(self, test: Test) -> list[str]:
        from pylit.formats.makefile_text import paths_above

        return paths_above(self.main_file(test), test)

    def own_settings(self, test: Test) -> str:
        """Only the rules that are not at their defaults count, so that a new kind of rule changes no stored setup."""
        rules = self._rules._replace(max_parallel=None, variables=dict(sorted(self._rules.variables.items())))
        defaults = MakeRules()._asdict()
        return str(sorted((name, value) for name, value in rules._asdict().items() if value != defaults[name]))

    def configured_by(self, test: Test, project: Project) -> "Makefile":
        return self.for_test(test.file, project)

    def content(self, test: Test, list_sources: ListSources | None = None) -> str:
        """The sources are the files that git tracks, since the rest may have been built."""
        from pylit.system import git

        try:
            sources = (list_sources or git.index)(test.file)
        except PylitError:
            return ""  # the content is unknown, but the test can still run, as in a checkout that another user owns
        return self._hash(test, sources)

    def content_when_clean(self, test: Test) -> str:
        from pylit.system.ask import ask
        from pylit.system.locks import Locks

        locks = Locks()
        locks.take_directory(test.suite.state_dir, test.file)
        try:
            if self._rules.steps[0] == _CLEAN:
                clean = self._steps(test)[0].commands[0].argv
                ask(clean, test.file, _environment(test.settings.env, test), test.settings.timeout or None)
            return self._content_after_clean(test)
        except (OSError, PylitError, ValueError):
            return ""
        finally:
            locks.release()

    def _content_after_clean(self, test: Test) -> str:
        """If git does not track the directory, its sources are whatever `make clean` has just left."""
        from pylit.inputs.files import files_under

        return self.content(test) or self._hash(test, files_under(test.file))

    def _hash(self, test: Test, sources: Iterable[str]) -> str:
        """Returns "" unless the Makefile is among the sources. If git does not track it, the list cannot be trusted."""
        from pylit.inputs.content import content_hash

        status_file = os.path.join(test.file, self._rules.status_file)
        files = [path for path in sources if path != status_file]
        has_makefile = any(os.path.dirname(path) == test.file and path.lower().endswith("makefile") for path in files)
        if not has_makefile:
            return ""
        return content_hash(b"", test.file, {*files, *self._inputs(test, files)})

    def _inputs(self, test: Test, sources: Iterable[str]) -> set[str]:
        from pylit.formats.makefile_text import inputs_outside

        return inputs_outside(test, sources, self.main_file(test))

    # Running it.

    def run(self, test: Test, context: Context) -> Attempt:
        options = context.options
        if missing := [feature for feature in self._rules.requires if feature not in test.features]:
            return Attempt(UNSUPPORTED, message=f"[make] requires: {', '.join(missing)}", reason="condition")
        if attempt := attempt_without_running(test, options):
            return attempt
        lists = VerdictLists(self._rules, test.file)
        planned_steps = self._steps(test)
        deciding = len(_deciding_targets(self._rules))
        steps, content = self._make_in_turn(planned_steps[:deciding], test, context)
        code, message = self._verdict(test, steps, lists)
        if code.is_failure and steps:
            steps[-1] = steps[-1]._replace(ok=False, note=_unseen_check(steps[-1]))
        if code != TIMEOUT:
            # A `clean` at the end comes after the verdict is read, since it may well remove the status file.
            tidying = [self._make(planned, test, context, may_fail=True) for planned in planned_steps[deciding:]]
            if not code.is_failure:  # otherwise the step that failed stays the last
                steps += tidying
        if not (options.detail or options.observe):
            steps = [step.without_detail() if step.ok else step for step in steps]
        return Attempt(code, tuple(steps), message, retries=default_retries(test, options), content=content)

    def _make_in_turn(self, planned_steps: list[PlannedStep], test: Test, context: Context) -> tuple[list[Step], str]:
        """Runs the steps until one fails. Returns those that ran, and the content hash if the run needs one."""
        steps: list[Step] = []
        content = ""
        for target, planned in zip(self._rules.steps, planned_steps, strict=False):
            # Only the last step may give the verdict. A status file from an earlier run, or from the build, is removed.
            if planned is planned_steps[0] or planned is planned_steps[-1]:
                self._remove_verdict(test)
            # The content hash is taken after `make clean`, and before anything is built.
            if target != _CLEAN and not content and (test.tier or context.options.fingerprint):
                content = self._content_after_clean(test)
            steps.append(self._make(planned, test, context, may_fail=target == _CLEAN))
            if not steps[-1].ok:
                break
        return steps, content

    def _make(self, planned: PlannedStep, test: Test, context: Context, may_fail: bool) -> Step:
        options = context.options
        own_variables = dict(self._own_variables)
        if options.keep_checks:
            own_variables["FILECHECK"] = os.path.join(context.tools_dir, "FileCheck")
        argv = planned.commands[0].argv + [f"{name}={value}" for name, value in own_variables.items()]
        log = CallLog.for_run(context.scratch, options.kept_calls)
        env = _environment(context.env, test) | log.env
        start = time.monotonic()
        command = run_program(argv, test.file, env, context.launcher, merge_stderr=True)._replace(role="build")
        ok = not command.timed_out and (command.status == 0 or may_fail)
        checks, diffs = log.collect()
        return Step(planned.text, ok, time.monotonic() - start, None, planned, (command,), checks, diffs)

    def _remove_verdict(self, test: Test) -> None:
        if not self._rules.status_file:
            return
        path = os.path.join(test.file, self._rules.status_file)
        try:
            os.unlink(path)
        except FileNotFoundError:
            pass
        except OSError as error:
            cause = f"this old verdict cannot be removed: {error.strerror}"
            raise PylitError(cause, shown(path), hint="Remove it, or a failure could read as a pass.") from None

    def _verdict(self, test: Test, steps: list[Step], lists: VerdictLists) -> tuple[Code, str]:
        """Returns the code and its explanation. Make's own failure counts first, and then the files that it wrote."""
        if not steps:
            return UNRESOLVED, "there is nothing to make: `steps` in [make] is empty"
        last_step = steps[-1]
        make = last_step.commands[0]
        if make.timed_out:
            return TIMEOUT, ""
        if make.status > 0:
            return FAIL, f"build failure: `{last_step.text}` exited with {make.status}"
        if make.status < 0:
            return FAIL, f"build failure: `{last_step.text}` was killed by signal {-make.status}"
        verdict = self._read_status_file(test)
        if verdict and verdict[0] != PASS:
            return verdict
        if failures := lists.failures():
            return FAIL, "\n".join(failures)
        exit_code_decides = not self._rules.status_file and not self._rules.passed_list
        if verdict or exit_code_decides or lists.has_pass():
            return PASS, ""
        return self._verdict_when_none_is_written(test, steps)

    def _read_status_file(self, test: Test) -> tuple[Code, str] | None:
        status_file = self._rules.status_file
        if not status_file:
            return None
        try:
            data = read_bytes(os.path.join(test.file, status_file))
        except FileNotFoundError:
            return None
        except OSError as error:
            return UNRESOLVED, f"{status_file} cannot be read: {error.strerror}"
        return _verdict_in_status_file(data, status_file)

    def _verdict_when_none_is_written(self, test: Test, steps: list[Step]) -> tuple[Code, str]:
        """Make succeeded but wrote no verdict. That is right only for a test that skips itself, or that only builds."""
        targets_and_steps = list(zip(_deciding_targets(self._rules), steps, strict=True))
        for target, step in reversed(targets_and_steps):
            if target != _CLEAN and (skipped := re.search(_SKIPPED, step.commands[0].stdout)):
                return UNSUPPORTED, skipped[1].decode(errors="replace").strip()
        if self._only_builds(test):
            return PASS, ""
        rules = self._rules
        own_table = f'[make.test."{test.base_id}"]'
        unwritten, settings = [], []
        if rules.status_file:
            unwritten.append(f"no {rules.status_file}")
            settings.append('status_file = ""')
        if rules.passed_list:
            unwritten.append(f"no line of its own to {rules.passed_list}")
            settings.append('passed_list = ""')
        return UNRESOLVED, (
            f"no verdict: `{steps[-1].text}` wrote {' and '.join(unwritten)}, "
            "and printed no line that starts with 'Skipped'.\n"
            f"If its exit code is the verdict, set {' and '.join(settings)} in [make] or in {own_table}."
        )

    def _only_builds(self, test: Test) -> bool:
        """Whether this test's own steps stop at the default target, short of the one that would leave a verdict.

        An example is `steps = ["clean", ""]` for one test, in a project whose other tests go on to `check`.
        """
        usual = test.suite.project.make if test.suite.project else MakeRules()
        own_last, usual_last = _deciding_targets(self._rules)[-1], _deciding_targets(usual)[-1]
        stops_early = own_last == _DEFAULT_TARGET and usual_last != _DEFAULT_TARGET
        return stops_early and self._rules.status_file == usual.status_file


def _deciding_targets(rules: MakeRules) -> tuple[str, ...]:
    """Returns the targets up to the one that gives the verdict: `("", "check")` of `("", "check", "clean")`."""
    targets = rules.steps
    while len(targets) > 1 and targets[-1] == _CLEAN:
        targets = targets[:-1]
    return targets


def _environment(env: Mapping[str, str], test: Test) -> dict[str, str]:
    return {**env, "PWD": test.file}


def _unseen_check(step: Step) -> str:
    """Describes the step's last failed call of pylit's FileCheck, if the recipe threw away what that call printed."""
    failed = [check for check in step.checks if check.status]
    if not failed or failed[-1].message.encode(errors="replace") in step.commands[0].stdout:
        return ""
    from pylit.formats.makefile_check import describe_check

    return describe_check(failed[-1])


def _verdict_in_status_file(data: bytes, name: str) -> tuple[Code, str]:
    """The file holds the exit code of the test's program."""
    if not re.fullmatch(rb"\s*-?[0-9]{1,9}\s*", data):
        return UNRESOLVED, f"{name} should hold an exit code, but holds {data[:80].decode(errors='replace')!r}"
    status = int(data)
    if status == _TIMED_OUT:
        return TIMEOUT, f"{name} holds {status}: the Makefile's own time limit ran out"
    if status != 0:
        return FAIL, f"{name} holds {status}: the test ran and failed"
    return PASS, ""


def _makefile_in(directory: str) -> str | None:
    """Returns the file that make would read there, under the name that the directory lists."""
    if not any(os.path.isfile(f"{directory}/{name}") for name in _MAKEFILES):
        return None
    try:
        names = os.listdir(directory)  # a file system may ignore case, but git and pytest do not
    except OSError:
        names = list(_MAKEFILES)
    paths = (os.path.join(directory, name) for name in _MAKEFILES if name in names)
    return next(filter(os.path.isfile, paths), None)
