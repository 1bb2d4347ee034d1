"""`--script`, `--shell` and `--under` take a test out of pylit."""

import pexpect
import pytest

from pylit.authoring.debug.scripts import run_script
from pylit.authoring.debug.under import bash_lines
from pylit.model.errors import PylitError
from pylit.model.options import Request, RunOptions
from pylit.session import Session
from tests.authoring.scenario_scripts import SOURCES, mismatch, scripts_of
from tests.support import BIN, environment, pylit, run, tool, verdicts, write
from tests.tiered_suite import BUILD_TREE

EVERY = 10  # one scenario in this many has its script run
LANES = """
    [lane.old]
    default = true
    [lane.new]
    env = { FLAVOUR = "it's new" }
    path = ["bin"]
"""
# It prints what it was given, so that a test can tell how it was started.
TOOL = """
    #!/bin/sh
    echo "tool: $* in ${PWD##*/} with ${FLAVOUR-} ${EXTRA-} reads $(cat)"
"""


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_a_scenarios_script_ends_as_pylit_does(source, tmp_path):
    scripts = list(scripts_of(source, tmp_path))
    refused = [scenario for scenario, script in scripts if isinstance(script, PylitError)]
    assert [scenario.name for scenario in refused if scenario.verdict == "PASS" and "ulimit" not in scenario.name] == []
    written = [(scenario, script) for scenario, script in scripts if scenario not in refused]
    assert [problem for scenario, script in written[::EVERY] if (problem := mismatch(scenario, script))] == []


def test_the_first_fault_of_a_pipeline_decides_whether_xfail_applies(tmp_path):
    files = {"a.test": "XFAIL: *\nRUN: cat < missing | cd ..", "b.test": "XFAIL: *\nRUN: missing | cat < missing"}
    assert verdicts(pylit(write(tmp_path, files), ".").stdout) == {"a.test": "UNRESOLVED", "b.test": "XFAIL"}
    tests = Session(Request(paths=(str(tmp_path),))).discover()
    scripts = {test.path: run_script(test, RunOptions()) for test in tests}
    assert [run(["bash", "-c", scripts[name]], "/").returncode for name in files] == [1, 0]


def test_a_script_has_the_lanes_environment_but_not_the_callers_and_runs_nothing(tmp_path):
    test = """
        RUN: touch %t.ran && mkdir -p %t.dir && cd %t.dir
        RUN: echo '$HOME' | tool "a b" | FileCheck %s
        CHECK: tool: a b in a $test.tmp.dir with it's new reads $HOME
    """
    root = write(tmp_path / "it's here", {"pylit.toml": LANES, "bin/tool": TOOL, "a $test": test})
    script = pylit(root, "a $test", "--lane", "new", "--script", env={"TOKEN": "hunter2"}).stdout
    assert "hunter2" not in script
    assert not list(root.rglob("*.ran"))

    (tmp_path / "temp").mkdir()
    assert run(["bash", "-c", script], "/", env={"TMPDIR": str(tmp_path / "temp")}).returncode == 0
    assert not list((tmp_path / "temp").iterdir())

    line = pylit(root, "a $test:2", "--lane", "new", "--script").stdout
    next(root.rglob("*.ran")).unlink()
    assert run(["bash", "-c", line], "/").returncode == 0
    assert not list(root.rglob("*.ran"))
    assert sorted(path.name for path in (root / ".pylit").iterdir()) == [".gitignore", "tmp"]  # and no history


def test_a_note_says_which_of_the_callers_values_a_script_may_hold(tmp_path):
    root = write(tmp_path, {"pylit.toml": 'env = { KEY = "%{env:TOKEN}" }', "a.test": "RUN: true"})
    assert "may hold your value of %{env:TOKEN}" in pylit(root, "a.test", "--script", env={"TOKEN": "hunter2"}).stderr
    done = pylit(root, "a.test", "--script")
    assert (done.returncode, done.stdout) == (2, "")
    assert "the variable TOKEN is not set" in done.stderr


