"""The form in which `assembly`, `ir` and `dumps` give the body of a function."""

from typing import NamedTuple


class CodeLine(NamedTuple):
    printed: str  # as the tool printed it
    text: str  # with only what counts: no comment, and no number that depends on the rest of the module
    opcode: str = ""  # empty for a label, a directive or a header
