"""What `status` advises, its short form and its view by owner, and how it finds the suite."""

import pytest

from tests.support import pylit, write
from tests.tiers.suites import DUE, LATE, PASSING, Suite, box, laned

MAKEFILE = "TESTNAME = t\n"


def test_a_test_that_fails_is_not_to_be_promoted_until_it_changes(tmp_path):
    suite = laned(tmp_path, field="old")
    assert "pylit promote" not in suite("smoke-dev", "--all-lanes")
    for today in (DUE, LATE):  # by then the failure is too old to be evidence
        found = suite.boxes(today)["a.test"]
        assert found["failing"] == ["field"]
        assert found["next"].startswith("fix what pylit smoke-dev/a.test --lane field shows, or pylit extend")
    suite.write({"smoke-dev/a.test": PASSING})
    assert suite.boxes()["a.test"]["next"] == "pylit promote smoke-dev/a.test"


def test_an_old_failure_that_a_pass_followed_is_not_held_against_a_test(tmp_path):
    files = {"smoke-dev/a.test": "RUN: test -e %t.once || not touch %t.once", "smoke-dev/a.test.timebox": box()}
    suite = Suite(tmp_path, files)
    assert "Failed" in suite("smoke-dev")
    assert "Passed" in suite("smoke-dev")
    assert suite.boxes(LATE)["a.test"]["next"] == "pylit promote smoke-dev/a.test"


def test_the_short_form_by_owner(tmp_path):
    files = {"smoke-dev/a.test": PASSING, "smoke-dev/bb.test": "RUN: false", "smoke-dev/c.test": PASSING}
    boxes = {
        "smoke-dev/a.test.timebox": box(until=LATE) + 'owner = "runtime"',
        "smoke-dev/bb.test.timebox": box(until="2027-01-01") + 'owner = "runtime"',
        "smoke-dev/c.test.timebox": box(),
    }
    suite = Suite(tmp_path, files | boxes)
    suite("smoke-dev/a.test", "smoke-dev/bb.test")
    assert suite("status", "--short", "--by-owner").splitlines()[4:] == [
        "",
        "runtime (1 overdue, 1 waiting)",
        "  smoke-dev/bb.test  overdue  2027-01-01  runtime  fails on local",
        "  smoke-dev/a.test   waiting  2027-06-01  runtime  passes",
        "",
        "No owner (1 due)",
        "  smoke-dev/c.test  due  2027-03-19  -  no recent pass on local",
    ]


def test_make_rules_for_no_test_fail_the_check(tmp_path):
    ids = ["gpu/stream", "other/t", "gpu/strem", "a.test"]
    settings = "".join(f'[make.test."{name}"]\nsteps = ["verify"]\n' for name in ids)
    files = {"smoke-dev/gpu/stream/Makefile": MAKEFILE, "other/t/Makefile": MAKEFILE, "smoke/a.test": PASSING}
    suite = Suite(tmp_path, {**files, "pylit.toml": settings})
    said = suite("status", "--check", code=1)
    assert "pylit.toml:5: [make.test.gpu/strem] matches no Makefile test\n    Did you mean 'gpu/stream'?" in said
    assert "pylit.toml:7: [make.test.a.test]" in said and "found 2 things" in said


@pytest.mark.parametrize(
    ("folder", "more"), [("test", {}), ("test", {"pylit.toml": ""}), ("llvm/test", {"llvm/test/pylit.toml": ""})]
)
def test_the_suite_is_found_from_above(tmp_path, folder, more):
    suite = Suite(tmp_path / folder, {"smoke-dev/a.test": PASSING, "smoke-dev/a.test.timebox": box()})
    suite.root = write(tmp_path, more)
    suite.git("init", "-q")
    assert f"pylit promote {folder}/smoke-dev/a.test" in suite("status", "--check", code=1, today=LATE)


def test_one_of_two_suites_is_not_chosen(tmp_path):
    for folder in ("test", "tests"):
        Suite(tmp_path / folder, {})
    done = pylit(tmp_path, "status", "--check")
    assert (done.returncode, "there are suites in test and in tests" in done.stderr) == (2, True)
