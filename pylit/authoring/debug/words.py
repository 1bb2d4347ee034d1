"""Spells one command of the internal shell for bash: its `env`, its program, its arguments and its redirects.

`translate.py` puts the commands together. Some need lines before them, as `*.o` needs `glob files1 *.o`. Those gather
in `CommandWriter.preparations`.
"""

import os
import re
from collections.abc import Sequence
from itertools import takewhile

from pylit.authoring.debug import functions
from pylit.builtins import tool_named
from pylit.builtins.programs import NAMES as OWN_PROGRAMS
from pylit.model.options import RunOptions
from pylit.model.plan import FileWord, Glob, Redirect
from pylit.model.test import Test
from pylit.script.protect import restore
from pylit.shell.expansion import READFILE
from pylit.shell.parser import finished_word
from pylit.shell.redirects import ERRORS, INPUT, OUTPUT, stream_targets
from pylit.shell.resolve import ALWAYS_BUILTIN
from pylit.shell.stage import Stage
from pylit.system.files import is_within
from pylit.system.wording import shell_word

# The internal shell looks for every program on PATH, but bash has its own for some names. These can be switched off.
_BASH_BUILTINS = frozenset(("true", "false", "test", "[", "printf", "pwd", "kill"))
# These cannot, so a program of such a name is started through `env`.
_BASH_WORDS = """
    . alias bg bind break builtin caller command compgen complete compopt continue declare dirs disown enable eval exec
    exit fc fg getopts hash help history jobs let local logout mapfile read readarray readonly return set shift shopt
    source suspend times trap type typeset unalias unset wait
    if then else elif fi case esac for select while until do done in function time coproc run_test
"""


class Untranslatable(Exception):
    """Bash cannot do this as the internal shell does. The argument says what."""


