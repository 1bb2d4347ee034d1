"""Answers questions about a plan without running it: where each command runs, and which files it names.

The moves between tiers use these to find a test's inputs, lint to find its check files, and update to tell which
command wrote what a check reads.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

from pylit.model.plan import FileWord, Glob, PlannedCommand, PlannedStep
from pylit.script.protect import restore
from pylit.shell.bash_syntax import plan_pipelines
from pylit.shell.expansion import READFILE, matches
from pylit.shell.stage import role_of
from pylit.shell.wrappers import unwrap

# What may separate two names inside one argument, as in `--map=a.map,b.map` or `'load a.ll; print'`.
_SEPARATORS = re.compile(r"[\s|;&<>=,()'\"]+")
_LEADING_FLAG = re.compile(r"^(?:@|-[IL]|-[A-Za-z]+(?=[./]))")  # @FILE, -IDIR, -isystem/DIR
_LIST_MARKS = re.compile(r"[:'\"]")
# The programs that run the rest of their arguments as a command, and what their own arguments look like.
_LAUNCHERS = ("timeout", "nice", "ionice", "nohup", "setsid", "stdbuf", "taskset", "time", "with-tty")
_LAUNCHER_ARGUMENT = re.compile(r"[-0-9].*|[A-Z][A-Z0-9]*")  # a flag, a number, or a name such as KILL


class PlacedCommand(NamedTuple):
    """A command of a plan, with its surroundings."""

    command: PlannedCommand
    step: PlannedStep
    cwd: str
    upstream: list[PlannedCommand]  # the commands before it in its pipeline
    may_fail: bool  # `||` follows its pipeline


class Mention(NamedTuple):
    """A word of a command, or a part of one, that may be a file's name."""

    text: str
    is_output: bool


class NamedFiles(NamedTuple):
    """Absolute paths, which need not exist."""

    read: set[str]
    written: set[str]
    bare_words: set[
        str
    ]  # the words with no `/` or `.`, taken as paths; most are programs or modes, but any may be read

    @property
    def possibly_read(self) -> set[str]:
        return self.read | self.bare_words


def placed_commands(steps: Iterable[PlannedStep], cwd: str) -> Iterator[PlacedCommand]:
    """Yields each command of the steps, following `cd`, `pushd` and `popd` from the directory in which they start."""
    directories = [cwd]  # the current one is the last
    for step in steps:
        next_joiners = [pipeline.joiner for pipeline in step.pipelines[1:]] + [";"]
        for pipeline, next_joiner in zip(step.pipelines, next_joiners, strict=False):
            for index, command in enumerate(pipeline.commands):
                yield PlacedCommand(command, step, directories[-1], pipeline.commands[:index], next_joiner == "||")
                _follow_directory(command, directories)


def _follow_directory(command: PlannedCommand, directories: list[str]) -> None:
    if command.wrappers:  # in parentheses or under `if`, it may have no effect on the commands that follow
        return
    match command.argv:
        case ["cd", target]:
            directories[-1] = _absolute(target, directories[-1])
        case ["pushd", target]:
            directories.append(_absolute(target, directories[-1]))
        case ["popd"] if len(directories) > 1:
            directories.pop()


def runs_filecheck(command: PlannedCommand) -> bool:
    return role_of(command.program) == "filecheck"


def runs_diff(command: PlannedCommand) -> bool:
    return role_of(command.program) == "diff"


def launched(command: PlannedCommand) -> PlannedCommand | None:
    """Returns the command that a launcher starts, such as the `not tool` of `timeout -s KILL 5 not tool`."""
    if os.path.basename(command.program) not in _LAUNCHERS:
        return None
    return unwrap(list(dropwhile(_LAUNCHER_ARGUMENT.fullmatch, command.argv[1:])))


def expects_failure(command: PlannedCommand) -> bool:
    """Whether a command's tool is under `not`, which may itself be under a launcher."""
    inner = launched(command)
    return command.negated != (inner is not None and expects_failure(inner))


def script_commands(command: PlannedCommand) -> Iterator[PlannedCommand]:
    """Yields the commands in the script of an `sh -c SCRIPT`, at any depth."""
    for step in script_steps(command):
        yield from step.commands


def script_steps(command: PlannedCommand) -> Iterator[PlannedStep]:
    """Yields the script of an `sh -c SCRIPT` as a step, and then each script inside that."""
    for flag, word in zip(command.argv, command.argv[1:], strict=False):
        if _is_script(flag, word):
            step = PlannedStep(word, None, plan_pipelines(word))
            yield step
            for inner in step.commands:
                yield from script_steps(inner)


def _is_script(flag: str, word: str) -> bool:
    """In `cc -c a.c` the word is no script, since it has no space."""
    return flag == "-c" and " " in word


def mentions(command: PlannedCommand) -> Iterator[Mention]:
    """Yields all that may be a file's name in a command, and in any script that it gives to a shell.

    tool --map=a.map -o out < in     mentions `a.map` and `in`, and `out` as an output, among others
    """
    for each in (command, *script_commands(command)):
        for operator, target in each.redirects:
            yield from _mentions_in(target, is_output=">" in operator)
        previous = ""
        for word in each.words:
            if word.startswith("-o") and word != "-o":  # -oFILE or -o=FILE, or a flag such as -output=FILE
                first, _, rest = word.removeprefix("-o").removeprefix("=").partition("=")
                yield from _mentions_in(first, is_output=_may_be_output(first))
                yield from _mentions_in(rest, is_output=False)
            else:
                yield from _mentions_in(word, is_output=previous == "-o" and _may_be_output(word))
            previous = word


def _may_be_output(word: str) -> bool:
    """For some tools `-o` takes no value: `nm -o Inputs/a.o` reads the file."""
    return "Inputs/" not in word


def _mentions_in(word: str, is_output: bool) -> list[Mention]:
    if not _SEPARATORS.search(word):
        return [Mention(word, is_output)] if word else []
    # A path may hold a separator itself, so the word is also tried whole, and so is all that follows its first `=`.
    unquoted = word.replace('"', "").replace("'", "")
    texts = [word, word.partition("=")[2], *re.split("[=,]", unquoted), *_SEPARATORS.split(unquoted)]
    return [Mention(text, is_output) for text in dict.fromkeys(texts) if text]


def named_files(commands: Iterable[PlacedCommand]) -> NamedFiles:
    """Returns the paths that the commands name. It errs towards too many, since any argument may be a path."""
    files = NamedFiles(set(), set(), set())
    for placed in commands:
        for text, is_output in mentions(placed.command):
            if isinstance(text, Glob):
                names = matches(text, placed.cwd)
            elif isinstance(text, FileWord):
                names = re.findall(READFILE, text)
            elif is_output:
                names = [text]
            elif "/" in text or "." in text:
                names = _names_in_argument(text)
            else:
                if not text.startswith("-"):
                    files.bare_words.add(_absolute(text, placed.cwd))
                continue
            paths = files.written if is_output else files.read
            paths.update([_absolute(name, placed.cwd) for name in names])
    return files


def _names_in_argument(text: str) -> list[str]:
    """Returns the paths that one argument may hold.

    -Iinclude/x        gives  include/x
    a/bin:b/bin        gives  itself, a/bin and b/bin
    pass{"a.json"}     gives  itself and a.json
    """
    without_flag = _LEADING_FLAG.sub("", text)
    parts = _LIST_MARKS.split(without_flag)
    if len(parts) == 1:
        return parts
    return [without_flag, *(part for part in parts if "/" in part or "." in part)]


def _absolute(name: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, restore(name).replace("\0", "")))
