"""`filecheck --update`, and the function under it."""

import os
import re
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from filecheck.arguments import parse_arguments
from filecheck.update import NoEdit, Sample, update
from tests.support import BIN, run, write


def sample(text, flags="", label=""):
    data = text if isinstance(text, bytes) else text.encode()
    return Sample(parse_arguments(flags.split()).options, data, label)


def updated(checks, *inputs, flags="", widen=False):
    samples = [sample(text, flags, f"lane{number}") for number, text in enumerate(inputs, 1)]
    return update(checks.encode(), samples, widen).text.decode()


def lines(text):
    return text.replace(" / ", "\n") + "\n"


# The checks, the input, the checks afterwards, and flags.
EDITS = {
    "a number": ("// CHECK: Size:257 args: 5", "Size:288 args: 5", "// CHECK: Size:288 args: 5"),
    "a longer number": ("CHECK: size 28 bytes", "size 288 bytes", "CHECK: size 288 bytes"),
    "a word": ("CHECK: mode: fast", "mode: slow", "CHECK: mode: slow"),
    "a number that fills its line": ("CHECK: 257", "288", "CHECK: 288"),
    "alignment": ("\t;  CHECK:  \tmov   r1,\t4  ", "mov r1, 8", "\t;  CHECK:  \tmov   r1,\t8  "),
    "expressions and variables": (
        "CHECK: [[X:%[0-9]+]] = load i32, i32* {{%.*}}, align 4 / CHECK: ret i32 [[X]]",
        "%3 = load i32, ptr %p, align 8 / ret i32 %3",
        "CHECK: [[X:%[0-9]+]] = load i32, ptr {{%.*}}, align 8 / CHECK: ret i32 [[X]]",
    ),
    "numeric variables": (
        "CHECK: base [[#N:]] / CHECK: next [[#N+1]] of 4",
        "base 7 / next 3 of 9 / next 8 of 6",
        "CHECK: base [[#N:]] / CHECK: next [[#N+1]] of 6",
    ),
    "beside a bound that holds": ("CHECK: wg=257 spills=[[#<=4]]", "wg=288 spills=3", "CHECK: wg=288 spills=[[#<=4]]"),
    "a label": (
        "CHECK-LABEL: define i32 @f( / CHECK: ret i32 1 / CHECK-LABEL: define i32 @g( / CHECK: ret i32 2",
        "define dso_local i32 @f() / ret i32 2 / define dso_local i32 @g() / ret i32 3",
        "CHECK-LABEL: define dso_local i32 @f( / CHECK: ret i32 2 / CHECK-LABEL: define dso_local i32 @g( / "
        "CHECK: ret i32 3",
    ),
    "the line that was meant, not a later one that matches": (
        "CHECK: one / CHECK: size 257 / CHECK: two / CHECK: size 257",
        "one / size 288 / two / size 257",
        "CHECK: one / CHECK: size 288 / CHECK: two / CHECK: size 257",
    ),
    "same, count and dag": (
        "CHECK: f / CHECK-SAME: n=1 / CHECK-COUNT-2: nop 4 / CHECK-DAG: b at 8 / CHECK-DAG: x at 4",
        "f n=2 / nop 8 / nop 8 / x at 4 / b at 16",
        "CHECK: f / CHECK-SAME: n=2 / CHECK-COUNT-2: nop 8 / CHECK-DAG: b at 16 / CHECK-DAG: x at 4",
    ),
    "a gained line": (
        "  # CHECK:      push / # a remark /   # CHECK-NEXT:   ret",
        "push /     nop /  / ret",
        "  # CHECK:      push / # a remark /   # CHECK-NEXT:   nop /   # CHECK-EMPTY: /   # CHECK-NEXT:   ret",
    ),
    "a gained line after code": (
        "f(); // CHECK: one / g(); // CHECK-NEXT: three",
        "one / two / three",
        "f(); // CHECK: one / // CHECK-NEXT: two / g(); // CHECK-NEXT: three",
    ),
    "a lost line": ("CHECK: push / CHECK-NEXT: nop / CHECK-NEXT: ret", "push / ret", "CHECK: push / CHECK-NEXT: ret"),
    "a lost last line": (
        "CHECK: push / CHECK-NEXT: ret / CHECK-NEXT: nop",
        "push / ret",
        "CHECK: push / CHECK-NEXT: ret",
    ),
    "text that would be syntax": (
        "CHECK: one / CHECK-NEXT: two",
        "one / x[[0]] {{y}} RUN: rm */ \\ / two",
        r"CHECK: one / CHECK-NEXT: x{{\[\[}}0]] {{\{\{}}y}} RUN{{:}} rm *{{/}} {{\\}} / CHECK-NEXT: two",
    ),
    "brackets in pairs": ("CHECK: _start:", "0010 <_start>:", "CHECK: <_start>:"),
    "a first word": (
        "CHECK: call i8* @new(",
        "call noalias noundef nonnull ptr @new(",
        "CHECK: call noalias noundef nonnull ptr @new(",
    ),
    "a sigil": ("CHECK: f(i32 %{{.*}})", "f(i32 noundef %a)", "CHECK: f(i32 noundef %{{.*}})"),
    "a last sigil": ("CHECK: f(i32 inreg %", "f(i32 inreg noundef %a)", "CHECK: f(i32 inreg noundef %"),
    "a last bracket": ("CHECK: call @f(a, b)", "call @f(a, b, c)", "CHECK: call @f(a, b, c)"),
    "a closing bracket": ("CHECK: soname (a.so)", "soname: [a.so]", "CHECK: soname: [a.so]"),
    "a number that a bracket ended": ("CHECK: at offset(4)", "at offset 4 more", "CHECK: at offset 4{{ }}"),
    "a number that a comma ends now": ("CHECK: the type is (4)", "the type is 8, 2", "CHECK: the type is 8,"),
    "a number before a last blank": ("CHECK: at offset(4)", "at offset 4 ", "CHECK: at offset 4{{ *$}}"),
    "a lost first word": ("CHECK: .set gap, end-base", "gap = end-base", "CHECK: {{^}}gap = end-base"),
    "a lost column": (
        "CHECK: rows / CHECK-NEXT: 10 SLOT bar 0x0",
        "rows / 10 SLOT bar",
        "CHECK: rows / CHECK-NEXT: 10 SLOT bar{{$}}",
    ),
    "a name before a wildcard": ("CHECK: used @a {{.*}} @b", "used @a, ptr @b", "CHECK: used @a, {{.*}} @b"),
    "one type among similar lines": (
        "CHECK: insert double %k, i32 0 / CHECK: shuffle double %k, i32 zero",
        "insert double %k, i64 0 / shuffle double %k, i32 zero",
        "CHECK: insert double %k, i64 0 / CHECK: shuffle double %k, i32 zero",
    ),
    "a type that a header has too": ("CHECK: ret i64 1", "layout e-i64:64 / ret i32 1", "CHECK: ret i32 1"),
    "a type before a colon": ("CHECK: sizes = array<i64: 1>", "sizes = array<i32: 1>", "CHECK: sizes = array<i32: 1>"),
    "a row of a hex dump": ("CHECK: 2000 0020 0100", "3000 0020 0100 .@..", "CHECK: 3000 0020 0100"),
    "a rule under a heading": ("CHECK: ---- --- -----", "---- --- ---- -----", "CHECK: ---- --- ---- -----"),
    "an opening bracket": ("CHECK: [0x3, 0x4): reg", "(0x3, 0x4): reg", "CHECK: (0x3, 0x4): reg"),
    "new lines in MLIR": (
        "CHECK: %[[X:.*]] = load / CHECK-NEXT: return %[[X]]",
        "%0 = load / %c1 = constant / br %0, %c1, %7, %arg / return %0",
        "CHECK: %[[X:.*]] = load / CHECK-NEXT: %[[C1:.*]] = constant / "
        "CHECK-NEXT: br %[[X]], %[[C1]], %{{[0-9]+}}, %arg / CHECK-NEXT: return %[[X]]",
    ),
    "a new line in another function": (
        "CHECK: [[TMP1:%.*]] = load / CHECK: @g / CHECK-NEXT: ret",
        "%1 = load / } / @g / %2 = add %1 / ret",
        "CHECK: [[TMP1:%.*]] = load / CHECK: @g / CHECK-NEXT: [[TMP2:%.*]] = add %{{[0-9]+}} / CHECK-NEXT: ret",
    ),
    "a new line where values are spelled out": (
        "CHECK: %1 = load / CHECK-NEXT: ret",
        "%1 = load / %2 = add %1 / ret",
        "CHECK: %1 = load / CHECK-NEXT: %2 = add %1 / CHECK-NEXT: ret",
    ),
    "literal": ("CHECK{LITERAL}: m = [[1, 2]]", "m = [[1, 3]]", "CHECK{LITERAL}: m = [[1, 3]]"),
    "one prefix of two": ("A: n 1 / B: n 1", "n 2", "A: n 1 / B: n 2", "--check-prefix=B"),
    "a definition": ("CHECK: [[T]] n 1", "x86 n 2", "CHECK: [[T]] n 2", "-DT=x86"),
    "case": ("CHECK: MOV R1, 4", "mov r1, 8", "CHECK: MOV R1, 8", "--ignore-case"),
    "full lines": ("CHECK: mov r1", "mov r1, r2", "CHECK: mov r1, r2", "--match-full-lines"),
    "strict full lines": (
        "CHECK:f: / CHECK-NEXT:  ret",
        "f: /     nop /   ret",
        "CHECK:f: / CHECK-NEXT:    nop / CHECK-NEXT:  ret",
        "--match-full-lines --strict-whitespace",
    ),
}

