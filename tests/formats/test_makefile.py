"""Makefile directories, under a real make."""

import json

import pytest

from pylit.formats.makefile import Makefile
from pylit.model.options import RunOptions
from pylit.model.project import Project
from pylit.session import Session
from tests.support import REPO, pylit, run, tool, verdicts, write


@pytest.fixture(autouse=True)
def make():
    return tool("make", "make")


def makefile(check, build="true", clean="true"):
    return f"TESTNAME = t\nall:\n\t@{build}\ncheck:\n\t@{check}\nclean:\n\t@{clean}\n".encode()


def test_verdicts(tmp_path):
    cases = {
        "passes": (makefile("echo 0 > TEST_STATUS"), "PASS"),
        "fails": (makefile("echo the sum is wrong; echo 3 > TEST_STATUS"), "FAIL"),
        "times-out": (makefile("echo 124 > TEST_STATUS"), "TIMEOUT"),
        "hangs": (makefile("sleep 60"), "TIMEOUT"),
        "no-build": (makefile("echo 0 > TEST_STATUS", build="echo no such header; false"), "FAIL"),
        "no-check": (makefile("echo 0 > TEST_STATUS; false"), "FAIL"),
        "no-clean": (makefile("echo 0 > TEST_STATUS", clean="false"), "PASS"),
        "stale": (makefile("true"), "UNRESOLVED"),
        "early": (makefile("true", build="echo 0 > TEST_STATUS"), "UNRESOLVED"),
        "empty": (makefile("touch TEST_STATUS"), "UNRESOLVED"),
        "skipped": (makefile("echo '  Skipped running t'"), "UNSUPPORTED"),
        "skipped-build": (makefile("true", build="echo Skipped compiling >&2"), "UNSUPPORTED"),
        "skips-a-part": (makefile("echo Skipped one; echo 1 > TEST_STATUS"), "FAIL"),
        "says-skipped": (makefile("echo Not Skipped", clean="echo Skipped"), "UNRESOLVED"),
        "builds-only": (makefile("false"), "PASS"),
        "plain": (makefile("true"), "PASS"),
        "other-target": (makefile("false") + b"verify:\n\ttrue\n", "UNRESOLVED"),
        "environment": (makefile('test "$$AOMP $$TIMEOUT $(CC)" = "here  clang-22"; echo $$? > TEST_STATUS'), "PASS"),
    }
    config = """
        substitutions = { "%clang" = "clang-22" }
        [make]
        variables = { CC = "%clang" }
        [make.test.builds-only]
        steps = ["clean", ""]
        [make.test.other-target]
        steps = ["clean", "", "verify"]
        [make.test.plain]
        status_file = ""
    """
    files = {f"{name}/Makefile": text for name, (text, _) in cases.items()}
    write(tmp_path, {**files, "stale/TEST_STATUS": "0\n", "pylit.toml": config})
    done = pylit(tmp_path, ".", "--timeout", "3", env={"AOMP": "here"})
    assert verdicts(done.stdout) == {name: code for name, (_, code) in cases.items()}
    assert all(words in done.stdout for words in ("build failure", "no such header", "the sum is wrong"))


def test_verdicts_in_shared_lists(tmp_path):
    cases = {
        "a": ("echo a >> ../good; echo a-2 >> ../bad", "PASS"),
        "one-of-two": ("echo one-of-two 1 >> ../good; echo one-of-two 2 >> ../bad", "FAIL"),
        "unbuilt": ("echo 0 > TEST_STATUS; echo unbuilt: Make Failed >> ../worse", "FAIL"),
        "status-first": ("echo 124 > TEST_STATUS; echo status-first >> ../good", "TIMEOUT"),
        "passed-before": ("echo passed-before-too >> ../good", "UNRESOLVED"),
        "no-status": ("true", "UNRESOLVED"),
        "needs": ("echo needs >> ../good", "UNSUPPORTED"),
    }
    config = """
        features = ["cpu"]
        [make]
        passed_list = "../good"
        failed_lists = ["../bad", "../worse"]
        requires = ["cpu"]
        test.no-status.status_file = ""
        test.needs.requires = ["gpu"]
    """
    files = {f"{name}/Makefile": makefile(check) for name, (check, _) in cases.items()}
    done = pylit(write(tmp_path, {**files, "pylit.toml": config, "good": "passed-before\n", "bad": "a\n"}), ".", "-a")
    assert verdicts(done.stdout) == {name: code for name, (_, code) in cases.items()}
    assert "../bad has a new line: one-of-two 2" in done.stdout


