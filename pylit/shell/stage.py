"""A stage is one command of a pipeline in the internal shell: what it starts, where its streams lead, how it ended.

The executor makes a stage from a planned command. `resolve` and `redirects` fill in what to start and with which
streams, `pipeline` runs it, and `Stage.command` then describes it for the outcome.
"""

import os
from collections.abc import Sequence
from itertools import takewhile
from time import monotonic

from pylit.builtins import FILECHECK, tool_named
from pylit.builtins.process import SIGPIPE
from pylit.model.errors import CommandError
from pylit.model.outcome import Command, Role
from pylit.model.plan import NEGATIONS, PlannedCommand, Wrapper
from pylit.shell.redirects import UNREDIRECTED
from pylit.system.capture import NOT_FOUND, NOT_STARTED, Capture
from pylit.system.lingering import is_out_of_patience

# Surplus is what a command prints after its reader has ended, as `tool` may in `tool | head -1`. As in lit it is thrown
# away, and the command's exit code still counts. After this many bytes the pipe is closed, and the test has no verdict.
SURPLUS_BYTES = 1 << 30

# The three ways to turn an exit status around. Each makes a success fail.
BANG = "!"  # any failure becomes success
NOT = "not"  # the same, but a signal stays a failure
LLVM_NOT = "LLVM's not"  # the same, but a signal and the exit codes 126 and 127 stay failures


class Stage:
    # Most stages keep these defaults, so they are set on an instance only when they differ.

    # From the wrappers.
    wrapper_words: Sequence[str] = ()  # those that the shell has carried out itself
    negations: tuple[str, ...] = ()  # outermost first
    crash_words: Sequence[str] = ()  # the whole chain of `not`s, if one of them has --crash
    under_env = False  # `env` is among its wrappers

    # What to start: a program or a builtin.
    program = ""  # a path
    builtin = ""  # a name
    forked = False  # the builtin needs a process of its own
    limits: Sequence[tuple[int, int]] = ()  # from `ulimit`
    streams = UNREDIRECTED
    errors_file = ""  # the file that its stderr is redirected to
    is_endless = False  # it can never finish, as `yes` cannot; see `endless.py`

    # How it went.
    pid = 0
    status: int | None = None  # of the command itself, before any negation
    timed_out = False
    cut_off = False  # its pipe was closed while it still printed
    waited_for_child = False  # time ran out while a background child held one of the pipeline's pipes
    input_tail = b""  # the end of what a builtin read from a process
    _surplus = 0
    _surplus_since = 0.0

    def __init__(self, planned: PlannedCommand, cwd: str, env: dict[str, str], keep: int) -> None:
        """`keep` is how many bytes to keep from each end of what the command prints."""
        self.planned = planned
        self.words = planned.argv  # the command as reports show it, after `wrapper_words`
        self.argv = planned.argv  # what is started, which may have valgrind in front
        self.cwd = cwd
        self.env = env
        self.stdout = Capture(keep)
        self.stderr = Capture(keep)

    def apply_wrappers(self) -> None:
        """Carries out `env`, `not` and the like, up to any that is a program, such as `/usr/bin/not`."""
        own = tuple(takewhile(lambda wrapper: not wrapper.is_program, self.planned.wrappers))
        self.wrapper_words = [word for wrapper in own for word in wrapper.words]
        self.words = self.argv = self.planned.words[len(self.wrapper_words) :]
        self.under_env = any(wrapper.kind == "env" for wrapper in own)
        if any(wrapper.env_changes for wrapper in own):
            self.env = self.planned._replace(wrappers=own).environment(self.env)
        if not self.words:
            self._end_without_program(own[-1])
        self._set_negations([word for wrapper in own if wrapper.kind in NEGATIONS for word in wrapper.words])

    def _end_without_program(self, last: Wrapper) -> None:
        """A lone `env` prints the environment. Any other wrapper needs a command."""
        word = last.words[0]
        if last.kind == "env":
            self.builtin = "env"
        elif last.kind == "assignment":
            raise CommandError(
                f"{word} has no command after it; to set it for the rest of the test, write export {word}"
            )
        else:
            raise CommandError(f"'{word}' needs a command after it")

    def _set_negations(self, words: list[str]) -> None:
        """Sets `negations` or `crash_words`. As in lit, the same word does different things:

        not tool             fails if the tool dies of a signal
        not not tool         only flips the status twice, as `!` does
        not --crash tool     is run by LLVM's `not` program, or by pylit's copy of it
        """
        if "--crash" not in words:
            self.negations = (NOT,) if words == ["not"] else (BANG,) * len(words)
        elif "!" in words:
            raise CommandError("'!' cannot be combined with 'not --crash'; write 'not' in its place")
        elif self.builtin:
            raise CommandError("'not --crash' needs a program to run")
        else:
            self.crash_words = words

    def discard(self, data: bytes) -> None:
        """Takes what the command prints after its reader has gone."""
        self._surplus += len(data)
        self._surplus_since = self._surplus_since or monotonic()
        if self.is_endless or self._surplus > SURPLUS_BYTES or is_out_of_patience(self._surplus_since):
            self.cut_off = True
            raise BrokenPipeError

    def verdict(self) -> int:
        """Returns the status of the whole command, after its negations."""
        status = self.status
        if status is None:
            return NOT_FOUND
        if self.is_endless and self.cut_off and status in (-SIGPIPE, 128 + SIGPIPE):
            status = 0
        for negation in reversed(self.negations):
            status = 0 if self._accepts(negation, status) else 1
        return status

    def _accepts(self, negation: str, status: int) -> bool:
        """Whether a negation turns that status into success."""
        if negation == BANG:
            return status != 0
        if negation == LLVM_NOT:
            return status > 0 and status not in (NOT_STARTED, NOT_FOUND)
        # Under a ulimit, lit starts the program through a script, which turns a signal into an exit code. It does not
        # do so after `env`.
        return status != 0 if self.limits and not self.under_env else status > 0

    def command(self) -> Command:
        return Command(
            argv=(*self.wrapper_words, *map(str, self.words)),
            status=(self.status or 0) if self.timed_out else self.verdict(),
            stdout=self.stdout.value(),
            stderr=self.stderr.value(),
            cwd=self.cwd,
            timed_out=self.timed_out,
            role=role_of(self.planned.program),
            negated=self.planned.negated,
            wrapper_words=len(self.wrapper_words),
            status_before_not=self.status if self.negations else None,
        )


def role_of(program: str) -> Role:
    if tool_named(program) in FILECHECK:
        return "filecheck"
    if os.path.basename(program) == "diff":
        return "diff"
    return "bash" if program == "bash" else "tool"
