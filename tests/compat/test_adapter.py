"""A suite's own formats get lit's verdicts, and pylit's explanations."""

import pytest

from tests.compat.support import SHTEST, codes, find, report
from tests.run.watching import alive, pid_in
from tests.support import pylit, verdicts, write

FORMATS = """
    import os, time
    import lit.formats, lit.LitConfig, lit.Test, lit.TestRunner as runner, lit.util

    CRASHED = lit.Test.ResultCode("CRASHED", "Crashed", True)
    NOTED = lit.Test.ResultCode("NOTED", "Noted", False)

    class Derived(lit.formats.ShTest):
        def execute(self, test, lit_config):
            name = test.path_in_suite[-1]
            assert "NAME" not in test.config.environment
            test.config.environment["NAME"] = name
            test.config.substitutions.append(("%name", name))
            test.requires += ["absent"] * name.startswith("needs")
            test.xfails += ["*"] * name.startswith("known")
            result = super().execute(test, lit_config)
            return (CRASHED, result.output) if "Segfault" in result.output else result

    class Staged(lit.formats.FileBasedTest):
        def execute(self, test, lit_config):
            flags = runner.IntegratedTestKeywordParser("FLAGS:", runner.ParserKind.SPACE_LIST, initial_value=[])
            script = runner.parseIntegratedTestScript(test, [flags], require_script=False)
            if isinstance(script, lit.Test.Result):
                return script
            folder, base = runner.getTempPaths(test)
            rules = [("%{flags}", " ".join(flags.getValue())), *runner.getDefaultSubstitutions(test, folder, base)]
            script = runner.applySubstitutions(["%dbg(BUILT WITH) echo %{flags} > %t", *script], rules)
            return runner._runShTest(test, lit_config, False, script, base)

    def printed_by(test, lit_config, command):
        base = runner.getTempPaths(test)[1]
        out, err, code, timeout, update = runner.executeScriptInternal(test, lit_config, base, [command], "/", False)
        return out if code == 0 else code

    class Generated(lit.formats.TestFormat):
        def getTestsInDirectory(self, suite, path, lit_config, config):
            for name in printed_by(lit.Test.Test(suite, path, config), lit_config, "echo " + config.names).split():
                yield lit.Test.Test(suite, (*path, "made", name), config)

        def execute(self, test, lit_config):
            return getattr(self, test.path_in_suite[-1])(test, lit_config)

        def pair(self, test, lit_config):
            return lit.Test.FAIL, "its own words"

        def noted(self, test, lit_config):
            return lit.Test.Result(NOTED)

        def skipped(self, test, lit_config):
            return lit.Test.SKIPPED, ""

        def raises(self, test, lit_config):
            raise RuntimeError("no board")

        def nothing(self, test, lit_config):
            pass

        def measured(self, test, lit_config):
            result, micro = lit.Test.Result(lit.Test.PASS), lit.Test.Result(lit.Test.PASS, "", 0.5)
            for name, value in {"size": 3, "time": 1.5, "list": ["a", 1]}.items():
                result.addMetric(name, lit.Test.toMetricValue(value))
            result.addMetric("where", lit.Test.toMetricValue(printed_by(test, lit_config, "pwd")))
            result.addMetric("code", lit.Test.toMetricValue(printed_by(test, lit_config, "sh -c 'exit 7'")))
            micro.addMetric("inner", lit.Test.IntMetricValue(9))
            result.addMicroResult("part", micro)
            return result

        def older(self, test, lit_config):
            base = runner.getTempPaths(test)[1]
            out, err, code, timeout = runner.executeScript(test, lit_config, base, ["echo $((6 * 7))"], "/")
            return lit.Test.PASS if out == "42\\n" else lit.Test.FAIL, err

        def hangs(self, test, lit_config):
            lit.util.executeCommand(["sh", "-c", "sleep 600 & echo $! > %s/pid; wait" % test.suite.exec_root])

    class Twice(lit.formats.ShTest):
        def getTestsForPath(self, suite, path, lit_config, config):
            for test in super().getTestsForPath(suite, path, lit_config, config):
                yield test
                yield lit.Test.Test(suite, (*path[:-1], "other.in"), config)
"""
CONFIG = SHTEST + "sys.path.append(os.path.dirname(__file__))\nimport own\nconfig.test_format = own.Derived()\n"
FLAKY = "ALLOW_RETRIES: 2\nRUN: sh -c 'test -e %t && rm %t || { touch %t; false; }'"
SUITE = {
    "lit.cfg": CONFIG,
    "own.py": FORMATS,
    "passes.test": "RUN: printenv | grep NAME=passes.test\nDEFINE: %{n} = %name\nRUN: test %{n} = passes.test",
    "fails.test": "RUN: true\n\nRUN: echo %name | grep other",
    "needs.test": "RUN: true",
    "known.test": "RUN: false",
    "xpass.test": "XFAIL: *\nRUN: true",
    "crashes.test": "RUN: echo Segfault\nRUN: false",
    "flaky.test": FLAKY,
    "empty.test": "",
    "dangling.test": "RUN: true \\",
    "redefines.test": "#\n\nREDEFINE: %{none} = x\nRUN: true",
    "off/lit.local.cfg": "config.unsupported = True",
    "off/a.test": "RUN: false",
    "staged/lit.local.cfg": "import own\nconfig.test_format = own.Staged()",
    "staged/passes.test": "FLAGS: -a -b\nRUN: grep -e '-a -b' %t",
    "staged/fails.test": "FLAGS: -a\nRUN: grep -e -b %t",
    "staged/bare.test": "",
    "staged/unsupported.test": "UNSUPPORTED: true",
    "gen/lit.local.cfg": """
        import own
        config.test_format, config.names = own.Generated(), "pair noted raises nothing measured"
    """,
    "twice/lit.local.cfg": "import own\nconfig.test_format = own.Twice()",
    "twice/a.test": "RUN: true",
    "twice/other.in": "RUN: false",
}
EXPECTED = {
    "PASS": "passes.test staged/passes.test staged/bare.test gen/made/measured gen/made/measured:part twice/a.test",
    "FAIL": "fails.test staged/fails.test gen/made/pair twice/other.in",
    "UNRESOLVED": "empty.test dangling.test redefines.test gen/made/raises gen/made/nothing",
    "UNSUPPORTED": "needs.test off/a.test staged/unsupported.test",
    "XFAIL": "known.test",
    "XPASS": "xpass.test",
    "FLAKYPASS": "flaky.test",
    "CRASHED": "crashes.test",
    "NOTED": "gen/made/noted",
}
CODES = {name: code for code, names in EXPECTED.items() for name in names.split()}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    return report(write(tmp_path_factory.mktemp("own"), SUITE), ".", "-j1")


