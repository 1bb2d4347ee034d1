"""Which style an output has, and where its functions start and end."""

import pytest

from filecheck.functions import detect_style, find_functions

LLVM = """\
@g = global i32 0
declare void @outside()
define internal { i32, i32 } @"a b"(i32 %x) #0 {
  ret { i32, i32 } zeroinitializer
}
"""
MLIR = """\
builtin.module @top {
  func.func private @outside(i32)
  gpu.module @kernels {
    gpu.func @k() kernel {
      scf.if %c {
      } else {
      }
    }
  }
  "func.func"() <{sym_name = "generic", function_type = () -> ()}> ({
  ^bb0:
  }) : () -> ()
}
"""
ELF = """\
\t.globl\tf
f:                # @f
\tjmp\t.LBB0_1
from_inline_asm:
.LBB0_1:
\tretq
.Lfunc_end0:
\t.size\tf, .Lfunc_end0-f
data:
\t.long\t5
"""
DARWIN = """\
\t.section\t__TEXT,__text
_f:               ; @f
LBB0_1:
\tret
_g:               ; @g
\tret
"""
AMDGPU = """\
\t.type\tk,@function
k:                ; @k
\ts_endpgm
\t.section\t.rodata
\t.amdhsa_kernel k
.Lfunc_end0:
amdhsa.kernels:
  - .args:
"""


@pytest.mark.parametrize(
    ("text", "style", "functions"),
    [
        (LLVM, "llvm", [("a b", 2, 5)]),
        (LLVM.replace("\n", "\r\n"), "llvm", [("a b", 2, 5)]),
        ("; ModuleID = 'a.c'\n", "llvm", []),
        (MLIR, "mlir", [("k", 3, 8), ("generic", 9, 12)]),
        (ELF, "asm", [("f", 1, 6)]),
        ("\t.type\t.omp_entry.,@function\n.omp_entry.:\n.loop:\n\tjmp\t.loop\n", "asm", [(".omp_entry.", 1, 4)]),
        ('\t.section\t.data\ng:\n\t.long\t5\n\t.ident\t"clang"\n', "asm", []),
        (DARWIN, "asm", [("_f", 1, 4), ("_g", 4, 6)]),
        (AMDGPU, "asm", [("k", 1, 3)]),
        ("Sections:\n  Name: .text\n", "text", []),
    ],
)
def test_style_and_functions(text, style, functions):
    assert detect_style(text) == style
    assert find_functions(text.split("\n"), style) == functions
