"""Moves among links, submodules and unusual entries of git's index, and moves when git fails."""

import json
import os

import pytest

from tests.tiers.suites import PASSING, START, Suite, box

WHY = ("--reason", "why")
READER = "RUN: grep hello %S/Inputs/a.txt\n"


def linked(root, files, links):
    suite = Suite(root, files)
    for link, target in links.items():
        (root / link).symlink_to(target)
    return Suite(root, {}, git=True) if links else suite


def refused(suite, *words):
    before = suite.tiers(), suite.git("ls-files", "-sv")
    said = suite(*words, *WHY, code=2)
    assert (suite.tiers(), suite.git("ls-files", "-sv")) == before
    return said


@pytest.mark.parametrize(
    "links", [{"smoke-dev/Inputs": "../smoke/Inputs"}, {"smoke-limbo/b.txt": "../smoke/Inputs/a.txt"}]
)
def test_an_input_that_a_link_leads_to_stays(tmp_path, links):
    suite = linked(tmp_path, {"smoke/a.test": READER, "smoke/Inputs/a.txt": "hello"}, links)
    suite("demote", "a.test", *WHY)
    assert suite.has("smoke/Inputs/a.txt") and suite.has("smoke-dev/Inputs/a.txt")
    suite("promote", "a.test", "--early", "--force", *WHY)
    assert suite.has("smoke/Inputs/a.txt") and suite.git("status", "--porcelain") == ""


def test_a_link_out_of_the_tiers_is_copied_and_its_files_are_left_alone(tmp_path):
    suite = linked(tmp_path, {"smoke/a.test": READER, "common/a.txt": "hello"}, {"smoke/Inputs": "../common"})
    suite("demote", "a.test", *WHY)
    assert os.readlink(tmp_path / "smoke-dev/Inputs") == "../common" and suite.has("common/a.txt")
    assert "A  smoke-dev/Inputs\n" in suite.git("status", "--porcelain")


def test_links_that_forbid_a_move(tmp_path):
    files = {"smoke/sub/a.test": PASSING, "smoke/b.test": PASSING, "elsewhere/x": ""}
    suite = linked(tmp_path, files, {"smoke-dev/sub": "../elsewhere", "smoke-limbo/c.test": "../smoke/b.test"})
    assert "would really be in elsewhere" in refused(suite, "demote", "smoke/sub/a.test")
    assert "smoke-limbo/c.test is a link to it" in refused(suite, "demote", "b.test")


def test_entries_of_the_index_that_forbid_a_move(tmp_path):
    names = ["smoke/twin.test", "smoke-dev/twin.test", "smoke/sub/a.test", "smoke/empty.test"]
    suite = Suite(tmp_path, {**dict.fromkeys(names, PASSING), "smoke/empty.h": ""}, git=True)
    suite.git("sparse-checkout", "set", "smoke")
    assert "left out of this checkout" in refused(suite, "demote", "smoke/twin.test")
    suite.write({"smoke/new.test": PASSING})
    suite.git("add", "-N", "smoke/new.test")
    assert "git add -N" in refused(suite, "demote", "new.test")
    suite.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},smoke-limbo/sub")
    assert "submodule" in refused(suite, "demote", "sub/a.test", "--to", "smoke-limbo")
    suite("demote", "empty.test", *WHY)  # an empty file is listed just as one from `git add -N` is


def test_a_copy_gets_the_entry_of_its_original(tmp_path):
    suite = Suite(tmp_path, {"smoke/b.test": READER, "smoke/Inputs/a.txt": "#!hello"}, git=True)
    suite.git("config", "core.fileMode", "false")
    suite.write({"smoke/Inputs/a.txt": "hello, not staged"})
    (tmp_path / "smoke/Inputs/a.txt").chmod(0o644)
    entry = suite.git("ls-files", "-s", "smoke/Inputs")
    suite("demote", "b.test", *WHY)
    assert suite.git("ls-files", "-s", "smoke-dev/Inputs") == entry.replace("smoke", "smoke-dev")
    suite("promote", "b.test", "--early", "--force", *WHY)
    assert suite.git("status", "--porcelain") == " M smoke/Inputs/a.txt\n"


def test_an_error_of_gits_is_reported_and_stops_no_run(tmp_path):
    makefile = "TESTNAME = t\nall clean:\ncheck:\n\techo 0 > TEST_STATUS\n"
    files = {"smoke/a.test": PASSING, "smoke-dev/b.test": PASSING, "smoke-dev/t/Makefile": makefile}
    suite = Suite(tmp_path, {**files, "smoke-dev/t.timebox": box(), "list": "smoke/a.test\n"}, git=True)
    suite.git("config", "submodule.recurse", "true")
    assert "list:1" in suite("demote", "a.test", *WHY, "--dry-run", GIT_LITERAL_PATHSPECS="1")
    before = suite.tiers()
    for words in (["demote", "a.test", *WHY], ["adopt"]):
        assert "dubious ownership" in suite(*words, code=2, GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
    assert suite.tiers() == before
    suite("smoke-dev", "--strict", GIT_TEST_ASSUME_DIFFERENT_OWNER="1")
    assert "dubious ownership" in suite("status", GIT_TEST_ASSUME_DIFFERENT_OWNER="1")


def test_a_repository_with_no_commit_has_an_empty_log(tmp_path):
    suite = Suite(tmp_path, {"smoke-dev/a.test": PASSING})
    suite.git("init", "-q")
    assert "Adopted" in suite("adopt")


def test_adopt_reads_a_submodules_own_log_and_leaves_a_hidden_box_alone(tmp_path):
    files = {"smoke-dev/a.test": PASSING, "smoke-dev/a.test.timebox": box()}
    hiding = Suite(tmp_path / "hiding", files, git=True)
    hiding.git("sparse-checkout", "set", "--no-cone", "/*", "!*.timebox")
    assert "nothing to adopt" in hiding("adopt")

    suite = Suite(tmp_path / "outer", {"smoke/a.test": PASSING, "pylit.toml": ""}, git=True)
    Suite(tmp_path / "outer/smoke-dev", {"b.test": PASSING}, git=True)
    assert f"since {START}" in suite("adopt")


def test_recovery_respects_what_the_user_did_after_the_kill(tmp_path):
    suite = Suite(tmp_path, {"smoke/restored.test": PASSING, "smoke/added.test": PASSING}, git=True)
    (tmp_path / "smoke/added.test").unlink()
    steps = [["Rename", f"smoke/{name}.test", f"smoke-dev/{name}.test"] for name in ("restored", "added")]
    journal = json.dumps({"version": 1, "done": True, "steps": steps, "staged": []})
    suite.write({"smoke-dev/added.test": "RUN: edited\n", ".pylit/move.json": journal})
    suite.git("add", "smoke-dev")
    assert "is now finished" in suite("status")
    assert suite.git("ls-files").split() == ["smoke-dev/added.test", "smoke/restored.test"]
    assert suite.git("diff") == ""


def test_an_untracked_source_brings_what_it_includes(tmp_path):
    suite = Suite(tmp_path, {"smoke/t/Makefile": "TESTNAME = t\n", "smoke/common.h": ""}, git=True)
    suite.write({"smoke/t/new.c": '#include "../common.h"\n'})
    suite("demote", "t", *WHY)
    assert suite.has("smoke-dev/common.h")
