"""Reads assembly. A function is a unit, and so is each label with the data under it.

Comments are left out, as are the directives for alignment, unwinding and debugging. Where they stood, a -NOT forbids an
instruction, so the checks hold when a compiler adds a `.cfi_restore`, and fail when it adds a `nop`:

    f:                          CHECK-LABEL: {{^}}f:
        .cfi_startproc          CHECK-NOT:   {{^ [^.#]}}
        retq                    CHECK:       {{^}} retq{{$}}
"""

import re
from collections.abc import Iterator

from filecheck.functions import ASM_END, Function, find_functions
from filecheck.generate.output import Expression, Line, Unit, Variable
from filecheck.generate.styles.lines import OutputText
from filecheck.syntax.directives import LABEL, NOT

# A label that the compiler numbered, such as `.LBB3_7`. Those of Mach-O have no dot.
_TOKEN = re.compile(
    r'(?<![\w.])(?P<stem>\.L[A-Za-z_]*?|[Ll](?:BB|CPI|JTI|tmp|loh))[0-9]+(?:_[0-9]+)?(?![\w.])|"(?:[^"\\]|\\.)*"'
)
_LABEL = re.compile(r'("[^"]+"|[\w$.@]+):')
_COMMENT_MARK = re.compile(r"(#|//|;|@|!)+ (?:-- Begin function|%bb\.|@)")
_SECTION = re.compile(r'\s*\.(?:section\s+"?(?P<name>[^\s"]+)|text\b|data\b|bss\b|(?P<yaml>amdgpu_(?:pal_)?metadata))')
_NOT_PROGRAM_DATA = re.compile(
    r"\.(?:z?debug|eh_frame|gcc_except|note|comment|llvm|AMDGPU|stack_sizes)|__DWARF|.*gcc_except"
)
_DATA = re.compile(
    r"\s*\.(?:[248]?byte|short|half|[hxd]?word|long|int|quad|value|ascii|asciz|string|float|double"
    r"|octa|[su]leb128|fill|zero|zerofill|space|skip|l?comm)\b"
    r"|\s*\.set\s+\w+, *[A-Za-z_]"  # an alias, and not MIPS's `.set noat` or AMDGPU's `.set f.num_vgpr, 3`
)
_SIZE = re.compile(r"\s*\.size\b")
_NOT_CODE = re.compile(
    r"\s*\.(?:cfi_|seh_|cv_|loc\b|file\b|p2align|b?align|loh\b|section\b|text\b|type\b|size\b|globl\b|fnstart|fnend)"
)
_LOCAL_ALIAS = re.compile(r'\S*\$local"?:')
_LEFT_OUT_BY_LLVM = re.compile(r"\s*\.(?:cfi_startproc|fnstart|seh_proc|type\b)|\.?Lfunc_begin|" + _LOCAL_ALIAS.pattern)


def read(output: OutputText) -> list[Unit]:
    return list(_Reader(output).units())


