"""Reduces a function in assembly to what decides its code, for `compare --functions`.

    .LBB7_2:            ; =>Loop Header             .L<1>:
    ; %bb.3:
        .loc 1 4 0
        addsd .LCPI7_0(%rip), %xmm0                     addsd .L<data 1>(%rip), %xmm0
        jne .LBB7_2                                     jne .L<1>
                                                    .L<data 1>:
                                                        .quad 0x3ff0000000000000

A constant pool and a jump table hold operands, so those that the function uses become part of it. What is not known to
be a comment or debug information is kept: a needless difference is better than a hidden one.
"""

import re
from collections.abc import Iterator, Sequence

from filecheck.functions import Function, find_functions
from pylit.authoring.compare.code_lines import CodeLine

# Comments.
_QUOTED = r"""("(?:[^"\\]|\\.)*"|'\\?.')"""
# LLVM's own comments show which sign its target uses.
_LLVM_COMMENT = re.compile(r"(?:^|\s)(;|#|//|@|!)#? (?:-- Begin function |%bb\.\d+:)|^\S+:\s+(;|#|//|@|!)#? @\S+$")
_AMDGPU_SIGN = re.compile(r"\s*(?:\.amdgcn_target|s_endpgm|s_setpc_b64|s_waitcnt)\b")
_ANY_COMMENT = r"^\s*(?:#|//)|(?<=[^,\s])\s+(?:#|//)\s"  # `#4` may be a number, and `;` may start an instruction
_ENCODING = re.compile(r"encoding: \[.*|fixup [A-Z] - .*")  # what llvm-mc's -show-encoding puts in comments

# Names.
_LABEL = re.compile(r"\s*([\w.$]+):\s*$")
_SYMBOL = re.compile(_QUOTED + r"|(?:\$(?=BB|tmp|CPI|JTI))?[A-Za-z_.][\w.$]*")  # a `$` also starts x86's immediates
_LOCAL = re.compile(r"\.L|[Ll$]?(?:BB\d|tmp\d|loh\d|func_|CPI\d|JTI\d)")  # `.LBB0_1`, `Ltmp3`, `$BB0_1`
_POOL_OR_TABLE = re.compile(r"(?:\.L|[Ll$])(?:CPI|JTI)[\d_]+|\.LC?\d+|L[\d_]+set_\d+")  # LLVM's, GCC's and Darwin's
_TABLE_ENTRY = re.compile(r"\s*(?:\.set\s+)?(L[\d_]+set_\d+)\s*[,=]")  # Darwin gives each case of a switch a name

# Kinds of line.
_DEBUG = re.compile(
    r"\s*\.(?:loc|file|cfi_\w+|cv_\w+)\b[^;]*$"  # an instruction may follow a `;`
    r"|(?:\$|\.L)func_begin\d+ = \S+$"  # MIPS's form of a label that only debug information uses
)
_DATA = re.compile(
    r"\s*\.(?:[248]?byte|short|[hx]?word|dword|half|value|int|long|quad|octa|inst(?:\.[nw])?|insn|gp[d]?word"
    r"|float|single|double|zero|space|fill|ascii|asciz|string)\b"
)
_INSTRUCTION = re.compile(r"\s+([A-Za-z][\w.]*)")
_ENCODED_INSTRUCTION = re.compile(r"\s*(\.inst|\.insn)\b")
_DIRECTIVE_OR_NOTE = re.compile(r'\s*\.\w+(?:\s|$)|\[|".*":$|\S+ = ')  # `.size`, `[no line end]`, `"f":`, `a = b`
_DECLARATION = re.compile(r"\.type\s+([\w.$]+),\s*[@%]function|-- Begin function (\S+)")
_FUNCTION_END = re.compile(r"\s*\.(?:size|section|globl|type)\b|\.?Lfunc_end|\.subsections_via_symbols")
_ALIGNMENT = re.compile(r"\s*\.(?:p2align|align|balign)\b")
_ASSEMBLY_SIGN = re.compile(r"\s*(?:\.text|\.Lfunc_end\d+:|s_endpgm|s_setpc_b64 .*|ret[lq]?|bx\s+lr|blr)\s*$")


def has_assembly(lines: Sequence[str]) -> bool:
    """Whether there is a sign of assembly, even in a function that a test has cut out of its listing."""
    return any(map(_ASSEMBLY_SIGN.match, lines))


