"""From lit configurations to pylit's own tests."""

import os
import sys

import pytest

from pylit.formats.run_lines import RunLines
from pylit.model.options import RunOptions
from pylit.model.project import Lane, Project, Substitution
from tests.compat.support import SHTEST, Remarks, find
from tests.support import run, write


def test_a_plain_shtest_is_run_lines_with_shared_settings(tmp_path):
    config = SHTEST.replace("ShTest()", "ShTest(True, [('%x', 'y')], ['cd /'])")
    write(tmp_path, {"lit.cfg": config, "a.test": "RUN: echo %x", "sub/b.test": "", "sub/c.txt": ""})
    tests = find(tmp_path)
    assert list(tests) == ["a.test", "sub/b.test"]
    first, second = tests.values()
    assert first.settings is second.settings and first.suite is second.suite and first.lit_test is None
    assert second.file == str(tmp_path / "sub/b.test")
    assert first.suite.state_dir == str(tmp_path / ".pylit")
    assert isinstance(first.format, RunLines)
    plan = first.format.plan(first)
    assert plan.bash and [step.text for step in plan.steps] == ["cd /", "echo y"]


def test_a_subclass_that_overrides_nothing_is_plain_too(tmp_path):
    config = SHTEST + "class Mine(lit.formats.ShTest): pass\nconfig.test_format = Mine()\n"
    write(tmp_path, {"lit.cfg": config, "a.test": ""})
    assert isinstance(find(tmp_path)["a.test"].settings.format, RunLines)


def test_a_plain_configuration_imports_little(tmp_path):
    write(tmp_path, {"lit.cfg": SHTEST, "a.test": ""})
    program = f"""if 1:
        import sys
        import pylit.formats.run_lines, pylit.model.options
        before = set(sys.modules)
        from pylit.compat.loader import Loader
        Loader(pylit.model.options.Request(), pylit.model.project.Lane(), None, None).find({str(tmp_path)!r})
        print(*sys.modules.keys() - before)"""
    added = set(run([sys.executable, "-c", program], tmp_path).stdout.split())
    assert "pylit.compat.loader" in added
    assert not added & {"copy", "subprocess", "json", "inspect", "pylit.compat.adapter", "pylit.compat.api.runner"}


@pytest.mark.parametrize("overrides", ["", "config.test_format.execute = print"])
def test_state_and_time_boxes_are_never_tests(tmp_path, overrides):
    config = SHTEST + f"config.suffixes = ['']\nconfig.excludes = ['lit.cfg']\n{overrides}\n"
    names = ["a", "a.timebox", ".hidden", ".pylit/b", "Output/c", "sub/Output/d", ".git/e", ".other/f"]
    write(tmp_path, {"lit.cfg": config} | dict.fromkeys(names, ""))
    assert list(find(tmp_path)) == ["a", ".other/f"]
    assert find(tmp_path / "a.timebox") == {}


def test_links_are_followed_but_not_round_a_loop(tmp_path):
    write(tmp_path, {"s/lit.cfg": SHTEST, "s/a/x.test": "", "s/b/y.test": "", "elsewhere/z.test": ""})
    links = {"s/a/up": "..", "s/a/here": ".", "s/a/b": "../b", "s/b/a": "../a", "s/out": "../elsewhere", "s/me": "me"}
    for link, target in links.items():
        os.symlink(target, tmp_path / link)
    assert sorted(find(tmp_path / "s")) == ["a/b/y.test", "a/x.test", "b/a/x.test", "b/y.test", "out/z.test"]


def test_suites_that_lead_to_each_other_end(tmp_path):
    write(tmp_path, {"a/lit.cfg": SHTEST, "a/x.test": "", "b/lit.cfg": SHTEST, "b/y.test": ""})
    os.symlink("../b", tmp_path / "a/b")
    os.symlink("../a", tmp_path / "b/a")
    assert list(find(tmp_path / "a")) == ["x.test", "y.test"]