class CommandWriter:
    def __init__(self, test: Test, options: RunOptions) -> None:
        self.called: set[str] = set()  # the functions that the script calls
        self.disabled: set[str] = set()  # the builtins of bash that the script must switch off
        self.preparations: list[str] = []  # what must run before the current pipeline; each ends the test if it fails
        self._test = test
        self._options = options
        self._variable_count = 0

    def call(self, function: str, *words: str) -> str:
        """Returns a call of one of `functions.bash`. The words are quoted already."""
        self.called.add(function)
        return " ".join((function, *words))

    def prepare(self, function: str, *words: str) -> None:
        self.preparations.append(self.call(function, *words))

    # Words.

    def words(self, words: Sequence[str]) -> list[str]:
        return [self.word(word) for word in words]

    def word(self, word: str, matches: str = "@") -> str:
        """`matches` says which of a wildcard's matches to take: "@" for all, or "0" for the first."""
        if isinstance(word, Glob):
            array = self._new_variable("files")
            self.prepare("glob", array, _pattern(word))
            return f'"${{{array}[{matches}]}}"'
        if isinstance(word, FileWord):
            pieces = re.split(READFILE, word)  # every second piece is a file's name
            return "".join(self._text_of(piece) if index % 2 else _quoted(piece) for index, piece in enumerate(pieces))
        return shell_word(word)

    def _text_of(self, file: str) -> str:
        variable = self._new_variable("text")
        self.prepare("read_file", variable, _quoted(file))
        return f'"${variable}"'

    def _new_variable(self, name: str) -> str:
        self._variable_count += 1
        return f"{name}{self._variable_count}"

    # Programs.

    def invocation(self, stage: Stage, must_start: bool, runner: Sequence[str] = ()) -> list[str]:
        """Returns the words that start a program or one of pylit's tools, without any plain `not`.

        With `must_start`, the script first makes sure that it can. A `runner` goes in front of it, as a debugger does.
        """
        env = self._env_arguments(stage)
        if stage.builtin:  # a lone `env`
            return [*(["/usr/bin/env", *env] if env else []), '"$pylit"/env']
        name, *arguments = stage.words
        program = self._program(name, stage, is_found_by_bash=not (stage.crash_words or env or runner))
        # After `env %{readfile:f}`, the word may be no program but `A=1`.
        may_be_assignment = isinstance(name, FileWord) and stage.under_env
        if not self.is_own(name) and not stage.crash_words and not may_be_assignment:
            self._require(program, name, stage, must_start or bool(stage.negations and env))
        words = [program, *self.words(arguments)]
        if not self.is_own(name):
            words[:0] = self.words(self._options.valgrind)
        if stage.crash_words:
            words[:0] = [self._program("not", stage, is_found_by_bash=False), *stage.crash_words[1:]]
        words[:0] = runner
        is_taken = words[0] in _BASH_WORDS.split() or words[0] in functions.definitions()
        if env or is_taken or may_be_assignment:
            words[:0] = ["env" if self._has_first_path(stage) else "/usr/bin/env", *env]
        return words

    def is_own(self, name: str) -> bool:
        """Whether pylit has its own tool for that word."""
        mode = self._options.builtin_tools
        return name in ALWAYS_BUILTIN or name in OWN_PROGRAMS or (mode == "always" and tool_named(name) is not None)

    def _program(self, name: str, stage: Stage, is_found_by_bash: bool) -> str:
        if name == "echo" and is_found_by_bash and not any(word.startswith("-") for word in stage.words[1:2]):
            return name  # with no flags, bash's own is the same
        if name in ALWAYS_BUILTIN and not stage.crash_words:
            return f'"$pylit"/{name}'
        if self.is_own(name) and name not in ALWAYS_BUILTIN:
            tool = tool_named(name) or name
            is_on_path = self._has_first_path(stage) or self._options.builtin_tools == "never"
            return tool if is_on_path else f'"$pylit"/bin/{tool}'
        if "/" in name and not name.startswith(("/", ".")) and type(name) is str and not stage.crash_words:
            raise Untranslatable(f"pylit looks for {name} along PATH, and bash in the directory; ./{name} suits both")
        if name in _BASH_BUILTINS:
            self.disabled.add(name)
        program = self.word(name, matches="0")
        has_lost_path = "PATH" not in stage.env and "/" not in name  # as after `env -i`
        return f'"$(type -P {program})"' if has_lost_path else program

    def _require(self, program: str, name: str, stage: Stage, must_start: bool) -> None:
        """Bash gives a program that cannot start a mere exit code, and runs a text file with no `#!` as a script."""
        test = self._test
        is_made_by_test = name.startswith(".") or is_within(name, test.temp_dir, os.path.dirname(test.file))
        if must_start or is_made_by_test:
            own_path = _env_changes(stage)[1].get("PATH")
            path = f"PATH={shell_word(own_path)} " if own_path else ""
            self.preparations.append(path + self.call("need", program))

    def _has_first_path(self, stage: Stage) -> bool:
        """Whether the command has the PATH that the test began with, and so finds pylit's tools there."""
        return stage.env.get("PATH") == self._test.settings.env.get("PATH")

    def _env_arguments(self, stage: Stage) -> list[str]:
        """Joins all of a command's `env`s and assignments into the arguments of one `env`."""
        clears, values = _env_changes(stage)
        unset = [f"-u {shell_word(name)}" for name, value in values.items() if value is None]
        assigned = [self.word(finished_word(f"{name}={value}")) for name, value in values.items() if value is not None]
        return [*(["-i"] if clears else []), *unset, *assigned]

    # Redirects.

    def redirects(self, stage: Stage, must_open: bool) -> list[str]:
        """Returns the redirects. With `must_open`, the script first makes sure that their files can be opened."""
        stdin, stdout, stderr = map(_without_own_streams, stream_targets(stage.planned.redirects))
        if (stdout, stderr) == (ERRORS, OUTPUT):
            raise Untranslatable("it swaps stdout and stderr through /dev/stderr")
        words = []
        if isinstance(stdin, Redirect):
            words.append(f"< {self.input_file(stdin, stage.cwd, must_open)}")
        if stderr == OUTPUT:
            words.append("2>&1")
        if stdout == ERRORS:
            words.append(">&2")
        elif isinstance(stdout, Redirect):
            words.append(self._output(stdout, stage, must_open))
        if isinstance(stderr, Redirect):
            words.append("2>&1" if stderr is stdout else f"2{self._output(stderr, stage, must_open)}")
        return words

    def input_file(self, redirect: Redirect, cwd: str, must_open: bool) -> str:
        file = self._file(os.devnull if redirect.target == "/dev/stdin" else redirect.target)
        if must_open or os.path.isdir(os.path.join(cwd, redirect.target)):  # bash would open a directory
            self.prepare("readable", file)
        return file

    def _file(self, target: str) -> str:
        file = self.word(target)
        if isinstance(target, Glob):
            self.prepare("one_file", file)
        return file

    def _output(self, redirect: Redirect, stage: Stage, must_open: bool) -> str:
        file = self._file(redirect.target)
        # A wildcard among the arguments sees this file, since the internal shell opens it first.
        if must_open or Glob in map(type, stage.words):
            self.prepare("writable", file)
        return f"{'>>' if redirect.operator.endswith('>>') else '>'} {file}"


def reads_pipe(stage: Stage) -> bool:
    return stream_targets(stage.planned.redirects)[0] == INPUT


def _env_changes(stage: Stage) -> tuple[bool, dict[str, str | None]]:
    """Returns whether a command's wrappers clear the environment, and what they then set or, with None, unset."""
    clears = False
    values: dict[str, str | None] = {}
    for wrapper in takewhile(lambda wrapper: not wrapper.is_program, stage.planned.wrappers):
        for name, value in wrapper.env_changes:
            if name is None:
                clears = True
                values = {}
            else:
                values[name] = value
    return clears, values


def _without_own_streams(target: int | Redirect) -> int | Redirect:
    """In the internal shell, both /dev/stdout and /dev/stderr lead to the report, and never into the pipe."""
    if isinstance(target, Redirect) and ">" in target.operator and target.target in ("/dev/stdout", "/dev/stderr"):
        return ERRORS
    return target


def _pattern(word: Glob) -> str:
    """Quotes all of a glob but its wildcards and its sets. A `*` in a substituted path is protected, and so quoted."""
    pieces = re.split(r"([*?]|\[!?[\w.-]+\])", word)
    return "".join(piece if index % 2 else _quoted(piece) for index, piece in enumerate(pieces))


def _quoted(piece: str) -> str:
    return shell_word(restore(piece)) if piece else ""
