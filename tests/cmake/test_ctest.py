"""The CMake module, under real cmake and ctest."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from tests.support import REPO, pylit, run, tool, write
from tests.tiered_suite import BUILD_TREE, TODAY, tiered_suite

PROJECT = "cmake_minimum_required(VERSION 3.18)\nproject(demo {})\nenable_testing()\nfind_package(Pylit REQUIRED)\n"


@pytest.fixture(scope="module")
def configure():
    cmake, module = tool("cmake", "cmake"), pylit(REPO, "ctest", "--cmake-dir").stdout.strip()

    def configure(root, *flags):
        done = run([cmake, "-S", ".", "-B", "out", f"-DPylit_DIR={module}", "-Werror=dev", *flags], root)
        assert done.returncode == 0, done.stderr
        return root

    return configure


def ctest(root, *flags):
    """The process, and {name: run, fail or notrun}."""
    report = root / "junit.xml"
    report.unlink(missing_ok=True)
    done = run([tool("ctest", "cmake"), "--output-on-failure", "--output-junit", report, *flags], root / "out", TODAY)
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    return done, {case.get("name"): case.get("status") for case in cases}


def properties(root, *flags):
    listing = json.loads(run(["ctest", "--show-only=json-v1", *flags], root / "out").stdout)
    return {test["name"]: {each["name"]: each["value"] for each in test["properties"]} for test in listing["tests"]}


def test_the_example_builds_a_tool_and_checks_its_output(tmp_path, configure):
    tool("cc", "gcc")
    root = configure(shutil.copytree(REPO / "examples/cmake", tmp_path / "a project"))
    assert run(["cmake", "--build", "out"], root).returncode == 0
    done, statuses = ctest(root)
    assert done.returncode == 0, done.stdout
    assert statuses == {
        "fold/smoke/operators.test[op=+]": "run",
        "fold/smoke/operators.test[op=*]": "run",
        "fold/smoke/sums.test": "run",
        "fold/smoke/wide.test": "notrun",
        "fold/smoke-dev/differences.test": "notrun",
    }

    (root / "test/smoke-dev/differences.test").rename(root / "test/smoke/differences.test")
    done, statuses = ctest(root, "-L", "^smoke$", "-R", "differences")
    assert statuses == {"fold/smoke/differences.test": "fail"}
    assert done.returncode != 0
    assert "differences.test:4:10: error: CHECK: expected string not found" in done.stdout


def test_lanes_labels_skips_and_odd_names(tmp_path, configure):
    odd = 'odd; [${x}] ]=] "$<0>" #.test'
    lists = PROJECT.format("NONE") + "pylit_add_tests(smoke smoke-dev ALL_LANES PREFIX lit: LABELS gpu)\n"
    root = configure(tiered_suite(tmp_path, {"CMakeLists.txt": lists, f"smoke/{odd}": "RUN: true\n"}))
    listed = properties(root)
    assert len(listed) == 18
    assert listed["lit:demo/smoke-dev/broken.test@next"]["LABELS"] == ["gpu", "lane=next", "pylit", "smoke-dev"]
    _, statuses = ctest(root, "-L", "lane=next", "-R", "odd|size|known|slow")
    assert statuses == {
        f"lit:demo/smoke/{odd}@next": "run",
        "lit:demo/smoke/size.test@next": "fail",
        "lit:demo/smoke/known.test@next": "run",
        "lit:demo/smoke/slow.test@next": "notrun",
    }

    write(root, {"pylit.toml": "timeuot = 1\n"})
    done, statuses = ctest(root, "-L", "gpu")
    assert done.returncode != 0
    assert not statuses
    assert "Did you mean 'timeout'?" in done.stderr


def test_a_lit_suite_with_a_group_under_a_generator_of_several_configurations(tmp_path, configure):
    tool("ninja", "ninja-build")
    lists = PROJECT.format("NONE") + 'pylit_add_tests(build ARGS "--param=word=$<IF:$<CONFIG:Debug>,hello,bye>")\n'
    group = 'config.parallelism_group = "gpu"\nlit_config.parallelism_groups["gpu"] = 1\n'
    root = write(tmp_path, {"CMakeLists.txt": lists, **BUILD_TREE})
    with (root / "src/lit.cfg.py").open("a") as config:
        config.write(group)
    configure(root, "-GNinja Multi-Config")
    assert [each["RESOURCE_LOCK"] for each in properties(root, "-C", "Debug").values()] == [["pylit gpu 0"]] * 2
    assert ctest(root, "-C", "debug", "-R", "word")[1] == {"built/sub/word.test": "run"}
    assert ctest(root, "-C", "Release", "-R", "word")[1] == {"built/sub/word.test": "fail"}
    done, _ = ctest(root)
    assert done.returncode != 0
    assert "ctest -C Debug" in " ".join(done.stderr.split())


def test_a_test_that_is_gone_is_no_pass(tmp_path):
    done = pylit(tiered_suite(tmp_path), "ctest", "--only=smoke/cases.test[gpu=c]", "smoke/cases.test")
    assert done.returncode == 2
    assert "has no test smoke/cases.test[gpu=c]" in done.stderr