# The checks, the input, a part of the reason, and flags.
REFUSALS = {
    "a not": ("CHECK: n 1 / CHECK-NOT: spill / CHECK: end", "n 2 / spill / end", "-NOT"),
    "a way round a not": ("CHECK: n 1 / CHECK-NOT: spill", "n 1 / spill / n 2", "-NOT"),
    "taking in what a not forbids": ("CHECK: mov r1, r2 / CHECK-NOT: slow", "mov slow r1, r2", "-NOT"),
    "an implicit not": ("CHECK: a / CHECK-NEXT: b", "a / spill / b", "-NOT", "--implicit-check-not=spill"),
    "a bound": ("CHECK: k1 scratch=[[#<=0]]", "k1 scratch=8", "bound"),
    "another line that keeps the bound": ("CHECK: k1 scratch=[[#<=0]]", "k2 scratch=0 / k1 scratch=8", "bound"),
    "a bound on the next line": ("CHECK: k / CHECK-NEXT: n [[#<2]] / CHECK-NEXT: e", "k / n 5 / n 1 / e", "bound"),
    "a budget": ("CHECK: [[@EACH]] scratch=[[#<=0]]", "scratch=0 / scratch=8", "bound"),
    "a stale exception": ("CHECK: [[@EACH]] s=[[#<=0]] / CHECK: [[@EXCEPT]] k1 s=[[#<=8]]", "k2 s=0", "budget"),
    "another value in a variable": ("CHECK: def [[X:r[0-9]]] / CHECK: use [[X]]", "def r1 / use r2", "close enough"),
    "plain text for a variable": (
        "CHECK: def [[X:r[0-9]]] / CHECK-NEXT: use [[X]] / CHECK-NEXT: ret",
        "def r1 / use r2 / ret",
        "variables or expressions",
    ),
    "variables that a looser neighbour outlives": (
        "CHECK: top / CHECK-NEXT: .long / CHECK-NEXT: nop / CHECK-NEXT: set [[GAP:L.*]] / CHECK-NEXT: .long [[GAP]] / "
        "CHECK-NEXT: end / CHECK-NEXT: x / CHECK-NEXT: y",
        "top / .long L1 / nop / end / x / y",
        "would accept '.long L2'",
    ),
    "a variable that moves into plain text": (
        "CHECK: def [[X:r.]] / CHECK-NEXT: aa / CHECK-NEXT: bb / CHECK-NEXT: dd / CHECK-NEXT: use [[X]] / "
        "CHECK-NEXT: c",
        "def r1 / use r1 / aa / bb / dd / c",
        "variables or expressions",
    ),
    "an ending that cannot be pinned": ("CHECK{LITERAL}: at offset(4)", "at offset 4", "accept 'at offset 45'"),
    "a path behind an expression": ("CHECK: no '{{(C:)?}}/opts'", "no '/build/a/b/opts'", "path"),
    "an implicit not in a new spelling": (
        "CHECK: load i8* %p",
        "load ptr %p / store ptr %q",
        "new spelling",
        "--implicit-check-not=i8*",
    ),
    "an expression that fails": ("CHECK: size {{[0-9]+}} bytes", "size big bytes", "close enough"),
    "an expression for other text": ("CHECK: sel %{{[0-9]+}}, <8 x i8> 0", "sel %pop, <8 x i8> 0", "close enough"),
    "other text": ("CHECK: hello world", "something else", "close enough"),
    "only punctuation in common": ("CHECK: foo(bar);", "baz(qux);", "close enough"),
    "a number in other text": ("CHECK: 42", "took 17 ms", "close enough"),
    "dropping the value": ("CHECK: result: 42", "result:", "accept 'result: 43' in place of 'result:'"),
    "dropping a word into a wildcard": ("CHECK: clang {{.*}} -fpic", "clang -O2 -c", "close enough"),
    "another function": ("CHECK-LABEL: define void @foo()", "define void @bar()", "close enough"),
    "a sibling function": ("CHECK-LABEL: define void @test1()", "define void @test2()", "close enough"),
    "another node": (
        "CHECK: `-DependentSizedArrayType 0x{{[^ ]*}} 'T [Size]' dependent <col:25, col:30>",
        "|-NonTypeTemplateParmDecl 0x55 <col:22, col:26>",
        "close enough",
    ),
    "a file's name for an option": ('CHECK: "-flto-unit"', '"-c" "lto-unit.c"', "close enough"),
    "another instruction": ("CHECK: = bitcast %struct.S* %x", "%1 = alloca %struct.S, %x", "close enough"),
    "the opposite feature": ('CHECK: "+dotprod"', '"-dotprod"', "close enough"),
    "a dag for its sibling": ("CHECK-DAG: COPY data0 0x0 / CHECK-DAG: COPY data1 0x0", "COPY data1 / COPY data0", ""),
    "a variable cut": ("CHECK: def ![[X:[0-9]]] / CHECK: use ![[X]] = on", "def !1 / use !16 = on", "close enough"),
    "another last instruction": ("CHECK: a / CHECK-NEXT: ret void", "a / call void", "close enough"),
    "another key": ("CHECK: kernel scratch=0", "kernel vgprs=0", "close enough"),
    "a line that is gone": ("CHECK: one / CHECK: two / CHECK: three", "one / three", "close enough"),
    "a last line that changed": ("CHECK: a / CHECK-NEXT: b / CHECK-NEXT: yes", "a / b / nope", "close enough"),
    "output cut short": ("CHECK: a / CHECK-NEXT: b / CHECK-NEXT: c / CHECK-NEXT: d", "a / b", "close enough"),
    "half of the checks": ("CHECK: start / CHECK-NEXT: done", "start", "lost too much"),
    "two candidates": ("CHECK: size 257", "size 300 / size 320", "more than one"),
    "another entry": ("CHECK: Type: NOTE / CHECK-NEXT: n 4", "Type: LOAD / n 4 / Type: PHDR / n 8", "more than one"),
    "a new order": ("CHECK: b 2 x / CHECK: a 1 x", "a 1 x / b 2 x / a 3 x", "out of order"),
    "a name in a new place": ("CHECK: end / CHECK: 10 T begin", "5c T begin / end / 10 T start", "out of order"),
    "other punctuation": ("CHECK: a / CHECK-NEXT: ...", "a / key: value", "close enough"),
    "a line that its neighbour took": ("CHECK: n: / CHECK-NEXT: n: x / CHECK-NEXT: n: y", "n: x / n: y", "order"),
    "a crash": ("CHECK: size 257", "size 288 / Stack dump:", "crash"),
    "an error": ("CHECK: size 257", "size 288 / a.c:1:2: error: no such type", "error"),
    "bad news": ("CHECK: test result: PASS", "test result: FAIL", "expect 'FAIL'"),
    "not a number": ("CHECK: the sum is 1.5", "the sum is nan", "expect 'nan'"),
    "a count of errors": ("CHECK: errors: 0", "errors: 3", "no longer 0"),
    "an exit code": ("CHECK: child exit code: 0", "child exit code: 139", "exit code that is no longer 0"),
    "a gained failure": ("CHECK: a / CHECK-NEXT: b", "a / mismatch at 3 / b", "expect 'mismatch'"),
    "a lost success": ("CHECK: a / CHECK-NEXT: PASSED / CHECK-NEXT: b", "a / b", "no longer expect"),
    "garbage": ("CHECK: the name is abc", "the name is ab\udcff\udcfe", "not text"),
    "a path": ("CHECK: a / CHECK-NEXT: b", "a / wrote /home/me/a.o / b", "path"),
    "an address": ("CHECK: buffer at 0x1000", "buffer at 0x7ffd1c2a9b40", "address"),
    "deleting code": ("CHECK: a / f(); // CHECK-NEXT: nop / CHECK-NEXT: c", "a / c", "stand alone"),
    "moving @LINE": ("CHECK: a / CHECK-NEXT: at [[@LINE]]", "a / new / at 2", "@LINE"),
    "new alternatives unasked": ("CHECK: size {{288|320}}", "size 352", "--widen"),
}  # fmt: skip


