"""What a run of the shell tells the reports."""

import pytest

from pylit.model.outcome import FAIL, PASS, UNRESOLVED
from pylit.script.protect import protect
from tests.shell.support import both_shells
from tests.support import write


@both_shells
def test_a_failure_has_its_line_and_its_output_and_the_steps_before_it_fold(shell, bash):
    attempt = shell("echo one", "sh -c 'echo out; echo err >&2; exit 3'", "echo never", bash=bash)
    first, second = attempt.steps
    assert (attempt.code, first.ok, first.commands, second.ok, second.line) == (FAIL, True, (), False, 2)
    [command] = second.commands
    assert (command.status, command.stdout) == (3, b"out\n")
    assert command.stderr.endswith(b"err\n")


@both_shells
def test_each_step_has_its_own_time_and_output(shell, bash):
    steps = shell("printf a", "sh -c 'sleep 0.3; printf b >&2'", "", "echo c", bash=bash, detail=True).steps
    printed = [b"".join(command.stdout + b"|" + command.stderr for command in step.commands) for step in steps]
    assert printed[:2] + printed[3:] == [b"a|", b"|b", b"c\n|"]
    assert steps[1].elapsed > 0.05


def test_commands_are_shown_as_they_ran(shell, tmp_path):
    write(tmp_path, {"d/a.x": ""})
    [_, step] = shell("cd d", "env A=1 not ls *.x | sh -c 'kill -KILL $$'").steps
    assert [(command.argv, command.status) for command in step.commands] == [
        (("env", "A=1", "not", "ls", f"{tmp_path}/d/a.x"), 1),
        (("sh", "-c", "kill -KILL $$"), -9),
    ]
    assert step.commands[0].cwd == f"{tmp_path}/d"


@both_shells
@pytest.mark.parametrize("line", ["echo bye | FileCheck checks", "echo bye | sh -c 'FileCheck checks'"])
def test_a_failing_check_is_always_kept(shell, tmp_path, line, bash):
    attempt = shell("sh -c 'echo earlier | not FileCheck checks'", line, bash=bash)
    [check] = attempt.steps[1].checks
    assert (check.check_file, check.line, check.status, check.input) == (f"{tmp_path}/checks", 1, 1, b"bye\n")
    assert attempt.steps[0].checks == ()


@both_shells
def test_observing_sees_every_check_in_its_own_step(shell, bash):
    lines = [
        "echo hello 1 | FileCheck checks",
        "echo hello 2 | FileCheck checks | tr a b | count 0",
        "echo hello 3 | sh -c 'FileCheck checks'",
        "echo 4 | /nowhere/not '/no where/FileCheck-22' checks",
    ]
    attempt = shell(*lines, bash=bash, observe=True, builtin_tools="always")
    assert attempt.code == PASS
    assert [[check.input for check in step.checks] for step in attempt.steps] == [
        [b"hello 1\n"],
        [b"hello 2\n"],
        [b"hello 3\n"],
        [b"4\n"],
    ]


@both_shells
def test_a_large_input_is_clipped_unless_it_is_asked_for(shell, bash):
    line = "seq 200000 | FileCheck checks"
    clipped = shell(line, bash=bash).steps[0].checks[0].input
    whole = shell(line, bash=bash, observe=True, keep_checks=True).steps[0].checks[0].input
    assert len(clipped) < 70_000 and clipped.startswith(b"1\n2\n") and clipped.endswith(b"\n200000\n")
    assert whole.count(b"\n") == 200_000


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("test $(true) = ''", "no command substitution: `$(true)`"),
        ('test "$HOME" = x', "no variables: `$HOME`"),
        ("false -c $CFLAGS", "no variables: `$CFLAGS`"),
        ("for i in 1; do true; done", "no loops: `for`"),
        ("if true; then true; fi", "no conditionals: `if`"),
        ("(cd /; true)", "no grouping: `(`"),
        ("sleep 1 & true", "no background jobs: `&`"),
        ("sleep 1 &", "no background jobs: `&`"),
        ("cat <<EOF", "no here-documents: `<<`"),
        ("diff <(true) <(true)", "no process substitution: `<(`"),
        ("source x.sh", "no such command: `source`"),
    ],
)
def test_bash_syntax_is_explained_with_the_way_out(shell, line, remark):
    attempt = shell(line)
    text = attempt.message + "".join(step.note for step in attempt.steps)
    assert remark in text and 'shell = "bash"' in text


