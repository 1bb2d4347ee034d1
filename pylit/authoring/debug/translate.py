"""Spells the internal shell's lines for bash, so that they end there as they do in pylit.

It works from the plan, and quotes every word anew. So `$x` stays the plain word that it is in a RUN line. Most lines
then look as they did. Where the two shells differ, a function of `functions.bash` makes up for it:

    RUN: seq 99999 | head -n 1        seq 99999 | relay | head -n 1
    RUN: tool *.o || true             glob files1 *.o; need tool; tool "${files1[@]}" || true

A command that the internal shell would refuse becomes a `fail`. What bash cannot imitate raises `Untranslatable`.
"""

import os
import re
from collections.abc import Sequence

from pylit.authoring.debug.environment import is_bash_name
from pylit.authoring.debug.words import CommandWriter, Untranslatable, reads_pipe
from pylit.builtins import FILECHECK
from pylit.builtins.echo import standalone_output
from pylit.builtins.mkdir_rm import read_arguments
from pylit.model.errors import CommandError
from pylit.model.options import RunOptions
from pylit.model.plan import FileWord, Glob, Pipeline, PlannedCommand, PlannedStep
from pylit.model.test import Test
from pylit.script.protect import restore
from pylit.shell import shell_builtins
from pylit.shell.endless import mark_endless
from pylit.shell.expansion import READFILE
from pylit.shell.redirects import ERRORS, INPUT, stream_targets
from pylit.shell.shell_builtins import ECHO_REDIRECTS, STATE_COMMANDS, ShellState
from pylit.shell.stage import BANG, NOT, Stage
from pylit.system.wording import shell_word

_BLOCK = 1024  # bash's `ulimit -f` counts in these


