"""`%{env:NAME}` and pylit.local.toml, and the evidence that they leave."""

import os
from functools import partial

import pytest

from pylit.history.past_results import PastResult
from pylit.inputs.setup import setup_of
from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.model.setup import changed_parts
from pylit.script.protect import restore
from pylit.script.variables import expand_variables
from pylit.session import Session
from pylit.suite.project import Projects
from pylit.tiers.evidence import Criteria, evidence_on_lane
from tests.support import write
from tests.tiers.suites import Suite, box


def set_variables(monkeypatch, **values):
    """Sets some of the variables that these tests use, and unsets the rest."""
    for name in ("ROCM", "OPT", "GPU", "EMPTY"):
        monkeypatch.delenv(name, raising=False)
    for name, value in values.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def env(monkeypatch):
    set_variables(monkeypatch)
    return partial(set_variables, monkeypatch)


def project(root, committed, local=None):
    write(root, {"pylit.toml": committed} | ({} if local is None else {"pylit.local.toml": local}))
    return Projects().governing(str(root))


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("%{env:ROCM}/bin:%{env:ROCM}/lib", "/r/bin:/r/lib"),
        ("%{env:ROCM:-/opt}", "/r"),
        ("%{env:OPT:--O2 -g}", "-O2 -g"),
        ("%{env:OPT:-}x", "x"),
        ("%{env:EMPTY:-d}|%{env:EMPTY}", "d|"),
        ("%{env:OPT:-%{env:ROCM}/a}/b", "/r/a/b"),
        ("%{env:OPT:-%{pathsep}}", "%{pathsep}"),
        ("%%{env:ROCM} $ROCM ~", "%%{env:ROCM} $ROCM ~"),
        ("%{env:GPU}", "%{env:ROCM}"),
    ],
)
def test_expansion(env, text, expanded):
    env(ROCM="/r", EMPTY="", GPU="%{env:ROCM}")
    assert expand_variables(text) == expanded


def test_a_value_stays_text_in_a_command_and_a_path_stays_one_word(tmp_path, env):
    folder = write(tmp_path / "my rocm", {"x": ""})
    env(ROCM=folder, OPT="-O1  %s;>x 'y")
    config = 'substitutions = { "%cc" = "%{env:ROCM}/cc %{env:OPT}" }'
    (test,) = Session().find([str(write(tmp_path / "suite", {"pylit.toml": config, "a.test": "RUN: %cc"}))])
    (command,) = test.format.plan(test).steps[0].commands
    assert command.argv == [f"{folder}/cc", "-O1", "%s;>x", "'y"]


def test_every_key_that_takes_a_variable(tmp_path, env):
    env(ROCM="/r", GPU="/a:/b")
    found = project(
        tmp_path,
        """
        [lane.a]
        env = { A = "%{env:ROCM}/a" }
        path = ["%{env:ROCM}/bin", "%{env:GPU}", "%{env:OPT:-}"]
        params = { p = "%{env:OPT:-64}" }
        probes = { gpu = "%{env:ROCM}/info" }
        version = "%{env:ROCM}/cc -v"
        [make]
        variables = { CC = "%{env:ROCM}/cc" }
        test.t.variables = { LD = "%{env:ROCM}/ld" }
        """,
    )
    (lane,) = found.lanes
    assert (lane.env, lane.path, lane.params) == ({"A": "/r/a"}, ("/r/bin", "/a", "/b"), {"p": "64"})
    assert (lane.probes, restore(lane.version), lane.unset_variable) == ({"gpu": "/r/info"}, "/r/cc -v", None)
    assert found.make_tests["t"].variables == {"CC": "/r/cc", "LD": "/r/ld"}


