"""Finds the functions in disassembly, MIR and PTX, and reduces each to its code, for `compare --functions`.

Addresses, comments and debug information go, and all else stays as it was printed:

    16: 7c 18   jl 0x30 <g+0x20>                    7c 18 jl <g+0x20>
    RET64 $eax, debug-location !22                  RET64 $eax
    @%p1 bra $L__BB7_2;  // taken                   @%p1 bra $L__BB_2;
"""

import re
from collections.abc import Iterator, Sequence

from filecheck.functions import Function
from pylit.authoring.compare.code_lines import CodeLine


class _Dump:
    """The lines of one text. A subclass says what its language has."""

    header: re.Pattern[str]  # its first group is the function's name
    noise: re.Pattern[str]  # its first group matches what stays, such as a string
    instruction: re.Pattern[str]  # its first group is the opcode

    def __init__(self, lines: Sequence[str]) -> None:
        self._printed = lines

    def functions(self) -> Iterator[Function]:
        headers = [(index, found[1]) for index, found in enumerate(map(self.header.match, self._printed)) if found]
        starts = [index for index, _ in headers]
        for (start, name), next_start in zip(headers, [*starts[1:], len(self._printed)], strict=False):
            if end := self._end_of(range(start, next_start)):
                yield Function(name, start, end)

    def body(self, function: Function) -> list[CodeLine]:
        body = []
        for index in self._lines_of_code(function):
            if text := self._without_noise(index):
                instruction = self.instruction.match(text)
                body.append(CodeLine(self._printed[index], text, instruction[1] if instruction else ""))
        return body

    def _end_of(self, span: range) -> int | None:
        """`span` goes from a header to the next. Returns None if what it starts with is no definition."""
        raise NotImplementedError

    def _lines_of_code(self, function: Function) -> Sequence[int]:
        return range(function.start + 1, function.end)

    def _without_noise(self, index: int) -> str:
        return self.noise.sub(r"\1", self._printed[index]).rstrip()

    def _first_match(self, pattern: str, span: range) -> int:
        """Returns the end of the span if no line matches."""
        expression = re.compile(pattern)
        return next((index for index in span if expression.match(self._printed[index])), span.stop)


class Disassembly(_Dump):
    """What `objdump -d` and `llvm-objdump -d` print. The encodings stay."""

    header = re.compile(r"(?:[0-9a-f]+ )?<(?!L\d+>|\.L)(.+)>:$")  # `<L1>:` and `<.LBB0_1>:` are labels in a function
    noise = re.compile(
        r"^(?:[0-9a-f]+ (?=<.+>:$)|; .*)"  # a label's address; a line of source
        r"|^\s*[0-9a-f]+:(?=\s)|(?<=//) [0-9A-F]+:"  # an instruction's address
        r"|(?<=[\s,])(?:0x[0-9a-f]+|[a-f]*\d[0-9a-f]*) (<.+>)$"  # a target's address; the `b` of `b <f>` is none
    )
    instruction = re.compile(r"(?:\s[0-9a-f ]*)?\t(?![0-9a-f ]+(?:\t|$))([a-z][\w.]*)")  # after the bytes
    # AMDGPU's last kernel is followed by a filling, and which kernel that is may change.
    _FILLING = re.compile(r"\s*(?:s_nop 0\s|s_code_end|\.\.\.$|$)")
    _AMDGPU_RETURN = re.compile(r"\s*(?:s_endpgm|s_setpc_b64)\b")

    def _end_of(self, span: range) -> int:
        return self._first_match(r"Disassembly of section |\S.*:\s+file format ", span)

    def _lines_of_code(self, function: Function) -> Sequence[int]:
        last = function.end - 1
        while self._FILLING.match(self._printed[last]):
            last -= 1
        return range(function.start + 1, last + 1 if self._AMDGPU_RETURN.match(self._printed[last]) else function.end)


class Mir(_Dump):
    """What `llc -stop-after` prints: a YAML document for each function, after one that holds the module's IR."""

    header = re.compile(r"name: +'?(.*?)'?$")
    noise = re.compile(
        r'("(?:[^"\\]|\\.)*")|;.*|,? debug-(?:location !\d+|instr-number \d+)|^body:.*'
        r"|, ![\w.]+ !\d+(?=[,)])"  # a memory operand repeats the IR's metadata, by a number that -g changes
        r"|^\S*\s+(?:frame-\w+ )?(?:DBG_\w+|CFI_INSTRUCTION) .*"
    )
    instruction = re.compile(r"\S*\s+(?:[^=]* = )?(?:[a-z][\w-]* )*?([A-Za-z]*[A-Z0-9]\w*)(?: |$)")

    def _end_of(self, span: range) -> int | None:
        end = self._first_match(r"\.\.\.$|---", span)
        return end if self._first_match(r"body: +\|", span) < end else None

    def _lines_of_code(self, function: Function) -> Sequence[int]:
        """The constants and the jump tables hold operands. The other keys only describe the function."""
        indexes = []
        is_code = False
        for index in range(function.start, function.end):
            if key := re.match(r"(\w+):", self._printed[index]):
                is_code = key[1] in ("body", "constants", "jumpTable")
            if is_code:
                indexes.append(index)
        return indexes


class PrintedMir(_Dump):
    """What `llc -print-after` prints."""

    header = re.compile(r"# Machine code for function (.+?):(?: |$)")
    noise = Mir.noise
    instruction = Mir.instruction

    def _end_of(self, span: range) -> int:
        return self._first_match("# End machine code", span)


class Ptx(_Dump):
    # A bare `.func f` is a directive of the GNU assembler.
    header = re.compile(r"(?!\.func [\w, ]+$)(?:\.\w+ )*\.(?:entry|func) +(?:\(.*?\) *)?([\w$]+)")
    noise = re.compile(r"//.*|^\s*\.loc\s.*|^\$L__(?:tmp|func_begin|func_end)\d+:|(\$L__BB)\d+")
    instruction = re.compile(r"\s+(?:@\S+\s+)?([a-z][\w.]*)")

    def _end_of(self, span: range) -> int | None:
        """Inline assembly may have braces in the first column, so they are counted. A declaration has none."""
        depth = 0
        for index in span:
            line = self._without_noise(index)
            if depth == 0 and line.endswith(";") and "{" not in line:
                return None
            depth += line.count("{") - line.count("}")
            if depth == 0 and "}" in line:
                return index + 1
        return span.stop

    def _lines_of_code(self, function: Function) -> Sequence[int]:
        return range(function.start, function.end)


DUMPS = (Disassembly, Mir, PrintedMir, Ptx)


def with_module_unindented(lines: Sequence[str]) -> list[str]:
    """MIR starts with the module's IR as a YAML string. Without its indent, that is read like any other IR."""
    unindented = []
    is_in_module = False
    for line in lines:
        is_in_module = line == "--- |" or (is_in_module and line[:2] in ("", "  "))
        unindented.append(line.removeprefix("  ") if is_in_module else line)
    return unindented
