"""pylit where the system behaves as NFS, macOS or a busy machine does. `other_systems.c` plays each part."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support import pylit, run, tool, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the library is for Linux")


@pytest.fixture(scope="module")
def act_as(tmp_path_factory):
    """Returns the variables that make a process see that system."""
    folder = tmp_path_factory.mktemp("library")
    source = Path(__file__).with_name("other_systems.c")
    done = run([tool("gcc", "g++"), "-shared", "-fPIC", source, "-o", "other.so", "-ldl"], folder)
    assert done.returncode == 0, done.stderr
    return lambda system: {"LD_PRELOAD": str(folder / "other.so"), "ACT_AS": system}


def test_two_nfs_clients_take_turns_in_a_makefile_test(act_as, tmp_path):
    rules = "TESTNAME = t\nall:\n\tmkdir busy && sleep 1 && rmdir busy\nclean:\ncheck:\n\techo 0 > TEST_STATUS\n"
    write(tmp_path, {"pylit.toml": "", "t/Makefile": rules})
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: pylit(tmp_path, "t", env=act_as("nfs")), range(2)))
    assert [done.returncode for done in runs] == [0, 0]


def test_without_locks_tests_run_and_no_command_waits(act_as, tmp_path):
    write(tmp_path, {"smoke/a.t": "RUN: true", "smoke-dev/b.t": "RUN: true"})
    done = pylit(tmp_path, "smoke", env=act_as("no-locks"))
    assert (done.returncode, "is on a file system that cannot lock" in done.stderr) == (0, True), done.stderr
    done = pylit(tmp_path, "demote", "a.t", "--reason", "why", env=act_as("no-locks"), timeout=30)
    assert (done.returncode, "No locks available" in done.stderr) == (2, True), done.stderr
    assert (tmp_path / "smoke/a.t").exists()


def test_with_tty_reads_what_a_command_wrote_just_before_it_exited(act_as, tmp_path):
    write(tmp_path, {"a.t": "RUN: with-tty sh -c 'sleep 0.5; echo last words' | FileCheck %s\nCHECK: last words"})
    done = pylit(tmp_path, "a.t", env=act_as("busy"))
    assert done.returncode == 0, done.stdout


def test_a_version_gets_the_dyld_variables_of_its_lane(act_as, tmp_path):
    lane = """
        [lane.own]
        env = { DYLD_LIBRARY_PATH = "/it's a/lib" }
        version = "printenv DYLD_LIBRARY_PATH > seen"
        """
    write(tmp_path, {"pylit.toml": lane, "a.t": "RUN: true"})
    assert pylit(tmp_path, "a.t", env=act_as("macos")).returncode == 0
    assert (tmp_path / "seen").read_text() == "/it's a/lib\n"
