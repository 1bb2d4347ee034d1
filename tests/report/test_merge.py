"""`pylit merge` on the files of a matrix, whole and with gaps."""

import json
import xml.etree.ElementTree as ET

import pytest

from tests.support import pylit, write

WHOLE = ["old-1", "old-2", "new-1", "new-2"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The files of a matrix of two lanes by two shards, in a folder with no configuration."""
    files = {
        "pylit.toml": '[lane.old]\nversion = "echo $RELEASE"\n[lane.new]',
        **{f"smoke/{n}.t": "RUN: sh -c '[ -z \"$BREAK\" ]'" for n in range(3)},
        "smoke-dev/a.t": "RUN: false",
    }
    suite, folder = write(tmp_path_factory.mktemp("suite"), files), tmp_path_factory.mktemp("results")

    def part(name, lane, shard, *flags, **env):
        shards = ("--num-shards=2", f"--run-shard={shard}")
        pylit(suite, ".", "--lane", lane, *shards, *flags, "-o", folder / name, env=env)

    for name in WHOLE:
        part(name, *name.split("-"))
    part("broken", "old", 2, BREAK="1")
    part("dry", "old", 2, "--no-execute")
    part("upgraded", "old", 2, RELEASE="20")
    return folder


def test_a_whole_matrix_is_one_report(results):
    done = pylit(results, "merge", *WHOLE, "old-1", "--all-lanes", "--xunit-xml-output", "all.xml", "-o", "all")
    assert done.returncode == 0
    assert "Total Discovered Tests: 8\n  Passed: 6" in done.stdout
    assert "smoke-dev/a.t:1: RUN: false" in done.stdout
    assert len({case.get("name") for case in ET.parse(results / "all.xml").iter("testcase")}) == 8
    assert pylit(results, "merge", "all", "--all-lanes").returncode == 0


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["old-1", "old-2"], 0, "Passed: 3"),
        (["old-1", "old-2", "--all-lanes"], 1, "lane new never reported"),
        (["old-1", "old-1", "new-1", "new-2"], 1, "shard 2 of 2 never reported on lane old"),
        (["old-1", "broken"], 1, "Failed Tests ("),
        (["old-1", "dry"], 1, "shard 2 of 2 never reported"),
        (["old-1", "upgraded"], 0, "more than one toolchain"),
        (["old-1", "absent"], 2, "absent: cannot be read"),
    ],
)
def test_what_is_missing_or_failed_is_named(results, args, code, words):
    done = pylit(results, "merge", *args)
    assert done.returncode == code
    assert words in done.stdout + done.stderr


def test_a_merge_with_a_gap_keeps_it(results):
    pylit(results, "merge", "old-1", "-o", "half")
    assert pylit(results, "merge", "half").returncode == 1


def test_a_shard_of_other_tests_does_not_stand_in_for_a_missing_one(tmp_path):
    write(tmp_path, {f"{suite}/{suite}{n}.t": "RUN: true" for suite in "ab" for n in range(2)})
    for suite, shard in ("a1", "a2", "b1", "b2"):
        pylit(tmp_path, suite, "--num-shards=2", f"--run-shard={shard}", "-o", suite + shard)
    assert pylit(tmp_path, "merge", "a1", "a2", "b1", "b2").returncode == 0
    done = pylit(tmp_path, "merge", "a1", "a2", "b1")
    assert done.returncode == 1
    assert "shard 2 of 2 never reported on lane local (the files hold shards of different" in done.stdout


def test_a_test_that_never_ran_is_no_pass(tmp_path):
    write(tmp_path, {"pylit.toml": "", "a.t": "RUN: true", "b.t": "RUN: true", "c.t": "RUN: false\nXFAIL: *"})
    pylit(tmp_path, "a.t", "-o", "part")
    pylit(tmp_path, ".", "--no-execute", "-o", "dry")
    for files in (["part", "dry"], ["joined"]):
        done = pylit(tmp_path, "merge", *files, "-o", "joined")
        codes = sorted((test["path"], test["code"]) for test in json.loads((tmp_path / "joined").read_text())["tests"])
        assert (done.returncode, codes) == (1, [("a.t", "PASS"), ("b.t", "SKIPPED"), ("c.t", "SKIPPED")])
    pylit(tmp_path, "b.t", "c.t", "-o", "rest")
    done = pylit(tmp_path, "merge", "dry", "part", "rest")
    assert (done.returncode, "Total Discovered Tests: 3" in done.stdout) == (0, True)
