"""Finds the calls of FileCheck in a command line, and what each one reads."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from filecheck.arguments import parse_arguments, split_words
from filecheck.lint import Finding
from filecheck.syntax.source import CannotCheck, Options
from pylit.builtins import FILECHECK, tool_named
from pylit.script.protect import restore
from pylit.shell.nodes import SimpleCommand
from pylit.shell.parser import ShellSyntaxError, parse

_PREFIX = re.compile(r"!|env|--crash|\w+=.*", re.DOTALL)
# What may run FileCheck, or read check lines itself, out of sight.
_WRAPPER = re.compile(r"(?i).*check.*|(?:ba|z|da)?sh|python[\d.]*|perl|make|.*\.(?:sh|py|pl)|%python")


class Call(NamedTuple):
    line: int | None
    file: str | None  # the check file's real path; None if it is made while the test runs
    options: Options
    must_pass: bool  # False under `not`, or where it is only another program's argument


class Calls:
    """The calls of one test."""

    def __init__(self) -> None:
        self.found: list[Call] = []
        self.commands: list[tuple[int | None, list[str]]] = []  # every command, with its line
        self.words: set[str] = set()  # all that might be a prefix, for FileCheck or for something else
        self.findings: list[Finding] = []  # in the command lines themselves
        self.opaque = False  # there may be others, with any prefix

    def add_line(self, text: str, line: int | None, cwd: str, env: Mapping[str, str], own: str) -> None:
        """Reads a line after substitution. `own` is the path that a wrapper would be given: the test's."""
        self.add_words(restore(text).replace(own, "").replace(cwd, ""))
        try:
            pipelines = parse(text)
        except ShellSyntaxError:
            self.opaque |= "filecheck" in text.lower()
            return
        for index, (_, pipeline) in enumerate(pipelines):
            allowed_to_fail = any(joiner == "||" for joiner, _ in pipelines[index + 1 : index + 2])
            for before, command in zip((None, *pipeline), pipeline, strict=False):
                words = [restore(word) for word in command.words]
                self.commands.append((line, words))
                at = next((at for at, word in enumerate(words) if tool_named(word) in FILECHECK), None)
                if at is None:
                    self.opaque |= _may_check(words, own)
                    continue
                direct = all(_PREFIX.fullmatch(word) or tool_named(word) == "not" for word in words[:at])
                negated = allowed_to_fail or any(word == "!" or tool_named(word) == "not" for word in words[:at])
                settings = {**env, **dict(word.split("=", 1) for word in words[:at] if "=" in word)}
                no_input = _why_no_input(before, command) if direct else ""
                self._add(words[at + 1 :], line, cwd, settings, direct and not negated, no_input)

    def add_words(self, text: str) -> None:
        self.words.update(re.findall(r"[-\w]+", text))

    def _add(
        self, args: list[str], line: int | None, cwd: str, env: Mapping[str, str], must_pass: bool, no_input: str
    ) -> None:
        if any(
            re.match(r"%|[)}]$|.*[$`]|-+(?:check|comment)-prefix.*%", arg) for arg in args if not _is_pattern(arg, args)
        ):
            self.opaque = True  # the shell, or a substitution that is not known here, has yet to fill something in
            return
        try:
            arguments = parse_arguments([*split_words(env.get("FILECHECK_OPTS", "")), *args])
        except CannotCheck as refusal:
            self.opaque = True
            if must_pass and line:
                cause = refusal.faults[0].message.removeprefix("filecheck: ").partition("  Try:")[0]
                message = f"FileCheck refuses this: {cause} {refusal.faults[0].hint}".strip()
                self.findings.append(Finding(line, "refused", message))
            return
        if arguments.request or not arguments.check_file:
            return
        if no_input and line and arguments.input_file == "-":
            self.findings.append(Finding(line, "input", no_input))
        path = os.path.realpath(os.path.join(cwd, arguments.check_file.replace("\0", "")))
        is_source = os.path.isfile(path) and ".tmp" not in arguments.check_file.removeprefix(cwd)
        self.found.append(Call(line, path if is_source else None, arguments.options, must_pass))


def _is_pattern(arg: str, args: Sequence[str]) -> bool:
    """Whether an argument is text to match, in which `$` and `%` are ordinary."""
    before = args[args.index(arg) - 1]
    return arg.startswith("-D") or "implicit-check-not" in arg or before.endswith(("implicit-check-not", "-D"))


def _may_check(words: list[str], own: str) -> bool:
    """Whether a command that is not FileCheck might run it, as `sh -c` or a script that is given the test does."""
    if any(re.search(r"(?i)\bfilecheck\b", word) for word in words if word != own and not word.startswith(own)):
        return True
    program = next(_after_prefixes(words), "")
    return bool(_WRAPPER.fullmatch(os.path.basename(program))) and (own in words or "check" in program.lower())


def _after_prefixes(words: list[str]) -> Iterator[str]:
    return (word for word in words if not _PREFIX.fullmatch(word) and tool_named(word) != "not")


def _why_no_input(before: SimpleCommand | None, command: SimpleCommand) -> str:
    if any(operator.lstrip("0").startswith("<") for operator, _ in command.redirects):
        return ""
    if before is None:
        return "nothing is piped into this FileCheck; put '|' before it, or give it --input-file"
    piped = {"1"}
    for operator, target in before.redirects:
        streams = {"1", "2"} if operator[0] == "&" else {operator.rstrip("<>&") or "1"}
        if "<" not in operator:
            to_pipe = target in piped if operator.endswith("&") else target == "/dev/stdout" and "1" in piped
            piped = piped | streams if to_pipe else piped - streams
    return "" if piped else "the command before this FileCheck sends its output elsewhere, so the pipe is empty"