def test_verdicts(ran):
    assert codes(ran[1]) == CODES


def test_lit_agrees(ran, tmp_path, lit):
    _, theirs = report(write(tmp_path, SUITE), ".", "-j1", tool=lit)
    assert codes(theirs) == CODES
    for name in ("gen/made/measured", "gen/made/measured:part"):
        assert ran[1][name]["metrics"] == theirs[name]["metrics"]


def test_failures_are_explained(ran):
    said = {name: entry["output"] for name, entry in ran[1].items()}
    assert "fails.test:3" in said["fails.test"] and "echo fails.test | grep other" in said["fails.test"]
    assert "Exit Code" not in said["fails.test"] + said["crashes.test"]
    assert "fails.test:2" in said["staged/fails.test"]
    assert "its own words" in said["gen/made/pair"]
    assert "own.py:52: RuntimeError: no board" in said["gen/made/raises"]
    assert "returned None" in said["gen/made/nothing"]
    assert "redefines.test:3: %{none} is not defined" in said["redefines.test"]
    assert "dangling.test:1: RUN: ends in" in said["dangling.test"]
    assert "Crashed" in ran[0].stdout


def test_a_test_that_is_no_file_can_be_named(tmp_path):
    write(tmp_path, SUITE)
    assert list(find(tmp_path / "gen/made/pair")) == ["gen/made/pair"]
    assert len(find(tmp_path / "gen/made")) == 5
    assert find(tmp_path / "gen/made/pai") == find(tmp_path / "absent.test") == {}


def test_a_test_that_skips_itself_does_not_block(tmp_path):
    local = "import own\nconfig.test_format, config.names = own.Generated(), 'skipped noted older'"
    done = pylit(write(tmp_path, {"lit.cfg": CONFIG, "own.py": FORMATS, "lit.local.cfg": local}), ".")
    assert verdicts(done.stdout) == {"made/skipped": "SKIPPED", "made/noted": "NOTED", "made/older": "PASS"}
    assert done.returncode == 0


def test_the_timeout_holds_inside_a_format(tmp_path):
    local = "import own\nconfig.test_format, config.names = own.Generated(), 'hangs'"
    write(tmp_path, {"lit.cfg": CONFIG, "own.py": FORMATS, "lit.local.cfg": local})
    assert verdicts(pylit(tmp_path, ".", "--timeout=1").stdout) == {"made/hangs": "TIMEOUT"}
    assert not alive(pid_in(tmp_path / "pid"))


def test_lanes_cases_and_odd_paths_work_through_a_format(tmp_path):
    lanes = "".join(f'[lane.{name}]\nsubstitutions = {{ "%c++" = "{name}" }}\n' for name in ("old", "new"))
    script = "RUN-EACH: gpu = a, b\nRUN: echo %c++ %{gpu} > %t\nRUN: %FileCheck %s < %t\nCHECK: {{new [ab]|old a}}"
    root = write(tmp_path / "a (b)", {"lit.cfg": CONFIG, "own.py": FORMATS, "pylit.toml": lanes, "x.test": script})
    found = verdicts(pylit(root, ".", "--all-lanes").stdout)
    passing = ["x.test[gpu=a] @old", "x.test[gpu=a] @new", "x.test[gpu=b] @new"]
    assert found == dict.fromkeys(passing, "PASS") | {"x.test[gpu=b] @old": "FAIL"}
    assert {file.read_text() for file in root.glob("Output/*/*/*.tmp")} == {"old a\n", "old b\n", "new a\n", "new b\n"}


def test_a_replaced_stage_of_the_runner_is_used(tmp_path):
    patch = """
import lit.TestRunner
def with_mine(*arguments, stock=lit.TestRunner.getDefaultSubstitutions, **more):
    return [("%mine", "true"), *stock(*arguments, **more)]
lit.TestRunner.getDefaultSubstitutions = with_mine
"""
    write(tmp_path, {"lit.cfg": SHTEST + patch, "a.test": "RUN: %mine"})
    assert verdicts(pylit(tmp_path, ".").stdout) == {"a.test": "PASS"}
