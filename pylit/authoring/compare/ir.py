"""Reduces a function in LLVM IR or MLIR to what decides its code, for `compare --functions`.

Comments and debug information go. What the printer numbered and defined elsewhere is put in its place, so a new number
is no change, and a new definition is one:

    call void @f() #3, !dbg !12             call void @f() { nounwind }
    load i32, ptr %p, !range !7             load i32, ptr %p, !range !{i32 0, i32 10}
    affine.apply #map2(%i) loc(#loc4)       affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from hashlib import blake2b

from filecheck.functions import Function
from pylit.authoring.compare.code_lines import CodeLine

_STRING = r'("(?:[^"\\]|\\.)*")'
_LONGEST_SHOWN = 200  # characters of a definition; a longer one is replaced by its hash
_DEEPEST = 50  # definitions inside definitions; below that a name stands for itself


class _Listing:
    """The lines of one listing. A subclass says what its language has."""

    noise: re.Pattern[str]  # comments and debug information; its first group matches a string, which stays
    definition: re.Pattern[str]  # a line that defines a name
    reference: re.Pattern[str]  # a use of such a name; its first group is as in `noise`
    instruction: re.Pattern[str]  # its first group is the opcode
    defines_after_use: bool

    def __init__(self, lines: Sequence[str]) -> None:
        self._printed = lines
        self.code = [self._without_noise(line) for line in lines]
        self._definitions: dict[str, list[tuple[int, str]]] = {}  # several modules may define one name
        for index, line in enumerate(lines):
            if found := self.definition.match(line):
                self._definitions.setdefault(found[1], []).append((index, found[2]))

    def body(self, function: Function) -> list[CodeLine]:
        """The header is part of the body, since it gives the arguments their names."""
        resolved: dict[str, str] = {}
        body = []
        for index in range(function.start, function.end):
            line = self.code[index]
            if index == function.start:
                line = self._as_header(line)
            if line.strip():
                instruction = self.instruction.match(line) if index > function.start else None
                text = self._with_definitions(line, function, resolved, depth=0)
                body.append(CodeLine(self._printed[index], text, instruction[1] if instruction else ""))
        return body

    def _without_noise(self, line: str) -> str:
        return self.noise.sub(r"\1", line).rstrip()

    def _as_header(self, line: str) -> str:
        return line

    def _undefined(self, name: str, number: int) -> str:
        return name

    def _with_definitions(self, text: str, function: Function, resolved: dict[str, str], depth: int) -> str:
        def definition_of(found: re.Match[str]) -> str:
            name = found[0]
            if found[1] or depth > _DEEPEST:
                return name
            if name not in resolved:
                number = len(resolved) + 1
                resolved[name] = self._undefined(name, number)  # this stands if the definition refers to itself
                if definition := self._definition(name, function):
                    inner = self._with_definitions(self._without_noise(definition), function, resolved, depth + 1)
                    # Two `distinct` nodes are different things, though they have the same content.
                    resolved[name] = _shortened(f"<{number}> {inner}" if inner.startswith("distinct") else inner)
            return resolved[name]

        return self.reference.sub(definition_of, self._without_debug_nodes(text, function))

    def _without_debug_nodes(self, text: str, function: Function) -> str:
        return text

    def _definition(self, name: str, function: Function) -> str:
        """Returns the definition in the function's own module, or "" if there is none."""
        definitions = self._definitions.get(name)
        if not definitions:
            return ""
        following = bisect_left(definitions, (function.start, ""))
        nearest = min(following, len(definitions) - 1) if self.defines_after_use else max(following - 1, 0)
        return definitions[nearest][1]


def _shortened(definition: str) -> str:
    if len(definition) <= _LONGEST_SHOWN:
        return definition
    return f"<hash {blake2b(definition.encode(errors='surrogatepass'), digest_size=16).hexdigest()}>"


class LlvmIr(_Listing):
    noise = re.compile(
        r'("[^"]*")|;.*|,? !(?:dbg|srcloc|DIAssignID) !\d+'
        r"|^\s+(?:#dbg_\w+|(?:tail )?call void @llvm\.dbg\.\w+)\(.*|(?<=^!DI).*|(?<=^distinct !DI).*"
    )
    definition = re.compile(r"(?:attributes )?([!#]\d+) = (.*)")
    reference = re.compile(r'("[^"]*")|[!#]\d+')
    instruction = re.compile(r'\s{1,3}(?:%(?:"[^"]*"|\S+) = )?(?:(?:must|no)?tail )?([a-z]\w*)')
    defines_after_use = True

    def _as_header(self, line: str) -> str:
        """A function's own attributes and metadata name the target's features and the like, and are not its code."""
        return re.sub(r'("[^"]*")| #\d+| ![\w.]+ !\d+', r"\1", line)

    def _without_debug_nodes(self, text: str, function: Function) -> str:
        """Under -g, a loop's node lists the loop's locations. A loop that had no node gets one with only those."""

        def is_debug_node(name: str) -> bool:
            return self._definition(name, function).startswith(("!DI", "distinct !DI"))

        def unless_debug(found: re.Match[str]) -> str:
            if found[1]:
                return found[0]
            loop = re.fullmatch(rf"distinct !\{{{found[2]}, (.*)\}}", self._definition(found[2], function))
            nodes = loop[1].split(", ") if loop else [found[2]]
            return "" if all(map(is_debug_node, nodes)) else found[0]

        return re.sub(r'("[^"]*")|, (?:![\w.]+ )?(!\d+)', unless_debug, text)

    def _undefined(self, name: str, number: int) -> str:
        return f"{name[0]}<{number}>"


class Mlir(_Listing):
    noise = re.compile(_STRING + r'|//.*| loc\((?:#loc\d*|unknown|"[^"]*"(?::\d+:\d+(?: to \d*:\d+)?)?)\)')
    definition = re.compile(r"([#!][A-Za-z_][\w$-]*) = (.*)")
    reference = re.compile(_STRING + r"|[#!][A-Za-z_][\w$.-]*")
    instruction = re.compile(r'\s*(?:%[^=]* = )?"?([A-Za-z_][\w.]*)')
    defines_after_use = False
