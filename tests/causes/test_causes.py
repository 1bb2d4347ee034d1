"""Which failures share a cause, and what it is called. Each table is one real run."""

import re
import shlex

from hypothesis import given
from hypothesis import strategies as st

from pylit.causes import cause_of
from pylit.model import test as model
from pylit.model.outcome import FAIL, Attempt, Command, Outcome, Step
from tests.causes.support import causes
from tests.support import pylit, run, tool, verdicts, write

LIT_CFG = """import lit.formats
config.name, config.suffixes, config.test_format = "s", [".test"], lit.formats.ShTest()
"""


def check(pattern, *lines, then=""):
    return f"RUN: printf '%%s\\n' {shlex.join(lines).replace('%', '%%')} | FileCheck %s\nCHECK: {pattern}\n{then}"


def fails(stderr, end="exit 1", rest=""):
    return f"RUN: sh -c {shlex.quote(f'printf {shlex.quote(stderr)} >&2; {end}')} {rest}\nCHECK: x\n"


def crashes(stderr, signal="SEGV", rest=""):
    return fails(stderr, f"kill -{signal} $$", rest)


def stack(*functions):
    frames = ["llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)", "(/lib/libc.so.6+0x3c050)", *functions]
    return "Stack dump:\\n" + "".join(f" #{n} 0x00007f5{n} {frame}\\n" for n, frame in enumerate(frames))


