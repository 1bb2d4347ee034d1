"""A real GoogleTest program, under pylit and under lit."""

import json
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pytest

from pylit.formats.google_test import count_shards
from pylit.history import database
from tests.compat.support import SHTEST, codes, find, report
from tests.support import missing, pylit, run, tool, verdicts, write

SOURCE = r"""
    #include <gtest/gtest.h>
    static bool mode(std::string name) { return getenv("MODE") == name; }
    TEST(Math, Adds) {}
    TEST(Math, Divides) { if (mode("fail")) { puts("dividing now"); EXPECT_EQ(7 / 2, 4); } }
    TEST(Math, Skips) { GTEST_SKIP(); }
    TEST(Math, DISABLED_Never) { FAIL(); }
    TEST(Life, Ends) {
        if (mode("crash")) abort();
        if (mode("quit")) _exit(0);
        if (mode("hang")) pause();
        if (mode("late")) atexit([] { _exit(23); });
    }
    struct Sizes : testing::TestWithParam<int> {};
    TEST_P(Sizes, Fit) {}
    INSTANTIATE_TEST_SUITE_P(Small, Sizes, testing::Values(1, 2));
"""
CONFIG = """
    import lit.formats
    config.name = "unit"
    config.test_format = lit.formats.GoogleTest(".", "Tests")
    config.environment["MODE"] = lit_config.params.get("mode", "")
"""
CASES = {"Math/Adds", "Math/Divides", "Life/Ends", "Small/Sizes/Fit/0", "Small/Sizes/Fit/1"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("gtest"), {"a.cpp": SOURCE})
    done = run([tool("c++", "a C++ compiler"), "-std=c++17", "a.cpp", "-lgtest_main", "-lgtest", "-pthread"], root)
    if done.returncode and "gtest" in done.stderr and ("No such file" in done.stderr or "not found" in done.stderr):
        missing("GoogleTest", "install libgtest-dev")
    assert done.returncode == 0, done.stderr
    return root / "a.out"


@pytest.fixture
def root(tmp_path, program):
    write(tmp_path, {"lit.cfg": CONFIG, "sub/notes.txt": ""})
    (tmp_path / "sub/MyTests").symlink_to(program)
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    ["", "-Dmode=fail", "-Dmode=crash", "-Dmode=quit", "-Dmode=late", "--no-gtest-sharding -Dmode=fail"],
)
def test_the_verdicts_are_lits(root, lit, arguments):
    theirs, their_entries = report(root, ".", *arguments.split(), tool=lit)
    ours, our_entries = report(root, ".", *arguments.split())
    assert codes(our_entries) == codes(their_entries)
    assert ours.returncode == theirs.returncode == bool(arguments)


@pytest.mark.parametrize(
    ("path", "flags", "folder"), [("sub/MyTests", [], "sub/./MyTests"), (".", ["--no-gtest-sharding"], "sub")]
)
def test_each_case_is_reported(root, path, flags, folder):
    done, entries = report(root, path, *flags)
    assert codes(entries) == {f"{folder}/{name}": "PASS" for name in CASES}
    assert done.returncode == 0 and re.search(r"Skipped *: 1 ", done.stdout)
    assert sorted(file.name for file in (root / "sub").iterdir()) == ["MyTests", "notes.txt"]


def test_a_shard_that_is_left_no_case_is_no_pass(root):
    done, entries = report(root, ".", env={"GTEST_FILTER": "Math.Adds"})
    assert (done.returncode, codes(entries)) == (0, {"sub/./MyTests/Math/Adds": "PASS"})


def test_a_failure_shows_its_output_and_how_to_run_it_alone(root):
    done, _ = report(root, ".", "-Dmode=fail")
    assert "dividing now" in done.stdout and "7 / 2" in done.stdout
    assert "MyTests --gtest_filter=Math.Divides" in done.stdout


