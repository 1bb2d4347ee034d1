"""Reading `pylit.toml`."""

from datetime import date

import pytest

from pylit.model.errors import PylitError
from pylit.model.project import Tier
from pylit.model.skip import Skip
from pylit.suite.project import Projects
from tests.support import pylit, verdicts, write

EVERY_KEY = """
version = 1
name = "aomp"
suffixes = [".c", ".s"]
excludes = ["Inputs"]
timeout = "2m"
shell = "bash"
features = ["linux"]
probes = { gpu = "false" }
env = { THREADS = 2 }
substitutions = { "%clang" = "clang", "%cc" = "%clang -O2", "%clangxx" = "clang++" }

[timebox]
length = "3 weeks"
grace = "10d"
passes = 2
evidence_age = "1w"

[[tier]]
name = "smoke"
[[tier]]
name = "smoke-dev/"
blocking = false
timebox = false
lanes = ["next"]

[lane.field]
default = true
substitutions = { "%clang" = "clang-19" }
env = { AOMP = "/opt/rocm" }
path = ["bin"]
params = { wave = "64" }
features = ["wave64"]
version = "clang-19 --version"
resources = { GPU = 1 }
[lane.next]

[[skip]]
tests = ["gfx1250/int-*"]
reason = "slow"
until = "2027-03-19"
lanes = ["field"]

[make]
steps = ["clean", "run"]
variables = { FILECHECK = "FileCheck" }
max_parallel = 2
[make.test.gpus]
status_file = ""
"""


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_every_key_is_read(tmp_path, saved):
    project = Projects().governing(str(write(tmp_path, {"pylit.toml": saved(EVERY_KEY)})))
    assert (project.name, project.suffixes, project.timeout, project.bash) == ("aomp", (".c", ".s"), 120, True)
    assert project.timebox == (21, 10, 2, 7)
    assert project.tiers == (Tier("smoke"), Tier("smoke-dev", blocking=False, timebox=False, lanes=("next",)))
    field, following = project.lanes
    assert [rule[:2] for rule in field.substitutions] == [
        ("%clangxx", "clang++"),
        ("%clang", "clang-19"),
        ("%cc", "clang-19 -O2"),
    ]
    assert dict(rule[:2] for rule in following.substitutions)["%cc"] == "clang -O2"
    assert field.env == {"THREADS": "2", "AOMP": "/opt/rocm"}
    assert field.path == (str(tmp_path / "bin"),)
    assert field.features == {"linux", "wave64", "lane=field"}
    assert project.skips == (Skip(("gfx1250/int-*",), "slow", date(2027, 3, 19), ("field",), 38, project.file),)
    assert project.make_tests["gpus"] == (("clean", "run"), "", {"FILECHECK": "FileCheck"}, 2, "", (), ())


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('name = "x"\nsufixes = [".c"]', 2, "Did you mean 'suffixes'?"),
        ('[[tier]]\nname = "a"\n\n[[tier]]\nname = "b"\nblockng = false', 6, "Did you mean 'blocking'?"),
        ('[[tier]]\nname = "a"\nblocking = "no"', 3, "true or false"),
        ('suffixes = [\n  ".c",\n]\n# comment\nexcludes = [\n  3,\n]', 5, "a list of texts"),
        ('suffixes = ["*.c"]', 1, "'*.c' is not a suffix"),
        ('\ntimeout = "soon"', 2, "as in 90, 90s, 2m"),
        ("timeout = -1", 1, "not a length of time"),
        ('shell = "zsh"', 1, 'shell = "bash"'),
        ("[timebox]\nlength = 12", 2, "as in 12w"),
        ("[timebox]\npasses = 0", 2, "1 or more"),
        ('[[skip]]\ntests = ["a"]\nuntil = "03/04/2027"', 3, "2027-03-19"),
        ('[[skip]]\ntests = ["a"]\n[[skip]]\nreason = "x"', 3, "names no tests"),
        ('[lane.next]\n[[skip]]\ntests = ["a"]\nlanes = ["nxt"]', 4, "Did you mean 'next'?"),
        ("[lane.a]\ndefault = true\n[lane.b]\ndefault = true", 4, "each the default"),
        ('\n[lane."../up"]', 2, "cannot name a lane"),
        ('[[tier]]\nname = "../up"', 2, "a directory beside this file"),
        ('[[tier]]\nname = "a"\n[[tier]]\nname = "a/b"', 4, "overlap"),
        ('[tier]\nname = "a"', 1, "[[tier]]"),
        ('substitutions = { "%a" = "%b", "%b" = "%a" }', 1, "circle"),
        ("[make]\nsteps = []", 2, "nothing would run"),
        ("[make.test.gpus]\nstep = []", 2, "Did you mean 'steps'?"),
        ('name = "x"\n<<<<<<< HEAD\ntimeout = 1\n=======\n>>>>>>> other', 2, "merge conflict"),
        ("\nname = aomp", 2, "not valid TOML"),
        ('name = "x"\rtimeout = 1', 1, "CR alone"),
        ('\nname\xa0= "x"', 2, "Column 5 holds U+00A0"),
        ("version = 2\nnew_key = 1", 1, "Upgrade pylit"),
        ('name = "x"'.encode("utf-16"), 1, "UTF-16"),
        (b'\nname = "caf\xe9"', 2, "UTF-8"),
    ],
)
def test_a_bad_configuration_names_its_line_and_the_way_out(tmp_path, text, line, words):
    write(tmp_path, {"pylit.toml": text if isinstance(text, bytes) else text.encode()})
    with pytest.raises(PylitError) as raised:
        Projects().governing(str(tmp_path))
    assert f"pylit.toml:{line}: " in str(raised.value)
    assert words in str(raised.value)
    assert raised.value.hint


def test_a_bad_configuration_is_exit_2(tmp_path):
    done = pylit(write(tmp_path, {"pylit.toml": "timeot = 3", "a.t": "RUN: true"}), ".")
    assert (done.returncode, done.stdout) == (2, "")
    assert "pylit.toml:1: unknown key 'timeot'" in done.stderr


def test_pyproject_configures_a_suite_only_with_its_own_table(tmp_path):
    files = {
        "pyproject.toml": '[tool.pylit]\nname = "outer"',
        "inner/pyproject.toml": '[project]\ndependencies = ["pylit-harness"]',
    }
    assert Projects().governing(str(write(tmp_path, files) / "inner")).name == "outer"
    with pytest.raises(PylitError, match="Keep one"):
        Projects().governing(str(write(tmp_path, {"pylit.toml": ""})))


def test_settings_reach_the_tests(tmp_path):
    files = {
        "pylit.toml": """
            features = ["given"]
            probes = { found = "%say | grep -q hello", absent = "no-such-program" }
            env = { OURS = "set" }
            substitutions = { "%say" = "echo hello", "%sayer" = "%say %S" }
        """,
        "a.t": """
            REQUIRES: given, found, !absent
            RUN: env | FileCheck %s --check-prefix=ENV
            RUN: %sayer | FileCheck %s -DHERE=%S
            ENV-DAG: OURS=set
            ENV-DAG: CALLERS=kept
            CHECK: hello [[HERE]]
        """,
    }
    assert verdicts(pylit(write(tmp_path, files), ".", env={"CALLERS": "kept"}).stdout) == {"a.t": "PASS"}
