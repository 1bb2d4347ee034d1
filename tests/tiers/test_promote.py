"""What counts as evidence. Above all, what does not."""

import json

import pytest

from tests.support import run
from tests.tiers.suites import DUE, LATE, ON_LANES, PASSING, START, Suite, box, laned

ONE_PASS = "[timebox]\npasses = 1\n"


def test_it_runs_only_what_is_missing_and_stops_at_a_failure(tmp_path):
    suite = laned(tmp_path, field="old")
    suite("smoke-dev", "--lane", "next", "--repeat", "2")
    suite.ran()
    said = suite("promote", "a.test", code=1)
    assert "lane field: failed" in said and "does not block" not in said
    assert suite.ran() == ["field", "next"]
    suite.write({"lanes/field": "new"})
    suite("promote", "a.test")
    assert suite.ran() == ["field"] * 4 + ["next"]  # the last on each lane is at the destination
    assert list(suite.tiers()) == ["smoke/a.test"]


def test_results_of_another_content_or_toolchain_do_not_count(tmp_path):
    reading = ON_LANES + "RUN: cat %S/Inputs/x.txt\n"
    suite = laned(tmp_path, **{"smoke-dev/a.test": reading, "smoke-dev/Inputs/x.txt": "1"})
    suite("smoke-dev", "--all-lanes", "--repeat", "3")
    for path, text in {"smoke-dev/a.test": reading + "\n", "smoke-dev/Inputs/x.txt": "2", "lanes/next": "3"}.items():
        before = (tmp_path / path).read_text()
        suite.write({path: text})
        said = suite("promote", "a.test", "--no-run", code=1)
        assert "lane next: 0 of 3" in said and ("printed something else" if "lanes" in path else "has changed") in said
        suite.write({path: before})
    said = suite("promote", "a.test", "--no-run", code=1, today=LATE)
    assert "lane next: 0 of 3" in said and "older than" in said
    suite("promote", "a.test", "--no-run")


def test_a_run_that_did_not_try_the_test_is_no_evidence(tmp_path):
    suite = laned(tmp_path, field="old")
    suite("smoke-dev", "--lane", "next", "--repeat", "3")
    suite("smoke-dev", "--repeat", "3", "--no-execute", "-o", "dry.json")
    suite("smoke-dev", "--unsupported", "smoke-dev/a.test", "-o", "off.json")
    said = suite("promote", "a.test", "--no-run", "--evidence", "dry.json", "--evidence", "off.json", code=1)
    assert "lane field: 0 of 3" in said and "proves nothing" in said


def test_only_plain_passes_count_and_due_takes_those_that_qualify(tmp_path):
    tests = {
        "good": PASSING,
        "xfail": "XFAIL: *\nRUN: false\n",
        "xpass": "XFAIL: *\nRUN: true\n",
        "flaky": "ALLOW_RETRIES: 1\nRUN: sh -c 'rm %t || ! touch %t'\n",
        "unsupported": "REQUIRES: gpu\nRUN: true\n",
        "one-case": "RUN-EACH: n = 1, 2\nRUN: test %{n} = 1\n",
        "some-cases": "RUN-EACH: n = 1, 2\nREQUIRES: n=1\nRUN: true\n",
        "skipped": PASSING,
        "waiting": PASSING,
    }
    files = {f"smoke-dev/{name}.test": text for name, text in tests.items()}
    files |= {f"{path}.timebox": box(until=LATE if "waiting" in path else DUE) for path in files}
    suite = Suite(tmp_path, {**files, "pylit.toml": '[[skip]]\ntests = ["skipped.test"]\nreason = "slow"\n'})
    said = suite("promote", "--due", code=1)
    assert sorted(path.name for path in (tmp_path / "smoke").iterdir()) == ["good.test", "some-cases.test"]
    assert all(words in said for words in ("XFAIL", "XPASS", "FLAKYPASS", "FAIL [n=2]", "skipped: slow", "one lane"))
    assert "waiting.test" not in said and "out of that [[skip]]" in said and "--evidence" not in said


def test_tests_named_together_move_together(tmp_path):
    suite = Suite(tmp_path, {"smoke-dev/a.test": PASSING, "smoke-dev/b.test": "RUN: false\n"})
    before = suite.tiers()
    assert "all move or none" in suite("promote", "a.test", "b.test", code=1)
    assert "Would promote" in suite("promote", "a.test", "--dry-run")
    assert suite.tiers() == before
    suite("promote", "a.test")
    assert suite.has("smoke-limbo/a.test")


