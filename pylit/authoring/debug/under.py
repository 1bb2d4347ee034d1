"""Writes the lines that start one tool of a RUN line under another command, for `--under`.

What comes before the tool in the line runs first, and what is piped into the tool is kept in a file. The tool's own
`not` and output redirects are dropped, and so is the rest of the line. Under `strace`, the line

    RUN: mkdir -p %t && cat %s | not opt -S > %t/out

becomes

    mkdir -p %t || exit
    cat %s > "$pylit"/input
    strace opt -S < "$pylit"/input

A debugger reads its commands from the terminal. So it is told where the tool's input is, and does not get it itself.
"""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pylit.authoring.debug.translate import Translator
from pylit.builtins import tool_named
from pylit.model.errors import PylitError
from pylit.model.plan import NEGATIONS, PlannedCommand, PlannedStep, Redirect
from pylit.shell import shell_builtins
from pylit.shell.bash_outline import WrittenCommand, outline
from pylit.shell.redirects import stream_targets
from pylit.shell.resolve import ALWAYS_BUILTIN
from pylit.system.wording import shell_word

_PIPED_INPUT = '"$pylit"/input'
_BASH_ONLY = frozenset(("", ".", "source", "set", "unset", "shopt", "declare", "local", "trap", "exec", "[[", "wait"))


class _Debugger(NamedTuple):
    name: str  # a pattern, since there are builds such as `rocgdb`, `gdb-multiarch` and `lldb-22`
    input_flag: str  # has it give the tool the file `$pylit_input`
    last_flag: str  # what must come just before the tool


_DEBUGGERS = (
    # gdb starts the tool through a shell, as `exec WRAPPER TOOL ARGUMENTS`. So a wrapper can bring a redirect with it.
    _Debugger(
        r"(\w[\w-]*)?gdb(-[\w.]+)?",
        r'''-iex "set exec-wrapper /bin/sh -c 'exec \"\$@\"' sh < $(builtin printf %q "$pylit_input")"''',
        "--args",
    ),
    _Debugger(r"(\w+-)?lldb(-[\d.]+)?", '''-O "settings set target.input-path '$pylit_input'"''', "--"),
)


def internal_lines(step: PlannedStep, translator: Translator, runner: Sequence[str], tool: str | None) -> list[str]:
    """Returns the lines for a RUN line of the internal shell."""
    number, position = _find_tool([commands for _, commands in step.pipelines], tool)
    joiner, commands = step.pipelines[number]
    lines = []
    if number:
        *lines, last = translator.lines(step._replace(pipelines=step.pipelines[:number], protected_text=""))
        lines.append(_before_tool(last, joiner))
    stage = translator.stage(_without_negations(commands[position]))
    stdin, _, _ = stream_targets(stage.planned.redirects)
    input_file = ""
    if isinstance(stdin, Redirect):
        input_file = translator.writer.input_file(stdin, stage.cwd, must_open=True)
    elif position:
        *preparations, upstream = translator.piped(commands[:position])
        lines += [*preparations, _kept_as_input(upstream)]
        input_file = _PIPED_INPUT

    def start(words: list[str]) -> list[str]:
        return translator.writer.invocation(stage, must_start=True, runner=words)

    last_lines = _start_lines(runner, input_file, start)
    return [*lines, *translator.take_preparations(), *last_lines]


def bash_lines(text: str, runner: Sequence[str], tool: str | None) -> list[str]:
    """Returns the lines for a RUN line that is bash already."""
    pipelines = outline(text)
    nothing = PlannedCommand([])  # in place of a loop or a group, whose commands cannot be taken out of it
    parts = [[nothing if command.is_compound else command.parts for command in commands] for _, commands in pipelines]
    number, position = _find_tool(parts, tool)
    joiner, commands = pipelines[number]
    lines = []
    if number:
        pieces = [f"{each.joiner} {_piped(each.commands)}" for each in pipelines[:number]]
        lines.append(_before_tool(" ".join(pieces).removeprefix("; "), joiner))
    command = _without_negations(commands[position].parts)
    input_file = ""
    if inputs := [redirect for redirect in command.redirects if redirect.operator in ("<", "0<", "<<<")]:
        lines.append(f"command -p cat {inputs[-1].operator} {inputs[-1].target} > {_PIPED_INPUT} || exit")
        input_file = _PIPED_INPUT
    elif position:
        lines.append(_kept_as_input(_piped(commands[:position])))
        input_file = _PIPED_INPUT
    env = command.words[: -len(command.argv)]
    return [*lines, *_start_lines(runner, input_file, lambda words: [*env, *words, *command.argv])]


def _find_tool(pipelines: Sequence[Sequence[PlannedCommand]], wanted: str | None) -> tuple[int, int]:
    """Returns the number of the tool's pipeline, and its position there."""
    tools = []
    for number, commands in enumerate(pipelines):
        for position, command in enumerate(commands):
            name = os.path.basename(command.program.strip("'\""))
            if wanted in (name, command.program) or (not wanted and _is_tool(command.program)):
                return number, position
            if _is_tool(command.program):
                tools.append(name)
    if tools:
        raise PylitError(f"this line has no tool '{wanted}'", hint=f"It has {', '.join(tools)}.")
    hint = "A builtin such as FileCheck is none, and nor is what stands in a loop or a group. Try it with --shell."
    raise PylitError("this line starts no tool", hint=hint)


def _is_tool(program: str) -> bool:
    is_builtin = program in shell_builtins.NAMES or program in ALWAYS_BUILTIN or program in _BASH_ONLY
    return not is_builtin and not tool_named(program)


def _without_negations(command: PlannedCommand) -> PlannedCommand:
    """An `env` that is named by its path counts as the shell's own, so that the tool is what follows it."""
    kept = [wrapper._replace(is_program=False) for wrapper in command.wrappers if wrapper.kind not in NEGATIONS]
    return command._replace(wrappers=tuple(kept))


def _piped(commands: Sequence[WrittenCommand]) -> str:
    return " | ".join(command.text for command in commands)


def _kept_as_input(upstream: str) -> str:
    return f"{{ {upstream}; }} > {_PIPED_INPUT} < /dev/null"


def _before_tool(pipelines: str, joiner: str) -> str:
    if joiner == "&":
        return f"{pipelines} &"
    return f"{{ {pipelines}; }} < /dev/null" + (" || exit" if joiner == "&&" else "")


def _start_lines(runner: Sequence[str], input_file: str, start: Callable[[list[str]], list[str]]) -> list[str]:
    """`start` puts the tool after the runner's words, and any `env` before them."""
    words = [shell_word(word) for word in runner]
    for index, word in enumerate(runner):
        for debugger in _DEBUGGERS:
            if re.fullmatch(debugger.name, os.path.basename(word)):
                words.insert(index + 1, debugger.input_flag)
                if debugger.last_flag not in runner:
                    words.append(debugger.last_flag)
                return [f"pylit_input={input_file or os.devnull}", " ".join(start(words))]
    command = " ".join(start(words))
    return [f"{command} < {input_file}" if input_file else command]