# For each cause: what `triage` calls it, and the tests that have it.
CHECKS = [
    ("`257` became `288`", check("a: size 257", "a: size 288"), check("257", "288"), check("x 257,", "b", "x 288,")),
    (
        "`7` became `8`",
        check("mul i32 %a, 7", "mul i32 %a, 8"),
        check("{{^}}mul i32 {{%.}}, 7{{$}}", "mul i32 %b, 8"),
        check("imul eax, 7{{( #.*)?$}}", "imul eax, 8 # imm"),
    ),
    ("`align` is new", check("load i32{{$}}", "load i32, align 4"), check("load i8 {", "load i8 align 1 {")),
    ("`257` became `320`", check("a: size 257", "a: size 320")),
    ("`add` became `mul`", check("op add", "op mul")),
    (
        "`nuw` is new",
        check("getelementptr inbounds %struct.a", "%4 = getelementptr inbounds nuw %struct.a, ptr %3"),
        check("%5 = add i32 %first, 1", "%6 = add nuw i32 %first, 1"),
    ),
    ("`nsw` is new", check("add i32 %a, 1", "add nsw i32 %a, 1")),
    (
        "`common` is gone",
        check("@a = common global", "@a = global i32 0"),
        check("@b = common constant", "@b = constant"),
    ),
    (
        "`dso_local` is new",
        check("define void @f()", "define dso_local void @f()"),
        check("define i8* @go(i32 %a)", "define dso_local ptr @go(i32 noundef %a)"),
    ),
    (
        "typed pointers became `ptr`",
        check("store i32 1, i32* %a", "store i32 1, ptr %a"),
        check("call void @use(%struct.S** %b)", "call void @use(ptr noundef %b)"),
        check("bitcast i32* %a to i8*", "ret ptr %a"),
    ),
    ("`%` values have other names or numbers", check("ret i32 %5", "ret i32 %7"), check("ret i8 %a", "ret i8 %b")),
    (
        "`%` values that had numbers now have names",
        check("ret i32 %{{[0-9]+}}", "ret i32 %sum"),
        check("neg i8 %[[V:[0-9]+]]", "neg i8 %all"),
    ),
    ("`!` metadata is numbered differently", check("ret, !dbg !3", "ret, !dbg !4"), check("loop !1", "loop !7")),
    ("`.L` labels are numbered differently", check("jmp .LBB0_1", "jmp .LBB0_2"), check("je .Ltmp1", "je .Ltmp4")),
    (
        "other registers are used",
        check("v_mov_b32 v1, 0", "v_mov_b32 v3, 0"),
        check("push r4", "push r5"),
        check("pushq %rbp", "pushq %rax"),
        check("mov eax, 1", "mov r8d, 1"),
        check("addps %xmm1", "addps %xmm2"),
    ),
    ("`xmm0` became `ymm0`", check("vaddps %xmm0", "vaddps %ymm0")),
    (
        'nothing is like `"-target-feature" "-mte"`',
        check('"-target-feature" "-mte"', '"-target-feature" "-fmv" "-o" "aarch64-mte.o"'),
        check('"-target-feature" "-mte"', '"-target-feature" "-fmv" "-o" /tmp/out/aarch64-mte-82343c.o'),
    ),
    ("nothing is like `-fdwarf-exceptions`", check("-fdwarf-exceptions", '"-cc1" "windows-exceptions.cpp"')),
    ("`lib` became `lib64`", check('"/usr/lib/crt1.o"', '"/usr/lib64/crt1.o"')),
    (
        'the line `"mangledName": "...",` is new',
        check("{", "{", '"mangledName": "_Z1fv",', "type", then="CHECK-NEXT: type"),
        check("{", "{", '"mangledName": "main",', "type", then="CHECK-NEXT: type"),
    ),
    ("`z10` became `z196`", check('"-target-cpu" "z10"', '"-target-cpu" "z196"')),
    (
        "a variable of the checks does not have the value that it captured",
        check("load [[R:r.]]", "load r1", "use r2", then="CHECK: use [[R]]"),
        check("load [[R:r.]]", "load r3", "use r4", then="CHECK: use [[R]]"),
    ),
    (
        "the white space before `[` is gone",
        check("var int [2]", "var int[2]"),
        check("type char [10]", "type char[10]"),
    ),
    ("the white space after `,` is new", check("call(one,two)", "call(one, two)")),
    ("`4` became `8`", check("add x0, x0, #4", "add x0, x0, #8")),
    ("line or column numbers differ", check("a.c:3:1: warning", "a.c:4:1: warning"), check("line: 7", "line: 9")),
    (
        "the number after `spills:` is out of bounds",
        check("spills: [[#<=4]]", "spills: 5"),
        check("spills: [[#<=0]]", "spills: 12"),
    ),
    (
        "nothing is like `call void @...()`",
        check("call void @f()", "ret"),
        check("call void @g()", "call void @open()"),
    ),
    ("nothing is like `vzeroupper`", check("vzeroupper", "ret")),
    ("`alpha` has moved", check("beta", "alpha", "beta", then="CHECK: alpha")),
    ("`spill` occurs, but is forbidden", check("f:", "f:", "spill 1", then="CHECK-NOT: spill")),
    (
        "the line `s_nop N` is new",
        check("f:", "f:", "s_nop 0", "ret", then="CHECK-NEXT: ret"),
        check("g:", "g:", "s_nop 1", "end", then="CHECK-NEXT: end"),
    ),
    (
        "`10` became `11`",
        "RUN: echo width 10 > %t\nRUN: echo width 11 | diff %t -",
        "RUN: echo depth 10 > %t\nRUN: echo depth 11 | diff -u %t -",
        "RUN: echo depth 10 > %t\nRUN: echo depth 11 | /usr/bin/diff %t -",
    ),
    ("FileCheck error: '<stdin>' is empty.", "RUN: true | FileCheck %s\nCHECK: a"),
    ("`FileCheck` passed, but is expected to fail", "RUN: echo a | not FileCheck %s\nCHECK: a"),
]
TOOLS = [
    (
        "error: cannot convert '...' to '...'",
        fails("/a b/x.c:3:1: error: cannot convert 'int' to 'S' (aka 'struct T')\\n"),
        fails("warning: w\\ny.cc:70:2: error: cannot convert 'A<char *>' to 'long'; did you mean 'z'?\\n"),
        fails("z.c:1:1: error: cannot convert 'a' to 'b'\\n", rest="| FileCheck %s"),
        fails("z.c:1:1: error: cannot convert 'a' to 'b'\\n", rest="2>&1 | FileCheck %s"),
        fails("z.c:1:1: error: cannot convert 'a' to 'b'\\n", rest="2> %t"),
    ),
    ("error: unknown argument: '-fa'", fails("cc-19: error: unknown argument: '-fa'")),
    ("error: unknown argument: '-fb'", fails("cc-22: error: unknown argument: '-fb'")),
    ("error: expected ';'", fails("a.c:1:1: error: expected ';'")),
    ("error: expected ')'", fails("a.c:1:1: error: expected ')'")),
    (
        "error: undefined symbol ...",
        fails("ld.lld: error: undefined symbol: foo"),
        fails("ld.lld: error: undefined symbol: ns::bar(int)"),
    ),
    (
        "error: cannot open ... and/or ...",
        fails("error: cannot open /a/b/c.o and/or x.h"),
        fails("error: cannot open lib/d.a and/or ../inc/y"),
    ),
    (
        "-Wvla is an error",
        fails("a.c:1:1: error: variable length array used [-Werror,-Wvla]"),
        fails("b.c:1:1: error: ISO C90 forbids array 'x' [-Werror=vla]"),
    ),
    (
        "error: too many registers in kernel ...",
        fails("error: too many registers in kernel alpha"),
        fails("error: too many registers in kernel beta"),
    ),
    ("it gave up", fails("a.c:1:1: warning: w\\n  int a;\\n1 warning generated.\\nit gave up"), fails("it gave up")),
    ("`false` failed with exit code 1", "RUN: false a", "RUN: env A=1 false b"),
    ("`sh` failed with exit code 3", fails("", "exit 3")),
    ("`grep one` failed with exit code 1", "RUN: echo a | grep -q one"),
    ("`grep two` failed with exit code 1", "RUN: echo a | grep two"),
    ("`true` succeeded, but is expected to fail", "RUN: not true"),
    ("`true` did not crash, but is expected to", "RUN: not --crash true"),
    ("absent-cc: command not found on the test's PATH", "RUN: absent-cc a", "RUN: not absent-cc | FileCheck %s"),
    ("absent-ld: command not found on the test's PATH", "RUN: absent-ld"),
]
CRASHES = [
    (
        "SIGSEGV in `sh`",
        crashes(""),
        crashes("", rest="| FileCheck %s"),
        crashes("", "SEGV").replace("RUN: ", "RUN: not "),
        fails("", "echo y; exit 139", rest="| FileCheck %s"),
    ),
    ("SIGBUS in `sh`", crashes("", "BUS")),
    (
        "SIGSEGV in fold < run",
        crashes(stack("fold(int) (/a/opt+0x12)", "(anonymous namespace)::run() /src/a.cpp:3:1", "first()")),
        crashes(stack("fold(int) (/b/opt+0x99)", "(anonymous namespace)::run() /ci/a.cpp:9:1", "second()")),
    ),
    ("SIGSEGV in spill < run", crashes(stack("spill(int) (/a/opt+0x12)", "run()"))),
    (
        "Assertion `N > 0' failed",
        crashes("opt: /a/x.cpp:10: void f(): Assertion `N > 0' failed.\\n" + stack("f()"), "ABRT"),
        fails("opt: /b/x.cpp:12: void f(): Assertion `N > 0' failed.\\n" + stack("g()")),
    ),
    ("SIGABRT: Assertion `N > 1' failed", crashes("opt: x.cpp:10: void f(): Assertion `N > 1' failed.", "ABRT")),
    (
        "Cannot select: tN: ... = bswap tN",
        crashes("LLVM ERROR: Cannot select: t5: i32 = bswap t4\\n", "ABRT"),
        fails("fatal error: error in backend: Cannot select: t17: i64 = bswap t9\\nStack dump:\\n", "exit 70"),
    ),
    (
        "AddressSanitizer: heap-use-after-free in use",
        fails("==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x60\\n    #0 0x4f in use /a.c:3:1\\n"),
    ),
]
OTHERS = [("the test passed, but is expected to fail", "RUN: true\nXFAIL: *", "XFAIL: *\nRUN: true")]