class Translator:
    """Translates the lines of one test, in order. It follows `cd` and the like as if each of them ran."""

    def __init__(self, test: Test, cwd: str, options: RunOptions, tells_unresolved: bool = False) -> None:
        """`tells_unresolved` keeps UNRESOLVED apart from FAIL, for a test with XFAIL: or with retries."""
        self.writer = CommandWriter(test, options)
        self._pipefail = test.settings.pipefail
        self._tells_unresolved = tells_unresolved
        self._state = ShellState(cwd, dict(test.settings.env))
        self._umask: list[str] = []  # the command that sets it, if the test has
        self._limits: dict[str, str] = {}  # the amount for each flag of `ulimit`

    def lines(self, step: PlannedStep, may_end_test: bool = False) -> list[str]:
        """Returns the lines for a step. The status of the last is the step's.

        `may_end_test` says that nothing but `cd` and its kin is left, so a missing directory does no harm.
        """
        pipelines = step.pipelines
        if any(joiner == "&" for joiner, _ in pipelines):
            return [self.writer.call("unresolved", "'the internal shell cannot run a command in the background'")]
        lines = []
        if len(pipelines) > 1:  # the files must be there before any command of the line runs
            names = re.findall(READFILE, step.protected_text)
            lines += [self.writer.call("exists", shell_word(restore(name))) for name in names]
        text = ""
        for index, pipeline in enumerate(pipelines):
            failure_is_hidden = any(joiner != "&&" for joiner, _ in pipelines[index + 1 :])
            *preparations, commands = self.pipeline(pipeline, failure_is_hidden, may_end_test)
            if index == 0:
                lines += preparations
                text = commands
            else:
                joiner = "; " if pipeline.joiner == ";" else f" {pipeline.joiner} "
                text += joiner + (f"{{ {'; '.join([*preparations, commands])}; }}" if preparations else commands)
        return [*lines, text or ":"]

    def pipeline(self, pipeline: Pipeline, failure_is_hidden: bool, may_end_test: bool = False) -> list[str]:
        """Returns what must run before the pipeline, and last the pipeline itself."""
        stages = []
        try:
            for command in pipeline.commands:
                stage = self.stage(command)
                if shell_builtins.is_called(stage, piped=len(pipeline.commands) > 1):
                    builtin = self._shell_builtin(stage, pipeline.joiner, failure_is_hidden, may_end_test)
                    return [*self.take_preparations(), self._negated(stage, [builtin])]
                stream_targets(command.redirects)  # it raises `CommandError` for one that is not supported
                stages.append(stage)
            text = self._commands(stages, failure_is_hidden)
        except CommandError as error:
            self.writer.preparations = []
            for stage in stages:  # the commands before the bad one are prepared first, and may end the test
                self._command(stage, failure_is_hidden=True)
            text = self.writer.call("fail", shell_word(str(error)))
        return [*self.take_preparations(), text]

    def piped(self, commands: list[PlannedCommand]) -> list[str]:
        """Like `pipeline`, for commands whose output goes on into a pipe. Raises `CommandError` for a bad one."""
        text = self._commands([self.stage(command) for command in commands], failure_is_hidden=True)
        return [*self.take_preparations(), text]

    def take_preparations(self) -> list[str]:
        preparations, self.writer.preparations = self.writer.preparations, []
        return preparations

    def stage(self, command: PlannedCommand) -> Stage:
        stage = Stage(command, self._state.cwd, self._state.env, keep=0)
        if command.wrappers:
            stage.apply_wrappers()
        return stage

    # Programs, and the builtins that work in a pipeline.

    def _commands(self, stages: list[Stage], failure_is_hidden: bool) -> str:
        for stage in stages:
            if not reads_pipe(stage):
                stage.streams = (0, *stage.streams[1:])
        mark_endless(stages[:-1])
        texts = []
        for stage, reader in zip(stages, [*stages[1:], None], strict=True):
            # In `missing-tool | cat < missing-file`, the first fault makes the test FAIL, and not UNRESOLVED.
            is_hidden_by_reader = reader is not None and (self._tells_unresolved or not self._pipefail)
            texts.append(self._command(stage, failure_is_hidden or is_hidden_by_reader))
            if reader and not stage.is_endless and not _reads_all(reader):
                texts.append(self.writer.call("relay"))
        return " | ".join(texts)

    def _command(self, stage: Stage, failure_is_hidden: bool) -> str:
        writer = self.writer
        redirects = writer.redirects(stage, must_open=failure_is_hidden or self._tells_unresolved)
        is_program = bool(stage.words) and not writer.is_own(stage.words[0])
        limits = [f"ulimit {flag} {amount}" for flag, amount in self._limits.items()] if is_program else []
        if limits and not stage.under_env:  # `not` then accepts a signal too, as in `Stage.verdict`
            stage.negations = (BANG,) * len(stage.negations)
        words = writer.invocation(stage, must_start=failure_is_hidden or stage.negations not in ((), (NOT,)))
        if stage.is_endless:
            words = [writer.call("endless", *words)]
        text = self._negated(stage, words)
        if self._umask or limits:  # these bind the program, but not its redirects
            text = f"({'; '.join([*self._umask, *limits, text])})"
        return " ".join([text, *redirects])

    def _negated(self, stage: Stage, words: list[str]) -> str:
        negations = [self.writer.call("not" if negation == NOT else "fails") for negation in stage.negations]
        return " ".join([*negations, *words])

    # The shell's own builtins.

    def _shell_builtin(self, stage: Stage, joiner: str, failure_is_hidden: bool, may_end_test: bool) -> str:
        name, *arguments = stage.words
        writer = self.writer
        if name in ("echo", "@echo"):
            return self._echo(stage, failure_is_hidden)
        if name in ("mkdir", "rm"):
            options, operands = read_arguments(name, arguments, "p" if name == "mkdir" else "frR")
            flags = ["-" + "".join(option[1:] for option in options)] if options else []
            return writer.call(name, *flags, *writer.words([_as_path(operand) for operand in operands]))
        if name in ("umask", "ulimit") and (joiner != ";" or _is_expanded(arguments)):
            raise Untranslatable(f"its {name} depends on what happens as the test runs")
        STATE_COMMANDS[name](self._state, arguments)  # it raises `CommandError` if it is misused
        match name:
            case "cd" | "pushd" if not may_end_test:
                return writer.call(name, writer.word(_as_path(arguments[0]) or "."))
            case "popd" if not may_end_test:
                return writer.call(name)
            case "export":
                return self._export(arguments[0])
            case "umask":
                self._umask = [f"umask {self._state.umask:03o}"]
            case "ulimit":
                self._set_limit(*arguments)
        return ":"

    def _export(self, word: str) -> str:
        name, equals, _ = word.partition("=")
        if word == "-i" or (equals and not is_bash_name(name)):
            raise Untranslatable(f"bash has no `export {word}`")
        return f"export {self.writer.word(word)}" if equals or isinstance(word, FileWord) else ":"

    def _set_limit(self, flag: str, amount: str) -> None:
        if amount == "unlimited":
            self._limits[flag] = amount
        elif flag != "-f":
            self._limits[flag] = str(int(amount))
        elif int(amount) % _BLOCK == 0:
            self._limits[flag] = str(int(amount) // _BLOCK)
        else:
            raise Untranslatable(f"bash limits the size of files only to a multiple of {_BLOCK} bytes")

    def _echo(self, stage: Stage, failure_is_hidden: bool) -> str:
        """Outside a pipeline, `echo` has other flags and escapes than bash's. So printf prints what it would."""
        stdin, _, stderr = stream_targets(stage.planned.redirects)
        if stdin != INPUT or stderr != ERRORS:
            raise CommandError(ECHO_REDIRECTS)
        writer = self.writer
        redirects = writer.redirects(stage, must_open=failure_is_hidden or self._tells_unresolved)
        arguments = stage.words[1:]
        text_words = arguments[1:] if arguments[:1] == ["-n"] else arguments
        if not text_words or not text_words[0].startswith("-"):
            return " ".join(["echo", *writer.words(arguments), *redirects])
        if _is_expanded(arguments):
            raise Untranslatable("its echo has both a flag and a wildcard or a %{readfile:}")
        try:
            output = standalone_output(arguments)
        except UnicodeError:
            return writer.call("unresolved", "'echo -e has a bad escape'")
        return " ".join(["printf", _printf_format(output), *redirects])


def _reads_all(stage: Stage) -> bool:
    """Whether a command surely reads its pipe to the end, if it is to pass."""
    has_input_file = any("input-file" in word for word in stage.words)
    is_reader = stage.planned.program in (*FILECHECK, "count")
    return is_reader and reads_pipe(stage) and not has_input_file and not stage.negations


def _is_expanded(words: Sequence[str]) -> bool:
    return any(isinstance(word, Glob | FileWord) for word in words)


def _as_path(word: str) -> str:
    """Keeps a name such as `-g` from being taken for a flag."""
    return os.path.join(os.curdir, word) if type(word) is str and word.startswith("-") else word


def _printf_format(output: bytes) -> str:
    r"""Returns the quoted format with which printf prints those bytes: `a%\n` gives `'a\045\n'`."""
    spelled = re.sub(rb"[^ -~\n]|[%\\']|\A-", lambda found: b"\\%03o" % found[0][0], output)
    return "'" + spelled.decode().replace("\n", r"\n") + "'"
