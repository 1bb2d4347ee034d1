# The parser binds * tighter than +.
#
# RUN: %python -m ast %s | FileCheck %s

total = 1 + 2 * 3

# CHECK:      value=BinOp(
# CHECK-NEXT:   left=Constant(value=1),
# CHECK-NEXT:   op=Add(),
# CHECK-NEXT:   right=BinOp(
# CHECK-NEXT:     left=Constant(value=2),
# CHECK-NEXT:     op=Mult(),
