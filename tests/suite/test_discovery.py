"""What is found as a test."""

import os

import pytest

from tests.support import pylit, run, verdicts, write

PASSES = "RUN: true\n"
LIT_CFG = (
    "import lit.formats\nconfig.name, config.suffixes = 'lit', ['.t']\nconfig.test_format = lit.formats.ShTest()\n"
)


def listed(cwd, *args):
    done = pylit(cwd, *args, "--show-tests")
    assert done.returncode == 0, done.stderr
    return [line.strip() for line in done.stdout.splitlines()[1:]]


def test_with_no_configuration_a_test_is_a_file_with_a_run_line_or_a_makefile_directory(tmp_path):
    files = {
        "a.c": "// RUN: true",
        "deep/b": "; RUN: true",
        "built/Makefile": "TESTNAME = built",
        "built/source.c": "// RUN: false",
        "plain/Makefile": "all:",
        "notes.txt": "DRYRUN: no",
        "a.c.timebox": 'reason = " RUN: x"',
        ".hidden": PASSES,
        "Inputs/c": PASSES,
        "venv/pyvenv.cfg": "",
        "venv/lib/d": PASSES,
    }
    root = write(tmp_path / "s", files)
    os.mkfifo(root / "fifo")
    assert listed(root, ".") == ["s :: a.c", "s :: built", "s :: deep/b"]
    assert listed(root, "built") == ["s :: built"]


def test_the_reports_of_one_run_are_not_tests_in_the_next(tmp_path):
    root = write(tmp_path / "s", {"a.t": "-- Testing: loops\n-- RUN: false"})
    done = pylit(root, ".", "-o", "r.json", "--xunit-xml-output", "r.xml", "--html", "r.html")
    write(root, {"log": done.stdout})
    assert listed(root, ".") == ["s :: a.t"]


def test_suffixes_and_excludes(tmp_path):
    files = dict.fromkeys(["a.t", "b.c", "old/c.t", "x/slow-d.t", "x/e.t", "y/e.t"], "")
    write(tmp_path, {**files, "pylit.toml": 'name = "s"\nsuffixes = [".t"]\nexcludes = ["old", "slow-*", "y/e.t"]'})
    assert listed(tmp_path, ".") == ["s :: a.t", "s :: x/e.t"]


@pytest.mark.parametrize("config", [{}, {"pylit.toml": 'excludes = ["old"]', "t/old/c.t": PASSES}])
def test_what_is_no_test_does_not_become_one_by_being_named(tmp_path, config):
    write(tmp_path, {"t/a.t": PASSES, "t/Inputs/b.t": PASSES, "t/.scratch/d.t": PASSES, **config})
    globbed = [f"t/{name}" for name in os.listdir(tmp_path / "t") if name != ".scratch"]
    assert [name[-3:] for name in listed(tmp_path, *globbed)] == ["a.t"]
    assert [name[-3:] for name in listed(tmp_path, "t/.scratch")] == ["d.t"]
    done = pylit(tmp_path, "t/Inputs/b.t")
    assert done.returncode == 2
    assert "'Inputs' is left out" in done.stderr


def test_a_link_into_a_suite_keeps_its_configuration_and_tiers(tmp_path):
    write(tmp_path, {"l/lit.cfg": LIT_CFG, "l/d/a.t": PASSES, "p/smoke/a.t": PASSES, "p/smoke-dev/b.t": "RUN: false"})
    (tmp_path / "to-lit").symlink_to("l/d")
    (tmp_path / "to-dev").symlink_to("p/smoke-dev")
    assert listed(tmp_path, "to-lit", "to-dev/b.t") == ["lit :: d/a.t", "p :: smoke-dev/b.t"]
    assert pylit(tmp_path, "to-dev").returncode == 0


def test_a_file_of_arguments_may_have_a_bom_blank_lines_and_any_bytes(tmp_path):
    files = {"a.t": PASSES, "b.t": "RUN: false", "args": b"\xef\xbb\xbfa.t\r\n\r\n@more\r\n"}
    done = pylit(write(tmp_path, {**files, "more": b"--time-tests=1\n-Dx=\xe9\n"}), "@args")
    assert verdicts(done.stdout) == {"a.t": "PASS"}
    assert "Slowest" in done.stdout


@pytest.mark.parametrize(("text", "words"), [(b"@args", "back to itself"), ("a.t".encode("utf-16"), "UTF-8")])
def test_a_bad_file_of_arguments_is_exit_2(tmp_path, text, words):
    done = pylit(write(tmp_path, {"args": text}), "@args")
    assert done.returncode == 2
    assert words in done.stderr


def test_a_test_has_one_name_from_wherever_it_is_run(tmp_path):
    root = write(tmp_path / "repo/test", {"smoke/deep/a.t": PASSES, "smoke-dev/.keep": ""})
    for cwd, path in [(root, "smoke"), (root / "smoke/deep", "a.t"), (root.parent, ".")]:
        assert listed(cwd, path) == ["test :: smoke/deep/a.t"]


def test_a_test_that_is_named_twice_runs_once(tmp_path):
    write(tmp_path, {"pylit.toml": 'name = "s"', "d/a.t": PASSES})
    assert listed(tmp_path, "d", "d/a.t", ".") == ["s :: d/a.t"]


