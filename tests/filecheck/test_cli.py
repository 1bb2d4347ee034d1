"""The command as a process, its arguments, and the `run` function that pylit calls."""

import os
import signal
import subprocess
import sys

import pexpect
import pytest

from filecheck.arguments import split_words
from filecheck.cli import run as run_in_process
from tests.filecheck.harness import case, llvm, ours
from tests.support import BIN, environment, run, write

FILECHECK = BIN / "filecheck"


@pytest.mark.parametrize("command", [[FILECHECK], [sys.executable, "-m", "filecheck"]], ids=["script", "module"])
def test_exit_codes(command, tmp_path):
    write(tmp_path, {"c": "CHECK: size {{288|320}}\n"})
    done = [run([*command, "c"], tmp_path, input=text) for text in ("size 320\n", "size 257\n", "")]
    assert [each.returncode for each in done] == [0, 1, 2]
    assert done[0].stderr == ""
    assert done[1].stderr.startswith("c:1:8: error: CHECK: expected string not found in input\n")
    assert done[2].stderr.startswith("FileCheck error: '<stdin>' is empty.\n")


def test_nothing_follows_a_dump_that_was_asked_for(tmp_path):
    write(tmp_path, {"c": "CHECK: size 257\n"})
    done = run([FILECHECK, "c", "--dump-input=always"], tmp_path, input="size 288\n")
    assert done.stderr.endswith(">>>>>>\n")


def test_a_pass_imports_almost_nothing(tmp_path):
    write(tmp_path, {"c": "CHECK: [[A:[a-z]+]] {{288|320}} [[#N:]]\nCHECK-NOT: [[#N+1]]\n", "i": "size 320 1\n"})
    script = "import os, sys; a = {*sys.modules}; from filecheck.cli import main; print(main(), *{*sys.modules} - a)"
    code, *modules = run([sys.executable, "-c", script, "c", "--input-file=i"], tmp_path).stdout.split()
    assert code == "0"
    assert {name for name in modules if not name.startswith("filecheck")} <= {"__future__", "gc"}
    assert not [name for name in modules if "render" in name or "automaton" in name]


def test_colour_follows_the_terminal(tmp_path):
    write(tmp_path, {"c": "CHECK: a\n", "i": "b\n"})

    def on_terminal(flags="", **env):
        return pexpect.run(
            f"'{FILECHECK}' c --input-file=i {flags}", cwd=tmp_path, env=environment(TERM="xterm", **env)
        )

    assert b"\x1b[0;1;31merror: " in on_terminal()
    assert b"\x1b" not in on_terminal("--color=0") + on_terminal(NO_COLOR="1")


def test_a_closed_reader_does_not_change_the_verdict(tmp_path):
    write(tmp_path, {"c": "CHECK: a\n"})
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([FILECHECK, "c", "-vv"], cwd=tmp_path, input=b"b", stderr=writer).returncode == 1
    os.close(writer)


ACCEPTED = [
    ["-check-prefix", "A"],
    ["--check-prefixes=A", "-allow-empty=TRUE", "--allow-empty=0", "--strict-whitespace="],
    ["-check-prefix=A", "--DX=1", "-vDY=2", "-vvv", "-v=0", "--vv=0"],
    ["-check-prefix=A", "--input-file=absent", "--input-file", "-", "--"],
    ["-check-prefix=A", "--dump-input-context=0x10", "--dump-input", "never", "--stats", "--rng-seed=1"],
    ["@flags"],
    ["@utf16"],
]
REJECTED = {
    "--check-prefx=A": "Did you mean '--check-prefix=A'?",
    "---v": "Unknown command line argument",
    "--check-prefix": "requires a value!",
    "-D": "requires a value!",
    "--allow-empty=no": "invalid value for boolean argument",
    "--dump-input=sometimes": "choose from never, fail, always, help",
    "--dump-input-context=-1": "value invalid for uint argument",
    "--help=1": "does not allow a value",
    "--dialect=perl": "choose from llvm, python",
    "--reject-empty-vars": "needs --dialect=python",
    "second": "Too many positional arguments",
    "@loop": "recursive expansion",
    "-DX": "Missing equal sign",
    "-D#X=": "needs a value",
    "-D#X=<1": "needs a value",
    "--input-file=.": "Could not open input file '.': Is a directory",
}


def test_spellings_that_llvm_accepts(tmp_path, llvm_bin):
    write(tmp_path, {"flags": "--check-prefix\n'A'\n", "utf16": "--check-prefix=A\r\n".encode("utf-16")})
    for args in ACCEPTED:
        each = case("A: a\n", "a", *args)
        assert ours(each, tmp_path)[:2] == llvm(each, tmp_path, llvm_bin / "FileCheck")[:2] == (0, b""), args


@pytest.mark.parametrize("word", REJECTED)
def test_bad_arguments_exit_2_and_say_why(word, tmp_path):
    write(tmp_path, {"loop": "@loop"})
    got = ours(case("CHECK: a\n", "a", word), tmp_path)
    assert got.code == 2
    assert REJECTED[word] in got.text


def test_options_from_the_environment_come_first(tmp_path):
    assert ours(case("CHECK: [[X]]", "a b", "-DX=c", opts="'-DX=a b'"), tmp_path).code == 0
    assert split_words("a\\ b '' \"c'd\"e 'f\\'g' h\\") == ["a b", "c'de", "f'g", "h\\"]


@pytest.mark.parametrize(
    ("flag", "expected"), [("-h", b"--check-prefix"), ("--version", b"LLVM version 22"), ("--dump-input=help", b"^~~")]
)
def test_requests_go_to_stdout(flag, expected, tmp_path):
    got = ours(case("", "", flag), tmp_path)
    assert (got.code, got.stderr) == (0, b"")
    assert expected in got.stdout


def invoke(folder, args, read_stdin):
    return run_in_process(args, cwd=str(folder), env={}, read_stdin=read_stdin, write_stdout=len, write_stderr=len)


def test_invocation(tmp_path):
    write(tmp_path, {"sub/c": "\n\nCHECK: a\nCHECK: b\n"})
    done = invoke(tmp_path, ["sub/../sub/c"], lambda: b"a  c\r\n")
    assert (done.code, done.check_path, done.line, done.input) == (1, str(tmp_path / "sub/c"), 3, b"a  c\r\n")
    assert done.message == "CHECK: expected string not found in input"
    unread = invoke(tmp_path, ["absent"], lambda: pytest.fail("a bad check file leaves the input unread"))
    assert (unread.code, unread.line, unread.input) == (2, None, None)


def test_checks_can_come_on_standard_input(tmp_path):
    write(tmp_path, {"i": "a\n"})
    done = invoke(tmp_path, ["-", "--input-file=i"], lambda: b"CHECK: b\n")
    assert (done.code, done.check_path, done.line) == (1, None, 1)


def test_a_timer_can_interrupt_a_run(tmp_path):
    class Late(BaseException):
        pass

    def ring(*_):
        raise Late

    write(tmp_path, {"c": "CHECK: [[A:.*]] [[B:.*]] [[C:.*]] [[A]] [[B]] [[C]]x\n"})
    previous = signal.signal(signal.SIGVTALRM, ring)
    try:
        with pytest.raises(Late):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            invoke(tmp_path, ["c"], lambda: " ".join(map(str, range(3000))).encode() + b"x")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert invoke(tmp_path, ["c"], lambda: b"a b c a b cx").code == 0