@pytest.mark.parametrize("name", EDITS)
def test_edit(name):
    checks, text, expected, flags = (*EDITS[name], "")[:4]
    assert updated(lines(checks), lines(text), flags=flags) == lines(expected)


def test_llvm_accepts_every_edit(llvm_bin, tmp_path):
    for name, (_, text, expected, *flags) in EDITS.items():
        if "bound" not in name:
            write(tmp_path, {"checks": lines(expected).encode()})
            done = run([llvm_bin / "FileCheck", "checks", *" ".join(flags).split()], tmp_path, input=lines(text))
            assert done.returncode == 0, (name, done.stderr)


@pytest.mark.parametrize("name", REFUSALS)
def test_refusal(name):
    checks, text, reason, flags = (*REFUSALS[name], "")[:4]
    with pytest.raises(NoEdit) as refusal:
        updated(lines(checks), lines(text).encode(errors="surrogateescape"), flags=flags)
    assert reason in refusal.value.reason


EXAMPLE = re.compile(r"check:  (.*)\n((?: *input:  .*\n)+) *result: (.*)")
MODULES = sorted(Path(update.__code__.co_filename).parent.glob("*.py"))


@pytest.mark.parametrize("module", [each for each in MODULES if "check:  " in each.read_text()], ids=lambda p: p.stem)
def test_the_examples_in_the_docstrings_are_true(module):
    source = module.read_text()
    examples = EXAMPLE.findall(source)
    assert len(examples) == source.count("check:  ")
    for checks, input_lines, result in examples:
        inputs = map(lines, re.findall("input:  (.*)", input_lines))
        if result.startswith("refused"):
            with pytest.raises(NoEdit):
                updated(lines(checks), *inputs)
        else:
            assert updated(lines(checks), *inputs) == lines(result)


