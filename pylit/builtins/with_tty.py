"""The builtin `with-tty`, for testing a command that behaves differently on a terminal, or that asks questions.

It starts the command on a `PseudoTerminal`, follows the turns of a `Dialogue`, and prints all that the terminal showed,
usually into FileCheck. It starts a child, so it always runs in a process of its own.
"""

import argparse
import os
import re
import sys
from time import monotonic

from filecheck.syntax.directives import Directive
from pylit.builtins.call import Call
from pylit.builtins.dialogue import AWAIT, Dialogue, text_of
from pylit.builtins.pseudo_terminal import LONGEST_LINE, PseudoTerminal, TerminalSize
from pylit.model.errors import PylitError
from pylit.system.lookup import find_executable

# Its own exit codes. Any other is the command's.
_BAD_USAGE = 2
_STALLED = 124
_NOT_STARTED = 126
_NOT_FOUND = 127

_ENTER = b"\r"
_CTRL_D = b"\x04"
_SILENCE_BEFORE_EOF = 0.5  # seconds
_RETRY_TYPING_AFTER = 0.01  # seconds
# How much of the output a message about a stalled dialogue shows.
_LINES_SHOWN = 20
_COLUMNS_SHOWN = 200


class _StalledError(PylitError):
    """The dialogue cannot go on: a pattern did not appear, or the command did not read what was typed."""


def run(call: Call) -> int:
    try:
        options = _parser().parse_args(call.args)
    except SystemExit as stop:
        sys.stdout.flush()
        return _BAD_USAGE if stop.code else 0
    argv = options.command
    if argv[:1] == ["--"]:
        argv = argv[1:]
    if not argv:
        return call.fail("with-tty: no command to run\n  Write it after the options: with-tty COMMAND...", _BAD_USAGE)
    program = find_executable(argv[0], call.cwd, call.env)
    if program is None:
        return call.fail(f"with-tty: {argv[0]}: command not found", _NOT_FOUND)
    if os.path.isdir(program) or not os.access(program, os.X_OK):
        return call.fail(f"with-tty: {argv[0]} is not executable", _NOT_STARTED)
    try:
        dialogue = _load_dialogue(call, options.dialogue)
        return _run_on_terminal(call, [program, *argv[1:]], dialogue, options)
    except _StalledError as error:
        return call.fail(f"with-tty: {error}", _STALLED)
    except PylitError as error:
        return call.fail(f"with-tty: {error}", _BAD_USAGE)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="with-tty", description="Runs a command on a terminal, and prints what it wrote.", allow_abbrev=False
    )
    add = parser.add_argument
    add("--dialogue", metavar="FILE", help="follow the AWAIT: and SEND: lines of this file")
    add("--timeout", type=_seconds, default=10.0, metavar="SECONDS", help="how long each line waits (default: 10)")
    add("--size", type=_size, default="80x24", metavar="COLUMNSxROWS", help="the terminal's size (default: 80x24)")
    add("--term", default="xterm", metavar="NAME", help="the value of TERM (default: xterm)")
    add("--plain", action="store_true", help="leave colours and other escape sequences out")
    add("command", nargs=argparse.REMAINDER, metavar="COMMAND...")
    return parser


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+s?", text) or not float(text.rstrip("s")):
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of seconds above 0, such as 2.5")
    return float(text.rstrip("s"))


def _size(text: str) -> TerminalSize:
    size = re.fullmatch(r"([1-9][0-9]{0,3})x([1-9][0-9]{0,3})", text)
    if not size:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size such as 120x40")
    return TerminalSize(columns=int(size[1]), rows=int(size[2]))


def _load_dialogue(call: Call, name: str | None) -> Dialogue:
    if name is None:
        return Dialogue()
    try:
        with open(call.path(name), "rb") as file:
            return Dialogue(name, file.read())
    except OSError as error:
        hint = "Give --dialogue the file of AWAIT: and SEND: lines, which is usually %s."
        raise PylitError(f"cannot read the dialogue: {error.strerror}", name, hint=hint) from None


def _run_on_terminal(call: Call, argv: list[str], dialogue: Dialogue, options: argparse.Namespace) -> int:
    in_dialogue = True

    def on_output(output: bytes) -> None:
        call.write(output)
        if in_dialogue:
            dialogue.add_output(output)

    # COLUMNS and LINES would override the size of the terminal.
    env = {name: value for name, value in call.env.items() if name not in ("COLUMNS", "LINES")}
    env["TERM"] = options.term
    try:
        terminal = PseudoTerminal(argv, env, options.size, options.plain, on_output)
    except OSError as error:
        return call.fail(f"with-tty: cannot start {argv[0]}: {error.strerror}", _NOT_STARTED)
    try:
        for turn in dialogue.turns:
            take_turn = _await if turn.prefix == AWAIT else _send
            for _ in range(turn.count):
                take_turn(turn, dialogue, terminal, options.timeout)
        in_dialogue = False
        _read_to_end(terminal)
    except BaseException:
        terminal.kill()
        raise
    return terminal.wait()


def _await(turn: Directive, dialogue: Dialogue, terminal: PseudoTerminal, timeout: float) -> None:
    deadline = monotonic() + timeout
    while not dialogue.match(turn):
        if terminal.ended:
            from pylit.system.processes import describe_status

            ending = describe_status(terminal.wait())
            raise _stalled(turn, dialogue, f"the command ended ({ending}) before AWAIT: saw")
        if monotonic() >= deadline:
            raise _stalled(turn, dialogue, f"AWAIT: timed out after {timeout:g} s, waiting for")
        terminal.read(deadline - monotonic())


def _send(turn: Directive, dialogue: Dialogue, terminal: PseudoTerminal, timeout: float) -> None:
    deadline = monotonic() + timeout
    text = text_of(turn)
    if not terminal.ended and terminal.would_truncate(text):
        cause = f"SEND: has more than the {LONGEST_LINE} bytes that a terminal keeps of a line"
        raise PylitError(cause, dialogue.path, turn.line, "Split it, or have the command read it from a file.")
    keys = text + _ENTER
    while not terminal.ended:
        keys = terminal.type(keys)
        if not keys:
            return
        if monotonic() >= deadline:
            raise _stalled(turn, dialogue, f"SEND: timed out after {timeout:g} s, as the command did not read")
        terminal.read(_RETRY_TYPING_AFTER)  # the command may have to get rid of its output before it reads on


def _read_to_end(terminal: PseudoTerminal) -> None:
    """Passes on the rest of the output. A silent command may be waiting for input, so it is sent Ctrl-D."""
    silent_since = monotonic()
    while not terminal.ended:
        if terminal.read(_SILENCE_BEFORE_EOF):
            silent_since = monotonic()
        elif monotonic() - silent_since >= _SILENCE_BEFORE_EOF:
            terminal.type(_CTRL_D)
            silent_since = monotonic()


def _stalled(turn: Directive, dialogue: Dialogue, cause: str) -> _StalledError:
    """Returns an error that ends the cause with the turn's text, and shows the output that is still unmatched."""
    if dialogue.unread:
        lines = dialogue.unread.decode(errors="replace").removesuffix("\n").split("\n")
        shown = [_escape_controls(line[-_COLUMNS_SHOWN:]) for line in lines[-_LINES_SHOWN:]]
        hint = "\n  | ".join(["What did arrive, since the last match:", *shown])
    else:
        hint = "Nothing arrived since the last match."
    return _StalledError(f"{cause} '{os.fsdecode(text_of(turn))}'", dialogue.path, turn.line, hint)


def _escape_controls(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", lambda control: repr(control[0]).strip("'"), text)