def assert_causes(root, kinds_and_tables, *flags):
    """Runs the tests of the tables. Each row must come out as one cause, with just its own tests."""
    rows = [(kind, row) for kind, table in kinds_and_tables for row in table]
    expected = []
    for number, (kind, (summary, *tests)) in enumerate(rows):
        files = {f"{number}-{index}.test": text for index, text in enumerate(tests)}
        write(root, files)
        expected.append((list(files), kind, summary))
    pylit(root, ".", "-q", *flags)
    found = [(sorted(test["id"] for test in cause["tests"]), cause["kind"], cause["summary"]) for cause in causes(root)]
    differences = [f"found {each}" for each in found if each not in expected]
    differences += [f"expected {each}" for each in expected if each not in found]
    assert not differences, "\n".join(differences)


def test_what_is_particular_to_a_test_splits_no_cause_and_two_changes_share_none(tmp_path):
    assert_causes(tmp_path, [("check", CHECKS), ("tool", TOOLS), ("crash", CRASHES), ("other", OTHERS)])


def test_a_timeout_blames_the_first_program_that_still_ran(tmp_path):
    slow = [("`sleep` ran out of time", "RUN: sleep 9", "RUN: true | sleep 8 | FileCheck %s\nCHECK: a")]
    assert_causes(tmp_path, [("timeout", slow)], "--timeout=1", "-j2")


