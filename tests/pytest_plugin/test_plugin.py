"""The plug-in, under a real pytest."""

import json
import re
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.run.watching import alive
from tests.support import environment, pylit, run, tool, wait_until, write
from tests.tiered_suite import BUILD_TREE, MAKEFILE, TIERS, TODAY, tiered_suite

PYTEST = [sys.executable, "-m", "pytest"]
ONLY_OURS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pylit.pytest_plugin", **TODAY}


def run_pytest(root, *args):
    """The process, and {item id: outcome} from the JUnit file."""
    report = root / "junit.xml"
    done = run([*PYTEST, f"--junitxml={report}", "-W", "error", *args], root, ONLY_OURS)
    assert "INTERNALERROR" not in done.stdout + done.stderr, done.stdout + done.stderr
    outcomes = {}
    for case in ElementTree.parse(report).iter("testcase"):
        marks = [each.get("type", each.tag).removeprefix("pytest.") for each in case]
        outcomes[case.get("name")] = marks[0] if marks else "pass"
    return done, outcomes


def ids(root, *args):
    done = run([*PYTEST, "--collect-only", "-q", *args], root, ONLY_OURS)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return [line for line in done.stdout.splitlines() if "::" in line]


@pytest.fixture
def suite(tmp_path):
    return tiered_suite(tmp_path, {"pytest.ini": "[pytest]\n"})


def on_lane(lane, size):
    plain = {"size": size, "known": "xfail", "slow": "skip", "wide": "skip", "broken": "xfail", "mended": "pass"}
    cases = {f"cases.test[gpu={gpu},lane={lane}]": "pass" for gpu in "ab"}
    return {f"{name}.test[lane={lane}]": outcome for name, outcome in plain.items()} | cases


def test_each_test_and_lane_is_an_item_with_its_outcome(suite):
    done, outcomes = run_pytest(suite, "--pylit", "--pylit-all-lanes", "-rsx", "--xfail-tb", *TIERS)
    assert outcomes == on_lane("field", "pass") | on_lane("next", "failure")
    assert done.returncode == 1
    assert "size.test:4:8: error: CHECK: expected string not found" in done.stdout
    assert "Rerun: pylit smoke/size.test --lane next" in done.stdout
    assert re.search(r"SKIPPED \[2\] smoke/slow.test:1: EXCLUDED: skipped: takes a day", done.stdout)
    assert "FAIL in smoke-dev, not blocking" in done.stdout
    assert "FAIL smoke-dev/broken.test:1: RUN: false" in done.stdout
    assert "pylit promote smoke-dev/mended.test" in done.stdout.partition("= time boxes =")[2]
    assert "pytest_plugin" not in done.stdout.partition("collected")[2]
    assert sorted((suite / "versions.log").read_text().split()) == ["field", "next"]

    again, outcomes = run_pytest(suite, "--pylit", "--pylit-all-lanes", "--lf", *TIERS)
    assert (again.returncode, outcomes) == (1, {"size.test[lane=next]": "failure"})
    failed_last_time = pylit(suite, "smoke", "--lane", "next", "--filter-failed", "-q").stdout
    assert "Testing: 1 of" in failed_last_time


def test_a_tier_that_does_not_block_fails_nothing_unless_strict(suite):
    assert run_pytest(suite, "--pylit", "smoke-dev")[0].returncode == 0
    done, outcomes = run_pytest(suite, "--pylit", "--pylit-strict", "-x", "smoke-dev")
    assert (done.returncode, outcomes) == (1, {"broken.test[lane=field]": "failure"})
    _, outcomes = run_pytest(suite, "--pylit", "--runxfail", "-k", "broken or known", *TIERS)
    assert list(outcomes.values()) == ["failure", "failure"]