def test_parallelism_groups_are_limits(tmp_path):
    files = {
        "lit.cfg": SHTEST + "lit_config.parallelism_groups.update(gpu=2, free=None)",
        "gpu/lit.local.cfg": "config.parallelism_group = 'gpu'",
        "free/lit.local.cfg": "config.parallelism_group = 'free'",
        "some/lit.local.cfg": "config.parallelism_group = lambda test: 'gpu' * ('a.test' in test.path_in_suite)",
    }
    write(tmp_path, files | dict.fromkeys(["a.test", "gpu/a.test", "free/a.test", "some/a.test", "some/b.test"], ""))
    limited = {path: test.limits for path, test in find(tmp_path).items() if test.limits}
    assert limited == {"gpu/a.test": (("gpu", 2),), "some/a.test": (("gpu", 2),)}


def test_timeouts_are_set_in_the_old_way_or_the_new(tmp_path):
    files = {
        "lit.cfg": SHTEST,
        "own/lit.local.cfg": "config.maxIndividualTestTime = 5",
        "z/lit.local.cfg": "lit_config.maxIndividualTestTime = 20",
    }
    write(tmp_path, files | {"a.test": "", "own/a.test": ""})

    def timeouts(path=tmp_path, **more):
        return [test.settings.timeout for test in find(path, **more).values()]

    assert timeouts() == [20, 5]
    assert timeouts(options=RunOptions(timeout=7)) == [7, 7]
    assert timeouts(tmp_path / "a.test", project=Project(str(tmp_path), "p", timeout=9)) == [9]


def test_a_lane_is_seen_by_the_configuration_and_wins_over_it(tmp_path):
    config = """
        import lit.util
        config.substitutions += [("%cc", "suite"), ("%seen", lit_config.params["wave"] + lit_config.params["both"])]
        config.substitutions += [("%found", lit.util.which("only-here")), ("%home", os.environ["AOMP"])]
        config.environment["AOMP"] = "/suite"
        config.environment["LIBS"] = "/suite:" + config.environment["LIBS"]
        config.environment["PATH"] = "/tools:" + config.environment["PATH"]
        config.available_features = {"saw-gpu"} if "gpu" in config.available_features else set()
    """
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": config, "a.test": "", "bin/only-here": ""})
    lane = Lane(
        "field",
        substitutions=(Substitution("%cc", "clang++", literal=True),),
        env={"AOMP": "/lane", "LIBS": "/lib"},
        path=(str(tmp_path / "bin"),),
        params={"wave": "64", "both": "lane"},
        features=frozenset({"gpu"}),
    )
    settings = find(tmp_path, lane, params={"both": "typed"})["a.test"].settings
    assert settings.substitutions == (
        Substitution("%cc", "clang++", literal=True),
        Substitution("%seen", "64typed"),
        Substitution("%found", str(tmp_path / "bin/only-here")),
        Substitution("%home", "/lane"),
    )
    assert settings.features == {"gpu", "saw-gpu"}
    assert (settings.env["AOMP"], settings.env["LIBS"]) == ("/lane", "/suite:/lib")
    assert settings.env["PATH"].split(":")[:2] == [str(tmp_path / "bin"), "/tools"]


def test_remarks_name_the_line_that_made_them(tmp_path):
    write(tmp_path, {"lit.cfg": SHTEST + "lit_config.note('one')\nlit_config.warning('two')\n"})
    find(tmp_path, notes=(notes := Remarks()))
    assert notes.said == [("note", f"{tmp_path}/lit.cfg:5: one"), ("warning", f"{tmp_path}/lit.cfg:6: two")]


def test_a_map_of_configurations_leads_from_the_sources_to_the_build(tmp_path):
    site = f"config.test_source_root = '{tmp_path}/src'\nconfig.test_exec_root = '{tmp_path}/build'\n"
    write(tmp_path, {"src/lit.cfg": "1 / 0", "src/a.test": "", "build/lit.site.cfg": SHTEST + site})
    params = {"config_map": {f"{tmp_path}/src/lit.cfg": f"{tmp_path}/build/lit.site.cfg"}}
    assert find(tmp_path / "src", params=params)["a.test"].exec_dir == f"{tmp_path}/build"


@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbf" + SHTEST.encode(),
        SHTEST.replace("\n", "\r\n").encode(),
        SHTEST.rstrip().encode(),
        b"# -*- coding: latin-1 -*-\n# caf\xe9\n" + SHTEST.encode(),
    ],
)
def test_a_configuration_may_be_saved_in_any_usual_way(tmp_path, source):
    write(tmp_path, {"lit.cfg": source, "a.test": ""})
    assert list(find(tmp_path)) == ["a.test"]