def test_under_bash_the_output_tells_of_the_tool(tmp_path):
    write(tmp_path, {"pylit.toml": 'shell = "bash"'})
    tools = [("error: no target", fails("cc: error: no target\\n", rest="| FileCheck %s"), fails("error: no target"))]
    tools.append(("`false` failed with exit code 1", "RUN: true\nRUN: false | FileCheck %s\nCHECK: a", "RUN: false"))
    crash = [("SIGSEGV in `sh`", crashes("", rest="| FileCheck %s"), crashes("", rest="| cat"))]
    tools.append(("`sh` failed with exit code 3", fails("", "echo y; exit 3", rest="| FileCheck %s")))
    diffs = [row for row in CHECKS if row[0] == "`10` became `11`"]
    assert_causes(tmp_path, [("check", CHECKS[:1] + diffs), ("tool", tools), ("crash", crash)])
    assert "allow-empty" not in pylit(tmp_path, ".", "-v").stdout


def test_noting_how_a_pipe_ended_changes_no_verdict_under_bash(tmp_path, lit):
    lines = [
        "set -e; false; true",
        "trap 'exit 0' EXIT; false",
        "trap 'exit 3' EXIT; true",
        "trap 'exit 3' ERR; false; true",
        "echo 'open",
        'echo "open',
        "grep -q . <<END",
        "set -uC; IFS=x; false | true",
        "set +o pipefail; false | true",
    ]
    write(tmp_path, {f"{number}.test": f"RUN: {line}" for number, line in enumerate(lines)})
    write(tmp_path, {"lit.cfg": LIT_CFG.replace("ShTest()", "ShTest(True, force_execute_external=True)")})
    theirs = verdicts(run([lit, "."], tmp_path).stdout)
    assert (len(theirs), set(theirs.values())) == (len(lines), {"PASS", "FAIL"})
    assert verdicts(pylit(tmp_path, ".").stdout) == theirs


def test_without_pipefail_an_error_may_be_what_the_test_checks(tmp_path):
    write(tmp_path, {"lit.cfg": LIT_CFG + "config.pipefail = False"})
    piped = "2>&1 | FileCheck %s"
    checked = [("`1` became `2`", fails("error: x 2", rest=piped).replace("CHECK: x", "CHECK: error: x 1"))]
    assert_causes(tmp_path, [("check", checked), ("crash", [("SIGSEGV in `sh`", crashes("y", rest=piped))])])


def test_llvms_filecheck_gives_the_same_causes(tmp_path, llvm_bin):
    wanted = ("`257` became `320`", "`nuw` is new", "`spill` occurs, but is forbidden", "the line `s_nop N` is new")
    table = [row for row in CHECKS if row[0] in wanted]
    assert_causes(tmp_path, [("check", table)], "--builtin-tools=never", f"--path={llvm_bin}")


def test_a_makefiles_cause_is_in_what_make_printed(tmp_path):
    recipe = "echo 'a.c:1:1: error: no target' >&2; false"
    tool("make", "make")
    write(tmp_path, {f"{name}/Makefile": f"TESTNAME = {name}\nall:\n\t@{recipe}\nclean:\n" for name in "ab"})
    write(tmp_path, {"c/Makefile": "TESTNAME = c\nall: absent\nclean:\n"})
    pylit(tmp_path, ".", "-q")
    cause, makes_own = causes(tmp_path)
    assert "No rule to make target 'absent'" in makes_own["summary"]
    assert (cause["kind"], cause["summary"], len(cause["tests"])) == ("tool", "error: no target", 2)


PIECES = [
    "error: ",
    "a.c:1:2: ",
    "'",
    "`",
    "/",
    "\n",
    " ",
    "\xff",
    "#0 0x1 ",
    "(",
    "Stack dump:\n",
    "- ",
    "+",
    "{{",
    "[[",
    "7",
    "%",
]


@given(
    st.lists(st.sampled_from([*PIECES, "UNREACHABLE executed", "note: scanning from\n", "Aborted\n"])).map("".join),
    st.sampled_from(["tool", "build", "diff", "filecheck"]),
    st.sampled_from([1, 127, 139, -11, -64]),
)
def test_any_output_gives_a_cause_on_one_line(text, role, status):
    printed = text.encode("latin-1")
    step = Step("", False, 0, commands=(Command(("cc",), status, printed, printed, role=role),))
    cause = cause_of(model.Test(model.Suite("s"), "a.c", "/s/a.c"), Outcome(FAIL, (Attempt(FAIL, (step,)),)))
    assert re.fullmatch(r"[0-9a-f]{8}", cause.id)
    assert cause.summary and (cause.summary + cause.headline).isprintable()