def test_suites_of_each_kind_nest(tmp_path):
    files = {"a.t": PASSES, "old/lit.cfg": LIT_CFG, "old/b.t": "", "new/pylit.toml": 'name = "new"', "new/c": PASSES}
    assert listed(write(tmp_path / "top", files), ".") == ["lit :: b.t", "new :: c", "top :: a.t"]


@pytest.mark.parametrize("config", [{}, {"lit.cfg": LIT_CFG}])
def test_a_symlink_loop_ends(tmp_path, config):
    write(tmp_path, {**config, "d/a.t": PASSES})
    (tmp_path / "d/up").symlink_to("..")
    (tmp_path / "d/self").symlink_to("self")
    assert verdicts(pylit(tmp_path, ".").stdout) == {"d/a.t": "PASS"}


def test_one_case_can_be_named(tmp_path):
    write(tmp_path, {"a.t": "RUN-EACH: gpu = x, y\nRUN: true"})
    assert verdicts(pylit(tmp_path, "a.t[gpu=y]").stdout) == {"a.t[gpu=y]": "PASS"}
    assert verdicts(pylit(tmp_path, ".", "--filter", "a.t[gpu=x]").stdout) == {"a.t[gpu=x]": "PASS"}
    assert "has no case [gpu=z]" in pylit(tmp_path, "a.t[gpu=z]").stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ((), "pylit smoke/"),
        (("smok/",), "Did you mean 'smoke'?"),
        (("smoke", "smoke/helo.t"), "Did you mean 'smoke/hello.t'?"),
        (("statsu",), "Did you mean 'status'?"),
        (("empty",), "RUN:"),
        (("smoke", "--all-lane5"), "Did you mean '--all-lanes'?"),
        (("smoke", "-j", "0"), "1 or more"),
        (("smoke", "--timeout", "long"), "--timeout"),
        (("smoke", "--filter", "("), "not a regular expression"),
        (("smoke", "--filter", "nothing"), "--allow-empty-runs"),
        (("smoke", "--num-shards", "2"), "together"),
        (("smoke", "--lane", "next"), "no lane 'next'"),
        (("smoke", "-o", "smoke"), "is a directory"),
        (("@absent",), "absent: cannot be read"),
        (("-v", "status"), "A command comes before its flags"),
        (("smoke", "--time-tests=few"), "argument --time-tests"),
    ],
)
def test_a_bad_path_or_flag_is_exit_2_with_the_cause(tmp_path, args, words):
    done = pylit(write(tmp_path, {"smoke/hello.t": PASSES, "empty/notes": ""}), *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_path_spelled_like_a_command_runs_after_run(tmp_path):
    assert verdicts(pylit(write(tmp_path, {"status/a.t": PASSES}), "run", "status").stdout) == {"a.t": "PASS"}


def test_a_checkout_under_a_path_with_spaces_runs_and_stays_clean(tmp_path):
    test = "RUN: cat %s > %t && cd %S && FileCheck \"%s\" < '%t'\nCHECK: {{^}}RUN"
    root = write(tmp_path / "my work's (2)", {"a b.t": test})
    run(["git", "init", "-q"], root)
    assert verdicts(pylit(root, ".").stdout) == {"a b.t": "PASS"}
    assert run(["git", "status", "--porcelain"], root).stdout == '?? "a b.t"\n'


PATCH = "Subject: mend it\n\n--- a/a.test\n+++ b/a.test\n@@ -1,3 +1,3 @@\n RUN: true\n\n-CHECK: 257\n+CHECK: 288\n"
COPIES = ["a.test~", "a.test.orig", "a.test.rej", "a.test.bak", "a.test.old", "#a.test#", "a_LOCAL_47.test"]


def test_a_backup_or_a_patch_is_no_test_unless_suffixes_says_so(tmp_path):
    own_tests = {
        "a.test": PASSES,
        "mem_LOCAL_64.ll": PASSES,
        "format.diff": PASSES + PATCH,
        "reads-a-diff.test": PATCH + "RUN: true\n",
    }
    write(
        tmp_path,
        {
            "pylit.toml": 'name = "s"',
            "fix": PATCH,
            "a.patch": "From 0\nSubject: RUN: it\n" + PATCH,
            **dict.fromkeys(COPIES, PASSES),
            **own_tests,
        },
    )
    assert listed(tmp_path, ".") == [f"s :: {name}" for name in sorted(own_tests)]
    write(tmp_path, {"pylit.toml": 'name = "s"\nsuffixes = [".orig", ".patch"]'})
    assert listed(tmp_path, ".") == ["s :: a.patch", "s :: a.test.orig"]


def test_a_case_is_split_from_a_name_that_has_brackets_itself(tmp_path):
    text = "RUN-EACH: v = b[i=0], c\nRUN: true"
    write(tmp_path, {"pylit.toml": 'name = "s"', "a[x=1].t": text})
    assert listed(tmp_path, "a[x=1].t[v=b[i=0]]") == ["s :: a[x=1].t[v=b[i=0]]"]
    write(tmp_path, {"pylit.toml": '[[skip]]\ntests = ["a[x=1].t"]'})
    assert "Excluded: 2" in pylit(tmp_path, ".").stdout
    write(tmp_path, {"pylit.toml": '[[skip]]\ntests = ["a"]'})
    assert "Passed: 2" in pylit(tmp_path, ".").stdout
