"""FileCheck and its companions as programs, beside LLVM's."""

import os
import random
import shutil
import sys

import pytest

from pylit.builtins import load, programs, tool_named
from pylit.builtins.call import Call
from pylit.builtins.call_log import CallLog
from tests.support import run, write


def call(name, args, cwd, data=b""):
    """A builtin's exit code and output."""
    pieces, out = iter([data]), []
    return load(name)(
        Call(args, str(cwd), {}, lambda: next(pieces, b""), out.append, len, CallLog.from_environment({}))
    ), b"".join(out)


@pytest.mark.parametrize("crash", [[], ["--crash"]])
def test_not_agrees_with_llvm(tools, llvm_bin, tmp_path, crash):
    write(tmp_path, {"plain": ""})
    commands = [[], ["true"], ["false"], ["gone"], ["./gone"], ["./plain"]]
    commands += [["sh", "-c", script] for script in ("exit 126", "exit 127", "exit 139", "kill -KILL $$")]
    for command in commands:
        ours, theirs = (run([folder / "not", *crash, *command], tmp_path) for folder in (tools, llvm_bin))
        assert (ours.returncode, ours.stderr) == (theirs.returncode, theirs.stderr), command


def test_count_agrees_with_llvm(llvm_bin, tmp_path):
    for text in ("", "a\nb\nc"):
        for number in ("2", "0", "", " 2", "+2", "-0", "-1", "0x2", "02", "2 ", "x", "٢", "9" * 5000, f"-{2**64 - 2}"):
            expected = run([llvm_bin / "count", number], tmp_path, input=text).returncode
            assert call("count", [number], tmp_path, text.encode())[0] == expected, number


def test_split_file_agrees_with_llvm_on_generated_files(llvm_bin, tmp_path):
    def take_parts():
        parts = {path: path.read_bytes() for path in tmp_path.glob("out/**/*") if path.is_file()}
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        return parts

    pieces = [b"#--- ", b"\n#--- a", b"\n;--- b", b"\n//--- c/d", b"\n", b"\n", b"\r\n", b"\r", b"x", b" ", b"\0"]
    chance, split = random.Random(1), 0
    for _ in range(150):
        data = b"".join(chance.choices(pieces, k=chance.randint(1, 7)))
        (tmp_path / "in").write_bytes(data)
        args = [*chance.choice([[], ["--leading-lines"], ["--no-leading-lines"]]), "in", "out"]
        expected = run([llvm_bin / "split-file", *args], tmp_path).returncode, take_parts()
        assert (call("split-file", args, tmp_path)[0], take_parts()) == expected, data
        split += expected[0] == 0
    assert split > 30


@pytest.mark.parametrize(
    ("args", "printed"),
    [
        (["-n", "-x", "a"], b"-x a"),
        (["-eE", "a\\n"], b"a\\n\n"),
        (["--", "-"], b"-- -\n"),
        (["-e", "\\0101\\101\\x4a\\xg\\q\\"], b"AAJ\\xg\\q\\\n"),
        (["-e", "a\\\\c\\cb", "c"], b"a\\c"),
    ],
)
def test_piped_echo_is_gnus(tmp_path, args, printed):
    assert call("echo", args, tmp_path) == (0, printed)


@pytest.mark.parametrize(
    ("word", "tool"),
    [
        ("/a/FileCheck", "FileCheck"),
        ("split-file-22", "split-file"),
        ("./not-6.0", "not"),
        ("not-x", None),
        ("22", None),
    ],
)
def test_tool_names(word, tool):
    assert tool_named(word) == tool


@pytest.mark.parametrize("folder", ["with space", "it's \\N é", "long" * 50])
def test_programs_work_wherever_the_interpreter_is_and_whatever_the_environment(tmp_path, monkeypatch, folder):
    write(tmp_path, {"checks": "CHECK: hello {{[0-9]+}}\n", "os.py": "raise SystemExit(9)\n"})
    python = tmp_path / folder / "python"
    python.parent.mkdir()
    python.symlink_to(os.path.realpath(sys.executable))
    monkeypatch.setattr(sys, "executable", str(python))
    programs.install(str(tmp_path / "the tools"))
    hostile = {"PATH": "/nowhere", "PYTHONHOME": "/nowhere", "PYTHONPATH": str(tmp_path)}
    for text, status in (("hello 1\n", 0), ("hello\n", 1)):
        assert run([tmp_path / "the tools/FileCheck", "checks"], tmp_path, hostile, input=text).returncode == status


@pytest.mark.parametrize("argv", [["FileCheck", "checks"], ["not", "false"], ["count", "1"]])
def test_a_passing_program_imports_nothing_slow(tools, tmp_path, argv):
    write(tmp_path, {"checks": "CHECK: hello\n"})
    done = run([sys.executable, "-IS", "-X", "importtime", tools / argv[0], *argv[1:]], tmp_path, input="hello\n")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "pylit.builtins.process" in imported
    assert not imported & {"typing", "re", "enum", "collections", "site"}
