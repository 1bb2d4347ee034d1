"""`with-tty`, on real terminals."""

import sys

import pytest

from tests.support import run, write

GREETER = "printf 'name? '; read name; echo \"hello, $name\"; exit 3"


@pytest.fixture
def with_tty(tools, tmp_path):
    def with_tty(*args, dialogue=None, **env):
        if dialogue is not None:
            write(tmp_path, {"talk": dialogue})
            args = ("--dialogue", "talk", *args)
        # Through a file, since reading a pipe as text would hide a carriage return.
        done = run(["sh", "-c", '"$@" > transcript', "sh", tools / "with-tty", *args], tmp_path, env)
        done.stdout = (tmp_path / "transcript").read_bytes().decode()
        return done

    return with_tty


def test_the_terminal_is_the_same_wherever_the_test_runs(with_tty):
    script = 'test -t 0 -a -t 1 -a -t 2 && stty size; echo "$TERM$COLUMNS" >&2; printf "a\\r\\nb\\rc"'
    assert with_tty("sh", "-c", script, TERM="dumb", COLUMNS="7").stdout == "24 80\nxterm\na\nb\rc"
    assert with_tty("--size=100x5", "--term=vt100", "--", "sh", "-c", script).stdout.startswith("5 100\nvt100\n")


def test_long_output_arrives_whole(with_tty):
    assert with_tty("seq", "50000").stdout == "".join(f"{number}\n" for number in range(1, 50001))


def test_a_prompt_on_an_unfinished_line_and_the_exit_code(with_tty):
    dialogue = "// RUN: with-tty SEND: x\n// AWAIT: {{na.e}}?\r\n// SEND:  Ada\r// CHECK: AWAIT: x\n// AWAIT: hello"
    done = with_tty("sh", "-c", GREETER, dialogue=dialogue)
    assert (done.returncode, done.stdout, done.stderr) == (3, "name? Ada\nhello, Ada\n", "")


def test_a_signal_is_passed_on(tools, tmp_path):
    assert run([tools / "with-tty", "sh", "-c", "kill -PIPE $$"], tmp_path).returncode == -13


def test_a_repl_with_variables_and_indentation_ends_when_the_dialogue_does(with_tty):
    dialogue = """
        AWAIT: >>>
        SEND: for n in (6, 7):
        SEND{LITERAL}:    print("n is", n * 7)
        SEND:
        AWAIT: n is [[#N:]]{{[[:space:]]}}
        AWAIT: n is [[#N+7]]
    """
    done = with_tty(sys.executable, "-qS", dialogue=dialogue, PYTHON_BASIC_REPL="1")
    assert done.returncode == 0 and "n is 49\n" in done.stdout


def test_a_timeout_shows_what_did_arrive(with_tty):
    script = "printf 'one\\n\\033[1mtwo'; sleep 300"
    done = with_tty("--timeout=1.5", "sh", "-c", script, dialogue="AWAIT: on\nAWAIT: on")
    assert (done.returncode, done.stdout) == (124, "one\n\033[1mtwo")
    assert done.stderr.splitlines() == [
        "with-tty: talk:2: AWAIT: timed out after 1.5 s, waiting for 'on'",
        "  What did arrive, since the last match:",
        "  | e",
        "  | \\x1b[1mtwo",
    ]


def test_a_command_that_ends_too_soon_fails(with_tty):
    done = with_tty("echo", "bye", dialogue="AWAIT: hello")
    assert done.returncode == 124 and "ended (exit code 0) before AWAIT: saw 'hello'" in done.stderr


def test_colours_are_kept_unless_plain(with_tty):
    script = "printf '\\033[3'; sleep 0.1; printf '1mred\\033[0m \\033]0;title\\007x\\n'"
    assert with_tty("sh", "-c", script).stdout.startswith("\033[31mred")
    assert with_tty("--plain", "sh", "-c", script, dialogue="AWAIT: red x").stdout == "red x\n"


def test_much_typing_does_not_deadlock(with_tty):
    done = with_tty("sh", "-c", "stty -echo; echo go; cat", dialogue="AWAIT: go\n" + f"SEND: {'x' * 200}\n" * 1000)
    assert (done.returncode, done.stdout.count("x")) == (0, 200_000)


@pytest.mark.parametrize(
    ("args", "dialogue", "status", "message"),
    [
        ([], None, 2, "no command to run"),
        pytest.param(["cat"], "SEND: " + "x" * 5000, 2, "talk:1: SEND: has more than", id="a line too long"),
        (["--size=big", "true"], None, 2, "not a size such as 120x40"),
        (["--timeout=0", "true"], None, 2, "not a number of seconds"),
        (["gone"], None, 127, "gone: command not found"),
        (["./talk"], "SEND: a", 126, "not executable"),
        (["--dialogue=gone", "true"], None, 2, "gone: cannot read the dialogue"),
        (["true"], "await: a", 2, "talk: the dialogue has no AWAIT: or SEND: line"),
        (["true"], "AWAIT: a".encode("utf-16"), 2, "UTF-16"),
        (["true"], "SEND: a\nAWAIT: {{(}}", 2, "talk:2: invalid regex"),
        (["true"], "AWAIT: a\nAWAIT-NOT: b", 2, "talk:2: a dialogue has only plain"),
        (["true"], "AWAIT: [[GONE]]", 2, "talk:1: undefined variable: GONE"),
    ],
)
def test_bad_input(with_tty, args, dialogue, status, message):
    done = with_tty(*args, dialogue=dialogue)
    assert done.returncode == status and message in done.stderr, done.stderr
