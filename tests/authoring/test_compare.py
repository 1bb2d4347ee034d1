"""`pylit compare`."""

import json

import pytest

from pylit.authoring.compare.timing import StepTimes, Times
from tests.support import pylit, tool, write

LANES = """
    suffixes = [".test", ".s"]
    [lane.old]
    substitutions = { "%v" = "1" }
    env = { V = "1" }
    [lane.new]
    substitutions = { "%v" = "2" }
    env = { V = "2" }
"""
BOTH = ("--lane", "old", "--lane", "new")
SUITE = {
    "same.test": "RUN: echo same | FileCheck %s\nCHECK: same\n",
    "paths.test": "RUN: echo %t %t.o %T %s %S\nRUN: mktemp\n",
    "printed.test": "RUN: echo v %v\n",
    "checked.test": "RUN: echo v %v | FileCheck %s\nCHECK: v\n",
    "warned.test": "RUN: sh -c 'echo same; echo warning %v >&2' | FileCheck %s\nCHECK: same\n",
    "verdict.test": "RUN: test %v = 1\n",
    "cases.test": "RUN-EACH: n = 1, 2\nRUN: sh -c 'expr %v % %{n} + 1'\n",
    "silent.test": "RUN: echo %v > %t\n",
    "unsupported.test": "REQUIRES: nothing\nRUN: echo same\n",
}
EXPECTED = {
    "identical": ["cases.test[n=1]", "paths.test", "same.test"],
    "different": ["cases.test[n=2]", "checked.test", "printed.test", "verdict.test", "warned.test"],
    "not_compared": ["silent.test", "unsupported.test"],
}


def lists(done):
    return {kind: json.loads(done.stdout)[kind] for kind in EXPECTED}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """With a result file of each lane, made in two checkouts."""
    first, second = (write(tmp_path_factory.mktemp("suite"), {"pylit.toml": LANES, **SUITE}) for _ in range(2))
    pylit(first, ".", "--lane", "old", "-o", "old.json", "--keep-output")
    pylit(second, ".", "--lane", "new", "-o", first / "new.json", "--keep-output")
    pylit(first, ".", "--all-lanes", "-o", "both.json")
    return first


@pytest.mark.parametrize("args", [(*BOTH, "."), ("old.json", "new.json"), (*BOTH, "both.json")])
def test_lanes_and_result_files_give_the_same_lists(suite, args):
    done = pylit(suite, "compare", *args, "--json")
    assert (done.returncode, lists(done)) == (1, EXPECTED)


def test_a_test_that_fails_alike_on_both_lanes_says_so(tmp_path):
    write(tmp_path, {"pylit.toml": LANES, "a.test": "RUN: sh -c 'echo no GPU; exit 1'\n"})
    assert "IDENTICAL: a.test: it is FAIL on both\n" in pylit(tmp_path, "compare", *BOTH, ".").stdout


def test_the_report_has_diffs_and_reasons(suite):
    out = pylit(suite, "compare", "old.json", "new.json").stdout
    assert "--- checked.test (old.json)\n+++ checked.test (new.json)\n" in out
    assert "\n-v 1\n+v 2\n" in out
    assert "DIFFERENT: verdict.test: PASS on old.json, FAIL on new.json" in out
    assert "NOT COMPARED: silent.test: no text of it was seen" in out
    assert out.endswith("are identical on 3 of 10 tests: 5 different, 2 not compared.\n")
    assert "--keep-output" in pylit(suite, "compare", *BOTH, "both.json").stdout


def test_files_with_several_lanes_are_compared_lane_by_lane(suite):
    done = pylit(suite, "compare", "both.json", "old.json", "--json")
    assert done.returncode == 0
    assert "same.test @old" in lists(done)["identical"]
    assert "same.test @new" in lists(done)["not_compared"]


def test_a_scheduler_change_on_21_kernels(tmp_path):
    kernel = "RUN: printf 'k{0}:\\n s_nop {1}\\n s_endpgm\\n' | FileCheck %s\nCHECK: s_endpgm\n"
    write(tmp_path, {"pylit.toml": LANES} | {f"k{n}.s": kernel.format(n, "%v" if n < 8 else 0) for n in range(21)})
    done = pylit(tmp_path, "compare", "--all-lanes", ".")
    assert done.stdout.count("\n- s_nop 1\n+ s_nop 2\n") == 1
    assert "[change 1, the same in 8 tests]" in done.stdout
    assert pylit(tmp_path, "compare", "--all-lanes", ".", "-v").stdout.count("\n- s_nop 1\n+ s_nop 2\n") == 8
    assert "old and new are identical on 13 of 21 tests" in done.stdout