@pytest.mark.parametrize(
    ("committed", "local", "message"),
    [
        ('\nenv = { A = "%{env:}" }', None, "pylit.toml:2: '%{env:}' does not name a variable"),
        ('[lane.a]\npath = ["%{env:ROCM:/opt}"]', None, "pylit.toml:2: '%{env:ROCM:/opt}' does not name"),
        ("", '\n\nsubstitutions = { "%a" = "%{env:A:-b" }', "pylit.local.toml:3: '%{env:A:-b' does not name"),
        ("[lane.a]", "[lane.a]\npth = []", "pylit.local.toml:2: unknown key 'pth' in [lane.a]"),
        ("[lane.a]", "lane = 3", "pylit.local.toml:1: 'lane' has the wrong kind"),
        ("", "\n[timebox]\npasses = 1", "pylit.local.toml:2: 'timebox' cannot be set"),
        ("", '[[skip]]\ntests = "a"\nlanes = ["b"]', "pylit.local.toml:3: there is no lane 'b'"),
        ("[compare]\nmask = ['(']", None, "pylit.toml:2: in 'mask', '(' cannot be read"),
        ("[compare]\nignore = ['[[:digit:]]']", None, "pylit.toml:2: in 'ignore', '[[:digit:]]' has the POSIX class"),
    ],
)
def test_a_mistake_is_refused_at_its_line(tmp_path, committed, local, message):
    with pytest.raises(PylitError) as raised:
        project(tmp_path, committed.encode(), local and local.encode())
    assert message in str(raised.value) and raised.value.hint


def test_shell_syntax_stays_literal_with_one_warning(tmp_path):
    config = 'env = { A = "$ROCM/a:~/b", B = "$ORIGIN a~ $1" }\n[lane.a]\npath = ["${ROCM}/bin", "~/bin"]\n[lane.b]'
    found = project(tmp_path, config)
    assert found.lanes[0].env["A"] == "$ROCM/a:~/b"
    assert found.lanes[0].path == (f"{tmp_path}/${{ROCM}}/bin", os.path.expanduser("~/bin"))
    assert [warning.rpartition("pylit.toml:")[2] for warning in found.warnings] == [
        "1: '$ROCM' in `env` is taken literally\n  For the caller's variable, write %{env:ROCM}.",
        "1: '~' in `env` is taken literally\n  For the caller's variable, write %{env:HOME}.",
        "3: '${ROCM}' in `path` is taken literally\n  For the caller's variable, write %{env:ROCM}.",
    ]


def test_the_local_file_joins_tables_replaces_lists_and_adds_skips(tmp_path, env):
    committed = '[lane.a]\ndefault = true\n[lane.b]\npath = ["/x"]\nenv = { A = "1", B = "%{env:ROCM}" }\n'
    local = '[lane.b]\ndefault = true\npath = ["/y"]\nenv.B = "/r"\n'
    found = project(tmp_path, committed + '[[skip]]\ntests = "one"', local + '[[skip]]\ntests = "two"')
    a, b = found.lanes
    assert (a.default, b.default, b.path, b.env) == (False, True, ("/y",), {"A": "1", "B": "/r"})
    assert (b.unset_variable, b.local_changes) == (None, ())
    places = [(skip.tests, os.path.basename(skip.file), skip.line) for skip in found.skips]
    assert places == [(("one",), "pylit.toml", 6), (("two",), "pylit.local.toml", 5)]


COMMITTED = """
[lane.a]
substitutions = { "%cc" = "sh %{env:OPT:--O2} -I%{env:ROCM}/include", "%ld" = "/opt/bin/sh --gpu=%{env:GPU}" }
env = { AOMP = "/opt/aomp" }
path = ["%{env:ROCM}/bin"]
[make]
variables = { CC = "%{env:ROCM}/cc" }
"""
LIT_CONFIG = """
import os, lit.formats
config.name, config.suffixes, config.test_format = "s", [".test"], lit.formats.ShTest()
config.substitutions.append(("%libs", "-L" + os.environ["AOMP"] + "/lib"))
"""
USUAL = {"ROCM": "/rocm", "GPU": "gfx90a"}
TESTS = {
    "smoke/a.test": "RUN: %cc %s && %ld",
    "smoke/m/Makefile": "TESTNAME = m",
    "smoke/lit/lit.cfg.py": LIT_CONFIG,
    "smoke/lit/b.test": "RUN: %cc %libs",
}


def setups(root, local=None, runs_here=True):
    Suite(root, {"pylit.toml": COMMITTED, **TESTS} | ({"pylit.local.toml": local} if local else {}))
    return [setup_of(test, RunOptions(), runs_here) for test in Session().find([str(root / "smoke")])]