def test_a_lane_that_cannot_run_fails_only_its_own_items(suite):
    config = suite / "pylit.toml"
    config.write_text(config.read_text().replace("echo clang 22", "false"))
    done, outcomes = run_pytest(
        suite, "--pylit", "--pylit-all-lanes", "-m", "pylit(tier='smoke')", "-k", "cases", *TIERS
    )
    assert sorted(outcomes.values()) == ["failure", "failure", "pass", "pass"]
    assert "lane 'next' cannot run here" in done.stdout
    assert (suite / "versions.log").read_text().split() == ["field", "next"]


def test_xdist_gives_the_same_outcomes_and_keeps_a_group_to_its_limit(suite):
    alone = f"RUN: mkdir {suite}/turn && sleep 0.15 && rmdir {suite}/turn\n"
    config = """
        import lit.formats
        config.name, config.suffixes, config.test_format = "gpu", [".test"], lit.formats.ShTest()
        config.parallelism_group = "gpu"
        lit_config.parallelism_groups["gpu"] = 1
        """
    write(suite, {"gpu/lit.cfg.py": config, **{f"gpu/g{n}.test": alone for n in range(4)}})
    done, outcomes = run_pytest(suite, "-p", "xdist", "-n2", "--pylit", "--pylit-lane=next", "gpu", *TIERS)
    assert outcomes == on_lane("next", "failure") | {f"g{n}.test[lane=next]": "pass" for n in range(4)}, done.stdout
    assert done.returncode == 1


def test_one_worker_runs_every_item(tmp_path):
    write(tmp_path, {f"t/{n}.test": f"RUN: sh -c 'echo $PPID >> {tmp_path}/parents'\n" for n in range(3)})
    assert run_pytest(tmp_path, "--pylit", "t")[0].returncode == 0
    parents = (tmp_path / "parents").read_text().split()
    assert len(parents) == 3
    assert len(set(parents)) == 1


def test_the_setting_collects_its_paths_beside_python_tests(tmp_path):
    tool("make", "make")
    files = {
        "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["unit"]\npylit_paths = ["smoke"]\n',
        "unit/test_unit.py": "def test_it():\n    assert 'RUN: false'\n",
        "README.md": "RUN: false\n",
        "notes.txt": ">>> 1\n1\n",
        "smoke-dev/.gitkeep": "",
        "smoke/build/hidden.test": "RUN: true\n",
        "smoke/test_like_a_module.py": "# RUN: true\nraise SystemExit\n",
        "smoke/test_like_a_doctest.txt": "RUN: true\n>>> 1\n2\n",
        "smoke/made/Makefile": MAKEFILE.encode(),
    }
    write(tmp_path, files)
    done, outcomes = run_pytest(tmp_path, "-p", "xdist", "-n1")
    names = ["test_it", "hidden.test", "test_like_a_module.py", "test_like_a_doctest.txt", "made"]
    assert outcomes == dict.fromkeys(names, "pass"), done.stdout
    assert ids(tmp_path, "--pylit", "notes.txt", "unit", "smoke/made/Makefile::made") == [
        "notes.txt::notes.txt",
        "unit/test_unit.py::test_it",
        "smoke/made/Makefile::made",
    ]
    assert len(ids(tmp_path, ".", "--ignore=smoke/build")) == 4


def test_a_case_is_named_as_pytest_or_as_pylit_names_it(suite):
    wanted = "smoke/cases.test::cases.test[gpu=b,lane=field]"
    assert ids(suite, "--pylit", wanted) == ids(suite, "--pylit", "smoke/cases.test[gpu=b]") == [wanted]


def test_a_suite_is_reached_through_its_build_directory(tmp_path):
    write(tmp_path, {"pytest.ini": "[pytest]\n", **BUILD_TREE})
    wanted = "build/lit.site.cfg.py::sub/word.test"
    assert ids(tmp_path, "--pylit", "build/sub") == [wanted]
    assert run_pytest(tmp_path, "--pylit", "build")[1] == {"other.test": "pass", "sub/word.test": "failure"}
    assert run_pytest(tmp_path, "--pylit", "--pylit-param=word=hello", wanted)[1] == {"sub/word.test": "pass"}