def test_what_a_configuration_prints_is_no_part_of_the_script(tmp_path):
    done = pylit(write(tmp_path, BUILD_TREE), "build/sub/word.test:1", "-Dword=hello", "--script")
    assert (done.stdout.splitlines()[0], done.stderr) == ("#!/usr/bin/env bash", "a configuration may print\n")
    assert "echo hello | FileCheck" in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            [".", "--script"],
            "--script takes one test, and not 4\n  Name one case, on one lane:\n    pylit a.test --script",
        ),
        (["gpu.test", "--script"], "UNSUPPORTED: REQUIRES: is not met: gpu"),
        (["lost.test:2", "--script"], "lost.test:2: this line cannot run alone"),
        (["make", "--script"], "does more than run its commands\n  See the commands and try them with --shell."),
        (["a.test", "--under", "env"], "--under needs one RUN line, as in FILE:LINE\n  The RUN lines are:"),
        (["a.test:1", "--under", "no-such-debugger"], "--under names 'no-such-debugger', which is not on PATH"),
        (["a.test:1", "--under", "env", "--tool", "cc"], "a.test:1: this line has no tool 'cc'\n  It has seq, sort."),
        (["a.test:2", "--under", "env"], "a.test:2: this line starts no tool"),
    ],
)
def test_refusals(tmp_path, words, message):
    files = {
        "a.test": "RUN: seq 2 | sort\nRUN: echo a | FileCheck %s",
        "gpu.test": "REQUIRES: gpu\nRUN: true",
        "lost.test": "RUN: false || cd a\nRUN: true",
        "make/Makefile": "TESTNAME = make",
    }
    done = pylit(write(tmp_path, files), *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("shell", ["internal", "bash"])
def test_under_starts_the_tool_with_its_input_and_without_the_rest(tmp_path, shell):
    test = """
        RUN: mkdir -p d && cd d && echo kept > out
        RUN: echo piped > in && cat in | env EXTRA=1 not tool 'a b' 2>&1 > out | sh -c 'touch rest' && touch rest
    """
    runner = '#!/bin/sh\necho "under $1"; shift; "$@"; exit 7'
    config = f'shell = "{shell}"\n' + LANES.replace("\n    ", "\n")
    root = write(tmp_path, {"pylit.toml": config, "bin/tool": TOOL, "runner": runner, "a.test": test, "d/out": "kept"})
    done = pylit(root, "a.test:2", "--lane", "new", "--under", "./runner 'x y'")
    assert (done.returncode, done.stdout) == (7, "under x y\ntool: a b in d with it's new 1 reads piped\n")
    assert (root / "d/out").read_text() == "kept"
    assert not (root / "d/rest").exists()


@pytest.mark.parametrize(("runner", "flag"), [("rocgdb", "--args"), ("gdb --args", "--args"), ("lldb-22", "--")])
def test_a_debugger_gets_the_flag_before_the_tool_once(runner, flag):
    command = bash_lines("tool a", runner.split(), None)[-1]
    assert command.endswith(f'" {flag} tool a')


def on_terminal(root, *args, **env):
    variables = environment(TERM="dumb", HOME=str(root), **env)
    return pexpect.spawn(str(BIN / "pylit"), list(args), cwd=root, env=variables, encoding="utf-8", timeout=60)


def test_gdb_has_the_terminal_while_the_tool_has_its_input(tmp_path):
    tool("gdb", "gdb")
    program = """
        #include <stdio.h>
        int main(int argc, char **argv) {
            int number = 0;
            scanf("%d", &number);
            return *(volatile int *)0 + number + argc;
        }
    """
    root = write(tmp_path, {"crash.c": program, "a.test": "RUN: true\nRUN: echo 4217 | ./crash 'a b' | FileCheck %s"})
    assert run([tool("cc", "gcc"), "-g", "crash.c", "-o", "crash"], root).returncode == 0
    gdb = on_terminal(root, "a.test:2", "--under", "gdb -q --args", DEBUGINFOD_URLS="")
    gdb.expect_exact("(gdb) ")
    gdb.sendintr()  # Ctrl-C is gdb's, and ends nothing else
    gdb.expect_exact("Quit")
    for command, answer in [("run", "SIGSEGV"), ("print number", "= 4217"), ("print argv[1]", '"a b"')]:
        gdb.expect_exact("(gdb) ")
        gdb.sendline(command)
        gdb.expect_exact(answer)
    gdb.sendline("set confirm off\nquit")
    gdb.expect(pexpect.EOF)
    assert gdb.wait() == 0


def test_shell_opens_where_the_line_would_run(tmp_path):
    test = "RUN: cd sub && export EXTRA=set && touch ran\nRUN: tool %s | FileCheck %s"
    root = write(tmp_path, {"pylit.toml": LANES, "bin/tool": TOOL, "a.test": test, "sub/checks": "CHECK: absent"})
    shell = on_terminal(root, "a.test:2", "--lane", "new", "--shell", SHELL="/bin/sh", PS1="ready> ")
    shell.expect_exact(f"tool {root}/a.test | FileCheck {root}/a.test")
    for command, answer in [("tool x </dev/null", "in sub with it's new set"), ("seq 1 | FileCheck checks", "error:")]:
        shell.sendline(command)
        shell.expect_exact(answer)
    shell.sendline("exit 3")
    shell.expect(pexpect.EOF)
    assert shell.wait() == 3
    assert not (root / "sub/ran").exists()
