"""The setup changes with all that decides a verdict, and with nothing else."""

import pytest

from pylit.inputs.setup import setup_of
from pylit.model.options import Request, RunOptions
from pylit.model.setup import changed_parts
from pylit.session import Session, rerun_flags
from tests.support import write
from tests.tiers.suites import Suite

CONFIG = """
[lane.a]
path = ["../tools"]
version = "cat build/version"
substitutions = { "%opt" = "-O0", "%data" = "%S/data" }
probes = { gpu = "test -e gpu" }
"""
TEST = """
#include "../common/included.h"
RUN: %python %s %:s %{s:real} %opt -I%S/../common/headers %data/x.txt %S/Inputs/a.h /usr/bin/env > %t
RUN: cat %S/../../beside.txt %S/../build/version %S/../build/tool >> %S/../log
RUN: true %if gpu %{ %S/../common/gpu.txt %}
"""
MAKEFILE = "TESTNAME = m\nUP = ..\ninclude $(UP)/Makefile.rules\n-include m.d\nall:\n\tcat ../../common/made.txt\n"
RULES = "include $(dir $(lastword $(MAKEFILE_LIST)))../top.mk\ncheck:\n\techo m >> ../passed.txt\n"


def files(tier="smoke-dev"):
    in_tier = {"a.test": TEST, "Inputs/a.h": '#include "../../common/deep.h"', "data/x.txt": "1"}
    in_tier |= {"m/Makefile": MAKEFILE, "Makefile.rules": RULES}
    shared = ("included.h", "deep.h", "headers/b.h", "gpu.txt", "made.txt")
    return {
        "pylit.toml": CONFIG,
        "top.mk": "",
        "../beside.txt": "1",
        **{f"{tier}/{name}": text for name, text in in_tier.items()},
        **{f"common/{name}": "1" for name in shared},
    }


def setup(path, runs_here=True, **request):
    (test,) = Session(Request(**request)).find([str(path)])
    return setup_of(test, RunOptions(flags=rerun_flags(Request(**request))), runs_here)


@pytest.mark.parametrize("name", ["a.test", "m"])
def test_it_is_the_same_in_another_checkout_and_tier(tmp_path, name):
    one, other = Suite(tmp_path / "one/x", files()).root, Suite(tmp_path / "an other/deeper/y", files("smoke")).root
    assert len(setup(one / "smoke-dev" / name)) == 7
    assert setup(one / "smoke-dev" / name) == setup(other / "smoke" / name)


@pytest.mark.parametrize(
    ("name", "edit", "parts"),
    [
        ("a.test", {"pylit.toml": CONFIG.replace("-O0", "-O2")}, ["commands", "lane"]),
        ("a.test", {"pylit.toml": CONFIG + 'env = { A = "1" }'}, ["lane"]),
        ("a.test", {"pylit.toml": CONFIG.replace("../tools", "tools")}, ["lane"]),
        ("a.test", {"pylit.toml": "timeout = 5" + CONFIG}, ["commands", "suite"]),
        ("a.test", {"pylit.toml": CONFIG + '[lane.b]\n[make]\nstatus_file = ""'}, []),
        ("a.test", {"smoke-dev/data/x.txt": "2"}, ["files"]),
        ("a.test", {"common/included.h": "2"}, ["files"]),
        ("a.test", {"common/deep.h": "2"}, ["files"]),
        ("a.test", {"common/headers/new.h": "2"}, ["files"]),
        ("a.test", {"common/gpu.txt": "2"}, ["files"]),
        ("a.test", {"../beside.txt": "2"}, ["files"]),
        ("a.test", {"log": "2", "build/version": "2", "common/unread.txt": "2"}, []),
        ("a.test", {"gpu": ""}, ["commands"]),
        ("m", {"smoke-dev/Makefile.rules": RULES + "A = 1"}, ["rules"]),
        ("m", {"top.mk": "A = 1"}, ["rules"]),
        ("m", {"common/made.txt": "2"}, ["files"]),
        ("m", {"pylit.toml": CONFIG + '[make]\nstatus_file = ""'}, ["suite"]),
        ("m", {"smoke-dev/passed.txt": "m", "smoke-dev/m/m.d": "m: m.c"}, []),
    ],
)
def test_an_edit_changes_its_own_part(tmp_path, name, edit, parts):
    suite = Suite(tmp_path / "suite", files())
    before = setup(suite.root / "smoke-dev" / name)
    suite.write(edit)
    assert changed_parts(before, setup(suite.root / "smoke-dev" / name)) == parts


def test_what_git_ignores_or_a_probe_finds_is_not_expected_of_another_machine(tmp_path):
    suite = Suite(tmp_path / "suite", {**files(), ".gitignore": "build\n", "build/tool": "1", "gpu": ""}, git=True)
    there = setup(suite.root / "smoke-dev/a.test")
    for name in ("build/tool", "gpu"):
        (suite.root / name).unlink()
    assert changed_parts(there, setup(suite.root / "smoke-dev/a.test", runs_here=False)) == []


def test_a_lit_suite_has_one_setup_wherever_its_tools_are(tmp_path):
    config = """
        import os, lit.formats
        config.name, config.suffixes, config.test_format = "s", [".test"], lit.formats.ShTest()
        config.substitutions.append(("%cc", os.path.dirname(__file__) + "-build/bin/cc"))
    """
    suite = {"lit.cfg.py": config, "smoke-dev/a.test": "RUN: %cc %s -o %t\n"}
    one, other = (Suite(tmp_path / name, suite).root / "smoke-dev/a.test" for name in ("one", "other"))
    assert setup(one) == setup(other)
    assert changed_parts(setup(one), setup(one, params={"a": "1"})) == ["flags"]
    write(other.parent, {"lit.local.cfg": "config.environment['A'] = '1'"})
    assert changed_parts(setup(one), setup(other)) == ["rules"]