def test_line_ends_and_other_bytes_stay():
    old = b"\xef\xbb\xbf// caf\xe9\r\n// CHECK: n 1\r\n// CHECK-NEXT: end"
    new = b"\xef\xbb\xbf// caf\xe9\r\n// CHECK: n 2\r\n// CHECK-NEXT: more\r\n// CHECK-NEXT: end"
    assert update(old, [sample("n 2\r\nmore\r\nend\r\n")]).text == new


def test_the_python_dialect_keeps_its_expressions():
    assert (
        updated("CHECK: %{{\\d+}} = add 1\n", "%12   = add 2\n", flags="--dialect=python")
        == "CHECK: %{{\\d+}} = add 2\n"
    )


@pytest.mark.parametrize(
    ("checks", "inputs", "expected"),
    [
        ("CHECK: Size:257 n:5", ["Size:288 n:5", "Size:320 n:5"], "CHECK: Size:{{288|320}} n:5"),
        ("CHECK: Size:257 n:5", ["Size:257 n:6", "Size:320 n:6"], "CHECK: Size:{{257|320}} n:6"),
        ("CHECK: t = 1.5", ["t = 2.5", "t = 3.25"], r"CHECK: t = {{2\.5|3\.25}}"),
        ("CHECK: v = {1, 2}", ["v = {3, 2}", "v = {4, 2}"], r"CHECK: v = {{\{3|\{4}}, 2}"),
        ("CHECK: define i32 @f", ["define i32 @f", "define weak i32 @f"], "CHECK: define {{(weak )?}}i32 @f"),
        ("CHECK: at offset(4)", ["at offset(4)", "at offset 4"], r"CHECK: at offset{{\(| }}4{{\)|$}}"),
        (
            "CHECK: [[A:%.*]] = load / CHECK-NEXT: ret",
            ["%1 = load / use %1, 4 / ret", "%x = load / use %x, 8 / ret"],
            "CHECK: [[A:%.*]] = load / CHECK-NEXT: use [[A]], {{4|8}} / CHECK-NEXT: ret",
        ),
        ("CHECK: size {{288|320}}", ["size 288", "size 352"], "CHECK: size {{288|320|352}}"),
        (
            "CHECK: a / CHECK-NEXT: b",
            ["a / n 1 / b", "a / n 2 / b"],
            "CHECK: a / CHECK-NEXT: n {{1|2}} / CHECK-NEXT: b",
        ),
    ],
)
def test_inputs_that_differ_get_alternatives(checks, inputs, expected):
    assert updated(lines(checks), *map(lines, inputs)) == lines(expected)


