"""Variables given on the command line: `-DNAME=TEXT` and `-D#%x,NAME=EXPRESSION`."""

from __future__ import annotations

from filecheck.syntax.names import Names, read_name
from filecheck.syntax.source import CannotCheck, Fault, Source, block_fault, decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def read_defines(defines: Sequence[bytes], names: Names) -> tuple[dict[bytes, bytes], dict[bytes, int]]:
    """The values of the strings and of the numbers. Of two definitions a string keeps the first, a number the last."""
    strings: dict[bytes, bytes] = {}
    numbers: dict[bytes, int] = {}
    faults: list[Fault] = []
    source = Source("Global defines", b"")
    for index, define in enumerate(defines, 1):
        source.text += b"Global define #%d: " % index
        numeric = define.startswith(b"#")
        if numeric:
            source.text += define + b" (parsed as: [["
        start = len(source.text)
        source.text += define.replace(b"=", b":", 1) + b"]])\n" if numeric else define + b"\n"
        try:
            if numeric:
                _define_number(source, start + 1, start + len(define), names, numbers)
            else:
                name, _, value = define.partition(b"=")
                _declare_string(source, start, name, names)
                strings.setdefault(name, value)
        except CannotCheck as refusal:
            faults += refusal.faults
    if faults:
        raise CannotCheck(*faults)
    return strings, numbers


def check_defines(defines: Sequence[bytes]) -> None:
    faults = [
        Fault(
            f"Missing {'variable name' if b'=' in text else 'equal sign'} in command-line definition '-D{decode(text)}'"
        )
        for text in defines
        if text.find(b"=") <= 0
    ]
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

    known = {*names.numbers}
    block = parse_block(source, start, end, names, 0)
    if block.bound not in ("", "==") or not block.expression or not block.defines:
        raise CannotCheck(Fault("a numeric definition needs a value", source, start, "write -D#NAME=EXPRESSION"))
    problems: list[tuple[bytes, int]] = []
    value = block.evaluate(numbers, problems)
    if value is None:
        if block.defines not in known and all(block.defines != name for name, _ in problems):
            del names.numbers[block.defines]
        raise CannotCheck(
            *(Fault(f"undefined variable: {decode(name)}" if name else "overflow error") for name, _ in problems)
        )
    numbers[block.defines] = value
