"""`ToolSubst` and `FindTool`, by which a suite has a tool's name in a RUN line replaced with the tool's path.

A suite passes these to `llvm_config.add_tool_substitutions`, which resolves each and adds it to `config.substitutions`.
`ToolSubst("opt")` replaces the word `opt`, but not the one in `-opt`, `a.opt`, `bin/opt` or `opt-viewer`.
"""

import os
import re
from collections.abc import Sequence
from typing import Any, Protocol

from pylit.compat.api.config import LitConfig
from pylit.compat.lit_modules import import_module
from pylit.compat.replacements import served

_UNRESOLVED_CHOICES = ("warn", "fatal", "break", "ignore")


class HasConfigs(Protocol):
    """What this module needs of `llvm_config`. lit's parameter for that object is named `config`."""

    lit_config: LitConfig
    config: Any


@served("lit.llvm.subst.FindTool")
class FindTool:
    """Stands for the path of a tool, which is looked for when the substitution is added."""

    def __init__(self, name: str) -> None:
        self.name = name

    def resolve(self, config: HasConfigs, dirs: str) -> str | None:
        """Returns the command that `--param NAME=COMMAND` gives, or else the tool's path in those directories."""
        given = config.lit_config.params.get(self.name)
        command: str | None = import_module("lit.util").which(self.name, dirs) if given is None else given
        verifies = (self.name, os.environ.get("LLVM_ENABLE_MACHINE_VERIFIER")) == ("llc", "1")
        return f"{command} -verify-machineinstrs" if command and verifies else command


@served("lit.llvm.subst.ToolSubst")
class ToolSubst:
    """A substitution of `command` for the word `key`, except after a character of `pre` or before one of `post`.

    Under `verbatim`, the key is the whole pattern. `unresolved` says what happens if the tool is not found:

    - "warn" prints a note, and uses the path that the tool would have in `config.llvm_tools_dir`.
    - "fatal" stops the run.
    - "break" makes `add_tool_substitutions` add none of its tools.
    - "ignore" leaves this one out.
    """

    def __init__(
        self,
        key: str,
        command: object = None,
        pre: str | None = ".-^/\\<",
        post: str | None = "-.",
        verbatim: bool = False,
        unresolved: str = "warn",
        extra_args: Sequence[str] | None = None,
        launcher: str | None = None,
    ) -> None:
        self.key = key
        self.command = _find_tool_class()(key) if command is None else command
        self.unresolved = unresolved
        self.extra_args = extra_args
        self.launcher = launcher
        self.was_resolved = False
        if verbatim:
            self.regex = key
        else:
            not_after = f"(?<!{_any_of(pre)})" if pre else ""
            not_before = f"(?!{_any_of(post)})" if post else ""
            self.regex = not_after + _word_pattern(key) + not_before

    def resolve(self, config: HasConfigs, search_dirs: str) -> tuple[str, str, str | None] | None:
        """Returns the pattern, the `| ` that it starts with if any, and the command. The command is None for "break".

        Returns None if there is to be no substitution.
        """
        name = _tool_named_by(self.regex)
        if not name:  # lit passes over such a pattern in silence, and suites have come to rely on that
            return None
        finder: Any = self.command
        command = (
            finder.resolve(config, search_dirs) if isinstance(finder, (FindTool, _find_tool_class())) else str(finder)
        )
        if command:
            launcher = [self.launcher] if self.launcher else []
            command = " ".join([*launcher, command, *(self.extra_args or ())])
        elif self.unresolved == "ignore":
            return None
        else:
            command = self._command_if_missing(config, name, search_dirs)
        if command:
            self.was_resolved = True
        starts_with_pipe = self.regex.startswith(("| ", r"\| "))
        return self.regex, "| " if starts_with_pipe else "", command

    def _command_if_missing(self, llvm_config: HasConfigs, name: str, search_dirs: str) -> str | None:
        if self.unresolved not in _UNRESOLVED_CHOICES:
            raise ValueError(f"unresolved={self.unresolved!r} is none of {', '.join(_UNRESOLVED_CHOICES)}")
        if self.unresolved == "break":
            return None
        report = llvm_config.lit_config.fatal if self.unresolved == "fatal" else llvm_config.lit_config.note
        report(f"there is no {name} in {search_dirs}")
        return os.path.join(llvm_config.config.llvm_tools_dir, name)


def _find_tool_class() -> Any:
    return import_module("lit.llvm.subst").FindTool  # the suite may have put its own class there


def _tool_named_by(pattern: str) -> str | None:
    r"""Returns what a pattern has between two `\b`, if only punctuation is around them: `\| \bnot\b` gives `not`."""
    before, _, rest = pattern.partition("b")
    name, _, after = rest.rpartition(r"\b")
    is_one_word = name.split() == [name]
    return name if before and is_one_word and not re.search(r"\w", before + after) else None


def _any_of(characters: str) -> str:
    choices = "|".join(re.escape(character) for character in characters)
    return f"({choices})"


def _word_pattern(key: str) -> str:
    r"""Returns a pattern for the key as a whole word: `%clang` gives `%\bclang\b`.

    As in lit, whatever follows the key's last word character is dropped, so `clang++` gives `\bclang\b`.
    """
    parts = re.match(r"(\W*)(\w(?:.*\w)?)", key, re.DOTALL)
    if not parts:
        raise ValueError(f"{key!r} is not the name of a tool; for a pattern, give verbatim=True")
    prefix, word = parts.groups()
    return rf"{prefix}\b{word}\b"
