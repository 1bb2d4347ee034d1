"""Demotions, and through them what every move guarantees."""

import json
import subprocess
import sys

import pytest

from pylit.tiers.file_changes import Rename
from tests.support import BIN, environment, run, wait_until, write
from tests.tiered_suite import BUILD_TREE
from tests.tiers.suites import DUE, PASSING, START, Suite, box, tree

WHY = ("--reason", "why")
WITH_INPUTS = {
    "smoke/sub/a.c": '// RUN: cat %s.in "%S/Inputs/two words.txt" %S/Inputs/a/x %p/../Inputs/top.h\n#include "a.h"\n',
    "smoke/sub/a.c.in": "own",
    "smoke/sub/a.h": "own",
    "smoke/sub/Inputs/a/x": "own",
    "smoke/sub/Inputs/two words.txt": "shared",
    "smoke/Inputs/top.h": '#include "deep.h"\n',
    "smoke/Inputs/deep.h": "shared",
    "smoke/Inputs/unrelated.h": "",
    "smoke/sub/b.c": '// RUN: cat "%S/Inputs/two words.txt"\n',
}


@pytest.mark.parametrize("git", [True, False])
def test_own_files_move_shared_ones_are_copied_and_a_return_leaves_no_trace(tmp_path, git):
    suite = Suite(tmp_path, {**WITH_INPUTS, "ci.sh": "true\nrun smoke/sub/a.c\nrun smoke/sub/a.cpp\n"}, git=git)
    before = suite.tiers()
    assert "Would demote" in suite("demote", "sub/a.c", *WHY, "--dry-run")
    assert suite.tiers() == before and not suite.has(".pylit")
    said = suite("demote", "sub/a.c", *WHY)
    assert "ci.sh:2" in said and "ci.sh:3" not in said
    gone, new = set(before) - set(suite.tiers()), set(suite.tiers()) - set(before)
    assert gone == {"smoke/sub/a.c", "smoke/sub/a.c.in", "smoke/sub/a.h", "smoke/sub/Inputs/a/x"}
    copies = {"sub/Inputs/two words.txt", "Inputs/top.h", "Inputs/deep.h", "sub/a.c.timebox"}
    assert {path.partition("/")[2] for path in new} == {path.partition("/")[2] for path in gone} | copies
    if git:
        assert suite.git("diff") == suite.git("ls-files", "--others", "--exclude-standard") == ""
    suite(".", "--strict")
    suite("promote", "sub/a.c", "--early")
    assert suite.tiers() == before and list((tmp_path / "smoke-dev").iterdir()) == []
    if git:
        assert suite.git("status", "--porcelain") == ""


def test_a_directory_brings_the_sources_that_it_takes_from_its_tier(tmp_path):
    rules = "TESTNAME = d\ninclude ../Makefile.rules\nSRC = d.c ../lib.c # ../unused.c\nCFLAGS = -I../include\n"
    shared = ["common.h", "include/deep.h", "lib.c"]
    files = {"d/GNUmakefile": rules + "check:\n\techo d >> ../log.txt\n", "d/d.c": '#include "../common.h"\n'}
    files |= dict.fromkeys([*shared, "unused.c", "log.txt"], "")
    suite = Suite(tmp_path, {f"smoke/{name}": text for name, text in files.items()})
    suite("demote", "d", "--reason", "why")
    arrived = [path.removeprefix("smoke-dev/") for path in suite.tiers() if path.startswith("smoke-dev/")]
    assert sorted(arrived) == sorted([*shared, "d/GNUmakefile", "d/d.c", "d.timebox"])
    assert all(suite.has(f"smoke/{name}") for name in shared)


def test_paths_that_reach_one_suite_in_different_ways(tmp_path):
    suite = Suite(tmp_path / "real", {"smoke/a.test": PASSING, "smoke/b.test": PASSING})
    (tmp_path / "link").symlink_to("real")
    suite("demote", "smoke/a.test", str(tmp_path / "link/smoke/b.test"), "--reason", "why")
    assert suite.has("smoke-dev/a.test") and suite.has("smoke-dev/b.test")


def test_an_own_file_that_another_test_needs_stays(tmp_path):
    files = {"smoke/a.c": "// RUN: cat %S/a.h\n", "smoke/a.h": "", "smoke/b.c": "// RUN: cat %S/a.h\n"}
    suite = Suite(tmp_path, files)
    suite("demote", "a.c", *WHY)
    assert suite.has("smoke/a.h") and suite.has("smoke-dev/a.h")