@pytest.mark.parametrize("mode", ["fail", "crash"])
@pytest.mark.parametrize(
    "setting",
    [
        'config.test_source_root = config.test_exec_root = os.path.abspath("programs")',
        'config.test_format = lit.formats.GoogleTest("../../programs/sub", "Tests")',
    ],
)
def test_the_rerun_line_reaches_a_program_outside_the_configurations_directory(tmp_path, program, setting, mode):
    files = {"test/lit.cfg": SHTEST, "test/Unit/lit.cfg": f"{CONFIG}    {setting}\n"}
    write(tmp_path, {**files, "programs/sub/OtherTests": "#!/bin/sh\nexit 1"})
    (tmp_path / "programs/sub/MyTests").symlink_to(program)
    first = pylit(tmp_path, "test", f"-Dmode={mode}", "--filter=MyTests")
    again = pylit(tmp_path, *shlex.split(re.search(r"Rerun: pylit (.*)", first.stdout)[1]))
    assert again.returncode == 1 and verdicts(again.stdout) == verdicts(first.stdout) != {}


def test_junit_names_a_parameterized_case_as_lit_does(root, lit):
    def names(file):
        return {(case.get("classname"), case.get("name")) for case in ElementTree.parse(root / file).iter("testcase")}

    run([lit, ".", "--xunit-xml-output=lit.xml"], root)
    pylit(root, ".", "--xunit-xml-output=own.xml", "-o", "own.json")
    pylit(root, "merge", "own.json", "--xunit-xml-output=merged.xml")
    assert names("own.xml") == names("merged.xml") == names("lit.xml")
    assert ("unit.sub/_/MyTests/Small/Sizes", "Fit/0") in names("own.xml")


@pytest.mark.parametrize(("mode", "code"), [("crash", "FAIL"), ("quit", "FAIL"), ("hang", "TIMEOUT")])
def test_a_program_that_ends_early_fails_and_names_the_case(root, mode, code):
    limit = "--timeout=2" if mode == "hang" else "--timeout=0"
    done, entries = report(root, ".", "--no-gtest-sharding", limit, f"-Dmode={mode}")
    assert codes(entries) == {"sub/./MyTests": code}
    assert done.returncode == 1 and "ended in Life.Ends" in done.stdout


@pytest.mark.parametrize("flags", [[], ["--no-gtest-sharding"]])
def test_a_shard_that_fails_though_all_its_cases_pass_is_reported_beside_them(root, flags):
    done, entries = report(root, ".", "-Dmode=late", *flags)
    (failed,) = (name for name, code in codes(entries).items() if code == "FAIL")
    assert re.fullmatch(r"sub/\./MyTests(/\d+/\d+)?", failed)
    assert list(codes(entries).values()).count("PASS") == len(CASES)
    assert done.returncode == 1
    assert "No case failed, but the program did." in done.stdout


@pytest.mark.parametrize(("mode", "code"), [("fail", 0), ("", 1)])
def test_xfail_names_the_program(root, mode, code):
    done, entries = report(root, ".", "--no-gtest-sharding", "--xfail=sub/./MyTests", f"-Dmode={mode}")
    assert done.returncode == code
    assert set(codes(entries).values()) == {"PASS", "XPASS" if code else "XFAIL"}


def test_a_program_that_cannot_list_its_tests_fails(tmp_path):
    write(tmp_path, {"lit.cfg": CONFIG, "BadTests": "#!/bin/sh\necho no libfoo >&2; exit 127", "TextTests": ""})
    done, entries = report(tmp_path, ".")
    assert codes(entries) == {f"./{name}Tests/failed_to_discover_tests_from_gtest": "FAIL" for name in ("Bad", "Text")}
    assert "no libfoo" in done.stdout


def test_shards_need_not_follow_this_machines_cores(root):
    assert list(find(root, portable_ids=True)) == [f"sub/./MyTests/{index}/6" for index in range(6)]
    assert list(find(root / "sub/MyTests/4/6", portable_ids=True)) == ["sub/./MyTests/4/6"]
    assert find(root / "sub/notes.txt") == {}


