"""`pylit FILE:LINE` runs one RUN line, and proves nothing about the test."""

import pytest

from pylit.cli._lines import split_line
from pylit.model.errors import PylitError
from pylit.model.plan import Plan, PlannedStep
from pylit.shell.parser import parse
from pylit.shell.single_line import only_line
from tests.support import pylit, verdicts, write

STEPS = """
    DEFINE: %{word} = first
    RUN: echo ran >> %t.log && mkdir -p %t.dir && cd %t.dir || cd /
    RUN: export GREETING=hello; echo made > made
    REDEFINE: %{word} = second
    RUN: sh -c 'echo $GREETING %{word}; cat made' \\
    RUN:   | FileCheck %s
    RUN: false
    CHECK: hello second
    CHECK-NEXT: made
    XFAIL: *
"""


def test_a_line_runs_alone_with_the_state_and_the_files_of_those_before_it(tmp_path):
    root = write(tmp_path, {"smoke/keep": "", "smoke-dev/a.test": STEPS})
    assert verdicts(pylit(root, "smoke-dev/a.test").stdout) == {"smoke-dev/a.test": "XFAIL"}
    history = (root / ".pylit/history.db").read_bytes()

    done = pylit(root, "smoke-dev/a.test:6", "smoke-dev/a.test:7")
    assert list(verdicts(done.stdout).items()) == [("smoke-dev/a.test:5", "PASS"), ("smoke-dev/a.test:7", "FAIL")]
    assert done.returncode == 1  # by the line, though the tier does not block and the test has an XFAIL
    (log,) = root.glob(".pylit/**/*.log")
    assert log.read_text() == "ran\n"
    assert (root / ".pylit/history.db").read_bytes() == history


def test_a_line_that_passes_shows_its_output_and_one_that_lacks_its_files_says_so(tmp_path):
    root = write(tmp_path, {"a.test": "RUN: seq 3 > %t\nRUN: cat %t\nRUN: expr 40 + 2"})
    done = pylit(root, "a.test:2", "a.test:3")
    assert "| 42" in done.stdout
    assert "a.test:2: the lines above have left no files at %t" in done.stderr
    assert "a.test:3" not in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.test:8"], "a.test: no RUN line covers line 8\n  The RUN lines are:\n    a.test:2: echo ran"),
        ([".:3"], "this is no file with RUN lines"),
        (["a.tst:3"], "Did you mean 'a.test'?"),
        (["a.test:3", "a.test"], "a whole test cannot share a run with FILE:LINE"),
        (["a.test:3", "-o", "results.json"], "--output is for a run of whole tests"),
    ],
)
def test_bad_input(tmp_path, words, message):
    done = pylit(write(tmp_path, {"a.test": STEPS}), *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert not (tmp_path / "results.json").exists()


def test_a_suites_own_format_runs_the_line_or_is_said_not_to(tmp_path):
    config = """
        import lit.formats, lit.Test
        class Own(lit.formats.ShTest):
            def execute(self, test, lit_config):
                test.config.substitutions.append(("%own", "true"))
                return (lit.Test.PASS, "") if "ignored" in test.getFullName() else super().execute(test, lit_config)
        config.name, config.suffixes, config.test_format = "own", [".test"], Own()
    """
    root = write(tmp_path, {"lit.cfg": config, "a.test": "RUN: false\nRUN: %own", "ignored.test": "RUN: false"})
    done = pylit(root, "a.test:2", "ignored.test:1")
    assert (verdicts(done.stdout)["a.test:2"], done.returncode) == ("PASS", 2)
    assert done.stderr.startswith("pylit: error: ignored.test:1: the suite's own format ran the test in its own way")


def test_a_file_whose_name_ends_in_a_number_is_still_a_file(tmp_path):
    root = write(tmp_path, {"a": "RUN: false", "a:1": "RUN: true\nRUN: true"})
    assert verdicts(pylit(root, "a:1").stdout) == {"a:1": "PASS"}


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("a.c", ("a.c", None)),
        ("a.c:12", ("a.c", 12)),
        ("a.c:12:", ("a.c", 12)),
        ("a.c:12:5", ("a.c", 12)),
        ("a.c[gpu=x:1]:12", ("a.c[gpu=x:1]", 12)),
        ("a.c:12[gpu=x]", ("a.c[gpu=x]", 12)),
        ("a.c[gpu=x:1]", ("a.c[gpu=x:1]", None)),
        ("real:12", ("real:12", None)),
        ("real:12[gpu=x]", ("real:12[gpu=x]", None)),
        ("real:12:3", ("real:12", 3)),
    ],
)
def test_how_a_line_may_be_typed(tmp_path, monkeypatch, typed, expected):
    monkeypatch.chdir(write(tmp_path, {"real:12": ""}))
    assert split_line(typed) == expected


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ('mkdir d && cd "$top/a b"; tool > f', 'cd "$top/a b"'),
        ("a=1 b=$(seq 3 | wc -l); A=1 tool; c=`x | y`", "a=1 b=$(seq 3 | wc -l) && c=`x | y`"),
        ("f() { cd x; tool; }; function g { tool; }; g", "f() { cd x; tool; } && function g { tool; }"),
        ("(cd x; tool); if a; then B=1; fi; unset C", "unset C"),
        ("for f in a b; do tool $f; done; case $x in a) tool a;; esac; . ./env", ". ./env"),
        ("[[ -d a && -d b ]] && pushd a >/dev/null || cd c", "pushd a >/dev/null"),
        ("cd x | tool; echo cd y; > f", None),
    ],
)
def test_what_is_kept_of_an_earlier_line_of_bash(line, kept):
    chosen = "for f in a; do tool $f $a; done"
    assert last_line_alone(line, chosen, bash=True) == ([kept, chosen] if kept else [chosen])