@pytest.mark.parametrize("above", ["work", "Output", "my.timeboxes"])
def test_an_own_file_that_another_file_mentions_stays_wherever_the_suite_is(tmp_path, above):
    files = {"smoke/a.test": PASSING, "smoke/a.h": "", "smoke/build.sh": "cc -include a.h\n"}
    suite = Suite(tmp_path / above / "suite", files)
    suite("demote", "a.test", *WHY)
    assert suite.has("smoke/a.h") and suite.has("smoke-dev/a.h")


def test_a_demotion_from_inside_a_folder_or_through_a_link(tmp_path):
    suite = Suite(tmp_path, {"smoke/sub/a.test": PASSING, "common/b.test": PASSING})
    (tmp_path / "smoke/linked").symlink_to("../common")
    assert "through a link" in suite("demote", "linked/b.test", *WHY, code=2)
    suite.root = tmp_path / "smoke/sub"
    suite("demote", "a.test", *WHY)
    assert (tmp_path / "smoke-dev/sub/a.test").exists()


def test_a_move_that_would_lose_or_break_something_is_refused_whole(tmp_path):
    files = {
        "smoke/ok.test": PASSING,
        "smoke/twin.test": PASSING,
        "smoke-limbo/twin.test": "RUN: echo other\n",
        "smoke/input.test": "RUN: cat %S/Inputs/x\n",
        "smoke/Inputs/x": "1",
        "smoke-dev/Inputs/x": "2",
        "smoke/reader.test": "RUN: cat %S/read.test\n",
        "smoke/read.test": PASSING,
        "smoke/stale.test": PASSING,
        "smoke-dev/stale.test.timebox": box(),
    }
    suite = Suite(tmp_path, files, git=True)
    before = suite.tiers()
    for args, words in [
        (("smoke/twin.test", "--to", "smoke-limbo"), "smoke-limbo/twin.test exists"),
        (("smoke/twin.test", "smoke-limbo/twin.test"), "is going there too"),
        (("twin.test",), "in smoke and smoke-limbo"),
        (("input.test",), "smoke-dev/Inputs/x differs"),
        (("reader.test",), "which is a test"),
        (("read.test",), "smoke/reader.test reads it"),
        (("stale.test",), "with no test"),
        (("--for", "3 months"), "12w"),
        (("--until", "2020-01-01"), "in the past"),
    ]:
        assert words in suite("demote", "ok.test", *args, *WHY, code=2)
    (tmp_path / ".git/index.lock").touch()
    assert "index.lock" in suite("demote", "ok.test", *WHY, code=2)
    (tmp_path / ".git/index.lock").unlink()
    assert suite.tiers() == before and suite.git("status", "--porcelain") == ""
    suite("demote", "reader.test", "read.test", *WHY)


def test_a_test_that_its_new_tier_would_not_find_stays(tmp_path):
    config = "import lit.formats\nconfig.name, config.test_format = 's', lit.formats.ShTest()\n"
    files = {"lit.cfg.py": config, "smoke/lit.local.cfg": "config.suffixes = ['.x']\n", "smoke/a.x": PASSING}
    suite = Suite(tmp_path, files)
    assert "would not be found" in suite("demote", "a.x", *WHY, code=2)
    assert suite.has("smoke/a.x") and list((tmp_path / "smoke-dev").iterdir()) == []


def test_staging_is_as_git_mv_would_have_it(tmp_path):
    files = {
        "test/smoke/t/Makefile": "TESTNAME = t\n",
        "test/smoke/t/run.sh": "#!/bin/sh\n",
        "test/smoke-dev/.keep": "",
    }
    suite = Suite(tmp_path, files, git=True)
    odd = "test/smoke/-new *\u00e9.test"
    suite.write({"test/smoke/t/notes": "mine", "test/smoke/t/Makefile": "TESTNAME = edited\n", odd: PASSING})
    assert "does not track" in suite("demote", "test/smoke/t/", odd, *WHY)
    assert suite.git("-c", "core.quotePath=false", "status", "--porcelain").splitlines() == [
        "A  test/smoke-dev/t.timebox",
        "RM test/smoke/t/Makefile -> test/smoke-dev/t/Makefile",
        "R  test/smoke/t/run.sh -> test/smoke-dev/t/run.sh",
        '?? "test/smoke-dev/-new *\u00e9.test"',
        '?? "test/smoke-dev/-new *\u00e9.test.timebox"',
        "?? test/smoke-dev/t/notes",
    ]