class Assembly:
    """The lines of one listing."""

    def __init__(self, lines: Sequence[str]) -> None:
        comment = re.compile(f"{_QUOTED}|(?:{_comment_start(lines)}).*")
        self._printed = lines
        uncommented = (comment.sub(_without_comment, line).rstrip() for line in lines)
        self._code = ["" if _DEBUG.match(line) else line for line in uncommented]
        self._labels: dict[str, list[int]] = {}  # where each is defined; several modules may use one name
        for index, line in enumerate(self._code):
            if label := _LABEL.match(line) or _TABLE_ENTRY.match(line):
                self._labels.setdefault(label[1], []).append(index)

    def functions(self) -> list[Function]:
        """Adds to `find_functions` those with no mnemonic. A naked function may be only `.long 0xbf810000`."""
        functions = {function.start: function for function in find_functions(self._printed, "asm")}
        declared = {found[1] or found[2] for found in map(_DECLARATION.search, self._printed) if found}
        for declared_name in declared:
            name = declared_name if declared_name in self._labels else f"_{declared_name}"  # as Darwin spells it
            for start in self._labels.get(name, ()):
                if start not in functions and (function := self._data_function_at(name, start)):
                    functions[start] = function
        return [functions[start] for start in sorted(functions)]

    def body(self, function: Function) -> list[CodeLine]:
        own = range(function.start + 1, self._end_of(function))
        data, data_names = self._data_used_by(own)
        used = {symbol for index in (*own, *data) for symbol in self._symbols_in(index)}
        code, label_names = self._with_used_labels(own, used)
        new_names = data_names | label_names
        return [self._code_line(index, new_names) for index in (*code, *data) if self._code[index]]

    def stray_instructions(self, functions: Sequence[Function]) -> list[CodeLine]:
        """Returns the instructions that are in no function, as after a `.size` in the middle of inline assembly."""
        inside = {index for function in functions for index in range(function.start, function.end)}
        outside = ((index, line) for index, line in enumerate(self._code) if index not in inside)
        return [self._code_line(index, {}) for index, line in outside if _instruction_in(line)]

    def _data_function_at(self, name: str, start: int) -> Function | None:
        end = None
        for index in range(start + 1, len(self._code)):
            line = self._code[index]
            if _FUNCTION_END.match(line):
                break
            if _DATA.match(line):
                end = index + 1
        return Function(name, start, end) if end else None

    def _end_of(self, function: Function) -> int:
        """`function.end` is after the last ordinary instruction. Others may follow, as `.inst 0xd42` or `1: nop`."""
        end = function.end
        for index in range(function.end, len(self._code)):
            line = self._code[index]
            if _ends_function(line):
                break
            if line and not _ALIGNMENT.match(line) and not _LABEL.match(line):
                end = index + 1
        return end

    def _data_used_by(self, own: range) -> tuple[list[int], dict[str, str]]:
        """Returns the lines of the pools and tables that those lines name, and a new name for each."""
        indexes = list(own)
        new_names: dict[str, str] = {}
        for index in indexes:  # this list grows, so a table that names another brings that in too
            for symbol in self._symbols_in(index):
                if symbol in new_names or symbol not in self._labels or not _POOL_OR_TABLE.fullmatch(symbol):
                    continue
                nearest = min(self._labels[symbol], key=lambda start: max(own.start - start, start - own.stop))
                if nearest not in own:
                    new_names[symbol] = f".L<data {len(new_names) + 1}>"
                    indexes += self._data_at(nearest)
        return indexes[len(own) :], new_names

    def _data_at(self, start: int) -> range:
        """Returns the line that defines a name, and the data under it."""
        end = start + 1
        if not _TABLE_ENTRY.match(self._code[start]):
            while end < len(self._code) and (not self._code[end] or _DATA.match(self._code[end])):
                end += 1
        return range(start, end)

    def _with_used_labels(self, own: range, used: set[str]) -> tuple[list[int], dict[str, str]]:
        """Returns the lines without the local labels that nothing uses, and a new name for each of the others."""
        kept = []
        new_names = {}
        count = 0
        follows_label = False
        for index in own:
            label = _LABEL.match(self._code[index])
            if label and _LOCAL.match(label[1]):
                if label[1] in used and not follows_label:  # two labels in a row are one place
                    count += 1
                    kept.append(index)
                    follows_label = True
                new_names[label[1]] = f".L<{count}>"
            elif self._code[index]:
                kept.append(index)
                follows_label = False
        return kept, new_names

    def _symbols_in(self, index: int) -> Iterator[str]:
        line = self._code[index]
        if not _LABEL.match(line):
            yield from (found[0] for found in _SYMBOL.finditer(line))

    def _code_line(self, index: int, new_names: dict[str, str]) -> CodeLine:
        line = self._code[index]
        instruction = _instruction_in(line)
        opcode = instruction[1] if instruction and not _LABEL.match(line) else ""
        return CodeLine(
            self._printed[index], _SYMBOL.sub(lambda found: new_names.get(found[0], found[0]), line), opcode
        )


def _instruction_in(line: str) -> re.Match[str] | None:
    return _INSTRUCTION.match(line) or _ENCODED_INSTRUCTION.match(line)


def _ends_function(line: str) -> bool:
    """A function ends at another symbol, at a directive that is not data, or at a note in the transcript."""
    if label := _LABEL.match(line):
        return not _LOCAL.match(label[1]) or "func_end" in label[1]
    if _DATA.match(line) or _ALIGNMENT.match(line):
        return False
    return bool(_DIRECTIVE_OR_NOTE.match(line))


def _comment_start(lines: Sequence[str]) -> str:
    """Returns an expression for the start of a comment. Each of `;`, `#` and `@` is code on some target."""
    signs = {found[1] or found[2] for line in lines if (found := _LLVM_COMMENT.search(line))}
    if not signs and any(map(_AMDGPU_SIGN.match, lines)):
        return ";|//"
    return re.escape(signs.pop()) if len(signs) == 1 else _ANY_COMMENT


def _without_comment(found: re.Match[str]) -> str:
    """`found` is a string, which stays, or a comment."""
    if found[1]:
        return found[1]
    encoding = _ENCODING.search(found[0])
    return f"<{encoding[0]}>" if encoding else ""
