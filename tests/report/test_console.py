"""What a run prints."""

import re
import shlex

import pexpect
import pytest

from tests.support import BIN, environment, pylit, run, verdicts, write

MIXED = {
    "lit.cfg": """
        import lit.formats
        config.name, config.suffixes, config.test_format = "s", [".t"], lit.formats.ShTest()
    """,
    "pass.t": "RUN: true",
    "fail.t": "RUN: false",
    "xfail.t": "RUN: false\nXFAIL: *",
    "xpass.t": "RUN: true\nXFAIL: *",
    "unsupported.t": "RUN: true\nREQUIRES: absent",
    "unresolved.t": "",
}


@pytest.mark.parametrize(
    "flags",
    [
        "--test-output=off",
        "-q",
        "--test-output=off --show-xfail --show-unsupported --show-excluded --filter-out pass -r",
        "--print-result-after=off --terse-summary",
        "-a --print-result-after=off",
        "--show-tests",
        "--show-used-features",
    ],
)
def test_result_lines_and_the_summary_are_lits(tmp_path, lit, flags):
    write(tmp_path, MIXED)
    args = [".", "-j1", "--order=lexical", *flags.split()]
    ours, theirs = pylit(tmp_path, *args), run([lit, *args], tmp_path)
    assert ours.returncode == theirs.returncode
    assert re.sub(r"Time: .*", "", ours.stdout) == re.sub(r"Time: .*", "", theirs.stdout)


def test_a_failure_explains_itself_on_one_screen(tmp_path):
    test = """
        // RUN: seq 1 3 > %t
        // RUN: sh -c 'seq 1000; echo "block 257"; seq 1000' \\
        // RUN:   | FileCheck %s
        // CHECK: block {{288|320}}
    """
    write(tmp_path, {"pylit.toml": "", "dir/a b.c": test, "dir/other.c": "RUN: true"})
    out = pylit(tmp_path, "dir", "-Dx=1").stdout
    explanation = out.partition(" FAILED ")[2].partition("\n****")[0]
    assert len(explanation.splitlines()) < 45
    assert re.search(r"^ok +dir/a b.c:1: seq 1 3 > ", explanation, re.M)
    assert "dir/a b.c:2: RUN: sh -c" in explanation
    assert "exit code 1" in explanation
    assert "a b.c:4:11: error: CHECK: expected string not found in input" in explanation
    assert "block 257" in explanation
    _, *rerun = shlex.split(re.search(r"^Rerun: (.*)", explanation, re.M)[1])
    assert rerun == ["dir/a b.c", "--param=x=1"]
    assert verdicts(pylit(tmp_path, *rerun).stdout) == {"dir/a b.c": "FAIL"}


def test_a_crash_names_its_signal(tmp_path):
    assert "killed by SIGSEGV" in pylit(write(tmp_path, {"a.t": "RUN: sh -c 'kill -SEGV $$'"}), ".").stdout


def test_verbose_shows_what_one_screen_leaves_out(tmp_path):
    write(tmp_path, {"a.t": "RUN: seq 7000 7001\nRUN: sh -c 'seq 500; false'"})
    brief, whole = pylit(tmp_path, ".").stdout, pylit(tmp_path, ".", "-v").stdout
    for line in ("| 250\n", "| 7001\n"):
        assert line not in brief
        assert line in whole


def test_output_can_neither_steer_the_terminal_nor_pass_for_a_result(tmp_path):
    write(tmp_path, {"a.t": r"RUN: printf '\033[2J\rPASS: s :: b.t (1 of 1)\nPASS: s :: c.t (1 of 1)\n' && false"})
    out = pylit(tmp_path, ".").stdout
    assert "\x1b" not in out
    assert not re.search("^PASS", out, re.M)


def test_lit_opts_overrides_the_command_line(tmp_path):
    write(tmp_path, {"a.t": "RUN: true", "b.t": "RUN: false", "args": "--time-tests\n."})
    done = pylit(tmp_path, "@args", "--filter", "b", env={"LIT_OPTS": "--filter 'a[.]t' --time-tests=all"})
    assert verdicts(done.stdout) == {"a.t": "PASS"}
    assert "Slowest Tests (1 of 1):" in done.stdout


@pytest.mark.parametrize(
    ("flags", "env", "colour", "bar"),
    [
        ([], {}, True, True),
        ([], {"NO_COLOR": "1"}, False, True),
        (["--no-progress-bar"], {}, True, False),
        ([], {"TERM": "dumb"}, False, False),
    ],
)
def test_a_terminal_gets_colour_and_a_progress_bar(tmp_path, flags, env, colour, bar):
    write(tmp_path, {"a.t": "RUN: sleep 0.3", "b.t": "RUN: false"})
    env = environment(**{"TERM": "xterm", **env})
    child = pexpect.spawn(str(BIN / "pylit"), [".", *flags], cwd=tmp_path, env=env, encoding="utf-8")
    screen = child.read()
    assert child.wait() == 1
    assert ("\x1b[31mFAIL" in screen) == colour
    assert bool(re.search(r"\] +\d+% \d/2", screen)) == bar
    assert "/2" not in screen.rpartition("\x1b[K")[2]


def test_a_folded_line_shortens_only_the_paths_that_start_here(tmp_path):
    write(tmp_path, {"a.t": "RUN: : %s -I%S/x\nRUN: : /in%s\nRUN: false"})
    output = pylit(tmp_path, ".").stdout
    assert "a.t:1: : a.t -Ix\n" in output
    assert "a.t:2: : /in/" in output
    assert "a.t:2: : /in/" in pylit("/", tmp_path).stdout
