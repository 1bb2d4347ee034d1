"""Which FileCheck, `not`, `count` and `split-file` a command gets, and what is put in front of programs."""

import pytest

from pylit.model.outcome import FAIL, PASS
from tests.shell.support import both_shells
from tests.support import write

USES = {
    "FileCheck": "echo hello | {} checks",
    "count": "seq 2 | {} 2",
    "not": "{} false",
    "split-file": "{} parts out",
}


@both_shells
@pytest.mark.parametrize(
    ("mode", "binaries"),
    [("auto", {"path", "versioned"}), ("always", set()), ("never", {"bare", "path", "versioned"})],
)
def test_modes(shell, tmp_path, mode, binaries, bash):
    spy = '#!/bin/sh\ncat > /dev/null; echo "$HOW" >> used\n'
    write(tmp_path, {"parts": "#--- a\n"} | {f"bin/{name}{version}": spy for name in USES for version in ("", "-22")})
    lines = []
    for how, spelling in {"bare": "{}", "path": "./bin/{}", "versioned": "{}-22"}.items():
        lines += [f"export HOW={how}", *(use.format(spelling.format(name)) for name, use in USES.items())]
    assert shell("touch used", *lines, bash=bash, builtin_tools=mode, path=[tmp_path / "bin"]).code == PASS
    assert sorted((tmp_path / "used").read_text().split()) == sorted([*binaries] * len(USES))


def test_never_falls_back_on_the_builtins(shell):
    lines = ["export PATH=/nowhere", "echo hello | FileCheck checks", "not --crash /bin/sh -c 'kill -KILL $$'"]
    assert shell(*lines, builtin_tools="never").code == PASS


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("false", PASS),
        ("sh -c 'exit 127'", FAIL),
        ("sh -c 'kill -KILL $$'", FAIL),
        ("--crash sh -c 'kill -KILL $$'", PASS),
        ("no-such-command", FAIL),
        ("cat -n checks", FAIL),  # the system's cat, which knows -n
        ("env A=1 false", PASS),
        ("", FAIL),
    ],
)
def test_a_path_to_not_gives_the_binarys_verdict_in_process(shell, llvm_bin, arguments, code):
    line = f"{llvm_bin}/not {arguments}"
    assert (shell(line).code, shell(line, builtin_tools="always").code) == (code, code)


def test_bash_leaves_a_tools_path_alone_where_it_is_an_argument(shell):
    line = "test $(echo /x/FileCheck) = /x/FileCheck"
    assert shell(line, "A=/x/count; test $A = /x/count", bash=True, builtin_tools="always").code == PASS


@both_shells
def test_valgrind_goes_in_front_of_programs(shell, tmp_path, bash):
    write(tmp_path, {"bin/wrap": '#!/bin/sh\necho "$1 ${2##*/}" >> wrapped; shift; exec "$@"\n'})
    assert shell("seq 2 | count 2", bash=bash, path=[tmp_path / "bin"], valgrind=("wrap", "-q")).code == PASS
    assert (tmp_path / "wrapped").read_text() == ("-q bash\n" if bash else "-q seq\n")
