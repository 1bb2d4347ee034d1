"""What a plan says of its commands, in the internal shell and in bash."""

import os
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pylit.model import test as model
from pylit.script.protect import protect
from pylit.script.substitution import ScriptLine
from pylit.shell import make_plan
from pylit.shell.bash_syntax import plan_pipelines, tokens_of
from pylit.shell.plan_queries import named_files, placed_commands, script_commands
from tests.shell.support import both_shells


def plan(*lines, bash=False):
    test = model.Test(model.Suite("s", "/suite", "/suite"), "a.c", "/suite/a.c")
    return make_plan([ScriptLine(text, number) for number, text in enumerate(lines, 1)], test, bash)


@both_shells
@pytest.mark.parametrize(
    ("line", "program", "negated", "env"),
    [
        ('tool -m "does not matter" not env A=1', "tool", False, {"B": "0"}),
        ("not tool", "tool", True, {"B": "0"}),
        ("not not tool", "tool", False, {"B": "0"}),
        ("! A=1 tool", "tool", True, {"A": "1", "B": "0"}),
        ("env -u B A=not not --crash tool", "tool", True, {"A": "not"}),
        ("/llvm/bin/not /usr/bin/env -i A=1 tool", "tool", True, {"A": "1"}),
        ("not-22 tool", "tool", True, {"B": "0"}),
        ("notify --crash", "notify", False, {"B": "0"}),
        ("./a=b x", "./a=b", False, {"B": "0"}),
    ],
)
def test_wrappers(line, program, negated, env, bash):
    [command] = plan(line, bash=bash).steps[0].commands
    assert (command.program, command.negated, command.environment({"B": "0"})) == (program, negated, env)
    assert command.words == shlex.split(line)


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("for x in 1 2; do not a $x | b; done", ["for", "a", "b", "done"]),
        ("if a; then b; else c; fi", ["a", "b", "c", "fi"]),
        ("(cd x && a) |& b", ["(...)", "b", "cd", "a"]),
        ("a $(b | c) /x/d <(e)", ["a", "b", "c", "e"]),
        ("case $x in y) a;; esac", ["case", "a", "esac"]),
        ("a 'b; c' \"$(d)\" e\\;f", ["a"]),
    ],
)
def test_the_programs_of_a_line_of_bash(line, programs):
    assert [command.program for command in plan(line, bash=True).steps[0].commands] == programs


@settings(max_examples=500)
@given(st.text(" \n\ta2$()<>|&;'\"\\`*=!") | st.text())
def test_bashs_grammar_accepts_any_text_and_loses_none_of_it(text):
    assert "".join(token.text for token in tokens_of(text)) == text
    assert all(pipeline.commands for pipeline in plan_pipelines(text))


def test_the_commands_inside_a_script():
    [command] = plan("""sh -c 'not a | bash -c "b > c"' """).steps[0].commands
    assert [inner.program for inner in script_commands(command)] == ["a", "bash", "b"]


@both_shells
@pytest.mark.parametrize(
    ("lines", "read", "written"),
    [
        (["cc -I/suite/inc --map=m.map,n.map @args.txt -o out < in.txt"], "args.txt in.txt inc m.map n.map", "out"),
        (
            ["cd sub", "a x.txt", "pushd ../other", "a y.txt", "popd", "a z.txt"],
            "other other/y.txt sub/x.txt sub/z.txt",
            "",
        ),
        (["sh -c 'a x.txt 2> log'"], "x.txt", "log"),
        (["env LIBS=/suite/p:/suite/q a"], "p q", ""),
        ([f"a --in={protect('/suite/my dir')}/x.txt"], "x.txt", ""),
    ],
)
def test_the_files_that_a_plan_names(lines, read, written, bash):
    planned = plan(*lines, bash=bash)
    files = named_files(placed_commands(planned.steps, planned.cwd))
    folder = "/suite/my dir" if "--in=" in lines[0] else "/suite"
    assert {os.path.join(folder, name) for name in read.split()} <= files.read - files.written
    assert {os.path.join(folder, name) for name in written.split()} <= files.written
    assert "/suite/a" not in files.read and bool(written) == bool(files.written)