def test_inputs_that_use_different_values_in_a_new_line_are_refused():
    checks = lines("CHECK: [[A:%.*]] = one / CHECK-NEXT: [[B:%.*]] = two / CHECK-NEXT: ret")
    with pytest.raises(NoEdit, match="different values"):
        updated(checks, *(lines(f"%1 = one / %2 = two / use %{n} / ret") for n in (1, 2)))


@pytest.mark.parametrize(
    ("checks", "text", "respelled"),
    [
        ("CHECK: load i32* %p / CHECK-NOT: store i32* {{.*}}", "load ptr %p", "store ptr {{.*}}"),
        ("CHECK: call i32 @f / CHECK-NOT: call i32 @g", "call noundef i32 @f", "call noundef i32 @g"),
        ("CHECK: size 257 / CHECK-NOT: size 257", "size 288", "size 288"),
        ("CHECK: align 4 / CHECK-NOT: size 4", "align 8 / size 8", None),
        ("CHECK: add i32 %a / CHECK-NOT: mul i32 %b", "add i64 %a / sub i32 %c / mul i64 %b", None),
        ("CHECK: call i32 @f / CHECK-NOT: spill", "call noundef i32 @f", None),
    ],
)
def test_a_not_with_the_old_spelling_gets_a_warning_and_stays(checks, text, respelled):
    edited = update(lines(checks).encode(), [sample(lines(text))])
    assert edited.text.decode().endswith(lines(checks).partition("\n")[2])
    expected = [(2, f"'{respelled}'?")] if respelled else []
    assert [(line, message.rpartition("now ")[2]) for line, message in edited.cautions] == expected


