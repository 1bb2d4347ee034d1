"""A plan: what a test will run under one lane, with its substitutions made and its lines parsed.

A test's format makes the plan, and the shell runs it. Lint, update and the moves between tiers read the same plan, so
none of them has to look at the text of a RUN line. The line

    RUN: env A=1 not %cc %s 2>&1 | FileCheck %s

is one step with one pipeline of two commands. The first command has the wrappers `env A=1` and `not`, the argv
`["clang", "/suite/a.c"]` and the redirect `2>&1`.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple


class Glob(str):
    """A word with a `*` or a `?` outside quotes. It is matched against the files that exist when its command starts."""

    __slots__ = ()


class FileWord(str):
    """A word with a `%{readfile:NAME}` in it. The file is read when its command starts."""

    __slots__ = ()


class Redirect(NamedTuple):
    operator: str  # with the number in front, as in `2>&`
    target: str


class EnvChange(NamedTuple):
    """One argument of `env`: `NAME=value`, `-u NAME` (which has no value) or `-i` (which has no name either)."""

    name: str | None
    value: str | None

    def apply(self, env: dict[str, str]) -> None:
        if self.name is None:
            env.clear()
        elif self.value is None:
            env.pop(self.name, None)
        else:
            env[self.name] = self.value


# An "assignment" is a bare `NAME=value`. Only bash has a "keyword": `if`, `do`, or the `(` that a command is inside.
WrapperKind = Literal["not", "not --crash", "!", "env", "assignment", "keyword"]
NEGATIONS = ("not", "not --crash", "!")


class Wrapper(NamedTuple):
    """Words in front of a program that change its environment, or how its exit code counts."""

    kind: WrapperKind
    words: tuple[str, ...]
    env_changes: tuple[EnvChange, ...] = ()
    is_program: bool = False  # it is named by a path or with a version, as in `/usr/bin/env` or `not-22`


class PlannedCommand(NamedTuple):
    """One program or builtin of a pipeline."""

    argv: list[str]  # the program and its arguments, without quotes; empty if the wrappers stand alone
    wrappers: tuple[Wrapper, ...] = ()  # outermost first
    redirects: tuple[Redirect, ...] = ()

    @property
    def program(self) -> str:
        return self.argv[0] if self.argv else ""

    @property
    def words(self) -> list[str]:
        """The whole command but for its redirects."""
        return [word for wrapper in self.wrappers for word in wrapper.words] + self.argv

    @property
    def negated(self) -> bool:
        """Whether the test expects the program to fail. `not not tool` expects it to succeed."""
        negations = [wrapper for wrapper in self.wrappers if wrapper.kind in NEGATIONS]
        return len(negations) % 2 == 1

    @property
    def is_in_group(self) -> bool:
        """Whether it is in parentheses, or follows one of bash's keywords such as `{` and `if`."""
        return any(wrapper.kind == "keyword" for wrapper in self.wrappers)

    def environment(self, outer: Mapping[str, str]) -> dict[str, str]:
        """Returns the environment that the program gets, given the shell's."""
        env = dict(outer)
        for wrapper in self.wrappers:
            for change in wrapper.env_changes:
                change.apply(env)
        return env


class Pipeline(NamedTuple):
    joiner: str  # the `;`, `&&`, `||` or `&` before it; the first of a line has `;`
    commands: list[PlannedCommand]


class PlannedStep(NamedTuple):
    """One RUN line, or one make target."""

    text: str  # after substitution, as reports show it
    line: int | None  # where it starts in the test's file
    pipelines: Sequence[Pipeline]
    protected_text: str = ""  # the text with its paths still protected (see `script/protect.py`), to give to bash
    syntax_error: str = ""  # the message, if the line cannot be parsed; it then has no pipelines

    @property
    def commands(self) -> list[PlannedCommand]:
        return [command for pipeline in self.pipelines for command in pipeline.commands]


class Plan(NamedTuple):
    """The steps run in order, until one fails."""

    steps: Sequence[PlannedStep]
    cwd: str  # where the first step starts
    bash: bool = False  # bash runs the steps, and not the internal shell
    # If the steps only start a program such as make, these are the calls of FileCheck that it is expected to make.
    inner_steps: Sequence[PlannedStep] | None = None
    complete: bool = True  # False if the test may call FileCheck in a way that none of the above shows
