"""A compiler small enough to ship: from lines such as `y = x * 8 + 1` to three-address code.

calc.py [-O] FILE     compile; with -O, fold constants and turn multiplications into shifts
calc.py --format FILE print the source in its standard form
"""

import ast
import itertools
import operator
import sys

OPERATIONS = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.Div: ("div", operator.floordiv),
}


def emit(node, registers, optimize):
    """Prints the code for an expression, and returns the constant or the register that holds its value."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Name):
        print(f"  {(result := next(registers))} = load {node.id}")
        return result
    left, right = emit(node.left, registers, optimize), emit(node.right, registers, optimize)
    name, fold = OPERATIONS[type(node.op)]
    if name == "div" and right == 0:
        sys.exit(f"{sys.argv[-1]}:{node.lineno}:{node.right.col_offset + 1}: error: division by zero")
    if optimize and isinstance(left, int) and isinstance(right, int):
        return fold(left, right)
    if optimize and name == "mul" and isinstance(right, int) and right.bit_count() == 1:
        name, right = "shl", right.bit_length() - 1
    print(f"  {(result := next(registers))} = {name} {left}, {right}")
    return result


with open(sys.argv[-1]) as source:
    program = ast.parse(source.read())
if "--format" in sys.argv:
    print(ast.unparse(program))
else:
    fresh = (f"r{number}" for number in itertools.count())
    for statement in program.body:
        print(f"{statement.targets[0].id}:")
        print(f"  ret {emit(statement.value, fresh, '-O' in sys.argv)}")
