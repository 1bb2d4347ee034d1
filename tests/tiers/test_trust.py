"""A promotion ends with a fresh pass, and no result counts for more than it is."""

import json

from tests.support import pylit
from tests.tiers.suites import DUE, PASSING, Suite, box, laned

ONE_LANE = '[timebox]\npasses = 1\n[lane.a]\nversion = "echo 1"\n'


def with_clock_ahead(path, seconds):
    document = json.loads(path.read_text())
    for part in (document["run"], *document["tests"]):
        part["start"] += seconds
    path.write_text(json.dumps(document))


def test_a_test_that_fails_at_its_destination_is_moved_back(tmp_path):
    tests = {"smoke-dev/good.test": PASSING, "smoke-dev/homesick.test": "RUN: echo %s | grep /smoke-dev/\n"}
    boxes = {f"{path}.timebox": box() for path in tests}
    suite = Suite(tmp_path, {**tests, **boxes, "pylit.toml": ONE_LANE}, git=True)
    said = suite("promote", "--due", code=1)
    assert "it passes in smoke too" in said and "The move is undone" in said
    assert sorted(suite.tiers()) == ["smoke-dev/homesick.test", "smoke-dev/homesick.test.timebox", "smoke/good.test"]
    assert "homesick" not in suite.git("status", "--short")


def test_old_passes_do_not_promote_a_test_that_cannot_pass_now(tmp_path):
    suite = Suite(tmp_path, {"smoke-dev/a.test": PASSING, "pylit.toml": ONE_LANE})
    suite("smoke-dev")
    suite.write({"pylit.toml": ONE_LANE + '[[skip]]\ntests = ["a.test"]\nreason = "hangs"\n'})
    assert "skipped: hangs" in suite("promote", "a.test", code=1)
    assert "too" not in suite("promote", "a.test", "--no-run")


def test_a_lane_here_that_does_not_support_the_test_owes_no_fresh_pass(tmp_path):
    files = {"smoke-dev/a.test": "REQUIRES: lane=field\n" + PASSING}
    there, here = laned(tmp_path / "there", **files), laned(tmp_path / "here", field=None, **files)
    there("smoke-dev", "--repeat", "3", "-o", "../field.json")
    here("promote", "a.test", "--evidence=../field.json")
    assert here.has("smoke/a.test")


def test_each_pass_counts_once_through_merges_and_with_a_fast_clock(tmp_path):
    there, here = laned(tmp_path / "there"), laned(tmp_path / "here", field=None)
    for name in ("one", "two"):
        there("smoke-dev", "-o", f"../{name}.json")
        with_clock_ahead(tmp_path / f"{name}.json", 600)
    there("merge", "../one.json", "-o", "../again.json")
    there("merge", "../one.json", "../again.json", "../two.json", "-o", "../all.json")
    for name, passes in {"one": 1, "again": 1, "all": 2}.items():
        assert f"field: {passes} of 3" in here("promote", "a.test", "--no-run", f"--evidence=../{name}.json", code=1)
    assert here.json("history", "a.test")["tests"][0]["counts"] == {"PASS": 2}


def test_files_from_a_fast_clock_keep_their_order(tmp_path):
    files = {"smoke-dev/a.test": "RUN: not printenv BROKEN\n"}
    there, here = laned(tmp_path / "there", **files), laned(tmp_path / "here", field=None, **files)
    there("smoke-dev", "--repeat", "3", "-o", "../good.json")
    there("smoke-dev", "-o", "../bad.json", BROKEN="1")
    for name in ("good", "bad"):
        with_clock_ahead(tmp_path / f"{name}.json", 600)
    given = ("--evidence=../bad.json", "--evidence=../good.json")
    assert "lane field: failed" in here("promote", "a.test", "--no-run", *given, code=1)


def test_a_result_file_counts_only_in_its_own_setup(tmp_path):
    files = {"smoke-dev/a.test": "RUN: cat %S/../shared.txt\n", "smoke-dev/a.test.timebox": box(), "shared.txt": "1"}
    config = ONE_LANE.replace("echo 1", "printenv GPU")
    there, here = (Suite(tmp_path / name, {**files, "pylit.toml": config}) for name in ("there", "here"))
    promote = ("promote", "a.test", "--evidence=../a.json")
    there("smoke-dev", "-o", "../a.json", "--timeout=90", GPU="1", FILECHECK_OPTS="--ignore-case")
    said = here(*promote, "--dry-run", code=1)
    assert "the flags of the run" in said and "the environment" in said and "lane's settings" not in said

    there("smoke-dev", "-o", "../a.json", GPU="1")
    here.write({"shared.txt": "2", "pylit.toml": config + 'env = { A = "1" }'})
    assert "differs: a file that it reads; the lane's settings." in here(*promote, code=1)
    assert here.boxes()["a.test"]["lanes"]["a"]["passes"] == 0
    here.write({"shared.txt": "1", "pylit.toml": config})
    assert "no setup" not in here(*promote)


def test_flakiness_is_judged_within_one_setup(tmp_path):
    suite = Suite(tmp_path, {"smoke-dev/a.test": "RUN: not printenv BROKEN\n", "pylit.toml": ONE_LANE})
    suite("smoke-dev")
    suite("smoke-dev", "--timeout=90", BROKEN="1")
    assert suite.json("history")["flaky"] == []
    suite("smoke-dev", BROKEN="1")
    assert suite.json("history")["flaky"] == ["a.test"]


def test_a_python_without_sqlite_loses_only_the_history(tmp_path):
    shim = {"shim/sitecustomize.py": "import sys\nsys.modules['_sqlite3'] = None\n"}
    suite = Suite(tmp_path, {**shim, "smoke-dev/a.test": PASSING, "smoke-dev/a.test.timebox": box()})
    without = {"PYTHONPATH": str(tmp_path / "shim")}
    assert suite("smoke-dev", **without).count("no sqlite3 module") == 1
    assert suite("promote", "a.test", **without).count("no sqlite3 module") == 1
    assert suite.has("smoke/a.test") and not suite.has(".pylit/history.db")


def test_due_shows_its_progress_and_ends_with_a_tally(tmp_path):
    alone = "RUN: mkdir %S/../busy && sleep 0.1 && rmdir %S/../busy\n"
    noisy = "RUN: sh -c 'seq 1000 1300; exit 1'\n"
    tests = {"smoke-dev/a.test": alone, "smoke-dev/b.test": alone, "smoke-dev/noisy.test": noisy}
    suite = Suite(tmp_path, {**tests, **{f"{path}.timebox": box() for path in tests}, "pylit.toml": ONE_LANE})
    done = pylit(tmp_path, "promote", "--due", "-v", "-j1", env={"PYLIT_TODAY": DUE})
    assert "Running 3 tests for evidence." in done.stderr and "Running 2 tests at the destination." in done.stderr
    assert "  FAIL: smoke-dev/noisy.test on lane a (" in done.stderr
    assert "1150" in done.stdout and done.stdout.endswith("Of 3 due: 2 promoted, 1 refused.\n")
    assert "1150" not in suite("promote", "--due", code=1)
