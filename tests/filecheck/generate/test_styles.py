"""Generated checks are tight and stable, in each style, and LLVM's FileCheck agrees."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.generated_checks import miscompiles, renumbered
from filecheck.update import NoEdit
from pylit.script.directives import KEYWORDS
from tests.filecheck.generate.support import (
    ASM,
    IR,
    MLIR,
    changed_lines,
    function,
    generated,
    passes,
    regenerated,
    sample,
)
from tests.filecheck.harness import case, llvm, ours

STYLES = [pytest.param(text, style, id=style) for text, style in [(IR, "llvm"), (MLIR, "mlir"), (ASM, "asm")]]


def test_llvm_ir():
    assert generated("", IR, name="a.ll").splitlines()[1:] == [
        "; CHECK:       %struct.P = type { i32, i32 }{{$}}",
        "; CHECK:       @g = global i32 4, align 4{{$}}",
        r'; CHECK-NEXT:  @[[GLOB0:[0-9]+]] = private constant [4 x i8] c"%1\0A\00"{{$}}',
        ";",
        "; CHECK-LABEL: define i32 @sum(",
        r"; CHECK-SAME:  {{^}}ptr noundef [[P:%[^ ,]+]], i32 [[TMP0:%[^ ,]+]]) #[[ATTR0:[0-9]+]] {{\{$}}",
        "; CHECK-NEXT:  {{^}}[[ENTRY:[^ ,]+]]:",
        "; CHECK-NEXT:    [[B:%[^ ,]+]] = getelementptr inbounds %struct.P, ptr [[P]], i32 0, i32 1{{$}}",
        "; CHECK-NEXT:    [[TMP1:%[^ ,]+]] = load i32, ptr [[B]], align 4, !tbaa [[TBAA0:![0-9]+]]{{$}}",
        "; CHECK-NEXT:    br label %[[LOOP:[^ ,]+]]{{$}}",
        "; CHECK-EMPTY:",
        "; CHECK-NEXT:  {{^}}[[LOOP]]:",
        "; CHECK-NEXT:    [[I:%[^ ,]+]] = phi i32 [ 0, %[[ENTRY]] ], [ [[NEXT:%[^ ,]+]], %[[LOOP]] ]{{$}}",
        "; CHECK-NEXT:    [[NEXT]] = add nsw i32 [[I]], [[TMP1]]{{$}}",
        "; CHECK-NEXT:  {{^}}  call void @print(ptr @[[GLOB0]], i32 [[NEXT]]){{$}}",
        "; CHECK-NEXT:    [[TMP2:%[^ ,]+]] = icmp slt i32 [[NEXT]], [[TMP0]]{{$}}",
        "; CHECK-NEXT:    br i1 [[TMP2]], label %[[LOOP]], label %[[BB0:[^ ,]+]]{{$}}",
        "; CHECK-EMPTY:",
        "; CHECK-NEXT:  {{^}}[[BB0]]:",
        "; CHECK-NEXT:    ret i32 1{{$}}",
        "; CHECK-NEXT:  {{^}}}{{$}}",
        ";",
        "; CHECK:       declare void @print(ptr, i32){{$}}",
        "; CHECK:       attributes #[[ATTR0]] = { nounwind }{{$}}",
        "; CHECK:       [[TBAA0]] = !{[[META0:![0-9]+]], [[META0]], i64 0}{{$}}",
        '; CHECK-NEXT:  [[META0]] = !{!"int"}{{$}}',
    ]


@pytest.mark.parametrize(("text", "style"), STYLES)
def test_a_renumbering_changes_nothing(text, style):
    checks = generated("", text)
    other = renumbered(text, style)
    assert other != text
    assert passes(checks, other)
    assert generated(checks, other) == checks


@pytest.mark.parametrize(("text", "style"), STYLES)
def test_every_miscompile_fails(text, style):
    checks = generated("", text)
    cases = {
        changed: (kind, line)
        for seed in range(8)
        for kind, line, changed in miscompiles(text, style, random.Random(seed))
    }
    assert len(cases) > 25
    assert [what for changed, what in cases.items() if passes(checks, changed)] == []


@pytest.mark.parametrize(("text", "style"), STYLES)
def test_regenerating_follows_any_change(text, style):
    checks = generated("", text)
    changes = {changed for seed in range(3) for _, _, changed in miscompiles(text, style, random.Random(seed))}
    changes.add(text.replace("(ptr noundef %p", "(i8 %new, ptr noundef %p").replace("\tretq", "\tretq  # why"))
    for changed in sorted(changes):
        assert passes(regenerated(checks, changed), changed)


@pytest.mark.parametrize(("text", "style"), STYLES)
@pytest.mark.parametrize(
    "flags", [(), ("--strict-whitespace", "--match-full-lines"), ("--match-full-lines",), ("--enable-var-scope",)]
)
def test_llvms_filecheck_passes_them_under_its_flags(text, style, flags, tmp_path, llvm_bin):
    assert ours(case("", text, "--generate", *flags), tmp_path).code == 0
    checks = (tmp_path / "c").read_bytes()
    assert llvm(case(checks, renumbered(text, style), *flags), tmp_path, llvm_bin / "FileCheck").code == 0


@pytest.mark.parametrize(("text", "style"), STYLES)
def test_the_python_dialect(text, style):
    checks = generated("", sample(text, python_dialect=True))
    assert passes(checks, sample(renumbered(text, style), python_dialect=True))


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (IR, "{ nounwind }", "{ nounwind cold }"),
        (IR, '"int"', '"long"'),
        (IR, "{ i32, i32 }", "{ i32, i64 }"),
        (IR, "label %loop, label %3", "label %3, label %loop"),
        (IR, "  ret i32 1\n", "  ret i32 1\n\n4:\n  unreachable\n"),
        (MLIR, "%0#1", "%0#0"),
        (MLIR, "  func.func", '  "added.op"() : () -> ()\n  func.func'),
        (ASM, ".quad\t42", ".quad\t420"),
        (ASM, "buffer,64", "buffer,32"),
        (ASM, "\t.cfi_def", "\tnop\n\t.cfi_def"),
        (ASM, "\tretq\n", "\tretq\n\tud2\n"),
    ],
)
def test_changes_between_and_beside_the_instructions_fail(text, old, new):
    assert old in text
    assert not passes(generated("", text), text.replace(old, new))


ARRAY = "\t.text\n\t.globl f\nf:\n\tretq\n\t.cfi_endproc\n\t.data\na:\n\t.long 1\n"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (ARRAY + "\t.size a, 4\n", "\t.long 1\n", "\t.long 1\n\t.long 2\n"),
        (ARRAY + "\n.subsections_via_symbols\n", "\t.long 1\n", "\t.long 1\n\t.long 2\n"),
        (ARRAY + "\t.fill 3, 4, 0x5\n", "0x5", "0x6"),
        (ARRAY + "\t.uleb128 b-a\n", "b-a", "b-f"),
        (ARRAY + "\t.globl h\n.set h, f\n", "h, f", "h, a"),
        (ARRAY.replace("\t.cfi_endproc\n", ""), "\tretq\n", "\tretq\n\tnop\n"),
        (ARRAY.replace("\t.cfi_endproc", "        # -- End function"), "\tretq\n", "\tretq\n\tnop\n"),
    ],
)
def test_assembly_is_checked_to_the_end_of_its_data_and_its_functions(text, old, new, tmp_path, llvm_bin):
    checks = generated("", text)
    changed = text.replace(old, new)
    codes = [
        llvm(case(checks.encode(), each.encode()), tmp_path, llvm_bin / "FileCheck").code for each in (text, changed)
    ]
    assert codes == [0, 1]
    assert regenerated(checks, changed) == generated("", changed)


def test_output_cannot_switch_off_the_next_generation():
    assert passes(generated(generated("", "UTC_ARGS: --disable\na\n"), "b\n"), "b\n")


def test_assembly_is_checked_without_comments_and_bookkeeping():
    checks = generated("", ASM)
    assert not re.search(r"cfi|\.loc|\.file|ident|p2align|Ltmp|Spill|\.size", checks)
    assert passes(
        checks, ASM.replace("4-byte Spill", "4-byte Folded Spill").replace("\t.p2", "\t.cfi_restore 3\n\t.p2")
    )


def test_an_encoding_is_no_mere_comment():
    text = ASM.replace("\tretq", "\tretq      # encoding: [0xc3]")
    assert not passes(generated("", text), text.replace("0xc3", "0xc2"))


def test_values_of_one_name_in_two_regions_are_two_variables():
    checks = generated("", MLIR)
    assert passes(checks, MLIR.replace("%1 = affine", "%7 = affine").replace("%1, %top", "%7, %top"))


def test_mlir_with_no_module_around_it():
    checks = generated("// RUN: tool\n", "func.func @f() {\n}\n")
    assert not passes(checks, '"added.op"() : () -> ()\nfunc.func @f() {\n}\n')


def test_a_block_whose_address_is_taken():
    text = "@table = global ptr blockaddress(@sum, %loop)\n" + IR
    checks = generated("", text)
    assert passes(checks, renumbered(text, "llvm"))
    assert not passes(checks, text.replace("@sum, %loop", "@sum, %3"))


def test_a_type_and_a_value_may_have_one_name():
    text = "%0 = type { i8 }\n" + function("f", "%1 = alloca %0", "store i32 %0, ptr %1", arguments="i32 %0")
    assert passes(generated("", text), text.replace("i32 %0", "i32 %a"))


def test_a_value_that_is_used_twice_late_in_a_long_line(tmp_path, llvm_bin):
    operands = ", ".join(f"[ %v{n}, %v{n} ]" for n in range(12))
    text = function("f", f"%x = phi i32 {operands}")
    checks = generated("", text)
    assert llvm(case(checks, text), tmp_path, llvm_bin / "FileCheck").code == 0
    assert not passes(checks, text.replace("%v11, %v11", "%v11, %v3"))


def test_no_variable_is_named_like_a_directive():
    text = function("f", "%run = add i32 %a, 1", "%check = add i32 %run, 1", "%b.next = add i32 %check, 1")
    checks = generated("", sample(text, "CHECK"), sample(text, "B"))
    assert not re.search(r"\[\[(RUN|CHECK|B_NEXT):", checks)


def test_a_small_change_is_a_small_diff():
    loads = [f"%{n} = load i32, ptr %{name}" for n, name in enumerate("abc", 1)]
    arguments = "ptr %a, ptr %b, ptr %c"
    old = function("f", *loads, "%4 = add i32 %1, %2", "ret i32 %3", arguments=arguments)
    new = function("f", "%0 = load i32, ptr %c", *loads, "%4 = add i32 %1, %2", "ret i32 %3", arguments=arguments)
    checks = generated("", old)
    assert changed_lines(checks, generated(checks, renumbered(new, "llvm"))) == [
        "+ CHECK-NEXT:    [[TMP4:%[^ ,]+]] = load i32, ptr [[C]]{{$}}"
    ]


@pytest.mark.parametrize(
    ("here", "elsewhere", "wrong"),
    [
        ("wrote /my suite/out/a.o", "wrote /ci/job/a.o", "wrote /my suite/out/b.o"),
        ("ld -L/usr/lib/gcc/12/x -o a", "ld -L/opt/x -o a", "ld -L/usr/lib/gcc/12/x -s -o a"),
        ("Decl </src/a.c:1:2> </x>", "Decl </ci/job/a.c:1:2> </x>", "Decl </src/a.c:1:2> </y>"),
        ("Debian clang version 22.1.8 (1~deb12u1)", "clang version 23.0.0git", "clang"),
        ("Linker: LLD 22.1.8, 1.5 s", "Linker: LLD 19.1.7, 1.5 s", "Linker: LLD 22.1.8, 1.6 s"),
        ("id 3f786850e387550fdab836ed7e6dc881de23001b", "id " + "1a" * 20, "id none"),
        ("buffer at 0x7ffd1c2a9b40 of 0x40", "buffer at 0x7ffc00000000 of 0x40", "buffer at 0x7ffd1c2a9b40 of 0x41"),
    ],
)
def test_paths_versions_and_hashes_become_expressions(here, elsewhere, wrong):
    checks = generated("", here, directories=["/my suite/out"])
    assert passes(checks, elsewhere)
    assert not passes(checks, wrong)


def test_a_path_in_code_is_an_expression_only_if_it_is_this_machines():
    def module(directory, constant):
        strings = [
            f'@{name} = constant [{len(text)} x i8] c"{text}"'
            for name, text in (("f", f"{directory}/a.c"), ("d", constant))
        ]
        return "\n".join([f'source_filename = "{directory}/a.c"', *strings])

    checks = generated("", module("/home/me", "/dev/a/null"))
    assert passes(checks, module("/somewhere/else", "/dev/a/null"))
    assert not passes(checks, module("/home/me", "/dev/b/null"))


def test_text_allows_no_line_more_or_less():
    checks = generated("", "a\n\nb\n")
    assert not any(passes(checks, text) for text in ("x\na\n\nb\n", "a\nb\n", "a\n\nb\nx\n", "a\n\nbb\n", "aa\n\nb\n"))


_AWKWARD = [
    *KEYWORDS,
    "CHECK:",
    "CHECK-NOT:",
    "{",
    "}",
    "[",
    "]",
    "\\",
    "*/",
    "\r",
    "\0",
    "\x1b",
    "\udcff",
    "é",
    "$",
    "^",
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*_AWKWARD, "{", "[", "a", " ", "\t", "\n", "\n"]), max_size=25).map("".join))
def test_any_text_is_escaped(tmp_path_factory, llvm_bin, text):
    text = f"{text}x{text}"
    checks = generated("// RUN: tool\n", text, style="text")
    as_bytes = [each.encode(errors="surrogateescape") for each in (checks, text)]
    assert llvm(case(*as_bytes), tmp_path_factory.getbasetemp(), llvm_bin / "FileCheck").code == 0
    assert [keyword for keyword in KEYWORDS if keyword in checks.replace("// RUN: tool", "")] == []
    assert not re.search("[\0-\x08\x0b-\x1f\udc80-\udcff]|\\\\\n", checks)


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        (" \n", "printed nothing"),
        ("\x7fELF\2\1\1\0\0", "the output is binary: .* -S"),
        (IR + "Stack dump:\n", "shows a crash"),
        ("a.c:1:1: error: no such target\n", "reports an error"),
        (IR[: IR.index("  br i1")], "stops in the middle of a function"),
    ],
)
def test_bad_output_is_refused(output, reason):
    with pytest.raises(NoEdit, match=reason):
        generated("", output)


def test_a_program_may_use_the_word_error():
    assert "[[ERROR]]:" in generated("", IR.replace("loop", "error"))
    assert "error: x" in generated("CHECK: error\n", "error: x\n")
    assert "fatal: error: x" in generated("", function("f") + '@s = constant [15 x i8] c"fatal: error: x"\n')
