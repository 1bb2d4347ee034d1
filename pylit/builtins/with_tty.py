"""`with-tty`: runs a command on a terminal, follows a dialogue with it, and prints what it wrote.

It starts a child, so it always has a process of its own.
"""

import argparse
import os
import re
import sys
from time import monotonic

from filecheck.syntax.directives import Directive
from pylit.builtins.call import Call
from pylit.builtins.dialogue import AWAIT, Dialogue, text_of
from pylit.builtins.terminal import LONGEST_LINE, Terminal
from pylit.model.errors import PylitError
from pylit.system.lookup import find_executable

BAD_USE, STALLED, NOT_STARTED, NOT_FOUND = 2, 124, 126, 127
_QUIET = 0.5  # seconds of silence after the dialogue, at which the command is given the end of its input
_LINES_SHOWN = 20


class _Stalled(PylitError):
    pass


def run(call: Call) -> int:
    try:
        options = _parser().parse_args(call.args)
    except SystemExit as stop:
        sys.stdout.flush()
        return BAD_USE if stop.code else 0
    argv = options.command[options.command[:1] == ["--"] :]
    if not argv:
        return call.fail("with-tty: no command to run\n  Write it after the options: with-tty COMMAND...", BAD_USE)
    program = find_executable(argv[0], call.cwd, call.env)
    if program is None:
        return call.fail(f"with-tty: {argv[0]}: command not found", NOT_FOUND)
    if os.path.isdir(program) or not os.access(program, os.X_OK):
        return call.fail(f"with-tty: {argv[0]} is not executable", NOT_STARTED)
    try:
        return _converse(call, [program, *argv[1:]], _load(call, options.dialogue), options)
    except PylitError as error:
        return call.fail(f"with-tty: {error}", STALLED if isinstance(error, _Stalled) else BAD_USE)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="with-tty", description="Runs a command on a terminal, and prints what it wrote.", allow_abbrev=False
    )
    add = parser.add_argument
    add("--dialogue", metavar="FILE", help="follow the AWAIT: and SEND: lines of this file")
    add("--timeout", type=_seconds, default=10.0, metavar="SECONDS", help="how long each line waits (default: 10)")
    add("--size", type=_size, default=(80, 24), metavar="COLUMNSxROWS", help="the terminal's size (default: 80x24)")
    add("--term", default="xterm", metavar="NAME", help="the value of TERM (default: xterm)")
    add("--plain", action="store_true", help="leave colours and other escape sequences out")
    add("command", nargs=argparse.REMAINDER, metavar="COMMAND...")
    return parser


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+s?", text) or not float(text.rstrip("s")):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0, such as 2.5")
    return float(text.rstrip("s"))


def _size(text: str) -> tuple[int, int]:
    size = re.fullmatch(r"([1-9][0-9]{0,3})x([1-9][0-9]{0,3})", text)
    if not size:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 120x40")
    return int(size[1]), int(size[2])


def _load(call: Call, name: str | None) -> Dialogue:
    if name is None:
        return Dialogue()
    try:
        with open(call.path(name), "rb") as file:
            return Dialogue(name, file.read())
    except OSError as error:
        hint = "Give --dialogue the file of AWAIT: and SEND: lines, which is usually %s."
        raise PylitError(f"cannot read the dialogue: {error.strerror}", name, hint=hint) from None


def _converse(call: Call, argv: list[str], dialogue: Dialogue, options: argparse.Namespace) -> int:
    talking = True

    def show(output: bytes) -> None:
        call.write(output)
        if talking:
            dialogue.hear(output)

    env = {name: value for name, value in call.env.items() if name not in ("COLUMNS", "LINES")}
    try:
        terminal = Terminal(argv, {**env, "TERM": options.term}, options.size, options.plain, show)
    except OSError as error:
        return call.fail(f"with-tty: cannot start {argv[0]}: {error.strerror}", NOT_STARTED)
    try:
        for turn in dialogue.turns:
            for _ in range(turn.count):
                (_await if turn.prefix == AWAIT else _send)(turn, dialogue, terminal, options.timeout)
        talking = False
        _hear_out(terminal)
    except BaseException:
        terminal.kill()
        raise
    return terminal.wait()


def _await(turn: Directive, dialogue: Dialogue, terminal: Terminal, patience: float) -> None:
    deadline = monotonic() + patience
    while not dialogue.has_come(turn):
        if terminal.ended:
            from pylit.system.processes import describe_status

            raise _stalled(turn, dialogue, f"the command ended ({describe_status(terminal.wait())}) before AWAIT: saw")
        if monotonic() >= deadline:
            raise _stalled(turn, dialogue, f"AWAIT: timed out after {patience:g} s, waiting for")
        terminal.listen(deadline - monotonic())


def _send(turn: Directive, dialogue: Dialogue, terminal: Terminal, patience: float) -> None:
    deadline = monotonic() + patience
    if not terminal.ended and terminal.would_cut(text_of(turn)):
        cause = f"SEND: has more than the {LONGEST_LINE} bytes that a terminal keeps of a line"
        raise PylitError(cause, dialogue.path, turn.line, "Split it, or have the command read it from a file.")
    keys = text_of(turn) + b"\r"
    while not terminal.ended and (keys := terminal.type(keys)):
        if monotonic() >= deadline:
            raise _stalled(turn, dialogue, f"SEND: timed out after {patience:g} s, as the command did not read")
        terminal.listen(0.01)


def _hear_out(terminal: Terminal) -> None:
    """Nothing more will be typed, so a command that waits for input gets Ctrl-D, and does not wait for ever."""
    heard = monotonic()
    while not terminal.ended:
        if terminal.listen(_QUIET):
            heard = monotonic()
        elif monotonic() - heard >= _QUIET:
            terminal.type(b"\x04")
            heard = monotonic()


def _stalled(turn: Directive, dialogue: Dialogue, cause: str) -> _Stalled:
    lines = dialogue.unread.decode(errors="replace").removesuffix("\n").split("\n")[-_LINES_SHOWN:]
    visible = [re.sub(r"[\x00-\x1f\x7f]", lambda mark: repr(mark[0])[1:-1], line[-200:]) for line in lines]
    arrived = "\n  | ".join(["What did arrive, since the last match:", *visible])
    hint = arrived if dialogue.unread else "Nothing arrived since the last match."
    return _Stalled(f"{cause} '{os.fsdecode(text_of(turn))}'", dialogue.path, turn.line, hint)