def test_a_box_keeps_its_origin_through_demotions_and_extensions(tmp_path):
    reason = 'a "quoted"\n<b>reason</b>\\'
    suite = Suite(tmp_path, {"smoke/a.test": PASSING, "smoke/b.test": PASSING}, git=True)
    suite("demote", "a.test", "--to", "smoke-limbo", "--for", "2 weeks", "--link", "https://x", *WHY, today=START)
    assert suite.boxes(START)["a.test"]["until"] == "2027-01-08"
    suite("demote", "a.test", "--until", DUE, "--reason", reason, today="2027-01-08")
    suite("extend", "a.test", "--for", "4w", "--reason", "more", today="2027-03-20")
    assert "no time box" in suite("extend", "a.test", "b.test", "--for", "4w", *WHY, code=2)
    found = suite.boxes()["a.test"]
    assert (found["from"], found["since"], found["until"], found["state"]) == ("smoke", START, "2027-04-16", "waiting")
    assert (found["reason"], found["owner"], found["link"]) == (reason, "Runtime Team", "https://x")
    assert found["extensions"] == [{"on": "2027-03-20", "until": "2027-04-16", "reason": "more"}]
    assert suite.git("diff") == ""


def test_a_tier_whose_tests_are_not_expected_back_has_no_boxes(tmp_path):
    config = '[[tier]]\nname = "smoke"\n[[tier]]\nname = "fails"\nblocking = false\ntimebox = false\n'
    suite = Suite(tmp_path, {"pylit.toml": config, "smoke/a.test": PASSING})
    suite("demote", "a.test", *WHY)
    assert "nothing to adopt" in suite("adopt")
    assert [path.name for path in (tmp_path / "fails").iterdir()] == ["a.test"]


