"""Retries, reruns and repeats."""

import json

from tests.support import pylit, verdicts, write

THIRD_TIME = "RUN: sh -c 'echo . >> tries; n=$(grep -c . tries); echo try number $n; [ $n = 3 ]'\n"


def test_a_flaky_pass_is_named_and_every_attempt_is_kept(tmp_path):
    done = pylit(write(tmp_path, {"a.t": THIRD_TIME + "ALLOW_RETRIES: 4"}), ".", "-a", "-o", "r.json")
    assert done.returncode == 0
    assert "a.t (1 of 1, 3 of 5 attempts)" in done.stdout
    assert "Passed With Retry Tests (1):" in done.stdout
    (entry,) = json.loads((tmp_path / "r.json").read_text())["tests"]
    assert (entry["code"], entry["attempts"]) == ("FLAKYPASS", 3)
    for number in (1, 2, 3):
        assert f"| try number {number}" in done.stdout
        assert f"| try number {number}" in entry["output"]


def test_retries_run_out(tmp_path):
    done = pylit(write(tmp_path, {"a.t": THIRD_TIME}), ".", "--max-retries-per-test", "1")
    assert verdicts(done.stdout) == {"a.t": "FAIL"}
    assert (tmp_path / "tries").read_text() == ".\n.\n"


def test_failures_run_again_alone(tmp_path):
    # Each of the pair waits to see the other, and fails if it does.
    meet = "RUN: sh -c '[ -e {0}.met ] && exit 0; touch {0}.met; until [ -e {1}.met ]; do sleep 0.02; done; false'"
    write(tmp_path, {"a.t": meet.format("a", "b"), "b.t": meet.format("b", "a"), "c.t": "RUN: false"})
    done = pylit(tmp_path, ".", "-j2", "--rerun-failures", "-o", "r.json")
    entries = json.loads((tmp_path / "r.json").read_text())["tests"]
    assert {entry["path"]: (entry["code"], entry["attempts"]) for entry in entries} == {
        "a.t": ("FLAKYPASS", 2),
        "b.t": ("FLAKYPASS", 2),
        "c.t": ("FAIL", 2),
    }
    assert done.returncode == 1


def test_each_repeat_has_its_own_result(tmp_path):
    done = pylit(write(tmp_path, {"a.t": THIRD_TIME}), ".", "--repeat", "4", "-j2", "-o", "r.json")
    entries = json.loads((tmp_path / "r.json").read_text())["tests"]
    assert [(entry["repeat"], entry["code"]) for entry in entries] == list(enumerate(["FAIL", "FAIL", "PASS", "FAIL"]))
    assert done.returncode == 1


def test_a_timeout_runs_again_too(tmp_path):
    hangs_once = "RUN: sh -c '[ -e tried ] && exit 0; touch tried; sleep 60'"
    done = pylit(write(tmp_path, {"a.t": hangs_once}), ".", "--timeout=3", "--rerun-failures", "-o", "r.json")
    (entry,) = json.loads((tmp_path / "r.json").read_text())["tests"]
    assert "TIMEOUT: " in done.stdout
    assert (entry["code"], entry["attempts"]) == ("FLAKYPASS", 2)
    assert done.returncode == 0