@pytest.fixture(scope="module")
def committed_setups(tmp_path_factory):
    """On a machine that has the usual variables, and on one that has none."""
    with pytest.MonkeyPatch.context() as patch:
        set_variables(patch, **USUAL)
        where_it_runs = setups(tmp_path_factory.mktemp("usual"))
        set_variables(patch)
        return where_it_runs, setups(tmp_path_factory.mktemp("none"), runs_here=False)


@pytest.mark.parametrize(
    ("variables", "local", "parts"),
    [
        ({"ROCM": "/other"}, None, []),
        ({"OPT": "-O2"}, None, []),
        ({}, '[lane.a]\npath = ["/mine"]\nenv = { AOMP = "/my/aomp-7", LD_LIBRARY_PATH = "/a:/b" }', []),
        ({}, 'lane.a.substitutions."%cc" = "/bin/sh %{env:OPT:--O2} -I/my/headers"', []),
        ({}, 'lane.a.substitutions."%ld" = "/bin/sh --gpu=%{env:GPU}"', []),
        ({}, '[make]\nmax_parallel = 1\nvariables.CC = "/my/cc"', []),
        ({"OPT": "-O0"}, None, ["lane variables", "variables"]),
        ({"GPU": "gfx1100"}, None, ["lane variables"]),
        ({}, 'lane.a.substitutions."%cc" = "sh -O0 -I%{env:ROCM}/include"', ["lane"]),
        ({}, 'lane.a.substitutions."%cc" = "sh %{env:OPT:--O0} -I%{env:ROCM}/include"', ["lane"]),
        ({}, 'lane.a.substitutions."%ld" = "/bin/echo --gpu=%{env:GPU}"', ["lane"]),
        ({}, 'substitutions.FileCheck = "/bin/echo"', ["lane"]),
        ({}, 'env.FILECHECK_OPTS = "--ignore-case"', ["lane"]),
        ({}, 'lane.a.version = "echo clang 22"', ["lane"]),
        ({}, 'features = ["gpu"]', ["lane"]),
        ({}, 'make.steps = ["clean"]', ["lane"]),
        ({}, 'make.test.m.steps = ["clean"]', ["lane"]),
        ({}, 'lane.a.params.wave = "32"', ["lane"]),
        ({}, 'lane.a.probes.gpu = "true"', ["lane"]),
        ({"OPT": "/Od"}, None, ["lane variables", "variables"]),
        ({"GPU": "/Od"}, None, ["lane variables"]),
    ],
)
def test_only_paths_leave_the_setup_as_it_is(tmp_path, env, committed_setups, variables, local, parts):
    env(**USUAL | variables)
    there = setups(tmp_path, local)
    where_it_runs, where_it_cannot = committed_setups
    assert list(map(changed_parts, there, where_it_runs)) == [parts] * 3
    # A machine that cannot run the lane still tells the committed lane from another.
    expected = [part for part in parts if part != "lane variables"]
    assert list(map(changed_parts, there, where_it_cannot)) == [expected] * 3


@pytest.mark.parametrize(
    ("committed", "mine", "is_same_lane"),
    [
        ("cl /O2", "cl /Od", False),
        ("cl /O2", "/my/cl /O2", True),
        ("sh -c '/opt/cc -O2'", "sh -c '/opt/cc -O0'", False),
        ("/opt/cc", "/opt/cc||true", False),
        ("sh", "/bin/sh", True),
        ("sh", "/bin/echo", False),
        ("/opt/rocm", "/usr", True),
    ],
)
def test_what_is_more_than_a_path_is_the_same_for_a_variable_and_the_local_file(
    tmp_path, env, committed, mine, is_same_lane
):
    config = f'env.A = "%{{env:OPT:-{committed}}}"'
    env(OPT=mine)
    (lane,) = project(tmp_path, config, f'env.A = "{mine}"').lanes
    assert (not lane.given_values, not lane.local_changes) == (is_same_lane, is_same_lane)


def test_another_program_in_a_variable_is_no_evidence_for_the_default(tmp_path):
    config = '[lane.a]\nsubstitutions = { "%cc" = "%{env:TOOL:-false}" }\nversion = "echo 1"'
    suite = Suite(tmp_path, {"pylit.toml": config, "smoke-dev/a.test": "RUN: %cc", "smoke-dev/a.test.timebox": box()})
    suite("smoke-dev", "--strict", "--repeat=3", TOOL="/bin/echo")
    assert "a variable in place of its default" in suite("promote", "a.test", "--no-run", code=1)
    said = suite("promote", "a.test", "--no-run", TOOL="/bin/echo")
    assert "lane 'a' is judged with '/<path>/echo' for %{env:TOOL:-false}" in said