def last_line_alone(*lines, bash):
    steps = [PlannedStep(line, number, () if bash else parse(line), line) for number, line in enumerate(lines, 1)]
    return [step.text for step in only_line(Plan(steps, "/", bash), len(lines)).steps]


@pytest.mark.parametrize(
    ("line", "lost"),
    [
        ("tool && { cd t; }", "{ cd t; }"),
        ("if tool; then export A=1; fi", "if tool; then export A=1; fi"),
        ("go() { cd t; }; function enter { go; }; enter now", "enter now"),
        ("tool || cd t", "cd t"),
        ("eval cd t", "eval cd t"),
        ("command cd t", "command cd t"),
        ("{ dir=t; }", "{ dir=t; }"),
        ("read -r dir < f", "read -r dir < f"),
        ("tool || dir=t", "dir=t"),
        ("for top in t; do tool; done; dir=$top/d", "for top in t; do tool; done"),
        ("f() { out=t; }; f", "f"),
    ],
)
def test_a_line_of_bash_is_refused_if_it_may_depend_on_what_is_left_out(line, lost):
    with pytest.raises(PylitError, match="cannot run alone") as refusal:
        last_line_alone(line, 'tool "${dir}"/*.o > $out/log', bash=True)
    assert f"`{lost}` in line 1" in refusal.value.cause


def test_a_cd_that_the_internal_shell_would_fail_on_is_not_taken_for_a_good_one():
    assert last_line_alone("cd a | tool", "tool", bash=False) == ["tool"]
    with pytest.raises(PylitError, match="`not cd a` in line 1"):
        last_line_alone("not cd a", "tool", bash=False)


def test_a_variable_that_is_set_again_is_not_lost():
    assert last_line_alone("read dir < f", "dir=t", "tool $dir", bash=True) == ["dir=t", "tool $dir"]
    with pytest.raises(PylitError):
        last_line_alone("read dir < f", "cd dir", "dir=$dir/a; tool", bash=True)


def test_a_line_never_runs_among_the_sources_in_place_of_its_own_directory(tmp_path):
    root = write(tmp_path, {"a.test": "RUN: mkdir -p %t; false || cd %t\nRUN: rm -f *.o", "mine.o": ""})
    done = pylit(root, "a.test:2")
    assert (verdicts(done.stdout), done.returncode) == ({"a.test:2": "UNRESOLVED"}, 1)
    assert "this line cannot run alone, since it may depend on `cd " in done.stdout
    assert (root / "mine.o").exists()
