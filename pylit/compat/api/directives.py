"""A script's steps as a format handles them: objects before substitution, labelled strings after it."""

from __future__ import annotations

import re

from pylit.script.directives import ScriptDirective, split_definition
from pylit.script.protect import restore
from pylit.script.substitution import ScriptLine

__all__ = ["CommandDirective", "ExpandableScriptDirective", "SubstDirective", "buildPdbgCommand", "kPdbgRegex"]

kPdbgRegex = r"""%dbg\(([^)'"]*)\)([\s\S]*)"""


def buildPdbgCommand(msg: str, cmd: str) -> str:
    return f"%dbg({msg}) {cmd}"


class Guarded(str):
    """Text with paths in it. To a suite it is a plain string; handed back unchanged, each path is still one word."""

    protected: str

    def __new__(cls, protected: str) -> Guarded:
        text = super().__new__(cls, restore(protected))
        text.protected = protected
        return text


def split_label(command: str) -> tuple[str | None, str]:
    """What `%dbg(...)` says, if the command starts with one, and the command itself with its paths protected."""
    text = command.protected if isinstance(command, Guarded) else command
    labelled = re.fullmatch(kPdbgRegex, text)
    return (labelled[1], labelled[2].removeprefix(" ")) if labelled else (None, text)


def script_line(command: str) -> ScriptLine:
    label, text = split_label(command)
    number = re.search(r"at line (\d+)$", label or "")
    return ScriptLine(text.strip(), int(number[1]) if number else None)


class ExpandableScriptDirective:
    def __init__(self, start_line_number: int, end_line_number: int, keyword: str) -> None:
        self.start_line_number = start_line_number
        self.end_line_number = end_line_number
        self.keyword = keyword

    @property
    def text(self) -> str:
        raise NotImplementedError

    def as_step(self) -> ScriptDirective:
        return ScriptDirective(self.keyword, self.text, self.start_line_number, self.end_line_number)

    def needs_continuation(self) -> bool:
        return self.text.endswith("\\")

    def get_location(self) -> str:
        first, last = self.start_line_number, self.end_line_number
        return f"at line {first}" if first == last else f"from line {first} to {last}"


class CommandDirective(ExpandableScriptDirective):
    def __init__(self, start_line_number: int, end_line_number: int, keyword: str, line: str) -> None:
        super().__init__(start_line_number, end_line_number, keyword)
        self.command = line.rstrip()

    @property
    def text(self) -> str:
        return split_label(self.command)[1]


class SubstDirective(ExpandableScriptDirective):
    def __init__(self, start_line_number: int, end_line_number: int, keyword: str, new_subst: bool, line: str) -> None:
        super().__init__(start_line_number, end_line_number, keyword)
        self.new_subst = new_subst
        self.body = line
        self.name, self.value = ("", "") if self.needs_continuation() else split_definition(self.as_step())

    @property
    def text(self) -> str:
        return self.body.strip()

    def adjust_substitutions(self, substitutions: list[tuple[str, object]]) -> None:
        if self.new_subst:
            substitutions.insert(0, (self.name, self.value))
        else:
            substitutions[:] = [(name, self.value if name == self.name else old) for name, old in substitutions]


def command_of(step: ScriptDirective) -> CommandDirective:
    command = buildPdbgCommand(f"{step.keyword} at line {step.line}", step.text)
    return CommandDirective(step.line, step.last_line, step.keyword, command)


def definition_of(step: ScriptDirective, new: bool) -> SubstDirective:
    return SubstDirective(step.line, step.last_line, step.keyword, new, step.text)