def test_a_lane_with_no_version_is_run_afresh(tmp_path):
    suite = Suite(tmp_path, {"smoke-dev/a.test": "RUN: test -e %S/../compiler\n", "compiler": ""})
    suite("smoke-dev", "--repeat", "3", "-o", "past.json")
    (tmp_path / "compiler").unlink()
    assert "no `version`" in suite("promote", "a.test", "--no-run", "--evidence", "past.json", code=1)
    assert "lane local: failed" in suite("promote", "a.test", code=1)


def test_an_unsupported_lane_is_excused_only_if_it_still_is(tmp_path):
    suite = laned(tmp_path, field="old", **{"smoke-dev/a.test": "REQUIRES: lane=next || gpu\n" + ON_LANES})
    assert "lane field: unsupported" in suite("promote", "a.test", "--dry-run")
    suite.write({"pylit.toml": 'features = ["gpu"]\n' + (tmp_path / "pylit.toml").read_text()})
    assert "lane field: failed" in suite("promote", "a.test", code=1)


def test_result_files_stand_for_a_lane_that_cannot_run_here(tmp_path):
    there, here = laned(tmp_path / "there"), laned(tmp_path / "here", field=None)
    there("smoke-dev", "--repeat", "2", "-o", "../two.json")
    there("merge", "../two.json", "-o", "../merged.json")
    there("smoke-dev", "-o", "../stale.json", today=START)
    there("smoke-dev", "-o", "../one.json")
    assert "lane 'field' cannot run here" in here("promote", "a.test", code=1)
    given = [f"--evidence=../{name}.json" for name in ("two", "two", "merged")]
    assert "lane field: 2 of 3" in here("promote", "a.test", *given, code=1)
    assert "lane field: 2 of 3" in here("promote", "a.test", *given, code=1)
    said = here("promote", "a.test", "--evidence=../stale.json", "--dry-run", code=1)
    assert f"from {START}" in said
    assert "no --evidence file says" in here("promote", "a.test", code=1)
    (tmp_path / "one.json").rename(here.root / "one.json")
    assert "mention" not in here("promote", "a.test", "--evidence=one.json")
    assert here.has("smoke/a.test")


def test_the_newest_file_names_the_toolchain_and_a_fast_clock_hides_no_failure(tmp_path):
    there, here = laned(tmp_path / "there"), laned(tmp_path / "here", field=None)
    there("smoke-dev", "--repeat", "3", "-o", "../good.json")
    there.write({"lanes/field": "old"})
    there("smoke-dev", "-o", "../bad.json")
    assert "lane field: failed" in here(
        "promote", "a.test", "--evidence=../bad.json", "--evidence=../good.json", code=1
    )

    ahead = json.loads((tmp_path / "good.json").read_text())
    for part in (ahead["run"], *ahead["tests"]):
        part["start"] += 3600
    (tmp_path / "ahead.json").write_text(json.dumps(ahead))
    third = laned(tmp_path / "third")
    third("promote", "a.test", "--no-run", "--evidence=../ahead.json", code=1)
    third.write({"pylit.toml": (third.root / "pylit.toml").read_text().replace('"field" }', '"field; false" }')})
    third("smoke-dev")
    assert "lane field: failed" in third("promote", "a.test", "--no-run", code=1)


def test_a_lane_can_be_waived_unless_it_has_a_failure(tmp_path):
    waiver = ("--waive", "field", "--reason", "the last machine is gone")
    suite = laned(tmp_path, field="old")
    suite("smoke-dev", today=START)
    (tmp_path / "lanes/field").unlink()
    assert "cannot be waived" in suite("promote", "a.test", *waiver, code=1)
    suite.write({"smoke-dev/a.test": ON_LANES + "fixed\n"})
    assert "one lane" in suite("promote", "a.test", *waiver, "--waive", "next", "--no-run", code=1)
    said = suite("promote", "a.test", *waiver)
    assert "waived" in said and "the last machine is gone" in said


def test_force_says_what_is_missing_and_early_is_still_needed(tmp_path):
    suite = laned(tmp_path, field="old")
    said = suite("promote", "a.test", "--force", "--reason", "x", code=1, today=START)
    assert "--early" in said and "only for the evidence" in said
    said = suite("promote", "a.test", "--force", "--early", "--reason", "x", today=START)
    assert "lane field: 0 of 3 passes, forced" in said
    assert suite.ran() == [] and suite.has("smoke/a.test")


