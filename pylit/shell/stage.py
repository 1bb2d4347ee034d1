"""One command of a pipeline: what it runs, where its streams lead, and how it ended."""

from collections.abc import Sequence
from time import monotonic

from pylit.builtins.process import SIGPIPE
from pylit.model.outcome import Command
from pylit.shell.redirects import UNREDIRECTED
from pylit.system.capture import Capture

# Output that nothing reads any more is thrown away, as lit does, but only up to these bounds: then the pipe is closed.
SURPLUS_BYTES = 64 << 20
SURPLUS_SECONDS = 10.0

# How a prefix turns a status around.
BANG = "!"  # any failure becomes success
NOT = "not"  # a signal stays a failure
LLVM_NOT = "LLVM's not"  # and so do the exit codes 126 and 127


class Stage:
    """The attributes that have a value here are set on an instance only when they differ, since most never do."""

    prefix: Sequence[str] = ()  # the words in front of the command
    negations: tuple[str, ...] = ()  # outermost first
    crash_words: Sequence[str] = ()  # the chain of `not`s, if one of them has --crash
    under_env = False  # `env` is among its prefixes
    program = ""  # the path to start, or else
    builtin = ""  # the name of the builtin
    forked = False  # a builtin that needs a process of its own
    limits: Sequence[tuple[int, int]] = ()
    streams = UNREDIRECTED
    errors_file = ""
    heard = b""  # the end of what a builtin read from a process
    pid = 0
    status: int | None = None  # of the command itself, before any negation
    timed_out = False
    cut_off = False  # its pipe was closed under it
    _surplus = 0
    _surplus_since = 0.0

    def __init__(self, words: list[str], cwd: str, env: dict[str, str], keep: int) -> None:
        self.words = words
        self.argv = words  # what is started, which may have a wrapper in front
        self.cwd = cwd
        self.env = env
        self.stdout = Capture(keep)
        self.stderr = Capture(keep)

    def discard(self, data: bytes) -> None:
        """Takes what the command prints after its reader has gone."""
        self._surplus += len(data)
        self._surplus_since = self._surplus_since or monotonic()
        if self._surplus > SURPLUS_BYTES or monotonic() - self._surplus_since > SURPLUS_SECONDS:
            self.cut_off = True
            raise BrokenPipeError

    def verdict(self) -> int:
        """The status of the whole command, with its prefixes."""
        status = self.status
        if status is None:
            return 127
        if self.cut_off and status in (-SIGPIPE, 128 + SIGPIPE):
            status = 0
        for negation in reversed(self.negations):
            # Under a ulimit lit goes through a wrapper, which turns a signal into an exit code.
            crashed = status < 0 and not self.limits
            if negation == LLVM_NOT:
                crashed = status < 0 or status in (126, 127)
            status = int(status == 0 or (crashed and negation != BANG))
        return status

    def command(self) -> Command:
        status = self.status or 0 if self.timed_out else self.verdict()
        argv = (*self.prefix, *map(str, self.words))
        return Command(argv, status, self.stdout.value(), self.stderr.value(), self.cwd, self.timed_out)
