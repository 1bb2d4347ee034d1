"""Reads a tool's output into units, with one module for each style. `lines` and `volatile` have what they share."""

from filecheck.functions import Style
from filecheck.generate.output import Unit
from filecheck.generate.styles import asm, llvm, mlir, text
from filecheck.generate.styles.lines import OutputText

_READERS = {"llvm": llvm.read, "mlir": mlir.read, "asm": asm.read, "text": text.read}


def read_units(output: OutputText, style: Style) -> list[Unit]:
    return _READERS[style](output)
