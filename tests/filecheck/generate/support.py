"""Calls the generator on text, and holds some outputs to call it on."""

from difflib import ndiff
from textwrap import dedent

from filecheck.generate import Checkout, Request, generate, regenerate
from filecheck.generate.refusals import first_failure
from filecheck.syntax.source import Options, decode, encode
from filecheck.update import Sample

IR = """\
; ModuleID = '/home/me/a.c'
source_filename = "/home/me/a.c"
target triple = "x86_64-pc-linux-gnu"

%struct.P = type { i32, i32 }

@g = global i32 4, align 4
@0 = private constant [4 x i8] c"%1\\0A\\00"

; Function Attrs: nounwind
define i32 @sum(ptr noundef %p, i32 %0) #0 {
entry:
  %b = getelementptr inbounds %struct.P, ptr %p, i32 0, i32 1
  %1 = load i32, ptr %b, align 4, !tbaa !1
  br label %loop

loop:                                             ; preds = %loop, %entry
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, %1
  call void @print(ptr @0, i32 %next)
  %2 = icmp slt i32 %next, %0
  br i1 %2, label %loop, label %3

3:                                                ; preds = %loop
  ret i32 1
}

declare void @print(ptr, i32)

attributes #0 = { nounwind }

!llvm.ident = !{!0}

!0 = !{!"Debian clang version 22.1.8"}
!1 = !{!2, !2, i64 0}
!2 = !{!"int"}
"""
MLIR = """\
#map = affine_map<(d0) -> (d0 + 1)>
builtin.module {
  %top = arith.constant 3 : i32
  func.func @pick(%arg0: i1, %m: memref<4xi32>) -> i32 {
    %0:2 = scf.if %arg0 -> (i32, i32) {
      %1 = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>
      scf.yield %1, %1 : i32, i32
    } else {
      %1 = affine.apply #map(%m)
      scf.yield %1, %top : i32, i32
    }
    cf.br ^bb1(%0#1 : i32)
  ^bb1(%2: i32):
    func.return %2 : i32
  }
}
"""
ASM = """\
\t.file\t"a.c"
\t.section\t.rodata.cst8,"aM",@progbits,8
.LCPI0_0:
\t.quad\t42                              # double 3.25
\t.text
\t.globl\tf                               # -- Begin function f
f:                                      # @f
\t.cfi_startproc
# %bb.0:
\tpushq\t%rbx
\t.cfi_def_cfa_offset 16
\tmulsd\t.LCPI0_0(%rip), %xmm0
\t.p2align\t4
.LBB0_1:                                # =>This Inner Loop Header: Depth=1
\t.loc\t0 3 1
.Ltmp0:
\tmovl\t%edi, 8(%rsp)                   # 4-byte Spill
\taddl\t$1, %edi
\tjne\t.LBB0_1
\tretq
.Lfunc_end0:
\t.size\tf, .Lfunc_end0-f
\t.comm\tbuffer,64,16
\t.ident\t"clang version 22.1.8"
"""


def sample(output, prefixes="", label="", **fields):
    options = Options()
    options.prefixes = [prefix.encode() for prefix in prefixes.split(",") if prefix]
    vars(options).update(fields)
    return Sample(options, encode(output), label)


def _samples(outputs):
    return [each if isinstance(each, Sample) else sample(each) for each in outputs]


def generated(text, *outputs, name="", directories=(), **request):
    """Also asserts that generating a second time changes nothing."""
    arguments = _samples(outputs), Request(**request), Checkout(name, directories)
    result = generate(encode(dedent(text)), *arguments).text
    assert decode(generate(result, *arguments).text) == decode(result)
    return decode(result)


def regenerated(text, *outputs):
    result = decode(regenerate(encode(text), _samples(outputs), Checkout()).text)
    assert passes(result, *outputs)
    return result


def passes(checks, *outputs):
    return first_failure(encode(checks), _samples(outputs)) is None


def changed_lines(old, new):
    return [line for line in ndiff(old.splitlines(), new.splitlines()) if line[0] in "+-"]


def function(name, *instructions, arguments="i32 %a"):
    body = "".join(f"  {instruction}\n" for instruction in instructions or ["ret i32 0"])
    return f"define i32 @{name}({arguments}) {{\n{body}}}\n\n"


def outline(text):
    """The file's lines, with each block of checks cut down to its prefix and its function."""
    lines = []
    for line in text.splitlines():
        if "-LABEL:" in line:
            lines.append(line.split("-LABEL")[0].split()[-1] + " " + line.split("@")[-1].split("(")[0].strip())
        elif not any(mark in line for mark in ("-NEXT:", "-SAME:", "NOTE:")) and line.strip(" /;#"):
            lines.append(line)
    return lines