def test_several_commands_at_once(tmp_path):
    suite = Suite(tmp_path, {f"smoke/t{n}.test": PASSING for n in range(3)}, git=True)
    commands = [[BIN / "pylit", "demote", f"t{n}.test", *WHY] for n in (0, 1, 2, 2)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    started = [subprocess.Popen(command, cwd=tmp_path, env=environment(), **quiet) for command in commands]
    assert sorted(process.wait() for process in started) == [0, 0, 0, 2]
    expected = [f"smoke-dev/t{n}.test{end}" for n in range(3) for end in ("", ".timebox")]
    assert sorted(suite.tiers()) == suite.git("ls-files").split() == expected


# Copies the suite to 0, 1, 2... and in each kills the command just before its next change to a file or call of git.
# The recovery is killed once too, at its third change, before `status` is left to finish.
KILLER = """
import itertools, os, shutil, signal, sys
import pylit.cli.demote, pylit.cli.promote, pylit.cli.status, tomlkit
from pylit.cli import main

def killed(folder, words, count):
    if not (child := os.fork()):
        os.chdir(folder)
        me, seen = os.getpid(), itertools.count()
        def hook(event, args):
            changes = event in ("os.rename", "os.remove", "os.rmdir", "subprocess.Popen")
            if changes and os.getpid() == me and os.path.exists(".pylit/move.json") and next(seen) == count:
                os.kill(me, signal.SIGKILL)
        sys.addaudithook(hook)
        os._exit(main(words))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

for count in itertools.count():
    shutil.copytree("suite", str(count), symlinks=True)
    code = killed(str(count), sys.argv[1:], count)
    if code >= 0:
        sys.exit(code)
    killed(str(count), ["status"], 2)
    assert killed(str(count), ["status"], -1) == 0
"""


@pytest.mark.parametrize(("git", "command"), [(True, "demote"), (False, "promote")])
def test_after_a_kill_at_any_point_the_next_command_finishes_or_undoes_the_move(tmp_path, git, command):
    suite = Suite(tmp_path / "suite", {**WITH_INPUTS, "smoke/t/Makefile": "TESTNAME = t\n"}, git=git)
    words = ["demote", "sub/a.c", "t", *WHY]
    if command == "promote":
        suite(*words)
        words = ["promote", "sub/a.c", "t", "--early", "--force", *WHY]
    done = run([sys.executable, "-c", KILLER, *words], tmp_path)
    assert done.returncode == 0, done.stderr
    copies = sorted((path for path in tmp_path.iterdir() if path.name.isdigit()), key=lambda path: int(path.name))
    before, after = suite.tiers(), tree(copies[-1])
    states = [tree(copy) for copy in copies[:-1]]
    assert before != after and len(states) > 10
    assert states == [before] * states.count(before) + [after] * states.count(after)
    assert before in states and after in states
    for copy in copies:
        assert not (copy / ".pylit/move.json").exists()
        assert not git or sorted(run(["git", "ls-files", "-z"], copy).stdout.split("\0")[:-1]) == sorted(tree(copy))


def test_a_plain_run_undoes_a_move_that_was_killed_on_trial(tmp_path):
    rules = "all clean:\ncheck:\n\t{}echo 0 > TEST_STATUS\n"
    files = {
        "smoke-dev/t/Makefile": "TESTNAME = t\ninclude ../Makefile.rules\n",
        "smoke-dev/t.timebox": box(),
        "smoke-dev/Makefile.rules": rules.format(""),
        "smoke/Makefile.rules": rules.format("kill -KILL $$(cat ../../pid); "),
    }
    suite = Suite(tmp_path, files, git=True)
    done = run(["sh", "-c", "echo $$ > pid; exec pylit promote t --early"], tmp_path)
    assert done.returncode == -9 and suite.has("smoke/t")
    wait_until(lambda: "undone" in run([BIN / "pylit", "."], tmp_path).stderr or not suite.has("smoke/t"))
    assert suite.git("status", "--porcelain", "--untracked-files=no") == "" and not suite.has("smoke/t")


def test_a_journal_of_version_1_is_undone(tmp_path):
    steps = [
        ["MakeFolder", "smoke-dev/sub"],
        ["Rename", "smoke/sub/a.test", "smoke-dev/sub/a.test"],
        ["Write", "smoke-dev/sub/a.test.timebox", None, box().encode().hex()],
        ["Copy", "smoke/sub/shared.h", "smoke-dev/sub/shared.h"],
        ["Merge", "smoke/same.h", "smoke-dev/same.h"],
    ]
    files = {
        ".pylit/move.json": json.dumps({"version": 1, "done": False, "steps": steps, "staged": []}),
        "smoke-dev/sub/a.test": PASSING,
        "smoke-dev/sub/a.test.timebox": box(),
        "smoke/sub/shared.h": "shared",
        "smoke-dev/sub/shared.h": "shared",
        "smoke-dev/same.h": "same",
    }
    suite = Suite(tmp_path, files)
    assert "is now undone" in suite("status")
    assert sorted(suite.tiers()) == ["smoke-dev/same.h", "smoke/same.h", "smoke/sub/a.test", "smoke/sub/shared.h"]
    assert not suite.has("smoke-dev/sub")


def test_a_rename_whose_file_has_since_been_deleted_is_undone_without_error(tmp_path):
    Rename(str(tmp_path / "old/a.test"), str(tmp_path / "new/a.test")).undo()
    assert list(tmp_path.iterdir()) == []


def test_leftovers_in_a_tests_old_directory_are_set_aside(tmp_path):
    suite = Suite(tmp_path, {"smoke-dev/t/Makefile": "TESTNAME = t\n", "smoke-dev/t/notes": "theirs"}, git=True)
    suite.write({"smoke/t/notes": "mine", ".pylit/leftovers/1/smoke/t/notes": "older"})
    assert "go to .pylit/leftovers/2/smoke/t" in suite("promote", "t", "--to", "smoke", "--force", *WHY)
    assert (tmp_path / ".pylit/leftovers/2/smoke/t/notes").read_text() == "mine"
    assert suite.git("ls-files").split() == sorted(suite.tiers()) == ["smoke/t/Makefile", "smoke/t/notes"]


def test_a_product_beside_a_test_file_does_not_stop_it_but_an_input_does(tmp_path):
    suite = Suite(tmp_path, {"smoke/a.test": PASSING, "smoke/b.test": "RUN: cat %S/b.o\n"}, git=True)
    products = {f"{tier}/{name}": tier.encode() for tier in ("smoke", "smoke-dev") for name in ("a.o", "b.o")}
    suite.write(products)
    suite("demote", "a.test", *WHY)
    assert "smoke-dev/b.o differs" in suite("demote", "b.test", *WHY, code=2)
    assert products.items() <= suite.tiers().items()


def test_a_tier_with_no_directory_is_empty(tmp_path):
    suite = Suite(tmp_path, {"smoke/a.test": PASSING})
    (tmp_path / "smoke-dev").rmdir()
    suite("smoke", "smoke-dev")
    assert "No test is due" in suite("promote", "--due", "smoke-dev")
    assert "no such file" in suite("smoke", "smoke-dev/a.test", code=2)


def test_a_tier_with_no_directory_is_empty_from_the_build_directory_too(tmp_path):
    suite = Suite(tmp_path / "src", {"smoke/a.test": PASSING})
    (tmp_path / "src/smoke-dev").rmdir()
    write(tmp_path, {name: text for name, text in BUILD_TREE.items() if name.endswith(".py")})
    suite("../build/smoke", "../build/smoke-dev")
    assert "no such file" in suite("../build/smoke", "../build/smoke-deb", code=2)


def test_included_rules_are_copied_or_named_and_so_are_lists_of_bare_names(tmp_path):
    files = {
        "smoke/flags/Makefile": "TESTNAME = flags\ninclude ../Makefile.rules\ninclude ../own.mk\n",
        "smoke/Makefile.rules": "include ../mk/deep.mk ../mk/other.mk\n",
        "smoke/mk/deep.mk": "",
        "smoke/mk/other.mk": "B = 1",
        "smoke-dev/mk/other.mk": "B = 2",
        "smoke/own.mk": "A = 1",
        "smoke-dev/own.mk": "A = 2",
        "smoke/no_loop.test": "RUN: echo no_loop.test\n",
        "smoke/stream/Makefile": "TESTNAME = stream\n",
        "list": 'flags\r\nset the flags\nSKIP="flags stream"\nrun no_loop.test\nother/no_loop.test\nstream\n',
    }
    suite = Suite(tmp_path, files, git=True)
    said = suite("demote", "flags", "no_loop.test", *WHY)
    assert "smoke/Makefile.rules -> smoke-dev/Makefile.rules" in said and "own.mk differ" in said
    assert suite.has("smoke/Makefile.rules") and "smoke-dev/Makefile.rules" in suite.git("ls-files")
    assert suite.has("smoke-dev/mk/deep.mk") and "mk/other.mk differ" in said
    assert said.partition("old paths:")[2].partition("A commit")[0].split() == ["list:1", "list:3", "list:4"]
    said = suite("promote", "flags", "--to", "smoke-limbo", "--early", "--force", *WHY)
    assert "but no smoke-limbo/own.mk" in said and not suite.has("smoke-limbo/own.mk")


def test_among_many_moves_a_file_still_stays_for_a_test_that_mentions_it(tmp_path):
    files = {f"smoke/many/t{number}.c": "// RUN: cat %s.in\n" for number in range(60)}
    files |= {f"{name}.in": "" for name in files}
    suite = Suite(tmp_path, files | {"smoke/other.c": "// RUN: true\n// See t9.c.in, not t8.c.inc.\n"}, git=True)
    suite("demote", "smoke/many", *WHY)
    assert set(suite.tiers()) - {"smoke/other.c"} >= {"smoke/many/t9.c.in", "smoke-dev/many/t9.c.in"}
    assert [path.name for path in (tmp_path / "smoke/many").iterdir()] == ["t9.c.in"]
    assert suite.git("diff") == suite.git("ls-files", "--others", "--exclude-standard") == ""


def test_each_move_that_needs_a_differing_input_is_refused_and_the_rest_go_up(tmp_path):
    tests = {"a": "RUN: cat %S/Inputs/x\n", "b": "RUN: cat %S/Inputs/x\n", "c": PASSING, "d": PASSING, "e": PASSING}
    files = {f"smoke-dev/{name}.test": text for name, text in tests.items()}
    files |= {f"{name}.timebox": box() for name in files}
    others = {"smoke-dev/Inputs/x": "new", "smoke/Inputs/x": "old", "smoke/c.test": PASSING, "smoke/d.test": PASSING}
    said = Suite(tmp_path, files | others)("promote", "--due", code=1)
    assert said.count("smoke/Inputs/x differs from that") == 2 and said.count(".test exists") == 2
    assert sorted(path.name for path in (tmp_path / "smoke").glob("*.test")) == ["c.test", "d.test", "e.test"]
