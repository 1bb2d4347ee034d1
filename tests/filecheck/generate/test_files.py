"""Where generated checks go in a file, under which prefix, and what they leave alone."""

import pytest

from filecheck.generate import Checkout, Request, ShapesDiffer, generate, is_generated, regenerate
from filecheck.generate.mangling import source_name
from filecheck.update import NoEdit
from tests.filecheck.generate.support import (
    ASM,
    changed_lines,
    function,
    generated,
    outline,
    passes,
    regenerated,
    sample,
)
from tests.filecheck.harness import case, ours

F, G = function("f"), function("g")


def test_checks_go_beside_their_cpp_functions():
    source = """\
        // RUN: cc %s | FileCheck %s
        int f(int);
        namespace n {
        struct S {
          S(int x) : v{x} {}
          int f() const { return ::f(1); }
          int operator+(int) { return 0; }
        };
        }
        /* f(int) { */
        template <class T>
        __attribute__((noinline))
        T twice(T x) { if (f(x)) { return x; } }
        int f(int) { return 1; }
        int f(char) { return 2; }
        """
    symbols = ["_ZN1n1SC2Ei", "_ZNK1n1S1fEv", "_ZN1n1SplEi", "_Z5twiceIiET_S0_", "_Z1fi", "_Z1fc"]
    lines = outline(generated(source, "".join(map(function, symbols)), name="a.cpp"))
    below = [lines[lines.index(f"CHECK {symbol}") + 1].strip()[:12] for symbol in symbols]
    assert below == ["S(int x) : v", "int f() cons", "int operator", "template <cl", "int f(int) {", "int f(char) "]


@pytest.mark.parametrize(
    ("symbol", "path"),
    [
        ("_ZL4helpv", "help"),
        ("_ZN12_GLOBAL__N_11AD2Ev", "A::~A"),
        ("_ZN1AINS_1BILi3EEEE3getB5cxx11Ev", "A::get"),
        ("__ZNK1AixEi", "A::operator[]"),
        ("?get@A@n@@QEAAHXZ", "n::A::get"),
        ("??0A@@QEAA@XZ", "A::A"),
        ("_QMmathPadd", "add"),
        ("_ZN4main3add17h0123456789abcdefE", "main::add"),
        ("_ZZ4mainENK3$_0clEv", "_ZZ4mainENK3$_0clEv"),
    ],
)
def test_source_names(symbol, path):
    assert "::".join(source_name(symbol).path) == path


def test_a_function_that_is_printed_late_is_checked_late():
    source = "static int h() {}\nint f() {}\nint g() {}\n"
    assert outline(generated(source, F + function("h") + G + function("made_up"), name="a.c")) == [
        *("static int h() {}", "CHECK f", "int f() {}", "CHECK h", "CHECK g", "int g() {}", "CHECK made_up")
    ]


def test_checks_go_beside_their_python_functions():
    source = """\
        # RUN: python %s | FileCheck %s
        options = {"first": g(1)}
        class Kernels:
            @jit
            def f(self):
                return {1: 2}
        async def g(x): ...
        """
    text = generated(source, F + G, name="a.py")
    assert outline(text)[1:] == [
        *('options = {"first": g(1)}', "class Kernels:", "CHECK f", "    @jit", "    def f(self):"),
        *("        return {1: 2}", "CHECK g", "async def g(x): ..."),
    ]
    assert "\n    # CHECK-LABEL: define i32 @f(" in text