def test_the_lanes_are_the_destinations_and_the_box_stays_until_home(tmp_path):
    tiers = '[[tier]]\nname = "smoke"\n[[tier]]\nname = "smoke-limbo"\nlanes = ["next"]\n[[tier]]\nname = "smoke-dev"\n'
    suite = laned(tmp_path, field="old")
    suite.write({"pylit.toml": tiers + (tmp_path / "pylit.toml").read_text()})
    suite("promote", "a.test", "--to", "smoke-limbo")
    assert suite.ran() == ["next"] * 4
    assert suite.tiers()["smoke-limbo/a.test.timebox"] == box().encode()
    assert "lane field: failed" in suite("promote", "--due", code=1)


def test_where_the_rules_differ_the_test_has_to_pass_at_its_destination(tmp_path):
    config = """
        import lit.formats
        config.name, config.suffixes, config.test_format = "s", [".test"], lit.formats.ShTest()
    """
    tests = {"good": PASSING, "fails": "RUN: env | grep ^DEV=\n", "idle": "REQUIRES: dev\n" + PASSING}
    files = {f"smoke-dev/{name}.test": text for name, text in tests.items()}
    files |= {f"{path}.timebox": box() for path in files}
    local = "config.environment['DEV'] = '1'\nconfig.available_features.add('dev')\n"
    suite = Suite(
        tmp_path, {**files, "lit.cfg.py": config, "smoke-dev/lit.local.cfg": local, "pylit.toml": ONE_PASS}, git=True
    )
    said = suite("promote", "--due", code=1)
    assert said.count("it does not pass there") == 2 and "lit.local.cfg" in said
    staged = suite.git("diff", "--cached", "--name-status").split()
    assert staged == ["D", "smoke-dev/good.test.timebox", "R100", "smoke-dev/good.test", "smoke/good.test"]
    assert suite.git("diff") == "" and not suite.has("smoke/fails.test")


@pytest.mark.parametrize("git", [True, False])
def test_a_makefile_test_is_promoted_whatever_its_build_writes(tmp_path, git):
    rules = "all:\n\tdate +%N > built\ncheck:\n\ttouch kept; echo {} > TEST_STATUS\nclean:\n\trm -f built\n"
    files = {
        "pylit.toml": '[timebox]\npasses = 2\n[lane.a]\nversion = "echo 1"\n',
        "smoke-dev/t/Makefile": "TESTNAME = t\ninclude ../Makefile.rules\n",
        "smoke-dev/t.timebox": box(),
        "smoke-dev/Makefile.rules": rules.format(0),
        "smoke/Makefile.rules": rules.format(1),
    }
    suite = Suite(tmp_path, files, git=git)
    assert "it does not pass there" in suite("promote", "t", code=1)
    suite("smoke-dev", "--repeat", "2")
    assert "was not run" in suite("promote", "t", "--no-run", code=1)
    suite.write({"smoke/Makefile.rules": rules.format(0)})
    suite("promote", "t", "--no-run")
    assert suite.has("smoke/t/kept") and not suite.has("smoke-dev/t")


def test_a_file_that_the_test_writes_is_not_its_content(tmp_path):
    files = {"a.test": "RUN: sh -c 'echo ran >> %S/runs.txt'\n", "b.test": "RUN: echo ran | tee -a %S/more.txt\n"}
    suite = Suite(tmp_path, {f"smoke-dev/{name}": text for name, text in files.items()})
    assert "3 of 3" in suite("promote", "a.test")
    assert "have it write to %t" in suite("promote", "b.test", code=1)


def test_bad_arguments_are_refused_before_anything_runs(tmp_path):
    suite = laned(tmp_path, **{"junk.json": "{"})
    for args, words in [
        ((), "--due"),
        (("a.test", "--force"), "reason"),
        (("a.test", "--waive", "feild", "--reason", "x"), "Did you mean 'field'"),
        (("a.tset",), "Did you mean 'a.test'"),
        (("a.test", "--evidence", "junk.json"), "junk.json:1"),
    ]:
        assert words in suite("promote", *args, code=2)
    assert suite.ran() == []


def test_an_interrupt_moves_nothing(tmp_path):
    suite = Suite(tmp_path, {"smoke-dev/a.test": "RUN: sh -c 'kill -INT $(cat ../pid); sleep 20'\n"})
    done = run(["sh", "-c", "echo $$ > pid; exec pylit promote a.test"], tmp_path)
    assert done.returncode == 130 and "Interrupted" in done.stderr
    assert list(suite.tiers()) == ["smoke-dev/a.test"]
