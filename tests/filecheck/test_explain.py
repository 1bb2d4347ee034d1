"""What a failure says beyond LLVM's messages."""

import random

import pytest

from filecheck import check
from filecheck.render.fuzzy import intended_match
from tests.filecheck.harness import case, ours


def test_the_nearest_miss_is_marked():
    result = check("CHECK: ConstWGSize:{{288|320}} args:5\n", "kernel\nConstWGSize:257 args:5\nend\n")
    assert result.explanation.endswith(
        "help: the nearest miss for check line 1 is input line 2: `257` in place of `288|320`\n"
        "   check | ConstWGSize:{{288|320}} args:5\n"
        "         |             ^^^^^^^^^^^\n"
        "       1 | kernel\n"
        "       2 | ConstWGSize:257 args:5\n"
        "         |             ^^^\n"
        "       3 | end\n"
    )


@pytest.mark.parametrize(
    ("checks", "text", "expected"),
    [
        ("CHECK: call @f(i32 %x)", "other\n" * 5000 + "call @f(i32 noundef %x)", "line 5001: `noundef ` is extra"),
        ("CHECK: a = common global 0", "a = global 0", "` common` is lacking"),
        ("CHECK: i8* %{{.*}}, i64 4)", "ptr %p, i64 8)", "`8` in place of `4`"),
        ("CHECK: main:", "0000 <main>:", "`>` is extra"),
        ("CHECK: call i32 @f", "%call = call noundef i32 @f", "` noundef` is extra"),
        ("CHECK: helo", "say hello", "`hello` in place of `helo`"),
        ("CHECK: reg{{[0-9]}}", "regx", "`x` in place of `[0-9]`"),
        ("CHECK: [[R:r.]]\nCHECK: mov [[R]], 0", "r1\nmov r2, 0", "`r2` in place of `[[R]]`"),
        ("CHECK: spills: [[#<=5]]", "spills: 50", "`50` in place of `[[#<=5]]`"),
        ("CHECK: a\nCHECK-NEXT: add r1, r2", "a\nadd r1, r3\nadd r1, r2", "line 2: `r3` in place of `r2`"),
        ("CHECK: rev{{\\d+}}", "rev31", "`\\d` is not a digit here"),
        ("CHECK: {{a+?}}", "a", "--dialect=python"),
        ("CHECK: Hello {{W.+}}", "x\nhello world", "only upper and lower case differ on input line 2"),
        ("CHECK: f(a, b)", "x\nf(a,b)", "only white space differs on input line 2"),
        ("CHECK: error: bad", "\x1b[31merror:\x1b[0m bad", "only colour escapes differ on input line 1"),
        ("CHECK: beta\nCHECK: alpha", "x\nalpha\nbeta\n", "the text occurs earlier, on line 2"),
        ("CHECK: key\nCHECK-LABEL: door", "door\nkey\n", "the text occurs later, on line 2"),
        ("CHECK-DAG: coin\nCHECK-DAG: coin", "coin", "another directive of its DAG group took that text"),
        ("CHECK-COUNT-3: x", "x x", "it matches 2 times, not 3"),
        ("CHECK: [[R:r.]], [[R]]", "r1, r2", "if `[[R]]` were the same text in both places"),
        ("CHECK: [[W:.]]\nCHECK: {{(cat|[[W]])}}", "o\no", "not expanded inside a regular expression"),
        ("CHECK: {{{}}0, 1}", "{0, 1}", "reads `{` before a digit as a count"),
        ("CHECK: a{{[[:>:]]$}}", "a", "never matches `$` straight after a word boundary"),
        ("CHECK: [[REG:r.]]\nCHECK: [[RGE]]", "r1", "did you mean `REG`?"),
        ("CHECK: [[#N:]]\nCHECK: [[N]]", "1 1", "write `[[#N]]`"),
        ("CHECK: [[X]]\nCHECK: [[X:a]]", "a", "not defined until line 2"),
        ("CHECK: a\nCHECK-EMPTY:\n", "a\n \n\n", "input line 2 holds white space"),
        ("CHECK: a\nCHECK-NEXT: b", "a\rx\rb", "carriage return"),
        ("CHECK: grid [[4, 5]]", "grid", "{LITERAL}"),
        ("CHECK: a".encode("utf-16"), "a", "is in UTF-16"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_cause(checks, text, expected):
    help_text = check(checks, text).explanation.partition("help: ")[2]
    assert expected in help_text


def test_causes_that_depend_on_flags():
    assert "only a part of input line 1" in check("CHECK: ear", "heart", match_full_lines=True).explanation
    scoped = check("CHECK: [[X:a]]\nCHECK-LABEL: b\nCHECK: [[X]]", "a b a", enable_var_scope=True)
    assert "--enable-var-scope forgets `X`" in scoped.explanation


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("zebra", "one\ntwo\n"),
        ("257", "align 8"),
        ("[[S:%.+]] = sub <16 x i8> zeroinitializer, {{%.+}}", "%1 = call <16 x i8> @llvm.abs(<16 x i8> %2, i1 false)"),
        ("call void @_ZN1BC1E1A(", "call void @_Z4openv("),
        ('"-mllvm" "-arm-no-restrict-it"', '"/usr/bin/gcc" "-o" "a.out" "-r"'),
    ],
)
def test_no_miss_is_offered_unless_it_is_near(pattern, text):
    help_lines = [line for line in check(f"CHECK: {pattern}", text).explanation.splitlines() if "help: " in line]
    assert help_lines == ["help: the search for check line 1 started at input line 1"]


def test_every_missing_pattern_of_a_dag_group_is_listed():
    checks = "CHECK-DAG: one\nCHECK-DAG: two\nCHECK-DAG: [[X:three]]\nCHECK-DAG: four\nCHECK-NOT: x\nCHECK-DAG: five"
    result = check(checks, "three one")
    assert result.explanation.endswith("no match for 2 of its patterns\n    line 2: two\n    line 4: four\n")
    assert result.variables == {}, "looking further must not define anything"


def test_brief_fits_a_screen(tmp_path):
    checks = "".join(f"CHECK-LABEL: f{n}:\nCHECK: return {n} from the long line\n" for n in range(50))
    text = "".join(f"f{n}:\n{'x' * 5000} return 99 from the long line {'y' * 5000}\n" for n in range(50))
    lines = ours(case(checks, text), tmp_path, brief=True).text.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) < 200
    assert lines[0] == "c:2:8: error: CHECK: expected string not found in input"
    assert lines[-1].startswith("help: more checks failed, on lines 6, 8, 10")


@pytest.mark.parametrize("flag", ["--dump-input=fail", "-v", "--dump-input-context=9"])
def test_asking_for_the_dump_overrides_brief(flag, tmp_path):
    assert "<<<<<<" in ours(case("CHECK: a", "b", flag), tmp_path, brief=True).text


def edit_distance(one, other):
    row = list(range(len(other) + 1))
    for index, a in enumerate(one, 1):
        above, row = row, [index]
        for column, b in enumerate(other):
            row.append(min(above[column] + (a != b), above[column + 1] + 1, row[-1] + 1))
    return row[-1]


def test_the_intended_match_is_the_one_that_a_plain_search_finds():
    rng = random.Random(0)
    for _ in range(150):
        wanted, text = (
            bytes(rng.choices(b"aabc \n"[:size], k=rng.randint(1, most))) for size, most in ((5, 9), (6, 80))
        )
        scores = [
            (
                100 * edit_distance(text[at : at + len(wanted)].split(b"\n")[0], wanted) + text.count(b"\n", 0, at + 1),
                at,
            )
            for at in range(len(text))
            if text[at] != 32
        ]
        assert intended_match(wanted, text, 0, len(text)) == (min(scores, default=(0, 0))[1] or None)
