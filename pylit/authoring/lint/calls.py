"""Finds the calls of FileCheck in a test's plans: which file each one reads its checks from, and with which options.

`check_files` then lints each of those files against its calls. If a plan may call FileCheck out of sight, as a script
may, the calls are marked incomplete, and no prefix is then reported as unused.
"""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from filecheck.arguments import parse_arguments, split_words
from filecheck.lint import Finding
from filecheck.syntax.source import CannotCheck, Options
from pylit.builtins import FILECHECK, tool_named
from pylit.model.plan import Plan, PlannedCommand, PlannedStep
from pylit.model.test import Test
from pylit.script.protect import restore
from pylit.shell.plan_queries import PlacedCommand, launched, mentions, placed_commands, runs_filecheck
from pylit.system.files import is_within, shown

# The programs that may run FileCheck themselves, or read check lines, if they are given the test's file.
_INTERPRETER = re.compile(r"(?i)(?:ba|z|da)?sh|python[\d.]*|perl|make|.*\.(?:sh|py|pl)|%python")
# More programs that take a command as their arguments. `launched` knows those whose own arguments it can skip.
_STARTS_A_PROGRAM = re.compile(
    r"echo|exec|command|xargs|sudo|ssh|valgrind|gdb|lldb|[sl]trace|perf|wine|uvx?|qemu.*|.*(?:run|wrap|launch).*"
    r"|if|then|elif|else|while|until|do|[({].*"  # bash's syntax, in a test whose shell is not known
)
# An argument that the shell, or a substitution that is not known here, has yet to fill in.
_UNEXPANDED = re.compile(
    r"%"  # %flags
    r"|.*\)$|}$"  # the end of a group
    r"|.*[$`]"  # $FLAGS
    r"|-+(?:check|comment)-prefix.*%"  # --check-prefix=%arch
)
_BRACE_LIST = re.compile(r"(?<!\{)\{([-\w]*(?:,[-\w]*)+)\}")


class PlannedCheck(NamedTuple):
    """A call of FileCheck that a test would make."""

    line: int | None
    file: str | None  # the check file's real path; None if it is made while the test runs
    options: Options
    must_pass: bool  # False under `not`, before `||`, or where FileCheck is only another program's argument


class PlannedChecks:
    """The calls of one test file, over all its lanes, cases and branches."""

    def __init__(self) -> None:
        self.found: list[PlannedCheck] = []
        self.steps: list[PlannedStep] = []  # each distinct one
        self.words: set[str] = set()  # all that might be a prefix, for FileCheck or for something else
        self.findings: list[Finding] = []  # in the commands themselves
        self.incomplete = False  # there may be other calls, with any prefix
        self._seen: set[tuple[str, int | None]] = set()

    def add_plan(self, plan: Plan, test: Test) -> None:
        steps = plan.steps if plan.inner_steps is None else plan.inner_steps
        # Lanes, cases and branches have most of their steps in common, and each distinct step is looked at once.
        new_steps = {(step.text, step.line): step for step in steps if (step.text, step.line) not in self._seen}
        self._seen.update(new_steps)
        self.steps += new_steps.values()
        self.incomplete |= not plan.complete or not plan.steps
        for step in new_steps.values():
            self.add_words(step.text.replace(test.file, "").replace(plan.cwd, ""))
            self.incomplete |= bool(step.syntax_error) and "filecheck" in step.text.lower()
        # The commands of a Makefile go to a real shell, and a test whose configuration did not load may use one.
        may_be_bash = plan.bash or plan.inner_steps is not None or not test.suite.name
        for placed in placed_commands(steps, plan.cwd):  # of all the steps, since any may have a `cd`
            if new_steps.get((placed.step.text, placed.step.line)) is placed.step:
                self._add_command(placed, test, may_be_bash)

    def add_words(self, text: str) -> None:
        self.words.update(re.findall(r"[-\w]+", text))

    def _add_command(self, placed: PlacedCommand, test: Test, may_be_bash: bool) -> None:
        command = placed.command
        argv = [restore(word) for word in command.argv]
        start = next((index for index, word in enumerate(argv) if tool_named(word) in FILECHECK), None)
        if start is None:
            self.incomplete |= _may_run_filecheck(command, test.file) or _may_be_a_checker(placed, test.file)
            return
        args = argv[start + 1 :]
        if may_be_bash:
            args = _with_braces_expanded(args)
        if any(_is_unexpanded(arg, test.file) for arg in _without_patterns(args)):
            self.incomplete = True
            return
        # As in `timeout 5 FileCheck` or `if FileCheck`, something else may give it its input and judge its verdict.
        is_direct = start == 0 and not command.is_in_group
        must_pass = is_direct and not command.negated and not placed.may_fail
        line = placed.step.line
        try:
            default_args = split_words(command.environment(test.settings.env).get("FILECHECK_OPTS", ""))
            arguments = parse_arguments([*default_args, *args])
        except CannotCheck as refusal:
            self.incomplete = True
            if must_pass and line:
                self.findings.append(Finding(line, "refused", _refusal_message(refusal)))
            return
        if arguments.request or not arguments.check_file:  # a request is a flag such as --help
            return
        file = _source_file(arguments.check_file, placed.cwd, test)
        why = ""
        if is_direct and arguments.input_file == "-":
            why = _why_no_input(placed, may_be_bash)
        elif start and file and _has_lost_its_pipe(command, test.file):
            why = f"this FileCheck is only an argument of '{os.path.basename(argv[0])}'; put '|' before it"
        if why and line:
            self.findings.append(Finding(line, "input", why))
        if file is None and must_pass and line and self._is_missing(arguments.check_file, test):
            message = f"FileCheck refuses this: there is no check file {shown(arguments.check_file)}"
            self.findings.append(Finding(line, "refused", message))
        self.incomplete |= file is None and not test.format.has_directives(test)
        self.found.append(PlannedCheck(line, file, arguments.options, must_pass))

    def _is_missing(self, path: str, test: Test) -> bool:
        """Whether a check file such as `%S/a.txt` does not exist, and no other command could make it."""
        is_in_sources = is_within(path, os.path.dirname(test.file)) and not is_within(path, test.output_root)
        if not is_in_sources or os.path.lexists(path) or "*" in path:
            return False
        others = [command for step in self.steps for command in step.commands if not runs_filecheck(command)]
        names = {restore(mention.text) for command in others for mention in mentions(command)}
        return names.isdisjoint({path, os.path.dirname(path)})