def test_a_google_test_program_whose_cases_all_skip_is_a_skip(tmp_path):
    case = {"name": "B", "status": "RUN", "result": "SKIPPED", "time": "0s"}
    report = json.dumps({"testsuites": [{"name": "A", "testsuite": [case]}]})
    program = f"""
        #!/bin/sh
        [ -z "$GTEST_OUTPUT" ] && printf 'A.\\n  B\\n' || echo '{report}' > "${{GTEST_OUTPUT#json:}}"
        """
    config = "import lit.formats\nconfig.name, config.test_format = 'unit', lit.formats.GoogleTest('.', 'Tests')\n"
    write(tmp_path, {"unit/lit.cfg.py": config, "unit/SomeTests": program})
    assert run_pytest(tmp_path, "--pylit", "unit")[1] == {"SomeTests": "skip"}


def test_a_bad_configuration_is_an_error_of_collection(suite):
    write(suite, {"pylit.toml": "timeuot = 1\n"})
    done, _ = run_pytest(suite, "--pylit", "smoke")
    assert done.returncode == 2
    assert "pylit.toml:1:" in done.stdout
    assert "Did you mean 'timeout'?" in done.stdout


def test_ctrl_c_ends_the_running_test(tmp_path):
    write(tmp_path, {"t/hang.test": f"RUN: sh -c 'echo $$ > {tmp_path}/pid; exec sleep 60'\n"})
    argv, env = [*PYTEST, "--pylit", "t"], environment(**ONLY_OURS)
    with subprocess.Popen(argv, cwd=tmp_path, env=env, stdout=subprocess.DEVNULL) as process:
        pid = int(wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == pytest.ExitCode.INTERRUPTED
    assert not alive(pid)


def test_installed_but_not_asked_for_it_collects_and_imports_nothing(suite):
    probe = """
        import json, sys
        def pytest_unconfigure():
            print(json.dumps(sorted(name for name in sys.modules if name.startswith(("pylit", "filecheck")))))
        """
    done = run([*PYTEST, "-p", "no:xdist", "-p", "no:hypothesispytest", "smoke"], write(suite, {"conftest.py": probe}))
    assert done.returncode == pytest.ExitCode.NO_TESTS_COLLECTED
    assert json.loads(done.stdout.splitlines()[-1]) == ["pylit", "pylit.pytest_plugin"]


def test_the_fixture_asserts_and_explains(tmp_path):
    tests = """
        from pathlib import Path
        def test_matches(filecheck):
            assert filecheck("A: size [[#N:]]", b"size 7", prefixes="A").variables == {"N": 7}
        def test_differs(filecheck):
            filecheck(Path("size.check"), "block size 288")
        def test_no_checks(filecheck):
            filecheck("block size 288", "CHECK: block size 288")
        """
    done, outcomes = run_pytest(write(tmp_path, {"test_it.py": tests, "size.check": "CHECK: block size 257\n"}))
    assert outcomes == {"test_matches": "pass", "test_differs": "failure", "test_no_checks": "failure"}
    assert "size.check:1:8: error: CHECK: expected string not found" in done.stdout
    assert "`288` in place of `257`" in done.stdout
    assert "fixture.py" not in done.stdout


def test_a_pytest_that_is_too_old_is_told_so_only_if_it_asks_for_tests(tmp_path):
    write(tmp_path, {"test_own.py": "def test_own(): assert 1 + 1 == 2", "a.test": "RUN: true"})
    as_old = [sys.executable, "-c", "import pytest; pytest.version_tuple = (7, 1, 3); exit(pytest.main())"]
    assert run(as_old, tmp_path, ONLY_OURS).returncode == 0
    done = run([*as_old, "--pylit"], tmp_path, ONLY_OURS)
    assert (done.returncode, "need pytest 7.2" in done.stderr) == (4, True)