def test_shard_counts():
    assert [count_shards(*case) for case in [(0, 2), (1, 8), (6, 2), (6, 1), (513, 1), (1000, 16)]] == [
        0,
        1,
        2,
        1,
        2,
        16,
    ]


def all_codes(root, *arguments):
    """The exit code, and the code of each case."""
    done, entries = report(root, *arguments, "-Dmode=fail")
    found = {re.sub(r"^sub/(\./MyTests/)?", "", name): code for name, code in codes(entries).items()}
    return done.returncode, found


PASSING = dict.fromkeys(CASES - {"Math/Divides"}, "PASS")
DIVIDES = "sub/./MyTests/Math/Divides"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([".", f"--filter-out=unit :: {DIVIDES}"], (0, PASSING)),
        ([".", "--no-gtest-sharding", "--filter-out=sub/Math/Divides"], (0, PASSING)),
        ([".", "--no-gtest-sharding", "--xfail=sub/Math/Divides"], (0, PASSING | {"Math/Divides": "XFAIL"})),
        ([".", "--filter=Fit/1$|Divides", "--filter-out=Math"], (0, {"Small/Sizes/Fit/1": "PASS"})),
        ([".", f"--xfail=unit :: {DIVIDES}"], (0, PASSING | {"Math/Divides": "XFAIL"})),
        ([".", "--filter=Adds", "--xfail=sub/./MyTests/Math/Adds"], (1, {"Math/Adds": "XPASS"})),
        ([".", f"--unsupported={DIVIDES}"], (0, PASSING | {"Math/Divides": "UNSUPPORTED"})),
        ([DIVIDES, "sub/MyTests/Life"], (1, {"Math/Divides": "FAIL", "Life/Ends": "PASS"})),
    ],
)
def test_a_case_is_chosen_by_the_name_that_the_summary_prints(root, arguments, expected):
    assert all_codes(root, *arguments) == expected


def test_leaving_one_case_out_runs_each_other_once_under_the_users_own_filter(root):
    done, _ = report(root, ".", "--filter-out=Life", env={"GTEST_FILTER": "-Math.Adds"})
    assert re.search(r"Passed *: 3 ", done.stdout) and re.search(r"Excluded *: 1 ", done.stdout)


def test_a_skip_names_a_case_and_the_shards_of_that_run_merge(root):
    skips = f'[[skip]]\ntests = ["{DIVIDES}"]\nreason = "slow"\n'
    write(root, {"pylit.toml": skips})
    for index in "12":
        pylit(root, ".", "-Dmode=fail", "--num-shards=2", f"--run-shard={index}", "-o", f"{index}.json")
    assert pylit(root, "merge", "1.json", "2.json").returncode == 0
    write(root, {"pylit.toml": skips + "until = 2020-01-01"})
    assert all_codes(root, ".") == (0, PASSING | {"Math/Divides": "FAIL"})


@pytest.fixture
def tiered(tmp_path, program):
    """A program in a folder of a tier. Its shard `smoke/sub/./MyTests/0/2` has the id `sub/MyTests/0/2`."""
    config = CONFIG.replace('lit_config.params.get("mode", "")', 'os.environ.get("MODE", "")')
    write(tmp_path, {"lit.cfg": config, "pylit.toml": "", "smoke/sub/notes.txt": "", "smoke-dev/notes.txt": ""})
    shutil.copy(program, tmp_path / "smoke/sub/MyTests")
    return tmp_path


def history(root, name):
    """The counts that `pylit history NAME` gives for each id."""
    done = pylit(root, "history", name, "--json")
    assert done.returncode == 0, done.stderr
    return {test["id"]: test["counts"] for test in json.loads(done.stdout)["tests"]}


