"""What a configuration does to lit takes effect as it does under lit, or is an error that names it."""

import json
import re
import sys

import pytest

from pylit.compat.lit_modules import SERVED_NAMES
from pylit.compat.replacements import may_replace
from pylit.model.errors import PylitError
from tests.compat.support import SHTEST, Remarks, codes, find, report
from tests.support import pylit, run, verdicts, write

# Under lit, this lists all its functions and methods. Under either tool, it then puts a spy in the place of each.
SPIES = r"""
    import importlib, inspect, json, os, sys
    HERE = os.path.dirname(__file__)
    MODULES = '''BooleanExpression LitConfig ShCommands ShUtil ShellEnvironment Test TestRunner TestingConfig discovery
        formats.base formats.shtest llvm llvm.config llvm.subst main util'''.split()

    def note(kind, name):
        with open(os.path.join(HERE, kind), "a") as log:
            print(name, file=log)

    def lits_functions():
        for module in [importlib.import_module(f"lit.{name}") for name in MODULES]:
            for name, value in vars(module).items():
                if inspect.isfunction(value):
                    yield module.__name__, "", name
                elif inspect.isclass(value) and value.__module__ == module.__name__ and type(value) is type:
                    if not issubclass(value, Exception):
                        for method, member in vars(value).items():
                            if inspect.isfunction(getattr(member, "__func__", member)):
                                yield module.__name__, name, method

    def spy_on(owner, name, full_name):
        stock = getattr(owner, name, None)
        def spy(*arguments, **keywords):
            note("called", full_name)
            return stock(*arguments, **keywords)
        member = inspect.getattr_static(owner, name, None)
        is_static = inspect.isclass(owner) and isinstance(member, (staticmethod, classmethod))
        setattr(owner, name, staticmethod(spy) if is_static else spy)

    def install():
        names_file = os.path.join(HERE, "names.json")
        replacements = sys.modules.get("pylit.compat.replacements")
        if not replacements:
            with open(names_file, "w") as stream:
                json.dump(list(lits_functions()), stream)
        with open(names_file) as stream:
            names = json.load(stream)
        for module, class_name, name in names:
            full_name = ".".join(filter(None, (module, class_name, name)))
            owner = importlib.import_module(module)
            owner = getattr(owner, class_name, None) if class_name else owner
            # A suite cannot name a class that is missing, and `executeCommand` is refused only once a test needs it.
            if owner is None or (replacements and full_name in ("lit.util.executeCommand", *replacements.UNHEEDED)):
                note("refused", full_name)
                continue
            before = dict(vars(owner))
            try:
                spy_on(owner, name, full_name)
                if replacements:
                    replacements.refuse_changed_classes()
            except SystemExit:
                note("refused", full_name)
                if class_name:
                    setattr(owner, name, before[name]) if name in before else delattr(owner, name)
"""
SPIED_CONFIG = """
sys.path.insert(0, os.path.dirname(__file__))
import spies, lit.llvm
from lit.TestingConfig import SubstituteCaptures
spies.install()
config.llvm_tools_dir = os.path.join(os.path.dirname(__file__), "tools")
config.lit_tools_dir, config.target_triple, config.host_triple = "", "x86_64-pc-linux-gnu", "x86_64-pc-linux-gnu"
lit.llvm.initialize(lit_config, config)
lit.llvm.llvm_config.use_default_substitutions()
lit.llvm.llvm_config.use_clang()
lit.llvm.llvm_config.use_lld()
config.substitutions.append((r"%twice\\((.*)\\)", SubstituteCaptures(r"\\1 \\1")))
"""
SPIED_TEST = r"""
    REQUIRES: clang && !(a || {{b.*}})
    UNSUPPORTED: nothing
    XFAIL: never
    ALLOW_RETRIES: 1
    DEFINE: %{a} = one \
    DEFINE: more
    REDEFINE: %{a} = %:t %(line)
    RUN: mkdir -p %t && cd %t && export A=1 && echo %{a} %twice(x) %if clang %{ y %} > out
    RUN: env B=1 cat o* | \
    RUN:   grep y
    END.
"""
TOOLS = ("clang", "FileCheck", "count", "not", "ld.lld", "lld-link", "ld64.lld", "wasm-ld")


