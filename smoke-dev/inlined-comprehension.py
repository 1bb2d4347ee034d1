# From Python 3.12, a list comprehension is compiled in line, with no function of its own.
#
# RUN: %python -m dis %s | FileCheck %s --implicit-check-not="<listcomp>"


def squares(numbers):
    return [n * n for n in numbers]


# CHECK-LABEL: Disassembly of <code object squares
# CHECK:         LIST_APPEND