def _refusal_message(refusal: CannotCheck) -> str:
    fault = refusal.faults[0]
    return f"FileCheck refuses this: {fault.cause} {fault.hint}".strip()


def _source_file(name: str, cwd: str, test: Test) -> str | None:
    """Returns the real path of a check file, or None if the test makes it, even if an earlier run has left a copy."""
    path = os.path.normpath(os.path.join(cwd, name.replace("\0", "")))
    is_made = is_within(path, test.output_root)
    return os.path.realpath(path) if os.path.isfile(path) and not is_made else None


def _is_unexpanded(arg: str, test_file: str) -> bool:
    """Without the suite's substitutions, `%some_flags` has become the test's path and `ome_flags`."""
    return bool(_UNEXPANDED.match(arg)) or arg.partition(test_file)[2][:1].isalpha()


def _without_patterns(args: Sequence[str]) -> list[str]:
    """Drops the arguments that are text to match, in which `$` and `%` are ordinary."""
    kept = []
    for previous, arg in zip(("", *args), args, strict=False):
        is_pattern = arg.startswith("-D") or "implicit-check-not" in arg
        is_flag_value = previous.endswith(("implicit-check-not", "-D"))
        if not is_pattern and not is_flag_value:
            kept.append(arg)
    return kept


def _with_braces_expanded(args: Sequence[str]) -> list[str]:
    """As bash does, makes two arguments of `--check-prefix={A,B}`."""
    expanded = []
    for arg in args:
        found = _BRACE_LIST.search(arg) if "prefix" in arg or arg.startswith("{") else None
        if found:
            expanded += _with_braces_expanded([arg.replace(found[0], each, 1) for each in found[1].split(",")])
        else:
            expanded.append(arg)
    return expanded


def _may_run_filecheck(command: PlannedCommand, test_file: str) -> bool:
    """Whether a command that is not FileCheck might run it, as `sh -c` may, or a script that is given the test."""
    words = [restore(word) for word in command.words]  # with the wrappers, as in `env FC=FileCheck driver`
    if any(re.search(r"(?i)\bfilecheck\b", word) for word in words if not word.startswith(test_file)):
        return True
    program = os.path.basename(command.program)
    return "check" in program.lower() or (bool(_INTERPRETER.fullmatch(program)) and test_file in words)


def _may_be_a_checker(placed: PlacedCommand, test_file: str) -> bool:
    """Whether an unknown substitution stands where a checker would, as `%oc` does in `tool | %oc %s`."""
    program, *args = [restore(word) for word in placed.command.argv] or [""]
    if not placed.upstream or test_file not in args or not _is_unexpanded(program, test_file):
        return False
    return not any(map(runs_filecheck, placed.step.commands))  # in `gen | %tool %s | FileCheck %s`, it is the tool


def _has_lost_its_pipe(command: PlannedCommand, test_file: str) -> bool:
    """Whether a command with FileCheck among its arguments is a tool of its own, and no program that starts FileCheck.

    tool %s FileCheck %s             yes
    tool | valgrind FileCheck %s     no
    tool | %wrapper FileCheck %s     no, since that may be either; but an unknown `%tool %s` is a tool
    """
    while inner := launched(command):
        command = inner
    program = os.path.basename(restore(command.program))
    if runs_filecheck(command) or _INTERPRETER.fullmatch(program) or _STARTS_A_PROGRAM.fullmatch(program):
        return False
    own_words = takewhile(lambda word: tool_named(word) not in FILECHECK, map(restore, command.argv))
    return not program.startswith(("%", "$")) or test_file in own_words


def _why_no_input(check: PlacedCommand, may_be_bash: bool) -> str:
    """Returns the message for a FileCheck whose stdin is sure to be empty, or else ""."""
    if any(operator.lstrip("0").startswith("<") for operator, _ in check.command.redirects):
        return ""
    if not check.upstream:
        return "nothing is piped into this FileCheck; put '|' before it, or give it --input-file"
    if not _writes_to_pipe(check.upstream[-1], may_be_bash):
        return "the command before this FileCheck sends its output elsewhere, so the pipe is empty"
    return ""


def _writes_to_pipe(command: PlannedCommand, may_be_bash: bool) -> bool:
    """Follows the redirects in order. After `2>&1 > log` stderr still leads to the pipe, and after `> log 2>&1` not."""
    piped = {"1"}  # the descriptors that lead to the pipe
    for operator, target in command.redirects:
        if "<" in operator:
            continue
        descriptors = {"1", "2"} if operator.startswith("&") else {operator.rstrip(">&|") or "1"}
        if operator.endswith("&"):  # as in `2>&1`
            copied = target
        elif target == "/dev/stdout" and may_be_bash:  # in the internal shell, as in lit's, that is the report
            copied = "1"
        else:
            copied = None
        if copied in piped:
            piped |= descriptors
        else:
            piped -= descriptors
    return bool(piped)