@pytest.mark.parametrize(("redirect", "is_noted"), [("> /dev/null 2>&1", True), ("", False)])
def test_a_failed_check_is_shown_once_wherever_its_output_went(tmp_path, redirect, is_noted):
    recipe = f"echo sum is 4 | FileCheck checks {redirect}; echo $$? > TEST_STATUS"
    done = pylit(
        write(tmp_path, {"pylit.toml": "", "t/Makefile": makefile(recipe), "t/checks": "CHECK: sum is 5"}), "."
    )
    assert "CHECK: sum is 5" in done.stdout and "sum is 4" in done.stdout
    assert ("FileCheck failed at t/checks:1" in done.stdout) == is_noted


@pytest.mark.parametrize(("listed_in", "code"), [("passing", "PASS"), ("failing", "FAIL")])
def test_the_example_for_aomp_judges_by_verify_log(tmp_path, listed_in, code):
    verify = f"verify-log:\n\techo pfspecifier >> ../{listed_in}-tests.txt\n".encode()
    files = {
        "pylit.toml": (REPO / "examples/aomp/pylit.toml").read_bytes(),
        "smoke/pfspecifier/Makefile": makefile("echo 0 > TEST_STATUS") + verify,
    }
    assert verdicts(pylit(write(tmp_path, files), "smoke").stdout) == {"smoke/pfspecifier": code}


def test_a_clean_at_the_end_comes_after_the_verdict(tmp_path):
    tidy = "rm -f TEST_STATUS built"
    files = {
        "pylit.toml": '[make]\nsteps = ["", "check", "clean"]\n[make.test.plain]\nstatus_file = ""',
        "passes/Makefile": makefile("echo 0 > TEST_STATUS", "touch built", tidy),
        "fails/Makefile": makefile("echo the sum is wrong; echo 3 > TEST_STATUS", "touch built", tidy),
        "silent/Makefile": makefile("true", clean="echo 0 > TEST_STATUS"),
        "plain/Makefile": makefile("true", clean="false"),
    }
    done = pylit(write(tmp_path, files), ".")
    assert verdicts(done.stdout) == {"passes": "PASS", "fails": "FAIL", "silent": "UNRESOLVED", "plain": "PASS"}
    assert "the sum is wrong" in done.stdout and not list(tmp_path.glob("*/built"))


def test_a_failure_is_retried_if_the_command_line_says_so(tmp_path):
    second_time = makefile("test -e tried; echo $$? > TEST_STATUS; touch tried")
    done = pylit(write(tmp_path, {"pylit.toml": "", "t/Makefile": second_time}), ".", "--max-retries-per-test", "1")
    assert verdicts(done.stdout) == {"t": "FLAKYPASS"}


def test_the_flags_of_an_outer_make_do_not_reach_a_test(tmp_path):
    files = {"suite/t/Makefile": makefile("echo 0 > TEST_STATUS", build="false"), "Makefile": b"all:\n\t+pylit suite\n"}
    done = run(["make", "-i", "-j2"], write(tmp_path, files))
    assert verdicts(done.stdout) == {"t": "FAIL"} and "jobserver" not in done.stdout