@pytest.mark.parametrize("symbols", [("first_", "area_"), ("_QPfirst", "_QMshapesParea")])
def test_checks_go_beside_their_fortran_functions(symbols):
    source = """\
        SUBROUTINE First
          interface
            function area(r)
            end function area
          end interface
        END SUBROUTINE First
        pure real(kind=8) function area(r)
        end function area
        """
    lines = outline(generated(source, "".join(map(function, symbols)), name="a.f90").replace("!\n", ""))
    below = [lines[lines.index(f"CHECK {symbol}") + 1] for symbol in symbols]
    assert below == ["SUBROUTINE First", "pure real(kind=8) function area(r)"]


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("a.cpp", 'auto s = R"x(a )" b\n)x"; int f() {}\n'),
        ("a.c", "int x = \\\n 1; int f() {}\n"),
        ("a.c", "/* about\n f */ int f() {}\n"),
        ("a.c", "// expected-warning@+1 {{no return}}\nint f() {}\n"),
        ("a.c", "// OTHER: a.c:[[#@LINE + 2]]\n\nint f() {}\n"),
        ("a.c", "int x;\nint f() {} // expected-note@-1 {{here}}\n"),
        ("a.py", 'text = """\nfunc.func @f() {\n}\n"""\n'),
        ("a.py", "text = '''\ndefine i32 @f() {\n}\n'''\n"),
        ("a.py", 'text = """\n#--- no part\n"""\n'),
        ("a.sh", "opt <<'EOF'\ndefine i32 @f() {\n}\nEOF\n"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_no_check_comes_between_lines_that_belong_together(name, whole, line_end):
    whole = whole.replace("\n", line_end)
    text = generate(whole.encode(), [sample(F)], Request(), Checkout(name)).text.decode()
    assert text.endswith(line_end + whole)


@pytest.mark.parametrize(("name", "top"), [("a.py", "#!/bin/python\n# coding: latin-1\n"), ("a.h", "// -*- C++ -*-\n")])
def test_the_note_goes_below_the_lines_that_must_be_first(name, top):
    assert generated(top + "code\n", "a\n", name=name).startswith(top)


@pytest.mark.parametrize(
    ("name", "source", "reason"),
    [
        ("a.c", "/*\n// CHECK: a */ int f() {}\n/* b */\n", "without the code after it"),
        ("a.c", "/*\n// CHECK: {{.*/}}\nint f() {}\n/* b */\n", "without the code after it"),
        ("a.cpp", 'auto s = R"(\n// CHECK: a\n)";\n', "inside a string"),
        ("a.py", 'print("""\n# CHECK: a\n""")\n', "inside a string"),
        ("a.test", '//--- a.py\nprint("""\n# CHECK: a\n""")\n', "inside a string"),
        ("a.c", "#define A \\\n// CHECK: a\nint f() {}\n", "by a backslash"),
        ("a.c", "int x;\n// CHECK: a \\\nint f() {}\n", "by a backslash"),
    ],
)
def test_a_check_is_not_removed_if_that_would_change_the_program(name, source, reason):
    with pytest.raises(NoEdit, match=reason) as refusal:
        generated(source, F, name=name)
    assert "CHECK" in source.splitlines()[refusal.value.line - 1]


def test_a_quote_in_a_comment_starts_no_string():
    assert "CHECK: old" not in generated('# """\n# CHECK: old\n# """\n', F, name="a.py")
    assert "CHECK: old" not in generated("# it's\n# CHECK: old\n# it's\n", F, name="a.sh")


def test_a_check_behind_the_files_own_comment_prefix_stays():
    assert "IDEA: CHECK: b\n" in generated("IDEA: CHECK: b\n", sample("a\n", comment_prefixes=[b"IDEA"]))


def test_a_plain_update_keeps_an_added_check_or_warns():
    head = 'target datalayout = "e"\ntarget triple = "x"\n'
    tail = "declare void @llvm.trap()\n"
    note, checks = generated("", head + F + tail).split("\n", 1)
    above, below = f"{note}\nCHECK: datalayout\nCHECK-NEXT: triple\n", "CHECK: @llvm.trap\n"
    text = regenerated(above + checks + below, head + function("f", "ret i32 1") + tail)
    assert text == above + checks.replace("i32 0", "i32 1") + below

    lines = generated("", ASM).splitlines(keepends=True)
    number = next(number for number, line in enumerate(lines) if "pushq" in line) + 1
    lines.insert(number, "CHECK-NEXT: .cfi_def_cfa_offset 16\n")
    update = regenerate("".join(lines).encode(), [sample(ASM.replace("$1", "$2"))], Checkout())
    assert [caution.line for caution in update.cautions] == [number + 1]


def test_checks_go_inside_an_llvm_function():
    assert outline(generated(F + G, F + G, name="a.ll"))[:3] == ["define i32 @f(i32 %a) {", "CHECK f", "  ret i32 0"]


def test_the_files_own_form_is_kept():
    source = "\ufeff#!/bin/sh\r\n# RUN: sh %s | FileCheck %s\r\necho a  # CHECK: old\r\n# OTHER: stays\r\nlast"
    lines = generated(source, "a\n").split("\r\n")
    assert lines[0] == "\ufeff#!/bin/sh"
    assert lines[1].startswith("# NOTE: ")
    assert [line for line in lines[2:] if "CHECK" not in line] == [
        *("# RUN: sh %s | FileCheck %s", "echo a", "# OTHER: stays", "last")
    ]
    assert "\n" not in "".join(lines)


def test_no_check_goes_into_a_part_of_a_split_file():
    lines = outline(generated("# RUN: split-file %s %t\n#--- a.c\nint f() {}\n", F))
    assert lines[1:] == ["CHECK f", "#--- a.c", "int f() {}"]


def test_one_function_and_then_another():
    source = "// CHECK-LABEL: @f\n// CHECK: ret\nint f() {}\n// CHECK-LABEL: @g\n// CHECK: wrong\nint g() {}\n"
    with pytest.raises(NoEdit, match="`CHECK: wrong` would fail"):
        generated(source, F + G, functions=("f",))
    with pytest.raises(NoEdit, match="no function 'h': it has f, g"):
        generated(source, F + G, functions=("h",))
    once = generated(source, F + G, functions=("g",))
    assert "// CHECK-LABEL: @f\n// CHECK: ret\nint f" in once
    assert "--function g`" in once
    assert regenerated(once, F + G.replace("0", "1")) == once.replace("ret i32 0", "ret i32 1")
    assert "--function g --function f`" in generated(once, F + G, functions=("f",))


def test_a_function_goes_on_using_the_variables_of_those_that_stay():
    text = (F + G).replace(") {", ") #3 {") + "attributes #3 = { cold }\n"
    checks = generated("", text)
    assert generated(checks, text.replace("i32 0", "i32 1", 1).replace("i32 1", "i32 0"), functions=("g",)) == checks


def test_only_the_prefixes_that_were_asked_for():
    checks = generated("; A: old\n; B: ret\n", sample(F, "A"), sample(F, "B"), prefixes=("A",))
    assert "; B: ret\n" in checks
    assert "old" not in checks
    assert "; B: ret\n" in regenerated(checks, sample(F + G, "A"), sample(F, "B"))


def test_run_lines_share_a_prefix_where_they_agree():
    def runs(second_g):
        return sample(F + G, "CHECK,A"), sample(F.replace("%a", "%0") + second_g, "CHECK,B")

    apart = generated("", *runs(G.replace("0", "1")))
    assert outline(apart) == ["CHECK f", "A g", "B g"]
    together = generated(apart, *runs(G))
    assert outline(together)[:2] == ["CHECK f", "CHECK g"]
    assert [line[:6] for line in together.splitlines()[-2:]] == ["A-NOT:", "B-NOT:"]
    assert generated(together, *runs(G.replace("0", "1"))) == apart


def test_an_unused_prefix_does_not_hide_a_last_line():
    assert not passes(generated("", sample("a\n", "CHECK,UNUSED")), sample("a\nb\n", "CHECK,UNUSED"))


def test_a_function_that_one_run_line_lacks_or_prints_elsewhere():
    assert outline(generated("", sample(F + G, "CHECK,A"), sample(F, "CHECK"))) == ["CHECK f", "A g"]
    assert sorted(outline(generated("", sample(F + G, "CHECK,A"), sample(G + F, "CHECK,B")))) == [
        "A g",
        "B g",
        "CHECK f",
    ]


def test_a_shared_function_may_have_other_attributes_in_each_run():
    def module(number, attribute):
        return F.replace(") {", f") #{number} {{") + f"attributes #{number} = {{ {attribute} }}\n"

    checks = generated("", sample(module(0, "cold"), "CHECK,A"), sample(module(1, "hot"), "CHECK,B"))
    assert outline(checks)[0] == "CHECK f"
    assert not passes(checks, sample(module(0, "hot"), "CHECK,A"))


@pytest.mark.parametrize(
    ("lines", "pattern"),
    [
        (["%b = add i32 %a, 288", "%b = add i32 %a, 320"], "add i32 [[A]], {{288|320}}{{$}}"),
        (["%b = add i32 %a, 1", "%b = add nuw i32 %a, 1", "%b = add nsw i32 %a, 1"], "add {{(nuw |nsw )?}}i32"),
        (["%b = add i32 %a, 1", "%b = or i32 %a, 1"], "= {{add|or}} i32"),
        (["call void @h()", "tail call void @h() #2"], "{{(tail )?}}call void @h(){{( #[0-9]+)?}}{{$}}"),
    ],
)
def test_lanes_that_differ_in_a_token(lines, pattern):
    assert pattern in generated("", *(function("f", line) for line in lines))


@pytest.mark.parametrize(
    "bodies",
    [
        (["ret i32 0"], ["fence seq_cst", "ret i32 0"]),
        (["%b = add i32 %a, 1"], ["%b = shl i32 %a, 2"]),
        (["%b = add i32 %a, 1", "ret i32 %a"], ["%b = add i32 %a, 1", "ret i32 %b"]),
        (["%b = add i32 %a, 1"], ["%b = add i32 1, 1"]),
        (["call void @x()", "call void @y()"], ["call void @y()", "call void @x()"]),
    ],
)
def test_lanes_that_differ_in_shape(bodies):
    lanes = [sample(G + function("f", *body), label=label) for body, label in zip(bodies, ("old", "new"), strict=True)]
    with pytest.raises(ShapesDiffer, match="the function 'f' differs in shape between old and new"):
        generated("", *lanes)


def test_lanes_that_print_text():
    assert "{{^}}{{mi300|navi}}: size {{288|320}}{{$}}" in generated("", "mi300: size 288\n", "navi: size 320\n")
    with pytest.raises(ShapesDiffer, match="one has 'all done' where the other has '2 left'"):
        generated("", "all done\n", "2 left\n")


def test_one_lane_may_have_two_metadata_nodes_where_the_other_has_one():
    lanes = [function("f", "call void @h(), !dbg !1", f"ret i32 0, !dbg !{number}") for number in (1, 2)]
    assert "[[DBG1:" in generated("", *lanes)


def test_regenerating_on_one_lane_keeps_what_holds_on_the_other():
    def lane(size, result):
        return function("f", f"%b = add i32 %a, {size}", f"ret i32 {result}")

    checks = generated("", lane(288, 0), lane(320, 0)).replace("CHECK-NEXT:    ret", "why\nCHECK-NEXT:    ret")
    checks = (
        checks.replace("why", "; why").replace("NOTE", "; NOTE").replace("CHECK", "; CHECK").replace("\n\n", "\n;\n")
    )
    assert regenerated(checks, lane(288, 0)) == checks
    assert regenerated(checks, lane(288, 1)) == checks.replace("ret i32 0", "ret i32 1")
    assert "320" not in generated(checks, lane(288, 0))


def test_functions_come_and_go():
    only_f, both = (generated("int f() {}\nint g() {}\n", text, name="a.c") for text in (F, F + G))
    assert regenerated(only_f, F + G) == both
    assert regenerated(both, F) == only_f


def test_a_function_that_is_gone_gets_a_warning():
    (caution,) = regenerate(generated("", F + G).encode(), [sample(G)], Checkout()).cautions
    assert caution == (2, "the output no longer has this function, so its checks were removed")


def test_checks_outside_the_functions_that_were_written_by_hand():
    output = F + "declare void @llvm.trap()\n"
    by_hand = "; CHECK: declare void @llvm.trap\n"
    assert regenerated(generated("", output, name="a.ll") + by_hand, output.replace("0", "1")).endswith(by_hand)
    assert generated("; CHECK-LABEL: @f\n" + by_hand, output, functions=("f",)).endswith(by_hand)


def test_an_implicit_check_not_is_obeyed():
    def run(*instructions):
        return sample(function("f", *instructions, "ret i32 0"), implicit_not=[b"{{alloca|mul}}"])

    with pytest.raises(NoEdit, match=r"what --implicit-check-not=.* forbids"):
        generated("", run("%p = alloca i32"))
    checks = generated("CHECK: alloca\n", run("%p = alloca i32"))
    assert "alloca i64" in regenerated(checks, run("%p = alloca i64"))
    with pytest.raises(NoEdit, match="forbids"):
        regenerated(checks, run("%p = alloca i32", "%q = alloca i32"))


def test_a_not_that_is_replaced_gets_a_warning():
    source = b"CHECK-LABEL: @f\nCHECK-NOT: mul\nCHECK: ret\n"
    assert [caution.line for caution in generate(source, [sample(F)], Request(), Checkout()).cautions] == [2]


def test_a_hand_written_not_stays_and_is_obeyed():
    source = "; CHECK-LABEL: @f\n; CHECK-NOT: mul\n; CHECK: ret\n; CHECK-NOT: @dead\n"
    assert generated(source, F).endswith("; CHECK-NOT: @dead\n")
    with pytest.raises(NoEdit, match="what this -NOT forbids") as refusal:
        generated(source, function("f", "%b = mul i32 %a, 2", "ret i32 %b"))
    assert refusal.value.line == 2


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("CHECK: regs [[#<=64]]\n", "a bound"),
        ("int a;\rCHECK: x\rint b;", "carriage return"),
        ("CHECK_NEXT: a", "misspelled"),
        ('// RUN: cc\nputs("// CHECK: a"); f();', "without the code after it"),
        ("// RUN: cc\n/*\n * CHECK: a */ f();", "without the code after it"),
    ],
)
def test_files_that_are_left_alone(source, reason):
    with pytest.raises(NoEdit, match=reason):
        generated(source, "regs 3\n")