def test_all_that_lit_calls_is_called_or_refused(tmp_path, lit):
    files = {"lit.cfg": SHTEST + SPIED_CONFIG, "spies.py": SPIES, "a.test": SPIED_TEST, "fails.test": "RUN: false"}
    files["bash/lit.local.cfg"] = "import lit.formats\nconfig.test_format = lit.formats.ShTest(True, [], [], True)"
    files["bash/b.test"] = "RUN: true"
    files["programs/lit.local.cfg"] = "import lit.formats\nconfig.test_format = lit.formats.ExecutableTest()"
    programs = ["programs/c.test", *(f"tools/{name}" for name in TOOLS)]
    write(tmp_path, files | dict.fromkeys(programs, "#!/bin/sh\necho /include"))

    def logged(kind):
        names = set((tmp_path / kind).read_text().split())
        (tmp_path / kind).unlink()
        return names

    _, theirs = report(tmp_path, ".", "-j1", tool=lit)
    called_by_lit = logged("called")
    _, ours = report(tmp_path, ".", "-j1")
    assert codes(ours) == codes(theirs) and codes(ours)["a.test"] == "PASS"
    assert len(called_by_lit) > 100
    assert sorted(called_by_lit - logged("called") - logged("refused")) == []


# Each changes the verdict of `RUN: true`, or the lines that are given with it.
HONOURED = {
    "script": """
        stock = R.executeScriptInternal
        R.executeScriptInternal = lambda test, c, base, lines, *more: stock(test, c, base, [*lines, "false"], *more)
    """,
    "tuple": "R.executeScriptInternal = lambda *arguments: ('', 'no board', 3, None, None)",
    "expected": "T.Test.isExpectedToFail = lambda test: True",
    "result": """
        stock = T.Test.setResult
        T.Test.setResult = lambda test, result: stock(test, T.Result(T.FAIL, "too slow"))
    """,
    "condition": "R.BooleanExpression.evaluate = staticmethod(lambda *arguments: False)",
}


@pytest.mark.parametrize("name", HONOURED)
def test_a_replacement_holds_for_tests_that_were_found_before_it(tmp_path, name):
    patch = "import lit.Test as T, lit.TestRunner as R\n" + re.sub(r"(?m)^ {8}", "", HONOURED[name])
    script = "RUN: %if true %{ true %} %else %{ false %}"
    write(tmp_path, {"lit.cfg": SHTEST, "a/x.test": script, "b/lit.local.cfg": patch, "b/y.test": script})
    code = "XPASS" if name == "expected" else "FAIL"
    done = pylit(tmp_path, "a", "b")
    assert verdicts(done.stdout) == {"a/x.test": code, "b/y.test": code}
    assert ("no board" in done.stdout) == (name == "tuple")


def test_a_replaced_script_runner_is_retried_and_a_chosen_bash_is_used(tmp_path):
    patch = """
        import lit.formats, lit.TestRunner as R
        config.test_format = lit.formats.ShTest(True)
        lit_config.bashPath = os.path.join(os.path.dirname(__file__), "my-bash")
        stock, statuses = R.executeScript, [0, 1]
        R.executeScript = lambda *arguments: ("", "", stock(*arguments)[2] or statuses.pop(), None)
    """
    files = {"my-bash": '#!/bin/sh\nMINE=1 exec bash "$@"', "a.test": "ALLOW_RETRIES: 1\nRUN: test $MINE = 1"}
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": patch, **files})
    assert verdicts(pylit(tmp_path, ".").stdout) == {"a.test": "FLAKYPASS"}


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("lit.TestRunner._executeShCmd = print", "lit.TestRunner._executeShCmd"),
        ("lit.TestRunner.subprocess = None", "lit.TestRunner.subprocess"),
        ("lit.TestRunner.kIsWindows = True", "lit.TestRunner.kIsWindows"),
        ("lit.TestRunner = None", "lit.TestRunner"),
        ("lit.util.abs_path_preserve_drive = lambda path: '/'", "lit.util.abs_path_preserve_drive"),
        ("lit.Test.XPASS.isFailure = False", "lit.Test.XPASS.isFailure"),
        ("lit.Test.ResultCode('XFAIL', 'Expectedly Failed', True)", "lit.Test.XFAIL.isFailure"),
        ("lit.formats.shtest.lit = None", "lit.formats.shtest.lit"),
        ("lit.ShUtil.ShParser.look = lambda parser: None", "lit.ShUtil.ShParser.look"),
        ("lit.ShUtil.Command.__bool__ = lambda command: False", "lit.ShCommands.Command.__bool__"),
        ("lit.ShUtil.ShParser.parse = lambda parser: None", "lit.ShUtil.ShParser.parse"),
        ("lit_config.isWindows = True", "lit_config.isWindows"),
    ],
)
def test_any_other_is_an_error_with_its_name_and_line(tmp_path, line, name):
    write(tmp_path, {"lit.cfg": f"{SHTEST}try: {line}\nexcept Exception: pass", "a.test": ""})
    with pytest.raises(PylitError, match=f"lit.cfg:5: pylit cannot honour a replacement for '{name}'"):
        find(tmp_path)