@pytest.mark.parametrize(
    "config",
    [
        {"pylit.toml": ""},
        {"pylit.toml": 'shell = "bash"'},
        {
            "lit.cfg.py": """
            import os, lit.formats
            config.test_format = lit.formats.ShTest()
            config.suffixes = [".t"]
            config.environment.update(os.environ)
        """
        },
    ],
)
def test_nor_do_they_reach_a_run_line(tmp_path, config):
    write(tmp_path / "suite", {"a.t": "RUN: make -f %S/fails.mk", "fails.mk": b"all:\n\tfalse\n", **config})
    done = run(["make", "-i"], write(tmp_path, {"Makefile": b"all:\n\tpylit suite\n"}))
    assert verdicts(done.stdout) == {"a.t": "FAIL"}


def test_the_flags_that_a_lane_sets_do(tmp_path):
    files = {
        "suite/pylit.toml": '[lane.a]\nenv = { MAKEFLAGS = "MINE=0" }',
        "suite/t/Makefile": makefile("echo $(MINE) > TEST_STATUS"),
        "Makefile": b"all:\n\tpylit suite\n",
    }
    assert list(verdicts(run(["make", "-i"], write(tmp_path, files)).stdout).values()) == ["PASS"]


def test_one_directory_never_runs_twice_at_once_and_a_limit_holds_across_them(tmp_path):
    def alone(lock):
        return makefile(f"mkdir {lock} && sleep 0.1 && rmdir {lock}; echo $$? > TEST_STATUS")

    write(tmp_path / "one", {"t/Makefile": alone("busy")})
    assert pylit(tmp_path / "one", ".", "-j3", "--repeat", "3").returncode == 0
    gpu = {f"t{n}/Makefile": alone("../gpu") for n in range(3)}
    write(tmp_path / "many", {**gpu, "pylit.toml": "[make]\nmax_parallel = 1\n"})
    assert pylit(tmp_path / "many", ".", "-j3").returncode == 0


def test_pylits_filecheck_is_given_to_make_when_the_checks_are_wanted(tmp_path):
    text = b"FILECHECK = /absent\n" + makefile("echo 288 | $(FILECHECK) t.c; echo $$? > TEST_STATUS")
    write(tmp_path, {"t/Makefile": text, "t/t.c": "// CHECK: 257\n"})
    session = Session()
    (record,) = session.run(session.find([str(tmp_path)]), RunOptions(observe=True, keep_checks=True)).records
    (call,) = record.outcome.steps[-1].checks
    assert (call.input, call.status, record.outcome.code.name) == (b"288\n", 1, "FAIL")


def test_outside_git_the_content_is_what_clean_leaves(tmp_path):
    write(tmp_path, {"t/Makefile": makefile("echo 0 > TEST_STATUS", "date +%N > t.o", "rm -f t.o"), "t/t.c": "1"})

    def contents():
        pylit(tmp_path, "t", "--repeat", "2", "-o", "out.json")
        return {result["content"] for result in json.loads((tmp_path / "out.json").read_text())["tests"]}

    first = contents()
    write(tmp_path, {"t/t.c": "2"})
    assert len(first) == 1 and len(first | contents()) == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TESTNAME\t = t", True),
        ("x = 1\r\n export TESTNAME := t\r\n", True),
        ("TESTNAME?=t", True),
        ("#TESTNAME = t", False),
        ("TESTNAMES_ALL = t", False),
        ('all:\n\tname=`grep "TESTNAME *=" t/Makefile`', False),
    ],
)
def test_which_directories_are_tests(tmp_path, text, expected):
    folder = str(write(tmp_path, {"Makefile": text.encode()}))
    assert Makefile.is_test(folder, True, Project.bare(folder)) == expected


def test_the_flags_that_leave_tests_out_hold_for_a_directory(tmp_path):
    write(tmp_path, {f"{name}/Makefile": makefile("echo 1 > TEST_STATUS") for name in "ab"})
    done = pylit(tmp_path, ".", "--unsupported=a", "--xfail=b", "--exclude-xfail")
    assert (done.returncode, verdicts(done.stdout)) == (0, {"a": "UNSUPPORTED", "b": "EXCLUDED"})