LLVMS = """\
; NOTE: Assertions have been autogenerated by utils/update_test_checks.py
; RUN: opt -S %s | FileCheck %s

define i32 @f(i32 %a) {
; CHECK-LABEL: @f(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    [[P:%.*]] = alloca [[STRUCT_S:%.*]], align 4
; CHECK-NEXT:    [[TMP0:%.*]] = add i32 [[A:%.*]], 1
; CHECK-NEXT:    br label [[EXIT:%.*]]
; CHECK:       exit:
; CHECK-NEXT:    [[TMP1:%.*]] = shl i32 [[TMP0]], 1
; CHECK-NEXT:    ret i32 [[TMP1]]
;
  ret i32 0
}
"""
LLVMS_OUTPUT = """\
%struct.S = type { i32 }
@g = global i32 0

define i32 @f(i32 %a) #0 {
entry:
  %p = alloca %struct.S, align 4
  %0 = add i32 %a, 1
  br label %exit

exit:                                             ; preds = %entry
  %1 = shl i32 %0, 1
  ret i32 %1
}

define void @made_by_the_pass() {
  ret void
}

attributes #0 = { cold }
"""


@pytest.mark.parametrize(
    "header",
    [
        "@f(",
        "define {{[^@]+}}@f\n; CHECK-SAME: (i32 [[A:%.*]]) #[[ATTR0:[0-9]+]] {",
        "define i32 @f(\n; CHECK-SAME: i32 [[A:%.*]]) #[[ATTR0:[0-9]+]] {",
    ],
)
def test_a_file_of_llvms_keeps_its_names_and_layout(header):
    checks = LLVMS.replace("LABEL: @f(", f"LABEL: {header}")
    if "SAME" in header:
        checks = checks.replace("add i32 [[A:%.*]]", "add i32 [[A]]")
    assert generated(checks, LLVMS_OUTPUT) == checks
    new = LLVMS_OUTPUT.replace("%1", "%2").replace("  %2 = shl i32 %0", "  %1 = freeze i32 %0\n  %2 = shl nuw i32 %1")
    assert changed_lines(checks, regenerated(checks, new)) == [
        "+ ; CHECK-NEXT:    [[TMP2:%.*]] = freeze i32 [[TMP0]]",
        "- ; CHECK-NEXT:    [[TMP1:%.*]] = shl i32 [[TMP0]], 1",
        "+ ; CHECK-NEXT:    [[TMP1:%.*]] = shl nuw i32 [[TMP2]], 1",
    ]