def test_an_assignment_behind_the_modules_back_is_an_error_too(tmp_path):
    write(tmp_path, {"lit.cfg": SHTEST + "vars(lit.TestRunner).update(executeShCmd=print)", "a.test": ""})
    with pytest.raises(PylitError, match=r"cannot honour a replacement for 'lit\.TestRunner\.executeShCmd'"):
        find(tmp_path)


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("lit.TestRunner.executeShTest", "__defaults__ = ([], ['false'])"),
        ("lit.Test.Test.isExpectedToFail", "__code__ = (lambda test: True).__code__"),
    ],
)
def test_an_edit_inside_a_function_is_an_error_too(tmp_path, name, edit):
    write(tmp_path, {"lit.cfg": f"{SHTEST}{name}.{edit}", "a.test": "", "other/lit.cfg": SHTEST, "other/b.test": ""})
    with pytest.raises(PylitError, match=f"lit.cfg: pylit cannot honour a replacement for '{name}'"):
        find(tmp_path / "a.test")
    assert list(find(tmp_path / "other")) == ["b.test"]


def test_a_name_that_lit_does_not_have_can_be_added(tmp_path):
    lines = """
        import lit
        lit.formats.code = lit.util.trace = lit.site = print
        lit.Test.ResultCode.is_ok = lambda code: not code.isFailure
        lit.TestRunner.SubstDirective.describe = lit.ShUtil.Command.words = print
        lit.Test.PASS.colour = "red"
        lit.Test.PASS.colour = "green"
        assert lit.Test.PASS.is_ok() and lit.Test.PASS.colour == "green"
    """
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": lines, "a.test": "RUN: true"})
    done = pylit(tmp_path, ".")
    assert (verdicts(done.stdout), done.stderr) == ({"a.test": "PASS"}, "")


def test_no_module_that_lit_imports_can_be_replaced_unseen(lit):
    script = f"""if True:
        import importlib, inspect
        for module in {list(SERVED_NAMES)}:
            for name, value in vars(importlib.import_module(module)).items():
                if inspect.ismodule(value) and "." not in value.__name__:
                    print(module, name)
    """
    imported = [line.split() for line in run([sys.executable, "-c", script], "/").stdout.splitlines()]
    assert len(imported) > 50
    assert [pair for pair in imported if may_replace(*pair, is_served=False)] == []


def test_a_new_label_for_a_code_gets_a_warning_and_the_code_keeps_its_meaning(tmp_path):
    lines = """
        import lit.formats, lit.Test as T
        T.PASS.label = "Fine"
        class Mine(lit.formats.ShTest):
            def execute(self, test, lit_config, broken=T.ResultCode("FAIL", "Broken", True)):
                return T.Result(broken)
        config.test_format = Mine()
    """
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": lines, "a.test": ""})
    done = pylit(tmp_path, ".", "--xfail=a.test")
    assert verdicts(done.stdout) == {"a.test": "XFAIL"}
    assert re.findall(r"warning: .*'(lit.*)'", done.stderr) == ["lit.Test.FAIL.label", "lit.Test.PASS.label"]


def test_a_suites_own_ways_to_find_a_tool_and_to_ask_a_program_are_used(tmp_path, lit):
    lines = """
        import lit.llvm.subst as S, lit.util
        class Finder(S.FindTool):
            def resolve(self, llvm_config, dirs):
                return lit_config.run_command_cached(["no-such-program", self.name])
        S.FindTool = Finder
        lit.util.runCommandCached = lambda lit_config, command, allow_failure: f"test {command[1]} ="
        pattern, _, command = S.ToolSubst("opt").resolve(None, "")
        config.substitutions.append((pattern, command))
    """
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": lines, "a.test": "RUN: opt 'o'pt"})
    assert codes(report(tmp_path, ".")[1]) == codes(report(tmp_path, ".", tool=lit)[1]) == {"a.test": "PASS"}


def test_an_assignment_that_changes_nothing_is_allowed(tmp_path):
    lines = "lit.util.mine = 1\nlit.util.which = lit.util.which\nlit.TestRunner.kIsWindows = False"
    lines += (
        "\nlit.util.os = os\nlit.TestRunner.kDevNull = '/dev/null'\nlit.util.abs_path_preserve_drive = os.path.realpath"
    )
    write(tmp_path, {"lit.cfg": SHTEST + lines, "a.test": ""})
    assert find(tmp_path)["a.test"].lit_test is None


@pytest.mark.parametrize(
    "name",
    [
        "lit.TestRunner.formatOutput",
        "lit.util.usable_core_count",
        "lit.Test.Test.getFullName",
        "lit_config._write_message",
    ],
)
def test_one_that_cannot_change_a_verdict_gets_one_warning(tmp_path, name):
    write(tmp_path, {"lit.cfg": f"{SHTEST}{name} = lambda *arguments: 'mine'", "a.test": "", "b.test": ""})
    notes = Remarks()
    assert list(find(tmp_path, notes=notes)) == ["a.test", "b.test"]
    (warning,) = (text for level, text in notes.said if level == "warning")
    assert f"'{name}'" in warning