def test_an_expansion_in_an_earlier_export_is_pointed_out(shell):
    assert "`$PATH` on line 1" in shell("export PATH=/x:$PATH", "true").steps[-1].note


@pytest.mark.parametrize(
    "line", ["false '$(a) & $b' 'x$' \"a\\$b\" 2>&1", 'sh -c "exit $?1"', "false for if a#b", "false f(x)"]
)
def test_no_talk_of_bash_where_it_would_not_help(shell, line):
    assert shell(line).steps[0].note == ""


@pytest.mark.parametrize(
    ("line", "remark"),
    [
        ("not true", "true succeeded, and the RUN line expects it to fail"),
        ("not sh -c 'kill -KILL $$'", "sh was killed by SIGKILL"),
        ("not --crash false", "false did not crash"),
        ("sh -c 'echo boom >&2; exit 1' > log 2>&1", "log, which ends:\n  boom"),
        ("seq 2 | count 0", "The input of count ends:\n  1\n  2"),
        ("%tool x", "No substitution of that name"),
        ("checks", "write ./checks"),
        ("./checks", "chmod +x"),
        ("cd gone && true", "gone does not exist"),
        ("A=1", "write export A=1"),
        ("rm -v x", "takes only -f -r -R"),
        ("true 'a\0b'", "cannot be passed"),
    ],
)
def test_a_failure_says_why(shell, line, remark):
    attempt = shell(line)
    assert attempt.code == FAIL and remark in attempt.steps[0].note


def test_a_line_that_cannot_be_read_is_located_and_nothing_runs(shell, tmp_path):
    attempt = shell("touch made", "echo 'abc")
    assert attempt.code == UNRESOLVED and not (tmp_path / "made").exists()
    assert attempt.message.splitlines()[:3] == [
        f"{tmp_path}/t.test:2: unclosed quote: the ' has no partner",
        "  echo 'abc",
        "       ^",
    ]


def test_a_redirect_that_cannot_open_is_located(shell, tmp_path):
    attempt = shell("true", "cat < gone")
    assert attempt.code == UNRESOLVED and f"t.test:2: cannot open {tmp_path}/gone" in attempt.message


@pytest.mark.parametrize("bad", ["true # remark", "if true", "echo 'a"])
def test_bash_names_the_line_that_it_cannot_read(shell, bad):
    attempt = shell("true", bad, "true", bash=True)
    assert (attempt.code, [step.line for step in attempt.steps]) == (FAIL, [2])


def test_bash_messages_have_the_tests_line_numbers(shell):
    assert b"line 3: gone: command not found" in shell("true", "true", "gone", bash=True).steps[2].commands[0].stderr


@both_shells
@pytest.mark.parametrize("name", ["a b", 'it\'s "$x" `y` \\ *[1] ;&|<>(){}#!'])
def test_a_protected_path_stays_one_word(shell, tmp_path, name, bash):
    write(tmp_path, {f"{name}/file": "text"})
    path = protect(f"{tmp_path}/{name}")
    spellings = [f"{path}/file", f"'{path}/file'", f'"{path}/file"', f"{path}/f*"]
    lines = [
        f"printf '%s\\n' {' '.join(spellings)} > {path}/out",
        f'test "%{{readfile:{path}/file}}" = text',
        *([f'test "$(cat {path}/file "{path}/file")" = texttext', f"test -e $'{path}/file'"] if bash else []),
    ]
    attempt = shell(*lines, bash=bash)
    assert attempt.code == PASS and name in attempt.steps[0].text
    assert (tmp_path / name / "out").read_text().splitlines() == [f"{tmp_path}/{name}/file"] * 4