def test_a_new_label_in_a_file_of_llvms_does_not_match_a_call():
    output = LLVMS_OUTPUT.replace("  br label", "  call i32 @g(i32 0)\n  br label").split("define void")[0] + G
    assert "; CHECK-LABEL: define {{[^@]+}}@g(\n" in regenerated(LLVMS + G, output)


def test_prefixes_that_overlap_in_a_ring():
    with pytest.raises(ShapesDiffer, match="no choice of prefixes"):
        generated("", sample(F, "A,B"), sample(F, "B,C"), sample(F, "C,A"))


def test_llvms_assembly_checks_keep_their_expressions_and_their_shared_prefix():
    checks = """\
; NOTE: Assertions have been autogenerated by utils/update_llc_test_checks.py
define i32 @f() {
; CHECK-LABEL: f:
; CHECK:       # %bb.0:
; CHECK-NEXT:    movl {{[0-9]+}}(%esp), %eax
; CHECK-NEXT:    addl $1, %eax
; CHECK-NEXT:    ret{{[l|q]}}
  ret i32 0
}
"""

    def run(prefixes, offset, size):
        body = f"# %bb.0:\n\tmovl\t{offset}(%esp), %eax\n\taddl\t$2, %eax\n\tret{size}\n.Lfunc_end0:\n"
        return sample(f"\t.globl\tf\nf:   # @f\n\t.cfi_startproc\n{body}", prefixes, allow_unused_prefixes=True)

    assert regenerated(checks, run("CHECK,X86", 4, "l"), run("CHECK,X64", 8, "q")) == checks.replace("$1", "$2")