class _Reader:
    def __init__(self, output: OutputText) -> None:
        self._output = output
        marks = (found[1] for text in output.lines if (found := _COMMENT_MARK.search(text)))
        self._mark = next(marks, "#")
        # A `#` with no blank after it starts one of AArch64's numbers, unless it starts the line.
        self._comment = re.compile(rf'"(?:[^"\\]|\\.)*"|(?P<comment>^\s*{self._mark}|\s+(?:{self._mark})+(?:\s|$))')
        self._blank = "[[:blank:]]+" if output.layout.strict_whitespace else " "
        no_more_blanks = "[:blank:]" if output.layout.strict_whitespace else ""
        self._any_instruction = f"^{self._blank}[^.{self._mark[0]}{no_more_blanks}]"
        self._labels: dict[str, Variable] = {}

    def units(self) -> Iterator[Unit]:
        functions = find_functions(self._output.lines, "asm")
        starts = [function.start for function in functions] + [len(self._output.lines)]
        yield from self._data_units(0, starts[0])
        for function, next_start in zip(functions, starts[1:], strict=True):
            end = next((at for at in range(function.end, next_start) if ASM_END.match(self._output.lines[at])), None)
            yield self._function_unit(function, end, next_start)
            yield from self._data_units(end or function.end, next_start)

    def _function_unit(self, function: Function, end: int | None, next_start: int) -> Unit:
        """`end` is the line that closes the function, if there is one."""
        output = self._output
        label = output.line(function.start, text=self._code(function.start))._replace(kind=LABEL, ending="")
        numbers = list(range(function.start + 1, function.end))
        for number in range(function.end, end or 0):  # such as constants, or the instruction `.inst 0xd503201f`
            if _SECTION.match(output.lines[number]):
                break
            numbers.append(number)
        name = output.unit_name(function.name)
        if output.layout.by_llvm:
            kept = [number for number in numbers if not _LEFT_OUT_BY_LLVM.match(output.lines[number])]
            return Unit("function", name, [label, *map(output.line, kept)])

        body = [self._line(number) for number in numbers if self._is_code(number)]
        jumped_to = {each.name for line in body if line.indent for each in line.variables} | {"BB#", "L#"}
        lines = [line for line in body if line.indent or all(each.name in jumped_to for each in line.variables)]
        if end and (closer := ASM_END.match(output.lines[end])):
            lines.append(output.line(end, text=closer[0])._replace(ending=""))
        elif output.layout.is_complete and not self._has_instruction(function.end, next_start):
            lines.append(Line(function.end, "", [Expression(self._any_instruction)], kind=NOT))
        return Unit("function", name, [label, *lines], not_skipped=self._any_instruction)

    def _has_instruction(self, start: int, end: int) -> bool:
        """Whether a -NOT that forbids an instruction would fail on these lines."""
        indented = (text.lstrip() for text in self._output.lines[start:end] if text.startswith((" ", "\t")))
        return any(text and not text.startswith((".", self._mark[0])) for text in indented)

    def _is_code(self, number: int) -> bool:
        code = self._code(number)
        return bool(code.strip()) and not _NOT_CODE.match(code) and not _LOCAL_ALIAS.match(code)

    def _data_units(self, start: int, end: int) -> Iterator[Unit]:
        """Yields each label that has data, and each instruction that is in no function."""
        units: list[list[Line]] = []
        has_label = False
        is_wanted = True
        for number in range(start, end):
            code = self._code(number)
            if section := _SECTION.match(code):
                is_wanted = not section["yaml"] and not _NOT_PROGRAM_DATA.match(section["name"] or "")
                has_label = False
            elif not is_wanted or not code.strip():
                continue
            elif ASM_END.match(code):
                has_label = False
            elif _LABEL.match(code):
                units.append([self._line(number)])
                has_label = True
            elif _DATA.match(code) and has_label:
                units[-1].append(self._line(number))
            elif _DATA.match(code) or not code.lstrip().startswith("."):
                units.append([self._line(number)])
                has_label = False
        for lines in units:
            first = lines[0]
            if len(lines) > 1 or not first.text.endswith(":"):
                name = first.variables[0].name if first.variables else self._output.unit_name(first.text.split()[0])
                yield Unit("data", name, lines + self._end_of_data(lines))

    def _end_of_data(self, lines: list[Line]) -> list[Line]:
        """Returns the `.size` or the empty line under a label's data. Without it, a longer array would pass."""
        output = self._output
        below = lines[-1].number + 1
        if len(lines) == 1 or below == len(output.lines) or output.layout.by_llvm:
            return []
        if size := _SIZE.match(output.lines[below]):  # its number would change with the length of a path
            return [output.line(below, text=size[0])._replace(ending="")]
        return [] if output.lines[below] else [output.line(below)]

    def _code(self, number: int) -> str:
        """Returns a line without its comment, unless that has the bytes that `llvm-mc -show-encoding` prints."""
        text = self._output.lines[number]
        if self._mark not in text or " encoding: [" in text:
            return text
        comment = next((found for found in self._comment.finditer(text) if found["comment"]), None)
        return text[: comment.start()] if comment else text

    def _line(self, number: int) -> Line:
        code = self._code(number)
        line = self._output.line(number, _TOKEN, self._variable, text=code)
        if code == self._output.lines[number]:
            return line
        return line._replace(ending=f"({self._blank}{self._mark}.*)?$")

    def _variable(self, token: re.Match[str]) -> Variable | None:
        text, stem = token[0], token["stem"]
        if not stem or self._output.layout.by_llvm:
            return None
        if text not in self._labels:
            name = (stem.lstrip(".")[1:].strip("_").upper() or "L") + "#"
            regex = stem.replace(".", r"\.") + "[0-9_]+"
            self._labels[text] = Variable(text, text, regex, name, "function" if name == "BB#" else "module")
        return self._labels[text]