def test_make_s_own_output_is_no_text(tmp_path):
    tool("make", "make")
    makefile = (
        "TESTNAME = t\nFILECHECK = /no/FileCheck\nall:\n\t: cc-{}\nclean:\ncheck:\n\t{}; echo $$? > TEST_STATUS\n"
    )
    files = {
        "same/Makefile": makefile.format("$(V)", "echo n 0 | $(FILECHECK) checks"),
        "differs/Makefile": makefile.format("", "echo n $(V) | $(FILECHECK) checks"),
        "silent/Makefile": makefile.format("", "true"),
        **{f"{name}/checks": "CHECK: n" for name in ("same", "differs")},
    }
    lanes = LANES.replace("suffixes", "# suffixes")
    done = pylit(write(tmp_path, {"pylit.toml": lanes, **files}), "compare", *BOTH, ".", "--json")
    assert lists(done) == {"identical": ["same"], "different": ["differs"], "not_compared": ["silent"]}


def test_text_that_went_to_another_filecheck_is_not_called_identical(tmp_path):
    files = {
        "Inputs/FileCheck": "#!/bin/sh\ncat >/dev/null\n",
        "a.test": "RUN: echo hi\nRUN: echo %v | %S/Inputs/FileCheck %s\n",
    }
    pylit(write(tmp_path, {"pylit.toml": LANES, **files}), ".", "--all-lanes", "-o", "both.json")
    assert lists(pylit(tmp_path, "compare", *BOTH, "both.json", "--json"))["not_compared"] == ["a.test"]


def test_repeats_are_interleaved_in_both_orders_and_timed_step_by_step(tmp_path):
    tests = {"a.test": "RUN: echo %v >> %S/order\nRUN: echo run\n", "pid.test": "RUN: sh -c 'echo $$'\n"}
    write(tmp_path, {"pylit.toml": LANES, **tests})
    done = pylit(tmp_path, "compare", *BOTH, ".", "--repeat", "4", "--json")
    assert (tmp_path / "order").read_text().split() == list("12211221")
    assert (done.returncode, lists(done)["not_compared"]) == (0, ["pid.test"])
    steps = json.loads(done.stdout)["tests"][0]["steps"]
    assert [(step["line"], step["runs"]) for step in steps] == [(1, [4, 4]), (2, [4, 4])]
    assert "too few runs    line 2: echo run" in pylit(tmp_path, "compare", *BOTH, "a.test", "--repeat", "2").stdout


@pytest.mark.parametrize(
    ("first", "second", "change"),
    [
        ([1.0, 1.01, 0.99, 1.02, 1.0], [1.3, 1.31, 1.29, 1.3, 1.32], "slower"),
        ([1.3, 1.31, 1.29, 1.3, 1.32], [5.0, 1.01, 0.99, 1.02, 1.0], "faster"),
        ([1.0, 1.4, 0.7, 1.2, 0.9], [1.3, 0.9, 1.6, 1.2, 1.5], None),
        ([1.0] * 5, [1.02] * 5, None),
        ([0.001] * 5, [0.003] * 5, None),
        ([1.0, 1.0, 1.0, 2.1, 2.2], [2.0] * 5, None),
        ([1.0] * 2, [9.0] * 2, None),
    ],
)
def test_a_change_has_to_exceed_the_noise(first, second, change):
    assert StepTimes(1, "", Times(first), Times(second)).change == change


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ((".",), "not two things"),
        (("--lane", "old", "."), "between two lanes"),
        (("--lane", "old", "--lane", "old", "."), "between two lanes"),
        (("old.json", "same.test"), "same.test:1: is not valid JSON"),
        ((*BOTH, "old.json"), "no result on the lane 'new'"),
    ],
)
def test_bad_arguments(suite, args, said):
    done = pylit(suite, "compare", *args)
    assert (done.returncode, done.stdout, said in done.stderr) == (2, "", True)


@pytest.mark.parametrize("shell", ["internal", "bash"])
@pytest.mark.parametrize("command", ["env", "printenv", "sh -c env"])
def test_pylits_own_variables_make_no_difference(tmp_path, shell, command):
    files = {"pylit.toml": f'shell = "{shell}"\nlane.old = {{}}\nlane.new = {{}}', "a.test": f"RUN: {command}"}
    done = pylit(write(tmp_path, files), "compare", *BOTH, "a.test")
    assert done.returncode == 0 and "IDENTICAL: a.test" in done.stdout, done.stdout