def test_the_history_of_a_program_has_its_runs_however_they_were_cut(root):
    pylit(root, ".", "--no-gtest-sharding", "-Dmode=fail")
    pylit(root, ".", "--num-shards=1", "--run-shard=1")
    pylit(root, DIVIDES)
    whole, alone = {"sub/./MyTests": {"FAIL": 1}}, {DIVIDES: {"PASS": 1}}
    everything = whole | alone | {f"sub/./MyTests/{index}/6": {"PASS": 1} for index in range(6)}
    assert history(root, "sub/MyTests") == everything
    for name in (DIVIDES, f"unit :: {DIVIDES} @local"):
        assert (whole | alone).items() <= history(root, name).items() < everything.items()
    assert "is no test" in pylit(root, "history", "sub/MyTests/Math/Nothing").stderr

    write(root, {"lit.cfg": "1 / 0"})
    assert list(history(root, "sub/./MyTests/4/6")) == ["sub/./MyTests/4/6"]
    (root / "sub/MyTests").unlink()
    assert history(root, "sub/MyTests") == everything


def test_the_commands_take_the_name_of_a_case_in_a_tier(tiered):
    failing = {"MODE": "fail"}
    assert pylit(tiered, ".", env=failing).returncode == 1
    for name in (f"smoke/{DIVIDES}", f"unit :: smoke/{DIVIDES}", "sub/MyTests/Math/Divides"):
        ((shard, counts),) = history(tiered, name).items()
        assert re.fullmatch(r"sub/MyTests/\d+/\d+", shard) and counts == {"FAIL": 1}
    assert "no test of the last run" in pylit(tiered, "--failed", "smoke/sub/MyTests/Math/Adds").stderr
    skipped = pylit(tiered, "skip", "--failed", f"smoke/{DIVIDES}", "--reason=slow")
    assert '["sub/MyTests/Math/Divides"]' in skipped.stdout
    assert "Extended the skip" in pylit(tiered, "extend", f"smoke/{DIVIDES}", "--for=1w", "--reason=slow").stdout
    done = pylit(tiered, ".", env=failing)
    assert done.returncode == 0 and re.search(r"Excluded *: 1 ", done.stdout)


def test_results_under_the_older_ids_are_still_found(tiered):
    """The first release kept all the shards under their program's id, and gave a case its path as its id."""
    failing = {"MODE": "fail"}
    report(tiered, ".", env=failing)
    older = json.loads((tiered / "report.json").read_text())
    for entry in older["tests"]:
        entry["id"] = entry["path"]
    write(tiered, {"older.json": json.dumps(older)})
    series = database.hashed_id("\0".join(("sub/MyTests", "", "local", "smoke", "")))
    with closing(sqlite3.connect(tiered / ".pylit/history.db")) as db, db:
        db.execute("UPDATE results SET series = ?", (series,))
        db.execute("DELETE FROM series WHERE failed = 0")
        db.execute("UPDATE series SET id = ?, test = 'sub/MyTests'", (series,))

    for name in ("smoke/sub/MyTests", "sub/MyTests", f"unit :: smoke/{DIVIDES}"):
        assert history(tiered, name)["sub/MyTests"]["FAIL"] == 1
    done = pylit(tiered, ".", "--filter-failed", "--baseline=older.json", env=failing)
    assert done.returncode == 0 and "known from the baseline" in done.stdout


def test_a_program_is_promoted_once_every_shard_has_passed(tiered):
    run(["git", "init", "-q"], tiered)
    run(["git", "add", "."], tiered)
    assert pylit(tiered, "demote", "smoke/sub/MyTests", "--reason=slow", "--owner=me").returncode == 0
    pylit(tiered, "smoke-dev/sub/MyTests/Math/Adds", "--repeat=3")
    assert "0 of 3 passes" in pylit(tiered, "status").stdout
    pylit(tiered, ".")
    assert "1 of 3 passes" in pylit(tiered, "status").stdout
    refused = pylit(tiered, "promote", "--early", "sub/MyTests", env={"MODE": "fail"})
    assert refused.returncode == 1 and "Math.Divides" in refused.stdout
    done = pylit(tiered, "promote", "--early", "sub/MyTests")
    assert done.returncode == 0 and (tiered / "smoke/sub/MyTests").exists(), done.stdout
