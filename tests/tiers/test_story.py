"""The whole life of a time box, with two real compilers."""

from tests.support import tool
from tests.tiers.suites import DUE, START, Suite

CONFIG = """
[lane.field]
version = "{field} --version"
substitutions = {{ "%clang" = "{field}" }}
[lane.next]
version = "{next} --version"
substitutions = {{ "%clang" = "{next}" }}
"""
NEEDS_NEW = "// RUN: %clang -E %s | FileCheck %s\n// CHECK: major = [[#>=22]];\nint major = __clang_major__;\n"


def test_a_demoted_test_comes_back(tmp_path):
    old, new = tool("clang-19", "clang-19"), tool("clang-22", "clang-22")
    files = {"smoke/block.c": NEEDS_NEW, "smoke-limbo/grid.c": NEEDS_NEW}
    suite = Suite(tmp_path, {"pylit.toml": CONFIG.format(field=old, next=new), **files}, git=True)
    before = suite.tiers()

    assert "FAIL: " in suite("smoke", "smoke-limbo", "--all-lanes", code=1, today=START)
    suite("smoke", "smoke-limbo", "--lane", "next", today=START)
    suite("demote", "smoke/block.c", "grid.c", "--reason", "the field has clang 19", today=START)
    suite.git("commit", "-qF", ".pylit/commit-message")
    assert suite.git("log", "-1", "--format=%s") == "Demote 2 tests to smoke-dev\n"
    assert suite.git("status", "--porcelain") == ""
    assert "FAIL: " in suite(".", "--all-lanes", today=START)

    assert {box["state"] for box in suite.boxes("2027-03-18").values()} == {"waiting"}
    assert "No test is due" in suite("promote", "--due", today="2027-03-18")
    assert {box["state"] for box in suite.boxes(DUE).values()} == {"due"}
    assert "smoke-dev/block.c is due" in suite("smoke-dev")

    said = suite("promote", "--due", code=1)
    assert "lane field: failed" in said and "lane next: 3 of 3 passes" in said
    assert suite.git("status", "--porcelain") == ""

    suite.write({"pylit.toml": CONFIG.format(field=new, next=new)})
    suite("promote", "--due")
    assert suite.tiers() == before
    assert suite.git("diff", "--cached", "--name-status", "HEAD~") == ""
    suite("status", "--check")