@pytest.mark.parametrize("local", ["timeout = 9999", 'shell = "bash"'])
def test_a_setting_of_the_suite_changes_every_lane(tmp_path, local):
    changed = [[key for key, _ in lane.local_changes] for lane in project(tmp_path, "[lane.a]\n[lane.b]", local).lanes]
    assert changed == [[local.split()[0]]] * 2


@pytest.mark.parametrize(("config", "passes"), [("/b/rocm.cfg", 1), ("/a/debug.cfg", 0)])
def test_a_toolchain_is_the_same_in_another_folder_but_not_with_another_configuration_file(config, passes):
    version = "clang 22\nInstalledDir: {}\nConfiguration file: {}".format
    day = "2027-01-01"
    passed = PastResult(1, "run", 0, "", "a", "PASS", "hash", version("/a", "/a/rocm.cfg"), day)
    evidence = evidence_on_lane([passed], Criteria("hash", [""], 3, day), "a", version("/b", config))
    assert evidence.passes_in_a_row == passes


def test_a_file_that_a_default_names_is_in_the_setup(tmp_path, env):
    config = 'substitutions = { "%data" = "%{env:ROCM:-%S/../data}" }'
    suite = Suite(tmp_path, {"pylit.toml": config, "smoke/a.test": "RUN: cat %data/x", "data/x": "1"})
    (test,) = Session().find([str(tmp_path / "smoke")])
    before = setup_of(test, RunOptions())
    suite.write({"data/x": "22"})
    assert changed_parts(before, setup_of(test, RunOptions())) == ["files"]


def machine(root):
    """A checkout with its own copy of a compiler, which says where it is as clang does, and takes one flag."""
    compiler = '#!/bin/sh\n[ "$1" = --version ] && echo "cc 1\nInstalledDir: ${0%/*}" || [ "$1" = "$(cat %s)" ]\n'
    write(root, {"rocm/cc": compiler.replace("%s", f"{root}/works-at"), "works-at": "-O2"})
    config = '[lane.rocm]\nsubstitutions = { "%cc" = "%{env:ROCM}/cc", "%opt" = "-O2" }\nversion = "%cc --version"'
    files = {"pylit.toml": config, "smoke-dev/a.test": "RUN: %cc %opt", "smoke-dev/a.test.timebox": box()}
    return Suite(root / "suite", files)


def test_passes_from_two_machines_add_up(tmp_path, env):
    one, other = machine(tmp_path / "one"), machine(tmp_path / "other")
    assert "pylit.toml:2: lane 'rocm' cannot run here: the variable ROCM is not set" in one("smoke-dev", code=2)
    one("smoke-dev", "--repeat=2", "-o", "../../one.json", ROCM=f"{tmp_path}/one/rocm")
    other.write({"pylit.local.toml": f'lane.rocm.substitutions."%cc" = "{tmp_path}/other/rocm/cc"'})
    other("smoke-dev")
    other("promote", "a.test", "--no-run", "--evidence", "../../one.json")
    assert other.has("smoke/a.test")


@pytest.mark.parametrize("lane", ["rocm", "mine"])
def test_passes_under_other_flags_promote_nothing(tmp_path, env, lane):
    suite = machine(tmp_path)
    env(ROCM=tmp_path / "rocm")
    write(tmp_path, {"works-at": "-O0"})
    local = f'[lane.{lane}]\ndefault = true\nsubstitutions = {{ "%cc" = "{tmp_path}/rocm/cc", "%opt" = "-O0" }}'
    suite.write({"pylit.local.toml": local})
    suite("smoke-dev", "--strict", "--repeat=3")
    said = suite("promote", "a.test", code=1)
    assert ("changes more than a path, in substitutions.%opt" in said) == (lane == "rocm")
    (suite.root / "pylit.local.toml").unlink()
    suite("promote", "a.test", "--no-run", code=1)
    assert suite.has("smoke-dev/a.test")