def test_which_and_execute_command_are_refused_only_where_they_would_matter(tmp_path):
    patch = """
        import lit.llvm.subst, lit.util, types
        stock = lit.util.which
        lit.util.which = lambda name, paths=None: stock("false" if name in ("opt", "sleep") else name, paths)
        lit.util.executeCommand = None
        found = lit.llvm.subst.FindTool("opt").resolve(types.SimpleNamespace(lit_config=lit_config), os.defpath)
        config.substitutions.append(("%opt", found))
    """
    files = {"same.test": "RUN: true", "found.test": "RUN: %opt", "other.test": "RUN: env A=1 sleep 0"}
    files |= {
        "bash/lit.local.cfg": "import lit\nconfig.test_format = lit.formats.ShTest(True)",
        "bash/a.test": "RUN: :",
        "program/lit.local.cfg": "import lit\nconfig.test_format = lit.formats.ExecutableTest()",
        "program/a.test": "#!/bin/sh",
    }
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": patch, **files})
    _, entries = report(tmp_path, ".")
    expected = {"same.test": "PASS", "found.test": "FAIL", "other.test": "UNRESOLVED", "bash/a.test": "UNRESOLVED"}
    assert codes(entries) == expected | {"program/a.test": "UNRESOLVED"}
    assert "'lit.util.which'" in entries["other.test"]["output"]
    assert "'lit.util.executeCommand'" in entries["bash/a.test"]["output"]


def test_a_replaced_which_chooses_the_bash_and_is_asked_by_each_way_into_the_shell(tmp_path):
    patch = """
        import lit.util
        stock, mine = lit.util.which, os.path.join(os.path.dirname(__file__), "mine")
        lit.util.which = lambda name, paths=None: mine if name == "bash" else stock(name, paths)
    """
    files = {"mine": '#!/bin/sh\nMINE=1 exec bash "$@"', "bash/a.test": "RUN: test $MINE = 1"}
    files["bash/lit.local.cfg"] = "import lit\nconfig.test_format = lit.formats.ShTest(True)"
    write(tmp_path, {"lit.cfg": SHTEST, "lit.local.cfg": patch, **files})
    assert verdicts(pylit(tmp_path, ".").stdout) == {"bash/a.test": "PASS"}

    only_sleep = "stock = lit.util.which\nlit.util.which = lambda name, at=None: name != 'sleep' and stock(name, at)\n"
    write(tmp_path, {"lit.local.cfg": f"import lit\n{only_sleep}", "a.test": "RUN: sleep 0"})
    assert verdicts(pylit(tmp_path, "a.test").stdout) == {"a.test": "UNRESOLVED"}

    run = "R.executeShCmd(R.ShUtil.ShParser('sleep 0').parse(), R.ShellEnvironment('.', os.environ), [])"
    write(tmp_path, {"lit.local.cfg": f"import lit.TestRunner as R, lit\n{only_sleep}{run}"})
    with pytest.raises(PylitError, match=r"a replacement for 'lit\.util\.which'"):
        find(tmp_path)


def test_a_merge_keeps_the_metrics_of_a_format_that_runs_scripts_where_it_stands(tmp_path):
    local = """
        import lit.formats, lit.Test as T, lit.TestRunner as R
        class Benchmark(lit.formats.ShTest):
            def execute(self, test, lit_config):
                out = R.executeScript(test, lit_config, "unused", ["cat size"], None)[0]
                result, micro = T.Result(T.PASS), T.Result(T.PASS, "said", 2e9)
                result.addMetric("size", T.toMetricValue(int(out)))
                micro.addMetric("time", T.toMetricValue(0.5))
                result.addMicroResult(test.path_in_suite[0][0], micro)
                return result
        config.test_format = Benchmark()
    """
    write(tmp_path, {"s/lit.cfg": SHTEST, "s/lit.local.cfg": local, "s/a.test": "", "s/b.test": "", "size": "7"})
    _, entries = report(tmp_path, "s")
    metrics = {name: entry["metrics"] for name, entry in entries.items()}
    assert metrics == {
        "a.test": {"size": 7},
        "a.test:a": {"time": 0.5},
        "b.test": {"size": 7},
        "b.test:b": {"time": 0.5},
    }
    assert pylit(tmp_path, "merge", "report.json", "-o", "merged.json").returncode == 0
    merged = json.loads((tmp_path / "merged.json").read_text())["tests"]
    assert [entry for entry in merged if "micro" in entry] == [entries["a.test:a"], entries["b.test:b"]]
