# CPython is a compiler too. It folds the constant, and drops the branch that cannot be taken.
#
# RUN: %python -m dis %s | FileCheck %s


def seconds_in_a_day():
    if False:
        print("unreachable")
    return 24 * 60 * 60


# CHECK-LABEL: Disassembly of <code object seconds_in_a_day
# CHECK-NOT:     print
# CHECK:         {{LOAD|RETURN}}_CONST {{[0-9]+}} (86400)
# CHECK-NOT:     BINARY_OP