@pytest.mark.parametrize(
    ("checks", "text", "second_match"),
    [
        (
            "CHECK: call fastcc void @f",
            "call void @f() / call void @foo()",
            "line 2 of the input has 'call void @foo()'",
        ),
        ("CHECK-DAG: f(i32 1) / CHECK-DAG: x", "f(i32 2) / x / f(i32 2)", "line 3 of the input has 'f(i32 2)'"),
        ("CHECK: load i8* / CHECK-NEXT: ret", "load ptr / ret / load ptr / nop", None),
        ("CHECK: load i8* [[P:%.]] / CHECK: use [[P]]", "load ptr %a / load ptr %b / use %a", None),
        ("CHECK: load i8* / CHECK: load i8*", "load ptr / load ptr", None),
        ("CHECK: call i32 @f", "call noundef i32 @f / call noundef i32 @f", None),
    ],
)
def test_an_edited_check_that_passes_without_its_line_gets_a_warning(checks, text, second_match):
    cautions = update(lines(checks).encode(), [sample(lines(text))]).cautions
    expected = [(1, second_match)] if second_match else []
    assert [(line, message.partition("since ")[2]) for line, message in cautions] == expected


def test_a_not_of_another_prefix_is_killed_by_the_same_drift():
    samples = [sample("call ptr @f\n", "--check-prefix=ON"), sample("ret\n", "--check-prefix=OFF")]
    assert [each.line for each in update(b"ON: call i8* @f\nOFF-NOT: call i8* @f\n", samples).cautions] == [2]


