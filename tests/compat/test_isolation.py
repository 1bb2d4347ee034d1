"""`import lit` is pylit's only while a suite's code runs, and no lane sees another's state."""

import os
import sys
import types

import pytest

from pylit.compat.isolation import Isolation
from pylit.compat.lit_modules import SERVED_NAMES, import_module
from pylit.model.errors import PylitError
from pylit.model.project import Lane
from tests.compat.support import SHTEST, find
from tests.support import pylit, verdicts, write


def process_state():
    modules = {name: module for name, module in sys.modules.items() if name.split(".")[0] in ("lit", "helper")}
    return modules, sys.meta_path[:], sys.path[:], dict(os.environ), os.getcwd()


@pytest.mark.parametrize("ending", ["", "1 / 0"])
def test_a_configuration_leaves_no_trace(tmp_path, monkeypatch, ending):
    for name in ("lit", "lit.formats"):
        monkeypatch.setitem(sys.modules, name, types.ModuleType("the installed one"))
    config = f"""
        sys.path.insert(0, os.path.dirname(__file__))
        import helper, lit.util
        os.environ["SET_BY_THE_SUITE"] = "1"
        del os.environ["PATH"]
        os.chdir("/")
        {ending}
    """
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": config, "helper.py": "import lit", "a.test": ""})
    before = process_state()
    if ending:
        with pytest.raises(PylitError):
            find(tmp_path)
    else:
        assert list(find(tmp_path)) == ["a.test"]
    assert process_state() == before


@pytest.mark.parametrize("home", ["utils", "site-packages"])
def test_each_lane_has_its_own_helpers_and_llvm_config(tmp_path, home):
    config = f"""
        import lit.llvm, lit.util
        assert lit.llvm.llvm_config is None and not hasattr(lit.util, "mine")
        lit.util.mine = 1
        lit.llvm.initialize(lit_config, config)
        sys.path.insert(0, "{tmp_path / home}")
        from helper import setup
        setup.add(lit_config.params["name"])
    """
    helper = """
        from lit.llvm import llvm_config
        added = []
        def add(name):
            added.append(name)
            llvm_config.with_environment("ADDED", " ".join(added))
    """
    files = {"s/lit.cfg": SHTEST, "s/lit.local.cfg": config, "s/a.test": ""}
    write(tmp_path, files | {f"{home}/helper/__init__.py": "", f"{home}/helper/setup.py": helper})
    for name in ("old", "new"):
        assert find(tmp_path / "s", Lane(name, params={"name": name}))["a.test"].settings.env["ADDED"] == name


def test_a_class_that_one_lane_changes_is_whole_in_the_next(tmp_path):
    config = """
        import lit.formats
        stock = lit.formats.ShTest.execute
        def execute(self, test, lit_config):
            test.config.substitutions.append(("%lane", lit_config.params["name"]))
            test.config.environment["CALLS"] = test.config.environment.get("CALLS", "") + "x"
            return stock(self, test, lit_config)
        if lit_config.params["name"] != "plain":
            lit.formats.ShTest.execute = execute
    """
    lanes = "".join(f'[lane.{name}]\nparams = {{ name = "{name}" }}\n' for name in ("one", "two", "plain"))
    script = "RUN: printenv CALLS | grep -x x\nRUN: echo %t | grep /%lane/"
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": config, "pylit.toml": lanes, "a.test": script})
    found = verdicts(pylit(tmp_path, ".", "--all-lanes", "-j1").stdout)
    assert found == {"a.test @one": "PASS", "a.test @two": "PASS", "a.test @plain": "FAIL"}


@pytest.mark.parametrize("name", SERVED_NAMES)
def test_every_name_in_the_table_can_be_imported(name):
    with Isolation(os.environ):
        module = import_module(name)
        assert module.__all__
        assert [member for member in module.__all__ if not hasattr(module, member)] == []


def test_modules_are_reached_in_every_spelling(tmp_path):
    config = """
        from __future__ import annotations
        import dataclasses, lit
        import lit.formats.base as base
        from lit import Test, TestRunner
        from lit.formats import *
        from lit.llvm.subst import ToolSubst
        assert lit.formats.shtest.ShTest is ShTest and base.TestFormat is TestFormat
        assert lit.Test.PASS is Test.PASS and lit.llvm.subst.ToolSubst is ToolSubst
        assert lit.TestingConfig.SubstituteCaptures is SubstituteCaptures and lit.__versioninfo__[0] == 23
        @dataclasses.dataclass
        class Tool:
            name: str
        config.name = Tool("reached").name
        config.suffixes, config.test_format = [".test"], ShTest()
    """
    write(tmp_path, {"lit.cfg.py": config, "a.test": ""})
    assert find(tmp_path)["a.test"].suite.name == "reached"
