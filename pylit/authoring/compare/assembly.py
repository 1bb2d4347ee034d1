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

from filecheck.functions import Function
from pylit.authoring.compare.code_lines import CodeLine

_QUOTED = r"""("(?:[^"\\]|\\.)*"|'\\?.')"""
# LLVM's own comments show which sign its target uses.
_LLVM_COMMENT = re.compile(r"(?:^|\s)(;|#|//|@|!)#? (?:-- Begin function |%bb\.\d+:)|^\S+:\s+(;|#|//|@|!)#? @\S+$")
_AMDGPU_SIGN = re.compile(r"\s*(?:\.amdgcn_target|s_endpgm|s_setpc_b64|s_waitcnt)\b")
_ANY_COMMENT = r"^\s*(?:#|//)|(?<=\s)(?:#|//)\s"  # `#4` may be a number, and `;` may start another instruction
_ENCODING = re.compile(r"encoding: \[.*|fixup [A-Z] - .*")  # what llvm-mc's -show-encoding puts in comments

_LABEL = re.compile(r"\s*([\w.$]+):\s*$")
_SYMBOL = re.compile(_QUOTED + r"|(?:\$(?=BB|tmp|CPI|JTI))?[A-Za-z_.][\w.$]*")  # a `$` also starts x86's immediates
_LOCAL = re.compile(r"\.L|[Ll$]?(?:BB\d|tmp\d|loh\d|func_|CPI\d|JTI\d)")
_POOL_OR_TABLE = re.compile(r"(?:\.L|[Ll$])(?:CPI|JTI)[\d_]+|\.LC?\d+|L[\d_]+set_\d+")  # LLVM's, GCC's and Darwin's
_TABLE_ENTRY = re.compile(r"\s*(?:\.set\s+)?(L[\d_]+set_\d+)\s*[,=]")  # Darwin gives each case of a switch a name
_DEBUG = re.compile(r"\s*\.(?:loc|file|cfi_\w+|cv_\w+)\b")
_DATA = re.compile(
    r"\s*\.(?:[248]?byte|short|[hx]?word|dword|half|value|int|long|quad|octa|inst(?:\.[nw])?|insn|gp[d]?word"
    r"|float|single|double|zero|space|fill|ascii|asciz|string)\b"
)
_INSTRUCTION = re.compile(r"\s+([A-Za-z][\w.]*)")
_ENCODED_INSTRUCTION = re.compile(r"\s*(\.inst|\.insn)\b")
_NOT_DATA_OR_END = re.compile(r"\s*(?:$|[{}]|\.(?:p2align|align|balign)\b)")  # the braces are Hexagon's


class Assembly:
    """The lines of one listing."""

    def __init__(self, lines: Sequence[str]) -> None:
        comment = re.compile(f"{_QUOTED}|(?:{_comment_start(lines)}).*")
        self._printed = lines
        self._code = ["" if _DEBUG.match(line) else comment.sub(_without_comment, line).rstrip() for line in lines]
        self._labels: dict[str, list[int]] = {}  # where each is defined; several modules may use one name
        for index, line in enumerate(self._code):
            if label := _LABEL.match(line) or _TABLE_ENTRY.match(line):
                self._labels.setdefault(label[1], []).append(index)

    def body(self, function: Function) -> list[CodeLine]:
        indexes = list(range(function.start + 1, self._end_of(function)))
        own_labels = {label[1] for index in indexes if (label := _LABEL.match(self._code[index]))}
        new_names: dict[str, str] = {}
        used = set()
        for index in indexes:  # this list grows, so a table that names another brings that in too
            for symbol in self._symbols_in(index):
                used.add(symbol)
                is_outside = symbol in self._labels and symbol not in own_labels
                if is_outside and symbol not in new_names and _POOL_OR_TABLE.fullmatch(symbol):
                    new_names[symbol] = f".L<data {len(new_names) + 1}>"
                    indexes += self._data_at(symbol, function)

        kept: list[int] = []
        label_count = 0
        previous_is_label = False
        for index in indexes:
            label = _LABEL.match(self._code[index])
            if label and label[1] in own_labels and _LOCAL.match(label[1]):
                if label[1] not in used:
                    continue
                if not previous_is_label:  # two labels in a row are one place
                    label_count += 1
                    kept.append(index)
                new_names[label[1]] = f".L<{label_count}>"
                previous_is_label = True
            elif self._code[index]:
                kept.append(index)
                previous_is_label = False
        return [self._code_line(index, new_names) for index in kept]

    def stray_instructions(self, functions: Sequence[Function]) -> list[CodeLine]:
        """Returns the instructions that are in no function, as after a `.size` in the middle of inline assembly."""
        inside = {index for function in functions for index in range(function.start, function.end)}
        strays = [index for index, line in enumerate(self._code) if index not in inside and _INSTRUCTION.match(line)]
        return [self._code_line(index, {}) for index in strays]

    def _end_of(self, function: Function) -> int:
        """An instruction may be written as data, as in `.inst 0xd4200000`, also after the last that has a name."""
        return self._end_of_data(function.end, past_local_labels=True)

    def _data_at(self, symbol: str, function: Function) -> range:
        """Returns the lines of the label's definition that is nearest to the function."""
        start = min(self._labels[symbol], key=lambda index: max(function.start - index, index - function.end))
        if _TABLE_ENTRY.match(self._code[start]):
            return range(start, start + 1)
        return range(start, self._end_of_data(start + 1, past_local_labels=False))

    def _end_of_data(self, start: int, past_local_labels: bool) -> int:
        """Returns the index after the last line of data in a row of them."""
        end = start
        for index in range(start, len(self._code)):
            line = self._code[index]
            label = _LABEL.match(line)
            if _DATA.match(line) or _ENCODING.search(line) or line.lstrip().startswith("}"):
                end = index + 1
            elif label and _LOCAL.match(label[1]) and "func_end" not in label[1]:
                if not past_local_labels and end > start:
                    break
            elif not _NOT_DATA_OR_END.match(line):
                break
        return end

    def _symbols_in(self, index: int) -> Iterator[str]:
        line = self._code[index]
        if not _LABEL.match(line):
            yield from (found[0] for found in _SYMBOL.finditer(line))

    def _code_line(self, index: int, new_names: dict[str, str]) -> CodeLine:
        line = self._code[index]
        instruction = _INSTRUCTION.match(line) or _ENCODED_INSTRUCTION.match(line)
        opcode = instruction[1] if instruction and not _LABEL.match(line) else ""
        return CodeLine(
            self._printed[index], _SYMBOL.sub(lambda found: new_names.get(found[0], found[0]), line), opcode
        )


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