def test_llvms_list_of_unused_prefixes_comes_and_goes():
    def runs(constant):
        return sample(LLVMS_OUTPUT, "CHECK,X"), sample(LLVMS_OUTPUT.replace("%a, 1", f"%a, {constant}"), "CHECK,Y")

    shared = regenerated(LLVMS, *runs(1))
    assert shared.startswith(LLVMS + ";; NOTE: These prefixes are unused")
    assert shared.endswith("; X: {{.*}}\n; Y: {{.*}}\n")
    apart = regenerated(shared, *runs(2))
    assert outline(apart)[2:5] == ["X f", "; X:       exit:", "Y f"]
    assert apart.endswith("; CHECK: {{.*}}\n")
    assert "X: {{.*}}" not in apart


def test_which_notes_mean_regenerate():
    assert is_generated(b"; A licence\n" + LLVMS.encode())
    assert not is_generated(LLVMS.replace("checks.py", "checks.py UTC_ARGS: --filter call").encode())
    assert not is_generated(LLVMS.replace("update_test", "update_mir_test").encode())
    assert not is_generated(b"RUN: split-file %s %t\n#--- a.ll\n" + LLVMS.encode())


def test_the_command(tmp_path):
    done = ours(case("", F + G, "--generate", "--function=g"), tmp_path)
    checks = (tmp_path / "c").read_bytes()
    assert done.code == 0
    assert "+CHECK-LABEL: define i32 @g(" in done.text
    assert b"@f" not in checks
    assert ours(case(checks, F + function("g", "%b = add i32 %a, 1", "ret i32 %b"), "--update"), tmp_path).code == 0
    assert b"ret i32 [[B]]{{$}}" in (tmp_path / "c").read_bytes()
    refused = ours(case(checks, "", "--generate"), tmp_path)
    assert (refused.code, (tmp_path / "c").read_bytes()) == (1, checks)
    assert "printed nothing" in refused.text
    assert "needs --generate" in ours(case(checks, F, "--style=text"), tmp_path).text
