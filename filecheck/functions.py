"""Tells what kind of text a tool has printed, and finds the functions in it.

`filecheck.generate` writes a block of checks for each function, and `pylit compare --functions` compares them.

    lines = text.split("\\n")
    for function in find_functions(lines, detect_style(text)):
        print(function.name, lines[function.start : function.end])
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Style = Literal["llvm", "mlir", "asm", "text"]
STYLES: tuple[Style, ...] = ("llvm", "mlir", "asm", "text")


class Function(NamedTuple):
    """A definition. Its lines are `lines[start:end]`, from its header to its `}` or its last instruction."""

    name: str  # as the tool spells it, without `@` or quotes
    start: int
    end: int


_LLVM_HEADER = re.compile(r'define [^@]*@(?P<name>"[^"]*"|[-\w$.]+)\(.*\{\s*$')
_LLVM_MODULE = re.compile(r'^(?:; ModuleID = \'|source_filename = "|target (?:triple|datalayout) = ")', re.MULTILINE)

# An operation that names a symbol and opens a region, such as `func.func private @f(%x: i32) {`.
_MLIR_HEADER = re.compile(r'\s*(?P<op>\w+\.[\w.]+) (?:\w+ )*@(?P<name>"[^"]*"|[-\w$.]+)(?P<rest>.*)\{\s*$')
_MLIR_GENERIC_HEADER = re.compile(
    r'\s*"(?P<op>\w+\.[\w.]+)"\(\) <\{(?P<rest>.*\bsym_name = (?P<name>"[^"]*").*)\(\{\s*$'
)
_MLIR_SIGN = re.compile(r'^[ \t]*(?:(?:builtin\.)?module\b.*\{\s*$|"\w+\.[\w.]+"\(|%\S+ = "?\w+\.\w)', re.MULTILINE)

_ASM_SIGN = re.compile(r"^[ \t]*\.(?:text|globl|global|section|type|p2align|cfi_startproc)\b", re.MULTILINE)
_ASM_BY_COMPILER = re.compile(r'^\t\.(?:ident\t"|subsections_via_symbols$)', re.MULTILINE)  # even if it has only data
_ASM_LABEL = re.compile(r'(?!"?\.L)(?P<name>"[^"]+"|[A-Za-z_.][\w$.@]*):(?P<comment>\s+(?:#|//|;|@|!).*)?\s*$')
_ASM_DECLARATION = re.compile(r'\s*\.(?:globl|global|weak|type|def)\s+(?P<name>"[^"]+"|[\w$.@]+)')
_ASM_DARWIN_LOCAL = re.compile(r"[Ll](?:BB|tmp|loh|func_|CPI|JTI|exception|_)")
_ASM_INSTRUCTION = re.compile(r"\s+[A-Za-z]")
ASM_END = re.compile(r"\.?Lfunc_end|\s*\.(?:cfi_endproc|seh_endproc|size)\b|.*-- End function")


def detect_style(text: str) -> Style:
    """Returns "text" for whatever is not LLVM IR, MLIR or assembly."""
    lines = text.split("\n")
    if _LLVM_MODULE.search(text) or any(_llvm_functions(lines)):
        return "llvm"
    if _MLIR_SIGN.search(text) or any(_mlir_functions(lines)):
        return "mlir"
    if _ASM_SIGN.search(text) and (_ASM_BY_COMPILER.search(text) or any(_asm_functions(lines))):
        return "asm"
    return "text"


def find_functions(lines: Sequence[str], style: Style) -> list[Function]:
    """Returns the definitions in order. A name comes twice if the output has two modules that both define it."""
    if style == "llvm":
        return list(_llvm_functions(lines))
    if style == "mlir":
        return list(_mlir_functions(lines))
    if style == "asm":
        return list(_asm_functions(lines))
    return []


def _llvm_functions(lines: Sequence[str]) -> Iterator[Function]:
    name = None
    start = 0
    for index, line in enumerate(lines):
        if header := _LLVM_HEADER.match(line):
            name = header["name"].strip('"')
            start = index
        elif name is not None and line.rstrip() == "}":
            yield Function(name, start, index + 1)
            name = None


def _mlir_functions(lines: Sequence[str]) -> Iterator[Function]:
    """A function ends at the next `}` that is indented as its header is. What it has inside is part of it."""
    name = None
    start = 0
    closer = ""
    for index, line in enumerate(lines):
        if name is None:
            header = _MLIR_HEADER.match(line) or _MLIR_GENERIC_HEADER.match(line)
            if header and not _is_mlir_module(header):
                name = header["name"].strip('"')
                start = index
                closer = line.removesuffix(line.lstrip()) + "}"
        elif line.startswith(closer) and not line.rstrip().endswith("{"):
            yield Function(name, start, index + 1)
            name = None


def _is_mlir_module(header: re.Match[str]) -> bool:
    """`gpu.module @kernels {` only holds functions. `hw.module @adder(in %a: i8) {` has arguments, and is one."""
    has_arguments = header["rest"].startswith(("(", "<")) or "module_type" in header["rest"]
    return header["op"].endswith(".module") and not has_arguments


def _asm_functions(lines: Sequence[str]) -> Iterator[Function]:
    """A function is a label with instructions under it. A label with only data under it is none."""
    declared = {found["name"] for line in lines if (found := _ASM_DECLARATION.match(line))}
    function = None
    is_declared = False
    for index, line in enumerate(lines):
        label = _ASM_LABEL.match(line)
        if label and not _ASM_DARWIN_LOCAL.match(line):
            names_symbol = label["name"] in declared or "@" in (label["comment"] or "")
            is_inner = (function and is_declared) or line.startswith(".")  # as from inline assembly
            if is_inner and not names_symbol:
                continue
            if function and function.end:
                yield function
            function = Function(label["name"].strip('"'), index, end=0)
            is_declared = names_symbol
        elif function and _ASM_INSTRUCTION.match(line):
            function = function._replace(end=index + 1)
        elif function and ASM_END.match(line):
            if function.end:
                yield function
            function = None
    if function and function.end:
        yield function