def test_each_value_has_its_source():
    samples = [sample("size 288\n", label="a"), sample("size 320\n", label="b"), sample("size 288\n", label="c")]
    assert update(b"\nCHECK: size 257\n", samples).choices == [(2, {b"288": ["a", "c"], b"320": ["b"]})]


def test_widen_keeps_the_old_value():
    assert updated("CHECK: size 257\n", "size 288\n", widen=True) == "CHECK: size {{257|288}}\n"
    assert updated("CHECK: size {{257|288}}\n", "size 320\n", widen=True) == "CHECK: size {{257|288|320}}\n"


@pytest.mark.parametrize(("inputs", "widen"), [(["a\nb\n", "a\nnew\nb\n"], False), (["a\nnew\nb\n"], True)])
def test_a_line_cannot_be_optional(inputs, widen):
    with pytest.raises(NoEdit, match="whole line"):
        updated("CHECK: a\nCHECK-NEXT: b\n", *inputs, widen=widen)


TOKENS = st.sampled_from(["mov", "add", "r1", "r2", "4", "16", ",", " ", " ", "[", "{", "}", "]", "*", "\\", ":"])
LINES = st.lists(st.lists(TOKENS, min_size=1, max_size=6).map("".join).filter(str.strip), min_size=1, max_size=5)


@settings(max_examples=50)
@given(LINES, st.data())
def test_llvm_accepts_whatever_is_written(llvm_bin, tmp_path, old, data):
    checks = "".join(f"// CHECK{'-NEXT' * bool(n)}: k{n} {line}\n" for n, line in enumerate(old))
    inputs = [
        "".join(f"k{n} {data.draw(TOKENS) * data.draw(st.booleans())}{line}\n" for n, line in enumerate(old))
        for _ in range(2)
    ]
    try:
        write(tmp_path, {"checks": updated(checks, *inputs).encode()})
    except NoEdit:
        reject()
    for text in inputs:
        assert not subprocess.run([llvm_bin / "FileCheck", tmp_path / "checks"], input=text.encode()).returncode


def filecheck(folder, *args, text):
    return run([BIN / "filecheck", "--update", *args], folder, input=text)


def test_the_command_rewrites_the_file_behind_a_link_and_keeps_its_mode(tmp_path):
    write(tmp_path, {"real.sh": "#!/bin/sh\n# CHECK: size 257\n"})
    (tmp_path / "link").symlink_to("real.sh")
    done = filecheck(tmp_path, "link", text="size 288\n")
    assert done.returncode == 0
    assert dedent("-# CHECK: size 257\n+# CHECK: size 288\n") in done.stderr
    assert (tmp_path / "real.sh").read_text() == "#!/bin/sh\n# CHECK: size 288\n"
    assert (tmp_path / "link").is_symlink() and os.access(tmp_path / "real.sh", os.X_OK)
    assert sorted(os.listdir(tmp_path)) == ["link", "real.sh"]


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [("size 257\nend\n", 0, ""), ("size 288\n", 1, "checks:2: no confident edit"), ("", 2, "is empty")],
)
def test_the_command_leaves_the_file_alone_otherwise(tmp_path, text, code, said):
    checks = write(tmp_path, {"checks": "CHECK: size 257\nCHECK: end\n"}) / "checks"
    before = checks.stat()
    done = filecheck(tmp_path, "checks", text=text)
    assert (done.returncode, said in done.stderr) == (code, True)
    assert (checks.stat().st_ino, checks.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_checks_from_a_pipe_cannot_be_updated(tmp_path):
    write(tmp_path, {"input": "size 288\n"})
    done = filecheck(tmp_path, "-", "--input-file=input", text="CHECK: size 257\n")
    assert (done.returncode, "regular file" in done.stderr) == (2, True)
