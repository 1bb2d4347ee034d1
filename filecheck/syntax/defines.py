"""Reads the variables that are given on the command line: `-DNAME=TEXT` and `-D#%x,NAME=EXPRESSION`.

`checkfile` calls this before it reads the file. An error needs a place, so as in LLVM the definitions are written into
a made-up source called "Global defines", and parsed from there:

    Global define #1: REG=r1
    Global define #2: #N=1+2 (parsed as: [[#N:1+2]])
"""

from __future__ import annotations

from filecheck.syntax.names import Names, read_name
from filecheck.syntax.source import CannotCheck, Fault, Source, block_fault, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from filecheck.syntax.expression import Problems


def read_defines(defines: Sequence[bytes], names: Names) -> tuple[dict[bytes, bytes], dict[bytes, int]]:
    """Returns the string variables and the numeric ones.

    If a name is defined twice, a string keeps its first value and a number its last, as in LLVM.
    """
    strings: dict[bytes, bytes] = {}
    numbers: dict[bytes, int] = {}
    faults: list[Fault] = []
    source = Source("Global defines", b"")
    for index, define in enumerate(defines, 1):
        source.text += b"Global define #%d: " % index
        try:
            if define.startswith(b"#"):
                source.text += define + b" (parsed as: [["
                start = len(source.text)
                source.text += define.replace(b"=", b":", 1) + b"]])\n"
                _define_number(source, start + len(b"#"), start + len(define), names, numbers)
            else:
                start = len(source.text)
                source.text += define + b"\n"
                name, _, value = define.partition(b"=")
                _declare_string(source, start, name, names)
                strings.setdefault(name, value)
        except CannotCheck as refusal:
            faults += refusal.faults
    if faults:
        raise CannotCheck(*faults)
    return strings, numbers


def check_defines(defines: Sequence[bytes]) -> None:
    """Raises CannotCheck unless each definition has a name and an equal sign."""
    faults = []
    for define in defines:
        name, equals, _ = define.partition(b"=")
        if not name or not equals:
            missing = "variable name" if equals else "equal sign"
            faults.append(Fault(f"Missing {missing} in command-line definition '-D{decode(define)}'"))
    if faults:
        raise CannotCheck(*faults)


def _declare_string(source: Source, start: int, name: bytes, names: Names) -> None:
    if read_name(source, start, start + len(name)) != name or name.startswith(b"@"):
        raise CannotCheck(block_fault(f"invalid name in string variable definition '{decode(name)}'", source, start))
    if name in names.numbers:
        raise CannotCheck(block_fault(f"numeric variable with name '{decode(name)}' already exists", source, start))
    names.strings.add(name)


def _define_number(source: Source, start: int, end: int, names: Names, numbers: dict[bytes, int]) -> None:
    from filecheck.syntax.numeric import parse_block

    known_before = set(names.numbers)
    block = parse_block(source, start, end, names, line=0)
    if block.bound not in ("", "==") or not block.expression or not block.defines:
        raise CannotCheck(Fault("a numeric definition needs a value", source, start, "write -D#NAME=EXPRESSION"))
    problems: Problems = []
    value = block.evaluate(numbers, problems)
    if value is not None:
        numbers[block.defines] = value
        return
    # A definition that fails does not claim its name, so that it causes no errors in the later ones.
    undefined = [name for name, _ in problems]
    if block.defines not in known_before and block.defines not in undefined:
        del names.numbers[block.defines]
    faults = [Fault(f"undefined variable: {decode(name)}" if name else "overflow error") for name in undefined]
    raise CannotCheck(*faults)
