"""`--watch`, on a terminal."""

import re

import pexpect
import pytest

from tests.support import BIN, environment, pylit, tool, verdicts, write
from tests.tiered_suite import BUILD_TREE, MAKEFILE

WAITING = "Watching for changes"


@pytest.fixture
def watch(tmp_path):
    """Starts the command. `next_round(files)` writes them, and gives the verdicts of the run that follows."""
    terminals = []

    def start(files, *args):
        options = {"cwd": write(tmp_path, files), "env": environment(TERM="dumb"), "encoding": "utf-8", "timeout": 60}
        terminals.append(terminal := pexpect.spawn(str(BIN / "pylit"), [*args, "--watch"], **options))

        def next_round(files=None):
            write(tmp_path, files or {})
            terminal.expect(WAITING)
            return verdicts(terminal.before.replace("\r", ""))

        return terminal, next_round

    yield start
    for terminal in terminals:
        terminal.close(force=True)


def test_it_reruns_what_a_change_concerns(watch):
    tool("make", "make")
    files = {
        "pylit.toml": "name = 'demo'\n",
        "t/a.test": "RUN: FileCheck %s < %S/Inputs/text\nCHECK: one\n",
        "t/Inputs/text": "one\n",
        "t/b.test": "RUN: true\n",
        "t/left-out.test": "RUN: true\n",
        "t/made/Makefile": MAKEFILE.encode(),
    }
    terminal, next_round = watch(files, "t", "--filter-out=left-out")
    assert next_round() == {"t/a.test": "PASS", "t/b.test": "PASS", "t/made": "PASS"}
    assert next_round({"t/b.test": "RUN: false\n", "t/left-out.test": "RUN: false\n"}) == {"t/b.test": "FAIL"}
    assert next_round({"t/Inputs/text": "two\n"}) == {"t/a.test": "FAIL"}
    assert next_round({"t/new/c.test": "RUN: true\n"}) == {"t/new/c.test": "PASS"}
    assert next_round({"t/made/main.c": "int main;\n"}) == {"t/made": "PASS"}
    assert next_round({"pylit.toml": "name = \n"}) == {}
    assert re.search(r"error: pylit.toml:1:", terminal.before)
    assert len(next_round({"pylit.toml": "name = 'mended'\n"})) == 4
    terminal.sendline()
    assert len(next_round()) == 4
    terminal.sendintr()
    terminal.expect(pexpect.EOF)
    assert "Traceback" not in terminal.before
    assert terminal.wait() == 130


def test_it_watches_the_sources_of_a_build_directory(watch):
    _, next_round = watch(BUILD_TREE, "build")
    assert next_round() == {"other.test": "PASS", "sub/word.test": "FAIL"}
    assert next_round({"src/sub/word.test": "RUN: true\n"}) == {"sub/word.test": "PASS"}
    assert next_round({"src/sub/lit.local.cfg": "config.unsupported = True\n"}) == {"sub/word.test": "UNSUPPORTED"}


def test_a_test_that_writes_its_own_input_comes_to_rest(watch):
    restless = "RUN: sh -c 'echo $$ | tee -a own.log'\n"
    terminal, next_round = watch({"a.test": restless, "own.log": "", "b.test": "RUN: true\n"}, ".")
    assert len(next_round()) == 2
    assert next_round() == {"a.test": "PASS"}
    assert terminal.expect([WAITING, pexpect.TIMEOUT], timeout=1) == 1
    assert next_round({"b.test": "RUN: false\n"}) == {"b.test": "FAIL"}


def test_a_fault_in_the_first_round_ends_it(tmp_path):
    assert pylit(tmp_path, "absent", "--watch").returncode == 2
